"""How the board's width is shared between a row's labels and its time axis."""

from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from dagwhen.engine.answers.overview.entry import Entry
from dagwhen.engine.answers.overview.overview import Overview
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.board.view import Zoom
from dagwhen.tui.board.words import city, schedule_words
from dagwhen.tui.drawing.ink import shortened

MARKS = 4  # The cells before a name.
GAP = 2
SCROLL_BAR = 1
_NEXT = len("in 100d ")
_LEAST_NAME, _LEAST_SCHEDULE = 11, 9
_MOST_NAME, _MOST_SCHEDULE = 46, 26
# On an axis of these widths, runs that are evenly spaced in time are evenly spaced. The third is wide enough.
_AXES = {
    Zoom.DAY: (24, 36, *range(48, 400, 24)),
    Zoom.WEEK: (21, 28, *range(42, 400, 7)),
    Zoom.MONTH: (31, 31, *range(31, 400, 31)),
}


class Wishes(NamedTuple):
    """The widths that would hold nearly every name, and schedule."""

    name: int
    schedule: int
    least_schedule: int  # It holds most of them. A column of schedules that are all cut short is of no use.

    @classmethod
    def of(cls, overview: Overview, zone: Zone) -> "Wishes":
        names = sorted(cell_len(entry.name) for entry in overview.entries)
        schedules = sorted(len(schedule_label(entry, zone)) for entry in overview.entries)
        return cls(
            _holding(names, 0.95, _LEAST_NAME, _MOST_NAME),
            _holding(schedules, 0.95, _LEAST_SCHEDULE, _MOST_SCHEDULE),
            _holding(schedules, 0.7, _LEAST_SCHEDULE, _MOST_SCHEDULE // 2),
        )


class Columns(NamedTuple):
    """A label that has no room is 0 wide. Each width includes the gap after it."""

    name: int
    schedule: int
    next: int
    axis: int

    @property
    def left(self) -> int:
        return MARKS + self.name + self.schedule + self.next

    @classmethod
    def within(cls, width: int, zoom: Zoom, wishes: Wishes) -> "Columns":
        """The axis gives way to the names, down to its least. The other labels have what is then left."""
        room, name = width - MARKS - SCROLL_BAR, wishes.name + GAP
        widths = _AXES[zoom]
        for_all = [each for each in widths if each <= room - name - wishes.schedule - _NEXT and each >= widths[2]]
        for_names = [each for each in widths[:3] if each <= room - max(name * 3 // 4, _LEAST_NAME)]
        axis = max(for_all or for_names or widths[:1])
        rest = max(room - axis, GAP + 1)
        schedule = min(wishes.schedule + GAP, rest - wishes.name - 1)
        schedule *= schedule > wishes.least_schedule
        ahead = _NEXT * (rest - wishes.name - schedule > _NEXT)
        return cls(rest - schedule - ahead, schedule, ahead, axis)


def schedule_label(entry: Entry, zone: Zone) -> str:
    """With its own zone, where that is not the one shown."""
    prediction = entry.prediction
    is_elsewhere = prediction and prediction.zone is not zone and prediction.settings.kind.crons
    return schedule_words(entry) + (f" {city(prediction.zone)}" if prediction and is_elsewhere else "")


def label(text: str, width: int) -> str:
    """To fill a column, with at least a cell of its gap left."""
    return set_cell_size(shortened(text, width - 1), width)


def name_label(name: str, width: int) -> str:
    """Cut in the middle, since a team's names tend to begin alike."""
    if cell_len(name) >= width > 8:
        tail = set_cell_size(name[::-1], (width - 1) // 2)[::-1]
        name = shortened(name, width - 1 - cell_len(tail)) + tail
    return label(name, width)


def _holding(widths: list[int], share: float, least: int, most: int) -> int:
    return min(max(widths[int(len(widths) * share)] if widths else 0, least), most)
