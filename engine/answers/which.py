"""Which run reads this instant?"""

from dataclasses import dataclass
from itertools import groupby

from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.settings.kinds.custom import CustomKind
from dagwhen.engine.text import quoted, tidy
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import DAY, Instant
from dagwhen.engine.times.wording import iso, moment_words


@dataclass(frozen=True)
class Readers:
    spans: list[range]  # The positions of the runs that read the instant.
    shown: Run | None  # The first of them; with none, the next run or else the last.
    explanation: str

    @property
    def count(self) -> int:
        return sum(map(len, self.spans))


def readers(forecast: Forecast, instant: Instant) -> Readers:
    timeline = forecast.timeline
    spans = _spans(forecast, instant)
    when = moment_words(instant, forecast.zone)
    if not spans:
        shown = timeline.nearest(instant)
        return Readers(spans, shown, f"No run reads {when}. {_why_none(forecast, instant, shown)}")
    first = timeline.run(spans[0].start)
    assert first
    count = sum(map(len, spans))
    words = f"One run reads {when}." if count == 1 else f"{count:,} runs read {when}: their windows overlap."
    neighbours = timeline.run(spans[0].start - 1), timeline.run(spans[-1][-1])
    if any(run and instant in run.window for run in neighbours):
        words += " It is on a boundary, and belongs to the window that starts there, not one that ends there."
    if timeline.was_missed(first):
        words += " With catchup off, that run exists only if the DAG was on at the time."
    return Readers(spans, first, words)


def run_meant(forecast: Forecast, typed: str) -> Run:
    """The run with this id, or else the first that reads this instant, or else the one created at it."""
    instant = forecast.settings.instant(typed)
    if named := run_with_id(forecast, typed):
        return named
    answer = readers(forecast, instant)
    if answer.shown and "__" not in typed and (answer.spans or answer.shown.run_after == instant):
        return answer.shown
    raise InputError(f"The schedule has no run {quoted(typed)}." if "__" in typed else answer.explanation)


def run_with_id(forecast: Forecast, typed: str) -> Run | None:
    """A run id holds the instant at which its window ends, which the *next* run reads."""
    if not tidy(typed).startswith("scheduled__"):
        return None
    instant, timeline = forecast.settings.instant(typed), forecast.timeline
    candidates = (timeline.nearest(instant), timeline.with_stored_date(instant))
    return next((run for run in candidates if run and forecast.run_id(run) == f"scheduled__{iso(instant)}"), None)


def _spans(forecast: Forecast, instant: Instant) -> list[range]:
    timeline = forecast.timeline
    first, stop = timeline.position_at(instant + 1), timeline.position_opening(instant + 1)
    if not isinstance(forecast.settings.kind, CustomKind) and not forecast.settings.kind.interval.months:
        # Windows end as their runs are created, and both ends only rise.
        return [range(first, stop)] if first < stop else []
    first = min(first, stop)
    while (run := timeline.run(first - 1)) and run.end > instant:
        first -= 1
    # A short month can put a later run's start before an earlier one's.
    candidates = timeline.runs(first, timeline.position_opening(instant + DAY))
    reading = [run.position for run in candidates if run.start <= instant < run.end]
    groups = [[position for _, position in group] for _, group in groupby(enumerate(reading), lambda p: p[1] - p[0])]
    return [range(group[0], group[-1] + 1) for group in groups]


def _why_none(forecast: Forecast, instant: Instant, nearest: Run | None) -> str:
    timeline, zone = forecast.timeline, forecast.zone
    if nearest is None or nearest.run_after < instant + (nearest.start < nearest.end):
        if nearest is None or timeline.run(nearest.position + 1) is None:
            return forecast.ending()
        nearest = timeline.run(nearest.position + 1) or nearest
    if nearest.start == nearest.end:
        return "The runs' windows are empty: each starts and ends at the moment that its run is created."
    following = timeline.run(timeline.position_opening(instant + 1)) or nearest
    previous = timeline.run(following.position - 1)
    if previous is None:
        return f"The first window opens later, {moment_words(following.start, zone)}."
    return f"It falls in a gap, from {moment_words(previous.end, zone)} to {moment_words(following.start, zone)}."
