"""`runs`: when a schedule runs."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import click

from dagwhen.engine.answers.records import Record, records
from dagwhen.engine.answers.runs import interruptions, most_runs, select, total_within_limit
from dagwhen.engine.notes.codes import Code
from dagwhen.tui.commands import options
from dagwhen.tui.commands.reporters import tables
from dagwhen.tui.commands.reporters.formats import write_records
from dagwhen.tui.commands.session import Session, instant, tell, tell_assumptions, with_progress

T = TypeVar("T")

_FEWEST_FOR_A_BAR = 20_000


def _tracked(rows: Iterable[T], positions: range) -> Iterable[T]:
    # On the terminal that shows the runs, a bar would only be torn up by them.
    if sys.stdout.isatty() or not sys.stderr.isatty():
        return rows
    return with_progress(rows, "Writing runs", len(positions), _FEWEST_FOR_A_BAR)


@click.command(
    cls=options.Command,
    epilog="""\b
Examples:
  dagwhen runs "0 6 * * *" --reading interval --start 2026-11-01 --catchup
  dagwhen runs --exchange XNYS --from 2026-12-21 --to 2027-01-05
  dagwhen runs dags/orders.py -n 100 --format csv""",
)
@options.source
@options.since
@options.until
@options.count
@options.output
@options.settings
def runs(source: str | None, since: str | None, until: str | None, count: int | None, output: str, **given: Any) -> int:
    """List runs: ten, unless --to or -n says more."""
    session = Session(given)
    most = most_runs(count, until)
    selections = []
    for forecast in session.forecasts(source):
        end = instant(forecast, "to", until)
        selections.append((forecast, select(forecast, instant(forecast, "from", since), end, most), end))
    total_within_limit(positions for _, positions, _ in selections)

    def all_records() -> Iterator[Record]:
        for forecast, positions, _ in selections:
            yield from _tracked(records(forecast, positions), positions)

    if output != "table":
        write_records(output, all_records())
    for number, (forecast, positions, end) in enumerate(selections):
        if output == "table":
            print(end="\n" if number else "")
            tables.heading(forecast)
            tables.findings(note for note in forecast.schedule_notes if note.code is not Code.NEVER_FIRES)
            print()
            tables.table(tables.RUN_HEADER, _tracked(tables.run_rows(forecast, positions), positions))
            first = forecast.timeline.run(positions.start) if positions else None
            notes = forecast.notes.explain(first) if first else []
            for note in (note for note in notes if note.code is Code.EMPTY_WINDOW):
                print()
                tables.paragraph(f"{note.message} {note.fix}")
        else:
            tell_assumptions(forecast)
        for reason in interruptions(forecast, positions, most, end):
            tell(f"{forecast.name}: {reason}" if len(selections) > 1 else reason)
    return session.status
