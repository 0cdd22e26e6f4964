"""Cutoffs, the times at which a business day's windows end, and the delay from a cutoff to its run."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, NamedTuple, Self

from dagwhen.engine.calendars.business_days import BusinessDays
from dagwhen.engine.calendars.holiday_calendar import DaySet
from dagwhen.engine.errors import InputError
from dagwhen.engine.text import quoted, tidy
from dagwhen.engine.times.formatting import format_time
from dagwhen.engine.times.instants import DAY, HOUR, SECOND, Day, Instant
from dagwhen.engine.times.parsing import parse_duration, parse_time_of_day
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.zones import Zone

ONCE = (0,)


class CutoffTimes(NamedTuple):
    """Instants, stored as ascending offsets from `base`. Similar days share one list of offsets."""

    base: Instant
    times: Sequence[int] = ONCE

    @classmethod
    def at(cls, instants: set[Instant]) -> Self:
        base = min(instants)
        return cls(base, [instant - base for instant in sorted(instants)])


class Cutoff(ABC):
    """A rule for the times at which an open day's windows end."""

    market: bool = False  # Whether it follows the first exchange's hours, and therefore that exchange's time zone.

    market_edge: str = ""  # "open" or "close" if there is one cutoff per day; otherwise empty.
    is_intraday: ClassVar[bool] = False
    is_cron: ClassVar[bool] = False

    @property
    def market_offset(self) -> int:
        """How long after the exchange's open or close the cutoff is."""
        return 0

    @property
    def summary(self) -> str:
        """A few words for a list or a title."""
        return str(self)

    def origins(self, instant: Instant, day: Day, days: BusinessDays, zone: Zone) -> list[Day]:
        """The days that gave rise to the cutoff at `instant` on `day`. Only a cron moves ticks from other days."""
        return [day]

    @abstractmethod
    def of(self, day: Day, days: BusinessDays, zone: Zone) -> list[CutoffTimes]: ...

    @abstractmethod
    def words(self, which_days: str, zone: Zone) -> str:
        """A phrase such as 'at 18:00 on each weekday (UTC)'."""

    @abstractmethod
    def serialize(self) -> dict[str, str]:
        """The values, keyed by setting name."""


@dataclass(frozen=True)
class DailyCutoff(Cutoff):
    """One cutoff per day: a time of day or, with `market`, an offset from the actual open or close."""

    time: int = 18 * HOUR
    market: bool = False
    market_edge: str = "close"  # Or "open".

    @classmethod
    def parse(cls, typed: str, market_edge: str = "close") -> Self:
        market = re.fullmatch(r"market ?(?:([+-]) ?(.+))?", tidy(typed), re.IGNORECASE)
        if not market:
            try:
                return cls(parse_time_of_day(typed) // SECOND * SECOND, market_edge=market_edge)
            except InputError as error:
                raise InputError(f"{error} For the exchange's own {market_edge}, write market or market+30m.") from None
        shift = parse_duration(market[2] or "0")
        if shift.max_length >= DAY:
            raise InputError(f"{quoted(typed)} is a day or more from the {market_edge}. Keep it under 24h.")
        return cls(-shift.elapsed if market[1] == "-" else shift.elapsed, market=True, market_edge=market_edge)

    def __str__(self) -> str:
        if not self.market:
            return format_time(self.time)
        return f"market{'-' if self.time < 0 else '+'}{Period(abs(self.time))}" if self.time else "market"

    @property
    def market_offset(self) -> int:
        return self.time if self.market else 0

    @property
    def summary(self) -> str:
        return f"{self.market_edge} at {self}"

    def of(self, day: Day, days: BusinessDays, zone: Zone) -> list[CutoffTimes]:
        if not self.market:
            return [CutoffTimes(zone.instant(day * DAY + self.time))]
        return [CutoffTimes(days.session_times(day)[0 if self.market_edge == "open" else -1] + self.time)]

    def words(self, which_days: str, zone: Zone) -> str:
        if not self.market:
            return f"at {self} on {which_days} ({zone.name})"
        shift = f"{Period(abs(self.time)).words} {'before' if self.time < 0 else 'after'}" if self.time else "at"
        return f"{shift} the {self.market_edge} of {which_days}"

    def serialize(self) -> dict[str, str]:
        return {self.market_edge: str(self)}


@dataclass(frozen=True)
class IntradayCutoff(Cutoff):
    """A cutoff at each step after an open, and at each close."""

    step: Period
    market = True
    is_intraday = True

    @classmethod
    def parse(cls, typed: str) -> Self:
        step = parse_duration(typed)
        if not 0 < step.max_length <= DAY:
            raise InputError(f"{quoted(typed)} is not a step within a day. Give one from 1s to 24h, such as 30m.")
        return cls(step)

    def __str__(self) -> str:
        return str(self.step)

    @property
    def summary(self) -> str:
        return f"every {self} while open"

    def of(self, day: Day, days: BusinessDays, zone: Zone) -> list[CutoffTimes]:
        session_times, step = days.session_times(day), self.step.elapsed
        return [
            CutoffTimes(session_times[at], _steps(step, session_times[at + 1] - session_times[at]))
            for at in range(0, len(session_times), 2)
        ]

    def words(self, which_days: str, zone: Zone) -> str:
        step = self.step.words.removeprefix("1 ") if len(self.step.parts()) == 1 else self.step.words
        return f"every {step} while the market is open, and at each close, on {which_days}"

    def serialize(self) -> dict[str, str]:
        return {"while_open": str(self.step)}


@lru_cache(maxsize=64)
def _steps(step: int, length: int) -> list[int]:
    return [*range(step, length, step), length]


_MAX_DELAY_DAYS = 366
_DELAY_EXAMPLES = "Write a length such as 2h, or open days and a time such as 'T+1 07:00'."


@dataclass(frozen=True)
class Delay:
    """The time from the end of a window until its run is created.

    `time` is elapsed time. With `open_days`, it is a time of day, that many open days after the window's end.
    """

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
                raise InputError(f"{quoted(typed)} is not a delay. {_DELAY_EXAMPLES}") from None
            if period.months:
                raise InputError(f"{quoted(typed)} is in months, which vary in length. {_DELAY_EXAMPLES}")
            delay = cls(period.elapsed)
        if max(delay.time // DAY, delay.open_days or 0) > _MAX_DELAY_DAYS:
            raise InputError(f"{quoted(typed)} is over the limit of {_MAX_DELAY_DAYS} days for a delay.")
        return delay

    def __bool__(self) -> bool:
        return bool(self.time) or self.open_days is not None

    def __str__(self) -> str:
        return str(Period(self.time)) if self.open_days is None else f"T+{self.open_days} {format_time(self.time)}"

    def words(self, zone: Zone) -> str:
        if self.open_days is None:
            return f"{Period(self.time).words} later"
        days = {0: "that day", 1: "on the next open day"}.get(self.open_days, f"{self.open_days} open days later")
        return f"{days}, at {format_time(self.time)} ({zone.name})"

    def due(self, end: Instant, trade_date: Day, open_days: DaySet, zone: Zone) -> Instant | None:
        """When the run is due, which may be before `end`. None if the calendar's data ends first."""
        if self.open_days is None:
            return end + self.time
        day = trade_date
        for _ in range(self.open_days):
            if (following := open_days.on_or_after(day + 1)) is None:
                return None
            day = following
        return zone.instant(day * DAY + self.time)


NO_DELAY = Delay(0)
