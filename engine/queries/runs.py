"""The runs in a span of time, as the records that JSON and CSV show, and why there are no more of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from heapq import merge
from itertools import islice, repeat
from typing import NamedTuple, TypeVar

from dagwhen.engine.errors import InputError
from dagwhen.engine.limits import MAX_RUNS
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.rules.checker import run_notes
from dagwhen.engine.rules.stalls import interruption_note, why_no_more_runs
from dagwhen.engine.timeline import ScheduledRun, StopReason
from dagwhen.engine.times.formatting import format_datetime, iso, iso_day
from dagwhen.engine.times.instants import DAY, HOUR, Instant
from dagwhen.engine.times.parsing import check_span_order
from dagwhen.engine.times.zones import Zone

T = TypeVar("T")

DEFAULT_COUNT = 10


def run_limit(count: int | None, until: object) -> int | None:
    return DEFAULT_COUNT if count is None and until is None else count


def select_runs(prediction: Prediction, since: Instant | None, until: Instant | None, most: int | None) -> range:
    """The positions of the runs created from `since` to `until`, both inclusive. They may end sooner."""
    timeline = prediction.timeline
    if since is not None and until is not None:
        check_span_order(since, until, prediction.zone)
    first = 1 if since is None else timeline.position_at(since)
    stop = first + (MAX_RUNS + 1 if most is None else most)
    if until is not None:
        last = timeline.run(stop - 1) if most is not None else None
        if last is None or last.run_after > until:
            stop = timeline.position_at(until + 1)
    positions = range(first, max(first, stop))
    require_within_limit([positions])
    return positions


def require_within_limit(spans: Iterable[range]) -> None:
    if (total := sum(map(len, spans))) > MAX_RUNS:
        raise InputError(
            f"That is {total:,} runs, over the limit of 10 million ({MAX_RUNS:,}) a command. Ask for fewer."
        )


def in_order_of_creation(
    selections: Sequence[tuple[Prediction, range]], show: Callable[[Prediction, range], Iterable[T]]
) -> Iterator[T]:
    """`show` gives one item for each of a schedule's runs. Runs that are created together keep the schedules' order."""
    streams = (
        zip(prediction.timeline.runs(positions.start, positions.stop), show(prediction, positions), strict=False)
        for prediction, positions in selections
    )
    return (item for _, item in merge(*streams, key=lambda pair: pair[0].run_after))


def first_runs_of(selections: Sequence[tuple[Prediction, range]], most: int) -> list[tuple[Prediction, range]]:
    """Cut down to the first `most` runs of all the schedules together."""
    taken = Counter(islice(in_order_of_creation(selections, lambda prediction, _: repeat(prediction)), most))
    return [(prediction, positions[: taken[prediction]]) for prediction, positions in selections]


def shown_in(prediction: Prediction, zone: Zone | None) -> Prediction:
    """The same runs, with their times shown in another zone."""
    if zone is None:
        return prediction
    shown = copy(prediction)
    shown.zone = zone
    return shown


def stall_messages(prediction: Prediction, positions: range) -> Iterator[str]:
    """Messages for the stalls among or just after these runs, which a merged list of schedules would not show."""
    for interruption in prediction.timeline.interruptions(positions.start, positions.stop):
        if interruption.cause in (StopReason.STALL, StopReason.CALENDAR):
            yield interruption_note(interruption, prediction.zone).message


def interruption_messages(
    prediction: Prediction, positions: range, most: int | None, until: Instant | None
) -> Iterator[str]:
    """Messages that explain why the selected runs are interrupted, or are fewer than were asked for."""
    timeline = prediction.timeline
    filled = len(positions) == most and (most == 0 or timeline.run(positions[-1]) is not None)
    for interruption in timeline.interruptions(positions.start, positions.stop - filled):
        if interruption.resumes is not None and (until is None or interruption.at <= until):
            yield interruption_note(interruption, prediction.zone).message
    if not positions and until is not None and positions.start == 1 and (first := timeline.run(1)):
        earlier = " Catchup is off; begin the span earlier to see the runs before it." if timeline.run(0) else ""
        yield f"The first run is created later, {format_datetime(first.run_after, prediction.zone)}.{earlier}"
    if not filled and timeline.run(max(positions.stop, 1)) is None and (end := timeline.end):
        quiet = end.cause in (StopReason.FINISHED, StopReason.HORIZON) and until is not None and positions
        if not quiet:
            yield why_no_more_runs(prediction)
        if end.error and end.error.traceback:
            yield end.error.traceback


class RunRecord(NamedTuple):
    run_id: str
    run_after: str
    logical_date: str | None
    data_interval_start: str | None
    data_interval_end: str | None
    hours: float | None
    ds: str | None
    notes: Sequence[str]
    schedule: str
    trade_date: str | None = None
    partition_key: str | None = None


def hours(length: int) -> float:
    return length / HOUR if length % HOUR else length // HOUR


def records(prediction: Prediction, positions: range) -> Iterator[RunRecord]:
    name, local = prediction.name, _LocalText(prediction.zone)
    settings = prediction.settings
    last_end, last_text = None, ""
    for batch in run_notes(prediction).batches(positions.start, positions.stop):
        codes = batch.codes
        for _, run_after, start, end in prediction.timeline.runs(batch.first, batch.stop):
            if not settings.kind.has_logical_date:
                run_id, key = settings.run_id("scheduled", run_after, None), settings.kind.partition_key(run_after)
                yield RunRecord(run_id, local.iso(run_after), None, None, None, None, None, codes, name, None, key)
                continue
            # Most instants come up twice in a row, and writing them out is most of the work.
            end_text = local.iso(end)
            start_text = last_text if start == last_end else end_text if start == end else local.iso(start)
            created = end_text if run_after == end else local.iso(run_after)
            last_end, last_text = end, end_text
            date = settings.logical_date(run_after, start)
            date_text, run_id = start_text if date == start else created, settings.run_id("scheduled", run_after, date)
            yield RunRecord(
                run_id,
                created,
                date_text,
                start_text,
                end_text,
                hours(end - start),
                iso_day(date // DAY),
                codes,
                name,
                trade_date_text(prediction, end),
            )


def trade_date_text(prediction: Prediction, end: Instant | None) -> str | None:
    day = None if end is None else prediction.trade_date(end)
    return None if day is None else iso_day(day)


def record(prediction: Prediction, run: ScheduledRun) -> RunRecord:
    return next(records(prediction, range(run.position, run.position + 1)))


class _LocalText:
    """ISO text in a zone, looking the offset up once for each period in which it stays the same."""

    def __init__(self, zone: Zone) -> None:
        self._zone = zone
        self._span = range(0)
        self._offset = 0

    def iso(self, instant: Instant) -> str:
        if not self._span.start <= instant < self._span.stop:
            changes = [change.at for change in self._zone.changes(instant - 30 * DAY, instant + 30 * DAY)]
            self._span = range(
                max((at for at in changes if at <= instant), default=instant - 30 * DAY),
                min((at for at in changes if at > instant), default=instant + 30 * DAY),
            )
            self._offset = self._zone.offset(instant)
        return iso(instant, self._offset)
