"""What the shop's DAGs share."""

from datetime import datetime, timedelta

from airflow.datasets import Dataset
from airflow.sensors.external_task import ExternalTaskSensor

DEFAULTS = {"owner": "data", "start_date": datetime(2025, 1, 1), "retries": 2}
CATALOGUE = Dataset("s3://shop/catalogue")


def wait_for(dag_id, task_id, **when):
    return ExternalTaskSensor(
        task_id=f"wait_for_{dag_id}",
        external_dag_id=dag_id,
        external_task_id=task_id,
        mode="reschedule",
        timeout=timedelta(hours=6).total_seconds(),
        **when,
    )
