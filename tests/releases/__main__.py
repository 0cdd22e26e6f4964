"""Compare dagwhen with real installs of Airflow: python -m tests.releases [RELEASE]..."""

import argparse
import sys
import tempfile
from pathlib import Path

from dagwhen.engine.releases import KNOWN
from tests.releases import history, patched, scheduler, schedules, templates
from tests.releases.environment import Environment

SHOWN = 5


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.releases", description=__doc__)
    parser.add_argument("releases", nargs="*", default=[".".join(map(str, known)) for known in KNOWN])
    parser.add_argument("--count", type=int, default=500, help="random schedules for each release")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--environments", type=Path, help="keep the installs here, one folder each, and reuse them")
    parser.add_argument(
        "--no-scheduler", action="store_true", help="leave out the parts that run a scheduler and an API server"
    )
    options = parser.parse_args()
    failed = False
    for release in options.releases:
        with tempfile.TemporaryDirectory(prefix="dagwhen-releases-") as scratch:
            python = (options.environments or Path(scratch)) / release / "bin" / "python"
            airflow = Environment(release, python, Path(scratch))
            outcomes = [schedules.compare(airflow, range(options.seed, options.seed + options.count))]
            outcomes.append(patched.compare(airflow))
            outcomes.append(templates.compare(Environment(release, python, Path(scratch, "templates"))))
            if not options.no_scheduler:
                outcomes.append(scheduler.compare(airflow))
                outcomes.append(history.compare(Environment(release, python, Path(scratch, "history"))))
        differences = [difference for _, found in outcomes for difference in found]
        print(f"{release}: {'; '.join(compared for compared, _ in outcomes)}. {len(differences)} differ.", flush=True)
        for difference in differences[:SHOWN]:
            print(f"  {difference}")
        failed = failed or bool(differences)
    return int(failed)


sys.exit(main())
