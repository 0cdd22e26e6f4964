"""Ticks on a business calendar: the open days, which of them, and where each is cut."""

from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from dagwhen.engine.calendars.cron_days import CronCut
from dagwhen.engine.calendars.cuts import ONCE, Cut, Cuts, DailyCut
from dagwhen.engine.calendars.picks import Pick
from dagwhen.engine.calendars.places import Places
from dagwhen.engine.calendars.trading_days import TradingDays
from dagwhen.engine.times.instants import DAWN, DAY, HORIZON, Day, Instant, new_year, year_of
from dagwhen.engine.times.wording import day_words, iso_day
from dagwhen.engine.times.zones import Zone
from dagwhen.engine.timetables.protocol import CalendarEnds, Stalled
from dagwhen.engine.timetables.tick_rows import GroupedTicks, LazyInstants, TickRow
from dagwhen.engine.timetables.ticks.base import Ticks

_REACH = 3 * DAY  # No cut is further than this from its day.


class _Year(NamedTuple):
    ticks: GroupedTicks
    days: list[Day]  # The open day of each group.


class CutTicks(Ticks):
    def __init__(self, days: TradingDays, pick: Pick, cut: Cut, zone: Zone) -> None:
        self.days = days
        self.pick = pick
        self.cut = cut
        self.zone = zone
        self.clock = days.market_zone if cut.market else zone  # The one that the cuts keep to.
        self._years: dict[int, _Year] = {}
        shift = cut.time if isinstance(cut, DailyCut) and cut.market else 0
        self._begins = self.clock.day_start(days.known.start) + shift
        self._ends = self.clock.day_start(days.known.stop) + shift

    @property
    def description(self) -> str:
        return self.cut.words(self.pick.words(self.days), self.zone)

    def of_day(self, day: Day) -> list[Cuts]:
        return self.cut.of(day, self.days, self.zone)

    @lru_cache(maxsize=64)  # Each rule asks about the same run in turn.  # noqa: B019
    def day_cut_at(self, instant: Instant) -> Day | None:
        """The open day that a cut belongs to: for a market that closes at midnight, the day before."""
        for number in range(year_of(instant - _REACH), year_of(instant + _REACH) + 1):
            ticks, days = self._year(number)
            if (index := ticks.count_before(instant)) < len(ticks) and ticks.at(index) == instant:
                return days[ticks.group_of(index)]
        return None

    def day_of(self, instant: Instant) -> Day:
        """Likewise, but for any instant."""
        day = self.day_cut_at(instant)
        return self.clock.day(instant) if day is None else day

    def moved_from(self, instant: Instant) -> list[Day]:
        """The closed days that a cron's tick came from. Empty where the cron names its day anyway."""
        if not isinstance(self.cut, CronCut) or (day := self.day_cut_at(instant)) is None:
            return []
        origins = self.cut.origins(instant, day, self.days, self.zone)
        return [] if day in origins else origins

    def _year(self, number: int) -> _Year:
        if number not in self._years:
            span = range(new_year(number), new_year(number + 1))
            days = self.pick.among(self.days.open, span)
            loses_a_day = self.clock.offset(span.stop * DAY + _REACH) - self.clock.offset(span.start * DAY) > DAY // 2
            if isinstance(self.cut, DailyCut) and not loses_a_day:
                # Counting them needs only the days, so the instants are worked out as they are asked for.
                instants = LazyInstants(len(days), lambda index: self.of_day(days[index])[0].base)
                self._years[number] = _Year(GroupedTicks(instants, [ONCE] * len(days)), days)
            else:
                self._years[number] = self._grouped(days)
        return self._years[number]

    def _grouped(self, picked: list[Day]) -> _Year:
        groups: list[Cuts] = []
        days: list[Day] = []
        for day in picked:
            for cuts in self.of_day(day):
                if groups and cuts.base + cuts.times[0] <= groups[-1].base + groups[-1].times[-1]:
                    # A clock change has pushed one day's cuts in among the next one's.
                    cuts = Cuts.at({base + time for base, times in (groups.pop(), cuts) for time in times})
                    days.pop()
                groups.append(cuts)
                days.append(day)
        return _Year(GroupedTicks([each.base for each in groups], [each.times for each in groups]), days)

    def _following(self, instant: Instant) -> tuple[GroupedTicks, int]:
        if instant < self._begins - 1:
            raise self.outside(begins=True)
        for number in range(year_of(instant - _REACH), year_of(self._ends) + 2):
            ticks = self._year(number).ticks
            if (index := ticks.count_before(instant + 1)) < len(ticks):
                return ticks, index
        raise self.outside(begins=False)

    def after(self, instant: Instant) -> Instant:
        ticks, index = self._following(instant)
        return ticks.at(index)

    def before(self, instant: Instant) -> Instant:
        if instant > self._ends + 1:
            raise self.outside(begins=False)
        for number in range(year_of(instant + _REACH), year_of(self._begins) - 2, -1):
            ticks = self._year(number).ticks
            if index := ticks.count_before(instant):
                return ticks.at(index - 1)
        raise self.outside(begins=True)

    def at_or_after(self, instant: Instant) -> Instant:
        return self.after(instant - 1)

    def at_or_before(self, instant: Instant) -> Instant:
        return self.before(instant + 1)

    def first_from(self, earliest: Instant, reached: Instant | None) -> Instant:
        # A start date from before the data does no harm once it is behind us.
        return reached if reached is not None and reached > earliest else self.at_or_after(earliest)

    def last_complete_start(self, now: Instant, earliest: Instant | None) -> Instant:
        if earliest is not None and earliest >= now:
            return earliest  # Looking further back could only run off the start of the data.
        return self.before(self.at_or_before(now))

    def plain_after(self, tick: Instant) -> TickRow | None:
        try:
            return self._following(tick)[0].part(tick, HORIZON)
        except CalendarEnds:
            return None

    def origin(self, start: Instant | None, anchor: Instant) -> Instant:
        return max(start or DAWN, self._begins, self._first or DAWN)

    @cached_property
    def _first(self) -> Instant | None:
        years = map(self._year, range(year_of(self._begins), year_of(self._ends) + 1))
        return next((year.ticks.at(0) for year in years if year.days), None)

    def outside(self, *, begins: bool) -> Stalled:
        """Why there is no cut before the first, or after the last."""
        if self._first is None:
            fix = "Change those days, or the calendar."
            return Stalled(f"no day that the schedule names is ever open for {self.days.label}", fix, for_good=True)
        known, edge = self.days.known, 0 if begins else -1
        short = next((each for each in self.days.calendars if each.known[edge] == known[edge]), None)
        data = short.data_words if short else "the calendar"
        if begins:
            reason = f"{data} begins on {day_words(known[0])}"
            return CalendarEnds(reason, f"Start on or after {iso_day(known[0])}.", self._begins)
        fix = f"Upgrade {short.library_name}, or drop {short.code} and list the holidays yourself." if short else ""
        return CalendarEnds(f"{data} ends on {day_words(known[-1])}", fix, self._ends)

    def serialize(self) -> dict[str, Any]:
        """Under the settings' names, which are the plugin's arguments."""
        on = {"on": str(self.pick)} if isinstance(self.pick, Places) else {}
        return self.days.serialize() | on | self.cut.serialize() | {"timezone": self.zone.name}
