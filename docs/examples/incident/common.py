"""What the shop's DAGs share."""

from datetime import datetime, timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG, Asset
from airflow.timetables.interval import CronDataIntervalTimetable

ORDERS = Asset("s3://shop/orders")
WINDOW = "--from {{ data_interval_start }} --to {{ data_interval_end }}"


def windowed_dag(dag_id, cron, tag, start_date=datetime(2026, 5, 3), catchup=False, **options):
    schedule = CronDataIntervalTimetable(cron, "UTC")
    return DAG(dag_id, schedule=schedule, start_date=start_date, catchup=catchup, tags=[tag], **options)


def run(task_id, command, **options):
    return BashOperator(task_id=task_id, bash_command=command, **options)


def wait_for(dag_id, **earlier):
    return ExternalTaskSensor(
        task_id=f"wait_for_{dag_id}",
        external_dag_id=dag_id,
        execution_delta=timedelta(**earlier),
        mode="reschedule",
        timeout=timedelta(hours=6).total_seconds(),
    )
