"""Airflow's own command lines, for a schedule's release. dagwhen prints them, and never runs them."""

import shlex

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.times.formatting import iso
from dagwhen.engine.times.instants import Instant

PLACEHOLDER_DAG_ID = "my_dag"


def dag_id(prediction: Prediction) -> str:
    return prediction.spec.name or PLACEHOLDER_DAG_ID


def placeholder_caveats(prediction: Prediction) -> list[str]:
    return [] if prediction.spec.name else [f"Replace {PLACEHOLDER_DAG_ID} with your DAG's id."]


def clear_command(prediction: Prediction, first: Instant, last: Instant) -> str:
    """For the runs with logical dates from `first` to `last`."""
    return _with_id(prediction, "tasks", "clear", "--start-date", iso(first), "--end-date", iso(last))


def backfill_command(prediction: Prediction, since: Instant, until: Instant) -> str:
    if prediction.settings.release.major == 2:
        return _with_id(prediction, "dags", "backfill", "--start-date", iso(since), "--end-date", iso(until))
    name = dag_id(prediction)
    named = [f"--dag-id={name}"] if name.startswith("-") else ["--dag-id", name]
    return shlex.join(["airflow", "backfill", "create", *named, "--from-date", iso(since), "--to-date", iso(until)])


def _with_id(prediction: Prediction, *words: str) -> str:
    name = dag_id(prediction)
    # An id may begin with a dash, and must not be taken for a flag.
    return shlex.join(["airflow", *words, *(["--"] if name.startswith("-") else []), name])
