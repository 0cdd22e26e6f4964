"""Measure dagwhen against its yardsticks, side by side: python -m tests.benchmark [WORD ...]

Only measures whose name has one of the words are taken. docs/performance.md has the method.
"""

import os
import platform
import sys
import tempfile

from tests.benchmark import engine, explorer, processes

MEASURES = (
    *(engine.against_airflow, engine.against_cronsim),
    *(processes.export, processes.seek, processes.check, processes.folder),
    *(explorer.key_press, explorer.start_up),
)


def main(words):
    print(f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores\n")
    print("| measure | dagwhen | yardstick | ratio | target | holds |\n|---|---|---|---|---|---|")
    missed = 0
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(DAGWHEN_CACHE_DIR=scratch, DAGWHEN_CONFIG_DIR=scratch, AIRFLOW_HOME=scratch)
        # An installed program has its bytecode, so the children get theirs even where it is turned off.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = scratch
        processes.milliseconds("runs", "--exchange", "XNYS")  # This also fills the calendar cache.
        for measure in MEASURES:
            if not words or any(word in measure.__name__ for word in words):
                for result in measure():
                    print(result, flush=True)
                    missed += not result.holds
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
