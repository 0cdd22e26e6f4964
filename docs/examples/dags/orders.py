from datetime import datetime

from airflow import DAG
from airflow.providers.standard.operators.bash import BashOperator

with DAG("orders", schedule="@daily", start_date=datetime(2026, 11, 1), catchup=False):
    BashOperator(task_id="load", bash_command="load-orders {{ data_interval_start }} {{ data_interval_end }}")
