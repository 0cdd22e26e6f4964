"""What a timetable takes and returns: Airflow's TimeRestriction, DataInterval and DagRunInfo, with integer times."""

from typing import NamedTuple, Self

from dagwhen.engine.times.instants import Instant


class Restriction(NamedTuple):
    """A DAG's start date, end date and catchup."""

    earliest: Instant | None = None
    latest: Instant | None = None
    catchup: bool = False

    def ends_before(self, instant: Instant) -> bool:
        return self.latest is not None and self.latest < instant


class Window(NamedTuple):
    """A data interval: from `start` up to, but not including, `end`."""

    start: Instant
    end: Instant


class RunInfo(NamedTuple):
    run_after: Instant
    window: Window

    @classmethod
    def closing(cls, start: Instant, end: Instant) -> Self:
        """A run that is created when its window ends."""
        return cls(end, Window(start, end))
