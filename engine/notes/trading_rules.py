"""Notes that come from trading days."""

from dagwhen.engine.calendars.close import Close
from dagwhen.engine.calendars.trading_days import DayKind, TradingDays
from dagwhen.engine.lazy import lazy
from dagwhen.engine.notes.codes import Code, Note
from dagwhen.engine.notes.rule import Case, Rule
from dagwhen.engine.text import listed
from dagwhen.engine.times.instants import Day
from dagwhen.engine.times.wording import day_words, length_words
from dagwhen.engine.timetables.ticks.closes import CloseTicks

_MOST_DAYS_NAMED = 4


def _closures(days: TradingDays, closed: list[Day]) -> str:
    named = [day_words(day) + (f" ({name})" if (name := days.holiday_name(day)) else "") for day in closed]
    if len(named) > _MOST_DAYS_NAMED:
        named[_MOST_DAYS_NAMED - 1 :] = [f"{len(named) - _MOST_DAYS_NAMED + 1} more days"]
    return listed(named)


class _CloseRule(Rule):
    for_manual_runs = True

    @property
    def relevant(self) -> bool:
        return self.settings.kind.trading_days is not None

    @lazy
    def closes(self) -> CloseTicks:
        assert self.settings.kind.trading_days
        return CloseTicks(self.settings.kind.trading_days, self.settings.kind.close, self.zone)

    def spanned(self, case: Case, kind: DayKind) -> list[Day]:
        """The days of this kind that the window passes over without a close."""
        first, last = self.closes.trading_day(case.run.start), self.closes.trading_day(case.run.end)
        return [day for day in range(first + 1, last) if self.closes.days.kind(day) is kind]


class HolidayStretch(_CloseRule):
    code = Code.HOLIDAY_STRETCH

    def holds(self, case: Case) -> bool:
        return bool(self.spanned(case, DayKind.HOLIDAY))

    def explain(self, case: Case) -> Note:
        closed = _closures(self.closes.days, self.spanned(case, DayKind.HOLIDAY))
        length = length_words(case.run.end - case.run.start)
        return self.note(case, f"There is no close on {closed}, so this run reads {length}.")


class WeekendStretch(_CloseRule):
    code = Code.WEEKEND_STRETCH

    def holds(self, case: Case) -> bool:
        return bool(self.spanned(case, DayKind.DAY_OFF)) and not self.spanned(case, DayKind.HOLIDAY)

    def explain(self, case: Case) -> Note:
        length = length_words(case.run.end - case.run.start)
        return self.note(case, f"The window spans the weekend, so this run reads {length}.")


class EarlyClose(_CloseRule):
    code = Code.EARLY_CLOSE

    def holds(self, case: Case) -> bool:
        return self.closes.days.kind(self.closes.trading_day(case.run.end)) is DayKind.EARLY_CLOSE

    def explain(self, case: Case) -> Note:
        days = self.closes.days
        real = CloseTicks(days, Close(0, market=True), self.zone).close_of(self.closes.trading_day(case.run.end))
        follows = "The window ends early too." if self.settings.kind.close.market else "The run keeps its time."
        return self.note(case, f"{days.label} closes early, {self.when(real)}. {follows}")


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
        label = self._days.label
        return self.note(
            case,
            f"The run is created on {_closures(self._days, [self._day(case)])}, when {label} is shut.",
            f"To run on trading days only, use trading close with the exchange {label}.",
        )

    def steady_until(self, case: Case) -> int:
        run_after = case.run.run_after
        midnight = self.zone.day_start(self._day(case) + 1)
        changes = self.zone.changes(run_after, max(midnight, run_after))
        return case.stretch.count_before(min([midnight, *(change.at for change in changes)]))
