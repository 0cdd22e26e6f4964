"""Links between DAGs (sensors, triggers and assets), and whether each sensor finds the runs that it waits for."""
