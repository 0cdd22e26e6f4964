"""What is wrong, or worth knowing, about a schedule over a span."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.notes.codes import UNUSUAL, Code, Note
from dagwhen.engine.notes.halts import halt_note
from dagwhen.engine.notes.schedule_notes import missing_holidays
from dagwhen.engine.timeline.replay import Cause
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import DAY, Instant, within_limits
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.wording import iso_in
from dagwhen.engine.timetables.protocol import CalendarEnds

YEAR = Period(months=12)
YEARS_SEARCHED = 10
_HALT_CODES = (Code.STALL, Code.CALENDAR_ENDS)


def check(forecast: Forecast, since: Instant | None = None, until: Instant | None = None) -> list[Note]:
    """One finding for each code, worst first. The span is a year from now, unless it is given."""
    timeline, settings = forecast.timeline, forecast.settings
    begins = settings.now if since is None else since
    until = YEAR.after(begins) if until is None else until
    if until < begins:
        span = f"ends at {iso_in(until, forecast.zone)}, before it starts at {iso_in(begins, forecast.zone)}"
        raise InputError(f"The span {span}.")
    if since is not None:
        first = timeline.position_at(since)
    else:
        # Runs that are due at once count where they are the only ones, or the first after a pause.
        first = timeline.coming_position()
        if first <= 2 or settings.last_run is not None or not timeline.run(first):
            first = 1
    stop = max(timeline.position_at(until + 1), first)
    findings = [
        *forecast.schedule_notes,
        *run_findings(forecast, first, stop),
        *halt_findings(forecast, first, stop, until),
    ]
    if (opening := timeline.run(first)) and (closing := timeline.run(stop - 1)) and first < stop:
        findings += filter(None, [missing_holidays(settings, opening.run_after, closing.run_after)])
    return grouped(findings)


def run_findings(forecast: Forecast, first: int, stop: int) -> list[Note]:
    counts: dict[Code, int] = {}
    firsts: dict[Code, int] = {}
    for batch in forecast.notes.batches(first, stop):
        for code in batch.codes:
            counts[code] = counts.get(code, 0) + batch.stop - batch.first
            firsts.setdefault(code, batch.first)
    return [
        replace(note, count=counts[code])
        for code, position in firsts.items()
        if code not in _HALT_CODES and (run := forecast.timeline.run(position))
        for note in forecast.notes.explain(run)
        if note.code is code
    ]


def halt_findings(forecast: Forecast, first: int, stop: int, until: Instant) -> list[Note]:
    timeline = forecast.timeline
    halts = [halt for halt in timeline.halts(first, stop) if halt.resumes is not None and halt.at <= until]
    end = timeline.end
    never = any(note.code is Code.NEVER_FIRES for note in forecast.schedule_notes)
    if end and end.cause in (Cause.STALL, Cause.CALENDAR) and not never:
        # An end before the span counts too: it is why the span is empty.
        reached = end.error.edge if isinstance(end.error, CalendarEnds) else end.at
        halts += [end] if reached <= until or not end.runs_before else []
    return [halt_note(halt, forecast.zone) for halt in halts]


def grouped(findings: Iterable[Note]) -> list[Note]:
    groups: dict[Code, Note] = {}
    for finding in findings:
        if (seen := groups.get(finding.code)) is None:
            groups[finding.code] = finding
        elif finding.code in (Code.CRON_SURPRISE, Code.CALENDAR_ENDS):
            # These differ from case to case, so each is told.
            message, fix = (
                " ".join(dict.fromkeys(pair)) for pair in ((seen.message, finding.message), (seen.fix, finding.fix))
            )
            groups[finding.code] = replace(seen, message=message, fix=fix, count=seen.count + finding.count)
        else:
            groups[finding.code] = replace(seen, count=seen.count + finding.count)
    return sorted(groups.values(), key=lambda note: note.harm)


def find_unusual(forecast: Forecast, run: Run, step: int, checkpoint: Callable[[], None] = lambda: None) -> Run | None:
    """The nearest unusual run after (step 1) or before (-1) `run`, within YEARS_SEARCHED years.

    `checkpoint` is called often, and may raise to give up.
    """
    timeline = forecast.timeline
    edge = run.position + (step > 0)
    for month in range(1, 12 * YEARS_SEARCHED + 1):
        other = timeline.position_at(within_limits(run.run_after + step * month * 31 * DAY))
        found = None
        for batch in forecast.notes.batches(*((edge, other) if step > 0 else (other, edge)), only=UNUSUAL):
            checkpoint()
            if batch.codes:
                found = batch.first if step > 0 else batch.stop - 1
                if step > 0:
                    break
        if found is not None:
            return timeline.run(found)
        edge = max(edge, other) if step > 0 else min(edge, other)
    return None


def nearest_with(forecast: Forecast, code: Code, instant: Instant) -> Run | None:
    """The run with this note that is created nearest to `instant`, within a year."""
    timeline = forecast.timeline
    for days in (8, 48, 366):
        first, stop = (timeline.position_at(instant + side * days * DAY) for side in (-1, 1))
        batches = forecast.notes.batches(first, stop, only=frozenset({code}))
        if runs := [run for batch in batches if batch.codes and (run := timeline.run(batch.first))]:
            return min(runs, key=lambda run: abs(run.run_after - instant))
    return None
