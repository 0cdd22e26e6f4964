"""The explorer's view: an immutable value with everything that the calendar and the inspector show."""

from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.zones import UTC, Zone, machine_zone

if TYPE_CHECKING:
    from dagwhen.engine.links.project_links import ProjectLinks
    from dagwhen.engine.queries.manual_trigger import ManualRun, ManualTrigger


class CalendarZoom(StrEnum):
    WEEKS = auto()
    YEAR = auto()
    DAY = auto()


class DisplayZone(StrEnum):
    """Whose time is shown."""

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
    at: Instant  # The cursor.
    run: ScheduledRun | None
    now: Instant
    second: Prediction | None = None
    links: "ProjectLinks | None" = (
        None  # Those of the project with `forecast.source` in it. None where it has no sensor.
    )
    trigger: "ManualTrigger | None" = None
    asked: bool = False  # The cursor is on an instant that the user typed.
    anchor: Instant | None = None  # Where the cursor was before edits moved its run, so that undoing leads back.
    notice: str = ""
    zoom: CalendarZoom = CalendarZoom.WEEKS
    clock: DisplayZone = DisplayZone.SCHEDULE
    top: Instant | None = None  # In the first row shown. None lets the calendar choose.
    scrolled: bool = False  # The wheel has taken the calendar away from the cursor.
    calendar_room: PaneSize = ZERO_SIZE
    inspector_room: PaneSize = ZERO_SIZE

    @cached_property
    def zone(self) -> Zone:
        if self.clock is DisplayZone.LOCAL:
            return machine_zone()
        return UTC if self.clock is DisplayZone.UTC else self.prediction.zone

    @property
    def focus(self) -> Instant:
        """What the calendar keeps in sight."""
        return self.trigger.at if self.trigger else self.at

    @cached_property
    def second_run(self) -> ScheduledRun | None:
        if self.second is None:
            return None
        return self.second.run_nearest_to(self.run) if self.run else self.second.timeline.nearest(self.at)

    @cached_property
    def manual(self) -> "ManualRun | InputError | None":
        if self.trigger is None:
            return None
        from dagwhen.engine.queries.manual_trigger import manual_run

        try:
            return manual_run(self.prediction, self.trigger)
        except InputError as error:
            return error
