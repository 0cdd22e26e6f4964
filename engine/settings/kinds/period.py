"""A fixed period: Airflow's timedelta and relativedelta schedules."""

from collections.abc import Mapping
from typing import ClassVar

from dagwhen.engine.errors import InputError
from dagwhen.engine.parsing.durations import parse_duration
from dagwhen.engine.settings.code_writer import CodeWriter, borrowed
from dagwhen.engine.settings.fields import Field, Group
from dagwhen.engine.settings.kinds.kind import Basis
from dagwhen.engine.settings.kinds.ticking import TickingKind
from dagwhen.engine.settings.reading import INTERVAL, NAMED_AT, READING, Reading
from dagwhen.engine.text import quoted
from dagwhen.engine.times.instants import DAY
from dagwhen.engine.times.periods import Period
from dagwhen.engine.timetables.protocol import Timetable
from dagwhen.engine.timetables.ticks.period import PeriodTicks

EVERY = Field("every", "Every", "A fixed period, such as 6h or 1mo.", Group.WHEN, "LENGTH", unset="1d")


class PeriodKind(TickingKind):
    label = "Fixed period"
    help = "Every so many hours, days or months, by elapsed time."
    fields = (EVERY, READING, INTERVAL, NAMED_AT)
    named_by = ("every",)
    starter: ClassVar[Mapping[str, str]] = {"every": "1d"}

    def __init__(self, basis: Basis) -> None:
        super().__init__(basis)
        self.every = basis.stated.read("every", _parse_every, Period(DAY))
        if self.reading is Reading.TRIGGER:
            self.assumptions += borrowed(self.release, "DeltaTriggerTimetable")

    def _bare_reading(self, basis: Basis) -> Reading:
        # Airflow 2 has no other reading of a timedelta.
        return Reading.INTERVAL if basis.release.major == 2 else super()._bare_reading(basis)

    @property
    def summary(self) -> str:
        return self._summary_of(f"every {self.every}")

    def timetable(self) -> Timetable:
        return self._read(PeriodTicks(self.every, self.release))

    def code(self, writer: CodeWriter) -> str:
        every = writer.period(self.every)
        if self.reading is Reading.INTERVAL:
            return writer.call("airflow.timetables.interval", "DeltaDataIntervalTimetable", every)
        interval = self.interval and writer.period(self.interval)
        return writer.call("airflow.timetables.trigger", "DeltaTriggerTimetable", every, interval=interval)


def _parse_every(typed: str) -> Period:
    if not (period := parse_duration(typed)):
        raise InputError(f"{quoted(typed)} is no time at all. A period must be a second or more.")
    return period
