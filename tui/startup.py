"""What the app shows when it starts: one schedule in the explorer, or a project on the board. Also the examples."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

from dagwhen.engine.errors import InputError
from dagwhen.engine.history.runs import RunHistory
from dagwhen.engine.project.project import LoadedProject, LoadRequest, SourcePath
from dagwhen.engine.project.source_argument import Progress, read_project
from dagwhen.engine.queries.manual_trigger import TriggerVia
from dagwhen.engine.rules.calendars import HolidayStretch
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import listed
from dagwhen.engine.times.instants import Instant
from dagwhen.tui.clock import real_time

TypedTrigger = tuple[str, TriggerVia, str | None]
"""A manual trigger's time, method and logical date, as given on the command line."""


@dataclass(frozen=True)
class ExplorerTarget:
    """The schedule that the explorer opens, and how it is first shown."""

    spec: ScheduleSpec = field(default_factory=ScheduleSpec)
    project: LoadedProject | None = None  # The project that contains `spec`. None for a built-in example.
    edited: ScheduleSpec | None = None  # A what-if on `spec`, to continue editing.
    from_board: bool = False
    history: RunHistory | None = None  # What `project.request.history` names, if it is loaded already.
    at: str | None = None  # A run id or a time to go to.
    near: Instant | None = None  # Select the run that is created nearest to this instant.
    nearest: str | None = None  # Select the run nearest to now that has a note with this code.
    notice: str = ""  # Shown in the inspector until the first move.
    zoom: str = "weeks"
    manual: TypedTrigger | None = None
    second: Mapping[str, str] | None = None  # Side B's changes. Empty for the default comparison.

    def with_view_options(self, view_options: "ExplorerTarget") -> Self:
        second = self.second if view_options.second is None else view_options.second
        return replace(
            self, at=view_options.at or self.at, zoom=view_options.zoom, manual=view_options.manual, second=second
        )


ScreenTarget = ExplorerTarget | LoadRequest


def target_for(request: LoadRequest, progress: Progress = iter) -> ScreenTarget:
    """Folders are not read here: the board reads them in the background, and shows rows as they arrive."""
    if any(place.name is None and place.path.is_dir() for place in request.paths):
        return request
    project = read_project(request, progress)
    if not project.selected:
        raise InputError(f"There is no DAG or schedule in {listed(place.path for place in request.paths)}.")
    return ExplorerTarget(project.selected[0], project) if len(project.selected) == 1 else request


def default_target(flags: Mapping[str, str] | None = None) -> ExplorerTarget:
    spec = ScheduleSpec({"exchange": "XNYS", "start": "today"}).changed(flags or {})
    notice = "This is a sample. Press n to type a cron, press o to open your DAGs, or press Ctrl+P for examples."
    return ExplorerTarget(spec, nearest=HolidayStretch.code, notice=notice)


class ExampleFolder(NamedTuple):
    name: str
    now: str
    history_file: str = ""

    def request(self, flags: Mapping[str, str]) -> LoadRequest:
        root = Path(__file__).resolve().parents[1]
        folder = (root / "examples" if (root / "examples").exists() else root / "docs/examples") / self.name
        history = (str(folder / self.history_file),) if self.history_file else ()
        return LoadRequest(real_time(), (SourcePath(folder),), {"now": self.now, **flags}, history=history)


class Example(NamedTuple):
    title: str
    content: ExplorerTarget | ExampleFolder

    def target(self, flags: Mapping[str, str] | None = None) -> ScreenTarget:
        if isinstance(self.content, ExampleFolder):
            return self.content.request(flags or {})
        return replace(self.content, spec=self.content.spec.changed(flags or {}))


def _example(name: str, title: str, run: str, *, compare: bool = False, **stated: str) -> tuple[str, Example]:
    spec = ScheduleSpec({**stated, "catchup": "true"}, name.replace("-", "_"))
    return name, Example(title, ExplorerTarget(spec, at=f"scheduled__{run}+00:00", second={} if compare else None))


# fmt: off
EXAMPLES = dict([
    _example("thanksgiving", "A holiday stretches a window to 48 hours", "2026-11-27T23:00:00",
             exchange="XNYS", close="18:00", start="2026-11-23", now="2026-12-02 12:00"),
    _example("month-end", "Month-end valuation, created the next open morning", "2027-06-01T11:00:00",
             exchange="XNYS", on="last of month", close="market", delay="T+1 07:00", start="2026-12-31",
             now="2027-06-03 12:00"),
    _example("expiry", "Options expiry, moved to the day before a holiday", "2026-06-18T20:00:00",
             cron="0 16 * * 5#3", exchange="XNYS", if_closed="before", reading="interval", start="2026-01-01",
             now="2026-06-24 12:00"),
    _example("two-readings", "One cron as a trigger and as a data interval", "2026-11-04T06:00:00",
             compare=True, cron="0 6 * * *", start="2026-11-01", now="2026-11-12 12:00"),
    _example("trigger-window", "A trigger with a window, named after its fire time", "2026-11-04T06:00:00",
             cron="0 6 * * *", interval="1d", logical_date_at="fire-time", start="2026-11-01", now="2026-11-12 12:00"),
    _example("clock-change", "02:30 does not exist when the clocks go forward", "2026-03-08T07:30:00",
             cron="30 2 * * *", reading="interval", tz="America/New_York", start="2026-03-01", now="2026-03-12 12:00"),
    _example("stall", "An hourly weekday DAG stops for good in November", "2026-11-02T05:00:00",
             cron="0 * * * 1-5", reading="interval", tz="America/New_York", start="2026-10-26", now="2026-10-28 12:00"),
    ("deployment", Example("A dozen linked DAGs, and a sensor that misses all summer",
                           ExampleFolder("deployment", "2026-07-01 12:00 UTC"))),
    ("incident", Example("What really ran: an outage, an overrun and a pause",
                         ExampleFolder("incident", "2026-05-09 09:00 UTC", "history.jsonl"))),
])
# fmt: on
