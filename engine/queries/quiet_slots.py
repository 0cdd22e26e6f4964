"""How many DAGs run at each time, and the quietest times of day for a new job."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.history.runs import Outcome
from dagwhen.engine.queries.overview import Overview, OverviewEntry
from dagwhen.engine.queries.run_bars import Edges, RunBar
from dagwhen.engine.settings.run_timing import parse_takes
from dagwhen.engine.text import quoted
from dagwhen.engine.times.formatting import format_time
from dagwhen.engine.times.instants import DAY, HOUR, MINUTE, Instant
from dagwhen.engine.times.zones import Zone

DAYS_SEARCHED = 31  # So that monthly jobs count too.
_STEP = 15 * MINUTE
_STEPS_IN_A_DAY = DAY // _STEP
_LONGEST_JOB = 12 * HOUR


@dataclass(frozen=True, eq=False)
class RunningDags:
    edges: Edges
    counts: Sequence[int]  # The number of DAGs that start a run, or work on one, between each edge and the next.
    bars: Sequence[RunBar]

    def in_column(self, column: int) -> list[RunBar]:
        """The runs that are due, wait or work there."""
        since, until = self.edges[column : column + 2]
        return [
            bar
            for bar in self.bars
            if since <= bar.due < until or since <= bar.started < until or bar.started < since < bar.ended
        ]


def _busy_columns(bar: RunBar, edges: Edges) -> Iterator[int]:
    """The columns in which a run starts or works. Time spent waiting for a sensor does not count."""
    if bar.outcome in (Outcome.MISSED, Outcome.QUEUED):
        return
    if edges[0] <= bar.started < edges[-1]:
        yield bisect_right(edges, bar.started) - 1
    if bar.work_started < bar.ended:
        first, stop = bisect_right(edges, bar.work_started) - 1, bisect_right(edges, bar.ended - 1)
        yield from range(max(first, 0), min(stop, len(edges) - 1))


def running_dags(overview: Overview, entries: Iterable[OverviewEntry], edges: Edges) -> RunningDags:
    counts, bars = [0] * (len(edges) - 1), list[RunBar]()
    for entry in entries:
        bars += (own := overview.bars(entry, edges))
        for column in {column for bar in own for column in _busy_columns(bar, edges)}:
            counts[column] += 1
    return RunningDags(edges, counts, bars)


class QuietSlot(NamedTuple):
    """Times of day. A job is equally quiet anywhere from `since` to `until`, which may be past midnight."""

    since: int
    until: int
    start: int  # The suggested one. It is near the middle, which leaves room for other jobs to run long.
    usual: int  # The most DAGs that run at once beside a job that starts then, on the median day.
    most: int  # And on the busiest day.

    @property
    def cron(self) -> str:
        return f"{self.start % HOUR // MINUTE} {self.start // HOUR} * * *"

    @property
    def period(self) -> str:
        return "all day" if self.since == self.until else f"{format_time(self.since)}–{format_time(self.until)}"

    def next_start(self, zone: Zone, now: Instant) -> Instant:
        starts = (zone.instant((zone.day(now) + days) * DAY + self.start) for days in range(3))
        return next(start for start in starts if start > now)


def parse_job_length(typed: str) -> int:
    if not 0 < (length := parse_takes(typed)) <= _LONGEST_JOB:
        raise InputError(f"{quoted(typed)} is not the length of a daily job. Give up to 12 hours, as in 45m.")
    return length


def load_by_time_of_day(overview: Overview, entries: Iterable[OverviewEntry], zone: Zone) -> list[list[int]]:
    """For each day from tomorrow on, how many DAGs run in each quarter of an hour of the wall clock."""
    first = zone.day(overview.now) + 1
    edges = tuple(range(zone.day_start(first), zone.day_start(first + DAYS_SEARCHED + 1) + 1, _STEP))
    days = [[0] * _STEPS_IN_A_DAY for _ in range(DAYS_SEARCHED + 2)]
    for edge, count in zip(edges, running_dags(overview, entries, edges).counts, strict=False):
        day, step = divmod((zone.wall(edge) - first * DAY) // _STEP, _STEPS_IN_A_DAY)
        days[day][step] = max(days[day][step], count)  # An hour occurs twice when the clocks go back.
    return days[:-1]  # One more than are searched, for a job that runs past midnight.


def quiet_slots(days: Sequence[Sequence[int]], length: int, most: int) -> list[QuietSlot]:
    """The least total load first, then the lowest peak, then the longest slot. No two of them overlap."""
    steps, load = -(-length // _STEP), [count for day in days for count in day]

    def beside(start: int) -> list[list[int]]:
        firsts = range(start, (len(days) - 1) * _STEPS_IN_A_DAY, _STEPS_IN_A_DAY)
        return [load[first : first + steps] for first in firsts]

    loads = {start: beside(start) for start in range(_STEPS_IN_A_DAY)}
    scores = {start: (sum(map(sum, each)), max(map(max, each))) for start, each in loads.items()}
    slots: list[QuietSlot] = []
    while scores and len(slots) < most:
        best = min(scores.values())
        starts = max(_consecutive([start for start, score in scores.items() if score == best]), key=len)
        # Hourly jobs add the same load to every slot, but it is still best not to start together with them.
        start = min(starts, key=lambda at: (sum(day[0] for day in loads[at]), _distance_from_middle(at, starts)))
        peaks, size = [max(day) for day in loads[start]], min(len(starts) + steps - 1, _STEPS_IN_A_DAY)
        since, until = starts[0] * _STEP, (starts[0] + size) * _STEP % DAY
        slots.append(QuietSlot(since, until, start * _STEP, median_low(peaks), max(peaks)))
        for taken in range(starts[0] - steps + 1, starts[0] + size):
            scores.pop(taken % _STEPS_IN_A_DAY, None)
    return slots


def _distance_from_middle(start: int, starts: list[int]) -> int:
    return abs(starts.index(start) - len(starts) // 2)


def _consecutive(steps: list[int]) -> list[list[int]]:
    """Group the sorted steps of a day into consecutive series. One of them may continue past midnight."""
    series: list[list[int]] = []
    for step in steps:
        if series and series[-1][-1] == step - 1:
            series[-1].append(step)
        else:
            series.append([step])
    if len(series) > 1 and series[0][0] == 0 and series[-1][-1] == _STEPS_IN_A_DAY - 1:
        series[-1] += series.pop(0)
    return series
