"""Ticks: the instants that a cron or a fixed period names, stepped as Airflow steps them."""

from abc import ABC, abstractmethod
from bisect import bisect_right

from dagwhen.engine.cron.description import describe_cron, ever_fires
from dagwhen.engine.cron.expression import YEAR_FIELD, Cron
from dagwhen.engine.cron.wall_clock import wall_ticks
from dagwhen.engine.releases import NEWEST, Release
from dagwhen.engine.text import quoted
from dagwhen.engine.times.formatting import format_day
from dagwhen.engine.times.instants import DAY, EPOCH, HORIZON, Instant, WallTime, first_day_of_year, year_of
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.zones import Zone
from dagwhen.engine.timetables.base import TimetableError
from dagwhen.engine.timetables.batches import GroupedTicks, ListedTicks, TickSequence

CLOCK_CHANGE_FIX = "Run it in UTC, or use the trigger reading, which does not stall."


class Ticks(ABC):
    """A series of instants. Subclasses provide `after` and `before`; the rest mirrors what Airflow builds on those."""

    @property
    @abstractmethod
    def description(self) -> str:
        """A phrase such as 'at 06:00 every day'."""

    @abstractmethod
    def after(self, instant: Instant) -> Instant: ...

    @abstractmethod
    def before(self, instant: Instant) -> Instant: ...

    def at_or_after(self, instant: Instant) -> Instant:
        # Airflow recognises a tick by stepping forward and back again, which can go wrong at a clock change.
        following = self.after(instant)
        return instant if self.before(following) == instant else following

    def at_or_before(self, instant: Instant) -> Instant:
        preceding = self.before(instant)
        return instant if self.after(preceding) == instant else preceding

    def first_from(self, earliest: Instant, reached: Instant | None) -> Instant:
        """The first tick that the start date allows. `reached` is a tick that the timetable has already reached."""
        return self.at_or_after(earliest)

    def last_complete_start(self, now: Instant, earliest: Instant | None) -> Instant:
        """The start of the latest window that has ended by `now`. With catchup off, Airflow skips to it."""
        preceding = self.before(now)
        following = self.after(preceding)
        if following < now:
            raise TimetableError(
                "a clock change makes the timetable fail while it looks for the latest window", CLOCK_CHANGE_FIX
            )
        return preceding if following == now else self.before(preceding)

    def regular_ticks_after(self, tick: Instant) -> TickSequence | None:
        """Optional fast path: the ticks after `tick`, for as long as `after` and `before` undo each other."""
        return None

    def origin(self, start: Instant | None, anchor: Instant) -> Instant:
        return EPOCH if start is None else start


class CronTicks(Ticks):
    """A cron in a time zone, including Airflow's behaviour at clock changes."""

    def __init__(self, cron: Cron, zone: Zone) -> None:
        self.cron = cron
        self.zone = zone
        self.wall = wall_ticks(cron)

    @property
    def description(self) -> str:
        return f"{describe_cron(self.cron)} ({self.zone.name})"

    def after(self, instant: Instant) -> Instant:
        wall = self.zone.wall(instant)
        if (tick := self.wall.after(wall)) is None:
            raise self._no_tick("after", wall)
        return self._to_instant(tick, instant - wall)

    def before(self, instant: Instant) -> Instant:
        wall = self.zone.wall(instant)
        if (tick := self.wall.before(wall)) is None:
            raise self._no_tick("before", wall)
        return self._to_instant(tick, instant - wall)

    def _to_instant(self, tick: WallTime, to_utc: int) -> Instant:
        # With `*` for the hour Airflow keeps the offset that it started from, even across days.
        return tick + to_utc if self.cron.every_hour else self.zone.instant(tick)

    def _no_tick(self, side: str, wall: WallTime) -> TimetableError:
        text = quoted(self.cron.text)
        if not ever_fires(self.cron):
            return TimetableError(f"no date ever matches {text}", "Correct its day fields.", permanent=True)
        return TimetableError(
            f"the timetable fails, as no date {side} {format_day(wall // DAY)} matches {text}",
            "Drop the year field, and give the DAG a start date and an end date.",
            permanent=side == "after",
        )

    def regular_ticks_after(self, tick: Instant) -> TickSequence | None:
        offset = self.zone.offset(tick)
        wall = tick + offset
        previous = self.wall.before(wall)
        if previous is None or self.wall.after(previous) != wall or self.zone.changes(previous - offset, tick):
            return None
        stop = regular_until(self.zone, tick, skips_first_pass=not self.cron.every_hour)
        return GroupedTicks.alike(self.wall.midnights(year_of(wall), offset), self.wall.times).part(tick, stop)

    def origin(self, start: Instant | None, anchor: Instant) -> Instant:
        if start is None and self.cron.restricts(YEAR_FIELD):
            # Airflow steps back from the first tick, and raises if there is no earlier one.
            return self.zone.instant(self.wall.after(EPOCH) or EPOCH) + 1
        return super().origin(start, anchor)


def regular_until(zone: Zone, instant: Instant, *, skips_first_pass: bool) -> Instant:
    """The next clock change or the end of the local year, whichever comes first.

    When the clocks go back, a cron with fixed hours is irregular from the first occurrence of the repeated time.
    """
    offset = zone.offset(instant)
    year_end = first_day_of_year(year_of(instant + offset) + 1) * DAY - offset
    for change in zone.changes(instant, year_end + DAY):
        return min(year_end, change.at + (min(change.shift, 0) if skips_first_pass else 0))
    return year_end


class PeriodTicks(Ticks):
    """A fixed period. Any instant can be a tick, so the series depends on where its first tick falls."""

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
            # Airflow rounds down to a whole number of periods since 1970, not since the start date.
            years, months = divmod(self.period.months, 12)
            return self.before(now - now % ((years * 365 + months * 30) * DAY + self.period.elapsed))
        if earliest is None or earliest > now:
            return self.before(now if earliest is None else earliest)
        # Step month by month, because a short month moves every later tick to an earlier day.
        grid = self._month_grids.setdefault(earliest, [earliest])
        while grid[-1] <= now:
            grid.append(self.after(grid[-1]))
        return self.before(grid[bisect_right(grid, now) - 1])

    def regular_ticks_after(self, tick: Instant) -> TickSequence | None:
        step = self.period.elapsed
        return None if self.period.months else ListedTicks(range(tick + step, HORIZON, step))

    def origin(self, start: Instant | None, anchor: Instant) -> Instant:
        if start is not None:
            return start
        periods = (anchor - EPOCH) // self.period.max_length
        return Period(self.period.elapsed * periods, self.period.months * periods).before(anchor)
