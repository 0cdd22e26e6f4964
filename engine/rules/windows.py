"""Rules about the window that a run reads: empty windows, gaps and overlaps, and runs that catchup leaves out."""

from collections.abc import Iterator
from dataclasses import replace

from dagwhen.engine.rules.rule import Note, RunContext, RunRule, Severity, SwitchRule
from dagwhen.engine.settings.fields import Reading
from dagwhen.engine.settings.resolve import Settings
from dagwhen.engine.switch_over import SwitchOver
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.formatting import format_datetime, format_duration
from dagwhen.engine.times.instants import DAY
from dagwhen.engine.timetables.run_info import Window


class EmptyWindow(RunRule, SwitchRule):
    code = "empty-window"
    severity = Severity.INFO
    needs_logical_date = True
    summary = "The window starts where it ends"
    order_in_run = 13
    for_manual_runs = True

    def is_triggered(self, context: RunContext) -> bool:
        return context.run.start == context.run.end

    def explain(self, context: RunContext) -> Note:
        return self._note(self.settings, context.run)

    def same_result_until(self, context: RunContext) -> int:
        return context.batch.count

    @classmethod
    def check_switch(cls, switch: SwitchOver) -> Iterator[Note]:
        last, first = switch.last_old, switch.after.timeline.run(1)
        if last and first and first.start == first.end and last.start < last.end:
            yield cls._note(switch.after.settings, first)

    @classmethod
    def _note(cls, settings: Settings, run: ScheduledRun) -> Note:
        dag, kind = settings.spec.dag, settings.kind
        # A DAG that runs once has no period to read, so its tasks must be using the value as a date.
        used = dag and not kind.runs_once and dag.reads_time_range and dag.uses["data_interval_start"]
        message = "The window is empty: a task that filters on it finds no rows, and still turns green."
        if used:
            message += f" This DAG reads data_interval_start, at {used}."
        if kind.reading and len(kind.crons) < 2:
            fix = "A trigger suits work done at a moment. To load a slice of time, use the interval reading."
        elif kind.reading:
            fix = "A trigger suits work done at a moment. To load a slice of time, give it an interval."
        else:
            fix = "Let the tasks work out the slice of time that they read."
        return Note(cls, message, fix, run.start, run.end, run.position, level=Severity.ERROR if used else None)


def time_between(previous: Window | None, window: Window) -> int:
    """The time left unread between two windows, or if negative, the time read by both. 0 if either is empty."""
    if previous is None or previous.start >= previous.end or window.start >= window.end:
        return 0
    if window.start >= previous.end:
        return window.start - previous.end
    return min(0, max(window.start, previous.start) - min(window.end, previous.end))


class _NeighbouringWindows(RunRule, SwitchRule):
    severity = Severity.ERROR
    needs_logical_date = True
    worse_when_more_frequent = worse_when_longer = marks_unusual_run = True
    sign: int  # The sign of `time_between` for which the rule applies.
    who_reads: str
    fix_at_a_switch: str

    @property
    def is_relevant(self) -> bool:
        return self.settings.kind.reading is not Reading.TRIGGER or bool(self.settings.kind.interval)

    def is_triggered(self, context: RunContext) -> bool:
        return time_between(context.previous, context.run.window) * self.sign > 0

    def explain(self, context: RunContext) -> Note:
        assert context.previous
        note = self._note(self.settings, context.previous, context.run.window, self._fix(context))
        return replace(note, position=context.run.position)

    def _fix(self, context: RunContext) -> str:
        if context.run.position == 1:
            return "Backfill the time of the pause, or turn catchup on."
        if self.settings.kind.is_custom_class:
            return "Start each window at last_automated_data_interval.end."
        if self.settings.kind.interval:
            return "Use the interval reading, where each window opens as the one before closes."
        return "Move the schedule away from the hours in which the clocks change, or run it in UTC."

    def same_result_until(self, context: RunContext) -> int:
        if context.batch.is_contiguous:
            return context.batch.count
        steady = context.batch.ticks.evenly_spaced_until(context.at)
        if self.settings.kind.interval.months:
            return min(steady, context.batch.count_before((context.run.run_after // DAY + 1) * DAY))
        return steady

    @classmethod
    def check_switch(cls, switch: SwitchOver) -> Iterator[Note]:
        last, first = switch.last_old, switch.after.timeline.run(1)
        if last and first and time_between(last.window, first.window) * cls.sign > 0:
            yield cls._note(switch.after.settings, last.window, first.window, cls.fix_at_a_switch)

    @classmethod
    def _note(cls, settings: Settings, previous: Window, window: Window, fix: str) -> Note:
        length, zone = abs(time_between(previous, window)), settings.zone
        start = previous.end if cls.sign > 0 else max(window.start, previous.start)
        span = (
            f"{format_duration(length)} from {format_datetime(start, zone)} to {format_datetime(start + length, zone)}"
        )
        note = Note(cls, f"{cls.who_reads} the {span}.", fix, start, start + length)
        if (dag := settings.spec.dag) is None:
            return note
        if (name := dag.window_value) is None:
            return replace(
                note, message=f"{note.message} No task was seen to read a window's ends.", level=Severity.INFO
            )
        return replace(note, message=f"{note.message} This DAG reads {name}, at {dag.uses[name]}.")


class Gap(_NeighbouringWindows):
    code = "gap"
    summary = "Some time is read by no run"
    order_in_run = 2
    sign = 1
    who_reads = "No run reads"
    fix_at_a_switch = "Trigger a run for that window by hand."


class Overlap(_NeighbouringWindows):
    code = "overlap"
    summary = "Some time is read twice"
    order_in_run = 3
    sign = -1
    who_reads = "Two runs read"
    fix_at_a_switch = "Make sure that the load can be repeated."


class NotCaughtUp(RunRule):
    code = "not-caught-up"
    severity = Severity.INFO
    summary = "The run is from before the DAG was unpaused"
    order_in_run = 15

    def is_triggered(self, context: RunContext) -> bool:
        return self.timeline.was_missed(context.run)

    def explain(self, context: RunContext) -> Note:
        if self.settings.last_run is not None:
            message = "This run falls in the pause, and with catchup off Airflow never creates it."
        else:
            message = "Catchup is off, so this run exists only if the DAG was already unpaused."
        return self.note(context, message, "To create it, turn catchup on or run a backfill.")

    def same_result_until(self, context: RunContext) -> int:
        last_run = self.timeline.last_run
        if last_run is not None and context.run.run_after <= last_run:
            return context.batch.count_before(last_run + 1)
        return context.batch.count
