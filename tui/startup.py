"""What the app shows when it starts: one schedule in the explorer, or a project on the board. Also the examples."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.project import LoadedProject, LoadRequest, SourcePath
from dagwhen.engine.project.source_argument import Progress, read_project
from dagwhen.engine.rules.calendars import HolidayStretch
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import listed
from dagwhen.engine.times.instants import Instant
from dagwhen.tui.clock import real_time

if TYPE_CHECKING:
    from dagwhen.engine.queries.manual_trigger import TriggerVia


TypedTrigger = tuple[str, "TriggerVia", str | None]
"""A manual trigger's instant, route and logical date."""


@dataclass(frozen=True)
class ExplorerTarget:
    spec: ScheduleSpec = field(default_factory=ScheduleSpec)
    project: LoadedProject | None = None  # The one that `source` is in. A schedule that is built in has none.
    edited: ScheduleSpec | None = None  # A what-if on `source`, to take up again.
    from_board: bool = False
    at: str | None = None
    near: Instant | None = None  # Look at the run that is created nearest to this.
    nearest: str | None = None  # Look at the run with this note that is nearest to now.
    zoom: str = "weeks"
    manual: TypedTrigger | None = None
    second: Mapping[str, str] | None = None  # The second lane's changes; empty for the usual counterpart.

    def viewed(self, look: "ExplorerTarget") -> Self:
        second = self.second if look.second is None else look.second
        return replace(self, at=look.at or self.at, zoom=look.zoom, manual=look.manual, second=second)


ScreenTarget = ExplorerTarget | LoadRequest


def target_for(request: LoadRequest, progress: Progress = iter) -> ScreenTarget:
    """A folder is left for the board to read, which shows its rows as they come."""
    if any(place.name is None and place.path.is_dir() for place in request.paths):
        return request
    project = read_project(request, progress)
    if not project.selected:
        raise InputError(f"There is no DAG or schedule in {listed(place.path for place in request.paths)}.")
    return ExplorerTarget(project.selected[0], project) if len(project.selected) == 1 else request


def default_target(flags: Mapping[str, str] | None = None) -> ExplorerTarget:
    spec = ScheduleSpec({"exchange": "XNYS", "start": "today"}).changed(flags or {})
    return ExplorerTarget(spec, nearest=HolidayStretch.code)


class Example(NamedTuple):
    title: str
    opening: ExplorerTarget | None  # None for the deployment, which is a folder.

    def destination(self, flags: Mapping[str, str] | None = None) -> ScreenTarget:
        if self.opening is None:
            return LoadRequest(
                real_time(), (SourcePath(_deployment()),), {"now": "2026-07-01 12:00 UTC", **(flags or {})}
            )
        return replace(self.opening, spec=self.opening.spec.changed(flags or {}))


def _example(name: str, title: str, run: str, *, compare: bool = False, **stated: str) -> tuple[str, Example]:
    spec = ScheduleSpec({**stated, "catchup": "true"}, name.replace("-", "_"))
    return name, Example(title, ExplorerTarget(spec, at=f"scheduled__{run}+00:00", second={} if compare else None))


def _deployment() -> Path:
    root = Path(__file__).resolve().parents[2]
    installed = root / "examples/deployment"
    return installed if installed.exists() else root / "docs/examples/deployment"


# fmt: off
EXAMPLES = dict([
    _example("thanksgiving", "A holiday stretches a window to 48 hours", "2026-11-27T23:00:00",
             exchange="XNYS", close="18:00", start="2026-11-23", now="2026-12-02 12:00"),
    _example("month-end", "Month-end valuation, created the next open morning", "2027-06-01T11:00:00",
             exchange="XNYS", on="last of month", close="market", delay="T+1 07:00", start="2026-12-31",
             now="2027-06-03 12:00"),
    _example("expiry", "Options expiry, rolled back over a holiday", "2026-06-18T20:00:00",
             cron="0 16 * * 5#3", exchange="XNYS", if_closed="before", reading="interval", start="2026-01-01",
             now="2026-06-24 12:00"),
    _example("two-readings", "One cron as a trigger and as a data interval", "2026-11-04T06:00:00",
             compare=True, cron="0 6 * * *", start="2026-11-01", now="2026-11-12 12:00"),
    _example("trigger-window", "A trigger with a window, named for its fire time", "2026-11-04T06:00:00",
             cron="0 6 * * *", interval="1d", logical_date_at="fire-time", start="2026-11-01", now="2026-11-12 12:00"),
    _example("clock-change", "02:30 does not exist when the clocks go forward", "2026-03-08T07:30:00",
             cron="30 2 * * *", reading="interval", tz="America/New_York", start="2026-03-01", now="2026-03-12 12:00"),
    _example("stall", "An hourly weekday DAG stops for good in November", "2026-11-02T05:00:00",
             cron="0 * * * 1-5", reading="interval", tz="America/New_York", start="2026-10-26", now="2026-10-28 12:00"),
    ("deployment", Example("A dozen linked DAGs, and a sensor that misses all summer", None)),
])
# fmt: on
