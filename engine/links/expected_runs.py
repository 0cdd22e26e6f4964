"""The runs that a DAG has if it has been unpaused since its start date. These are the runs that a sensor can find."""

from bisect import bisect_left
from collections.abc import Hashable, Iterator
from functools import cached_property, lru_cache
from itertools import accumulate

from dagwhen.engine.cron.expression import YEAR_FIELD
from dagwhen.engine.links.progressions import RunProgression, progressions_of
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.settings.fields import Reading
from dagwhen.engine.settings.run_timing import TIMING_KEYS
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.timeline import ScheduledRun, StopReason, Timeline
from dagwhen.engine.times.instants import DAY, HORIZON, Instant, clamp_instant
from dagwhen.engine.times.zones import UTC

_MARGIN = 10 * DAY  # Spans are widened by this, so that sensors with different deltas can share one look-up.
_LOOK_BACKS = (3 * DAY, 400 * DAY)
_BLOCK = 64 * DAY


def schedule_key(spec: ScheduleSpec) -> Hashable:
    """Schedules with equal keys have the same runs."""
    own_class = spec.custom and spec.name
    folder = spec.file and spec.file.parent  # The path of a holiday list is relative to it.
    return (
        frozenset(each for each in spec.stated.items() if each[0] not in TIMING_KEYS),
        frozenset(spec.deployment.items()),
        own_class,
        folder,
        _has_moving_start(spec),
    )


def _has_moving_start(spec: ScheduleSpec) -> bool:
    return bool(spec.dag and spec.dag.moving_start)


def why_unpredictable(prediction: Prediction) -> str:
    """Why its logical dates cannot be predicted, as a phrase that follows the DAG's name. Empty if they can be."""
    kind = prediction.settings.kind
    if not kind.is_time_based:
        return "has no time-based schedule"
    if not kind.has_logical_date:
        return "is partitioned, so its runs have no logical date"
    on_a_grid = (
        kind.reading is Reading.INTERVAL and not kind.every.months and not prediction.settings.restriction.catchup
    )
    if kind.runs_once or (kind.every and not on_a_grid):
        if _has_moving_start(prediction.spec):
            return "counts its runs from a start date that moves"
        if prediction.settings.restriction.earliest is None:
            return "has no start date, so its runs count from whenever it is unpaused"
    return ""


class ProgressionIndex:
    """Progressions sorted by date, for finding those that overlap a range of dates."""

    def __init__(self, progressions: list[RunProgression]) -> None:
        self.progressions = progressions
        self._reach = list(accumulate((progression.last for progression in progressions), max))

    def between(self, low: Instant, high: Instant) -> Iterator[RunProgression]:
        for at in range(bisect_left(self._reach, low), len(self.progressions)):
            if self.progressions[at].first > high:
                return
            yield self.progressions[at]


class ExpectedRuns:
    """The runs of one DAG, looked up by date.

    They may come from different timelines, so do not compare their positions.
    """

    def __init__(self, prediction: Prediction) -> None:
        self.zone = prediction.zone
        self.restriction = prediction.settings.restriction
        if _has_moving_start(prediction.spec):
            # Its earlier runs were made when its start date was earlier.
            self.restriction = self.restriction._replace(earliest=None, catchup=False)
        self._timetable, self._settings = prediction.timetable, prediction.settings
        self._covers: list[tuple[Instant, Instant, ProgressionIndex]] = []

    @property
    def timeline(self) -> Timeline:
        """The timeline that begins at the DAG's start date."""
        return _timeline(self, None)

    def timeline_from(self, instant: Instant, earlier: int = 1) -> Timeline:
        """A timeline that is correct from `earlier` runs before the instant onwards.

        For a plain cron it starts shortly before then, which avoids simulating every year since the start date.
        """
        for reach in _LOOK_BACKS if self._is_independent_of_start else ():
            begins = (instant - reach) // _BLOCK * _BLOCK
            if begins <= (self.restriction.earliest or 0):
                break
            timeline = _timeline(self, begins)
            if (run := timeline.run(earlier + 1)) and run.run_after < instant:
                return timeline
        return self.timeline

    @cached_property
    def _is_independent_of_start(self) -> bool:
        """Whether its runs are the same whenever it was unpaused. Some hourly crons stall at a clock change."""
        kind = self._settings.kind
        if len(kind.crons) != 1 or kind.cutoffs or kind.interval.months or kind.crons[0].restricts(YEAR_FIELD):
            return False
        return not kind.crons[0].every_hour or self.zone is UTC

    def new_timeline(self, begins: Instant | None) -> Timeline:
        release = self._settings.release
        if begins is None:
            return Timeline(self._timetable, self.restriction, self._settings.now, release=release).since_start()
        return Timeline(self._timetable, self.restriction._replace(earliest=begins), begins, release=release)

    def covering(self, low: Instant, high: Instant) -> ProgressionIndex:
        """At least the runs that are dated, or created, from `low` to `high`."""
        for first, last, dates in self._covers:
            if first <= low and high <= last:
                return dates
        low, high = clamp_instant(low - _MARGIN), clamp_instant(high + _MARGIN)
        timeline = self.timeline_from(low)
        first = min(timeline.position_at(low), timeline.position_by_start(low))
        stop = max(timeline.position_at(high), timeline.position_by_start(high))
        dates = ProgressionIndex(progressions_of(timeline, first, stop))
        self._covers.append((low + DAY, high - DAY, dates))
        return dates

    def created(self, since: Instant, until: Instant) -> list[RunProgression]:
        """The runs created from `since` to `until`, both inclusive."""
        progressions = (
            progression.between(since - progression.lag, until - progression.lag)
            for progression in self.covering(since, until).progressions
        )
        return [progression for progression in progressions if progression.size]

    def runs_created(self, since: Instant, until: Instant) -> Iterator[ScheduledRun]:
        timeline = self.timeline_from(since)
        return timeline.runs(timeline.position_at(since), timeline.position_at(until + 1))

    def runs_dated(self, low: Instant, high: Instant, before: int = 0, after: int = 0) -> Iterator[ScheduledRun]:
        """The runs with logical dates from `low` to `high`, plus `before` earlier runs and `after` later ones."""
        timeline = self.timeline_from(clamp_instant(low), before)
        first, stop = (timeline.position_by_start(min(date, HORIZON)) for date in (low, high + 1))
        return timeline.runs(max(1, first - before), stop + after)

    def around(self, date: Instant, each_side: int = 1) -> list[ScheduledRun]:
        """The last `each_side` runs before the date, and the first `each_side` runs from it on."""
        return list(self.runs_dated(date, date - 1, each_side, each_side))

    def run_dated(self, date: Instant) -> ScheduledRun | None:
        return next(self.runs_dated(date, date), None)

    def first_from(self, date: Instant) -> ScheduledRun | None:
        return next(self.runs_dated(date, date - 1, after=1), None)

    def last_before(self, date: Instant) -> ScheduledRun | None:
        return next(self.runs_dated(date, date - 1, before=1), None)

    def is_unknown_at(self, date: Instant) -> bool:
        """Whether the date is after the last year that dagwhen supports, or after the end of the calendar's data."""
        timeline = self.timeline_from(clamp_instant(date))
        if timeline.run(timeline.position_by_start(min(date, HORIZON))):
            return False
        return timeline.end is not None and timeline.end.cause in (StopReason.CALENDAR, StopReason.HORIZON)


# A timeline takes a hundred times the memory of its progressions, so a project keeps only the last few.
_timeline = lru_cache(maxsize=64)(ExpectedRuns.new_timeline)
