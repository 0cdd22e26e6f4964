"""What a DAG's file says beyond its schedule: what its tasks read, and how it is tied to other DAGs."""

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
    """A task is part of a run only if these hold the run's logical date."""

    start: Instant | None = None
    end: Instant | None = None

    def hold(self, date: Instant) -> bool:
        return (self.start is None or self.start <= date) and (self.end is None or date <= self.end)


class SensorRun(NamedTuple):
    """All that an execution_date_fn can learn about the run that waits."""

    logical_date: Instant
    start: Instant
    end: Instant
    run_after: Instant


@dataclass(frozen=True)
class Sensor:
    """An ExternalTaskSensor."""

    task: str  # With its group's prefix.
    site: Location
    upstream: str | None  # None where it cannot be worked out, and `problem` says why.
    upstream_task: str | None = None
    deltas: tuple[int, ...] = (0,)  # It asks for its own logical date less each of these, in elapsed time.
    # In place of `deltas`, for a function that is no fixed shift. It raises Unresolved where it cannot be worked out.
    dates: Callable[[SensorRun], list[Instant]] | None = field(default=None, compare=False)
    by_function: bool = False  # It has an execution_date_fn, even if that came to fixed deltas.
    timeout: int = WEEK
    own_dates: TaskDates = field(default_factory=TaskDates)
    assumptions: tuple[str, ...] = ()
    problem: str = ""
    callers: tuple[Location, ...] = ()  # The other calls on the way to the sensor's, on which a waiver counts too.


class TriggerTask(NamedTuple):
    """A TriggerDagRunOperator."""

    task: str
    site: Location
    target: str | None


class Outlet(NamedTuple):
    """An asset that a task updates."""

    task: str
    site: Location
    asset: str


@dataclass(frozen=True)
class DagFacts:
    site: Location  # In the file where Airflow finds the DAG: its own call, or that of the factory that makes it.
    made_at: Location | None = None  # The DAG(...) or @dag(...) call itself, which may be in another file.
    arguments: frozenset[str] = frozenset()  # The names of those that the DAG was given.
    ignored_arguments: Mapping[str, str] = field(default_factory=dict)  # In default_args, and not what is in effect.
    moving_start: str = ""  # The code, where the start date depends on when the file is parsed.
    airflow_2_hint: str = ""  # Something in its file that only Airflow 2 has.
    airflow_3_hint: str = ""  # Likewise for Airflow 3.
    default_start: Instant | None = None  # The start_date in default_args, unless it moves.
    task_dates: frozenset[TaskDates] = frozenset()  # Those of each task. Empty where none has dates of its own.
    uses: Mapping[str, Location] = field(default_factory=dict)  # The date values that its tasks read, and where first.
    sensors: tuple[Sensor, ...] = ()
    triggers: tuple[TriggerTask, ...] = ()
    outlets: tuple[Outlet, ...] = ()
    assets: tuple[str, ...] = ()  # Those that it is scheduled on.
    assets_code: str = ""  # The asset half of an asset-or-time schedule, as it is written.
