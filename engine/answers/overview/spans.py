"""What happens between some edges in time: how many runs are created, and what each waits for."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from dagwhen.engine.answers.overview.entry import Entry
from dagwhen.engine.answers.overview.overview import Overview
from dagwhen.engine.errors import InputError
from dagwhen.engine.links.graph import DagLink
from dagwhen.engine.timeline.timeline import Run, Timeline
from dagwhen.engine.times.instants import Instant

Edges = tuple[Instant, ...]


class PileUp(NamedTuple):
    edges: Edges
    counts: tuple[int, ...]  # The runs that are created from each edge up to the next.


class Wait(NamedTuple):
    """One run's, for one sensor."""

    created: Instant
    awaited: Instant | None  # When the last run that it asks for is created; for a miss, the nearest that there is.
    runs: int  # How many it asks for.
    missed: Instant | None = None  # The first logical date that it asks for in vain.
    nearest: Instant | None = None  # The closest to that one which the upstream has.

    @property
    def length(self) -> int:
        """Negative where the awaited run is there first."""
        return 0 if self.awaited is None else self.awaited - self.created


def pile_up(entries: Iterable[Entry], edges: Edges) -> PileUp:
    """The cost follows the edges, however many runs lie between them."""
    counts = [0] * (len(edges) - 1)
    for history in (entry.history for entry in entries if entry.history):
        for progression in history.created(edges[0], edges[-1] - 1):
            first, counted = progression.first + progression.lag, 0
            while counted < progression.size:
                at = bisect_right(edges, first + counted * progression.step) - 1
                before_next_edge = min(-((first - edges[at + 1]) // progression.step), progression.size)
                counts[at] += before_next_edge - counted
                counted = before_next_edge
    return PileUp(edges, tuple(counts))


def waits(overview: Overview, link: DagLink, edges: Edges) -> list[Wait]:
    """Of the first run from each edge to the next. There are none for a link that is not known to be predictable."""
    outcome = overview.outcome(link)
    if outcome is None or outcome.problem:
        return []
    try:
        pair = overview.links.pair(link)
        asked = [(run, pair.awaited_by(run)) for run in _firsts(pair.waiting.timeline_from(edges[0]), edges)]
    except InputError:
        return []  # Its function can be worked out for the coming year, but not for these runs.
    found = []
    for run, dates in asked:
        if miss := next((each for each in dates if each.run is None), None):
            near = min(miss.nearest, key=lambda each: abs(each.start - miss.date), default=None)
            awaited, nearest = (near.run_after, near.start) if near else (None, None)
            found.append(Wait(run.run_after, awaited, len(dates), miss.date, nearest))
        elif dates:
            found.append(Wait(run.run_after, max(each.run.run_after for each in dates if each.run), len(dates)))
    return found


def _firsts(timeline: Timeline, edges: Edges) -> Iterable[Run]:
    position = timeline.position_at(edges[0])
    while (run := timeline.run(position)) and run.run_after < edges[-1]:
        yield run
        position = timeline.position_at(edges[bisect_right(edges, run.run_after)])
