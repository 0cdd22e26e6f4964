"""A schedule as Airflow code. It names its timetable class, so it means the same on every deployment."""

import ast
import re

from dagwhen.engine.airflow_commands import PLACEHOLDER_DAG_ID
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.settings.code_writer import CodeWriter
from dagwhen.engine.settings.resolve import Settings
from dagwhen.engine.text import listed
from dagwhen.engine.times.instants import Instant

_ASSET_CLASSES = {
    2: ("airflow.datasets", ("Dataset", "DatasetAll", "DatasetAny")),
    3: ("airflow.sdk", ("Asset", "AssetAlias", "AssetAll", "AssetAny")),
}


def schedule_argument(settings: Settings) -> str:
    """The one line that states the schedule. Raises InputError if the release cannot express it."""
    return f"schedule={_schedule(settings, CodeWriter(settings.release, settings.zone))}"


def dag_file(settings: Settings) -> str:
    writer = CodeWriter(settings.release, settings.zone)
    start, end, catchup = settings.restriction
    name = re.sub(r"[^\w.-]+|\.{2,}", "_", settings.spec.name)[:250] or PLACEHOLDER_DAG_ID
    lines = [f"{writer.string(name)},", f"schedule={_schedule(settings, writer)},"]
    if start is not None:
        lines.append(f"start_date={writer.moment(start)},")
    elif settings.release.needs_a_start_date and settings.kind.is_time_based:
        lines.append(f"start_date={writer.moment(_neutral_start_date(settings))},  # Airflow 2 needs one.")
    if end is not None:
        lines.append(f"end_date={writer.moment(end)},")
    lines.append(f"catchup={catchup},")
    if "max_active_runs" in settings.spec.stated:
        lines.append(f"max_active_runs={settings.max_active_runs},")
    writer.imports.add("from airflow import DAG" if settings.release.major == 2 else "from airflow.sdk import DAG")
    comment = _import_assets(settings, writer)
    imports = "\n".join(sorted(writer.imports, key=lambda line: (line.startswith("from"), line)))
    if "dagwhen.engine.plugin" in imports:
        comment += "# This timetable needs dagwhen's plugin installed wherever Airflow runs. See docs/plugin.md.\n"
    return f"{imports}\n\n{comment}with DAG(\n" + "".join(f"    {line}\n" for line in lines) + ") as dag:\n    ...\n"


def _assets_code(settings: Settings) -> str:
    return settings.spec.dag.assets_code if settings.spec.dag and settings.kind.is_time_based else ""


def _schedule(settings: Settings, writer: CodeWriter) -> str:
    if not (assets := _assets_code(settings)):
        return settings.kind.code(writer)
    once = settings.kind.runs_once
    timetable = writer.call("airflow.timetables.simple", "OnceTimetable") if once else settings.kind.code(writer)
    if settings.release.major == 2:
        return writer.call("airflow.timetables.datasets", "DatasetOrTimeSchedule", timetable=timetable, datasets=assets)
    return writer.call("airflow.timetables.assets", "AssetOrTimeSchedule", timetable=timetable, assets=assets)


def _import_assets(settings: Settings, writer: CodeWriter) -> str:
    """Imports the classes that the assets name. Returns a comment for the names that are the user's own."""
    module, classes = _ASSET_CLASSES[settings.release.major]
    names = _free_names(_assets_code(settings))
    writer.imports |= {f"from {module} import {name}" for name in names if name in classes}
    others = [name for name in names if name not in classes]
    return f"# Bring {listed(others)} over from {settings.spec.place}.\n" if others else ""


def _free_names(expression: str) -> list[str]:
    try:
        names = [node for node in ast.walk(ast.parse(f"({expression}\n)")) if isinstance(node, ast.Name)]
    except SyntaxError:
        return []
    return sorted({name.id for name in names} - {name.id for name in names if isinstance(name.ctx, ast.Store)})


def _neutral_start_date(settings: Settings) -> Instant:
    """For a schedule with no start date, and so with catchup off, a start date that does not change its runs."""
    if settings.kind.runs_once:
        return settings.now
    first, end = Prediction(settings).timeline.run(1), settings.restriction.latest
    earliest = min(at for at in (settings.now, first and first.start, end) if at is not None)
    return settings.zone.day_start(settings.zone.day(earliest))
