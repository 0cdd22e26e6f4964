"""What crons and fixed periods share: ticks that have two readings."""

from dagwhen.engine.parsing.durations import parse_duration
from dagwhen.engine.releases import Release
from dagwhen.engine.settings.kinds.kind import Basis, Kind
from dagwhen.engine.settings.reading import NAMED_AT, READING, Reading, asks_for_a_trigger, reading_stated
from dagwhen.engine.times.periods import NO_TIME, Period
from dagwhen.engine.timetables.protocol import Timetable
from dagwhen.engine.timetables.readings import IntervalReading, TriggerReading
from dagwhen.engine.timetables.ticks.base import Ticks


class TickingKind(Kind):
    def __init__(self, basis: Basis) -> None:
        super().__init__(basis)
        stated = basis.stated
        stated.choice(READING)
        implied = Reading.TRIGGER if asks_for_a_trigger(stated.values) else self._bare_reading(basis)
        self.reading = reading_stated(stated.values) or implied
        self.interval = stated.read("interval", parse_duration, NO_TIME)
        self.named_for_fire_time = stated.choice(NAMED_AT) == "fire-time"
        self.run_immediately: bool | Period = stated.switch("run_immediately") or stated.read(
            "run_within", parse_duration, False
        )
        if self.run_immediately and (lack := self.release.lacks("run_immediately")):
            self.assumptions += (f"{lack} It always runs the tick just gone.",)

    def _bare_reading(self, basis: Basis) -> Reading:
        """How the deployment reads a schedule that names no timetable class."""
        if not basis.release.reads_bare_crons_both_ways:
            return Reading.INTERVAL
        return reading_stated(basis.deployment) or (Reading.INTERVAL if basis.release.major == 2 else Reading.TRIGGER)

    def _read(self, ticks: Ticks, release: Release | None = None) -> Timetable:
        release = release or self.release
        if self.reading is Reading.INTERVAL:
            return IntervalReading(ticks, release=release)
        return TriggerReading(ticks, self.interval, self.run_immediately, release=release)

    def _summary_of(self, ticks: str) -> str:
        return f"{ticks}, {self.reading}" + (f" of {self.interval}" if self.interval else "")
