"""`dagwhen which`: finds the runs whose windows contain a given time, and the runs that wait for them."""

from collections.abc import Iterator
from typing import Any

import click

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.downstream import AffectedRuns, Incident
from dagwhen.engine.queries.runs import records, require_within_limit, shown_in
from dagwhen.engine.queries.which import RunsCovering
from dagwhen.engine.text import printable
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.cli import incidents, options
from dagwhen.tui.cli.messages import print_stderr
from dagwhen.tui.cli.reporters import tables
from dagwhen.tui.cli.reporters.exports import write_records
from dagwhen.tui.cli.session import CommandSession, print_assumptions

_MAX_RUN_IDS = 3


@click.command(
    cls=options.ScheduleCommand,
    epilog="""\b
Examples:
  dagwhen which --exchange XNYS --at "2026-11-26 10:15"
  dagwhen which dags:orders --at "last tuesday 10:00" --until "last thursday 14:00" --downstream""",
)
@options.source
@click.option("--at", required=True, metavar="T", help="The time to look up, such as that of a bad record.")
@incidents.until
@incidents.downstream
@options.show_tz
@options.output
@options.settings
def which(
    source: str | None, at: str, until: str | None, downstream: bool, show_tz: Zone | None, output: str, **given: Any
) -> int:
    """Find the runs whose windows contain a time or overlap a period."""
    session = CommandSession(given)
    project = session.project(source)
    predictions = [prediction for each in project.selected if (prediction := session.try_open(each))]
    answers = {each: incidents.runs_covering_flags(each, at, until) for each in predictions}
    incidents.warn_about_zones(predictions, at)
    found = [AffectedRuns(prediction, answer.spans) for prediction, answer in answers.items() if answer.spans]
    require_within_limit(span for each in found for span in each.spans)
    incident = incidents.add_downstream(project, found, at, until) if downstream else Incident(found)
    if output != "table":
        spans = ((shown_in(each.prediction, show_tz), span) for each in incident.steps for span in each.spans)
        write_records(output, (row for prediction, span in spans for row in records(prediction, span)))
        for prediction, answer in answers.items():
            print_assumptions(prediction)
            if not answer.spans:
                print_stderr(f"{prediction.name}: {answer.explanation}")
    elif len(answers) == 1:
        _show_one(*answers.popitem(), incident, show_tz)
    elif answers:
        _show_steps(incident, show_tz)
        if note := incidents.empty_window_note(predictions, incident):
            tables.paragraph(note)
        for each in incident.steps:
            print_assumptions(each.prediction)
    return session.status


def _show_one(prediction: Prediction, answer: RunsCovering, incident: Incident, zone: Zone | None) -> None:
    tables.heading(prediction)
    print()
    tables.paragraph(answer.explanation)
    if any(each.through for each in incident.steps):
        print()
        _show_steps(incident, zone)
        return
    tables.runs(shown_in(prediction, zone), answer.spans)
    if answer.count <= _MAX_RUN_IDS:
        for run in AffectedRuns(prediction, answer.spans).runs():
            print(f"Run id: {prediction.run_id(run)}")


def _show_steps(incident: Incident, zone: Zone | None) -> None:
    header = ("Schedule", "Created", "Reads from", "Length", "Run id", "Waits for")
    waits = any(each.through for each in incident.steps)

    def rows(step: AffectedRuns) -> Iterator[tuple[str, ...]]:
        prediction, through = shown_in(step.prediction, zone), printable(", ".join(step.through))
        name = printable(prediction.name)
        for run in step.runs():
            row = (name, *tables.run_times(run, prediction.zone), prediction.run_id(run), through)
            yield row if waits else row[:-1]

    widest = max((len(each.prediction.name) for each in incident.steps), default=0)
    tables.table(header if waits else header[:-1], (row for each in incident.steps for row in rows(each)), (widest,))
    print(f"\n{incidents.totals(incident)}{', upstream first' * waits}." if incident.steps else "No run reads that.")
