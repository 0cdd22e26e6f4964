"""The tables that reports are made from, and their upkeep."""

from datetime import datetime

from airflow.sdk import DAG
from common import ORDERS, WINDOW, run, wait_for, windowed_dag

with windowed_dag("sessions", "0 */6 * * *", "warehouse", max_active_runs=1):
    run("build", f"build sessions {WINDOW}")

with windowed_dag("sales_mart", "0 2 * * *", "warehouse"):
    inputs = [wait_for("orders", hours=1), wait_for("payments", minutes=30)]
    inputs >> run("build", "build sales --day {{ ds }}")

with DAG("search_index", schedule=[ORDERS], start_date=datetime(2026, 5, 3), tags=["warehouse"]):
    run("build", "index orders")

with windowed_dag("vacuum", "45 */4 * * *", "warehouse"):
    run("vacuum", "vacuum --all")
