"""The runs that a DAG has if it has been on since its start date, which is what a sensor can find."""

from bisect import bisect_left
from collections.abc import Hashable, Iterator
from itertools import accumulate

from dagwhen.engine.forecast import Forecast
from dagwhen.engine.project.links.paces import Pace, paces_of
from dagwhen.engine.settings.kinds.named import OnceKind
from dagwhen.engine.settings.reading import Reading
from dagwhen.engine.settings.source import Source
from dagwhen.engine.timeline.replay import Cause
from dagwhen.engine.timeline.timeline import Run, Timeline
from dagwhen.engine.times.instants import DAY, Instant, within_limits

_BLOCK = 32 * DAY  # Spans are widened to these, so that sensors with different deltas share them.


def schedule_key(source: Source) -> Hashable:
    """Sources with equal keys have the same history."""
    own_class = source.custom and source.name
    folder = source.file and source.file.parent  # A list of holidays is named from there.
    return frozenset(source.stated.items()), frozenset(source.deployment.items()), own_class, folder, _moves(source)


def _moves(source: Source) -> bool:
    return bool(source.dag and source.dag.moving_start)


def why_unpredictable(forecast: Forecast) -> str:
    """The rest of a sentence that begins with the DAG's name. Empty where its logical dates can be told."""
    kind = forecast.settings.kind
    if not kind.on_a_clock:
        return "is not on a clock"
    on_a_grid = kind.reading is Reading.INTERVAL and not kind.every.months and not forecast.settings.restriction.catchup
    if isinstance(kind, OnceKind) or (kind.every and not on_a_grid):
        if _moves(forecast.source):
            return "counts its runs from a start date that moves"
        if forecast.settings.restriction.earliest is None:
            return "has no start date, so its runs count from whenever it is switched on"
    return ""


class Dates:
    """Some paces, in which to look dates up."""

    def __init__(self, paces: list[Pace]) -> None:
        self._paces = paces
        self._reach = list(accumulate((pace.last for pace in paces), max))

    def between(self, low: Instant, high: Instant) -> Iterator[Pace]:
        for at in range(bisect_left(self._reach, low), len(self._paces)):
            if self._paces[at].first > high:
                return
            yield self._paces[at]


class History:
    def __init__(self, forecast: Forecast) -> None:
        settings, restriction = forecast.settings, forecast.settings.restriction
        if _moves(forecast.source):
            # Its earlier runs were made when its start date was earlier.
            restriction = restriction._replace(earliest=None, catchup=False)
        self.zone = forecast.zone
        # A timeline of its own, which outlives the forecast of whichever DAG was met first.
        self.timeline = Timeline(forecast.timetable, restriction, settings.now, release=settings.release).since_ever()
        self._created: dict[tuple[Instant, Instant], list[Pace]] = {}
        self._dated: dict[tuple[int, int], Dates] = {}

    def positions(self, since: Instant, until: Instant) -> range:
        """Of the runs created from `since` to `until`, both inclusive."""
        return range(self.timeline.position_at(since), self.timeline.position_at(until + 1))

    def created(self, since: Instant, until: Instant) -> list[Pace]:
        if (since, until) not in self._created:
            positions = self.positions(since, until)
            self._created[since, until] = paces_of(self.timeline, positions.start, positions.stop)
        return self._created[since, until]

    def dated(self, low: Instant, high: Instant) -> Dates:
        """At least the runs with logical dates from `low` to `high`."""
        blocks = (low - DAY) // _BLOCK, (high + DAY) // _BLOCK + 1
        if blocks not in self._dated:
            self._dated[blocks] = Dates(paces_of(self.timeline, *(self.position(each * _BLOCK) for each in blocks)))
        return self._dated[blocks]

    def position(self, date: Instant) -> int:
        """Of the first run with this logical date or a later one."""
        return self.timeline.position_opening(within_limits(date))

    def around(self, date: Instant, each_side: int = 1) -> list[Run]:
        position = self.position(date)
        return list(self.timeline.runs(max(1, position - each_side), position + each_side))

    def holding(self, date: Instant) -> Run | None:
        run = self.timeline.run(self.position(date))
        return run if run and run.start == date else None

    def is_unknown_at(self, date: Instant) -> bool:
        """Whether the date is past all that dagwhen, or the schedule's calendar, knows."""
        if self.timeline.run(self.position(date)):
            return False
        return self.timeline.end is not None and self.timeline.end.cause in (Cause.CALENDAR, Cause.HORIZON)
