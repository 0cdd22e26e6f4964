"""A cron on a business calendar. The cron determines both the open days that get runs, and their cutoffs."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from enum import StrEnum

from dagwhen.engine.calendars.business_days import BusinessDays
from dagwhen.engine.calendars.cutoffs import Cutoff, CutoffTimes
from dagwhen.engine.calendars.day_selection import DaySelection
from dagwhen.engine.calendars.holiday_calendar import DaySet
from dagwhen.engine.cron.description import describe_cron
from dagwhen.engine.cron.expression import Cron
from dagwhen.engine.cron.wall_clock import WallClockTicks, wall_ticks
from dagwhen.engine.times.instants import DAY, Day, Instant, year_of
from dagwhen.engine.times.zones import Zone


class IfClosed(StrEnum):
    SKIP = "skip"
    BEFORE = "before"
    AFTER = "after"


class CronDaySelection(DaySelection):
    """The open days on which a cron fires, or to which its ticks are moved."""

    def __init__(self, crons: Sequence[Cron], if_closed: IfClosed) -> None:
        self.crons = crons
        self.if_closed = if_closed
        self.walls = [wall_ticks(cron) for cron in crons]

    def among(self, open_days: DaySet, span: range) -> list[Day]:
        if not (days := open_days.within(span)):
            return []
        reach = range(self.source_days(open_days, days[0]).start, self.source_days(open_days, days[-1]).stop)
        firing = {day for wall in self.walls for day in firing_days(wall, reach)}
        if self.if_closed is IfClosed.SKIP:
            return [day for day in days if day in firing]
        nearest = open_days.on_or_before if self.if_closed is IfClosed.BEFORE else open_days.on_or_after
        targets = set(map(nearest, firing))
        return [day for day in days if day in targets]

    def source_days(self, open_days: DaySet, day: Day) -> range:
        """An open day, together with the closed days whose ticks move to it."""
        if self.if_closed is IfClosed.BEFORE:
            return range(day, open_days.on_or_after(day + 1) or open_days.known.stop)
        if self.if_closed is IfClosed.AFTER:
            previous = open_days.on_or_before(day - 1)
            return range(open_days.known.start if previous is None else previous + 1, day + 1)
        return range(day, day + 1)

    def matches_date(self, day: Day) -> bool:
        return any(firing_days(wall, range(day, day + 1)) for wall in self.walls)

    def words(self, days: BusinessDays) -> str:
        if self.if_closed is IfClosed.SKIP:
            return f"keeping to {days.noun}s{days.qualifier()}"
        nearest = f"last {days.noun} before it" if self.if_closed is IfClosed.BEFORE else f"next {days.noun}"
        return f"or if that day is closed, on the {nearest}{days.qualifier(counting=True)}"


class CronCutoff(Cutoff):
    """The times of the ticks that fall on a day or move to it. Ticks at the same instant are merged."""

    is_cron = True

    def __init__(self, cron_days: CronDaySelection) -> None:
        self._cron_days = cron_days
        self._times: dict[tuple[WallClockTicks, ...], list[int]] = {}

    def of(self, day: Day, days: BusinessDays, zone: Zone) -> list[CutoffTimes]:
        walls = tuple(self._cron_days.walls)
        if len(walls) > 1:
            source_days = self._cron_days.source_days(days.open, day)
            walls = tuple(wall for wall in walls if firing_days(wall, source_days))
        if (offset := _offset_all_day(zone, day)) is not None:
            if walls not in self._times:
                self._times[walls] = sorted({time for wall in walls for time in wall.times})
            return [CutoffTimes(day * DAY - offset, self._times[walls])]
        return [CutoffTimes.at({instant for wall in walls for instant in _instants(wall, day, zone)})]

    def origins(self, instant: Instant, day: Day, days: BusinessDays, zone: Zone) -> list[Day]:
        """The days whose ticks became the cutoff at `instant` on `day`."""
        walls, source_days = self._cron_days.walls, self._cron_days.source_days(days.open, day)
        if len(walls) > 1:
            walls = [wall for wall in walls if instant in _instants(wall, day, zone)]
        return sorted({origin for wall in walls for origin in firing_days(wall, source_days)})

    def words(self, which_days: str, zone: Zone) -> str:
        return f"{'; and '.join(map(describe_cron, self._cron_days.crons))} ({zone.name}), {which_days}"

    def serialize(self) -> dict[str, str]:
        return {
            "cron": "; ".join(cron.text for cron in self._cron_days.crons),
            "if_closed": self._cron_days.if_closed.value,
        }


def firing_days(wall: WallClockTicks, span: range) -> list[Day]:
    years = map(wall.days, range(year_of(span.start * DAY), year_of(span[-1] * DAY) + 1))
    return [day for days in years for day in days[bisect_left(days, span.start) : bisect_left(days, span.stop)]]


def _offset_all_day(zone: Zone, day: Day) -> int | None:
    if (offset := zone.steady_offset(day)) is not None:
        return offset
    offsets = {wall - instant for wall in (day * DAY, (day + 1) * DAY - 1) for instant in zone.candidate_instants(wall)}
    return offsets.pop() if len(offsets) == 1 else None


def _instants(wall: WallClockTicks, day: Day, zone: Zone) -> Iterator[Instant]:
    """As in Airflow, a skipped time moves forward, and a repeated time runs twice only if the hour field is `*`."""
    for time in wall.times:
        first, second = zone.candidate_instants(day * DAY + time)
        yield from (first, second) if wall.cron.every_hour and first < second else (max(first, second),)
