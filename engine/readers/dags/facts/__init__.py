"""From the records of a file's DAGs and tasks to their settings and facts."""
