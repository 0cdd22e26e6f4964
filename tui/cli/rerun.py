"""`dagwhen rerun`: prints the Airflow commands that rerun past windows. It never runs them."""

from dataclasses import asdict
from typing import Any

import click

from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries import rerun as reruns
from dagwhen.engine.queries.airflow_commands import placeholder_caveats
from dagwhen.engine.queries.downstream import AffectedRuns, Incident, in_order
from dagwhen.engine.queries.rerun import RerunCommands, RunPresence
from dagwhen.engine.queries.which import find_run
from dagwhen.engine.text import counted, listed, printable
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.tui.cli import incidents, options
from dagwhen.tui.cli.messages import print_later, print_stderr
from dagwhen.tui.cli.reporters import tables
from dagwhen.tui.cli.reporters.exports import write_json, write_json_list
from dagwhen.tui.cli.session import CommandSession, errors_for_flag, print_assumptions


@click.command(
    cls=options.ScheduleCommand,
    epilog="""\b
Examples:
  dagwhen rerun dags/orders.py --at scheduled__2026-11-04T06:00:00+00:00
  dagwhen rerun dags:orders --at "last tuesday 10:00" --until "last thursday 14:00" --downstream""",
)
@options.source
@click.option("--at", required=True, metavar="T", help="A run id, or a time in the run's window.")
@incidents.until
@incidents.downstream
@options.formats("table", "json")
@options.settings
def rerun(source: str | None, at: str, until: str | None, downstream: bool, output: str, **given: Any) -> int:
    """Print the commands that rerun past windows, in order."""
    session = CommandSession(given)
    if until is None and not downstream:
        if prediction := session.only_forecast(source):
            _show_one(prediction, _find_run(prediction, at), output)
        return session.status
    project = session.project(source, required=True)
    predictions = [prediction for each in project.selected if (prediction := session.try_open(each))]
    incidents.warn_about_zones(predictions, at)
    found = [_affected(prediction, at, until, alone=len(project.selected) == 1) for prediction in predictions]
    incident = incidents.add_downstream(project, found) if downstream else in_order(ProjectLinks(project), found)
    if output == "json":
        steps = enumerate(incident.steps, 1)
        write_json_list(
            {"step": number, "schedule": each.prediction.name, **_fields(each.prediction, run)}
            for number, each in steps
            for run in each.runs()
        )
    else:
        _script(incident)
    for each in incident.steps:
        print_assumptions(each.prediction)
    if len(predictions) > 1:
        print_later(*filter(None, [incidents.empty_window_note(predictions, incident)]))
    return session.status


def _find_run(prediction: Prediction, at: str) -> ScheduledRun:
    with errors_for_flag("at"):
        return find_run(prediction, at)


def _affected(prediction: Prediction, at: str, until: str | None, *, alone: bool) -> AffectedRuns:
    if alone and until is None:
        position = _find_run(prediction, at).position
        return AffectedRuns(prediction, [range(position, position + 1)])
    answer = incidents.readers_of(prediction, at, until)
    if alone and not answer.spans:
        print_stderr(answer.explanation)
    return AffectedRuns(prediction, answer.spans)


def _fields(prediction: Prediction, run: ScheduledRun) -> dict[str, Any]:
    return {key: value for key, value in asdict(reruns.rerun(prediction, run)).items() if key != "advice"}


def _show_one(prediction: Prediction, run: ScheduledRun, output: str) -> None:
    if output == "json":
        write_json(_fields(prediction, run))
        print_assumptions(prediction)
        return
    tables.heading(prediction)
    print()
    tables.runs(prediction, [range(run.position, run.position + 1)])
    print(f"\n{reruns.rerun(prediction, run).advice}")


def _script(incident: Incident) -> None:
    """Print a shell script. Everything other than the commands is a comment, so that it can be pasted whole."""
    if not incident.steps:
        print("# There is nothing to rerun.")
        return
    print(f"# {incidents.totals(incident)}. Run the commands in this order.")
    if any(each.through for each in incident.steps):
        print("# A cleared sensor waits for the cleared run above it, for as long as its timeout allows.")
    if incident.has_cycle:
        print(
            "# Some of these DAGs wait for each other: pause them all first, and unpause them after the last command."
        )
    may_not_exist = False
    for number, step in enumerate(incident.steps, 1):
        prediction = step.prediction
        after = f", which waits for {listed(step.through)}" if step.through else ""
        print("\n" + tables.styled(printable(f"# {number}. {prediction.name}{after}"), bold=True))
        for caveat in placeholder_caveats(prediction):
            print(f"# {caveat}")
        for batch in (batch for span in step.spans for batch in reruns.rerun_commands(prediction, span)):
            may_not_exist |= batch.presence is RunPresence.IF_UNPAUSED
            print(*map(printable, _lines(batch)), sep="\n")
    if may_not_exist:
        print(
            "\n# With catchup off, a run exists only if its DAG was unpaused then. `dagwhen backfill` creates the rest."
        )


def _lines(batch: RerunCommands) -> list[str]:
    runs = counted(batch.size, "run")
    if batch.presence is RunPresence.TO_COME:
        return [f"# {runs} still to come, with nothing to clear"]
    if batch.presence is RunPresence.NEVER:
        return [f"# {runs} that never existed, to create", batch.create or ""]
    return [f"# {runs} to clear", batch.clear or ""]
