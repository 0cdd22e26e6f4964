"""Rules about a forecast: runs that overrun the schedule, that time out, or that end after their deadline."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean
from typing import TYPE_CHECKING

from dagwhen.engine.history.runs import Cause, Outcome
from dagwhen.engine.rules.rule import ForecastRule, Note, Severity
from dagwhen.engine.text import counted
from dagwhen.engine.times.formatting import format_datetime, format_day, format_duration, format_time
from dagwhen.engine.times.instants import DAY, MINUTE, Instant
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.zones import Zone

if TYPE_CHECKING:
    from dagwhen.engine.forecast.runs import ForecastDag, ForecastRun


def describe_chain(run: ForecastRun, zone: Zone) -> str:
    """ingest 01:00–03:30, mart until 05:30, report until 07:10"""
    first, *rest = run.chain
    assert first.started is not None
    day = zone.day(first.started)

    def clock(instant: Instant | None) -> str:
        assert instant is not None
        later = "" if zone.day(instant) == day else f"{format_day(zone.day(instant), year=False)} "
        return later + format_time(zone.wall(instant))

    def name(each: ForecastRun) -> str:
        return f"the run of {each.dag.name} before" if rest and each.dag is rest[0].dag else each.dag.name

    steps = [f"{name(first)} {clock(first.started)}–{clock(first.ended)}"]
    return ", ".join([*steps, *(f"{each.dag.name} until {clock(each.ended)}" for each in rest)])


def _describe_share(some: Sequence[ForecastRun], runs: Sequence[ForecastRun]) -> str:
    return "Every run" if len(some) == len(runs) > 1 else f"{len(some):,} of {counted(len(runs), 'run')}"


def _verb(some: Sequence[ForecastRun], runs: Sequence[ForecastRun], singular: str, plural: str) -> str:
    return singular if len(some) in (1, len(runs)) else plural


def _whole_minutes(length: float) -> int:
    return max(round(length / MINUTE), 1) * MINUTE


class Overrun(ForecastRule):
    code = "overrun"
    severity = Severity.ERROR
    summary = "Runs take longer than the schedule leaves them"
    worse_when_more_frequent = True

    @classmethod
    def check_forecast(cls, dag: ForecastDag, runs: Sequence[ForecastRun]) -> Iterator[Note]:
        scheduled = [run for run in runs if run.run_type == "scheduled"]
        lengths = [run.ended - run.started for run in scheduled if run.started is not None and run.ended is not None]
        if not (lengths and dag.prediction.settings.kind.is_time_based):
            return
        settings, zone, length = dag.prediction.settings, dag.prediction.zone, _whole_minutes(fmean(lengths))
        waits = ", waits included" if any(run.sensor_time for run in scheduled) else ""
        cause = f"A run lasts {format_duration(length)}{waits}, and max_active_runs is {settings.max_active_runs}."
        if missed := [run for run in scheduled if run.outcome is Outcome.MISSED]:
            first = format_datetime(missed[0].run_after, zone)
            message = (
                f"{cause} With catchup off, Airflow skips {len(missed):,} of {len(scheduled):,} runs, from {first}."
            )
            facts = dag.prediction.spec.dag
            level = None if facts is None or facts.may_read_dates else Severity.INFO
            fix = cls._fix(scheduled, max(lengths))
            yield Note(cls, message, fix, missed[0].run_after, missed[-1].run_after, count=len(missed), level=level)
        elif settings.restriction.catchup and scheduled[-1].queue_time and cls._exceeds_capacity(dag, length):
            late, last = [run for run in scheduled if run.queue_time], scheduled[-1]
            message = (
                f"{cause} With catchup on, the runs fall ever further behind: the run of "
                f"{format_datetime(last.run_after, zone)} starts {format_duration(last.queue_time)} late."
            )
            fix = cls._fix(scheduled, length)
            yield Note(cls, message, fix, late[0].run_after, last.run_after, count=len(late), level=Severity.WARNING)

    @staticmethod
    def _exceeds_capacity(dag: ForecastDag, length: int) -> bool:
        """Whether a year's runs need more than a year.

        A backlog that clears each night or weekend does no lasting harm.
        """
        timeline, settings = dag.prediction.timeline, dag.prediction.settings
        first, stop = timeline.upcoming_position(), timeline.position_at(Period(months=12).after(dag.now))
        opening, closing = timeline.run(first), timeline.run(stop - 1)
        if opening is None or closing is None:
            return False
        return (stop - 1 - first) * length > settings.max_active_runs * max(closing.run_after - opening.run_after, DAY)

    @staticmethod
    def _fix(runs: Sequence[ForecastRun], length: int) -> str:
        gap = min((b.run_after - a.run_after for a, b in pairwise(runs) if a.run_after < b.run_after), default=length)
        allowed = format_duration(gap * runs[0].dag.prediction.settings.max_active_runs)
        return (
            f"Bring a run down to {allowed}, or schedule it less often. "
            f"If its runs can safely overlap, set max_active_runs={-(-length // gap)}."
        )


class TimesOut(ForecastRule):
    code = "times-out"
    severity = Severity.ERROR
    summary = "A timeout ends the run first"
    worse_when_more_frequent = True

    @classmethod
    def check_forecast(cls, dag: ForecastDag, runs: Sequence[ForecastRun]) -> Iterator[Note]:
        if not (failed := [run for run in runs if run.outcome is Outcome.FAILED and cls._is_timeout(run)]):
            return
        run, zone = failed[0], dag.prediction.zone
        assert run.started is not None
        assert run.ended is not None
        opening = f"{_describe_share(failed, runs)} {_verb(failed, runs, 'fails', 'fail')}."
        opening += f" The run of {format_datetime(run.run_after, zone)}"
        if run.cause is Cause.TIMEOUT:
            limit, name = run.ended - run.started, "dagrun_timeout"
            message = f"{opening} is ended by dagrun_timeout after {format_duration(limit)}"
        else:
            assert run.sensor
            assert run.sensor.sensor
            limit = min(run.sensor.sensor.timeout, run.ended - run.started)
            name = f"the {run.sensor.sensor.timeout_name} of {run.sensor.task}"
            message = f"{opening} fails as {run.sensor.task} gives up after {format_duration(limit)}"
        awaited, work = run.awaited, (dag.takes or 0) if run.cause is Cause.TIMEOUT else 0
        if run.work_started is not None:
            needed = run.work_started - run.started + work
            waited = (
                f", after {format_duration(run.sensor_time)} of waiting for {run.waited_for}" if run.sensor_time else ""
            )
            message += f", and has {format_duration(work)} of work{waited}."
        elif awaited and awaited.outcome is Outcome.SUCCESS and awaited.ended is not None:
            needed = awaited.ended - run.started + work
            message += f", while it waits: {describe_chain(awaited, zone)}."
        elif run.awaited_due is not None:
            due = format_datetime(run.awaited_due, zone)
            message += (
                f", before Airflow has created the run of {run.waited_for} that it waits for, which is due {due}."
            )
            fix = f"Schedule this DAG after {run.waited_for}, or raise {name} to last until that run has ended."
            yield Note(cls, message, fix, run.run_after, failed[-1].run_after, count=len(failed))
            return
        else:
            upstream = run.sensor.upstream if run.sensor else ""
            fate = "is skipped" if awaited and awaited.outcome is Outcome.MISSED else "fails"
            message += f", since the run of {upstream} that it waits for {fate}."
            yield Note(cls, message, f"Fix {upstream} first.", run.run_after, failed[-1].run_after, count=len(failed))
            return
        slow = (
            "make the run faster"
            if not run.sensor_time
            else f"schedule this DAG later, or make {run.waited_for} faster"
        )
        fix = f"Raise {name} above {format_duration(needed)}, or {slow}."
        yield Note(cls, message, fix, run.run_after, failed[-1].run_after, count=len(failed))

    @staticmethod
    def _is_timeout(run: ForecastRun) -> bool:
        """A sensor that asks for a date that its upstream's schedule lacks is reported as sensor-misses."""
        return not run.waits_in_vain


class Late(ForecastRule):
    code = "late"
    severity = Severity.ERROR
    summary = "A run ends after its deadline"
    worse_when_more_frequent = worse_when_longer = True

    @classmethod
    def check_forecast(cls, dag: ForecastDag, runs: Sequence[ForecastRun]) -> Iterator[Note]:
        if dag.prediction.settings.ready_by is None or not (late := [run for run in runs if run.lateness]):
            return
        run, zone = max(late, key=lambda run: run.lateness), dag.prediction.zone
        assert run.deadline is not None
        by = "" if all(each.lateness == run.lateness for each in late) else "up to "
        message = (
            f"{_describe_share(late, runs)} {_verb(late, runs, 'ends', 'end')} "
            f"{by}{format_duration(run.lateness)} after "
            f"{format_time(zone.wall(run.deadline))}. For the run of {format_datetime(run.run_after, zone)}: "
            f"{describe_chain(run, zone)}."
        )
        yield Note(cls, message, cls._fix(run), run.deadline, run.ended, count=len(late))

    @staticmethod
    def _fix(run: ForecastRun) -> str:
        chain, lateness = run.chain, format_duration(run.lateness)
        if run.work_started is None:
            return (
                f"The run never gets past its sensor on {run.sensor.upstream if run.sensor else ''}, so fix that first."
            )
        if len(chain) == 1:
            return f"Start it {lateness} earlier, make it that much faster, or move the deadline."
        return f"Take {lateness} out of that chain, start it earlier, or move the deadline."
