"""All that decides what the board shows, and the moves from one such view to the next."""

from calendar import monthrange
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self, TypeVar

from dagwhen.engine.answers.overview.entry import Entry
from dagwhen.engine.answers.overview.ordering import Order
from dagwhen.engine.answers.overview.overview import Overview
from dagwhen.engine.answers.overview.spans import PileUp
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.times.instants import DAY, HORIZON, Day, Instant, date_of, weekday_of
from dagwhen.engine.times.zones import UTC, Zone, machine_zone
from dagwhen.tui.board.listing import Listing

T = TypeVar("T")

# Whole weeks and months around these days lie within the engine's limits, in every zone.
_FIRST_DAY, _LAST_DAY = 31, HORIZON // DAY - 32


class Zoom(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"

    def around(self, day: Day) -> range:
        if self is Zoom.MONTH:
            date = date_of(day)
            return range(day - date.day + 1, day - date.day + 1 + monthrange(date.year, date.month)[1])
        return range(day, day + 1) if self is Zoom.DAY else range(day - weekday_of(day), day - weekday_of(day) + 7)


@dataclass(frozen=True)
class View:
    listing: Listing
    chosen: Entry | None = None  # Until there is one, the first row is selected, whichever that comes to be.
    top: int = 0  # The first row in sight.
    zoom: Zoom = Zoom.DAY
    day: Day | None = None  # None follows today.
    asked: Instant | None = None
    clock: Zone | None = None  # In place of most schedules' zone.
    pile: PileUp | None = None  # It may be a moment behind the rest.
    notice: str = ""

    @property
    def overview(self) -> Overview:
        return self.listing.overview

    @property
    def zone(self) -> Zone:
        return self.clock or self.overview.zone

    @property
    def cursor(self) -> Day:
        return min(max(self.zone.day(self.overview.now) if self.day is None else self.day, _FIRST_DAY), _LAST_DAY)

    @property
    def days(self) -> range:
        return self.zoom.around(self.cursor)

    @property
    def moment(self) -> Instant | None:
        """What is being looked at, unless that is the present."""
        if self.asked is not None and self.zone.day(self.asked) in self.days:
            return self.asked
        return None if self.zone.day(self.overview.now) in self.days else self.zone.day_start(self.days.start)

    @property
    def _index(self) -> int:
        return (self.listing.find(self.chosen) or 0) if self.chosen else 0

    @property
    def selected(self) -> Entry | None:
        return self.listing.entries[self._index] if self.listing.entries else None

    def showing(self, overview: Overview) -> Self:
        listing = replace(self.listing, overview=overview)
        is_gone = listing.around is not None and not overview.named(listing.around)
        return replace(self, listing=replace(listing, around=None) if is_gone else listing)

    def stepped(self, step: int) -> Self:
        entries = self.listing.entries
        return replace(self, chosen=entries[min(max(self._index + step, 0), len(entries) - 1)]) if entries else self

    def scrolled(self, top: int, height: int) -> Self:
        return replace(self, top=max(min(top, len(self.listing.rows) - height), 0))

    def in_sight(self, height: int) -> Self:
        """Scrolled as little as shows the selected row, and as many of its ties as fit."""
        if (selected := self.selected) is None:
            return replace(self, top=0)
        listing, index = self.listing, self._index
        first = listing.row_of(listing.entries[index - 1]) + 1 if index else 0
        return self.scrolled(max(min(self.top, first), listing.row_of(selected) - height + 1), height)

    def later(self, step: int) -> Self:
        """By whole days, weeks or months, on to the same day of the next one where it has it."""
        days = self.days
        target = self.zoom.around(days.stop if step > 0 else days.start - 1)
        return replace(self, day=min(target.start + self.cursor - days.start, target[-1]))

    def at(self, instant: Instant | None) -> Self:
        return replace(self, day=None if instant is None else self.zone.day(instant), asked=instant)

    def zoomed(self) -> Self:
        return replace(self, zoom=_after(self.zoom, list(Zoom)))

    def in_next_zone(self) -> Self:
        own = [self.selected.prediction.zone] if self.selected and self.selected.prediction else []
        zones = list(dict.fromkeys([self.overview.zone, *own, UTC, machine_zone()]))
        return replace(self, clock=_after(self.zone, zones) if self.zone in zones else None)

    def sorted(self) -> Self:
        """In the next order, from its top."""
        order = _after(self.listing.order, list(Order))
        return replace(self, listing=replace(self.listing, order=order, around=None), chosen=None)

    def filtered(self, text: str) -> Self:
        return replace(self, listing=replace(self.listing, filter=text, around=None))

    def around(self, entry: Entry | None) -> Self:
        listing = replace(self.listing, around=entry.name if entry else None)
        return replace(self, listing=listing, chosen=self.selected, top=0)

    def selecting(self, entry: Entry) -> Self:
        """A filter that hides it is cleared."""
        return replace(self if self.listing.find(entry) is not None else self.filtered(""), chosen=entry)

    def on(self, finding: ProjectFinding) -> Self:
        """With its DAG selected, on the day of its first case."""
        view = self.selecting(Entry(finding.spec))
        return view if finding.note.end is None else replace(view, day=self.zone.day(finding.note.end))


def _after(current: T, choices: list[T]) -> T:
    return choices[(choices.index(current) + 1) % len(choices)]
