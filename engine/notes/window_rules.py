"""Notes on what a run reads, and on whether it exists."""

from dataclasses import replace

from dagwhen.engine.notes.codes import Code, Note, Severity
from dagwhen.engine.notes.halts import halt_note
from dagwhen.engine.notes.rule import Case, Rule
from dagwhen.engine.settings.kinds.custom import CustomKind
from dagwhen.engine.settings.kinds.named import OnceKind
from dagwhen.engine.settings.reading import Reading
from dagwhen.engine.timeline.replay import Cause, Halt
from dagwhen.engine.times.instants import DAY
from dagwhen.engine.times.wording import length_words, moment_words
from dagwhen.engine.times.zones import Zone
from dagwhen.engine.timetables.protocol import Window
from dagwhen.engine.timetables.stretches import Chained


def seam(previous: Window | None, window: Window) -> int:
    """Time left unread between two non-empty windows, or if negative, read by both."""
    if previous is None or previous.start >= previous.end or window.start >= window.end:
        return 0
    if window.start >= previous.end:
        return window.start - previous.end
    return min(0, max(window.start, previous.start) - min(window.end, previous.end))


def seam_note(previous: Window, window: Window, zone: Zone, fix: str) -> Note:
    size = seam(previous, window)
    start = previous.end if size > 0 else max(window.start, previous.start)
    span = f"{length_words(size)} from {moment_words(start, zone)} to {moment_words(start + abs(size), zone)}"
    if size > 0:
        return Note(Code.GAP, f"No run reads the {span}.", fix, start, start + size)
    return Note(Code.OVERLAP, f"Two runs read the {span}.", fix, start, start - size)


class EmptyWindow(Rule):
    code = Code.EMPTY_WINDOW
    for_manual_runs = True

    def holds(self, case: Case) -> bool:
        return case.run.start == case.run.end

    def explain(self, case: Case) -> Note:
        dag = self.settings.source.dag
        # A single run has no slice of time, so its tasks can only be taking the value as a date.
        used = dag and not isinstance(self.settings.kind, OnceKind) and dag.uses.get("data_interval_start")
        message = "The window is empty: a task that filters on it finds no rows, and still turns green."
        if used:
            message += f" This DAG reads data_interval_start, at {used}."
        if self.settings.kind.reading and len(self.settings.kind.crons) < 2:
            fix = "A trigger suits work done at a moment. To load a slice of time, use the interval reading."
        elif self.settings.kind.reading:
            fix = "A trigger suits work done at a moment. To load a slice of time, give it an interval."
        else:
            fix = "Let the tasks work out the slice of time that they read."
        return replace(self.note(case, message, fix), level=Severity.ERROR if used else None)

    def steady_until(self, case: Case) -> int:
        return case.stretch.count


class Gap(Rule):
    code = Code.GAP

    @property
    def relevant(self) -> bool:
        return self.settings.kind.reading is not Reading.TRIGGER or bool(self.settings.kind.interval)

    def holds(self, case: Case) -> bool:
        return seam(case.previous, case.run.window) > 0

    def explain(self, case: Case) -> Note:
        assert case.previous
        note = seam_note(case.previous, case.run.window, self.zone, self._fix(case))
        return replace(note, position=case.run.position)

    def _fix(self, case: Case) -> str:
        if case.run.position == 1:
            return "Backfill the time of the pause, or turn catchup on."
        if isinstance(self.settings.kind, CustomKind):
            return "Start each window at last_automated_data_interval.end."
        if self.settings.kind.interval:
            return "Use the interval reading, where each window opens as the one before closes."
        return "Move the ticks away from the hours in which the clocks change, or run it in UTC."

    def steady_until(self, case: Case) -> int:
        if isinstance(case.stretch, Chained):
            return case.stretch.count
        steady = case.stretch.ticks.evenly_until(case.at)
        if self.settings.kind.interval.months:
            return min(steady, case.stretch.count_before((case.run.run_after // DAY + 1) * DAY))
        return steady


class Overlap(Gap):
    code = Code.OVERLAP

    def holds(self, case: Case) -> bool:
        return seam(case.previous, case.run.window) < 0


class NotCaughtUp(Rule):
    code = Code.NOT_CAUGHT_UP

    def holds(self, case: Case) -> bool:
        return self.timeline.was_missed(case.run)

    def explain(self, case: Case) -> Note:
        if self.settings.last_run is not None:
            message = "This run falls in the pause, and with catchup off Airflow never creates it."
        else:
            message = "Catchup is off, so this run exists only if the DAG was already on."
        return self.note(case, message, "To create it, turn catchup on or run a backfill.")

    def steady_until(self, case: Case) -> int:
        last_run = self.timeline.last_run
        if last_run is not None and case.run.run_after <= last_run:
            return case.stretch.count_before(last_run + 1)
        return case.stretch.count


class Stall(Rule):
    """Marks the last run before Airflow stops."""

    code = Code.STALL
    cause = Cause.STALL

    def _halt(self, case: Case) -> Halt | None:
        if case.at < case.stretch.count - 1 or case.run.position == 0:
            return None
        following = case.run.position + 1
        return next((each for each in self.timeline.halts(following, following) if each.cause is self.cause), None)

    def holds(self, case: Case) -> bool:
        return self._halt(case) is not None

    def explain(self, case: Case) -> Note:
        halt = self._halt(case)
        assert halt
        return halt_note(halt, self.zone)

    def steady_until(self, case: Case) -> int:
        return case.stretch.count - 1


class DataEnds(Stall):
    code = Code.CALENDAR_ENDS
    cause = Cause.CALENDAR

    @property
    def relevant(self) -> bool:
        return self.settings.kind.cuts is not None
