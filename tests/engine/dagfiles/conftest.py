from pathlib import Path
from textwrap import dedent

import pytest

from dagwhen.engine import limits
from dagwhen.engine.prediction import Prediction
from tests.support import CLOCK, sources_in

IMPORTS = "import os, pendulum, pytz, outside; from datetime import *; "
AIRFLOW_3 = IMPORTS + "from airflow.sdk import DAG, Variable, dag\n"
EITHER = IMPORTS + "from airflow import DAG\n"


@pytest.fixture
def read(folder, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STEPS_PER_FILE", 20_000)

    def read_text(text, head=AIRFLOW_3):
        folder({"dags/one.py": head + dedent(text).lstrip("\n")})
        return sources_in(Path("dags/one.py"))

    return read_text


@pytest.fixture
def settings(read):
    def of_the_only_dag(text, head=AIRFLOW_3):
        (spec,) = read(text, head)
        return Prediction.of(spec, CLOCK).settings

    return of_the_only_dag


def crons(specs):
    return {spec.name: None if spec.problems else spec.stated.get("cron") for spec in specs}
