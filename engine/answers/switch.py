"""What the scheduler does when a running DAG's schedule is changed."""

from collections.abc import Iterator
from dataclasses import replace

from dagwhen.engine.answers.check import grouped, halt_findings
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.frozen import frozen
from dagwhen.engine.notes.codes import Code, Note
from dagwhen.engine.notes.schedule_notes import catchup_flood
from dagwhen.engine.notes.window_rules import seam, seam_note
from dagwhen.engine.text import counted
from dagwhen.engine.timeline.timeline import Handover, Run, Timeline
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.wording import moment_words
from dagwhen.engine.timetables.protocol import Window

_MOST_DATES_TRIED = 5000
_RUNS_A_SIDE = 3
_TELL_OF_A_LOSS = (Code.GAP, Code.DATE_TAKEN, Code.STALL)


@frozen
class SwitchOver:
    at: Instant
    before: Forecast  # The old schedule, running since its start.
    last_old: Run | None
    after: Forecast  # What the scheduler creates from then on, from position 1.
    due_at_once: int
    findings: list[Note]
    passed_over: int  # Runs that the new schedule would have had by itself, before the first that it gets.

    @property
    def summary(self) -> str:
        zone, first, due = self.after.zone, self.after.timeline.run(1), self.due_at_once
        if first is None:
            outcome = "the scheduler creates no run"
        elif due:
            outcome = f"{counted(due, 'run')} {'is' if due == 1 else 'are'} due at once"
        else:
            outcome = f"the next run is created {moment_words(first.run_after, zone)}"
        if self.passed_over:
            outcome += f", passing over {counted(self.passed_over, 'run')} of the new schedule"
        return f"After a switch on {moment_words(self.at, zone)}, {outcome}."


def taken_over(old: Forecast, new: Forecast, at: Instant) -> tuple[Forecast, Run | None, Forecast]:
    """A SwitchOver's `before`, `last_old` and `after`."""
    before = old.since_ever
    paused = old.settings.last_run
    last = before.timeline.run(before.timeline.position_at(min(at, at if paused is None else paused) + 1) - 1)

    def holder(date: Instant) -> Window | None:
        run = before.timeline.with_stored_date(date)
        return run.window if run and last and run.position <= last.position else None

    handover = Handover(last.window, holder) if last else None
    timeline = Timeline(new.timetable, new.settings.restriction, at, handover=handover, release=new.settings.release)
    return before, last, Forecast(replace(new.settings, now=at, last_run=None), timeline)


def switch_over(old: Forecast, new: Forecast, at: Instant) -> SwitchOver:
    before, last, after = taken_over(old, new, at)
    timeline = after.timeline
    never = [note for note in new.schedule_notes if note.code is Code.NEVER_FIRES and not timeline.run(1)]
    findings = [*(never or halt_findings(after, 1, 1, at)), *filter(None, [catchup_flood(timeline, new.zone)])]
    if last:
        findings += _seam_findings(before, last, after, new.since_ever)
    passed_over = _passed_over(last, after, new.since_ever) if last else range(0)
    if passed_over and not any(note.code in _TELL_OF_A_LOSS for note in findings):
        findings.append(_lost_runs(new.since_ever, passed_over))
    if last:
        findings += filter(None, [_repeated_ds(before, last, after)])
    return SwitchOver(at, before, last, after, timeline.due_at_once(), grouped(findings), len(passed_over))


def _passed_over(last: Run, after: Forecast, undisturbed: Forecast) -> range:
    """Positions in the undisturbed schedule. A period's ticks hang on its last run, so it has none to pass over."""
    if (first := after.timeline.run(1)) is None or after.settings.kind.every:
        return range(0)
    usual = undisturbed.timeline
    begin, stop = usual.position_at(after.settings.now + 1), usual.position_at(first.run_after)
    # A delayed run may be for a window that the old schedule has read already.
    unread = (run for run in usual.runs(begin, stop) if not (run.start < run.end <= last.end and last.start < last.end))
    return range(next((run.position for run in unread), stop), stop)


def _lost_runs(undisturbed: Forecast, positions: range) -> Note:
    run, zone = undisturbed.timeline.run(positions[0]), undisturbed.zone
    assert run
    message = f"The new schedule's run of {moment_words(run.run_after, zone)} is never created."
    if run.start < run.end:
        message += f" It would have read from {moment_words(run.start, zone)} to {moment_words(run.end, zone)}."
    fix = "Trigger that run by hand after the switch, or give the new schedule a new dag_id."
    return Note(Code.LOST_RUN, message, fix, run.start, run.end, count=len(positions))


def _repeated_ds(before: Forecast, last: Run, after: Forecast) -> Note | None:
    """Only where each schedule by itself gives every run a ds of its own."""
    olds = list(before.timeline.runs(max(last.position - _RUNS_A_SIDE + 1, 1), last.position + 1))
    news = list(after.timeline.runs(1, _RUNS_A_SIDE + 1))
    old_days, new_days = {before.ds(run): run for run in olds}, {after.ds(run): run for run in news}
    if len(old_days) < len(olds) or len(new_days) < len(news):
        return None
    if (day := next((day for day in new_days if day in old_days), None)) is None:
        return None
    run, (was, again) = new_days[day], (moment_words(days[day].run_after, after.zone) for days in (old_days, new_days))
    return Note(
        Code.DS_REPEATED,
        f"The run created {again} has the ds {day}, as the old schedule's run of {was} did.",
        "Make sure that a task can be repeated for that day, or switch over at another time of day.",
        run.start,
        run.end,
        run.position,
    )


def _seam_findings(before: Forecast, last: Run, after: Forecast, undisturbed: Forecast) -> Iterator[Note]:
    zone, first = after.zone, after.timeline.run(1)
    if skipped := after.timeline.first_skipped:
        message = (
            f"The new schedule's run of {moment_words(skipped.run_after, zone)} is never created: "
            f"an old run has its logical date, {moment_words(skipped.window.start, zone)}."
        )
        yield Note(
            Code.DATE_TAKEN, message, "Give the new schedule a new dag_id, or a later start date.", *skipped.window
        )
    if first is None:
        return
    if size := seam(last.window, first.window):
        fix = "Trigger a run for that window by hand." if size > 0 else "Make sure that the load can be repeated."
        yield seam_note(last.window, first.window, zone, fix)
    if first.start == first.end and last.start < last.end:
        yield from (note for note in after.notes.explain(first) if note.code is Code.EMPTY_WINDOW)
    if dates := _shared_dates(before.timeline, undisturbed.timeline, last.start, first.start):
        message = f"Both schedules have the logical date {moment_words(dates[0], zone)}, but it gets no run."
        yield Note(
            Code.SKIPPED_DATE,
            message,
            "Backfill that date, if a task is keyed on it.",
            dates[0],
            dates[0],
            count=len(dates),
        )


def _shared_dates(old: Timeline, new: Timeline, after: Instant, before: Instant) -> list[Instant]:
    """The logical dates that both have, strictly between the two instants."""
    spans = {each: range(each.position_opening(after + 1), each.position_opening(before)) for each in (old, new)}
    sparse, dense = sorted(spans, key=lambda each: len(spans[each]))
    span = spans[sparse][:_MOST_DATES_TRIED]
    return [run.start for run in sparse.runs(span.start, span.stop) if dense.with_stored_date(run.start)]
