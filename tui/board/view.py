"""The board's view: which rows are listed, in what order, which is selected, and which days are shown."""

from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

from dagwhen.engine.links.graph import DagLink
from dagwhen.engine.queries.overview import Identity, Overview, OverviewEntry, SortOrder, identity_of
from dagwhen.engine.queries.quiet_slots import RunningDags
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.rules.rule import ForecastRule
from dagwhen.engine.settings.spec import SpecKey
from dagwhen.engine.times.instants import DAY, HORIZON, WEEK, Day, Instant, date_of, weekday_of
from dagwhen.engine.times.zones import UTC, Zone, machine_zone
from dagwhen.tui.board.search import matching
from dagwhen.tui.widgets.time_axis import TimeAxis


class LinkRow(NamedTuple):
    """A row for one link. It goes under the row of the DAG that waits, or is started."""

    link: DagLink
    entry: OverviewEntry
    is_last: bool


@dataclass(frozen=True, eq=False)
class RowList:
    overview: Overview
    order: SortOrder = SortOrder.WORST_FINDING
    filter: str = ""
    linked_to: str | None = None  # List only this DAG and its links, ignoring the order and the filter.

    @cached_property
    def entries(self) -> list[OverviewEntry]:
        overview = self.overview
        if self.linked_to is not None:
            return [entry for name in overview.links.linked(self.linked_to) for entry in overview.named(name)]
        return matching(self.order.sorted(overview.selected), self.filter)

    @cached_property
    def rows(self) -> list[OverviewEntry | LinkRow]:
        if self.linked_to is None:
            return list(self.entries)
        names = {entry.name for entry in self.entries}
        rows: list[OverviewEntry | LinkRow] = []
        for entry in self.entries:
            rows += [entry, *self._link_rows(entry, names)]
        return rows

    def _link_rows(self, entry: OverviewEntry, names: set[str]) -> Iterator[LinkRow]:
        """One row for each upstream DAG, with its worst link. Upstreams outside the project are included."""
        worst: dict[str | None, DagLink] = {}
        for link in worst_first(self.overview, self.overview.links_into(entry)):
            if link.upstream in names or not self.overview.named(link.upstream or ""):
                worst.setdefault(link.upstream, link)
        links = sorted(worst.values(), key=lambda link: self._by_name.get(link.upstream or "", -1))
        return (LinkRow(link, entry, link is links[-1]) for link in links)

    def find(self, entry: OverviewEntry) -> int | None:
        """The index of the entry, or of the one that replaced it after a reload or a what-if."""
        at = self._by_key.get(entry.spec.key)
        return self._by_identity.get(identity_of(entry.spec)) if at is None else at

    def row_of(self, entry: OverviewEntry) -> int:
        return self._by_entry[entry]

    @cached_property
    def _by_key(self) -> dict[SpecKey, int]:
        return {entry.spec.key: at for at, entry in enumerate(self.entries)}

    @cached_property
    def _by_identity(self) -> dict[Identity, int]:
        return {identity_of(entry.spec): at for at, entry in enumerate(self.entries)}

    @cached_property
    def _by_name(self) -> dict[str, int]:
        return {entry.name: at for at, entry in enumerate(self.entries)}

    @cached_property
    def _by_entry(self) -> dict[OverviewEntry, int]:
        return {row: at for at, row in enumerate(self.rows) if isinstance(row, OverviewEntry)}


def worst_first(overview: Overview, links: list[DagLink]) -> list[DagLink]:
    def rank(link: DagLink) -> tuple[bool, ...]:
        outcome = overview.result_of(link)
        return (not outcome.misses, not outcome.waits_too_long, not outcome.problem) if outcome else (True,) * 4

    return sorted(links, key=rank)


T = TypeVar("T")

# The whole week and month of each day in this range are within the engine's limits, in every zone.
_FIRST_DAY, _LAST_DAY = 31, HORIZON // DAY - 32


class BoardZoom(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"

    def days_containing(self, day: Day) -> range:
        if self is BoardZoom.MONTH:
            date = date_of(day)
            return range(day - date.day + 1, day - date.day + 1 + monthrange(date.year, date.month)[1])
        return range(day, day + 1) if self is BoardZoom.DAY else range(day - weekday_of(day), day - weekday_of(day) + 7)


@dataclass(frozen=True)
class BoardView:
    listing: RowList
    chosen: OverviewEntry | None = None  # None selects whichever row is first.
    top: int = 0  # The first visible row.
    zoom: BoardZoom = BoardZoom.DAY
    day: Day | None = None  # None means today, even after midnight.
    time_cursor: Instant | None = None
    display_zone: Zone | None = None  # None means the zone that most schedules use.
    hides_frequent: bool = False  # From the load strip and the time cursor's list.
    load: RunningDags | None = None  # Computed in the background, so it may lag behind.
    notice: str = ""

    @property
    def overview(self) -> Overview:
        return self.listing.overview

    @property
    def zone(self) -> Zone:
        return self.display_zone or self.overview.zone

    @property
    def current_day(self) -> Day:
        return min(max(self.zone.day(self.overview.now) if self.day is None else self.day, _FIRST_DAY), _LAST_DAY)

    @property
    def days(self) -> range:
        return self.zoom.days_containing(self.current_day)

    @property
    def viewed_time(self) -> Instant | None:
        """The time that the user has navigated to, or None if the view shows the present."""
        if self.time_cursor is not None and self.zone.day(self.time_cursor) in self.days:
            return self.time_cursor
        return None if self.zone.day(self.overview.now) in self.days else self.zone.day_start(self.days.start)

    @property
    def entries_in_load(self) -> list[OverviewEntry]:
        """Those that count in the load strip."""
        return [entry for entry in self.listing.entries if not (self.hides_frequent and entry.is_frequent)]

    @property
    def _index(self) -> int:
        return (self.listing.find(self.chosen) or 0) if self.chosen else 0

    @property
    def selected(self) -> OverviewEntry | None:
        return self.listing.entries[self._index] if self.listing.entries else None

    def with_overview(self, overview: Overview) -> Self:
        listing = replace(self.listing, overview=overview)
        is_gone = listing.linked_to is not None and not overview.named(listing.linked_to)
        return replace(self, listing=replace(listing, linked_to=None) if is_gone else listing)

    def move_selection(self, step: int) -> Self:
        entries = self.listing.entries
        return replace(self, chosen=entries[min(max(self._index + step, 0), len(entries) - 1)]) if entries else self

    def scrolled(self, top: int, height: int) -> Self:
        return replace(self, top=max(min(top, len(self.listing.rows) - height), 0))

    def scrolled_to_selection(self, height: int) -> Self:
        """Scroll as little as possible to show the selected row, and as many of its link rows as fit."""
        if (selected := self.selected) is None:
            return replace(self, top=0)
        listing, index = self.listing, self._index
        stop = listing.row_of(listing.entries[index + 1]) if index + 1 < len(listing.entries) else len(listing.rows)
        return self.scrolled(min(max(self.top, stop - height), listing.row_of(selected)), height)

    def shift_days(self, step: int) -> Self:
        """Move by a day, week or month, keeping the position within the week or month if possible."""
        days = self.days
        target = self.zoom.days_containing(days.stop if step > 0 else days.start - 1)
        day, at = min(target.start + self.current_day - days.start, target[-1]), self.time_cursor
        if at is not None and target.start >= _FIRST_DAY and target.stop <= _LAST_DAY:
            at = self.zone.instant(day * DAY + self.zone.wall(at) % DAY)
        return replace(self, day=day, time_cursor=at)

    def move_cursor(self, axis: TimeAxis, step: int) -> Self:
        """By one column, and over the edge to the next page. It first appears at the present, or else at the left."""
        if self.time_cursor is None or not axis.holds(self.time_cursor):
            return self.at(axis.edges[axis.column(self.overview.now) if axis.holds(self.overview.now) else 0])
        column = axis.column(self.time_cursor)
        at = axis.edges[column + 1] if step > 0 else axis.edges[column] - 1
        return self.at(axis.edges[axis.column(at)] if axis.holds(at) else min(max(at, 0), HORIZON - 1))

    def at(self, instant: Instant | None) -> Self:
        return replace(self, day=None if instant is None else self.zone.day(instant), time_cursor=instant)

    def next_zoom(self) -> Self:
        return replace(self, zoom=_next_in_cycle(self.zoom, list(BoardZoom)))

    def next_zone(self) -> Self:
        own = [self.selected.prediction.zone] if self.selected and self.selected.prediction else []
        zones = list(dict.fromkeys([self.overview.zone, *own, UTC, machine_zone()]))
        return replace(self, display_zone=_next_in_cycle(self.zone, zones) if self.zone in zones else None)

    def next_order(self) -> Self:
        """Switch to the next sort order, and select the first row."""
        order = _next_in_cycle(self.listing.order, list(SortOrder))
        return replace(self, listing=replace(self.listing, order=order, linked_to=None), chosen=None)

    def filtered(self, text: str) -> Self:
        """Select the best match."""
        listing = replace(self.listing, filter=text, linked_to=None)
        is_new = text.strip() and text != self.listing.filter
        return replace(self, listing=listing, chosen=listing.entries[0] if is_new and listing.entries else self.chosen)

    def show_links(self, entry: OverviewEntry | None) -> Self:
        listing = replace(self.listing, linked_to=entry.name if entry else None)
        return replace(self, listing=listing, chosen=self.selected, top=0)

    def select(self, entry: OverviewEntry) -> Self:
        """Select the entry, and clear the filter if that hides it."""
        return replace(self if self.listing.find(entry) is not None else self.filtered(""), chosen=entry)

    def go_to_finding(self, finding: ProjectFinding) -> Self:
        """Select the finding's DAG, and go to the day of its first coming run, or of its last real one."""
        view, note = self.select(OverviewEntry(finding.spec)), finding.note
        at = note.start if issubclass(note.rule, ForecastRule) else note.end
        return view if at is None else replace(view, day=self.zone.day(at))

    def on_what_is_wrong(self) -> Self:
        """Go to the day of the first row's fault, if it has happened or is due within a week."""
        if (entry := self.selected) is None:
            return self
        forecast = (each.note for each in entry.warnings_and_errors if issubclass(each.note.rule, ForecastRule))
        at = entry.latest_fault or next((note.start for note in forecast), None)
        day = None if at is None or at > self.overview.now + WEEK else self.zone.day(at)
        return replace(self, day=None if day == self.zone.day(self.overview.now) else day)


def _next_in_cycle(current: T, choices: list[T]) -> T:
    return choices[(choices.index(current) + 1) % len(choices)]
