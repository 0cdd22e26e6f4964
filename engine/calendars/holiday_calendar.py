"""The open and closed days of one exchange or country as plain data, and look-up of such calendars by name."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple, Self

from dagwhen.engine.calendars.cache import holiday_data_version
from dagwhen.engine.text import tidy
from dagwhen.engine.times.instants import DAY, HORIZON, Day, weekday_of

ALL_DAYS = range(-7, HORIZON // DAY)


@dataclass(frozen=True)
class DaySet:
    """A set of days that can span centuries, and is still fast to intersect and search."""

    known: range  # The days that the set has information about.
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
        """A copy without the days in `less`, and with those in `plus`."""
        flags = bytearray(self.flags)
        for flag, days in enumerate((less, plus)):
            for day in filter(self.known.__contains__, days):
                flags[day - self.known.start] = flag
        return DaySet(self.known, bytes(flags))

    def clipped(self, days: range) -> range:
        """The part of `days` that is known."""
        start = max(days.start, self.known.start)
        return range(start, max(start, min(days.stop, self.known.stop)))

    def within(self, days: range) -> list[Day]:
        """The members of the set that are in `days`, in order."""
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


_FIRST_TYPE = ord("0")


class DayProperties(NamedTuple):
    """What a calendar says about a day. Many days share one type."""

    workday: bool  # Part of the working week that was in force then.
    open: bool
    early: bool = False
    session_times: tuple[int, ...] = ()  # Alternating opens and closes, in seconds after local midnight.


@dataclass(frozen=True, eq=False)
class HolidayCalendar:
    """The days of one exchange or country. It holds only plain data, so it can be cached."""

    code: str
    library: str
    zone_names: list[str]  # Its distinct time zones.
    first_day: Day
    types: list[DayProperties]
    days: str  # One character per day, an index into `types`: "0" is the first type.
    holiday_names: dict[Day, str]

    @property
    def known(self) -> range:
        return range(self.first_day, self.first_day + len(self.days))

    @property
    def library_name(self) -> str:
        """The name of the library on PyPI."""
        return self.library.replace("_", "-")

    @property
    def data_description(self) -> str:
        return f"the data for {self.code} in {self.library_name} {holiday_data_version(self.library)}"

    def type_of(self, day: Day) -> DayProperties:
        return self.types[ord(self.days[day - self.first_day]) - _FIRST_TYPE]

    @cached_property
    def open(self) -> DaySet:
        return self._days_where(lambda day: day.open)

    @cached_property
    def week(self) -> DaySet:
        return self._days_where(lambda day: day.workday)

    @cached_property
    def full_days(self) -> DaySet:
        return self._days_where(lambda day: day.open and not day.early)

    def _days_where(self, holds: Callable[[DayProperties], bool]) -> DaySet:
        flags = {_FIRST_TYPE + index: int(holds(each)) for index, each in enumerate(self.types)}
        return DaySet(self.known, self.days.translate(flags).encode())

    @classmethod
    def from_plain(cls, code: str, library: str, data: dict[str, Any]) -> Self:
        types = [
            DayProperties(workday, is_open, early, tuple(session_times))
            for workday, is_open, early, session_times in data["types"]
        ]
        return cls(code, library, data["zones"], data["first_day"], types, data["days"], dict(data["names"]))


def calendar_data(
    zones: list[str], first_day: Day, days: Iterable[DayProperties], names: Mapping[Day, str]
) -> dict[str, Any]:
    """Build the JSON-compatible data that `HolidayCalendar.from_plain` takes."""
    types: dict[DayProperties, int] = {}
    letters = "".join(chr(_FIRST_TYPE + types.setdefault(day, len(types))) for day in days)
    return {"zones": zones, "first_day": first_day, "types": list(types), "days": letters, "names": list(names.items())}


def split_names(typed: str) -> list[str]:
    """Split at commas and semicolons. Empty text gives one item, so that it is rejected as an unknown name."""
    return [item for piece in re.split("[,;]", typed) if (item := tidy(piece))] or [typed]


def normalised_name(text: str) -> str:
    """Normalise a name for comparison, removing case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def look_up_name(typed: str, names: Iterable[tuple[str, str]]) -> str | None:
    """Find `typed` among (name, code) pairs, and return the code of the first match."""
    wanted = normalised_name(typed)
    return next((code for name, code in names if normalised_name(name) == wanted), None)
