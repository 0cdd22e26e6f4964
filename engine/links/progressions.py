"""Evenly spaced runs as arithmetic progressions, so that a year of minutes is matched as cheaply as a year of days."""

from collections.abc import Iterable, Iterator
from math import gcd
from typing import NamedTuple

from dagwhen.engine.timeline import Timeline
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.timetables.batches import RunBatch

_SHORTEST_PROGRESSION = 6
_MOST_LISTED = 512


class RunProgression(NamedTuple):
    """`size` runs, whose logical dates begin at `first`. Each is created `lag` after its date."""

    first: Instant
    step: int
    size: int
    lag: int

    @property
    def last(self) -> Instant:
        return self.first + (self.size - 1) * self.step

    @property
    def dates(self) -> range:
        return range(self.first, self.last + 1, self.step)

    def between(self, low: Instant | None, high: Instant | None) -> "RunProgression":
        """The runs dated from `low` to `high`, both inclusive. Its size may be 0."""
        begin = 0 if low is None else max(0, -((self.first - low) // self.step))
        stop = self.size if high is None else min(self.size, (high - self.first) // self.step + 1)
        return RunProgression(self.first + begin * self.step, self.step, max(0, stop - begin), self.lag)

    def matching(self, other: "RunProgression", delta: int) -> "RunProgression | None":
        """The runs whose logical date minus `delta` is a logical date of the other progression."""
        begin, common = other.first + delta, gcd(self.step, other.step)
        if (begin - self.first) % common:
            return None
        # Two steps coincide once in each of their least common multiples.
        cycle = other.step // common
        skip = (begin - self.first) // common * pow(self.step // common, -1, cycle) % cycle
        met = RunProgression(
            self.first + skip * self.step, self.step * cycle, (self.size - 1 - skip) // cycle + 1, self.lag
        )
        met = met.between(begin, other.last + delta)
        return met if met.size else None


def progressions_of(timeline: Timeline, first: int, stop: int) -> list[RunProgression]:
    """The runs from position `first` up to `stop`, in order of logical date."""
    return sorted(join_progressions(_pieces(timeline, first, stop)))


def join_progressions(pieces: Iterable[RunProgression]) -> Iterator[RunProgression]:
    """Joins each progression to the one before it, where it continues that one."""
    first = step = size = lag = last = 0
    for date, own_step, own_size, own_lag in pieces:
        gap = date - last
        if size and gap > 0 and own_lag == lag and (size == 1 or gap == step) and (own_size == 1 or gap == own_step):
            step, size = gap, size + own_size
        else:
            if size:
                yield RunProgression(first, step, size, lag)
            first, step, size, lag = date, own_step, own_size, own_lag
        last = first + (size - 1) * step
    if size:
        yield RunProgression(first, step, size, lag)


def _pieces(timeline: Timeline, position: int, stop: int) -> Iterator[RunProgression]:
    while position < stop and (place := timeline.locate(position)):
        batch, index = place
        size = min(timeline.left_in_batch(batch, index, position), stop - position)
        yield from _pieces_in(batch, index, index + size)
        position += size


def _pieces_in(batch: RunBatch, index: int, stop: int) -> Iterator[RunProgression]:
    listed = 1
    while index < stop:
        if progression := _as_progression(batch, index, min(batch.ticks.evenly_spaced_until(index), stop)):
            yield progression
            index, listed = index + progression.size, 1
            continue
        created, dates, _ = batch.columns(index, min(index + listed, stop))
        yield from (RunProgression(date, 1, 1, at - date) for at, date in zip(created, dates, strict=True))
        # The longer the ticks stay uneven, the less often it is worth testing them.
        index, listed = index + len(dates), min(2 * listed, _MOST_LISTED)


def _as_progression(batch: RunBatch, index: int, stop: int) -> RunProgression | None:
    """Evenly spaced ticks give evenly spaced runs, unless something else times them, such as a delay in open days."""
    if stop - index < _SHORTEST_PROGRESSION:
        return None
    one, two, final = (batch.info(at) for at in (index, index + 1, stop - 1))
    date = one.window.start
    progression = RunProgression(date, two.window.start - date, stop - index, one.run_after - date)
    alike = all(info.run_after - info.window.start == progression.lag for info in (two, final))
    return progression if alike and progression.step > 0 and progression.last == final.window.start else None
