"""Rules about a business calendar's open days and hours: holidays, weekends and early closes."""

from functools import cached_property

from dagwhen.engine.calendars.business_days import BusinessDays, DayKind, TradingSession
from dagwhen.engine.calendars.exchanges import ROUND_THE_CLOCK
from dagwhen.engine.rules.rule import Note, RunContext, RunRule, Severity
from dagwhen.engine.settings.fields import Reading
from dagwhen.engine.text import listed
from dagwhen.engine.times.formatting import format_day, format_duration, format_time
from dagwhen.engine.times.instants import Day, Instant
from dagwhen.engine.timetables.business_calendar import CalendarTicks

_MOST_DAYS_NAMED = 4


def _describe_closures(days: BusinessDays, closed: list[Day]) -> str:
    def named(day: Day) -> str:
        who = listed(closure.who for closure in days.closures(day)) if len(days.calendars) > 1 else ""
        why = ": ".join(filter(None, (who, days.holiday_name(day))))
        return format_day(day) + (f" ({why})" if why else "")

    rest = len(closed) - _MOST_DAYS_NAMED + 1
    return listed([*map(named, closed[:-rest]), f"{rest} more days"] if rest > 1 else map(named, closed))


class _CalendarRule(RunRule):
    for_manual_runs = True

    @property
    def is_relevant(self) -> bool:
        return self.settings.kind.cutoffs is not None

    @cached_property
    def cutoffs(self) -> CalendarTicks:
        assert self.settings.kind.cutoffs
        return self.settings.kind.cutoffs

    def same_result_until(self, context: RunContext) -> int:
        """Of a day's many runs, only the first and the last can differ from the others."""
        if (day := self.cutoffs.day_of_cutoff(context.run.end)) is None or not context.previous:
            return context.at + 1
        groups = self.cutoffs.of_day(day)
        if context.previous.end < groups[0].base + groups[0].times[0]:
            return context.at + 1
        return context.batch.ticks.count_before(groups[-1].base + groups[-1].times[-1])


class _LongWindowRule(_CalendarRule):
    @property
    def is_relevant(self) -> bool:
        return super().is_relevant and self.settings.kind.reading is not Reading.TRIGGER

    def passed_over(self, context: RunContext) -> range:
        return range(self.cutoffs.day_of(context.run.start) + 1, self.cutoffs.day_of(context.run.end))

    def displaced(self, context: RunContext) -> list[Day]:
        """The days inside the window that would have a cutoff if there were no holidays."""
        days = self.passed_over(context)
        return self.cutoffs.selection.among(self.cutoffs.days.without_holidays, days) if days else []


class HolidayStretch(_LongWindowRule):
    code = "holiday-stretch"
    severity = Severity.INFO
    summary = "A closure stretches the window"
    order_in_run = 5
    marks_unusual_run = True

    def is_triggered(self, context: RunContext) -> bool:
        return bool(self.displaced(context))

    def explain(self, context: RunContext) -> Note:
        days, selection, displaced = self.cutoffs.days, self.cutoffs.selection, self.displaced(context)
        causes = {cause for day in displaced for cause in selection.decided_by(day)}
        closed = sorted(day for day in causes if days.kind(day) is DayKind.HOLIDAY)
        reads = f"this run reads {format_duration(context.run.end - context.run.start)}"
        if closed == displaced:
            at_close = self.cutoffs.cutoff.market_edge == "close"
            missing = "There is no close" if at_close else "No window ends"
            return self.note(context, f"{missing} on {_describe_closures(days, closed)}, so {reads}.")
        usual = listed(map(format_day, displaced[:_MOST_DAYS_NAMED]))
        return self.note(
            context, f"With {_describe_closures(days, closed)} closed, no window ends on {usual}, so {reads}."
        )


class WeekendStretch(_LongWindowRule):
    code = "weekend-stretch"
    severity = Severity.INFO
    summary = "The window spans a weekend"
    order_in_run = 6

    def is_triggered(self, context: RunContext) -> bool:
        days, selection = self.cutoffs.days, self.cutoffs.selection
        skipped = any(
            days.kind(day) is DayKind.DAY_OFF and selection.matches_date(day) for day in self.passed_over(context)
        )
        return skipped and not self.displaced(context)

    def explain(self, context: RunContext) -> Note:
        length = format_duration(context.run.end - context.run.start)
        return self.note(context, f"The window spans the weekend, so this run reads {length}.")


class MovedRun(_CalendarRule):
    code = "moved"
    severity = Severity.INFO
    summary = "A closure moves the run"
    order_in_run = 7
    marks_unusual_run = True
    for_manual_runs = False

    @property
    def is_relevant(self) -> bool:
        return super().is_relevant and self.cutoffs.cutoff.is_cron

    def is_triggered(self, context: RunContext) -> bool:
        return bool(self.cutoffs.moved_from(context.run.end))

    def explain(self, context: RunContext) -> Note:
        days, origins = self.cutoffs.days, self.cutoffs.moved_from(context.run.end)
        shut = listed(dict.fromkeys(closure.who for day in origins for closure in days.closures(day)))
        verb = "are" if " and " in shut else "is"
        return self.note(
            context, f"This run is moved from {_describe_closures(days, origins)}, when {shut} {verb} shut."
        )

    def same_result_until(self, context: RunContext) -> int:
        # Of several crons, one may name the day itself and another not.
        return context.at + 1 if len(self.settings.kind.crons) > 1 else super().same_result_until(context)


class _MarketHoursRule(_CalendarRule):
    @property
    def is_relevant(self) -> bool:
        return super().is_relevant and self.cutoffs.days.exchange is not None and not self.cutoffs.cutoff.is_cron

    @property
    def market(self) -> str:
        return self.cutoffs.days.exchanges[0].code

    def days_around(self, start: Instant, end: Instant) -> range:
        """A session may begin the evening before its day, or end at the next midnight."""
        zone = self.cutoffs.days.market_zone
        return range(zone.day(start) - 1, zone.day(end) + 2)


class EarlyClose(_MarketHoursRule):
    code = "early-close"
    severity = Severity.INFO
    summary = "The market closes early"
    order_in_run = 8
    marks_unusual_run = True

    def _short_days(self, context: RunContext) -> list[Day]:
        days, run = self.cutoffs.days, context.run
        short = (day for day in self.days_around(run.start, run.end) if days.kind(day) is DayKind.EARLY_CLOSE)
        return [day for day in short if run.start < self._deciding_instant(days.hours(day)) <= run.end]

    def _deciding_instant(self, hours: list[TradingSession]) -> Instant:
        """A short day belongs to the window that holds the middle of its open time, or to the day's last window."""
        if self.cutoffs.cutoff.is_intraday:
            return hours[-1].closes
        left = sum(closes - opens for opens, closes in hours) // 2
        first = hours[0].closes - hours[0].opens
        return hours[0].opens + left if left <= first else hours[-1].opens + left - first

    def is_triggered(self, context: RunContext) -> bool:
        return bool(self._short_days(context))

    def explain(self, context: RunContext) -> Note:
        short, cutoff = self._short_days(context), self.cutoffs.cutoff
        if self.cutoffs.day_of(context.run.end) != short[-1]:
            follows = f"This run reads {'those short days' if short[1:] else 'that short day'}."
        elif cutoff.market and cutoff.market_edge != "open":
            follows = "The window ends early too."
        else:
            follows = "The run keeps its time."
        closes = [self.when(self.cutoffs.days.hours(day)[-1].closes) for day in short]
        named = [closes[-1], f"on {len(short) - 1} days before"] if len(short) > _MOST_DAYS_NAMED else closes
        return self.note(context, f"{self.market} closes early, {listed(named)}. {follows}")


class MidSession(_MarketHoursRule):
    code = "mid-session"
    severity = Severity.WARNING
    summary = "The window ends while the market is open"
    order_in_run = 10

    @property
    def is_relevant(self) -> bool:
        # On a 24-hour market every possible cutoff is during a session.
        if not super().is_relevant or self.market in ROUND_THE_CLOCK:
            return False
        return not self.cutoffs.cutoff.market and self.cutoffs.cutoff.market_edge == "close"

    def _session(self, context: RunContext) -> TradingSession | None:
        end = context.run.end
        sessions = (each for day in self.days_around(end, end) for each in self.cutoffs.days.hours(day))
        return next((each for each in sessions if each.opens < end < each.closes), None)

    def is_triggered(self, context: RunContext) -> bool:
        return self._session(context) is not None

    def explain(self, context: RunContext) -> Note:
        session = self._session(context)
        assert session
        opens, closes = (format_time(self.zone.wall(edge)) for edge in session)
        return self.note(
            context,
            f"The window ends {self.when(context.run.end)}, while {self.market} is open ({opens} to {closes} on that "
            "clock), so one session is split between two runs.",
            "Follow the market's own close, or choose a time after it.",
            close="market",
        )


class ClosedDay(RunRule):
    code = "closed-day"
    severity = Severity.WARNING
    summary = "A run falls on a day when the market is shut"
    order_in_run = 11
    marks_unusual_run = True
    worse_when_more_frequent = True
    for_manual_runs = True

    @property
    def is_relevant(self) -> bool:
        return self.settings.against is not None

    @property
    def _days(self) -> BusinessDays:
        assert self.settings.against
        return self.settings.against

    def _day(self, context: RunContext) -> Day:
        return self.zone.day(context.run.run_after)

    def is_triggered(self, context: RunContext) -> bool:
        return self._days.kind(self._day(context)) in (DayKind.HOLIDAY, DayKind.DAY_OFF)

    def explain(self, context: RunContext) -> Note:
        day = self._day(context)
        shut = [closure.who for closure in self._days.closures(day)]
        when = f"{_describe_closures(self._days, [day])}, when {listed(shut)} {'are' if len(shut) > 1 else 'is'} shut"
        fix, changes = ("", {}) if context.manual else self._fix()
        return self.note(context, f"The run is created on {when}.", fix, **changes)

    def _fix(self) -> tuple[str, dict[str, str]]:
        kind, days = self.settings.kind, self.settings.kind.business_days
        own = days.exchanges if days else ()
        if not (lacking := [each for each in self._days.exchanges if each not in own]):
            if days and any(day not in self._days.open for day in days.open_days):
                return "Leave it out of the extra open days, if it is not worked.", {}
            if kind.delay:
                return "Count the delay in open days, as in T+1 07:00.", {}
            return "Use the exchange's own time zone, or an earlier time.", {}
        names, exchanges = listed(each.code for each in lacking), [*own, *lacking]
        changes = {"exchange": ",".join(each.code for each in exchanges)}
        if exchanges[0].zone_names != [self.zone.name] and "tz" not in self.settings.spec.stated:
            changes["tz"] = self.zone.name  # A calendar would bring its own.
        if days:
            return f"Keep to the days when {names} {'are' if len(lacking) > 1 else 'is'} open too.", changes
        choices = "With if-closed, skip drops the run, and before or after moves it to the nearest open day."
        if kind.crons:
            return f"Put the cron on the calendar of {names}. {choices}", changes | {"if_closed": "skip"}
        return f"To keep to open days, use a cron on the calendar of {names}. {choices}", {}

    def same_result_until(self, context: RunContext) -> int:
        run_after = context.run.run_after
        midnight = self.zone.day_start(self._day(context) + 1)
        changes = self.zone.changes(run_after, max(midnight, run_after))
        return context.batch.count_before(min([midnight, *(change.at for change in changes)]))
