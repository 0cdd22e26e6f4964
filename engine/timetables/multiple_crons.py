"""Several crons on one DAG: Airflow's MultipleCronTriggerTimetable."""

from collections.abc import Sequence

from dagwhen.engine.cron.description import describe_cron
from dagwhen.engine.cron.expression import YEAR_FIELD, Cron
from dagwhen.engine.times.instants import DAY, Day, Instant, WallTime, year_of
from dagwhen.engine.times.periods import NO_TIME, Period
from dagwhen.engine.times.zones import Zone
from dagwhen.engine.timetables.base import Timetable
from dagwhen.engine.timetables.batches import GroupedTicks, RunBatch
from dagwhen.engine.timetables.readings import TriggerTimetable
from dagwhen.engine.timetables.run_info import Restriction, RunInfo, Window
from dagwhen.engine.timetables.ticks import CronTicks, regular_until


class MultipleCronTimetable(Timetable):
    def __init__(
        self, crons: Sequence[Cron], zone: Zone, interval: Period = NO_TIME, run_immediately: bool | Period = False
    ) -> None:
        self._zone = zone
        self._interval = interval
        self._ticks = [CronTicks(cron, zone) for cron in crons]
        self._triggers = [TriggerTimetable(ticks, interval, run_immediately) for ticks in self._ticks]
        self._times_cache: dict[object, list[int]] = {}

    @property
    def description(self) -> str:
        crons = "; and ".join(describe_cron(ticks.cron) for ticks in self._ticks)
        return f"Runs {crons} ({self._zone.name}). {self._triggers[0].window_description}"

    def next_dagrun_info(
        self, last_automated_data_interval: Window | None, restriction: Restriction, now: Instant
    ) -> RunInfo | None:
        last = last_automated_data_interval
        candidates = [info for each in self._triggers if (info := each.next_dagrun_info(last, restriction, now))]
        # With catchup off, Airflow takes the latest logical date that has passed. An interval puts
        # the logical dates of future runs in the past, so a later cron can displace an earlier one.
        if not restriction.catchup and (passed := [info for info in candidates if info.window.start <= now]):
            return max(passed, key=lambda info: info.window.start)
        return min(candidates, key=lambda info: info.window.start, default=None)

    def infer_manual_data_interval(self, run_after: Instant) -> Window:
        return self._triggers[0].infer_manual_data_interval(run_after)

    def next_batch(self, last: Window, restriction: Restriction) -> RunBatch | None:
        tick = last.end
        offset = self._zone.offset(tick)
        stop = self._regular_until(tick, restriction)
        if stop <= tick:
            return None
        wall = tick + offset
        firing: dict[Day, tuple[int, ...]] = {}
        for index, ticks in enumerate(self._ticks):
            for day in ticks.wall.days(year_of(wall)):
                if wall // DAY <= day <= (stop + offset) // DAY:
                    firing[day] = (*firing.get(day, ()), index)
        if self._interval and not restriction.catchup:
            times_by_day = self._surviving_times(firing, wall)
        else:
            times_by_day = {day: self._merged_times(firing[day]) for day in sorted(firing)}
        row = GroupedTicks.daily(times_by_day, list(times_by_day.values()), offset).part(tick, stop)
        return self._triggers[0].batch_for(row, last, restriction)

    def _regular_until(self, tick: Instant, restriction: Restriction) -> Instant:
        """How far after `tick` the next tick of each cron is simply its next one on the wall clock."""
        zone, wall = self._zone, self._zone.wall(tick)
        if any(tick < change.at + change.shift for change in zone.changes(tick - 2 * DAY, tick)):
            return tick  # A skipped tick has been moved forward, and may still lie ahead.
        stop = regular_until(zone, tick, skips_first_pass=True)
        if not restriction.catchup and self._interval:
            if self._interval.months:
                return tick
            # Ticks within one interval of each other compete, and those after the end date are excluded.
            for change in zone.changes(tick, stop + self._interval.elapsed + DAY):
                stop = min(stop, change.at - abs(change.shift) - self._interval.elapsed)
            if restriction.latest is not None:
                stop = min(stop, restriction.latest - self._interval.elapsed)
        for ticks in self._ticks:
            if ticks.cron.restricts(YEAR_FIELD):
                # One cron that runs out of ticks stalls them all.
                final = ticks.wall.before(stop + wall - tick)
                if final is None or ticks.wall.after(final) is None:
                    stop = tick if final is None else min(stop, final + tick - wall)
            if stop > tick and not restriction.catchup and restriction.earliest is not None:
                following = ticks.after(tick)
                if ticks.at_or_after(restriction.earliest) > following:
                    stop = min(stop, following - self._interval.elapsed)
        return stop

    def _merged_times(self, crons: tuple[int, ...]) -> list[int]:
        if crons not in self._times_cache:
            self._times_cache[crons] = sorted({time for at in crons for time in self._ticks[at].wall.times})
        return self._times_cache[crons]

    def _surviving_times(self, firing: dict[Day, tuple[int, ...]], wall: WallTime) -> dict[Day, list[int]]:
        """The times on each day that no other cron displaces. Days that start in the same state share one list."""
        times_by_day: dict[Day, list[int]] = {}
        while (first := self._chosen_after(wall)) is not None and (day := first // DAY) in firing:
            midnight = day * DAY
            coming = (ticks.wall.after(midnight + DAY - 1) for ticks in self._ticks)
            reach = midnight + DAY + self._interval.elapsed
            competing = tuple(tick - midnight for tick in coming if tick is not None and tick <= reach)
            key = (first - midnight, firing[day], competing)
            if key not in self._times_cache:
                times = [first - midnight]
                while (tick := self._chosen_after(midnight + times[-1])) and tick < midnight + DAY:
                    times.append(tick - midnight)
                self._times_cache[key] = times
            times_by_day[day] = self._times_cache[key]
            wall = midnight + times_by_day[day][-1]
        return times_by_day

    def _chosen_after(self, wall: WallTime) -> WallTime | None:
        """The tick that Airflow picks after `wall`."""
        coming = [tick for ticks in self._ticks if (tick := ticks.wall.after(wall)) is not None]
        in_reach = [tick for tick in coming if tick <= wall + self._interval.elapsed]
        return max(in_reach) if in_reach else min(coming, default=None)
