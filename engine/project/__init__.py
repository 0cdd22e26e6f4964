"""Loading a project: its files, configuration, Airflow release and deployment settings."""
