"""The Airflow commands and requests that process a window again. dagwhen prints them, and never sends them."""

import json
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import groupby

from dagwhen.engine.airflow_commands import clear_command, forbids_run_type, placeholder_caveats, runs_endpoint
from dagwhen.engine.errors import InputError
from dagwhen.engine.history.project_history import DagHistory, dag_run_of
from dagwhen.engine.history.rerun_script import (
    RerunSeries,
    RerunStep,
    RunPresence,
    as_comment,
    commands_of,
    group_into_series,
    script_line,
)
from dagwhen.engine.history.runs import DagRun
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.downstream import AffectedRuns
from dagwhen.engine.queries.which import find_run, runs_covering
from dagwhen.engine.text import tidy
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.formatting import iso
from dagwhen.engine.times.instants import DAY, SECOND, Instant

_LONGEST_WINDOW = 32 * DAY  # How far to search for the runs of an earlier schedule.
_CAVEATS = {
    RunPresence.IF_UNPAUSED: "With catchup off, this run exists only if the DAG was unpaused at the time.",
    RunPresence.NEVER_CREATED: "This run never existed: it fell due after the last run, and catchup is off.",
    RunPresence.FUTURE: "This run is still to come. For a day just gone, write 'last friday', say.",
}


def predicted_presence(prediction: Prediction, run: ScheduledRun) -> RunPresence:
    """Whether Airflow has this run, as far as can be told without a history."""
    timeline = prediction.timeline
    if run.run_after > prediction.settings.now or (run.number and timeline.last_run is not None):
        return RunPresence.FUTURE
    if not timeline.was_missed(run):
        return RunPresence.EXISTS
    return RunPresence.IF_UNPAUSED if timeline.last_run is None else RunPresence.NEVER_CREATED


def runs_to_redo(prediction: Prediction, at: str, until: str | None) -> AffectedRuns:
    """The run that `at` names, or with `until` all that read any of that time."""
    if until is None:
        position = find_run(prediction, at).position
        return AffectedRuns(prediction, [range(position, position + 1)])
    return AffectedRuns(prediction, runs_covering(prediction, *map(prediction.settings.instant, (at, until))).spans)


def rerun_step(affected: AffectedRuns, dag_history: DagHistory | None = None) -> RerunStep:
    """The step that repeats these runs. With a history, it clears those that exist and creates the others."""
    prediction = affected.prediction
    if dag_history:
        found = {run: state for each in affected.runs() for state, run in _in_history(prediction, each, dag_history)}
        series = group_into_series(dag_history, ((state, run) for run, state in found.items()))
    else:
        series = [each for span in affected.spans for each in _series(prediction, span)]
    return RerunStep(prediction.spec, prediction, series, affected.through, dag_history)


def find_run_to_redo(prediction: Prediction, typed: str, dag_history: DagHistory | None) -> tuple[RunPresence, DagRun]:
    """The run with this id, or the one that reads this instant."""
    if not prediction.settings.kind.has_logical_date:
        raise InputError(
            "A partitioned run has no logical date for a command to select it by. Clear it in Airflow's UI."
        )
    if dag_history and (real := next((run for run in dag_history.by_date.values() if run.run_id == tidy(typed)), None)):
        return RunPresence.EXISTS, real
    run = find_run(prediction, typed)
    if dag_history is None:
        return predicted_presence(prediction, run), dag_run_of(prediction, run)
    found, instant = _in_history(prediction, run, dag_history), prediction.settings.instant(typed)
    return next(((state, each) for state, each in found if each.date <= instant < (each.end or 0)), found[0])


def _series(prediction: Prediction, span: range) -> Iterator[RerunSeries]:
    def state_of(run: ScheduledRun) -> RunPresence:
        # The latest run is cleared by the same command as the doubtful ones before it.
        state = predicted_presence(prediction, run)
        return RunPresence.IF_UNPAUSED if state is RunPresence.EXISTS and doubtful else state

    first = prediction.timeline.run(span.start)
    doubtful = first is not None and predicted_presence(prediction, first) is RunPresence.IF_UNPAUSED
    for state, alike in groupby(prediction.timeline.runs(span.start, span.stop), state_of):
        yield RerunSeries(state, [dag_run_of(prediction, run) for run in alike])


def _in_history(prediction: Prediction, run: ScheduledRun, dag_history: DagHistory) -> list[tuple[RunPresence, DagRun]]:
    """The runs in the history that correspond to this predicted run."""
    real, predicted = dag_history.by_date.get(run.start), dag_run_of(prediction, run)
    if real and real.end in (None, run.end):
        return [(RunPresence.EXISTS, real)]
    if missed := dag_history.missed_by_date.get(run.start):
        return [(RunPresence.NEVER_CREATED, missed)]
    # Under an earlier schedule, or after a fixed period has restarted, other runs had its data.
    near = dag_history.between(run.start, run.run_after + _LONGEST_WINDOW)
    others = [
        (RunPresence.NEVER_CREATED if each.is_missed else RunPresence.EXISTS, each)
        for each in near
        if each.is_from_scheduler
        and (run.start <= each.date < run.end or (each.end is not None and each.date <= run.start < each.end))
    ]
    if others:
        return others
    if run.run_after > prediction.settings.now:
        return [(RunPresence.FUTURE, predicted)]
    if not dag_history.since <= run.run_after <= dag_history.until:
        return [(predicted_presence(prediction, run), predicted)]
    is_overdue = (
        dag_history.upcoming and (following := next(dag_history.predicted(), None)) and following.date <= run.start
    )
    return [(RunPresence.FUTURE if is_overdue else RunPresence.NEVER_CREATED, predicted)]


@dataclass(frozen=True)
class Rerun:
    run_id: str
    clear_command: str | None  # None for a run that never existed.
    endpoint: str
    body: dict[str, str]
    caveats: tuple[str, ...]
    create_command: str | None  # For a run that did not exist, or may not have. None if Airflow would refuse it.
    advice: str  # For a person to read.
    script: str  # The same as comments, around the one command to run.


def rerun(prediction: Prediction, run: ScheduledRun) -> Rerun:
    return rerun_of(prediction, predicted_presence(prediction, run), dag_run_of(prediction, run))


def rerun_of(prediction: Prediction, state: RunPresence, run: DagRun, dag_history: DagHistory | None = None) -> Rerun:
    spec, release, window = prediction.spec, prediction.settings.release, run.as_scheduled_run.window
    endpoint = runs_endpoint(spec)
    body = {
        "logical_date": iso(_unused_logical_date(prediction, run.date, dag_history.by_date if dag_history else ())),
        "data_interval_start": iso(window.start),
        "data_interval_end": iso(window.end),
    }
    caveats = [*placeholder_caveats(spec), *filter(None, [_caveat(state, run, dag_history)])]
    clear = None if state is RunPresence.NEVER_CREATED else clear_command(spec, run.date, run.date)
    create, blocked = None, None
    if state in (RunPresence.IF_UNPAUSED, RunPresence.NEVER_CREATED):
        (command,) = commands_of(
            RerunStep(spec, prediction, [RerunSeries(RunPresence.NEVER_CREATED, [run])], dag_history=dag_history)
        )
        create, blocked = (None, f"{command.obstacle} {command.line}") if command.obstacle else (command.line, None)
    can_send = release.takes_a_window_by_rest and not forbids_run_type(spec, "manual")
    if not release.takes_a_window_by_rest:
        caveats.append(f"Airflow {release} cannot be sent a window for a separate run. That came with 2.9.")
    elif not can_send:
        caveats.append("Airflow refuses a separate run, since the DAG's allowed_run_types leaves out manual.")
    caveats += filter(None, [blocked])

    advice, script = list(caveats), [line for caveat in caveats for line in as_comment(caveat)]

    def add(words: str, command: str, in_script: str) -> None:
        advice.extend([words, f"  {command}"])
        script.extend([*as_comment(words), in_script])

    if clear:
        when = {RunPresence.IF_UNPAUSED: "If it exists", RunPresence.FUTURE: "Once it has run"}.get(state)
        opening = f"{when}, read this window again by clearing" if when else "To read this window again, clear"
        line = script_line(
            clear_command(spec, run.date, run.date, confirm=False), is_live=state is not RunPresence.FUTURE
        )
        add(f"{opening} {run.run_id}, in the web UI or with:", clear, line)
    if create:
        opening = "If it does not" if clear else "To read this window"
        add(f"{opening}, create the run with:", create, script_line(create, is_live=not clear))
    warning = (
        "Do not trigger a run with its logical date: Airflow refuses that if the run exists, and otherwise "
        "infers a window of its own."
    )
    request = []
    if can_send:
        warning += " For a separate run, send the window with a date that no scheduled run has:"
        request = [f"  POST {endpoint}", *json.dumps(body, indent=2).splitlines()]
    advice += [warning, *request]
    script += [*as_comment(warning), *(f"# {line}" for line in request)]
    return Rerun(run.run_id or "", clear, endpoint, body, tuple(caveats), create, "\n".join(advice), "\n".join(script))


def _caveat(state: RunPresence, run: DagRun, dag_history: DagHistory | None) -> str | None:
    if dag_history and state is RunPresence.NEVER_CREATED:
        why = dag_history.evidence.get(run)
        return f"This run never existed. {why.text if why else 'The history does not have it.'}"
    if dag_history and state is RunPresence.FUTURE and run.run_after <= dag_history.until:
        return "This run is overdue, and Airflow can still create it."
    return _CAVEATS.get(state)


def _unused_logical_date(prediction: Prediction, own: Instant, taken: Container[Instant]) -> Instant:
    """A logical date that no run has. It is just after the run's own, so that ds stays the same."""
    return next(
        date
        for date in (own + SECOND, *range(own + 1, own + 1000))
        if (date // DAY == own // DAY or date < own + SECOND)
        and date not in taken
        and prediction.timeline.run_with_logical_date(date) is None
    )
