"""Which runs a span holds, and each run as the record that JSON and CSV show."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.limits import RUNS_A_COMMAND
from dagwhen.engine.notes.halts import halt_note
from dagwhen.engine.timeline.replay import Cause
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import DAY, HOUR, Instant
from dagwhen.engine.times.wording import iso, iso_day, iso_in
from dagwhen.engine.times.zones import Zone


class Record(NamedTuple):
    run_id: str
    run_after: str
    logical_date: str | None
    data_interval_start: str | None
    data_interval_end: str | None
    hours: float | None
    ds: str | None
    notes: Sequence[str]
    schedule: str


def hours(length: int) -> float:
    return length / HOUR if length % HOUR else length // HOUR


def select(forecast: Forecast, since: Instant | None, until: Instant | None, most: int | None) -> range:
    """The positions of the runs created from `since` to `until`, both inclusive. They may end sooner."""
    timeline = forecast.timeline
    if since is not None and until is not None and until < since:
        zone = forecast.zone
        raise InputError(f"The span ends at {iso_in(until, zone)}, before it starts at {iso_in(since, zone)}.")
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


def interruptions(forecast: Forecast, positions: range, most: int | None, until: Instant | None) -> Iterator[str]:
    """Why the selected runs have holes in them, or fewer came than were asked for."""
    timeline = forecast.timeline
    filled = len(positions) == most and (most == 0 or timeline.run(positions[-1]) is not None)
    for halt in timeline.halts(positions.start, positions.stop - filled):
        if halt.resumes is not None and (until is None or halt.at <= until):
            yield halt_note(halt, forecast.zone).message
    if not filled and timeline.run(max(positions.stop, 1)) is None and (end := timeline.end):
        quiet = end.cause in (Cause.FINISHED, Cause.HORIZON) and until is not None and positions
        if not quiet:
            yield forecast.ending()
        if end.error and end.error.traceback:
            yield end.error.traceback


def records(forecast: Forecast, positions: range) -> Iterator[Record]:
    name, local = forecast.name, _LocalText(forecast.zone)
    fire_time = forecast.settings.named_for_fire_time
    id_for_date = forecast.settings.airflow == 2
    last_end, last_text = None, ""
    for batch in forecast.notes.batches(positions.start, positions.stop):
        codes = tuple(code.value for code in batch.codes)
        for _, run_after, start, end in forecast.timeline.runs(batch.first, batch.stop):
            # Most instants come up twice in a row, and writing them out is most of the work.
            end_text = local.iso(end)
            start_text = last_text if start == last_end else end_text if start == end else local.iso(start)
            created = end_text if run_after == end else local.iso(run_after)
            last_end, last_text = end, end_text
            date, date_text = (run_after, created) if fire_time else (start, start_text)
            run_id = "scheduled__" + iso(date if id_for_date else run_after)
            yield Record(
                run_id, created, date_text, start_text, end_text, hours(end - start), iso_day(date // DAY), codes, name
            )


def record(forecast: Forecast, run: Run) -> Record:
    return next(records(forecast, range(run.position, run.position + 1)))


class _LocalText:
    """ISO text in a zone, looking the offset up once for each stretch of time in which it holds."""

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
