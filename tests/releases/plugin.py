"""Install the plugin beside real releases as docs/plugin.md says, and see it schedule.

python -m tests.releases.plugin [RELEASE]...
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.dag_code import dag_file
from dagwhen.engine.settings.kinds.business_calendar import TRADE_DATE_TEMPLATE
from dagwhen.engine.settings.spec import ScheduleSpec
from tests.releases.environment import Environment
from tests.releases.scheduler import stored_runs
from tests.support import CLOCK

CHECKOUT = Path(__file__).parents[2]
SCHEDULES = {
    "close": {"exchange": "XNYS", "start": "2025-11-24", "end": "2025-12-02"},
    "month_end": {
        "exchange": "XNYS",
        "on": "last of month",
        "close": "market",
        "start": "2025-08-01",
        "end": "2025-12-01",
    },
    "t_plus_1": {"exchange": "XNYS,XLON", "delay": "T+1 07:00", "start": "2025-08-21", "end": "2025-08-28"},
    "intraday": {"exchange": "XHKG", "while_open": "2h", "start": "2025-12-23", "end": "2025-12-25"},
    "expiry": {
        "cron": "0 16 * * 5#3",
        "exchange": "XNYS",
        "if_closed": "before",
        "start": "2025-03-01",
        "end": "2025-06-01",
    },
    "payroll": {"cron": "0 9 25 * *", "country": "GB-ENG", "if_closed": "after", "reading": "interval"}
    | {"start": "2025-03-01", "end": "2025-06-01"},
}
TASK = """    from {operators}.empty import EmptyOperator

    EmptyOperator(task_id="nothing")
"""
TEMPLATED = """
import pendulum
from airflow import DAG
from {operators}.bash import BashOperator
from dagwhen.engine.plugin import TradingCloseTimetable

with DAG("templated", schedule=TradingCloseTimetable("XNYS", close="market+10h"), catchup=True,
         start_date=pendulum.datetime(2025, 11, 1), is_paused_upon_creation=True):
    BashOperator(task_id="say", bash_command="echo traded on {template} after {previous}")
"""


def install(airflow):
    """The packages that it changed."""
    subprocess.run(
        [sys.executable, "-m", "uv", "--quiet", "pip", "install", "--python", airflow.python, "pip"], check=True
    )
    for folder in ("engine", "plugin"):  # From a copy, since setuptools builds in place.
        shutil.copytree(CHECKOUT / folder, airflow.scratch / "source" / folder)
    airflow.run("-m", "pip", "uninstall", "--yes", "dagwhen-plugin")
    before = airflow.run("-m", "pip", "list", "--format=freeze").stdout
    (airflow.scratch / "installed.txt").write_text(before)
    airflow.run("-m", "pip", "install", "--constraint", "installed.txt", "./source/plugin")
    airflow.run("-m", "pip", "check")
    return sorted(set(before.split()) - set(airflow.run("-m", "pip", "list", "--format=freeze").stdout.split()))


def compare(airflow):
    differences = [f"the install changed {package}" for package in install(airflow)]
    operators = "airflow.operators" if airflow.release < "3" else "airflow.providers.standard.operators"
    # docs/plugin.md says that Airflow 2 renders these as None. Airflow 3 does not have them.
    previous = "{{ prev_ds }} {{ prev_ds_nodash }} {{ prev_execution_date }}" if airflow.release < "3" else ""
    (dags := airflow.home / "dags").mkdir(parents=True)
    (dags / "templated.py").write_text(
        TEMPLATED.format(operators=operators, template=TRADE_DATE_TEMPLATE, previous=previous)
    )
    shared = {"catchup": "true", "airflow": airflow.release}
    predictions = {
        name: Prediction.of(ScheduleSpec(stated | shared, name), CLOCK) for name, stated in SCHEDULES.items()
    }
    for name, each in predictions.items():
        (dags / f"{name}.py").write_text(dag_file(each.settings).replace("    ...\n", TASK.format(operators=operators)))
    for command in (["db", "migrate"], ["dags", "reserialize"], ["scheduler", "--skip-serve-logs", "-n", "25"]):
        airflow.run("-m", "airflow", *command)
    count = 0
    for name, each in predictions.items():
        mine = [(each.run_id(run), False, run.start, run.start, run.end) for run in each.timeline.runs()]
        real = [row[:-1] for row in stored_runs(airflow, name, "scheduled")]
        differences += [f"{name}: dagwhen has {mine}\n    Airflow has {real}"] * (mine != real)
        count += len(real)
    # The window that a run dated then gets ends at 02:00 in New York, the night after that day's close.
    said = airflow.run("-m", "airflow", "dags", "test", "templated", "2025-11-26T12:00:00+00:00", check=False)
    if "traded on 2025-11-25" not in said.stdout + said.stderr:
        differences.append(f"a task did not get its trade date: {(said.stdout + said.stderr)[-2000:]}")
    if previous and "after None None None" not in said.stdout + said.stderr:
        differences.append(f"prev_ds is not None: {(said.stdout + said.stderr)[-2000:]}")
    return count, differences


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.releases.plugin", description=__doc__)
    parser.add_argument("releases", nargs="*", default=["2.11.2", "3.0.6", "3.3.2"])
    parser.add_argument("--environments", type=Path, help="keep the installs here; the plugin stays in them")
    options, failed = parser.parse_args(), False
    for release in options.releases:
        with tempfile.TemporaryDirectory(prefix="dagwhen-plugin-") as scratch:
            python = (options.environments or Path(scratch)) / release / "bin" / "python"
            count, differences = compare(Environment(release, python, Path(scratch)))
        print(
            f"{release}: {count} runs of its scheduler. {len(differences)} differ.",
            *differences,
            sep="\n  ",
            flush=True,
        )
        failed = failed or bool(differences)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
