"""The tables that reports are made from."""

from datetime import timedelta

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from common import CATALOGUE, DEFAULTS, wait_for


def the_days_hours(date):
    midnight = date.replace(hour=0, minute=0)
    return [midnight + timedelta(hours=hour) for hour in range(24)]


with DAG("visits", schedule="0 2 * * *", default_args=DEFAULTS, catchup=False):
    clicks = wait_for("clicks", "load", execution_date_fn=the_days_hours)
    clicks >> BashOperator(task_id="build", bash_command="build visits {{ ds }}")

with DAG("sales_mart", schedule="0 4 * * *", default_args=DEFAULTS, catchup=False):
    inputs = [
        wait_for("orders", "load", execution_delta=timedelta(hours=3)),
        wait_for("payments", "load", execution_delta=timedelta(hours=2, minutes=30)),
        wait_for("visits", "build", execution_delta=timedelta(hours=2)),
    ]
    inputs >> SQLExecuteQueryOperator(
        task_id="build", conn_id="warehouse", sql="sql/sales_mart.sql", params={"refund_days": 30}
    )

with DAG("search_index", schedule=[CATALOGUE], default_args=DEFAULTS, catchup=False):
    BashOperator(task_id="build", bash_command="index catalogue")
