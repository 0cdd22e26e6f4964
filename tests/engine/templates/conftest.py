from datetime import UTC, datetime
from textwrap import dedent, indent

import pytest

from dagwhen.engine import load

NOW = datetime(2026, 3, 8, tzinfo=UTC)

HEAD = """\
import airflow, jinja2, os, outside, pendulum
from datetime import datetime, timedelta
from airflow import DAG
from airflow.decorators import dag, task
from airflow.models import BaseOperator, Param, Variable
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator
from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sensors.external_task import ExternalTaskSensor
from airflow.utils.task_group import TaskGroup
"""


@pytest.fixture
def schedule(folder):
    """A daily DAG with this body. Its next run has the ds 2026-03-08."""

    def read(body, arguments="", files=None, cron="'0 6 * * *'", **settings):
        call = f"with DAG('d', schedule={cron}, start_date=datetime(2026, 3, 8), {arguments}) as made:\n"
        folder({**(files or {}), "dags/one.py": HEAD + call + indent(dedent(body).strip("\n"), "    ") + "\n"})
        return load("dags/one.py", now=NOW, **{"airflow": "3.3.2"} | settings)[0]

    return read


@pytest.fixture
def rendered(schedule):
    """What one template gives, or its error."""

    def render(template, arguments="", files=None, **settings):
        (only,) = schedule(
            f"BashOperator(task_id='t', bash_command={template!r})", arguments, files, **settings
        ).render()
        return only.error or only.text

    return render
