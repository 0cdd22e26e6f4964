"""What another release of Airflow does to DAGs that are already running, and how to keep them as they are."""
