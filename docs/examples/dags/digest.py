import os

import pendulum
from airflow import DAG

IN_PRODUCTION = os.getenv("STAGE") == "production"

digest = DAG(
    "digest",
    schedule="0 7 * * 1-5" if IN_PRODUCTION else None,
    start_date=pendulum.datetime(2026, 1, 5, tz="Europe/Zurich"),
    catchup=False,
)
