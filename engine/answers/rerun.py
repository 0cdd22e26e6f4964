"""How to read windows again. dagwhen prints this, and never sends it."""

import json
from collections.abc import Iterator
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from dagwhen.engine.answers.airflow_commands import backfill_command, clear_command, dag_id, placeholder_caveats
from dagwhen.engine.answers.backfill import bounds_for
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.frozen import frozen
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import DAY, SECOND
from dagwhen.engine.times.wording import iso


class Presence(Enum):
    """Whether Airflow has a run to clear."""

    THERE = auto()
    IF_ON = auto()  # Catchup is off, and nothing says that the DAG was on at the time.
    NEVER = auto()
    TO_COME = auto()


def presence(forecast: Forecast, run: Run) -> Presence:
    timeline = forecast.timeline
    if run.run_after > forecast.settings.now or (run.number and timeline.last_run is not None):
        return Presence.TO_COME
    if not timeline.was_missed(run):
        return Presence.THERE
    return Presence.IF_ON if timeline.last_run is None else Presence.NEVER


_CAVEATS = {
    Presence.IF_ON: "With catchup off, this run exists only if the DAG was on at the time.",
    Presence.NEVER: "This run never existed: it fell due after the last run, and catchup is off.",
    Presence.TO_COME: "This run is still to come. For a day just gone, write 'last friday', say.",
}


@frozen
class Rerun:
    run_id: str
    clear_command: str | None  # None for a run that never existed.
    endpoint: str
    body: dict[str, str]
    caveats: tuple[str, ...]
    create_command: str | None  # For a run that did not exist, or may not have.
    advice: str


def rerun(forecast: Forecast, run: Run) -> Rerun:
    release, state, run_id = forecast.settings.release, presence(forecast, run), forecast.run_id(run)
    commands = _commands(forecast, state, run, run)
    endpoint = f"/api/v{1 if release.major == 2 else 2}/dags/{quote(dag_id(forecast), safe='')}/dagRuns"
    body = {
        "logical_date": iso(_free_date(forecast, run)),
        "data_interval_start": iso(run.start),
        "data_interval_end": iso(run.end),
    }
    caveats = [*placeholder_caveats(forecast), *filter(None, [_CAVEATS.get(state)])]
    if not release.takes_a_window_by_rest:
        caveats.append(f"Airflow {release} cannot be sent a window for a separate run. That came with 2.9.")
    lines = list(caveats)
    if commands.clear:
        when = {Presence.IF_ON: "If it exists", Presence.TO_COME: "Once it has run"}.get(state)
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


def _free_date(forecast: Forecast, run: Run) -> int:
    """Just after the run's own date, so that ds stays the same."""
    return next(
        date
        for date in (run.start + SECOND, *range(run.start + 1, run.start + 1000))
        if (date // DAY == run.start // DAY or date < run.start + SECOND)
        and forecast.timeline.with_stored_date(date) is None
    )


class Batch(NamedTuple):
    """Runs in a row, which one command covers."""

    presence: Presence
    size: int
    clear: str | None
    create: str | None


def batches(forecast: Forecast, span: range) -> Iterator[Batch]:
    def state_of(run: Run) -> Presence:
        # The latest run is cleared by the same command as the doubtful ones before it.
        state = presence(forecast, run)
        return Presence.IF_ON if state is Presence.THERE and doubtful else state

    first = forecast.timeline.run(span.start)
    doubtful = first is not None and presence(forecast, first) is Presence.IF_ON
    for state, alike in groupby(forecast.timeline.runs(span.start, span.stop), state_of):
        runs = list(alike)
        yield _commands(forecast, state, runs[0], runs[-1])


def _commands(forecast: Forecast, state: Presence, first: Run, last: Run) -> Batch:
    clear = None if state is Presence.NEVER else clear_command(forecast, first.start, last.start)
    absent = state in (Presence.IF_ON, Presence.NEVER)
    create = backfill_command(forecast, *bounds_for(forecast, first, last)) if absent else None
    return Batch(state, last.position - first.position + 1, clear, create)
