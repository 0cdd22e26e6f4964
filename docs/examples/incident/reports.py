"""The Airflow DAGs that send data out of the warehouse."""

from datetime import datetime

from common import WINDOW, run, wait_for, windowed_dag

with windowed_dag("finance_report", "0 4 * * *", "report"):
    inputs = [wait_for("sales_mart", hours=2), wait_for("fx_rates", hours=3, minutes=30)]
    inputs >> run("send", "report finance --day {{ ds }}")

with windowed_dag("partner_export", "0 9 * * *", "report"):
    run("export", "export partner_feed --day {{ ds }}")

with windowed_dag("weekly_kpis", "0 7 * * MON", "report", start_date=datetime(2026, 4, 27)):
    wait_for("sales_mart", days=-6, hours=5) >> run("send", f"report kpis {WINDOW}")
