"""A fixed period. Any instant can be a tick, so the ticks hang on wherever the first one falls."""

from bisect import bisect_right

from dagwhen.engine.releases import NEWEST, Release
from dagwhen.engine.times.instants import DAWN, DAY, HORIZON, Instant
from dagwhen.engine.times.periods import Period
from dagwhen.engine.timetables.tick_rows import ListedTicks, TickRow
from dagwhen.engine.timetables.ticks.base import Ticks


class PeriodTicks(Ticks):
    def __init__(self, period: Period, release: Release = NEWEST) -> None:
        self.period = period
        self._release = release
        self._month_grids: dict[Instant, list[Instant]] = {}

    @property
    def description(self) -> str:
        words = self.period.words
        return f"every {words.removeprefix('1 ') if len(self.period.parts()) == 1 else words}"

    def after(self, instant: Instant) -> Instant:
        return self.period.after(instant)

    def before(self, instant: Instant) -> Instant:
        return self.period.before(instant)

    def at_or_after(self, instant: Instant) -> Instant:
        return instant

    def at_or_before(self, instant: Instant) -> Instant:
        return instant

    def last_complete_start(self, now: Instant, earliest: Instant | None) -> Instant:
        if not self.period.months or self._release.counts_months_as_30_days:
            # Airflow rounds on a grid that starts in 1970, not at the start date.
            years, months = divmod(self.period.months, 12)
            return self.before(now - now % ((years * 365 + months * 30) * DAY + self.period.elapsed))
        if earliest is None or earliest > now:
            return self.before(now if earliest is None else earliest)
        # Months are walked one by one, because a short month pulls every later tick back.
        grid = self._month_grids.setdefault(earliest, [earliest])
        while grid[-1] <= now:
            grid.append(self.after(grid[-1]))
        return self.before(grid[bisect_right(grid, now) - 1])

    def plain_after(self, tick: Instant) -> TickRow | None:
        step = self.period.elapsed
        return None if self.period.months else ListedTicks(range(tick + step, HORIZON, step))

    def origin(self, start: Instant | None, anchor: Instant) -> Instant:
        if start is not None:
            return start
        periods = (anchor - DAWN) // self.period.roughly
        return Period(self.period.elapsed * periods, self.period.months * periods).before(anchor)
