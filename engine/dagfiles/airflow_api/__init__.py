"""Models of the Airflow classes and functions that a DAG file calls. `registry` maps import paths to them."""
