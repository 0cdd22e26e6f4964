"""The predicted runs of one schedule: its resolved settings and its timeline."""

from functools import cached_property
from typing import Self

from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.settings.fields import Reading
from dagwhen.engine.settings.kinds import FIELDS
from dagwhen.engine.settings.resolve import Settings, resolve
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import quoted, tidy
from dagwhen.engine.timeline import ScheduledRun, Timeline
from dagwhen.engine.times.formatting import ds_of
from dagwhen.engine.times.instants import DAY, MINUTE, Day, Instant
from dagwhen.engine.timetables.base import Timetable, TimetableError
from dagwhen.engine.timetables.run_info import Restriction

_TIME_BETWEEN_PARSES = 5 * MINUTE  # At most. Until the next parse, the scheduler goes by the earlier start date.


class Prediction:
    def __init__(self, settings: Settings, timeline: Timeline | None = None) -> None:
        self.settings = settings
        self.spec = settings.spec
        self.zone = settings.zone
        self.timeline = timeline or _timeline(settings)
        self.timetable = self.timeline.timetable
        self.description = self.timetable.description

    @classmethod
    def of(cls, spec: ScheduleSpec, clock: Instant) -> Self:
        """This can take seconds: an exchange's calendar may have to be built, or a user's class started.

        Raises Unresolved where the fault lies in a DAG file, or in one file among a folder's.
        """
        try:
            return cls(resolve(spec, clock))
        except InputError as error:
            in_the_file = spec.file and error.key in FIELDS and error.key not in spec.overridden
            if isinstance(error, Unresolved) or not in_the_file or not (spec.is_dag or spec.in_folder):
                raise
            raise Unresolved(str(error), error.key) from None

    @property
    def name(self) -> str:
        if self.spec.name:
            return self.spec.name
        if self.spec.custom:
            return self.spec.custom.name
        key = next((key for key in ("cron", "exchange", "country") if key in self.spec.stated), None)
        return tidy(self.spec.stated[key]) if key else self.summary

    @property
    def summary(self) -> str:
        """A few words for a list or a title."""
        return self.settings.kind.summary

    @property
    def assumptions(self) -> tuple[str, ...]:
        return (*self.settings.assumptions, *self.timetable.caveats)

    @cached_property
    def since_start(self) -> "Prediction":
        """The prediction with every run from the start date on, as if the DAG had never been paused."""
        return Prediction(self.settings, self.timeline.since_start())

    def logical_date(self, run: ScheduledRun) -> Instant:
        return self.settings.logical_date(run.run_after, run.start)

    def ds(self, run: ScheduledRun) -> str:
        """Empty for a run with no logical date."""
        return ds_of(self.logical_date(run)) if self.settings.kind.has_logical_date else ""

    def trade_date(self, end: Instant) -> Day | None:
        """The open day on which a window ends. Only a business-day schedule has one."""
        kind = self.settings.kind
        return kind.cutoffs.day_of(end) if kind.cutoffs and not kind.crons else None

    def moved_from(self, run: ScheduledRun) -> list[Day]:
        """The closed days on which a cron would have created this run."""
        cutoffs = self.settings.kind.cutoffs
        return cutoffs.moved_from(run.end) if cutoffs else []

    def run_id(self, run: ScheduledRun) -> str:
        return self.settings.run_id("scheduled", run.run_after, self.logical_date(run))

    def run_closest_to(self, instant: Instant) -> ScheduledRun | None:
        """The run that is created closest to the instant, before or after it. A tie goes to the later run."""
        position = self.timeline.position_at(instant)
        neighbours = [run for at in (position, position - 1) if (run := self.timeline.run(at))]
        return min(neighbours, key=lambda run: abs(run.run_after - instant), default=None)

    def close(self) -> None:
        """Stop whatever is still being worked out for it."""
        self.timeline.cancel()
        self.timetable.close()


def _timeline(settings: Settings) -> Timeline:
    timetable = settings.kind.timetable()
    return Timeline(
        timetable,
        settings.restriction,
        settings.now,
        last_run=settings.last_run,
        release=settings.release,
        never_runs_error=_moving_start_error(settings, timetable),
    )


def _moving_start_error(settings: Settings, timetable: Timetable) -> TimetableError | None:
    """The error for a DAG that never runs because its start date moves.

    A run is due when its window ends, and is not created if the start date has by then passed the window's start.
    """
    dag, kind = settings.spec.dag, settings.kind
    if not (dag and dag.moving_start and kind.is_time_based) or kind.is_custom_class or settings.last_run is not None:
        return None
    lag = dag.longest_start_lag + _TIME_BETWEEN_PARSES
    if lag < 0 and (kind.reading or kind.runs_once):
        why = "is always in the future"
    elif (
        kind.reading is Reading.INTERVAL
        and not kind.business_days
        and _all_windows_longer_than(lag, settings, timetable)
    ):
        why = "moves on before the first window after it has ended"
    else:
        return None
    return TimetableError(
        f"its start date, {quoted(dag.moving_start)}, {why}", "Write a fixed start date.", permanent=True
    )


def _all_windows_longer_than(length: int, settings: Settings, timetable: Timetable) -> bool:
    """Whether every window of the coming year, and the first one after it, is longer than `length`."""
    timeline = Timeline(timetable, Restriction(settings.now, None, True), settings.now, release=settings.release)
    first = timeline.run(1)
    if first is None or first.end - first.start <= length:
        return False
    return all(
        run.end - run.start > length for run in timeline.runs(1, timeline.position_at(first.end + 366 * DAY) + 1)
    )
