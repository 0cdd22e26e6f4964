"""Works out what Python code would do without running it. It knows nothing about Airflow. See docs/interpreter.md."""
