"""Sets of days that span centuries, and still combine and search at once."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress

from dagwhen.engine.times.instants import DAY, HORIZON, Day, weekday_of

ALL_DAYS = range(-7, HORIZON // DAY)


@dataclass(frozen=True)
class DaySet:
    known: range  # It says nothing of other days.
    flags: bytes = field(repr=False)  # A byte for each known day: 1 where it is in the set.

    @classmethod
    def weekly(cls, weekdays: Iterable[int]) -> "DaySet":
        week = bytes(map(set(weekdays).__contains__, map(weekday_of, ALL_DAYS[:7])))
        return cls(ALL_DAYS, (week * (len(ALL_DAYS) // 7 + 1))[: len(ALL_DAYS)])

    def __contains__(self, day: Day) -> bool:
        return day in self.known and self.flags[day - self.known.start] == 1

    def __and__(self, other: "DaySet") -> "DaySet":
        known = self.clipped(other.known)
        both = int.from_bytes(self._flags_of(known)) & int.from_bytes(other._flags_of(known))
        return DaySet(known, both.to_bytes(len(known)))

    def __or__(self, other: "DaySet") -> "DaySet":
        known = self.clipped(other.known)
        either = int.from_bytes(self._flags_of(known)) | int.from_bytes(other._flags_of(known))
        return DaySet(known, either.to_bytes(len(known)))

    def changed(self, *, less: Iterable[Day], plus: Iterable[Day]) -> "DaySet":
        flags = bytearray(self.flags)
        for flag, days in enumerate((less, plus)):
            for day in filter(self.known.__contains__, days):
                flags[day - self.known.start] = flag
        return DaySet(self.known, bytes(flags))

    def clipped(self, days: range) -> range:
        start = max(days.start, self.known.start)
        return range(start, max(start, min(days.stop, self.known.stop)))

    def within(self, days: range) -> list[Day]:
        days = self.clipped(days)
        return list(compress(days, self._flags_of(days)))

    def on_or_after(self, day: Day) -> Day | None:
        at = self.flags.find(1, max(day - self.known.start, 0))
        return None if at < 0 else self.known.start + at

    def on_or_before(self, day: Day) -> Day | None:
        at = self.flags.rfind(1, 0, max(day + 1 - self.known.start, 0))
        return None if at < 0 else self.known.start + at

    def _flags_of(self, days: range) -> bytes:
        return self.flags[days.start - self.known.start : days.stop - self.known.start]
