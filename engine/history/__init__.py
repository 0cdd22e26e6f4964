"""What really ran: Airflow's run history, and the runs that it lacks."""
