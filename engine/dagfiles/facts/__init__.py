"""Turns the DAGs and tasks that the interpreter recorded into schedule specs and frozen facts."""
