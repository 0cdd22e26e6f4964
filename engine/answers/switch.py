"""What the scheduler does when a running DAG's schedule is changed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from dagwhen.engine.answers.check import grouped, halt_findings
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.notes.codes import Code, Note
from dagwhen.engine.notes.schedule_notes import catchup_flood
from dagwhen.engine.notes.window_rules import seam, seam_note
from dagwhen.engine.text import counted
from dagwhen.engine.timeline.timeline import Handover, Run, Timeline
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.wording import moment_words
from dagwhen.engine.timetables.protocol import Window

_MOST_DATES_TRIED = 5000


@dataclass(frozen=True)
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


def switch_over(old: Forecast, new: Forecast, at: Instant) -> SwitchOver:
    before = old.since_ever
    paused = old.settings.last_run
    last = before.timeline.run(before.timeline.position_at(min(at, at if paused is None else paused) + 1) - 1)

    def holder(date: Instant) -> Window | None:
        run = before.timeline.with_stored_date(date)
        return run.window if run and last and run.position <= last.position else None

    handover = Handover(last.window, holder) if last else None
    timeline = Timeline(new.timetable, new.settings.restriction, at, handover=handover)
    after = Forecast(replace(new.settings, now=at, last_run=None), timeline)
    never = [note for note in new.schedule_notes if note.code is Code.NEVER_FIRES and not timeline.run(1)]
    findings = [*(never or halt_findings(after, 1, 1, at)), *filter(None, [catchup_flood(timeline, new.zone)])]
    if last:
        findings += _seam_findings(before, last, after, new.since_ever)
    first, usual = timeline.run(1), new.since_ever.timeline
    passed_over = max(usual.position_at(first.run_after) - usual.position_at(at + 1), 0) if first and last else 0
    if new.settings.kind.every:
        passed_over = 0  # A period's ticks hang on its last run, so it has no runs of its own to pass over.
    return SwitchOver(at, before, last, after, timeline.due_at_once(), grouped(findings), passed_over)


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
