"""`dagwhen runs`: lists the runs of one or more schedules."""

import sys
from collections.abc import Iterable
from typing import Any, TypeVar

import click

from dagwhen.engine.errors import InputError
from dagwhen.engine.history.project_history import ProjectHistory
from dagwhen.engine.history.sources import schedule_for_parsing_times
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.audit import history_limits, runs_with_history, status_notes
from dagwhen.engine.queries.outcome_records import OUTCOME_FIELDS, outcome_records
from dagwhen.engine.queries.runs import (
    RunRecord,
    first_runs_of,
    in_order_of_creation,
    interruption_messages,
    records,
    require_within_limit,
    run_limit,
    select_runs,
    shown_in,
    stall_messages,
)
from dagwhen.engine.rules.checker import TypedSpan, run_notes, schedule_notes
from dagwhen.engine.rules.stalls import NeverFires
from dagwhen.engine.rules.windows import EmptyWindow
from dagwhen.engine.text import counted, printable
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.zones import UTC, Zone
from dagwhen.tui.cli import options
from dagwhen.tui.cli.messages import print_later, print_stderr
from dagwhen.tui.cli.reporters import tables
from dagwhen.tui.cli.reporters.exports import write_ics, write_records, write_rows
from dagwhen.tui.cli.reporters.history import print_runs
from dagwhen.tui.cli.session import CommandSession, instant, print_assumptions, with_progress

T = TypeVar("T")

_MIN_RUNS_FOR_PROGRESS = 20_000


def _with_progress(rows: Iterable[T], count: int) -> Iterable[T]:
    # If the runs go to the same terminal, they would overwrite the progress bar.
    if sys.stdout.isatty() or not sys.stderr.isatty():
        return rows
    return with_progress(rows, "Writing runs", count, _MIN_RUNS_FOR_PROGRESS)


@click.command(
    cls=options.ScheduleCommand,
    epilog="""\b
Examples:
  dagwhen runs "0 6 * * *" --reading interval --start 2026-11-01 --catchup
  dagwhen runs --exchange XNYS --from 2026-12-21 --to 2027-01-05
  dagwhen runs dags/ --by time --from now --to tomorrow --show-tz Europe/Zurich""",
)
@options.source
@options.since
@options.until
@options.count
@click.option(
    "--by",
    type=click.Choice(["schedule", "time"], case_sensitive=False),
    default="schedule",
    help="A list for each schedule (the default), or one list in order of creation.",
)
@options.history
@options.show_tz
@options.formats("table", "json", "csv", "ics")
@options.settings
def runs(
    source: str | None,
    since: str | None,
    until: str | None,
    count: int | None,
    by: str,
    history: tuple[str, ...],
    show_tz: Zone | None,
    output: str,
    **given: Any,
) -> int:
    """List the next ten runs, or those that --to or -n selects.

    With --history, list the real and the missed runs too. The default is then the latest nine and the next one.
    """
    session = CommandSession(given)
    most = run_limit(count, until)
    if output == "ics" and history:
        raise InputError("A calendar has no place for outcomes. Choose another format.", "history")
    if output == "ics":
        project, run_history = session.project(source), None
    else:
        project, run_history = session.project_and_history(source, history, TypedSpan(since, until))
    predictions = [prediction for spec in project.selected if (prediction := session.try_open(spec))]
    if run_history:
        _with_history(run_history, TypedSpan(since, until), most, by == "time", show_tz, output)
        return session.status
    merged = by == "time" and len(predictions) > 1
    if merged and output == "table" and show_tz is None and len({each.zone.name for each in predictions}) > 1:
        show_tz = UTC  # The order is hard to follow in several zones.
    selections, ends = [], []
    for prediction in predictions:
        ends.append(instant(prediction, "to", until))
        positions = select_runs(prediction, instant(prediction, "from", since), ends[-1], most)
        selections.append((shown_in(prediction, show_tz), positions))
    if merged:
        _in_one_list(selections if most is None else first_runs_of(selections, most), output, session.clock)
        if since is None and any(each.timeline.upcoming_position() > 1 for each in predictions):
            print_later("The list starts with runs that are already due. For only future runs, add --from now.")
        return session.status
    require_within_limit(positions for _, positions in selections)
    if output != "table":
        _write(
            output,
            session.clock,
            predictions,
            (row for each in selections for row in _with_progress(records(*each), len(each[1]))),
        )
    for number, ((prediction, positions), end) in enumerate(zip(selections, ends, strict=True)):
        if output == "table":
            print(end="\n" if number else "")
            _show(prediction, positions)
        else:
            print_assumptions(prediction)
        for reason in interruption_messages(prediction, positions, most, end):
            print_stderr(f"{prediction.name}: {reason}" if len(selections) > 1 else reason)
    return session.status


def _with_history(
    history: ProjectHistory, span: TypedSpan, most: int | None, by_time: bool, show_tz: Zone | None, output: str
) -> None:
    listed_runs = {}
    for dag in map(history.of, history.project.selected):
        time_parser = dag.prediction or schedule_for_parsing_times(history.project.request)
        listed_runs[dag] = runs_with_history(dag, time_parser.settings.now, *span.of(time_parser), most)
        print_later(*(f"{dag.spec.name}: {note.message}" for note in status_notes(history, dag)))
    print_later(*history_limits(history))
    pairs = [(dag, run) for dag, runs in listed_runs.items() for run in runs]
    if merged := by_time and len(listed_runs) > 1:
        pairs.sort(key=lambda pair: pair[1].run_after)
        pairs = pairs[:most] if any(span) or not most else pairs[-most:]
    if output != "table":
        rows = {dag: outcome_records(runs, show_tz or dag.zone, dag.prediction) for dag, runs in listed_runs.items()}
        by_run = {
            (dag, run): row for dag, runs in listed_runs.items() for run, row in zip(runs, rows[dag], strict=True)
        }
        write_rows(output, OUTCOME_FIELDS, (by_run[pair] for pair in pairs))
        for prediction in (dag.prediction for dag in listed_runs if dag.prediction):
            print_assumptions(prediction)
    elif merged:
        print_runs(pairs, show_tz or (UTC if len({dag.zone.name for dag in listed_runs}) > 1 else None), named=True)
    else:
        for number, (dag, runs) in enumerate(listed_runs.items()):
            print(end="\n" if number else "")
            if dag.prediction:
                tables.heading(dag.prediction)
            else:
                print(tables.styled(printable(dag.spec.name), bold=True))
            print()
            print_runs([(dag, run) for run in runs], show_tz, named=False)
    if not pairs:
        print_stderr("No run was or is due in that span.")


def _write(output: str, clock: Instant, predictions: Iterable[Prediction], rows: Iterable[RunRecord]) -> None:
    if output == "ics":
        write_ics(rows, clock, {each.name: each.settings.kind.date_label for each in predictions})
    else:
        write_records(output, rows)


def _show(prediction: Prediction, positions: range) -> None:
    tables.heading(prediction)
    tables.findings(note for note in schedule_notes(prediction) if note.code != NeverFires.code)
    print()
    tables.runs(prediction, [positions], tracked=lambda rows: _with_progress(rows, len(positions)))
    first = prediction.timeline.run(positions.start) if positions else None
    notes = run_notes(prediction).explain(first) if first else []
    for note in (note for note in notes if note.code == EmptyWindow.code):
        print()
        tables.paragraph(f"{note.message} {note.fix}")


def _in_one_list(selections: list[tuple[Prediction, range]], output: str, clock: Instant) -> None:
    require_within_limit(positions for _, positions in selections)
    total = sum(len(positions) for _, positions in selections)
    shown = [prediction for prediction, positions in selections if positions]
    if output == "table":
        tables.runs_by_time(selections, lambda rows: _with_progress(rows, total))
    else:
        _write(output, clock, shown, _with_progress(in_order_of_creation(selections, records), total))
    if not total:
        print_stderr("No run is created in that span.")
    if assuming := sum(bool(each.assumptions) for each in shown):
        print_later(f"The runs of {counted(assuming, 'schedule')} depend on assumptions. `dagwhen list` shows them.")
    for prediction, positions in selections:
        for reason in stall_messages(prediction, positions):
            print_stderr(f"{prediction.name}: {reason}")
