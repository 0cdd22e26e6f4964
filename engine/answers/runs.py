"""Which runs a span holds, and why there are no more."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from heapq import merge
from itertools import islice, repeat
from typing import TypeVar

from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.limits import RUNS_A_COMMAND
from dagwhen.engine.notes.halts import halt_note
from dagwhen.engine.parsing.instants import refuse_backwards
from dagwhen.engine.timeline.replay import Cause
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.wording import moment_words
from dagwhen.engine.times.zones import Zone

T = TypeVar("T")

DEFAULT_COUNT = 10


def most_runs(count: int | None, until: object) -> int | None:
    return DEFAULT_COUNT if count is None and until is None else count


def select(forecast: Forecast, since: Instant | None, until: Instant | None, most: int | None) -> range:
    """The positions of the runs created from `since` to `until`, both inclusive. They may end sooner."""
    timeline = forecast.timeline
    if since is not None and until is not None:
        refuse_backwards(since, until, forecast.zone)
    first = 1 if since is None else timeline.position_at(since)
    stop = first + (RUNS_A_COMMAND + 1 if most is None else most)
    if until is not None:
        last = timeline.run(stop - 1) if most is not None else None
        if last is None or last.run_after > until:
            stop = timeline.position_at(until + 1)
    positions = range(first, max(first, stop))
    total_within_limit([positions])
    return positions


def total_within_limit(spans: Iterable[range]) -> None:
    if (total := sum(map(len, spans))) > RUNS_A_COMMAND:
        raise InputError(
            f"That is {total:,} runs, over the limit of 10 million ({RUNS_A_COMMAND:,}) a command. Ask for fewer."
        )


def in_order_of_creation(
    selections: Sequence[tuple[Forecast, range]], show: Callable[[Forecast, range], Iterable[T]]
) -> Iterator[T]:
    """`show` gives one item for each of a schedule's runs. Runs that are created together keep the schedules' order."""
    streams = (
        zip(forecast.timeline.runs(positions.start, positions.stop), show(forecast, positions), strict=False)
        for forecast, positions in selections
    )
    return (item for _, item in merge(*streams, key=lambda pair: pair[0].run_after))


def earliest_of(selections: Sequence[tuple[Forecast, range]], most: int) -> list[tuple[Forecast, range]]:
    """Cut down to the first `most` runs of all the schedules together."""
    taken = Counter(islice(in_order_of_creation(selections, lambda forecast, _: repeat(forecast)), most))
    return [(forecast, positions[: taken[forecast]]) for forecast, positions in selections]


def shown_in(forecast: Forecast, zone: Zone | None) -> Forecast:
    """The same runs, with their times told in another zone."""
    if zone is None:
        return forecast
    shown = copy(forecast)
    shown.zone, shown.checked = zone, {}
    return shown


def stalls(forecast: Forecast, positions: range) -> Iterator[str]:
    """Faults that stop a schedule among or just after these runs, which a list of many schedules would hide."""
    for halt in forecast.timeline.halts(positions.start, positions.stop):
        if halt.cause in (Cause.STALL, Cause.CALENDAR):
            yield halt_note(halt, forecast.zone).message


def interruptions(forecast: Forecast, positions: range, most: int | None, until: Instant | None) -> Iterator[str]:
    """Why the selected runs have holes in them, or fewer came than were asked for."""
    timeline = forecast.timeline
    filled = len(positions) == most and (most == 0 or timeline.run(positions[-1]) is not None)
    for halt in timeline.halts(positions.start, positions.stop - filled):
        if halt.resumes is not None and (until is None or halt.at <= until):
            yield halt_note(halt, forecast.zone).message
    if not positions and until is not None and positions.start == 1 and (first := timeline.run(1)):
        earlier = " Catchup is off; begin the span earlier to see the runs before it." if timeline.run(0) else ""
        yield f"The first run is created later, {moment_words(first.run_after, forecast.zone)}.{earlier}"
    if not filled and timeline.run(max(positions.stop, 1)) is None and (end := timeline.end):
        quiet = end.cause in (Cause.FINISHED, Cause.HORIZON) and until is not None and positions
        if not quiet:
            yield forecast.ending()
        if end.error and end.error.traceback:
            yield end.error.traceback
