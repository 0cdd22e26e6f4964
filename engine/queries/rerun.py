"""The Airflow commands and requests that process a window again. dagwhen prints them, and never sends them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.airflow_commands import backfill_command, clear_command, dag_id, placeholder_caveats
from dagwhen.engine.queries.backfill import bounds_for
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.formatting import iso
from dagwhen.engine.times.instants import DAY, SECOND


class RunPresence(Enum):
    """Whether Airflow has a run to clear."""

    THERE = auto()
    IF_UNPAUSED = auto()  # Catchup is off, and nothing says that the DAG was unpaused at the time.
    NEVER = auto()
    TO_COME = auto()


def presence(prediction: Prediction, run: ScheduledRun) -> RunPresence:
    timeline = prediction.timeline
    if run.run_after > prediction.settings.now or (run.number and timeline.last_run is not None):
        return RunPresence.TO_COME
    if not timeline.was_missed(run):
        return RunPresence.THERE
    return RunPresence.IF_UNPAUSED if timeline.last_run is None else RunPresence.NEVER


_CAVEATS = {
    RunPresence.IF_UNPAUSED: "With catchup off, this run exists only if the DAG was unpaused at the time.",
    RunPresence.NEVER: "This run never existed: it fell due after the last run, and catchup is off.",
    RunPresence.TO_COME: "This run is still to come. For a day just gone, write 'last friday', say.",
}


@dataclass(frozen=True)
class Rerun:
    run_id: str
    clear_command: str | None  # None for a run that never existed.
    endpoint: str
    body: dict[str, str]
    caveats: tuple[str, ...]
    create_command: str | None  # For a run that did not exist, or may not have.
    advice: str


def rerun(prediction: Prediction, run: ScheduledRun) -> Rerun:
    release, state, run_id = prediction.settings.release, presence(prediction, run), prediction.run_id(run)
    commands = _commands(prediction, state, run, run)
    endpoint = f"/api/v{1 if release.major == 2 else 2}/dags/{quote(dag_id(prediction), safe='')}/dagRuns"
    body = {
        "logical_date": iso(_free_date(prediction, run)),
        "data_interval_start": iso(run.start),
        "data_interval_end": iso(run.end),
    }
    caveats = [*placeholder_caveats(prediction), *filter(None, [_CAVEATS.get(state)])]
    if not release.takes_a_window_by_rest:
        caveats.append(f"Airflow {release} cannot be sent a window for a separate run. That came with 2.9.")
    lines = list(caveats)
    if commands.clear:
        when = {RunPresence.IF_UNPAUSED: "If it exists", RunPresence.TO_COME: "Once it has run"}.get(state)
        opening = f"{when}, read this window again by clearing" if when else "To read this window again, clear"
        lines += [f"{opening} {run_id}, in the web UI or with:", f"  {commands.clear}"]
    if commands.create:
        opening = "If it does not" if commands.clear else "To read this window"
        lines += [f"{opening}, create the run with:", f"  {commands.create}"]
    lines.append(
        "Do not trigger a run with its logical date: Airflow refuses that if the run exists, and otherwise "
        "infers a window of its own."
    )
    if release.takes_a_window_by_rest:
        lines[-1] += " For a separate run, send the window with a date that no scheduled run has:"
        lines += [f"  POST {endpoint}", json.dumps(body, indent=2)]
    return Rerun(run_id, commands.clear, endpoint, body, tuple(caveats), commands.create, "\n".join(lines))


def _free_date(prediction: Prediction, run: ScheduledRun) -> int:
    """Just after the run's own date, so that ds stays the same."""
    return next(
        date
        for date in (run.start + SECOND, *range(run.start + 1, run.start + 1000))
        if (date // DAY == run.start // DAY or date < run.start + SECOND)
        and prediction.timeline.run_with_logical_date(date) is None
    )


class RerunCommands(NamedTuple):
    """Runs in a row, which one command covers."""

    presence: RunPresence
    size: int
    clear: str | None
    create: str | None


def rerun_commands(prediction: Prediction, span: range) -> Iterator[RerunCommands]:
    def state_of(run: ScheduledRun) -> RunPresence:
        # The latest run is cleared by the same command as the doubtful ones before it.
        state = presence(prediction, run)
        return RunPresence.IF_UNPAUSED if state is RunPresence.THERE and doubtful else state

    first = prediction.timeline.run(span.start)
    doubtful = first is not None and presence(prediction, first) is RunPresence.IF_UNPAUSED
    for state, alike in groupby(prediction.timeline.runs(span.start, span.stop), state_of):
        runs = list(alike)
        yield _commands(prediction, state, runs[0], runs[-1])


def _commands(prediction: Prediction, state: RunPresence, first: ScheduledRun, last: ScheduledRun) -> RerunCommands:
    clear = None if state is RunPresence.NEVER else clear_command(prediction, first.start, last.start)
    absent = state in (RunPresence.IF_UNPAUSED, RunPresence.NEVER)
    create = backfill_command(prediction, *bounds_for(prediction, first, last)) if absent else None
    return RerunCommands(state, last.position - first.position + 1, clear, create)
