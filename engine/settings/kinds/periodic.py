"""Airflow's periodic schedules: one or more crons, and a fixed period (timedelta or relativedelta)."""

from collections.abc import Mapping
from typing import ClassVar

from dagwhen.engine.cron.expression import AIRFLOW_PRESETS, parse_crons
from dagwhen.engine.errors import InputError
from dagwhen.engine.releases import Release
from dagwhen.engine.settings.code_writer import CodeWriter, missing_class_assumption
from dagwhen.engine.settings.fields import (
    INTERVAL,
    LOGICAL_DATE_AT,
    READING,
    RUN_IMMEDIATELY,
    RUN_WITHIN,
    FieldGroup,
    FieldType,
    Reading,
    SettingField,
    asks_for_a_trigger,
    reading_stated,
)
from dagwhen.engine.settings.kinds.base import KindContext, ScheduleKind
from dagwhen.engine.text import quoted
from dagwhen.engine.times.instants import DAY
from dagwhen.engine.times.parsing import parse_duration
from dagwhen.engine.times.periods import NO_TIME, Period
from dagwhen.engine.timetables.base import Timetable
from dagwhen.engine.timetables.multiple_crons import MultipleCronTimetable
from dagwhen.engine.timetables.readings import IntervalTimetable, TriggerTimetable
from dagwhen.engine.timetables.ticks import CronTicks, PeriodTicks, Ticks


class PeriodicKind(ScheduleKind):
    """A kind whose ticks can have either the trigger or the interval reading."""

    def __init__(self, context: KindContext) -> None:
        super().__init__(context)
        stated = context.stated
        stated.choice(READING)
        implied = Reading.TRIGGER if asks_for_a_trigger(stated.values) else self._default_reading(context)
        self.reading = reading_stated(stated.values) or implied
        self.interval = stated.read("interval", parse_duration, NO_TIME)
        self.named_for_fire_time = stated.choice(LOGICAL_DATE_AT) == "fire-time"
        self.run_immediately: bool | Period = stated.switch("run_immediately") or stated.read(
            "run_within", parse_duration, False
        )
        if self.run_immediately and (lack := self.release.lacks("run_immediately")):
            self.assumptions += (f"{lack} It always runs the previous tick.",)

    def _default_reading(self, context: KindContext) -> Reading:
        """The reading that the deployment gives a schedule that names no timetable class."""
        if not context.release.reads_bare_crons_both_ways:
            return Reading.INTERVAL
        return reading_stated(context.deployment) or (
            Reading.INTERVAL if context.release.major == 2 else Reading.TRIGGER
        )

    def _timetable_for(self, ticks: Ticks, release: Release | None = None) -> Timetable:
        release = release or self.release
        if self.reading is Reading.INTERVAL:
            return IntervalTimetable(ticks, release=release)
        return TriggerTimetable(ticks, self.interval, self.run_immediately, release=release)

    def _summary_of(self, ticks: str) -> str:
        return f"{ticks}, {self.reading}" + (f" of {self.interval}" if self.interval else "")


CRON = SettingField(
    "cron",
    "Cron",
    "A cron, a preset such as @daily, @once, or none. Separate several with ;",
    FieldGroup.WHEN,
    "CRON",
    FieldType.LIST,
    suggest=lambda: AIRFLOW_PRESETS,
    unset="",
)


class CronKind(PeriodicKind):
    label = "Cron"
    help = "At the times in a cron string, such as 06:00 daily."
    fields: ClassVar[tuple[SettingField, ...]] = (CRON, READING, INTERVAL, LOGICAL_DATE_AT, RUN_IMMEDIATELY, RUN_WITHIN)
    identifying_keys = ("cron",)
    initial_values: ClassVar[Mapping[str, str]] = {"cron": "0 6 * * *"}

    def __init__(self, context: KindContext) -> None:
        self.crons = context.stated.read("cron", parse_crons, ())
        super().__init__(context)
        if len(self.crons) > 1 and self.reading is Reading.INTERVAL:
            raise InputError("Airflow has no interval reading for several crons. Use trigger.", "reading")
        if len(self.crons) > 1:
            self.assumptions += missing_class_assumption(self.release, "MultipleCronTriggerTimetable")

    def _default_reading(self, context: KindContext) -> Reading:
        return Reading.TRIGGER if len(self.crons) > 1 else super()._default_reading(context)

    @classmethod
    def cron_string(cls, values: Mapping[str, str]) -> str | None:
        return values.get("cron", "").strip("; ") or None

    @property
    def summary(self) -> str:
        return self._summary_of("; ".join(cron.text for cron in self.crons))

    def timetable(self) -> Timetable:
        if len(self.crons) > 1:
            return MultipleCronTimetable(self.crons, self.zone, self.interval, self.run_immediately)
        return self._timetable_for(CronTicks(self.crons[0], self.zone))

    def code(self, writer: CodeWriter) -> str:
        crons, immediately = [writer.string(cron.text) for cron in self.crons], self.run_immediately
        if self.reading is Reading.INTERVAL:
            return writer.call(
                "airflow.timetables.interval", "CronDataIntervalTimetable", *crons, timezone=writer.zone()
            )
        return writer.call(
            "airflow.timetables.trigger",
            "MultipleCronTriggerTimetable" if len(crons) > 1 else "CronTriggerTimetable",
            *crons,
            timezone=writer.zone(),
            interval=self.interval and writer.period(self.interval),
            run_immediately=immediately if isinstance(immediately, bool) else writer.period(immediately),
        )


EVERY = SettingField("every", "Every", "A fixed period, such as 6h or 1mo.", FieldGroup.WHEN, "LENGTH", unset="1d")


class FixedPeriodKind(PeriodicKind):
    label = "Fixed period"
    help = "Every so many hours, days or months, by elapsed time."
    fields = (EVERY, READING, INTERVAL, LOGICAL_DATE_AT)
    identifying_keys = ("every",)
    initial_values: ClassVar[Mapping[str, str]] = {"every": "1d"}

    def __init__(self, context: KindContext) -> None:
        super().__init__(context)
        self.every = context.stated.read("every", _parse_every, Period(DAY))
        if self.reading is Reading.TRIGGER:
            self.assumptions += missing_class_assumption(self.release, "DeltaTriggerTimetable")

    def _default_reading(self, context: KindContext) -> Reading:
        # Airflow 2 has no other reading of a timedelta.
        return Reading.INTERVAL if context.release.major == 2 else super()._default_reading(context)

    @property
    def summary(self) -> str:
        return self._summary_of(f"every {self.every}")

    def timetable(self) -> Timetable:
        return self._timetable_for(PeriodTicks(self.every, self.release))

    def code(self, writer: CodeWriter) -> str:
        every = writer.period(self.every)
        if self.reading is Reading.INTERVAL:
            return writer.call("airflow.timetables.interval", "DeltaDataIntervalTimetable", every)
        interval = self.interval and writer.period(self.interval)
        return writer.call("airflow.timetables.trigger", "DeltaTriggerTimetable", every, interval=interval)


def _parse_every(typed: str) -> Period:
    if not (period := parse_duration(typed)):
        raise InputError(f"{quoted(typed)} is zero. A period must be at least one second.")
    return period
