"""What the scheduler does when a running DAG's schedule is changed."""

from dataclasses import dataclass, replace
from functools import cached_property

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.text import counted
from dagwhen.engine.timeline import PreviousRuns, ScheduledRun, Timeline
from dagwhen.engine.times.formatting import format_datetime
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.timetables.run_info import Window


@dataclass(frozen=True)
class SwitchOver:
    at: Instant
    before: Prediction  # The old schedule, running since its start date.
    last_old: ScheduledRun | None
    new: Prediction  # The new schedule by itself.
    after: Prediction  # What the scheduler creates from the switch on, from position 1.

    @property
    def count_due_now(self) -> int:
        return self.after.timeline.count_due_now()

    @cached_property
    def passed_over(self) -> range:
        """The runs that the new schedule would have had by itself, before the first one that it really gets.

        They are positions in `new.since_start`. A fixed period counts from its last run, so it passes over none.
        """
        last, first = self.last_old, self.after.timeline.run(1)
        if last is None or first is None or self.after.settings.kind.every:
            return range(0)
        usual = self.new.since_start.timeline
        begin, stop = usual.position_at(self.at + 1), usual.position_at(first.run_after)
        # A delayed run may be for a window that the old schedule has read already.
        read_until = last.end if last.start < last.end else None
        unread = (run for run in usual.runs(begin, stop) if read_until is None or not run.start < run.end <= read_until)
        return range(next((run.position for run in unread), stop), stop)

    @property
    def summary(self) -> str:
        zone, first, due = self.after.zone, self.after.timeline.run(1), self.count_due_now
        if first is None:
            outcome = "the scheduler creates no run"
        elif due:
            outcome = f"{counted(due, 'overdue run')} {'is' if due == 1 else 'are'} created immediately"
        else:
            outcome = f"the next run is created {format_datetime(first.run_after, zone)}"
        if self.passed_over:
            outcome += f", passing over {counted(len(self.passed_over), 'run')} of the new schedule"
        return f"After a switch on {format_datetime(self.at, zone)}, {outcome}."


def switch_over(old: Prediction, new: Prediction, at: Instant) -> SwitchOver:
    before = old.since_start
    paused = old.settings.last_run
    last = before.timeline.run(before.timeline.position_at(min(at, at if paused is None else paused) + 1) - 1)

    def old_window(date: Instant) -> Window | None:
        run = before.timeline.run_with_logical_date(date)
        return run.window if run and last and run.position <= last.position else None

    previous_runs = PreviousRuns(last.window, old_window) if last else None
    timeline = Timeline(
        new.timetable, new.settings.restriction, at, previous_runs=previous_runs, release=new.settings.release
    )
    return SwitchOver(at, before, last, new, Prediction(replace(new.settings, now=at, last_run=None), timeline))
