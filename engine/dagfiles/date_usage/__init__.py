"""Finds which of Airflow's date values (`ds`, `data_interval_end`...) a DAG's tasks read. See docs/uses.md."""
