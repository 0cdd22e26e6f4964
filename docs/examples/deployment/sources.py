"""Raw data, on its way into the warehouse."""

from airflow import DAG
from airflow.operators.bash import BashOperator
from common import CATALOGUE, DEFAULTS

WINDOW = "--from {{ data_interval_start }} --to {{ data_interval_end }}"

with DAG("clicks", schedule="@hourly", default_args=DEFAULTS, catchup=False):
    BashOperator(task_id="load", bash_command=f"load clicks {WINDOW}")

with DAG("orders", schedule="0 1 * * *", default_args=DEFAULTS, catchup=False):
    BashOperator(task_id="load", bash_command=f"load orders {WINDOW}")

with DAG("payments", schedule="30 1 * * *", default_args=DEFAULTS, catchup=False):
    BashOperator(task_id="load", bash_command=f"load payments {WINDOW}")

with DAG("stock_levels", schedule="15 6-20/2 * * *", default_args=DEFAULTS, catchup=False):
    BashOperator(task_id="load", bash_command="load stock")

with DAG("catalogue", schedule="0 */6 * * *", default_args=DEFAULTS, catchup=False):
    BashOperator(task_id="load", bash_command="load catalogue", outlets=[CATALOGUE])
