def compare(airflow):
    return "", []
