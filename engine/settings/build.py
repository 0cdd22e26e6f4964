"""From settings to the timetable that they describe."""

from dagwhen.engine.settings.fields import Kind, Reading
from dagwhen.engine.settings.settings import Settings
from dagwhen.engine.timetables.custom import CustomTimetable
from dagwhen.engine.timetables.listed import Events, Once, Unscheduled
from dagwhen.engine.timetables.protocol import Timetable
from dagwhen.engine.timetables.readings import CloseToClose, IntervalReading, TriggerReading
from dagwhen.engine.timetables.several_crons import SeveralCrons
from dagwhen.engine.timetables.ticks.closes import CloseTicks
from dagwhen.engine.timetables.ticks.cron import CronTicks
from dagwhen.engine.timetables.ticks.period import PeriodTicks


def build_timetable(settings: Settings) -> Timetable:
    if settings.source.custom:
        return CustomTimetable(settings.source.custom)
    if settings.trading_days:
        closes = CloseTicks(settings.trading_days, settings.close, settings.zone)
        return IntervalReading(closes) if settings.builtin_bounds else CloseToClose(closes)
    if len(settings.crons) > 1:
        return SeveralCrons(settings.crons, settings.zone, settings.interval, settings.run_immediately)
    if settings.reading:
        ticks = CronTicks(settings.crons[0], settings.zone) if settings.crons else PeriodTicks(settings.every)
        if settings.reading is Reading.INTERVAL:
            return IntervalReading(ticks)
        return TriggerReading(ticks, settings.interval, settings.run_immediately)
    if settings.kind is Kind.EVENTS:
        return Events(settings.events, settings.restrict_to_events)
    if settings.kind is Kind.ONCE:
        return Once()
    if settings.outside:
        return Unscheduled(f"{settings.outside}. That is outside what dagwhen predicts.")
    return Unscheduled("Airflow schedules no runs. It runs only when triggered by hand.")
