"""What is wrong, or worth knowing, about a schedule over a span."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.notes.codes import Code, Note
from dagwhen.engine.notes.coverage import missing_holidays
from dagwhen.engine.notes.halts import halt_note
from dagwhen.engine.parsing.instants import refuse_backwards
from dagwhen.engine.timeline.replay import Cause
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.periods import Period
from dagwhen.engine.timetables.protocol import CalendarEnds

YEAR = Period(months=12)
_HALT_CODES = (Code.STALL, Code.CALENDAR_ENDS)


class Span(NamedTuple):
    """As it was typed, since each schedule reads it in its own zone."""

    since: str | None = None
    until: str | None = None

    def of(self, forecast: Forecast) -> tuple[Instant | None, Instant | None]:
        def read(key: str, typed: str | None) -> Instant | None:
            try:
                return None if typed is None else forecast.settings.instant(typed, whole_day=key == "to")
            except InputError as error:
                raise InputError(str(error), key) from None

        return read("from", self.since), read("to", self.until)

    def check(self, forecast: Forecast) -> list[Note]:
        return check(forecast, *self.of(forecast))


def check(forecast: Forecast, since: Instant | None = None, until: Instant | None = None) -> list[Note]:
    """One finding for each code, worst first. The span is a year from now, unless it is given."""
    if (since, until) not in forecast.checked:
        forecast.checked[since, until] = _findings(forecast, since, until)
    return forecast.checked[since, until].copy()


def _findings(forecast: Forecast, since: Instant | None, until: Instant | None) -> list[Note]:
    timeline, settings = forecast.timeline, forecast.settings
    begins = settings.now if since is None else since
    until = YEAR.after(begins) if until is None else until
    refuse_backwards(begins, until, forecast.zone)
    if since is not None:
        first = timeline.position_at(since)
    else:
        # With catchup off, the first run belongs to the coming year even where it is overdue.
        first = timeline.coming_position() if settings.restriction.catchup else 1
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
            groups[finding.code] = _together(replace(seen, message=message, fix=fix), finding)
        else:
            groups[finding.code] = _together(seen, finding)
    return sorted(groups.values(), key=lambda note: note.harm)


def _together(first: Note, other: Note) -> Note:
    level = min(first.severity, other.severity, key=lambda severity: severity.rank)
    return replace(first, count=first.count + other.count, causes=first.causes | other.causes, level=level)
