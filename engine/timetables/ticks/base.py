"""Ticks say when. The defaults are the arithmetic that Airflow builds on a next and a previous tick."""

from abc import ABC, abstractmethod

from dagwhen.engine.times.instants import DAWN, Instant
from dagwhen.engine.timetables.protocol import Stalled
from dagwhen.engine.timetables.tick_rows import TickRow

CLOCK_CHANGE_FIX = "Run it in UTC, or use the trigger reading, which does not stall."


class Ticks(ABC):
    @property
    @abstractmethod
    def description(self) -> str:
        """A phrase such as 'at 06:00 every day'."""

    @abstractmethod
    def after(self, instant: Instant) -> Instant: ...

    @abstractmethod
    def before(self, instant: Instant) -> Instant: ...

    def at_or_after(self, instant: Instant) -> Instant:
        # Airflow tells a tick by stepping off it and back, which a clock change can fool.
        following = self.after(instant)
        return instant if self.before(following) == instant else following

    def at_or_before(self, instant: Instant) -> Instant:
        preceding = self.before(instant)
        return instant if self.after(preceding) == instant else preceding

    def first_from(self, earliest: Instant, reached: Instant | None) -> Instant:
        """The first tick that the start date allows, for a timetable that has already `reached` a tick."""
        return self.at_or_after(earliest)

    def last_complete_start(self, now: Instant, earliest: Instant | None) -> Instant:
        """Where the latest window that has closed by `now` opens: what catchup off skips to."""
        preceding = self.before(now)
        following = self.after(preceding)
        if following < now:
            raise Stalled(
                "a clock change makes the timetable fail while it looks for the latest window", CLOCK_CHANGE_FIX
            )
        return preceding if following == now else self.before(preceding)

    def plain_after(self, tick: Instant) -> TickRow | None:
        """Optional: ticks that follow `tick`, as far as `after` and `before` undo each other."""
        return None

    def origin(self, start: Instant | None, anchor: Instant) -> Instant:
        return DAWN if start is None else start
