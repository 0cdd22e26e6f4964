"""`dagwhen rerun`: prints the Airflow commands that rerun past windows. It never runs them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import click

from dagwhen.engine.errors import InputError
from dagwhen.engine.history.project_history import DagHistory
from dagwhen.engine.history.rerun_script import RerunStep, as_comment, script_lines
from dagwhen.engine.history.sources import schedule_for_parsing_times
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.downstream import AffectedRuns, sorted_upstream_first
from dagwhen.engine.queries.outage import outage_plan, parse_outage
from dagwhen.engine.queries.rerun import Rerun, find_run_to_redo, rerun_of, rerun_step, runs_to_redo
from dagwhen.engine.rules.checker import TypedSpan
from dagwhen.engine.times.formatting import ds_of, format_span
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
  dagwhen rerun dags:orders --at "last tuesday 10:00" --until "last thursday 14:00" --downstream
  dagwhen rerun dags/ --outage 22:00 08:00""",
)
@options.source
@click.option("--at", metavar="T", help="A run id, or a time in the run's window.")
@incidents.until
@incidents.downstream
@click.option("--outage", nargs=2, metavar="FROM TO", help="Airflow was down for this time. Redo only what that cost.")
@options.history
@options.formats("table", "json")
@options.settings
def rerun(
    source: str | None,
    at: str | None,
    until: str | None,
    downstream: bool,
    outage: tuple[str, str] | None,
    history: tuple[str, ...],
    output: str,
    **given: Any,
) -> int:
    """Print the commands that rerun past windows, in order.

    The output is a shell script. With --history, it clears the runs that exist and creates those that do not.
    """
    session = CommandSession(given)
    if outage:
        if at or until or downstream:
            raise InputError("It takes the place of --at, --until and --downstream. Leave those out.", "outage")
        if history:
            raise InputError("A history shows what was lost. Use `dagwhen audit --commands` instead.", "outage")
        _after_outage(session, source, outage, output)
        return session.status
    if at is None:
        raise InputError("Give --at with a run id or a time, or --outage with the time when Airflow was down.")

    with errors_for_flag("at", instead_of="from"):
        project, run_history = session.project_and_history(source, history, TypedSpan(at), required=True)
    is_one_run = until is None and not downstream
    if is_one_run:
        session.require_one(project, source)
    predictions = [prediction for each in project.selected if (prediction := session.try_open(each))]
    if is_one_run:
        for prediction in predictions:
            _show_one(prediction, at, run_history.of(prediction.spec) if run_history else None, output)
        return session.status

    incidents.warn_about_zones(predictions, at)
    found = [_affected(prediction, at, until, alone=len(project.selected) == 1) for prediction in predictions]
    incident = (
        incidents.add_downstream(project, found, at, until)
        if downstream
        else sorted_upstream_first(ProjectLinks(project), found)
    )
    steps = [rerun_step(each, run_history.of(each.prediction.spec) if run_history else None) for each in incident.steps]
    _write(steps, output, has_cycle=incident.has_cycle)
    if len(predictions) > 1:
        print_later(*filter(None, [incidents.empty_window_note(predictions, incident)]))
    return session.status


def _after_outage(session: CommandSession, source: str | None, typed: tuple[str, str], output: str) -> None:
    project = session.project(source, required=True)
    predictions = [prediction for each in project.selected if (prediction := session.try_open(each))]
    if not predictions:
        return
    # An outage is one period for all DAGs, so it cannot be read in the zone of each.
    time_parser = (
        predictions[0]
        if len({each.zone.name for each in predictions}) == 1
        else schedule_for_parsing_times(project.request)
    )
    with errors_for_flag("outage"):
        outage = parse_outage(time_parser, *typed)
    plan = outage_plan(ProjectLinks(project), predictions, outage)
    remarks = [f"Airflow was down from {format_span(*outage, time_parser.zone)}.", *plan.remarks]
    remarks.append("Runs that were active when it went down may have failed. `dagwhen audit` finds those.")
    if output == "json":
        print_later(*remarks)
    else:
        print(*(line for remark in remarks for line in as_comment(remark)), "", sep="\n")
    _write(plan.steps, output)


def _write(steps: Sequence[RerunStep], output: str, *, has_cycle: bool = False) -> None:
    if output == "json":
        write_json_list(
            {"step": number, "schedule": step.name, **_fields(rerun_of(step.prediction, state, run, step.dag_history))}
            for number, step in enumerate(steps, 1)
            if step.prediction
            for state, runs in step.series
            for run in runs
        )
    else:
        print(*script_lines(steps, has_cycle=has_cycle), sep="\n")
    for prediction in (step.prediction for step in steps if step.prediction):
        print_assumptions(prediction)


def _affected(prediction: Prediction, at: str, until: str | None, *, alone: bool) -> AffectedRuns:
    if alone and until is None:
        with errors_for_flag("at"):
            return runs_to_redo(prediction, at, None)
    answer = incidents.runs_covering_flags(prediction, at, until)
    if alone and not answer.spans:
        print_stderr(answer.explanation)
    return AffectedRuns(prediction, answer.spans)


def _fields(advice: Rerun) -> dict[str, Any]:
    return {key: value for key, value in asdict(advice).items() if key not in ("advice", "script")}


def _show_one(prediction: Prediction, at: str, run_history: DagHistory | None, output: str) -> None:
    with errors_for_flag("at"):
        state, run = find_run_to_redo(prediction, at, run_history)
    advice = rerun_of(prediction, state, run, run_history)
    if output == "json":
        write_json(_fields(advice))
        print_assumptions(prediction)
        return
    place = f"  {prediction.spec.place}" if prediction.spec.file else ""
    created, start, length = tables.run_times(run.as_scheduled_run, prediction.zone)
    window = "Its window is empty" if length == "empty" else f"It reads the {length} from {start}"
    heading = [
        prediction.name + place,
        prediction.description,
        *(f"Assumed: {each}" for each in prediction.assumptions),
    ]
    heading.append(f"The run is due {created}. {window}, and its ds is {ds_of(run.date)}.")
    print(*(line for text in heading for line in as_comment(text)), "", advice.script, sep="\n")
