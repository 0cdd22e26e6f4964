"""An interpreter that works out what Python code would do, and runs none of it. It knows no Airflow.

Whatever it does not model gives an unknown value, and makes unknown all that it could reach.
"""
