"""The shape of a note about one run."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from dagwhen.engine.notes.codes import Code, Note
from dagwhen.engine.settings.settings import Settings
from dagwhen.engine.timeline.timeline import Run, Timeline
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.wording import moment_words
from dagwhen.engine.timetables.protocol import Window
from dagwhen.engine.timetables.stretches import Stretch


class Case(NamedTuple):
    run: Run
    previous: Window | None
    stretch: Stretch
    at: int  # The run's index in the stretch.
    logical_date: Instant
    manual: bool = False


class Rule(ABC):
    code: ClassVar[Code]
    for_manual_runs: ClassVar[bool] = False  # It needs no more than the run itself.

    def __init__(self, settings: Settings, timeline: Timeline) -> None:
        self.settings = settings
        self.timeline = timeline
        self.zone = settings.zone

    @property
    def relevant(self) -> bool:
        """False where no run of this schedule can have the note."""
        return True

    @abstractmethod
    def holds(self, case: Case) -> bool: ...

    @abstractmethod
    def explain(self, case: Case) -> Note: ...

    def steady_until(self, case: Case) -> int:
        """An index in the stretch up to which `holds` gives the same, so that those runs need no visit."""
        return case.at + 1

    def note(self, case: Case, message: str, fix: str = "", **changes: str) -> Note:
        """`changes` are the settings that carry out the fix."""
        run = case.run
        return Note(self.code, message, fix, run.start, run.end, run.position, changes=tuple(changes.items()))

    def when(self, instant: Instant) -> str:
        return moment_words(instant, self.zone)
