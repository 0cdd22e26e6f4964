"""DAG files of Airflow 2 in many styles, each with what `upgrade --diff` makes of it, and a way to apply the patch."""

import subprocess
from textwrap import dedent

from dagwhen.engine.project.project import LoadRequest, SourcePath
from dagwhen.engine.project.source_argument import read_project
from dagwhen.engine.releases import Release
from dagwhen.engine.upgrade.patch import patch_for
from dagwhen.engine.upgrade.project_upgrade import Upgrade
from tests.support import at

NOW = at("2026-11-04T12:00Z")
HEAD = """\
import os
from datetime import datetime, timedelta

import pendulum
from airflow import DAG
from airflow.decorators import dag
{imports}
START = pendulum.datetime(2026, 1, 1, tz="Europe/Zurich")
PROD = os.environ.get("DAGWHEN_STAGE", "prod") == "prod"
"""

# Lines that begin with - are the file's before the patch, and those with + after it. Each file's DAG is `made`.
STYLES = {
    "one_line": """
       -made = DAG("x", schedule="0 6 * * *", start_date=datetime(2026, 1, 1))  # Früh.
       +made = DAG("x", schedule=Cron("0 6 * * *", timezone="UTC"), catchup=True, start_date=datetime(2026, 1, 1))  # Früh.
    """,  # noqa: E501
    "a_line_each": """
        with DAG(
            "x",  # Größe.
       -    schedule_interval='@daily',  # At midnight.
       +    schedule=Cron('@daily', timezone='Europe/Zurich'),  # At midnight.
       +    catchup=True,
            # Since the move.
            start_date=START,
       -    concurrency=2,
       +    max_active_tasks=2,
        ) as made:
            pass
    """,
    "no_last_comma": """
        made = DAG(
            dag_id="x", description="Größe", start_date=START,
       -    schedule=timedelta(hours=7)  # Odd.
       +    schedule=Delta(timedelta(hours=7)),  # Odd.
       +    catchup=True
        )
    """,
    "no_schedule": """
        made = DAG(
            "x",
            start_date=START,
       +    schedule=Delta(timedelta(days=1)),
       +    catchup=True,
        )
    """,
    "decorated": """
       -@dag(schedule_interval="0 1 * * 1", start_date=START, catchup=False)
       +@dag(schedule=Cron("0 1 * * 1", timezone="Europe/Zurich"), start_date=START, catchup=False)
        def x():
            pass
        made = x()
    """,
    "by_stage": """
       -made = DAG("x", start_date=START, schedule="0 6 * * *" if PROD else None)
       +made = DAG("x", start_date=START, schedule=Cron("0 6 * * *", timezone="Europe/Zurich") if PROD else None, catchup=True)
    """,  # noqa: E501
    "a_constant": """
        SIX = "0 6 * * *"
       -made = DAG("x", start_date=START, catchup=False, schedule_interval=SIX)
       +made = DAG("x", start_date=START, catchup=False, schedule=Cron(SIX, timezone="Europe/Zurich"))
    """,
    "a_name_by_stage": """
        SIX = "0 6 * * *" if PROD else None
       -made = DAG("x", start_date=START, catchup=False, schedule_interval=SIX)
       +made = DAG("x", start_date=START, catchup=False, schedule=Cron(SIX, timezone="Europe/Zurich") if SIX else None)
    """,
    "once_by_stage": """
        SIX = "0 6 * * *" if PROD else "@once"
        made = DAG(
            "x", start_date=START, catchup=False,
       -    schedule_interval=SIX if START else None,
       +    schedule=(Cron(SIX, timezone="Europe/Zurich") if SIX not in (None, "@once") else SIX) if START else None,
        )
    """,
    "a_call": """
        def at(hour):
            return f"0 {hour} * * *" if PROD else None
        made = DAG(
            "x", start_date=START, catchup=False,
       -    schedule_interval=at(6),
       +    schedule=Cron(stated, timezone="Europe/Zurich") if (stated := at(6)) else None,
        )
    """,
    "a_factory": """
        def make(name, cron, **more):
       -    return DAG(name, schedule=cron, start_date=START, **more)
       +    return DAG(name, schedule=Cron(cron, timezone="Europe/Zurich") if cron else None, catchup=True, start_date=START, **more)
        made, other = make("x", "0 6 * * *"), make("x_by_hand", None)
    """,  # noqa: E501
    "a_subclass": """
        class Team(DAG):
            def __init__(self, name, **more):
                super().__init__(name, start_date=START, **more)
       -made = Team("x", schedule_interval="@daily")
       +made = Team("x", schedule=Cron("@daily", timezone="Europe/Zurich"), catchup=True)
    """,
    "by_hand": """
       -made = DAG("x", schedule_interval=None)
       +made = DAG("x", schedule=None)
    """,
}


def texts(name):
    """A style's file, before and after."""
    lines = [line[7:] for line in STYLES[name].replace('"x', f'"{name}').splitlines()[1:-1]]
    before, after = ("".join(f"{line[1:]}\n" for line in lines if line[0] != sign) for sign in "+-")
    classes = [kind for kind in ("Cron", "Delta") if f"{kind}(" in after]
    imports = "".join(f"from airflow.timetables.interval import {kind}DataIntervalTimetable\n" for kind in classes)
    for kind in classes:
        after = after.replace(f"{kind}(", f"{kind}DataIntervalTimetable(")
    return HEAD.format(imports="") + before, HEAD.format(imports=imports) + after


def dag_text(body):
    return HEAD.format(imports="") + dedent(body)


def upgrade_of(path, today="2.10.5", to="3"):
    return Upgrade(read_project(LoadRequest(NOW, (SourcePath(path),), {"airflow": today})), Release.parse(to))


def apply_patch(path, today="2.10.5"):
    patch = patch_for(upgrade_of(path, today))
    if patch.text:
        subprocess.run(["git", "apply"], input=patch.text, cwd=patch.folder, check=True, capture_output=True)
    return patch
