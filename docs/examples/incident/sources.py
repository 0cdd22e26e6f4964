"""The Airflow DAGs that load data from the shop's systems."""

from common import ORDERS, WINDOW, run, windowed_dag

with windowed_dag("clicks", "0 */3 * * *", "source"):
    run("load", f"load clicks {WINDOW}")

with windowed_dag("inventory", "15 */2 * * *", "source"):
    run("load", f"load stock_moves {WINDOW}")

with windowed_dag("ledger", "30 */4 * * *", "source", catchup=True, max_active_runs=1):
    run("load", f"load ledger {WINDOW}")

with windowed_dag("fx_rates", "30 0 * * *", "source"):
    run("load", "load fx_rates --day {{ ds }}")

with windowed_dag("orders", "0 1 * * *", "source"):
    run("load", f"load orders {WINDOW}", outlets=[ORDERS])

with windowed_dag("payments", "30 1 * * *", "source"):
    run("load", f"load payments {WINDOW}")
