"""What a rule is, the note that it reports, and the things that a rule can check.

A rule inherits from one of the classes below for each thing that it checks, and is listed in registry.py.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from dagwhen.engine.errors import Unresolved
from dagwhen.engine.links.graph import DagLink
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.settings.dag_facts import Location
from dagwhen.engine.settings.resolve import Settings
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.switch_over import SwitchOver
from dagwhen.engine.timeline import ScheduledRun, Timeline
from dagwhen.engine.times.formatting import format_datetime
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.timetables.batches import RunBatch
from dagwhen.engine.timetables.run_info import Window

if TYPE_CHECKING:
    from dagwhen.engine.forecast.runs import ForecastDag, ForecastRun
    from dagwhen.engine.history.project_history import DagHistory, FaultSeries, ProjectHistory
    from dagwhen.engine.history.runs import Cause


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


@dataclass(frozen=True)
class Note:
    """What a rule reports. It counts `count` occurrences, and describes the first of them."""

    rule: type[Rule]
    message: str
    fix: str = ""
    start: Instant | None = None
    end: Instant | None = None
    position: int | None = None  # The run to look at.
    count: int = 1
    level: Severity | None = None  # Overrides the rule's usual severity.
    traceback: str = ""
    changes: tuple[tuple[str, str], ...] = ()  # Settings, by key, that carry out the fix.
    task: str | None = None  # The task that it is about. A link's findings take this and `location` from the link.
    location: Location | None = None
    causes: frozenset[str] = frozenset()  # Distinguishes it from other notes of its rule. Never a line or a date.
    series: FaultSeries | None = None  # The real or missed runs that it is about.

    @property
    def code(self) -> str:
        return self.rule.code

    @property
    def severity(self) -> Severity:
        return self.level or self.rule.severity

    @property
    def cause(self) -> Cause | None:
        return self.series.evidence.cause if self.series else None

    @property
    def length(self) -> int:
        return (self.end or 0) - (self.start or 0)


class Rule:
    code: ClassVar[str]
    severity: ClassVar[Severity]  # The usual one. A note may have another.
    summary: ClassVar[str]
    worse_when_more_frequent: ClassVar[bool] = False  # A higher count after a change makes it a new finding.
    worse_when_longer: ClassVar[bool] = False
    matters_only_for_dates: ClassVar[bool] = False  # In a change to a DAG whose tasks read no date, it is only info.
    needs_logical_date: ClassVar[bool] = False  # It is skipped for a partitioned schedule.
    keeps_each_message: ClassVar[bool] = False  # Its cases differ, so merging its notes joins their messages.

    @classmethod
    def adjust_for_change(cls, note: Note, old: Prediction | None, new: Prediction) -> Note:
        """The note as part of a change from `old` to `new`. With no `old`, the change adds the DAG."""
        return note


class RunContext(NamedTuple):
    """One run, and what a rule may need to know of its neighbours."""

    run: ScheduledRun
    previous: Window | None
    batch: RunBatch
    at: int  # The run's index in the batch.
    logical_date: Instant
    manual: bool = False


class RunRule(Rule, ABC):
    """Checks single runs. It is instantiated once for each schedule."""

    order_in_run: ClassVar[int]  # Where it comes among the notes of one run.
    for_manual_runs: ClassVar[bool] = False  # It applies to manual runs too.
    marks_unusual_run: ClassVar[bool] = False  # The explorer's key for the next unusual run stops here.

    def __init__(self, settings: Settings, timeline: Timeline) -> None:
        self.settings = settings
        self.timeline = timeline
        self.zone = settings.zone

    @property
    def is_relevant(self) -> bool:
        """False if no run of this schedule can have the note, so that none needs testing."""
        return True

    @abstractmethod
    def is_triggered(self, context: RunContext) -> bool: ...

    @abstractmethod
    def explain(self, context: RunContext) -> Note: ...

    def same_result_until(self, context: RunContext) -> int:
        """The index in the batch up to which `is_triggered` gives the same answer, so that those runs need no test."""
        return context.at + 1

    def note(self, context: RunContext, message: str, fix: str = "", **changes: str) -> Note:
        """`changes` are the settings that carry out the fix."""
        run = context.run
        return Note(type(self), message, fix, run.start, run.end, run.position, changes=tuple(changes.items()))

    def when(self, instant: Instant) -> str:
        return format_datetime(instant, self.zone)


class ScheduleRule(Rule, ABC):
    """Checks a schedule as a whole."""

    @classmethod
    @abstractmethod
    def check_schedule(cls, prediction: Prediction) -> Iterable[Note]: ...


class SpanRule(Rule, ABC):
    """Checks the runs at `positions` together. They are those that are created up to `until`."""

    @classmethod
    @abstractmethod
    def check_span(cls, prediction: Prediction, positions: range, until: Instant) -> Iterable[Note]: ...


class UnresolvedRule(Rule, ABC):
    """Checks a DAG whose schedule could not be worked out."""

    @classmethod
    @abstractmethod
    def check_unresolved(cls, spec: ScheduleSpec, error: Unresolved) -> Iterable[Note]: ...


class ProjectRule(Rule, ABC):
    """Checks a project's DAGs against each other."""

    @classmethod
    @abstractmethod
    def check_project(cls, project: LoadedProject) -> Iterable[tuple[ScheduleSpec, Note]]: ...


class LinkRule(Rule, ABC):
    """Checks one link between two DAGs."""

    @classmethod
    @abstractmethod
    def check_link(cls, links: ProjectLinks, link: DagLink) -> Iterable[Note]: ...


class ForecastRule(Rule, ABC):
    """Checks the runs that a forecast gives one DAG."""

    @classmethod
    @abstractmethod
    def check_forecast(cls, dag: ForecastDag, runs: Sequence[ForecastRun]) -> Iterable[Note]: ...


class HistoryRule(Rule, ABC):
    """Checks what Airflow really ran for one DAG, among the runs that were due from `since` to `until`."""

    @classmethod
    @abstractmethod
    def check_history(
        cls, history: ProjectHistory, dag: DagHistory, since: Instant, until: Instant
    ) -> Iterable[Note]: ...


class ChangeRule(Rule, ABC):
    """Compares a schedule's runs before and after a change."""

    @classmethod
    @abstractmethod
    def check_change(cls, old: Prediction, new: Prediction) -> Iterable[Note]: ...


class SwitchRule(Rule, ABC):
    """Checks the moment at which a running DAG's schedule is changed."""

    @classmethod
    @abstractmethod
    def check_switch(cls, switch: SwitchOver) -> Iterable[Note]: ...
