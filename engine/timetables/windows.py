"""What a timetable gives: windows, and when their runs are created."""

from typing import NamedTuple, Self

from dagwhen.engine.times.instants import Instant


class Window(NamedTuple):
    """A data interval: from `start` up to, but not including, `end`."""

    start: Instant
    end: Instant


class RunInfo(NamedTuple):
    run_after: Instant
    window: Window

    @classmethod
    def closing(cls, start: Instant, end: Instant) -> Self:
        """A run that is created as its window closes."""
        return cls(end, Window(start, end))
