"""Small projects for tests to read."""

import os
import subprocess
from pathlib import Path

from dagwhen.engine.project.project import LoadRequest, SourcePath
from dagwhen.engine.project.source_argument import read_project
from tests.support import at

CLOCK = at("2026-12-25T12:00Z")
HEAD = """\
from datetime import datetime, timedelta
from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.sensors.external_task import ExternalTaskSensor
"""


def dag(name, schedule="'@daily'", more="", body="pass", start="datetime(2026, 12, 1)"):
    """The DAG's call is on line 5, and its body on line 6."""
    return f"{HEAD}with DAG('{name}', schedule={schedule}, start_date={start}, {more}):\n    {body}\n"


def sensor(upstream, hours, task="wait"):
    return (
        f"ExternalTaskSensor(task_id='{task}', external_dag_id='{upstream}', execution_delta=timedelta(hours={hours}))"
    )


def reads(template):
    return f"BashOperator(task_id='load', bash_command='load {{{{ {template} }}}}')"


def project(path="dags", name=None, only=(), variables=None, **settings):
    return read_project(LoadRequest(CLOCK, (SourcePath(Path(path), name),), settings, variables=variables, only=only))


def git(line, folder="."):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "protocol.file.allow=always"]
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.check_output(["git", *identity, *line.split()], cwd=folder, env=environment, text=True)
