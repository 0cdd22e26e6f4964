"""`check`: a schedule's findings, with an exit status for CI."""

from collections import Counter
from typing import Any

import click

from dagwhen.engine.answers import check as checks
from dagwhen.engine.notes.codes import Severity
from dagwhen.engine.text import counted
from dagwhen.tui.commands import options
from dagwhen.tui.commands.reporters import tables
from dagwhen.tui.commands.reporters.formats import FINDING_FIELDS, finding_fields, write_rows
from dagwhen.tui.commands.session import FAILED, Session, instant, tell_assumptions, with_progress


@click.command(
    cls=options.Command,
    epilog="""\b
Examples:
  dagwhen check "0 18 * * 1-5" --tz America/New_York --against XNYS
  dagwhen check dags/ --strict""",
)
@click.argument("paths", nargs=-1, type=click.Path(readable=False), metavar="[SOURCE]...")
@options.since
@options.until
@options.strict
@options.output
@options.settings
def check(paths: tuple[str, ...], since: str | None, until: str | None, strict: bool, output: str, **given: Any) -> int:
    """Find what is wrong with a schedule, over a year from now.

    It exits with 1 on an error, or where a schedule cannot be resolved.
    """
    session = Session(given)
    sources = [source for typed in paths or [None] for source in session.sources(typed)]
    if strict and not sources:
        session.status = FAILED
    forecasts = [forecast for each in sources if (forecast := session.try_open(each))]
    results = [
        (forecast, checks.check(forecast, instant(forecast, "from", since), instant(forecast, "to", until)))
        for forecast in with_progress(forecasts, "Checking", len(forecasts))
    ]
    found = [(forecast, note) for forecast, notes in results for note in notes]
    session.judge((note for _, note in found), strict=strict)
    if output != "table":
        found.sort(key=lambda pair: pair[1].harm)
        write_rows(output, FINDING_FIELDS, (finding_fields(*pair) for pair in found))
        for forecast in forecasts:
            tell_assumptions(forecast)
        return session.status

    shown = [result for result in results if result[1] or result[0].assumptions or len(results) == 1]
    for forecast, notes in sorted(shown, key=lambda result: result[1][0].harm if result[1] else (len(Severity), 0)):
        tables.heading(forecast)
        tables.findings(notes)
        print()
    counts = Counter(note.severity for _, note in found)
    unresolved = f", {len(sources) - len(forecasts)} unresolved" if len(sources) > len(forecasts) else ""
    print(
        f"Checked {counted(len(forecasts), 'schedule')}: {counted(counts[Severity.ERROR], 'error')}, "
        f"{counted(counts[Severity.WARNING], 'warning')}{unresolved}."
    )
    return session.status
