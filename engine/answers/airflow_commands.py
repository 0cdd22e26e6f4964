"""Airflow's own command lines, for a schedule's release. dagwhen prints them, and never runs them."""

import shlex

from dagwhen.engine.forecast import Forecast
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.wording import iso

PLACEHOLDER_DAG_ID = "my_dag"


def dag_id(forecast: Forecast) -> str:
    return forecast.source.name or PLACEHOLDER_DAG_ID


def placeholder_caveats(forecast: Forecast) -> list[str]:
    return [] if forecast.source.name else [f"Put your DAG's id in place of {PLACEHOLDER_DAG_ID}."]


def clear_command(forecast: Forecast, first: Instant, last: Instant) -> str:
    """For the runs with logical dates from `first` to `last`."""
    return _with_id(forecast, "tasks", "clear", "--start-date", iso(first), "--end-date", iso(last))


def backfill_command(forecast: Forecast, since: Instant, until: Instant) -> str:
    if forecast.settings.release.major == 2:
        return _with_id(forecast, "dags", "backfill", "--start-date", iso(since), "--end-date", iso(until))
    name = dag_id(forecast)
    named = [f"--dag-id={name}"] if name.startswith("-") else ["--dag-id", name]
    return shlex.join(["airflow", "backfill", "create", *named, "--from-date", iso(since), "--to-date", iso(until)])


def _with_id(forecast: Forecast, *words: str) -> str:
    name = dag_id(forecast)
    # An id may begin with a dash, and must not be taken for a flag.
    return shlex.join(["airflow", *words, *(["--"] if name.startswith("-") else []), name])
