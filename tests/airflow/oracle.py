"""Real Airflow's timetables, asked as its scheduler asks them."""

from datetime import timedelta

import pendulum
import time_machine
from airflow.serialization.decoders import decode_timetable
from airflow.serialization.encoders import encode_timetable
from airflow.timetables.base import DataInterval, TimeRestriction
from airflow.timetables.events import EventsTimetable
from airflow.timetables.interval import CronDataIntervalTimetable, DeltaDataIntervalTimetable
from airflow.timetables.simple import NullTimetable, OnceTimetable
from airflow.timetables.trigger import CronTriggerTimetable, DeltaTriggerTimetable, MultipleCronTriggerTimetable
from dateutil.relativedelta import relativedelta

from dagwhen.engine import plugin
from dagwhen.engine.settings.code_writer import CodeWriter
from dagwhen.engine.settings.fields import Reading
from dagwhen.engine.settings.kinds.simple import EventsKind, OnceKind
from dagwhen.engine.timeline import StopReason
from dagwhen.engine.times.instants import from_datetime, to_utc
from dagwhen.engine.timetables.base import TimetableError

RAISES = "raises"


def moment(instant):
    return None if instant is None else pendulum.instance(to_utc(instant))


def delta(period):
    fixed = timedelta(microseconds=period.elapsed)
    return relativedelta(months=period.months, days=fixed.days, seconds=fixed.seconds) if period.months else fixed


def timetable_for(settings):
    if settings.kind.cutoffs:  # The plugin, as the code that dagwhen writes makes it and as Airflow stores it.
        written = eval(settings.kind.code(CodeWriter(settings.release, settings.zone)), vars(plugin).copy())
        return decode_timetable(encode_timetable(written))
    crons, zone = [cron.text for cron in settings.kind.crons], settings.zone.name
    if settings.kind.reading is Reading.INTERVAL:
        return (
            CronDataIntervalTimetable(crons[0], zone)
            if crons
            else DeltaDataIntervalTimetable(delta(settings.kind.every))
        )
    if crons:
        eager = settings.kind.run_immediately
        kind = MultipleCronTriggerTimetable if len(crons) > 1 else CronTriggerTimetable
        eager = eager if isinstance(eager, bool) else delta(eager)
        return kind(*crons, timezone=zone, interval=delta(settings.kind.interval), run_immediately=eager)
    if settings.kind.reading:
        return DeltaTriggerTimetable(delta(settings.kind.every), interval=delta(settings.kind.interval))
    if isinstance(settings.kind, EventsKind):
        return EventsTimetable(map(moment, settings.kind.events), settings.kind.restrict_to_events)
    return OnceTimetable() if isinstance(settings.kind, OnceKind) else NullTimetable()


def airflow_runs(timetable, restriction, now, count, last=None):
    """(run_after, start, end) for each run, and then RAISES if the timetable does."""
    bounds = TimeRestriction(moment(restriction.earliest), moment(restriction.latest), restriction.catchup)
    runs = []
    with time_machine.travel(to_utc(now), tick=False) as clock:
        while len(runs) < count:
            interval = last and DataInterval(*map(moment, last))
            try:
                info = timetable.next_dagrun_info(last_automated_data_interval=interval, restriction=bounds)
            except plugin.HolidayDataEnded:
                break
            except (AssertionError, ValueError, TimetableError):
                return [*runs, RAISES]
            if info is None:
                break
            last = tuple(map(from_datetime, info.data_interval))
            runs.append((from_datetime(info.run_after), *last))
            now = max(now, runs[-1][0])
            clock.move_to(to_utc(now))
    return runs


def dagwhen_runs(timeline, count):
    """The same shape as airflow_runs: up to the first stall."""
    runs = [run[1:] for run in timeline.runs(1, count + 1)]
    stalls = [
        interruption for interruption in timeline.interruptions(1, count) if interruption.cause is StopReason.STALL
    ]
    return [*runs[: stalls[0].runs_before], RAISES] if stalls else runs
