"""A cron in a time zone, stepped across clock changes as Airflow steps it."""

from dagwhen.engine.cron.english import describe_cron, ever_fires
from dagwhen.engine.cron.expression import YEAR_FIELD, Cron
from dagwhen.engine.cron.wall_ticks import wall_ticks
from dagwhen.engine.text import quoted
from dagwhen.engine.times.instants import DAWN, DAY, Instant, Wall, new_year, year_of
from dagwhen.engine.times.wording import day_words
from dagwhen.engine.times.zones import Zone
from dagwhen.engine.timetables.protocol import Stalled
from dagwhen.engine.timetables.tick_rows import GroupedTicks, TickRow
from dagwhen.engine.timetables.ticks.base import Ticks


class CronTicks(Ticks):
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
        return self._place(tick, instant - wall)

    def before(self, instant: Instant) -> Instant:
        wall = self.zone.wall(instant)
        if (tick := self.wall.before(wall)) is None:
            raise self._no_tick("before", wall)
        return self._place(tick, instant - wall)

    def _place(self, tick: Wall, to_utc: int) -> Instant:
        # With `*` for the hour Airflow keeps the offset that it started from, even across days.
        return tick + to_utc if self.cron.every_hour else self.zone.instant(tick)

    def _no_tick(self, side: str, wall: Wall) -> Stalled:
        text = quoted(self.cron.text)
        if not ever_fires(self.cron):
            return Stalled(f"no date ever matches {text}", "Correct its day fields.", for_good=True)
        return Stalled(
            f"the timetable fails, as no date {side} {day_words(wall // DAY)} matches {text}",
            "Drop the year field, and give the DAG a start date and an end date.",
            for_good=side == "after",
        )

    def plain_after(self, tick: Instant) -> TickRow | None:
        offset = self.zone.offset(tick)
        wall = tick + offset
        previous = self.wall.before(wall)
        if previous is None or self.wall.after(previous) != wall or self.zone.changes(previous - offset, tick):
            return None
        stop = steady_until(self.zone, tick, skips_first_pass=not self.cron.every_hour)
        return GroupedTicks.alike(self.wall.midnights(year_of(wall), offset), self.wall.times).part(tick, stop)

    def origin(self, start: Instant | None, anchor: Instant) -> Instant:
        if start is None and self.cron.restricts(YEAR_FIELD):
            # Airflow looks back from the first tick, and raises where there is nothing to find.
            return self.zone.instant(self.wall.after(DAWN) or DAWN) + 1
        return super().origin(start, anchor)


def steady_until(zone: Zone, instant: Instant, *, skips_first_pass: bool) -> Instant:
    """The next clock change or the end of the local year, whichever comes first.

    Where the clocks go back, a cron with set hours is irregular from the first pass of the repeated time.
    """
    offset = zone.offset(instant)
    year_end = new_year(year_of(instant + offset) + 1) * DAY - offset
    for change in zone.changes(instant, year_end + DAY):
        return min(year_end, change.at + (min(change.shift, 0) if skips_first_pass else 0))
    return year_end
