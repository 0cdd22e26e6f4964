"""Remakes docs/examples/incident/history.jsonl: python -m tests.airflow.make_incident

Airflow's own scheduler runs the example's DAGs for a week, on a moved clock, through the mishaps below. It takes a few
minutes.
"""

import logging
import os
import random
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import time_machine
from sqlalchemy import select

from dagwhen.engine.history.files import history_file_lines
from dagwhen.engine.history.records import dag_from, run_from
from dagwhen.engine.history.runs import RunHistory, by_dag
from dagwhen.engine.times.instants import from_datetime
from tests.airflow.moved_clock import Player

FOLDER = Path(__file__).parents[2] / "docs/examples/incident"


def may(day, hour=0, minute=0):
    return datetime(2026, 5, day, hour, minute, tzinfo=UTC)


BEGINS, ENDS = may(3), may(9, 9)
OUTAGE = may(8, 22), may(9, 8)
PAUSE = "fx_rates", may(5, 16), may(7, 11)
OVERRUN = "sessions", may(5, 12), timedelta(hours=14)
FAILURE = "partner_export", may(7, 9)
MINUTES = {
    "clicks": 12,
    "inventory": 8,
    "ledger": 20,
    "fx_rates": 4,
    "orders": 95,
    "payments": 40,
    "sessions": 55,
    "sales_mart": 130,
    "search_index": 25,
    "vacuum": 15,
    "finance_report": 70,
    "partner_export": 18,
    "weekly_kpis": 45,
}


class IncidentPlayer(Player):
    def __init__(self):
        super().__init__(MINUTES)
        self.wake_at = set()

    def result(self, task, instance, elapsed, session):
        if task.task_type == "ExternalTaskSensor":
            self.wake_at.add(instance.start_date + timedelta(seconds=task.timeout))
            return super().result(task, instance, elapsed, session)
        run = instance.dag_id, instance.dag_run.run_after
        spread = random.Random(f"{run[0]} {run[1]:%d %H}").triangular(0.8, 1.35, 0.95)
        takes = OVERRUN[2] if run == OVERRUN[:2] else timedelta(minutes=round(MINUTES[instance.dag_id] * spread))
        self.wake_at.add(instance.start_date + takes)
        if elapsed < takes:
            return None
        return "failed" if run == FAILURE else super().result(task, instance, timedelta.max, session)


def play(clock, parse_files):
    """From one moment at which something happens to the next."""
    from airflow.models import DagModel
    from airflow.utils.session import create_session

    player, now = IncidentPlayer(), BEGINS
    overrun_ends = OVERRUN[1] + OVERRUN[2]
    while now <= ENDS:
        clock.move_to(now)
        if now in PAUSE[1:]:
            with create_session() as session:
                session.get(DagModel, PAUSE[0]).is_paused = now == PAUSE[1]
        # A deployment parses its files every 30 seconds, and that is what moves a blocked DAG's next run on.
        if now in (PAUSE[2], OUTAGE[1], overrun_ends):
            parse_files()
        player.settle(now)
        with create_session() as session:
            due = session.scalars(select(DagModel.next_dagrun_create_after)).all()
        now = min(at for at in (*due, *player.wake_at, *PAUSE[1:], ENDS + timedelta(days=1)) if at and at > now)
        now = OUTAGE[1] if OUTAGE[0] <= now < OUTAGE[1] else now


def stored_history():
    import airflow
    from airflow.models import DagModel, DagRun
    from airflow.utils.session import create_session

    def records(model):
        with create_session() as session:
            for row in session.execute(select(model.__table__)).mappings():
                yield {name: value.isoformat() if isinstance(value, datetime) else value for name, value in row.items()}

    dags = {dag.dag_id: dag for dag in map(dag_from, records(DagModel))}
    runs = by_dag(map(run_from, records(DagRun)))
    return RunHistory(runs, from_datetime(ENDS), dags, from_datetime(BEGINS), airflow.__version__)


def main(home):
    settings = {"LOAD_EXAMPLES": "false", "DAGS_ARE_PAUSED_AT_CREATION": "false", "DAGS_FOLDER": str(FOLDER)}
    os.environ.update({f"AIRFLOW__CORE__{key}": value for key, value in settings.items()}, AIRFLOW_HOME=home)
    sys.path.append(str(FOLDER))
    sys.dont_write_bytecode = True
    subprocess.run([sys.executable, "-m", "airflow", "db", "migrate"], check=True, capture_output=True)
    with time_machine.travel(BEGINS, tick=False) as clock:
        from airflow.cli.cli_parser import get_parser

        arguments = get_parser().parse_args(["dags", "reserialize"])
        arguments.func(arguments)
        logging.disable(logging.CRITICAL)
        play(clock, lambda: arguments.func(arguments))
        (FOLDER / "history.jsonl").write_text("".join(f"{line}\n" for line in history_file_lines(stored_history())))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
