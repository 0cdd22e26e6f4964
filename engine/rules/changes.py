"""Rules about a change of schedule: runs that get another ds, and runs or dates that the switch loses or repeats."""

from collections.abc import Iterator

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.rules.rule import ChangeRule, Note, Severity, SwitchRule
from dagwhen.engine.rules.stalls import Stall
from dagwhen.engine.rules.windows import Gap
from dagwhen.engine.switch_over import SwitchOver
from dagwhen.engine.timeline import ScheduledRun, Timeline
from dagwhen.engine.times.formatting import format_datetime
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.periods import Period
from dagwhen.engine.timetables.run_info import Window

_RUNS_PAIRED = 2000
_MOST_DATES_TRIED = 5000
_RUNS_A_SIDE = 3


class DsShift(ChangeRule):
    code = "ds-shift"
    severity = Severity.WARNING
    needs_logical_date = True
    summary = "The same run gets another ds"
    matters_only_for_dates = True

    @classmethod
    def check_change(cls, old: Prediction, new: Prediction) -> Iterator[Note]:
        """Compares the runs that both schedules create at the same instant in the coming year."""
        first = new.timeline.upcoming_position()
        stop = new.timeline.position_at(Period(months=12).after(new.settings.now) + 1)
        shifted = [
            (was, run)
            for run in new.timeline.runs(first, min(first + _RUNS_PAIRED, stop))
            if (was := old.run_closest_to(run.run_after))
            and was.run_after == run.run_after
            and old.ds(was) != new.ds(run)
        ]
        if not shifted:
            return
        was, run = shifted[0]
        created = format_datetime(run.run_after, new.zone)
        message = f"The run created {created} had the ds {old.ds(was)}, and now has {new.ds(run)}."
        if stop - first > _RUNS_PAIRED:
            message += f" The count is of the next {_RUNS_PAIRED:,} runs only."
        fix = "Check every task that names a file or a partition by ds or by the logical date."
        yield Note(cls, message, fix, run.start, run.end, run.position, count=len(shifted))


class DateTaken(SwitchRule):
    code = "date-taken"
    severity = Severity.WARNING
    needs_logical_date = True
    summary = "Another run has this logical date"
    matters_only_for_dates = True

    @classmethod
    def check_switch(cls, switch: SwitchOver) -> Iterator[Note]:
        timeline, zone = switch.after.timeline, switch.after.zone
        timeline.run(1)  # Runs are only skipped as the timeline is worked out.
        if switch.last_old and (skipped := timeline.first_skipped):
            message = (
                f"The new schedule's run of {format_datetime(skipped.run_after, zone)} is never created: "
                f"an old run has its logical date, {format_datetime(skipped.window.start, zone)}."
            )
            yield Note(cls, message, "Give the new schedule a new dag_id, or a later start date.", *skipped.window)

    @classmethod
    def for_manual_trigger(cls, prediction: Prediction, scheduled: ScheduledRun, window: Window) -> Note:
        """`scheduled` has the logical date of a manual run, which reads `window`."""
        message = (
            f"{prediction.run_id(scheduled)} has this logical date. Airflow refuses the trigger if that run exists, "
            "and otherwise skips that run when its time comes."
        )
        if scheduled.window != window:
            message += " The trigger does not read that run's window, either."
        return Note(cls, message, "Clear that run instead, or send its window with another date.")


class LostRun(SwitchRule):
    code = "lost-run"
    severity = Severity.WARNING
    summary = "A change of schedule passes over a run"
    matters_only_for_dates = True

    @classmethod
    def check_switch(cls, switch: SwitchOver) -> Iterator[Note]:
        # These rules report the same loss, with its cause.
        if not switch.passed_over or any(any(rule.check_switch(switch)) for rule in (Gap, DateTaken, Stall)):
            return
        run, zone = switch.new.since_start.timeline.run(switch.passed_over[0]), switch.after.zone
        assert run
        message = f"The new schedule's run of {format_datetime(run.run_after, zone)} is never created."
        if run.start < run.end:
            message += (
                f" It would have read from {format_datetime(run.start, zone)} to {format_datetime(run.end, zone)}."
            )
        fix = "Trigger that run by hand after the switch, or give the new schedule a new dag_id."
        yield Note(cls, message, fix, run.start, run.end, count=len(switch.passed_over))


class DsRepeated(SwitchRule):
    code = "ds-repeated"
    severity = Severity.WARNING
    needs_logical_date = True
    summary = "A change of schedule uses a ds twice"
    matters_only_for_dates = True

    @classmethod
    def check_switch(cls, switch: SwitchOver) -> Iterator[Note]:
        before, last, after = switch.before, switch.last_old, switch.after
        if last is None:
            return
        old_runs = list(before.timeline.runs(max(last.position - _RUNS_A_SIDE + 1, 1), last.position + 1))
        new_runs = list(after.timeline.runs(1, _RUNS_A_SIDE + 1))
        old_days, new_days = {before.ds(run): run for run in old_runs}, {after.ds(run): run for run in new_runs}
        if len(old_days) < len(old_runs) or len(new_days) < len(new_runs):
            return  # One of the schedules repeats a ds by itself.
        if (day := next((day for day in new_days if day in old_days), None)) is None:
            return
        run = new_days[day]
        was, again = (format_datetime(each.run_after, after.zone) for each in (old_days[day], run))
        message = f"The run created {again} has the ds {day}, as the old schedule's run of {was} did."
        fix = "Make sure that a task can be repeated for that day, or switch over at another time of day."
        yield Note(cls, message, fix, run.start, run.end, run.position)


class SkippedDate(SwitchRule):
    code = "skipped-date"
    severity = Severity.WARNING
    needs_logical_date = True
    summary = "A change of schedule skips a logical date"
    matters_only_for_dates = True

    @classmethod
    def check_switch(cls, switch: SwitchOver) -> Iterator[Note]:
        last, first, zone = switch.last_old, switch.after.timeline.run(1), switch.after.zone
        if last is None or first is None:
            return
        if dates := _shared_dates(switch.before.timeline, switch.new.since_start.timeline, last.start, first.start):
            message = f"Both schedules have the logical date {format_datetime(dates[0], zone)}, but it gets no run."
            fix = "Backfill that date, if a task is keyed on it."
            yield Note(cls, message, fix, dates[0], dates[0], count=len(dates))


def _shared_dates(old: Timeline, new: Timeline, after: Instant, before: Instant) -> list[Instant]:
    """The logical dates that both have, strictly between the two instants."""
    spans = {each: range(each.position_by_start(after + 1), each.position_by_start(before)) for each in (old, new)}
    sparse, dense = sorted(spans, key=lambda each: len(spans[each]))
    span = spans[sparse][:_MOST_DATES_TRIED]
    return [run.start for run in sparse.runs(span.start, span.stop) if dense.run_with_logical_date(run.start)]
