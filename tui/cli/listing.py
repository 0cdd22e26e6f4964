"""`list`: the schedules in a file or folder."""

from typing import Any

import click

from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.source_argument import parse_source_path
from dagwhen.engine.releases import NEWEST
from dagwhen.engine.settings.kinds.business_calendar import CalendarCronKind
from dagwhen.engine.settings.kinds.periodic import CronKind
from dagwhen.engine.settings.kinds.simple import OnceKind
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import quoted
from dagwhen.tui.cli import options
from dagwhen.tui.cli.reporters import tables
from dagwhen.tui.cli.reporters.exports import write_rows
from dagwhen.tui.cli.session import CommandSession

_FIELDS = ("name", "file", "line", "schedule", "description", "resolved", "assumptions", "problem", "airflow")


@click.command("list", cls=options.ScheduleCommand, epilog="\b\nExample:\n  dagwhen list dags/")
@click.argument("path", required=False, type=click.Path(readable=False))
@options.output
@options.settings
def list_schedules(path: str | None, output: str, **given: Any) -> int:
    """List the schedules in a file or folder.

    Those that cannot be resolved are listed too, with the reason.
    """
    if path is not None and parse_source_path(path) is None:
        raise InputError(f"There is no file or folder {quoted(path)}.")
    session = CommandSession(given)
    entries = [(source, *_open(session, source)) for source in session.sources(path)]
    if output != "table":
        write_rows(output, _FIELDS, (_fields(*entry) for entry in entries))
        return 0
    rows = [(source.name, found.summary if found else "unresolved", source.place) for source, found, _ in entries]
    tables.table(("Name", "Schedule", "Where"), rows)
    for source, prediction, problem in entries:
        assumptions = _assumptions(source, prediction)
        if problem or assumptions:
            print(f"\n{tables.styled(source.name, bold=True)}")
        for line in filter(None, (problem, *(f"Assumed: {each}" for each in assumptions))):
            tables.paragraph(line, "    ")
    return 0


def _open(session: CommandSession, source: ScheduleSpec) -> tuple[Prediction | None, str | None]:
    try:
        return session.open(source), None
    except InputError as error:
        if error.key in source.overridden and not isinstance(error, Unresolved):
            raise
        return None, str(error)


def _assumptions(source: ScheduleSpec, prediction: Prediction | None) -> list[str]:
    return list(prediction.assumptions) if prediction else [each.text for each in source.assumptions]


def _fields(source: ScheduleSpec, prediction: Prediction | None, problem: str | None) -> dict[str, Any]:
    cron = source.stated.get("cron")
    is_cron = source.kind in (CronKind, CalendarCronKind, OnceKind) or cron == "@continuous"
    values = (
        *(source.name, source.file and str(source.file), source.line, cron.strip("; ") if cron and is_cron else None),
        *(prediction and prediction.description, prediction is not None, _assumptions(source, prediction), problem),
        source.stated.get("airflow", NEWEST.text),
    )
    return dict(zip(_FIELDS, values, strict=True))
