"""Trading close: a run for each cut of a business calendar, reading from the cut before."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from dagwhen.engine.calendars.delay import NO_DELAY, Delay
from dagwhen.engine.errors import InputError
from dagwhen.engine.settings.code_writer import CodeWriter
from dagwhen.engine.settings.fields import Field, Group, Shape, Stated
from dagwhen.engine.settings.kinds.kind import Basis, Kind
from dagwhen.engine.settings.kinds.open_days import (
    OPEN_DAY_FIELDS,
    OPEN_DAY_KEYS,
    calendar_zone,
    plugin_call,
    read_open_days,
)
from dagwhen.engine.text import quoted
from dagwhen.engine.times.wording import clock_words
from dagwhen.engine.times.zones import Zone, zone_named
from dagwhen.engine.timetables.protocol import Timetable
from dagwhen.engine.timetables.readings import CloseToClose, IntervalReading

if TYPE_CHECKING:
    from dagwhen.engine.calendars.cuts import Cut
    from dagwhen.engine.calendars.trading_days import TradingDays
    from dagwhen.engine.timetables.ticks.cuts import CutTicks

TRADE_DATE_TEMPLATE = "{{ dag.timetable.trade_date(data_interval_end) }}"
"""How a task gets its run's trade date."""

_PLACES = {
    "last of month": "Month end",
    "first of month": "The first open day of each month",
    "4th of month": "The fourth business day",
    "2nd last of month": "The day before month end",
    "1st-3rd of month": "The first three open days",
    "last of week": "Friday, or the open day before it",
    "last of quarter": "Quarter end",
    "last of year": "Year end",
}
_CLOSES = {"market": "The real close, early or not", "market+30m": "Half an hour after it", "18:00": "A fixed time"}
_OPENS = {"market": "The real open", "market-30m": "Half an hour before it", "08:00": "A fixed time"}
_STEPS = {"15m": "Every quarter of an hour", "30m": "Every half hour", "1h": "Every hour"}
_DELAYS = {
    "2h": "Two hours after the window ends",
    "T+1 07:00": "At 07:00 on the next open day",
    "T+2 09:00": "At 09:00 two open days on",
}

_DAYS_APART = 11  # Among those that a delay is tried on: enough for every weekday and season.
_ONE_CUT = "A day is cut in only one way: at the close, at the open, or while open. Leave one out."
_CUTS = ("close", "open", "while_open")


class TradingKind(Kind):
    label = "Trading close"
    help = "By open days: each close, month end, T+1 or intraday."
    # fmt: off
    fields = (
        *OPEN_DAY_FIELDS,
        Field("on", "Only on", "Only that open day of each week, month, quarter or year, such as 'last of month'.",
              Group.WHEN, "PLACE", suggest=_PLACES.keys, described=_PLACES.copy, unset="every open day"),
        Field("close", "Day ends at", "Where each day is cut: a time of day (default 18:00), market, or market+30m.",
              Group.WHEN, "TIME", suggest=_CLOSES.keys, described=_CLOSES.copy, unset="18:00"),
        Field("open", "End at open", "Cut each day at the open instead: a time of day, market, or market-30m.",
              Group.WHEN, "TIME", suggest=_OPENS.keys, described=_OPENS.copy, unset="no", rare=True),
        Field("while_open", "Intraday step", "Cut at this step while the market is open and at each close, as in 30m.",
              Group.WHEN, "LENGTH", suggest=_STEPS.keys, described=_STEPS.copy, rare=True),
        Field("delay", "Delay", "Create each run this long after its window ends: 2h, or 'T+1 07:00' in open days.",
              Group.WINDOW, "DELAY", suggest=_DELAYS.keys, described=_DELAYS.copy),
        Field("builtin_bounds", "Edges as cron", "Pick the first and last runs as Airflow does for a cron's intervals.",
              Group.WINDOW, shape=Shape.SWITCH, rare=True),
    )
    # fmt: on
    named_by = OPEN_DAY_KEYS
    rivals = _CUTS
    starter: ClassVar[Mapping[str, str]] = {"exchange": "XNYS"}

    trading_days: TradingDays
    cuts: CutTicks

    def __init__(self, basis: Basis) -> None:
        from dagwhen.engine.calendars.picks import Pick
        from dagwhen.engine.calendars.places import Places
        from dagwhen.engine.timetables.ticks.cuts import CutTicks

        super().__init__(basis)
        stated = basis.stated
        self.trading_days, self.assumptions = read_open_days(stated, self.zone)
        pick = stated.read("on", lambda typed: Places.parse(typed, self.trading_days), Pick())
        self.cuts = CutTicks(self.trading_days, pick, self._cut(stated), self.zone)
        self.delay = stated.read("delay", Delay.parse, NO_DELAY)
        self.builtin_bounds = stated.switch("builtin_bounds")
        if self.delay.open_days is not None:
            self._check_delay()

    def _cut(self, stated: Stated) -> Cut:
        from dagwhen.engine.calendars.cuts import DailyCut, WhileOpen

        key, *others = [key for key in _CUTS if key in stated.values] or ["close"]
        if others:
            raise InputError(_ONE_CUT, others[0], beside=key)
        parse = WhileOpen.parse if key == "while_open" else partial(DailyCut.parse, bell=key)
        cut: Cut = stated.read(key, parse, DailyCut())
        if cut.market and not self.trading_days.exchange:
            otherwise = "use a cron on the calendar" if key == "while_open" else "a time"
            raise InputError(
                f"{quoted(stated.values[key])} needs an exchange to take the hours from. Give one, or {otherwise}.", key
            )
        return cut

    def _check_delay(self) -> None:
        from dagwhen.engine.calendars.cuts import WhileOpen

        cuts, delay = self.cuts, quoted(str(self.delay))
        if isinstance(cuts.cut, WhileOpen):
            raise InputError(
                f"{delay} would create all of a day's runs at one instant, and Airflow names a run for that. "
                "Give a length, such as 10m.",
                "delay",
            )
        # By the calendar's latest hours, and not by today's: a DAG must not stop importing for a week of odd clocks.
        days = cuts.days.open.within(cuts.days.known[-366:])[::_DAYS_APART]
        ends = {day: cuts.of_day(day)[0].base for day in days}
        early = [end for day, end in ends.items() if (self.delay.due(end, day, cuts.days.open, self.zone) or end) < end]
        if 2 * len(early) > len(days):
            usual = Counter(clock_words(self.zone.wall(end)) for end in early).most_common(1)[0][0]
            raise InputError(f"{delay} is before the window ends, at {usual}. Give a later time or day.", "delay")

    @classmethod
    def own_zone(cls, stated: Stated) -> Zone:
        return calendar_zone(stated) or zone_named("America/New_York")

    @property
    def summary(self) -> str:
        from dagwhen.engine.calendars.cuts import DailyCut
        from dagwhen.engine.calendars.places import Places

        days, pick, cut = self.trading_days, self.cuts.pick, self.cuts.cut
        when = f"{cut.bell} at {cut}" if isinstance(cut, DailyCut) else f"every {cut} while open"
        if isinstance(pick, Places):
            when = f"{pick}, {when}"
        delay = f", {'' if self.delay.open_days is not None else 'delay '}{self.delay}" if self.delay else ""
        return f"{days.label if days.calendars else days.noun} {when}{delay}"

    def timetable(self) -> Timetable:
        from dagwhen.engine.timetables.delayed import Delayed

        windows = IntervalReading(self.cuts) if self.builtin_bounds else CloseToClose(self.cuts)
        return Delayed(windows, self.delay) if self.delay else windows

    def code(self, writer: CodeWriter) -> str:
        stored = self.cuts.serialize() | {"delay": self.delay and str(self.delay)}
        return plugin_call(writer, "TradingCloseTimetable", stored=stored, builtin_bounds=self.builtin_bounds)
