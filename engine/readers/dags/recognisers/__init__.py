"""What calls into Airflow and its kin mean. Each file recognises one family of them, and has a line in `table`."""
