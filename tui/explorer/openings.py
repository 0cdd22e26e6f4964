"""What the explorer opens on: a schedule or a place to find one, and where to look first."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from dagwhen.engine.answers.manual import Route
from dagwhen.engine.notes.codes import Code
from dagwhen.engine.project.locate import Place
from dagwhen.engine.settings.source import Source
from dagwhen.engine.times.instants import Instant, year_of
from dagwhen.engine.timetables.custom_class import CustomClass

TypedTrigger = tuple[str, Route, str | None]
"""A manual trigger's instant, route and logical date."""


@dataclass(frozen=True)
class Opening:
    source: Source | None = None
    place: Place | None = None
    flags: Mapping[str, str] = field(default_factory=dict)  # They go on top of whatever `place` holds.
    custom: CustomClass | None = None
    title: str = ""
    at: str | None = None
    nearest: Code | None = None  # Look at the run with this note that is nearest to now.
    zoom: str = "weeks"
    manual: TypedTrigger | None = None
    second: Mapping[str, str] | None = None  # The second lane's changes; empty for the usual counterpart.

    def with_flags(self, flags: Mapping[str, str]) -> Self:
        return replace(self, source=self.source and self.source.changed(flags))

    def viewed(self, at: str | None, zoom: str, manual: TypedTrigger | None, second: Mapping[str, str] | None) -> Self:
        return replace(
            self, at=at or self.at, zoom=zoom, manual=manual, second=self.second if second is None else second
        )


def default_opening(clock: Instant, flags: Mapping[str, str] | None = None) -> Opening:
    stated = {"exchange": "XNYS", "close": "18:00", "start": f"{year_of(clock) - 1}-01-01", "catchup": "true"}
    return Opening(Source(stated), nearest=Code.HOLIDAY_STRETCH).with_flags(flags or {})


def _example(name: str, title: str, run: str, *, compare: bool = False, **stated: str) -> tuple[str, Opening]:
    source = Source({**stated, "catchup": "true"})
    return name, Opening(source, title=title, at=f"scheduled__{run}+00:00", second={} if compare else None)


# fmt: off
EXAMPLES = dict([
    _example("thanksgiving", "A holiday stretches a close-to-close window to 48 hours", "2026-11-27T23:00:00",
             exchange="XNYS", close="18:00", start="2026-11-23", now="2026-12-02 12:00"),
    _example("two-readings", "One cron as a trigger and as a data interval", "2026-11-04T06:00:00",
             compare=True, cron="0 6 * * *", start="2026-11-01", now="2026-11-12 12:00"),
    _example("trigger-window", "A trigger with a window, named for its fire time", "2026-11-04T06:00:00",
             cron="0 6 * * *", interval="1d", logical_date_at="fire-time", start="2026-11-01", now="2026-11-12 12:00"),
    _example("clock-change", "02:30 does not exist when the clocks go forward", "2026-03-08T07:30:00",
             cron="30 2 * * *", reading="interval", tz="America/New_York", start="2026-03-01", now="2026-03-12 12:00"),
    _example("stall", "An hourly weekday DAG stops for good in November", "2026-11-02T05:00:00",
             cron="0 * * * 1-5", reading="interval", tz="America/New_York", start="2026-10-26", now="2026-10-28 12:00"),
])
# fmt: on
