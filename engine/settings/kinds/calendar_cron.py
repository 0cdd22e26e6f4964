"""A cron that keeps to a calendar's open days."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

from dagwhen.engine.errors import InputError
from dagwhen.engine.parsing.schedules import parse_crons
from dagwhen.engine.releases import NEWEST
from dagwhen.engine.settings.code_writer import CodeWriter
from dagwhen.engine.settings.fields import Field, Group, Stated
from dagwhen.engine.settings.kinds.cron import CRON
from dagwhen.engine.settings.kinds.kind import Basis
from dagwhen.engine.settings.kinds.named import NamedKind
from dagwhen.engine.settings.kinds.open_days import (
    OPEN_DAY_FIELDS,
    OPEN_DAY_KEYS,
    calendar_zone,
    plugin_call,
    read_open_days,
)
from dagwhen.engine.settings.kinds.ticking import TickingKind
from dagwhen.engine.settings.reading import INTERVAL, NAMED_AT, READING
from dagwhen.engine.times.zones import Zone
from dagwhen.engine.timetables.protocol import Timetable

if TYPE_CHECKING:
    from dagwhen.engine.calendars.trading_days import TradingDays
    from dagwhen.engine.timetables.ticks.cuts import CutTicks

_CHOICES = {
    "skip": "Drop the run",
    "before": "Run at the same time on the open day before",
    "after": "Run at the same time on the next open day",
}

# fmt: off
IF_CLOSED = Field("if_closed", "If closed",
                  "What a cron does on a closed day: skip it, or move to the open day before or after.",
                  Group.WHEN, choices=tuple(_CHOICES), described=_CHOICES.copy, unset="")
# fmt: on


class CalendarCronKind(TickingKind):
    label = "Calendar cron"
    help = "A cron that skips holidays, or moves to an open day."
    fields = (CRON, IF_CLOSED, *OPEN_DAY_FIELDS, READING, INTERVAL, NAMED_AT)
    named_by = ("if_closed",)
    starter: ClassVar[Mapping[str, str]] = {"cron": "0 9 * * *", "exchange": "XNYS", "if_closed": "skip"}

    trading_days: TradingDays
    cuts: CutTicks

    def __init__(self, basis: Basis) -> None:
        from dagwhen.engine.calendars.cron_days import CronCut, CronDays, IfClosed
        from dagwhen.engine.timetables.ticks.cuts import CutTicks

        super().__init__(basis)
        stated = basis.stated
        self.crons = stated.read("cron", parse_crons, ())
        if not (if_closed := stated.choice(IF_CLOSED)):
            raise InputError(
                "A cron on a calendar must say what happens on a closed day: skip drops the run, "
                "and before or after moves it to the nearest open day.",
                "if_closed",
            )
        if not self.crons:
            raise InputError("It says what a cron does on a closed day, and there is no cron. Give one.", "if_closed")
        if stated.values.keys().isdisjoint(OPEN_DAY_KEYS):
            raise InputError("It needs a calendar. Give an exchange, a country or holidays.", "if_closed")
        self.trading_days, self.assumptions = read_open_days(stated, self.zone)
        self._if_closed = IfClosed(if_closed)
        cron_days = CronDays(self.crons, self._if_closed)
        self.cuts = CutTicks(self.trading_days, cron_days, CronCut(cron_days), self.zone)

    @classmethod
    def is_stated(cls, values: Mapping[str, str]) -> bool:
        return "if_closed" in values or ("cron" in values and not values.keys().isdisjoint(OPEN_DAY_KEYS))

    @classmethod
    def keeps_with(cls, kept: Mapping[str, str], given: Mapping[str, str]) -> bool:
        one_word = any(kind.is_stated(given) for kind in NamedKind.__subclasses__())
        return "if_closed" in kept and not one_word and all(map(cls.takes, given))

    @classmethod
    def own_zone(cls, stated: Stated) -> Zone | None:
        return calendar_zone(stated)

    @property
    def summary(self) -> str:
        crons, days = "; ".join(cron.text for cron in self.crons), self.trading_days
        return self._summary_of(f"{crons}, {self._if_closed} if {f'{days.label} is ' if days.calendars else ''}closed")

    def timetable(self) -> Timetable:
        return self._read(self.cuts, NEWEST)  # The plugin does the sums, and the same on every release.

    def code(self, writer: CodeWriter) -> str:
        stored = self.cuts.serialize() | {"reading": str(self.reading)}
        cron, interval = writer.string(stored.pop("cron")), self.interval and str(self.interval)
        return plugin_call(writer, "CalendarCronTimetable", cron, stored=stored | {"interval": interval})
