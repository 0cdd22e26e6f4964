"""Runs Airflow's own scheduler with a simulated clock, and prints its runs as JSON.

    python moved_clock.py START END '{"DAG_ID": MINUTES}'

AIRFLOW_HOME must hold the DAGs. No executor runs the tasks. This script ends them: the task `work` after its DAG's
minutes, a sensor when the run that it names has succeeded or its timeout has passed, and a trigger at once.
"""

import json
import logging
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from unittest import mock

import time_machine
from sqlalchemy import event, select

STEP = timedelta(minutes=10)


class Player:
    def __init__(self, minutes):
        from airflow import settings
        from airflow.dag_processing.dagbag import DagBag
        from airflow.executors.base_executor import BaseExecutor
        from airflow.jobs.job import Job
        from airflow.jobs.scheduler_job_runner import SchedulerJobRunner

        def follow_the_clock(connection, *_):
            connection.create_function("current_timestamp", 0, lambda: f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S.%f}")

        event.listen(settings.engine, "checkout", follow_the_clock)
        self.minutes, self.to_trigger = minutes, []
        self.dags = DagBag(settings.DAGS_FOLDER).dags
        # With no free slot, the scheduler leaves each task in the state `scheduled`.
        self.runner = SchedulerJobRunner(Job(), executors=[mock.MagicMock(BaseExecutor, slots_available=0)])

    def settle(self, now):
        from airflow.api.common.trigger_dag import trigger_dag
        from airflow.utils.session import create_session
        from airflow.utils.types import DagRunTriggeredByType

        before = None
        while before != (before := self.state()):
            with create_session() as session:
                self.runner._do_scheduling(session)
            with create_session() as session:
                self.end_tasks(now, session)
            while self.to_trigger:
                trigger_dag(self.to_trigger.pop(), triggered_by=DagRunTriggeredByType.OPERATOR, run_after=now)

    def state(self):
        from airflow.models import DagModel, DagRun, TaskInstance
        from airflow.utils.session import create_session

        with create_session() as session:
            columns = (DagRun.state, TaskInstance.state, DagModel.next_dagrun_create_after)
            return [session.scalars(select(column)).all() for column in columns]

    def end_tasks(self, now, session):
        from airflow.models import TaskInstance

        for instance in session.scalars(select(TaskInstance).where(TaskInstance.state == "scheduled")).all():
            instance.start_date = instance.start_date or now
            task = self.dags[instance.dag_id].get_task(instance.task_id)
            if state := self.result(task, instance, now - instance.start_date, session):
                instance.state, instance.end_date = state, now

    def result(self, task, instance, elapsed, session):
        from airflow.api_fastapi.execution_api.datamodels.asset import AssetProfile
        from airflow.models import DagRun, TaskInstance

        if task.task_type == "ExternalTaskSensor":
            date = instance.dag_run.logical_date - task.execution_delta
            awaited = select(DagRun.state).where(DagRun.dag_id == task.external_dag_id, DagRun.logical_date == date)
            if session.scalar(awaited) == "success":
                return "success"
            if elapsed.total_seconds() < task.timeout:
                return None
            return "skipped" if task.soft_fail else "failed"
        if task.task_type == "TriggerDagRunOperator":
            self.to_trigger.append(task.trigger_dag_id)
            return "success"
        if elapsed < timedelta(minutes=self.minutes[instance.dag_id]):
            return None
        outlets = [AssetProfile(name=each.name, uri=each.uri, type="Asset") for each in task.outlets]
        TaskInstance.register_asset_changes_in_db(instance, outlets, [], session=session)
        return "success"

    def runs(self):
        from airflow.models import DagRun
        from airflow.utils.session import create_session

        with create_session() as session:
            columns = (DagRun.dag_id, DagRun.state, DagRun.run_after, DagRun.start_date, DagRun.end_date)
            return [list(row) for row in session.execute(select(*columns).order_by(DagRun.run_after))]


def main(start, end, minutes):
    subprocess.run([sys.executable, "-m", "airflow", "db", "migrate"], check=True, capture_output=True)
    now, end = datetime.fromisoformat(start), datetime.fromisoformat(end)
    with time_machine.travel(now, tick=False) as clock:
        from airflow.cli.cli_parser import get_parser

        arguments = get_parser().parse_args(["dags", "reserialize"])
        arguments.func(arguments)
        logging.disable(logging.CRITICAL)
        player = Player(json.loads(minutes))
        while now <= end:
            # A deployment parses its files every 30 seconds, and that is what moves a blocked DAG's next run on.
            clock.move_to(now)
            arguments.func(arguments)
            # A time limit passes just after its instant, and the scheduler compares with "less than".
            for moment in (now, now + timedelta(microseconds=1)):
                clock.move_to(moment)
                player.settle(now)
            now += STEP
        print(json.dumps(player.runs(), default=datetime.isoformat))


if __name__ == "__main__":
    main(*sys.argv[1:])
