"""Which runs read this instant, or any of this span?"""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from dagwhen.engine.errors import InputError
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.rules.stalls import why_no_more_runs
from dagwhen.engine.text import quoted, tidy
from dagwhen.engine.timeline import ScheduledRun, Timeline
from dagwhen.engine.times.formatting import format_datetime, iso
from dagwhen.engine.times.instants import DAY, Instant


@dataclass(frozen=True)
class RunsCovering:
    spans: list[range]  # The positions of the runs that read the instant.
    shown: ScheduledRun | None  # The first of them; with none, the next run or else the last.
    explanation: str

    @property
    def count(self) -> int:
        return sum(map(len, self.spans))


def runs_covering(prediction: Prediction, instant: Instant, until: Instant | None = None) -> RunsCovering:
    """With `until`, the runs that read any of the time from the instant up to, but not including, that."""
    timeline, zone = prediction.timeline, prediction.zone
    when = format_datetime(instant, zone)
    if until is not None:
        if until <= instant:
            raise InputError(f"{format_datetime(until, zone)} is not after {when}. Give a later one.", "until")
        when = f"any of the time from {when} until {format_datetime(until, zone)}"
    spans = _spans(prediction, instant, instant + 1 if until is None else until)
    if not spans:
        shown = timeline.nearest(instant)
        return RunsCovering(spans, shown, f"No run reads {when}. {_why_no_run_covers(prediction, instant, shown)}")
    first = timeline.run(spans[0].start)
    assert first
    count = sum(map(len, spans))
    overlap = ": their windows overlap" if until is None else ""
    words = f"One run reads {when}." if count == 1 else f"{count:,} runs read {when}{overlap}."
    neighbours = timeline.run(spans[0].start - 1), timeline.run(spans[-1][-1])
    if until is None and any(run and instant in run.window for run in neighbours):
        words += " It is on a boundary, and belongs to the window that starts there, not one that ends there."
    if timeline.was_missed(first):
        which = "that run exists" if until is None or count == 1 else "a run exists"
        words += f" With catchup off, {which} only if the DAG was unpaused at the time."
    return RunsCovering(spans, first, words)


def find_run(prediction: Prediction, typed: str) -> ScheduledRun:
    """The run with this id, or else the first that reads this instant, or else the one created at it."""
    instant = prediction.settings.instant(typed)
    if named := run_with_id(prediction, typed):
        return named
    answer = runs_covering(prediction, instant)
    if answer.shown and "__" not in typed and (answer.spans or answer.shown.run_after == instant):
        return answer.shown
    raise InputError(f"The schedule has no run {quoted(typed)}." if "__" in typed else answer.explanation)


def run_with_id(prediction: Prediction, typed: str) -> ScheduledRun | None:
    """Find a run by its id.

    It cannot be looked up by the instant in the id, which may belong to the next run's window.
    """
    if not tidy(typed).startswith("scheduled__"):
        return None
    instant, timeline = prediction.settings.instant(typed), prediction.timeline
    if not prediction.settings.kind.has_logical_date:  # Its id goes on with the partition key and random characters.
        return run if (run := timeline.nearest(instant)) and run.run_after == instant else None
    candidates = (timeline.nearest(instant), timeline.run_with_logical_date(instant))
    return next((run for run in candidates if run and prediction.run_id(run) == f"scheduled__{iso(instant)}"), None)


def as_spans(positions: Iterable[int]) -> list[range]:
    """Group ascending positions into ranges of consecutive ones."""
    groups = ([position for _, position in group] for _, group in groupby(enumerate(positions), lambda p: p[1] - p[0]))
    return [range(group[0], group[-1] + 1) for group in groups]


def first_ending_after(timeline: Timeline, positions: range, instant: Instant) -> int:
    """The position of the first run whose window ends after the instant, or one past the last. The ends must ascend."""

    def ends_later(position: int) -> bool:
        run = timeline.run(position)
        return run is None or run.end > instant

    return positions.start + bisect_left(positions, True, key=ends_later)


def _spans(prediction: Prediction, since: Instant, until: Instant) -> list[range]:
    timeline, kind = prediction.timeline, prediction.settings.kind
    first, stop = timeline.position_at(since + 1), timeline.position_by_start(until)

    def covering(first: int, stop: int) -> list[range]:
        return as_spans(
            run.position for run in timeline.runs(first, stop) if max(run.start, since) < min(run.end, until)
        )

    if kind.is_custom_class:
        first = min(first, stop)
        while (run := timeline.run(first - 1)) and run.end > since:
            first -= 1
        return covering(first, timeline.position_by_start(until + DAY))

    # No window ends after its run is created, but some end well before.
    first = first_ending_after(timeline, range(first, stop), since)
    sure = range(first, max(first, stop))
    if not covering(first, min(first + 2, stop)):
        sure = range(0)  # The windows are empty.
    # A short month can put a later run's start before an earlier one's.
    late = covering(max(first, stop), timeline.position_by_start(until + DAY)) if kind.interval.months else []
    return [span for span in (sure, *late) if span]


def _why_no_run_covers(prediction: Prediction, instant: Instant, nearest: ScheduledRun | None) -> str:
    timeline, zone = prediction.timeline, prediction.zone
    if nearest is None or nearest.end < instant + (nearest.start < nearest.end):
        if nearest is None or timeline.run(nearest.position + 1) is None:
            return why_no_more_runs(prediction)
        nearest = timeline.run(nearest.position + 1) or nearest
    start = prediction.settings.restriction.earliest
    if nearest.start == nearest.end and start is not None and instant < start:
        return f"It is before the start date, {format_datetime(start, zone)}."
    if nearest.start == nearest.end:
        return "The runs' windows are empty: each starts and ends at the moment that its run is created."
    following = timeline.run(timeline.position_by_start(instant + 1)) or nearest
    previous = timeline.run(following.position - 1)
    if previous is None:
        return f"The first window opens later, {format_datetime(following.start, zone)}."
    return f"It falls in a gap, from {format_datetime(previous.end, zone)} to {format_datetime(following.start, zone)}."
