"""What a DAG's file says beyond its schedule: its tasks, the dates that they read, and its links to other DAGs."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from dagwhen.engine.errors import Unresolved
from dagwhen.engine.settings.template_facts import DagTemplates
from dagwhen.engine.times.instants import MICROSECOND, WEEK, Instant

_WINDOW_VALUES = (
    *("data_interval_start", "data_interval_end", "prev_data_interval_start_success", "prev_data_interval_end_success"),
    *("next_execution_date", "next_ds", "next_ds_nodash"),  # Airflow 2's names for the window's end.
)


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


class SensorRaises(Unresolved):
    """A sensor's execution_date_fn certainly raises for the run that it was asked about."""

    def __init__(self, message: str, fix: str) -> None:
        super().__init__(message)
        self.fix = fix


class UpstreamFailure(Enum):
    """What a sensor does when the run that it waits for fails."""

    WAITS = auto()  # Until its timeout, since the run may be cleared.
    FAILS = auto()
    SUCCEEDS = auto()


class TaskReference(NamedTuple):
    """What a sensor or a marker names in another DAG. Ids that are not known are left out."""

    dag: str
    tasks: tuple[str, ...] = ()
    group: str | None = None


class Marker(NamedTuple):
    """An ExternalTaskMarker."""

    task: str
    location: Location
    target: TaskReference


@dataclass(frozen=True)
class AssetCondition:
    """All, or any, of some assets and conditions. An asset whose name is not known is an empty string."""

    needs_all: bool
    parts: tuple["str | AssetCondition", ...]

    @property
    def names(self) -> tuple[str, ...]:
        """Those that are known."""
        nested = ((part,) if isinstance(part, str) else part.names for part in self.parts)
        return tuple(dict.fromkeys(name for names in nested for name in names if name))

    def is_met(self, updated: Container[str]) -> bool:
        met = (part in updated if isinstance(part, str) else part.is_met(updated) for part in self.parts)
        return all(met) if self.needs_all else any(met)


@dataclass(frozen=True)
class Sensor:
    """An ExternalTaskSensor."""

    task: str  # With its group's prefix.
    location: Location
    upstream: str | None  # The upstream DAG's id. None if it is unknown, and then `problem` says why.
    upstream_task: str | None = None
    deltas: tuple[int, ...] = (0,)  # It waits for its own logical date minus each of these, in elapsed time.
    # Replaces `deltas` for a function that is not a fixed shift. It raises Unresolved if it cannot be worked out.
    dates: Callable[[SensorRun], list[Instant]] | None = field(default=None, compare=False)
    by_function: bool = False  # It has an execution_date_fn, even if that reduced to fixed deltas.
    timeout: int = WEEK  # How long it waits at most.
    timeout_name: str = "timeout"  # The argument or the setting that gives that.
    upstream_tasks: tuple[str, ...] = ()  # Those ids in `upstream_task` that are known, if it names tasks.
    upstream_group: str | None = None
    soft_fail: bool = False
    is_behind_branch: bool = False  # A branch or a short circuit upstream of it may skip it.
    on_failure: UpstreamFailure = UpstreamFailure.WAITS
    cost: int = 1  # The work of evaluating `dates` once, as a multiple of the simplest function's.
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


class Unresolvable(Enum):
    """Marks an argument, or a part of one, that is not plain data or is not known without running the file."""

    VALUE = auto()


@dataclass(frozen=True)
class Arguments:
    """The keyword arguments of a DAG or a task.

    A value is a constant, a date or a period, a tuple (for a list or a set too), a read-only mapping, or
    `Unresolvable.VALUE`. Functions, objects and dates that move are all unresolvable.
    """

    values: Mapping[str, object] = field(default_factory=dict)
    assumed: frozenset[str] = frozenset()  # The names whose value is assumed, as from a Variable's default.
    is_complete: bool = True  # False if the call had a `**` with unknown keys, so that any other name may be set.

    def get(self, name: str, default: object = None) -> object:
        """`default` is returned only if the argument is certainly not given."""
        return self.values.get(name, default if self.is_complete else Unresolvable.VALUE)


@dataclass(frozen=True)
class Task:
    """One task of a DAG."""

    id: str | None  # With its groups' prefixes. None if it is not known.
    operator: str  # The import path of its operator or decorator. For a project's own subclass, that of the base class.
    location: Location  # The call in the DAG's body that creates it, directly or through helpers.
    arguments: Arguments = field(default_factory=Arguments)  # With default_args applied.
    upstream: frozenset[str] = frozenset()  # The ids of its direct upstream tasks, including those that may be.
    groups: tuple[str, ...] = ()  # The ids of the enclosing task groups that are known, outermost first.
    subclass: str = ""  # The name of the project's own operator class, if any.
    can_skip_downstream: bool = False  # It is a branch or a short circuit.
    is_conditional: bool = False  # It exists only under a condition that could not be decided.


@dataclass(frozen=True)
class TaskGraph:
    """A DAG's tasks, in the order in which its file creates them."""

    tasks: tuple[Task, ...] = ()
    group_ids: frozenset[str] = frozenset()
    all_ids_known: bool = False  # The DAG has no task or group whose id is missing here.
    all_dependencies_known: bool = False  # Every task's `upstream` is exact.

    @cached_property
    def by_id(self) -> Mapping[str, Task]:
        return {task.id: task for task in self.tasks if task.id is not None}

    def ancestors(self, task_id: str) -> list[Task]:
        """The tasks upstream of this one, directly or indirectly, nearest first."""
        found, seen = [self.by_id[task_id]], {task_id}
        for task in found:
            found += [self.by_id[each] for each in sorted(task.upstream - seen)]
            seen |= task.upstream
        return found[1:]


@dataclass(frozen=True)
class DagFacts:
    location: Location  # In the file where Airflow finds the DAG: the DAG's own call, or the call to its factory.
    made_at: Location | None = None  # The DAG(...) or @dag(...) call itself, which may be in another file.
    argument_names: frozenset[str] = frozenset()  # The names of the arguments in that call.
    # Set in default_args, where they have no effect.
    ignored_arguments: Mapping[str, str] = field(default_factory=dict)
    moving_start: str = ""  # The start date's code, if it depends on when the file is parsed.
    longest_start_lag: int = 0  # How far that start date can be behind the clock. Negative if it is always ahead.
    airflow_2_hint: str = ""  # Something in its file that only Airflow 2 has.
    airflow_3_hint: str = ""  # Something in its file that only Airflow 3 has.
    default_start: Instant | None = None  # The start_date in default_args, unless it moves.
    task_dates: frozenset[TaskDates] = frozenset()  # The date range of each task. Empty if no task has its own.
    # The date values that its tasks read, each with its first use.
    uses: Mapping[str, Location] = field(default_factory=dict)
    sensors: tuple[Sensor, ...] = ()
    triggers: tuple[TriggerTask, ...] = ()
    outlets: tuple[Outlet, ...] = ()
    markers: tuple[Marker, ...] = ()
    assets: tuple[str, ...] = ()  # The assets that it is scheduled on.
    asset_condition: AssetCondition | None = None  # Which of those must be updated.
    assets_code: str = ""  # The code of the assets in an asset-or-time schedule.
    arguments: Arguments = field(default_factory=Arguments)  # Those of the DAG itself.
    task_graph: TaskGraph = field(default_factory=TaskGraph)
    templates: DagTemplates = field(default_factory=DagTemplates)
    start_time_use: Location | None = None  # The first use of data_interval_start for more than its day.
    has_unread_code: bool = False  # Some task runs code, or a template, that could not be searched for date values.

    @property
    def may_read_dates(self) -> bool:
        return bool(self.uses) or self.has_unread_code

    @property
    def reads_time_range(self) -> bool:
        """Whether its tasks take data_interval_start for one end of a span of time, and not just for a date."""
        others = (name for name in self.uses if name in _WINDOW_VALUES and name != "data_interval_start")
        return "data_interval_start" in self.uses and (self.start_time_use is not None or any(others))

    @property
    def window_value(self) -> str | None:
        """A value that its tasks read, and that is one end of a window."""
        return next((name for name in self.uses if name in _WINDOW_VALUES), None)

    @property
    def tags(self) -> list[str]:
        tags = self.arguments.get("tags")
        return [tag for tag in tags if isinstance(tag, str)] if isinstance(tags, tuple) else []

    @cached_property
    def owners(self) -> list[str]:
        defaults = self.arguments.get("default_args")
        owners = [defaults.get("owner")] if isinstance(defaults, Mapping) else []
        owners += [task.arguments.get("owner") for task in self.task_graph.tasks]
        return list(dict.fromkeys(owner for owner in owners if isinstance(owner, str)))

    @property
    def run_timeout(self) -> int | None:
        """Its dagrun_timeout."""
        timeout = self.arguments.get("dagrun_timeout")
        return timeout // MICROSECOND if isinstance(timeout, timedelta) and timeout else None
