"""An exchange's or a country's days as plain data, which needs no library to read."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

from dagwhen.engine.calendars.cache import holiday_data_version
from dagwhen.engine.calendars.day_sets import DaySet
from dagwhen.engine.times.instants import Day

_FIRST_TYPE = ord("0")


class DayType(NamedTuple):
    workday: bool  # By the working week of the time.
    open: bool
    early: bool = False
    bells: tuple[int, ...] = ()  # Each open and close in turn, in seconds after the day's midnight on the local clock.


@dataclass(frozen=True, eq=False)
class Calendar:
    code: str
    library: str
    zone_names: list[str]  # One for each clock that it keeps.
    first_day: Day
    types: list[DayType]
    days: str  # One character a day: "0" is the first of `types`, and so on up.
    holiday_names: dict[Day, str]

    @property
    def known(self) -> range:
        return range(self.first_day, self.first_day + len(self.days))

    @property
    def library_name(self) -> str:
        """As pip spells it."""
        return self.library.replace("_", "-")

    @property
    def data_words(self) -> str:
        return f"the data for {self.code} in {self.library_name} {holiday_data_version(self.library)}"

    def type_of(self, day: Day) -> DayType:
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

    def _days_where(self, holds: Callable[[DayType], bool]) -> DaySet:
        flags = {_FIRST_TYPE + index: int(holds(each)) for index, each in enumerate(self.types)}
        return DaySet(self.known, self.days.translate(flags).encode())

    @classmethod
    def from_plain(cls, code: str, library: str, data: dict[str, Any]) -> Self:
        types = [DayType(workday, is_open, early, tuple(bells)) for workday, is_open, early, bells in data["types"]]
        return cls(code, library, data["zones"], data["first_day"], types, data["days"], dict(data["names"]))


def plain_calendar(
    zones: list[str], first_day: Day, days: Iterable[DayType], names: Mapping[Day, str]
) -> dict[str, Any]:
    """What `Calendar.from_plain` takes, ready for JSON."""
    types: dict[DayType, int] = {}
    letters = "".join(chr(_FIRST_TYPE + types.setdefault(day, len(types))) for day in days)
    return {"zones": zones, "first_day": first_day, "types": list(types), "days": letters, "names": list(names.items())}
