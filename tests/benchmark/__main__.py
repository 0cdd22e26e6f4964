"""Measure dagwhen against its yardsticks, side by side: python -m tests.benchmark [WORD ...] [FOLDER ...]

Only measures whose name has one of the words are taken. The folders are real repositories to check.
docs/performance.md has the method.
"""

import os
import platform
import sys
import tempfile
from functools import partial

from tests.benchmark import board, engine, explorer, history, links, processes
from tests.benchmark.repositories import repositories

MEASURES = (
    *(engine.against_airflow, engine.against_cronsim),
    *(processes.export, processes.seek, links.many_sensors, links.forecast),
    history.audit,
    *(explorer.key_press, explorer.start_up, board.board_key_press, board.board_with_history),
)


def main(arguments):
    folders = [each for each in arguments if os.sep in each]
    words = [each for each in arguments if each not in folders]
    measures = {measure.__name__: measure for measure in MEASURES}
    if folders:
        measures["repositories"] = partial(repositories, folders)
    print(f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores\n")
    print("| measure | dagwhen | yardstick | ratio | target | holds |\n|---|---|---|---|---|---|")
    missed = 0
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(DAGWHEN_CACHE_DIR=scratch, DAGWHEN_CONFIG_DIR=scratch, AIRFLOW_HOME=scratch)
        # An installed program has its bytecode, so the children get theirs even where it is turned off.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = scratch
        processes.milliseconds("runs", "--exchange", "XNYS")  # This also fills the calendar cache.
        for name, measure in measures.items():
            if not words or any(word in name for word in words):
                for result in measure():
                    print(result, flush=True)
                    missed += not result.holds
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
