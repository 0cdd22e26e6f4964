"""The explorer's view: an immutable value with everything that the calendar and the inspector show."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.manual_trigger import ManualRun, ManualTrigger, manual_run
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.zones import UTC, Zone, machine_zone

if TYPE_CHECKING:
    from dagwhen.engine.queries.dag_outcomes import DagOutcomes, RunOutcome


class CalendarZoom(StrEnum):
    WEEKS = auto()
    YEAR = auto()
    DAY = auto()


class DisplayZone(StrEnum):
    """The time zone in which times are shown."""

    SCHEDULE = auto()
    UTC = auto()
    LOCAL = auto()


class PaneSize(NamedTuple):
    width: int = 0
    height: int = 0


ZERO_SIZE = PaneSize()


@dataclass(frozen=True)
class ExplorerView:
    prediction: Prediction
    at: Instant  # The cursor's position.
    run: ScheduledRun | None
    now: Instant
    second: Prediction | None = None
    links: ProjectLinks | None = None  # The project's links with this schedule in it. None if no sensor is involved.
    second_choice: ScheduledRun | None = None  # A run of side B that was selected directly, and not by pairing.
    outcomes: DagOutcomes | None = None  # None with no history, duration or deadline, and until they are worked out.
    second_outcomes: DagOutcomes | None = None
    other_run: RunOutcome | None = None  # A selected run that the schedule does not predict. `run` is then None.
    downstream: tuple[ProjectFinding, ...] = ()  # What the edits do to the forecasts of other DAGs.
    second_downstream: tuple[ProjectFinding, ...] = ()
    problem: str = ""  # Why the history or the forecast is missing or old.
    trigger: ManualTrigger | None = None
    typed_time: bool = False  # The cursor is at a time that the user typed.
    anchor: Instant | None = None  # The cursor's position before edits moved its run. Undo returns to it.
    notice: str = ""
    zoom: CalendarZoom = CalendarZoom.WEEKS
    display_zone: DisplayZone = DisplayZone.SCHEDULE
    top: Instant | None = None  # An instant in the top row. None lets the calendar choose.
    scrolled: bool = False  # The mouse wheel has scrolled the calendar away from the cursor.
    calendar_size: PaneSize = ZERO_SIZE
    inspector_size: PaneSize = ZERO_SIZE
    templates_size: PaneSize = ZERO_SIZE  # Zero while the templates pane is closed.

    @cached_property
    def zone(self) -> Zone:
        if self.display_zone is DisplayZone.LOCAL:
            return machine_zone()
        return UTC if self.display_zone is DisplayZone.UTC else self.prediction.zone

    @property
    def focus(self) -> Instant:
        """The instant that the calendar keeps visible."""
        return self.trigger.at if self.trigger else self.at

    @property
    def has_history(self) -> bool:
        return self.outcomes is not None and self.outcomes.known is not None

    @property
    def outcome(self) -> RunOutcome | None:
        """That of the selected run."""
        return self.outcomes.of(self.run) if self.outcomes and self.run else self.other_run

    def run_name(self, run: ScheduledRun) -> str:
        """Runs are numbered from when the DAG is unpaused, which means nothing for a DAG with a history."""
        return "run" if self.has_history else f"run {run.number:,}" if run.number else "earlier run"

    @cached_property
    def second_run(self) -> ScheduledRun | None:
        if self.second is None or self.second_choice:
            return self.second_choice
        return self.second.run_closest_to(self.run.run_after) if self.run else self.second.timeline.nearest(self.at)

    @cached_property
    def manual(self) -> ManualRun | InputError | None:
        if self.trigger is None:
            return None
        try:
            return manual_run(self.prediction, self.trigger)
        except InputError as error:
            return error
