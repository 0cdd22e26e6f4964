"""Notes that come from a calendar's open days and hours."""

from dagwhen.engine.calendars.cron_days import CronCut
from dagwhen.engine.calendars.cuts import DailyCut, WhileOpen
from dagwhen.engine.calendars.exchange_names import ROUND_THE_CLOCK
from dagwhen.engine.calendars.trading_days import DayKind, Session, TradingDays
from dagwhen.engine.lazy import lazy
from dagwhen.engine.notes.codes import Code, Note
from dagwhen.engine.notes.rule import Case, Rule
from dagwhen.engine.settings.reading import Reading
from dagwhen.engine.text import listed
from dagwhen.engine.times.instants import Day, Instant
from dagwhen.engine.times.wording import clock_words, day_words, length_words
from dagwhen.engine.timetables.ticks.cuts import CutTicks

_MOST_DAYS_NAMED = 4


def _closures(days: TradingDays, closed: list[Day]) -> str:
    def named(day: Day) -> str:
        who = listed(closure.who for closure in days.closures(day)) if len(days.calendars) > 1 else ""
        why = ": ".join(filter(None, (who, days.holiday_name(day))))
        return day_words(day) + (f" ({why})" if why else "")

    rest = len(closed) - _MOST_DAYS_NAMED + 1
    return listed([*map(named, closed[:-rest]), f"{rest} more days"] if rest > 1 else map(named, closed))


class _CutRule(Rule):
    for_manual_runs = True

    @property
    def relevant(self) -> bool:
        return self.settings.kind.cuts is not None

    @lazy
    def cuts(self) -> CutTicks:
        assert self.settings.kind.cuts
        return self.settings.kind.cuts

    def steady_until(self, case: Case) -> int:
        """Of a day's many runs, only the first and the last can differ from the others."""
        if (day := self.cuts.day_cut_at(case.run.end)) is None or not case.previous:
            return case.at + 1
        groups = self.cuts.of_day(day)
        if case.previous.end < groups[0].base + groups[0].times[0]:
            return case.at + 1
        return case.stretch.ticks.count_before(groups[-1].base + groups[-1].times[-1])


class _StretchRule(_CutRule):
    @property
    def relevant(self) -> bool:
        return super().relevant and self.settings.kind.reading is not Reading.TRIGGER

    def passed_over(self, case: Case) -> range:
        return range(self.cuts.day_of(case.run.start) + 1, self.cuts.day_of(case.run.end))

    def displaced(self, case: Case) -> list[Day]:
        """The days inside the window that would have a cut, were there no holidays."""
        days = self.passed_over(case)
        return self.cuts.pick.among(self.cuts.days.without_holidays, days) if days else []


class HolidayStretch(_StretchRule):
    code = Code.HOLIDAY_STRETCH

    def holds(self, case: Case) -> bool:
        return bool(self.displaced(case))

    def explain(self, case: Case) -> Note:
        days, pick, displaced = self.cuts.days, self.cuts.pick, self.displaced(case)
        causes = {cause for day in displaced for cause in pick.decided_by(day)}
        closed = sorted(day for day in causes if days.kind(day) is DayKind.HOLIDAY)
        reads = f"this run reads {length_words(case.run.end - case.run.start)}"
        if closed == displaced:
            at_close = isinstance(self.cuts.cut, DailyCut) and self.cuts.cut.bell == "close"
            missing = "There is no close" if at_close else "No window ends"
            return self.note(case, f"{missing} on {_closures(days, closed)}, so {reads}.")
        usual = listed(map(day_words, displaced[:_MOST_DAYS_NAMED]))
        return self.note(case, f"With {_closures(days, closed)} closed, no window ends on {usual}, so {reads}.")


class WeekendStretch(_StretchRule):
    code = Code.WEEKEND_STRETCH

    def holds(self, case: Case) -> bool:
        days, pick = self.cuts.days, self.cuts.pick
        skipped = any(days.kind(day) is DayKind.DAY_OFF and pick.asks_for(day) for day in self.passed_over(case))
        return skipped and not self.displaced(case)

    def explain(self, case: Case) -> Note:
        length = length_words(case.run.end - case.run.start)
        return self.note(case, f"The window spans the weekend, so this run reads {length}.")


class Moved(_CutRule):
    code = Code.MOVED
    for_manual_runs = False

    @property
    def relevant(self) -> bool:
        return super().relevant and isinstance(self.cuts.cut, CronCut)

    def holds(self, case: Case) -> bool:
        return bool(self.cuts.moved_from(case.run.end))

    def explain(self, case: Case) -> Note:
        days, origins = self.cuts.days, self.cuts.moved_from(case.run.end)
        shut = listed(dict.fromkeys(closure.who for day in origins for closure in days.closures(day)))
        verb = "are" if " and " in shut else "is"
        return self.note(case, f"This run is moved from {_closures(days, origins)}, when {shut} {verb} shut.")

    def steady_until(self, case: Case) -> int:
        # Of several crons, one may name the day itself and another not.
        return case.at + 1 if len(self.settings.kind.crons) > 1 else super().steady_until(case)


class _HoursRule(_CutRule):
    @property
    def relevant(self) -> bool:
        return super().relevant and self.cuts.days.exchange is not None and not isinstance(self.cuts.cut, CronCut)

    @property
    def market(self) -> str:
        return self.cuts.days.exchanges[0].code

    def days_around(self, start: Instant, end: Instant) -> range:
        """A session may begin the evening before its day, or end at the next midnight."""
        zone = self.cuts.days.market_zone
        return range(zone.day(start) - 1, zone.day(end) + 2)


class EarlyClose(_HoursRule):
    code = Code.EARLY_CLOSE

    def _short_days(self, case: Case) -> list[Day]:
        days, run = self.cuts.days, case.run
        short = (day for day in self.days_around(run.start, run.end) if days.kind(day) is DayKind.EARLY_CLOSE)
        return [day for day in short if run.start < self._heart(days.hours(day)) <= run.end]

    def _heart(self, hours: list[Session]) -> Instant:
        """The window that holds the middle of the open time holds most of it. With many steps, it is the last."""
        if isinstance(self.cuts.cut, WhileOpen):
            return hours[-1].closes
        left = sum(closes - opens for opens, closes in hours) // 2
        first = hours[0].closes - hours[0].opens
        return hours[0].opens + left if left <= first else hours[-1].opens + left - first

    def holds(self, case: Case) -> bool:
        return bool(self._short_days(case))

    def explain(self, case: Case) -> Note:
        short, cut = self._short_days(case), self.cuts.cut
        if self.cuts.day_of(case.run.end) != short[-1]:
            follows = f"This run reads {'those short days' if short[1:] else 'that short day'}."
        elif cut.market and not (isinstance(cut, DailyCut) and cut.bell == "open"):
            follows = "The window ends early too."
        else:
            follows = "The run keeps its time."
        closes = [self.when(self.cuts.days.hours(day)[-1].closes) for day in short]
        named = [closes[-1], f"on {len(short) - 1} days before"] if len(short) > _MOST_DAYS_NAMED else closes
        return self.note(case, f"{self.market} closes early, {listed(named)}. {follows}")


class MidSession(_HoursRule):
    code = Code.MID_SESSION

    @property
    def relevant(self) -> bool:
        # Round the clock there is no session to cut, and no time outside one.
        if not super().relevant or self.market in ROUND_THE_CLOCK:
            return False
        return isinstance(cut := self.cuts.cut, DailyCut) and not cut.market and cut.bell == "close"

    def _session(self, case: Case) -> Session | None:
        end = case.run.end
        sessions = (each for day in self.days_around(end, end) for each in self.cuts.days.hours(day))
        return next((each for each in sessions if each.opens < end < each.closes), None)

    def holds(self, case: Case) -> bool:
        return self._session(case) is not None

    def explain(self, case: Case) -> Note:
        session = self._session(case)
        assert session
        opens, closes = (clock_words(self.zone.wall(bell)) for bell in session)
        return self.note(
            case,
            f"The window ends {self.when(case.run.end)}, while {self.market} is open ({opens} to {closes} on that "
            "clock), so one session is split between two runs.",
            "Follow the market's own close, or choose a time after it.",
            close="market",
        )


class ClosedDay(Rule):
    code = Code.CLOSED_DAY
    for_manual_runs = True

    @property
    def relevant(self) -> bool:
        return self.settings.against is not None

    @property
    def _days(self) -> TradingDays:
        assert self.settings.against
        return self.settings.against

    def _day(self, case: Case) -> Day:
        return self.zone.day(case.run.run_after)

    def holds(self, case: Case) -> bool:
        return self._days.kind(self._day(case)) in (DayKind.HOLIDAY, DayKind.DAY_OFF)

    def explain(self, case: Case) -> Note:
        day = self._day(case)
        shut = [closure.who for closure in self._days.closures(day)]
        when = f"{_closures(self._days, [day])}, when {listed(shut)} {'are' if len(shut) > 1 else 'is'} shut"
        fix, changes = ("", {}) if case.manual else self._fix()
        return self.note(case, f"The run is created on {when}.", fix, **changes)

    def _fix(self) -> tuple[str, dict[str, str]]:
        kind, days = self.settings.kind, self.settings.kind.trading_days
        own = days.exchanges if days else ()
        if not (lacking := [each for each in self._days.exchanges if each not in own]):
            if days and any(day not in self._days.open for day in days.open_days):
                return "Leave it out of the extra open days, if it is not worked.", {}
            if kind.delay:
                return "Count the delay in open days, as in T+1 07:00.", {}
            return "Use the exchange's own time zone, or an earlier time.", {}
        names, exchanges = listed(each.code for each in lacking), [*own, *lacking]
        changes = {"exchange": ",".join(each.code for each in exchanges)}
        if exchanges[0].zone_names != [self.zone.name] and "tz" not in self.settings.source.stated:
            changes["tz"] = self.zone.name  # A calendar would bring its own.
        if days:
            return f"Keep to the days when {names} {'are' if len(lacking) > 1 else 'is'} open too.", changes
        choices = "With if-closed, skip drops the run, and before or after moves it to the nearest open day."
        if kind.crons:
            return f"Put the cron on the calendar of {names}. {choices}", changes | {"if_closed": "skip"}
        return f"To keep to open days, use a cron on the calendar of {names}. {choices}", {}

    def steady_until(self, case: Case) -> int:
        run_after = case.run.run_after
        midnight = self.zone.day_start(self._day(case) + 1)
        changes = self.zone.changes(run_after, max(midnight, run_after))
        return case.stretch.count_before(min([midnight, *(change.at for change in changes)]))
