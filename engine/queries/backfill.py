"""The runs that Airflow's backfill creates, and explanations of bounds that have surprising effects."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace

from dagwhen.engine.airflow_commands import (
    backfill_command,
    backfill_deadlock_limit,
    backfill_refusal,
    backfill_timeline,
    date_tested_by_backfill,
    needs_reprocess_behavior,
)
from dagwhen.engine.errors import InputError
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.runs import RunRecord, records, require_within_limit
from dagwhen.engine.queries.which import first_ending_after
from dagwhen.engine.rules.stalls import why_no_more_runs
from dagwhen.engine.settings.fields import StatedValues
from dagwhen.engine.text import counted, quoted
from dagwhen.engine.timeline import StopReason
from dagwhen.engine.times.formatting import format_datetime
from dagwhen.engine.times.instants import HORIZON, WEEK, Instant
from dagwhen.engine.times.parsing import parse_instant
from dagwhen.engine.times.zone_names import parse_zone
from dagwhen.engine.times.zones import UTC, Zone


@dataclass(frozen=True)
class Backfill:
    replay: Prediction  # The schedule with catchup on, between the bounds.
    positions: range
    command: str  # Empty where Airflow would refuse it, or could finish none of its runs.
    surprises: tuple[str, ...]
    deadlocked: int = 0  # How many of the last runs the command leaves out, since Airflow 2 would hang on them.

    def records(self, replay: Prediction) -> Iterator[RunRecord]:
        """`replay` is this backfill's own `replay`, which may have been changed to show times in another zone."""
        runs, settings = replay.timeline.runs(1, self.positions.stop), replay.settings
        for run, record in zip(runs, records(replay, self.positions), strict=True):
            yield record._replace(run_id=settings.run_id("backfill", run.run_after, run.start))


@dataclass(frozen=True)
class _Bound:
    typed: str
    at: Instant  # As Airflow reads it.
    meant: Instant  # As someone who thinks in the DAG's zone, and in whole days, probably means it.


def backfill(prediction: Prediction, from_date: str, to_date: str) -> Backfill:
    """A bound with no zone of its own is in the deployment's default zone, not the DAG's."""
    settings = prediction.settings
    zone = StatedValues(prediction.spec.deployment).read("tz", parse_zone, UTC)
    since, until = _bound(prediction, from_date, zone, "from_date"), _bound(prediction, to_date, zone, "to_date")
    if until.at < since.at:
        raise InputError(f"{format_datetime(until.at, zone)} is before {format_datetime(since.at, zone)}.", "to_date")
    replay = _replay(prediction, since.at, until.at)
    if refusal := _refusal(prediction, since.at):
        return Backfill(replay, range(1, 1), "", (refusal,))
    every = range(1, replay.timeline.position_at(HORIZON))
    finished = range(1, first_ending_after(replay.timeline, every, settings.now - 1))
    positions = every if settings.release.backfills_open_windows else finished
    require_within_limit([positions])
    command, changes, deadlocked = _command(prediction, replay, positions, (since.at, until.at))
    surprises = (
        *_explain_bare_dates(prediction, since, until, zone),
        *_explain_bounds(prediction, replay, positions, until.at),
        *_explain_unfinished_windows(replay, len(every) - len(finished), finished.stop),
        *_explain_runs_outside_dag_dates(prediction, replay, positions),
        *changes,
    )
    return Backfill(replay, positions, command, surprises, deadlocked)


def _replay(prediction: Prediction, since: Instant, until: Instant) -> Prediction:
    timeline, dag = backfill_timeline(prediction, since, until), prediction.spec.dag
    # A backfill's runs get every task, whatever the tasks' own dates.
    spec = replace(prediction.spec, dag=dag and replace(dag, task_dates=frozenset()))
    settings = replace(prediction.settings, spec=spec, restriction=timeline.restriction, last_run=None)
    return Prediction(settings, timeline)


def _bound(prediction: Prediction, typed: str, zone: Zone, key: str) -> _Bound:
    settings = prediction.settings
    try:
        at = parse_instant(typed, zone, settings.now)
        return _Bound(typed, at, settings.instant(typed, whole_day=key == "to_date"))
    except InputError as error:
        raise InputError(str(error), key) from None


def _refusal(prediction: Prediction, since: Instant) -> str:
    settings = prediction.settings
    if since >= settings.now and not settings.release.backfills_open_windows:
        return (
            backfill_refusal(prediction)
            or f"Airflow {settings.release} refuses a backfill whose dates are all still to come."
        )
    return backfill_refusal(prediction)


def _command(
    prediction: Prediction, replay: Prediction, positions: range, bounds: tuple[Instant, Instant]
) -> tuple[str, list[str], int]:
    """A command that Airflow accepts and can finish, messages about how it was adjusted, and how many runs it leaves
    out.
    """
    spec, timeline = prediction.spec, replay.timeline
    limit, name = backfill_deadlock_limit(prediction)
    stop = min(timeline.position_by_start(min(limit + 1, HORIZON)), positions.stop)
    if stuck := positions.stop - stop:
        which = f"{counted(stuck, 'run')} with a logical date after {name}, {format_datetime(limit, prediction.zone)}"
        why = f"Airflow 2 would create {which}, never start a task there, and end in a deadlock."
        if (last := timeline.run(stop - 1) if stop > 1 else None) is None:
            return "", [why], stuck
        until = date_tested_by_backfill(prediction, last, is_end=True)
        return backfill_command(spec, bounds[0], until), [f"{why} The command stops before that."], stuck
    if needs_reprocess_behavior(spec):
        why = "A task has depends_on_past, so Airflow needs --reprocess-behavior, which redoes failed runs too."
        return backfill_command(spec, *bounds), [why], 0
    return backfill_command(spec, *bounds), [], 0


def _count_before(replay: Prediction, instant: Instant, *, is_end: bool = False) -> int:
    """The number of runs before a lower bound, or with `is_end` the number that an upper bound includes."""
    timeline = replay.timeline

    def is_past(position: int) -> bool:
        run = timeline.run(position)
        return run is None or date_tested_by_backfill(replay, run, is_end=is_end) >= instant + is_end

    return bisect_left(range(1, timeline.position_at(HORIZON)), True, key=is_past)


def _explain_bare_dates(prediction: Prediction, since: _Bound, until: _Bound, zone: Zone) -> Iterator[str]:
    if (since.at, until.at) == (since.meant, until.meant):
        return
    own = prediction.zone
    # A fixed period counts from the first bound, so that one stays where it is.
    begins = since.at if prediction.settings.kind.every else min(since.at, since.meant)
    wider = _replay(prediction, begins, max(until.at, until.meant) + WEEK)
    for bound, is_end in ((since, False), (until, True)):
        read, meant = (_count_before(wider, at, is_end=is_end) for at in (bound.at, bound.meant))
        if read == meant or (run := wider.timeline.run(min(read, meant) + 1)) is None:
            continue
        where = format_datetime(bound.at, zone)
        if zone.offset(bound.at) != own.offset(bound.at):
            where += f", in the deployment's zone and not the DAG's, where that is {format_datetime(bound.at, own)}"
        count, first = abs(read - meant), format_datetime(date_tested_by_backfill(prediction, run), own)
        which = f"the run for {first}" if count == 1 else f"{count:,} runs, from the one for {first}"
        effect = "leaves out" if (read < meant) == is_end else "takes in"
        yield f"Airflow reads {quoted(bound.typed)} as {where}. That {effect} {which}."


def _explain_bounds(prediction: Prediction, replay: Prediction, positions: range, until: Instant) -> Iterator[str]:
    timeline, zone, kind = replay.timeline, prediction.zone, prediction.settings.kind
    if timeline.end and timeline.end.cause in (StopReason.STALL, StopReason.CALENDAR):
        yield why_no_more_runs(replay)
    first, last = timeline.run(1), timeline.run(positions.stop - 1) if positions else None
    if first is None:
        yield f"No {'fire time' if kind.interval else 'logical date'} of the schedule falls within these bounds."
        return
    if kind.interval:
        yield f"The bounds test fire times, so the first run's logical date is {format_datetime(first.start, zone)}."
    elif last and last.end > until:
        yield f"The bounds test where windows start, so the last run reads on to {format_datetime(last.end, zone)}."
    if kind.every and (scheduled := prediction.since_start.timeline).run(1):
        near = scheduled.run(scheduled.position_by_start(first.start))
        if near and near.start != first.start and near.position > 1:
            yield (
                "A fixed period counts from the first bound, so these runs fall between the scheduled ones. "
                f"To match those, begin at {format_datetime(date_tested_by_backfill(prediction, near), zone)}."
            )


def _explain_unfinished_windows(replay: Prediction, count: int, position: int) -> Iterator[str]:
    if not (count and (run := replay.timeline.run(position))):
        return
    ends = format_datetime(run.end, replay.zone)
    which = f"a window that ends {ends}" if count == 1 else f"{count:,} windows, the first of which ends {ends}"
    if replay.settings.release.backfills_open_windows:
        yield f"It includes {which}. That is not yet past, and Airflow 2 does not wait for it."
    else:
        yield f"It leaves out {which}, as that is not yet past."


def _explain_runs_outside_dag_dates(prediction: Prediction, replay: Prediction, positions: range) -> Iterator[str]:
    start, end, _ = prediction.settings.restriction
    early = 0 if start is None else min(_count_before(replay, start), len(positions))
    late = 0 if end is None else len(positions) - _count_before(replay, end, is_end=True)
    if prediction.settings.release.major == 2:
        late = 0  # Those deadlock, which `_command` says.
    for count, side, date in ((early, "before the DAG's start date", start), (late, "after the DAG's end date", end)):
        if count > 0 and date is not None:
            yield f"It creates {counted(count, 'run')} {side}, {format_datetime(date, prediction.zone)}, all the same."
