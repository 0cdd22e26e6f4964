"""What Airflow asks of a timetable, under Airflow's names, with the clock passed in."""

from abc import ABC, abstractmethod

from dagwhen.engine.times.instants import EPOCH, Instant
from dagwhen.engine.timetables.batches import RunBatch
from dagwhen.engine.timetables.run_info import Restriction, RunInfo, Window

__all__ = ["CalendarRangeError", "NaiveTimeError", "RunInfo", "Timetable", "TimetableError", "Window"]


class TimetableError(Exception):
    """Airflow's timetable raises here. Airflow logs that, and shows the DAG with no next run."""

    def __init__(self, reason: str, fix: str = "", *, permanent: bool = False, traceback: str = "") -> None:
        super().__init__(reason)
        self.fix = fix
        self.permanent = permanent  # Asking again at a later time cannot help.
        self.traceback = traceback


class CalendarRangeError(TimetableError):
    """The answer needs trading days that the exchange's data does not cover."""

    def __init__(self, reason: str, fix: str, edge: Instant) -> None:
        super().__init__(reason, fix, permanent=True)
        self.edge = edge


class NaiveTimeError(TimetableError):
    """A user's class gave a time with no zone, which Airflow cannot store."""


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
        """Optional: many of the runs that stepping would give next, at once.

        Asked only where `last` is this timetable's own run and the scheduler has kept up with it.
        """
        return None

    def origin(self, start: Instant | None, anchor: Instant) -> Instant:
        """When to switch the DAG on, to draw the past that leads up to the run at `anchor`."""
        return EPOCH if start is None else start

    def restriction_from(self, origin: Instant, restriction: Restriction) -> Restriction:
        """For drawing that past, which must not reach back beyond `origin`."""
        return restriction._replace(earliest=origin)

    @property
    def caveats(self) -> tuple[str, ...]:
        """Why the answers may differ from a real scheduler's."""
        return ()

    def serialization_problem(self, restriction: Restriction, now: Instant) -> str:
        """How it differs after serialize and deserialize, which is what the scheduler runs."""
        return ""

    def close(self) -> None:  # noqa: B027 - most timetables hold nothing.
        """Release whatever the timetable holds."""
