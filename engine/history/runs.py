"""A DAG run, which may be real, missed or forecast, and the history of runs and DAGs that Airflow has."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.instants import EPOCH, Instant
from dagwhen.engine.timetables.run_info import RunInfo, Window


class DagStatus(Enum):
    ACTIVE = auto()
    PAUSED = auto()
    NOT_DEPLOYED = auto()  # Airflow does not list it, or has it as stale. With no list of DAGs, it has no run.


class Outcome(StrEnum):
    SUCCESS = "success"
    FAILED = "failed"
    RUNNING = "running"
    QUEUED = "queued"
    MISSED = "missed"


class Cause(StrEnum):
    """Why a run was missed, or failed."""

    BUSY = "busy"
    OUTAGE = "outage"
    PAUSED = "paused"
    UNKNOWN = "unknown"
    UPSTREAM = "upstream"
    TIMEOUT = "timeout"


class DagRun(NamedTuple):
    """Whatever is not known, or does not apply, is None."""

    dag_id: str
    run_id: str | None
    run_type: str | None  # As Airflow names it: scheduled, manual, backfill, asset_triggered and so on.
    run_after: Instant
    logical_date: Instant | None
    start: Instant | None  # Of its window.
    end: Instant | None
    outcome: Outcome | None = None
    cause: Cause | None = None
    queued: Instant | None = None
    started: Instant | None = None
    ended: Instant | None = None

    @property
    def is_scheduled(self) -> bool:
        return self.run_type == "scheduled"

    @property
    def is_from_scheduler(self) -> bool:
        """A backfill that redoes a scheduled run changes its type, and leaves its id."""
        return self.run_type == "scheduled" or (self.run_id or "").startswith("scheduled__")

    @property
    def is_missed(self) -> bool:
        return self.outcome is Outcome.MISSED

    @property
    def is_active(self) -> bool:
        return self.outcome in (Outcome.RUNNING, Outcome.QUEUED)

    @property
    def date(self) -> Instant:
        """Its logical date, or its run_after if it has none."""
        return self.run_after if self.logical_date is None else self.logical_date

    @property
    def as_scheduled_run(self) -> ScheduledRun:
        """For code that takes a timeline's run. It has no position, and an unknown window is taken as empty."""
        return ScheduledRun(0, self.run_after, self.date, self.date if self.end is None else self.end)


@dataclass(frozen=True)
class ReportedDag:
    """What Airflow's API says of a DAG."""

    dag_id: str
    is_paused: bool = False
    is_stale: bool = False  # Airflow does not find it in its files any more.
    has_import_errors: bool = False
    schedule: str | None = None  # As Airflow sums it up: a cron, "8:00:00", "Asset" and so on. "None" if it has none.
    max_active_runs: int | None = None
    next_run: RunInfo | None = None
    # These are only in a DAG's details, which take a request for each DAG.
    timezone: str | None = None
    catchup: bool | None = None
    start_date: Instant | None = None
    end_date: Instant | None = None


@dataclass(frozen=True, eq=False)
class RunHistory:
    """The runs and the DAGs that Airflow has, as they were read from its API or from files."""

    runs: Mapping[str, Sequence[DagRun]]  # By DAG id, in order of run_after.
    until: Instant  # Nothing is known of what came later.
    dags: Mapping[str, ReportedDag] | None = None  # None where the source does not list them.
    since: Instant | None = None  # Where it is known: every run from then on is here, and some earlier ones.
    airflow: str | None = None  # The release, such as "3.3.2". Only "2" or "3" where a file does not tell more.
    ends_early: Mapping[str, Instant] = field(default_factory=dict)  # For DAGs that only older files have.
    uncovered: Sequence[Window] = ()  # Between the end of one file and the beginning of the next.

    def until_for(self, dag_id: str) -> Instant:
        return self.ends_early.get(dag_id, self.until)

    @cached_property
    def begins(self) -> Instant:
        """From when it has every run. For a file that does not say, that is when its first run started."""
        if self.since is not None:
            return self.since
        starts = (run.started or run.run_after for runs in self.runs.values() for run in runs)
        return min(starts, default=self.until)

    @property
    def count(self) -> int:
        return sum(map(len, self.runs.values()))


def by_dag(runs: Iterable[DagRun]) -> dict[str, list[DagRun]]:
    """Each DAG's runs in order. Where a run is listed twice, the later listing counts."""
    found: dict[str, dict[str | Instant, DagRun]] = defaultdict(dict)
    for run in runs:
        found[run.dag_id][run.run_id or run.date] = run
    return {dag_id: sorted(own.values(), key=attrgetter("run_after")) for dag_id, own in found.items()}


def combine(histories: Sequence[RunHistory]) -> RunHistory:
    """Join several histories of one Airflow. Where they disagree, the one that ends last is right."""
    if len(histories) == 1:
        return histories[0]
    ordered = sorted(histories, key=attrgetter("until"))
    lists = [each.dags for each in ordered if each.dags is not None]
    until = ordered[-1].until
    ends = {dag_id: each.until for each in ordered for dag_id in each.runs}
    # A source that says what it covers has every DAG, even one with no run in it.
    complete_until = max((each.until for each in ordered if each.since is not None), default=EPOCH)

    uncovered, reached = [], None
    by_beginning = sorted((each for each in ordered if each.runs or each.since is not None), key=attrgetter("begins"))
    for each in by_beginning:
        if reached is not None and reached < each.begins:
            uncovered.append(Window(reached, each.begins))
        reached = max(reached or EPOCH, each.until)
    return RunHistory(
        by_dag(run for each in ordered for runs in each.runs.values() for run in runs),
        until,
        {dag_id: dag for dags in lists for dag_id, dag in dags.items()} if lists else None,
        by_beginning[0].since if by_beginning else None,
        next((each.airflow for each in reversed(ordered) if each.airflow), None),
        {dag_id: max(end, complete_until) for dag_id, end in ends.items() if end < until},
        uncovered,
    )
