"""When in a trading day its window closes."""

from dataclasses import dataclass

from dagwhen.engine.times.instants import HOUR
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.wording import clock_words


@dataclass(frozen=True)
class Close:
    """A time of day or, with `market`, a shift from the exchange's real close."""

    time: int = 18 * HOUR
    market: bool = False

    def __str__(self) -> str:
        if not self.market:
            return clock_words(self.time)
        return f"market{'-' if self.time < 0 else '+'}{Period(abs(self.time))}" if self.time else "market"
