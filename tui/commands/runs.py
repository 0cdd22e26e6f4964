"""`runs`: when a schedule runs."""

import sys
from collections.abc import Iterable
from typing import Any, TypeVar

import click

from dagwhen.engine.answers.records import Record, records
from dagwhen.engine.answers.runs import (
    earliest_of,
    in_order_of_creation,
    interruptions,
    most_runs,
    select,
    shown_in,
    stalls,
    total_within_limit,
)
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.notes.codes import Code
from dagwhen.engine.text import counted
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.zones import UTC, Zone
from dagwhen.tui.commands import options
from dagwhen.tui.commands.reporters import run_tables, tables
from dagwhen.tui.commands.reporters.formats import write_records
from dagwhen.tui.commands.reporters.ics import write_ics
from dagwhen.tui.commands.session import Session, instant, tell_assumptions, with_progress
from dagwhen.tui.commands.showing import show_tz
from dagwhen.tui.commands.speaking import say_last, tell

T = TypeVar("T")

_FEWEST_FOR_A_BAR = 20_000


def _tracked(rows: Iterable[T], count: int) -> Iterable[T]:
    # On the terminal that shows the runs, a bar would only be torn up by them.
    if sys.stdout.isatty() or not sys.stderr.isatty():
        return rows
    return with_progress(rows, "Writing runs", count, _FEWEST_FOR_A_BAR)


@click.command(
    cls=options.Command,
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
@show_tz
@options.formats("table", "json", "csv", "ics")
@options.settings
def runs(
    source: str | None,
    since: str | None,
    until: str | None,
    count: int | None,
    by: str,
    show_tz: Zone | None,
    output: str,
    **given: Any,
) -> int:
    """List runs: ten, unless --to or -n says more."""
    session = Session(given)
    most = most_runs(count, until)
    forecasts = session.forecasts(source)
    merged = by == "time" and len(forecasts) > 1
    if merged and output == "table" and show_tz is None and len({each.zone.name for each in forecasts}) > 1:
        show_tz = UTC  # An order is hard to see among several zones.
    selections, ends = [], []
    for forecast in forecasts:
        ends.append(instant(forecast, "to", until))
        positions = select(forecast, instant(forecast, "from", since), ends[-1], most)
        selections.append((shown_in(forecast, show_tz), positions))
    if merged:
        _in_one_list(selections if most is None else earliest_of(selections, most), output, session.clock)
        if since is None and any(each.timeline.coming_position() > 1 for each in forecasts):
            say_last("It begins with the runs that are due at switching on. For the coming ones, add --from now.")
        return session.status
    total_within_limit(positions for _, positions in selections)
    if output != "table":
        _write(output, session.clock, (row for each in selections for row in _tracked(records(*each), len(each[1]))))
    for number, ((forecast, positions), end) in enumerate(zip(selections, ends, strict=True)):
        if output == "table":
            print(end="\n" if number else "")
            _show(forecast, positions)
        else:
            tell_assumptions(forecast)
        for reason in interruptions(forecast, positions, most, end):
            tell(f"{forecast.name}: {reason}" if len(selections) > 1 else reason)
    return session.status


def _write(output: str, clock: Instant, rows: Iterable[Record]) -> None:
    if output == "ics":
        write_ics(rows, clock)
    else:
        write_records(output, rows)


def _show(forecast: Forecast, positions: range) -> None:
    tables.heading(forecast)
    tables.findings(note for note in forecast.schedule_notes if note.code is not Code.NEVER_FIRES)
    print()
    run_tables.runs(forecast, [positions], tracked=lambda rows: _tracked(rows, len(positions)))
    first = forecast.timeline.run(positions.start) if positions else None
    notes = forecast.notes.explain(first) if first else []
    for note in (note for note in notes if note.code is Code.EMPTY_WINDOW):
        print()
        tables.paragraph(f"{note.message} {note.fix}")


def _in_one_list(selections: list[tuple[Forecast, range]], output: str, clock: Instant) -> None:
    total_within_limit(positions for _, positions in selections)
    total = sum(len(positions) for _, positions in selections)
    shown = [forecast for forecast, positions in selections if positions]
    if output == "table":
        run_tables.runs_by_time(selections, lambda rows: _tracked(rows, total))
    else:
        _write(output, clock, _tracked(in_order_of_creation(selections, records), total))
    if not total:
        tell("No run is created in that span.")
    if assuming := sum(bool(each.assumptions) for each in shown):
        say_last(f"The runs of {counted(assuming, 'schedule')} rest on assumptions, which `dagwhen list` gives.")
    for forecast, positions in selections:
        for reason in stalls(forecast, positions):
            tell(f"{forecast.name}: {reason}")
