"""How long after its window ends a run is created."""

import re
from dataclasses import dataclass
from typing import Self

from dagwhen.engine.calendars.day_sets import DaySet
from dagwhen.engine.errors import InputError
from dagwhen.engine.parsing.durations import parse_duration
from dagwhen.engine.parsing.instants import parse_time_of_day
from dagwhen.engine.text import quoted, tidy
from dagwhen.engine.times.instants import DAY, SECOND, Day, Instant
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.wording import clock_words
from dagwhen.engine.times.zones import Zone

_MOST_DAYS = 366
_FORMS = "Write a length such as 2h, or open days and a time such as 'T+1 07:00'."


@dataclass(frozen=True)
class Delay:
    """Elapsed time or, with `open_days`, a time of day that many open days after the trade date."""

    time: int
    open_days: int | None = None

    @classmethod
    def parse(cls, typed: str) -> Self:
        if counted_in_days := re.fullmatch(r"t ?\+ ?(\d{1,9})(?:,? (?:at )?(.+))?", tidy(typed).lower(), re.ASCII):
            count, time = counted_in_days.groups()
            if not time:
                raise InputError(f"{quoted(typed)} has no time of day. Write it like 'T+{count} 07:00'.")
            delay = cls(parse_time_of_day(time) // SECOND * SECOND, int(count))
        else:
            try:
                period = parse_duration(typed)
            except InputError:
                raise InputError(f"{quoted(typed)} is not a delay. {_FORMS}") from None
            if period.months:
                raise InputError(f"{quoted(typed)} is in months, which vary in length. {_FORMS}")
            delay = cls(period.elapsed)
        if max(delay.time // DAY, delay.open_days or 0) > _MOST_DAYS:
            raise InputError(f"{quoted(typed)} is over the limit of {_MOST_DAYS} days a delay.")
        return delay

    def __bool__(self) -> bool:
        return bool(self.time) or self.open_days is not None

    def __str__(self) -> str:
        return str(Period(self.time)) if self.open_days is None else f"T+{self.open_days} {clock_words(self.time)}"

    def words(self, zone: Zone) -> str:
        if self.open_days is None:
            return f"{Period(self.time).words} later"
        days = {0: "that day", 1: "on the next open day"}.get(self.open_days, f"{self.open_days} open days later")
        return f"{days}, at {clock_words(self.time)} ({zone.name})"

    def due(self, end: Instant, trade_date: Day, open_days: DaySet, zone: Zone) -> Instant | None:
        """None where the data ends first. It may be before `end`."""
        if self.open_days is None:
            return end + self.time
        day = trade_date
        for _ in range(self.open_days):
            if (following := open_days.on_or_after(day + 1)) is None:
                return None
            day = following
        return zone.instant(day * DAY + self.time)


NO_DELAY = Delay(0)
