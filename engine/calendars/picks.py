"""Which of the open days a schedule takes."""

from dagwhen.engine.calendars.day_sets import DaySet
from dagwhen.engine.calendars.trading_days import TradingDays
from dagwhen.engine.times.instants import Day


class Pick:
    """Takes every open day. A subclass takes fewer."""

    def among(self, open_days: DaySet, span: range) -> list[Day]:
        """Those in `span`, in order."""
        return open_days.within(span)

    def asks_for(self, day: Day) -> bool:
        """Whether this day would be taken for its date alone, were it open."""
        return True

    def decided_by(self, day: Day) -> range:
        """The days whose closing can change whether this one is taken."""
        return range(day, day + 1)

    def words(self, days: TradingDays) -> str:
        return f"each {days.noun}{days.small_print()}"
