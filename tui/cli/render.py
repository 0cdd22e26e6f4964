"""`dagwhen render`: shows what each task's templates give for a run."""

from collections.abc import Iterator, Sequence
from typing import Any

import click

from dagwhen.engine.errors import InputError
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.manual_trigger import TriggerVia, manual_run, parse_trigger
from dagwhen.engine.queries.render import (
    RENDER_FIELDS,
    RenderedRun,
    manual_values,
    rendered_runs,
    runs_to_render,
    values_of_tasks,
)
from dagwhen.engine.templates.context import DagRunType, RunValues
from dagwhen.engine.templates.output import Line, PieceKind, RenderedValue, fold_lines
from dagwhen.engine.text import counted, did_you_mean, listed_briefly, printable, quoted
from dagwhen.engine.times.formatting import format_datetime
from dagwhen.tui.cli import options
from dagwhen.tui.cli.messages import print_later
from dagwhen.tui.cli.reporters.exports import write_rows
from dagwhen.tui.cli.reporters.tables import paragraph, styled
from dagwhen.tui.cli.session import CommandSession, errors_for_flag, instant, print_assumptions, required_instant

_COLOURS = {PieceKind.DATE: "cyan", PieceKind.RUN_TIME: "bright_black"}
_RUN_NAMES = {
    DagRunType.SCHEDULED: "run created",
    DagRunType.MANUAL: "manual run triggered",
    DagRunType.ASSET_TRIGGERED: "a run that assets start on",
}
_INDENT = "    "
_MAX_LABEL_WIDTH = 44


@click.command(
    cls=options.ScheduleCommand,
    epilog="""\b
Examples:
  dagwhen render dags/orders.py --from now
  dagwhen render dags/:orders --task "load_*" --from 2026-03-07 -n 3
  dagwhen render dags/:orders --manual-at now --via cli""",
)
@options.source
@options.since
@options.count
@click.option("--task", "globs", multiple=True, metavar="GLOB", help="Only the task ids that match. Can be repeated.")
@click.option("--manual-at", metavar="T", help="Render a manual run that is triggered at this time.")
@options.via
@options.logical_date
@click.option("--full", is_flag=True, help="Show every line of a long text, not only those near a date.")
@options.output
@options.settings
def render(
    source: str | None,
    since: str | None,
    count: int | None,
    globs: tuple[str, ...],
    manual_at: str | None,
    via: str,
    logical_date: str | None,
    full: bool,
    output: str,
    **given: Any,
) -> int:
    """Show what each task's templates give for the next run.

    Values that exist only at run time, such as var and ti.xcom_pull, stay as they are written.
    """
    if manual_at is not None and (since is not None or count is not None):
        raise InputError("It makes one run, so --from and -n do not apply.", "manual_at")
    if manual_at is None and (logical_date is not None or TriggerVia(via) is TriggerVia.CLI):
        raise InputError("It applies only with --manual-at.", "via" if logical_date is None else "logical_date")
    session = CommandSession(given)
    predictions = session.predictions(source)
    _require_tasks(predictions, globs)

    def runs_of(prediction: Prediction) -> list[RunValues]:
        if manual_at is None:
            return list(runs_to_render(prediction, instant(prediction, "from", since), 1 if count is None else count))
        at = required_instant(prediction, "manual_at", manual_at)
        with errors_for_flag("logical_date"):
            trigger = parse_trigger(prediction.settings, at, TriggerVia(via), logical_date)
        return [manual_values(prediction, manual_run(prediction, trigger))]

    chosen = {each: runs_of(each) for each in predictions if values_of_tasks(each, globs)}
    rendered = (run for prediction, runs in chosen.items() for run in rendered_runs(prediction, runs, globs))
    if output == "table":
        for number, each in enumerate(rendered):
            print(end="\n" if number else "")
            _describe(each, full=full)
    else:
        write_rows(output, RENDER_FIELDS, (record for each in rendered for record in each.records), keep_lines=True)
    for prediction in chosen:
        print_assumptions(prediction)
    if predictions and count != 0:
        print_later(*_remarks(predictions, chosen, from_the_start=since is None and manual_at is None))
    return session.status


def _require_tasks(predictions: Sequence[Prediction], globs: Sequence[str]) -> None:
    for glob in globs:
        if predictions and not any(values_of_tasks(each, [glob]) for each in predictions):
            tasks = {value.task for each in predictions for value in values_of_tasks(each, ())}
            raise InputError(f"No task with a template matches {quoted(glob)}.{did_you_mean(glob, tasks)}", "task")


def _remarks(
    predictions: Sequence[Prediction], chosen: dict[Prediction, list[RunValues]], *, from_the_start: bool
) -> Iterator[str]:
    if not any(each.spec.dag for each in predictions):
        yield "Only a DAG has templates. Give a DAG file or a folder."
    elif not chosen:
        yield "No task was seen to have a template."
    if idle := [each.name for each, runs in chosen.items() if not runs]:
        yield f"There is no scheduled run of {listed_briefly(idle)} to render. --manual-at now renders a manual one."
    if from_the_start and any(runs and runs[0].run_after < each.settings.now for each, runs in chosen.items()):
        yield "This starts with a run that is already due. For the coming run, add --from now."


def _describe(rendered: RenderedRun, *, full: bool) -> None:
    prediction, run, values = rendered
    when = f"{_RUN_NAMES[run.run_type]} {format_datetime(run.run_after, prediction.zone)}"
    print(f"{styled(prediction.name, bold=True)}  {when}" + (f"  {run.run_id}" if run.run_id else ""))
    doubts = list(dict.fromkeys(each.value.doubt for each in values if each.value.doubt))
    rows = [
        (each.value.task, each.value.field + (f" [{doubts.index(each.value.doubt) + 1}]" if each.value.doubt else ""))
        for each in values
    ]
    task_width, field_width = (max(map(len, column)) for column in zip(*rows, strict=True))
    is_stacked = task_width + field_width > _MAX_LABEL_WIDTH  # Each task's id then has a line of its own.
    for at, (each, (task, field)) in enumerate(zip(values, rows, strict=True)):
        task = "" if at and rows[at - 1][0] == task else task
        if task and is_stacked:
            print(f"  {styled(task, bold=True)}")
            field_width = max(len(other) for owner, other in rows if owner == task)
        first, *rest = _text_lines(each, full=full)
        label = "" if is_stacked else styled(task.ljust(task_width), bold=True)
        print(f"  {label}  {field.ljust(field_width)}  {first}".rstrip())
        for line in rest:
            print(f"{_INDENT}{line}".rstrip())
    for number, doubt in enumerate(doubts, 1):
        paragraph(f"[{number}] {doubt}", "  ")


def _text_lines(rendered: RenderedValue, *, full: bool) -> list[str]:
    """What goes in the table's row, and then the lines under it."""
    value, lines = rendered.value, rendered.lines
    place = printable(f"{value.file}:{value.line}")
    if rendered.error:
        return [f"{styled('✖ ' + printable(rendered.error.message), 'red')} ({place})"]
    rows = fold_lines(lines, len(lines) if full else 1)
    if len(rows) == 1:
        return [_coloured(rows[0].line).strip()]
    width = len(str(len(lines)))
    shown = [
        styled(f"{'⋮':>{width}} │ {counted(count, 'line')}", "bright_black")
        if count
        else f"{styled(f'{number:>{width}} │', 'bright_black')} {_coloured(line)}"
        for number, line, count in rows
    ]
    if any(row.folded for row in rows):
        print_later("Lines that are not near a date are folded. --full shows them.")
    return [place, *shown]


def _coloured(line: Line) -> str:
    texts = ((printable(text.expandtabs(4)), _COLOURS.get(kind)) for text, kind in line)
    return "".join(styled(text, colour, bold=colour == "cyan") if colour else text for text, colour in texts)
