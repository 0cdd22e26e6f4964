"""A schedule as Airflow code. It names its timetable class, so it means the same on every deployment."""

import re

from dagwhen.engine.answers.rerun import PLACEHOLDER_DAG_ID
from dagwhen.engine.settings.code_writer import CodeWriter
from dagwhen.engine.settings.settings import Settings


def schedule_argument(settings: Settings) -> str:
    """The one line that states the schedule."""
    return f"schedule={settings.kind.code(CodeWriter(settings.release, settings.zone))}"


def dag_file(settings: Settings) -> str:
    writer = CodeWriter(settings.release, settings.zone)
    start, end, catchup = settings.restriction
    arguments = [
        writer.string(re.sub(r"[^\w.-]+|\.{2,}", "_", settings.source.name)[:250] or PLACEHOLDER_DAG_ID),
        f"schedule={settings.kind.code(writer)}",
        *(f"{name}={writer.moment(at)}" for name, at in (("start_date", start), ("end_date", end)) if at is not None),
        f"catchup={catchup}",
    ]
    writer.imports.add("from airflow import DAG" if settings.release.major == 2 else "from airflow.sdk import DAG")
    imports = "\n".join(sorted(writer.imports, key=lambda line: (line.startswith("from"), line)))
    return f"{imports}\n\nwith DAG(\n" + "".join(f"    {each},\n" for each in arguments) + ") as dag:\n    ...\n"
