"""What a DAG's file says beyond its schedule: its tasks, the dates that they read, and its links to other DAGs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from dagwhen.engine.times.instants import WEEK, Instant


class Location(NamedTuple):
    """The lines of one call, or of one use of a name."""

    file: Path
    line: int
    last_line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class TaskDates(NamedTuple):
    """A task is part of a run only if the run's logical date is within these."""

    start: Instant | None = None
    end: Instant | None = None

    def includes(self, date: Instant) -> bool:
        return (self.start is None or self.start <= date) and (self.end is None or date <= self.end)


class SensorRun(NamedTuple):
    """Everything that an execution_date_fn can learn about the sensor's own run."""

    logical_date: Instant
    start: Instant
    end: Instant
    run_after: Instant


@dataclass(frozen=True)
class Sensor:
    """An ExternalTaskSensor."""

    task: str  # With its group's prefix.
    location: Location
    upstream: str | None  # The upstream DAG's id. None if it is unknown, and then `problem` says why.
    upstream_task: str | None = None
    deltas: tuple[int, ...] = (0,)  # It waits for its own logical date minus each of these, in elapsed time.
    # Used instead of `deltas` for a function that is not a fixed shift. It raises Unresolved if it cannot be worked
    # out.
    dates: Callable[[SensorRun], list[Instant]] | None = field(default=None, compare=False)
    by_function: bool = False  # It has an execution_date_fn, even if that reduced to fixed deltas.
    timeout: int = WEEK
    own_dates: TaskDates = field(default_factory=TaskDates)
    assumptions: tuple[str, ...] = ()
    problem: str = ""
    callers: tuple[Location, ...] = ()  # The helper calls that lead to the sensor. A waiver counts on these too.


class TriggerTask(NamedTuple):
    """A TriggerDagRunOperator."""

    task: str
    location: Location
    target: str | None


class Outlet(NamedTuple):
    """An asset that a task updates."""

    task: str
    location: Location
    asset: str


@dataclass(frozen=True)
class DagFacts:
    location: Location  # In the file where Airflow finds the DAG: the DAG's own call, or the call to its factory.
    made_at: Location | None = None  # The DAG(...) or @dag(...) call itself, which may be in another file.
    arguments: frozenset[str] = frozenset()  # The names of the arguments that the DAG was given.
    # Set in default_args, where they have no effect.
    ignored_arguments: Mapping[str, str] = field(default_factory=dict)
    moving_start: str = ""  # The start date's code, if it depends on when the file is parsed.
    airflow_2_hint: str = ""  # Something in its file that only Airflow 2 has.
    airflow_3_hint: str = ""  # Something in its file that only Airflow 3 has.
    default_start: Instant | None = None  # The start_date in default_args, unless it moves.
    task_dates: frozenset[TaskDates] = frozenset()  # The date range of each task. Empty if no task has its own.
    # The date values that its tasks read, each with its first use.
    uses: Mapping[str, Location] = field(default_factory=dict)
    sensors: tuple[Sensor, ...] = ()
    triggers: tuple[TriggerTask, ...] = ()
    outlets: tuple[Outlet, ...] = ()
    assets: tuple[str, ...] = ()  # The assets that it is scheduled on.
    assets_code: str = ""  # The code of the assets in an asset-or-time schedule.
