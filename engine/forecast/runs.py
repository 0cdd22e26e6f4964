"""The DAGs that a forecast simulates, and the runs that it produces."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from dagwhen.engine.history.runs import Cause, DagRun, Outcome
from dagwhen.engine.links.graph import DagLink
from dagwhen.engine.links.matching import SensorPair
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.times.instants import DAY, Instant
from dagwhen.engine.times.zones import Zone
from dagwhen.engine.timetables.run_info import Window


def deadline_after(due: Instant, ready_by: int, zone: Zone) -> Instant:
    times = (zone.instant((zone.day(due) + days) * DAY + ready_by) for days in range(3))
    return next(time for time in times if time > due)


@dataclass(frozen=True)
class KnownRuns:
    """What a run history says of one DAG at the start of a forecast."""

    known_since: Instant  # Between these, a run that the history lacks did not happen.
    known_until: Instant
    by_date: Mapping[Instant, DagRun]
    active: Sequence[DagRun]
    last_scheduled: Window | None
    is_paused: bool = False
    has_other_schedule: bool = False  # Airflow does not run the file's schedule, which is the one that is forecast.


@dataclass(frozen=True, eq=False)
class ForecastDag:
    prediction: Prediction
    until: Instant  # Runs that are due up to this are simulated to their end.
    takes: int | None  # None if no duration is known. Its runs then take no time.
    bad_day_takes: int | None = None  # The 90th percentile, where the duration is measured.
    sensors: Sequence[tuple[DagLink, SensorPair]] = ()
    known: KnownRuns | None = None
    never_satisfied: frozenset[DagLink] = frozenset()  # The sensors that name a task which their upstream lacks.

    @property
    def name(self) -> str:
        return self.prediction.name

    @property
    def now(self) -> Instant:
        return self.prediction.settings.now

    @property
    def run_timeout(self) -> int | None:
        facts = self.prediction.spec.dag
        return facts.run_timeout if facts else None


@dataclass(eq=False, slots=True)
class ForecastRun:
    """The simulation fills it in. A missed run has no times."""

    dag: ForecastDag
    run_type: str
    run_after: Instant
    logical_date: Instant | None  # As Airflow stores it.
    window: Window | None
    real: DagRun | None = None  # Where the history shows it as active.
    outcome: Outcome | None = None
    cause: Cause | None = None
    started: Instant | None = None
    work_started: Instant | None = None  # When its sensors were satisfied.
    ended: Instant | None = None
    bad_day_ended: Instant | None = None
    started_by: "ForecastRun | None" = None  # The run whose trigger or asset created it.
    queued_behind: "ForecastRun | None" = None  # The run of its own DAG whose end made room for it.
    awaited: "ForecastRun | None" = None  # The upstream run that a sensor waited for longest.
    awaited_due: Instant | None = None  # When that run is due, if the wait ended before it was created.
    sensor: DagLink | None = None  # That sensor, or the one that failed the run.
    open_sensors: dict[DagLink, set[Instant]] = field(default_factory=dict)  # With the dates that they still await.
    is_skipped: bool = False  # A sensor with soft_fail gave up, so the run succeeds and does no work.

    @property
    def queue_time(self) -> int:
        return 0 if self.started is None or self.queued_behind is None else self.started - self.run_after

    @property
    def sensor_time(self) -> int:
        until = self.ended if self.work_started is None else self.work_started
        return 0 if self.started is None or until is None or self.sensor is None else until - self.started

    @property
    def waits_in_vain(self) -> bool:
        """A sensor asks for a run or a task that does not exist."""
        is_coming = self.awaited is not None or self.awaited_due is not None
        return self.sensor is not None and self.work_started is None and not is_coming

    @property
    def waited_for(self) -> str | None:
        """The DAG that held it up longest. That is its own, where it waited for max_active_runs."""
        if self.sensor and self.sensor_time and self.sensor_time >= self.queue_time:
            return self.sensor.upstream
        return self.dag.name if self.queue_time else None

    @property
    def starters(self) -> Iterator["ForecastRun"]:
        """The run that started it, the run that started that one, and so on."""
        run = self.started_by
        while run:
            yield run
            run = run.started_by

    @property
    def deadline(self) -> Instant | None:
        """The first ready-by time after it is due. A run that another starts is due when the first of that chain is."""
        settings = self.dag.prediction.settings
        if settings.ready_by is None:
            return None
        return deadline_after(min(run.run_after for run in (self, *self.starters)), settings.ready_by, settings.zone)

    @property
    def lateness(self) -> int:
        """How long after its deadline it ends. 0 if it is in time."""
        deadline = self.deadline
        return 0 if deadline is None or self.ended is None else max(self.ended - deadline, 0)

    @property
    def predecessor(self) -> "ForecastRun | None":
        """The run whose end let its work begin."""
        earlier = self.awaited if self.sensor_time else self.queued_behind if self.queue_time else self.started_by
        return earlier if earlier and earlier.started is not None else None

    @property
    def chain(self) -> list["ForecastRun"]:
        """The runs that decide when it ends, earliest first, and ending with itself."""
        chain = [self]
        while earlier := chain[-1].predecessor:
            is_repeat = any(each.dag is earlier.dag for each in chain)
            chain.append(earlier)
            if is_repeat:  # A backlog may be hundreds of runs long, and one of them is enough to show it.
                break
        return chain[::-1]

    @property
    def as_dag_run(self) -> DagRun:
        settings, date = self.dag.prediction.settings, self.logical_date
        start, end = self.window or (None, None)
        # Any other run's id holds the very microsecond at which it is created.
        run_id = self.real.run_id if self.real else None
        if self.real is None and self.run_type == "scheduled" and settings.kind.is_time_based and date is not None:
            date = settings.logical_date(self.run_after, date)
            run_id = settings.run_id(self.run_type, self.run_after, date)
            if not settings.kind.has_logical_date:
                date = start = end = None
        times = None, self.started, self.ended
        return DagRun(
            self.dag.name, run_id, self.run_type, self.run_after, date, start, end, self.outcome, self.cause, *times
        )
