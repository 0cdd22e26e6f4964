"""What people read."""

from datetime import timedelta

import pendulum
from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.trigger_dagrun import TriggerDagRunOperator
from common import DEFAULTS, wait_for

# Written in winter, when 08:00 in Zurich is three hours after 04:00 UTC.
with DAG(
    "zurich_report", schedule="0 8 * * *", start_date=pendulum.datetime(2025, 1, 6, tz="Europe/Zurich"), catchup=False
):
    sales = wait_for("sales_mart", "build", execution_delta=timedelta(hours=3))
    sales >> BashOperator(task_id="send", bash_command="report sales {{ ds }}")

# A week's run is dated for its Monday, and needs its Sunday's sales.
with DAG("weekly_kpis", schedule="0 9 * * 1", default_args=DEFAULTS, catchup=False):
    sales = wait_for("sales_mart", "build", execution_delta=timedelta(days=-6, hours=5))
    sales >> BashOperator(task_id="send", bash_command="report kpis {{ ds }}")

with DAG("month_end", schedule="0 10 1 * *", default_args=DEFAULTS, catchup=False):
    books = BashOperator(task_id="close", bash_command="close books {{ ds }}")
    books >> TriggerDagRunOperator(task_id="start_audit", trigger_dag_id="audit")

with DAG("audit", schedule=None, default_args=DEFAULTS, catchup=False):
    BashOperator(task_id="export", bash_command="export ledger")
