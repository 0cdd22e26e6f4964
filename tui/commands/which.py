"""`which`: the runs that read an instant or a span, and those that wait for them."""

from collections.abc import Iterator
from typing import Any

import click

from dagwhen.engine.answers.incident import Affected, Incident
from dagwhen.engine.answers.records import records
from dagwhen.engine.answers.runs import shown_in, total_within_limit
from dagwhen.engine.answers.which import Readers
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.text import printable
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.commands import incidents, options
from dagwhen.tui.commands.reporters import run_tables, tables
from dagwhen.tui.commands.reporters.formats import write_records
from dagwhen.tui.commands.session import Session, tell_assumptions
from dagwhen.tui.commands.showing import show_tz
from dagwhen.tui.commands.speaking import tell

_READERS_NAMED = 3


@click.command(
    cls=options.Command,
    epilog="""\b
Examples:
  dagwhen which --exchange XNYS --at "2026-11-26 10:15"
  dagwhen which dags:orders --at "last tuesday 10:00" --until "last thursday 14:00" --downstream""",
)
@options.source
@click.option("--at", required=True, metavar="T", help="The instant, such as a trade's time.")
@incidents.until
@incidents.downstream
@show_tz
@options.output
@options.settings
def which(
    source: str | None, at: str, until: str | None, downstream: bool, show_tz: Zone | None, output: str, **given: Any
) -> int:
    """Find the runs that read an instant, or any of a span."""
    session = Session(given)
    project = session.project(source)
    forecasts = [forecast for each in project.selected if (forecast := session.try_open(each))]
    answers = {each: incidents.readers_of(each, at, until) for each in forecasts}
    incidents.tell_of_zones(forecasts, at)
    found = [Affected(forecast, answer.spans) for forecast, answer in answers.items() if answer.spans]
    total_within_limit(span for each in found for span in each.spans)
    incident = incidents.followed(project, found) if downstream else Incident(found)
    if output != "table":
        spans = ((shown_in(each.forecast, show_tz), span) for each in incident.steps for span in each.spans)
        write_records(output, (row for forecast, span in spans for row in records(forecast, span)))
        for forecast, answer in answers.items():
            tell_assumptions(forecast)
            if not answer.spans:
                tell(f"{forecast.name}: {answer.explanation}")
    elif len(answers) == 1:
        _show_one(*answers.popitem(), incident, show_tz)
    elif answers:
        _show_steps(incident, show_tz)
        if untold := incidents.untouched(forecasts, incident):
            tables.paragraph(untold)
        for each in incident.steps:
            tell_assumptions(each.forecast)
    return session.status


def _show_one(forecast: Forecast, answer: Readers, incident: Incident, zone: Zone | None) -> None:
    tables.heading(forecast)
    print()
    tables.paragraph(answer.explanation)
    if any(each.through for each in incident.steps):
        print()
        _show_steps(incident, zone)
        return
    run_tables.runs(shown_in(forecast, zone), answer.spans)
    if answer.count <= _READERS_NAMED:
        for run in Affected(forecast, answer.spans).runs():
            print(f"Run id: {forecast.run_id(run)}")


def _show_steps(incident: Incident, zone: Zone | None) -> None:
    header = ("Schedule", "Created", "Reads from", "Length", "Run id", "Waits for")
    waits = any(each.through for each in incident.steps)

    def rows(step: Affected) -> Iterator[tuple[str, ...]]:
        forecast, through = shown_in(step.forecast, zone), printable(", ".join(step.through))
        name = printable(forecast.name)
        for run in step.runs():
            row = (name, *run_tables.run_times(run, forecast.zone), forecast.run_id(run), through)
            yield row if waits else row[:-1]

    widest = max((len(each.forecast.name) for each in incident.steps), default=0)
    tables.table(header if waits else header[:-1], (row for each in incident.steps for row in rows(each)), (widest,))
    print(f"\n{incidents.totals(incident)}{', upstream first' * waits}." if incident.steps else "No run reads that.")
