"""What a project's Python and YAML files mean to Airflow: DAGs, tasks and templates. See docs/dags.md."""
