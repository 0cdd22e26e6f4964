"""`dagwhen list`: lists the schedules in a file or folder."""

from typing import Any

import click

from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.source_argument import is_url, parse_source_path
from dagwhen.engine.releases import NEWEST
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
    if path is not None and not is_url(path) and parse_source_path(path) is None:
        raise InputError(f"There is no file or folder {quoted(path)}.")
    session = CommandSession(given)
    entries = [(spec, *_open(session, spec)) for spec in session.specs(path)]
    if output != "table":
        write_rows(output, _FIELDS, (_fields(*entry) for entry in entries))
        return 0
    rows = [(spec.name, found.summary if found else "unresolved", spec.place) for spec, found, _ in entries]
    tables.table(("Name", "Schedule", "Where"), rows)
    for spec, prediction, problem in entries:
        assumptions = _assumptions(spec, prediction)
        if problem or assumptions:
            print(f"\n{tables.styled(spec.name, bold=True)}")
        for line in filter(None, (problem, *(f"Assumed: {each}" for each in assumptions))):
            tables.paragraph(line, "    ")
    return 0


def _open(session: CommandSession, spec: ScheduleSpec) -> tuple[Prediction | None, str | None]:
    try:
        return session.open(spec), None
    except InputError as error:
        if error.key in spec.overridden and not isinstance(error, Unresolved):
            raise
        return None, str(error)


def _assumptions(spec: ScheduleSpec, prediction: Prediction | None) -> list[str]:
    return list(prediction.assumptions) if prediction else [each.text for each in spec.assumptions]


def _fields(spec: ScheduleSpec, prediction: Prediction | None, problem: str | None) -> dict[str, Any]:
    cron = spec.kind and spec.kind.cron_string(spec.stated)
    values = (
        *(spec.name, spec.file and str(spec.file), spec.line, cron),
        *(prediction and prediction.description, prediction is not None, _assumptions(spec, prediction), problem),
        spec.stated.get("airflow", NEWEST.text),
    )
    return dict(zip(_FIELDS, values, strict=True))
