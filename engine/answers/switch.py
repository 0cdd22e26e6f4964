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

    @property
    def summary(self) -> str:
        zone, first = self.after.zone, self.after.timeline.run(1)
        words = f"After a switch on {moment_words(self.at, zone)}, "
        if first is None:
            return words + "the scheduler creates no run."
        if self.due_at_once:
            return words + f"{counted(self.due_at_once, 'run')} {'is' if self.due_at_once == 1 else 'are'} due at once."
        return words + f"the next run is created {moment_words(first.run_after, zone)}."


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
    findings = [*halt_findings(after, 1, 1, at), *filter(None, [catchup_flood(timeline, new.zone)])]
    if last:
        findings += _seam_findings(before, last, after, new.since_ever)
    else:
        findings += [note for note in after.schedule_notes if note.code is Code.NEVER_FIRES]
    return SwitchOver(at, before, last, after, timeline.due_at_once(), grouped(findings))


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
