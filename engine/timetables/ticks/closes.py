"""The close of each trading day."""

from bisect import bisect_left, bisect_right
from datetime import date
from typing import Any, Self

from dagwhen.engine.calendars.cache import holiday_data_version
from dagwhen.engine.calendars.close import Close
from dagwhen.engine.calendars.exchange import load_exchange
from dagwhen.engine.calendars.trading_days import TradingDays
from dagwhen.engine.times.instants import DAWN, DAY, SECOND, Day, Instant, date_of, day_of, new_year, year_of
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.wording import day_words, iso_day
from dagwhen.engine.times.zones import Zone, zone_named
from dagwhen.engine.timetables.protocol import CalendarEnds
from dagwhen.engine.timetables.tick_rows import ListedTicks, TickRow
from dagwhen.engine.timetables.ticks.base import Ticks


class CloseTicks(Ticks):
    kind = "closes"

    def __init__(self, days: TradingDays, close: Close, zone: Zone) -> None:
        self.days = days
        self.close = close
        self.zone = zone
        # The clock that the closes keep to.
        self.clock = zone_named(days.exchange.zone_name) if close.market and days.exchange else zone
        self._years: dict[int, dict[Instant, Day]] = {}
        self._closes: dict[int, list[Instant]] = {}
        known, shift = days.known, close.time if close.market else 0
        self._begins = self.clock.day_start(known.start) + shift
        self._ends = self.clock.day_start(known.stop) + shift

    @property
    def description(self) -> str:
        exchange, close = self.days.exchange, self.close
        day = f"each {exchange.code} trading day" if exchange else "each weekday"
        if listed := len(self.days.holidays):
            day += f" but for {listed} listed holiday{'s' * (listed > 1)}"
        if not close.market:
            return f"at {close} on {day} ({self.zone.name})"
        side = "before" if close.time < 0 else "after"
        return f"{f'{Period(abs(close.time)).words} {side}' if close.time else 'at'} the close of {day}"

    def close_of(self, day: Day) -> Instant:
        if self.close.market and self.days.exchange:
            real = self.days.exchange.type_of(day).close or 0
            return self.clock.instant(day * DAY + real * SECOND) + self.close.time
        return self.clock.instant(day * DAY + self.close.time)

    def trading_day(self, instant: Instant) -> Day:
        """The day that closes at `instant`, which for a market that closes at midnight is the day before."""
        for year in (year_of(instant), year_of(instant) - 1, year_of(instant) + 1):
            if (day := self._days_by_close(year).get(instant)) is not None:
                return day
        return self.clock.day(instant)

    def _days_by_close(self, year: int) -> dict[Instant, Day]:
        if year not in self._years:
            days = range(new_year(year), new_year(year + 1))
            self._years[year] = {self.close_of(day): day for day in days if self.days.kind(day).trades}
        return self._years[year]

    def _closes_in(self, year: int) -> list[Instant]:
        if year not in self._closes:
            self._closes[year] = list(self._days_by_close(year))
        return self._closes[year]

    def _following(self, instant: Instant) -> list[Instant]:
        if instant < self._begins - 1:
            raise self._outside(begins=True)
        for year in range(year_of(instant - 3 * DAY), year_of(self._ends) + 2):
            closes = self._closes_in(year)
            if (index := bisect_right(closes, instant)) < len(closes):
                return closes[index:]
        raise self._outside(begins=False)

    def after(self, instant: Instant) -> Instant:
        return self._following(instant)[0]

    def before(self, instant: Instant) -> Instant:
        if instant > self._ends + 1:
            raise self._outside(begins=False)
        for year in range(year_of(instant + 3 * DAY), year_of(self._begins) - 2, -1):
            closes = self._closes_in(year)
            if index := bisect_left(closes, instant):
                return closes[index - 1]
        raise self._outside(begins=True)

    def at_or_after(self, instant: Instant) -> Instant:
        return self.after(instant - 1)

    def at_or_before(self, instant: Instant) -> Instant:
        return self.before(instant + 1)

    def first_from(self, earliest: Instant, reached: Instant | None) -> Instant:
        # A start date from before the exchange's data does no harm once it is behind us.
        return reached if reached is not None and reached > earliest else self.at_or_after(earliest)

    def last_complete_start(self, now: Instant, earliest: Instant | None) -> Instant:
        if earliest is not None and earliest >= now:
            return earliest  # Looking further back could only run off the start of the data.
        return self.before(self.at_or_before(now))

    def plain_after(self, tick: Instant) -> TickRow | None:
        try:
            return ListedTicks(self._following(tick))
        except CalendarEnds:
            return None

    def origin(self, start: Instant | None, anchor: Instant) -> Instant:
        return max(start or DAWN, self._begins)

    def _outside(self, *, begins: bool) -> CalendarEnds:
        known = self.days.known
        data = f"the data for {self.days.label} in exchange-calendars {holiday_data_version()}"
        if begins:
            reason = f"{data} begins on {day_words(known[0])}"
            return CalendarEnds(reason, f"Start on or after {iso_day(known[0])}.", self._begins)
        fix = "Upgrade exchange-calendars, or drop the exchange and list the holidays yourself."
        return CalendarEnds(f"{data} ends on {day_words(known[-1])}", fix, self._ends)

    def serialize(self) -> dict[str, Any]:
        return {
            "exchange": self.days.exchange and self.days.exchange.code,
            "holidays": {date_of(day).isoformat(): name for day, name in self.days.holidays.items()},
            "seconds": self.close.time // SECOND,
            "market": self.close.market,
            "timezone": self.zone.name,
        }

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Self:
        holidays = {day_of(date.fromisoformat(day)): name for day, name in data["holidays"].items()}
        days = TradingDays(data["exchange"] and load_exchange(data["exchange"]), holidays)
        return cls(days, Close(data["seconds"] * SECOND, data["market"]), zone_named(data["timezone"]))
