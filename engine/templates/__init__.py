"""Renders a DAG's Jinja templates for one run, as Airflow would. See docs/templates.md.

`rendering` is the entry point. Only `compiler` and `sandbox` import Jinja, which is slow to import.
"""
