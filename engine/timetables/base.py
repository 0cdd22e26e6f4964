"""The Timetable interface and its errors. It mirrors Airflow's, except that the current time is passed in."""

from abc import ABC, abstractmethod

from dagwhen.engine.times.instants import EPOCH, Instant
from dagwhen.engine.timetables.batches import RunBatch
from dagwhen.engine.timetables.run_info import Restriction, RunInfo, Window


class TimetableError(Exception):
    """Airflow's timetable would raise an exception. Airflow logs it, and shows the DAG with no next run."""

    def __init__(self, reason: str, fix: str = "", *, permanent: bool = False, traceback: str = "") -> None:
        super().__init__(reason)
        self.fix = fix
        self.permanent = permanent  # Retrying at a later time cannot help.
        self.traceback = traceback


class CalendarRangeError(TimetableError):
    """The answer depends on days that the calendar's data does not cover."""

    def __init__(self, reason: str, fix: str, edge: Instant) -> None:
        super().__init__(reason, fix, permanent=True)
        self.edge = edge


class NaiveTimeError(TimetableError):
    """A custom timetable returned a time with no zone, which Airflow cannot store."""


class Timetable(ABC):
    @property
    @abstractmethod
    def description(self) -> str: ...

    @abstractmethod
    def next_dagrun_info(
        self, last_automated_data_interval: Window | None, restriction: Restriction, now: Instant
    ) -> RunInfo | None: ...

    @abstractmethod
    def infer_manual_data_interval(self, run_after: Instant) -> Window: ...

    def next_batch(self, last: Window, restriction: Restriction) -> RunBatch | None:
        """Optional fast path: many of the runs that repeated calls of `next_dagrun_info` would return next.

        It is called only if `last` came from this timetable and the scheduler is not behind.
        """
        return None

    def origin(self, start: Instant | None, anchor: Instant) -> Instant:
        """The time from which to simulate the DAG, in order to show the past runs that lead up to `anchor`."""
        return EPOCH if start is None else start

    def restriction_from(self, origin: Instant, restriction: Restriction) -> Restriction:
        """The restriction to use for those past runs, which must not start before `origin`."""
        return restriction._replace(earliest=origin)

    @property
    def caveats(self) -> tuple[str, ...]:
        """Why the answers may differ from a real scheduler's."""
        return ()

    def serialization_problem(self, restriction: Restriction, now: Instant) -> str:
        """How the timetable differs after serialize and deserialize, or "".

        The scheduler uses the deserialized copy.
        """
        return ""

    def close(self) -> None:  # noqa: B027 - most timetables hold nothing.
        """Release any resources, such as a subprocess."""
