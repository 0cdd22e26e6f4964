"""Timetables, with the same interface as Airflow's. Most combine ticks with the trigger or the interval reading."""
