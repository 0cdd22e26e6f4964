"""Where an open day is cut: at a time of day, by the market's bell, or all through its hours."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

from dagwhen.engine.calendars.trading_days import TradingDays
from dagwhen.engine.errors import InputError
from dagwhen.engine.parsing.durations import parse_duration
from dagwhen.engine.parsing.instants import parse_time_of_day
from dagwhen.engine.text import quoted, tidy
from dagwhen.engine.times.instants import DAY, HOUR, SECOND, Day, Instant
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.wording import clock_words
from dagwhen.engine.times.zones import Zone

ONCE = (0,)


class Cuts(NamedTuple):
    """Instants, as rising times after a base. Like days share their times, so a day costs the same however many."""

    base: Instant
    times: Sequence[int] = ONCE

    @classmethod
    def at(cls, instants: set[Instant]) -> Self:
        base = min(instants)
        return cls(base, [instant - base for instant in sorted(instants)])


class Cut(ABC):
    market: bool = False  # It follows the first exchange's hours, and so its clock.

    @abstractmethod
    def of(self, day: Day, days: TradingDays, zone: Zone) -> list[Cuts]: ...

    @abstractmethod
    def words(self, which_days: str, zone: Zone) -> str:
        """A phrase such as 'at 18:00 on each weekday (UTC)'."""

    @abstractmethod
    def serialize(self) -> dict[str, str]:
        """Under the settings' names."""


@dataclass(frozen=True)
class DailyCut(Cut):
    """A time of day or, with `market`, a shift from the real open or close."""

    time: int = 18 * HOUR
    market: bool = False
    bell: str = "close"  # Or "open".

    @classmethod
    def parse(cls, typed: str, bell: str = "close") -> Self:
        market = re.fullmatch(r"market ?(?:([+-]) ?(.+))?", tidy(typed), re.IGNORECASE)
        if not market:
            try:
                return cls(parse_time_of_day(typed) // SECOND * SECOND, bell=bell)
            except InputError as error:
                raise InputError(f"{error} For the exchange's own {bell}, write market or market+30m.") from None
        shift = parse_duration(market[2] or "0")
        if shift.roughly >= DAY:
            raise InputError(f"{quoted(typed)} is a day or more from the {bell}. Keep it under 24h.")
        return cls(-shift.elapsed if market[1] == "-" else shift.elapsed, market=True, bell=bell)

    def __str__(self) -> str:
        if not self.market:
            return clock_words(self.time)
        return f"market{'-' if self.time < 0 else '+'}{Period(abs(self.time))}" if self.time else "market"

    def of(self, day: Day, days: TradingDays, zone: Zone) -> list[Cuts]:
        if not self.market:
            return [Cuts(zone.instant(day * DAY + self.time))]
        return [Cuts(days.bells(day)[0 if self.bell == "open" else -1] + self.time)]

    def words(self, which_days: str, zone: Zone) -> str:
        if not self.market:
            return f"at {self} on {which_days} ({zone.name})"
        shift = f"{Period(abs(self.time)).words} {'before' if self.time < 0 else 'after'}" if self.time else "at"
        return f"{shift} the {self.bell} of {which_days}"

    def serialize(self) -> dict[str, str]:
        return {self.bell: str(self)}


@dataclass(frozen=True)
class WhileOpen(Cut):
    """Each step after an open, and each close."""

    step: Period
    market = True

    @classmethod
    def parse(cls, typed: str) -> Self:
        step = parse_duration(typed)
        if not 0 < step.roughly <= DAY:
            raise InputError(f"{quoted(typed)} is not a step within a day. Give one from 1s to 24h, such as 30m.")
        return cls(step)

    def __str__(self) -> str:
        return str(self.step)

    def of(self, day: Day, days: TradingDays, zone: Zone) -> list[Cuts]:
        bells, step = days.bells(day), self.step.elapsed
        return [Cuts(bells[at], _steps(step, bells[at + 1] - bells[at])) for at in range(0, len(bells), 2)]

    def words(self, which_days: str, zone: Zone) -> str:
        progression = self.step.words.removeprefix("1 ") if len(self.step.parts()) == 1 else self.step.words
        return f"every {progression} while the market is open, and at each close, on {which_days}"

    def serialize(self) -> dict[str, str]:
        return {"while_open": str(self.step)}


@lru_cache(maxsize=64)
def _steps(step: int, length: int) -> list[int]:
    return [*range(step, length, step), length]
