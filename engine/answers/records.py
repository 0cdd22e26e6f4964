"""Each run as the record that JSON and CSV show."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dagwhen.engine.forecast import Forecast
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import DAY, HOUR, Instant
from dagwhen.engine.times.wording import iso, iso_day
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
    trade_date: str | None = None


def hours(length: int) -> float:
    return length / HOUR if length % HOUR else length // HOUR


def records(forecast: Forecast, positions: range) -> Iterator[Record]:
    name, local = forecast.name, _LocalText(forecast.zone)
    settings = forecast.settings
    last_end, last_text = None, ""
    for batch in forecast.notes.batches(positions.start, positions.stop):
        codes = tuple(code.value for code in batch.codes)
        for _, run_after, start, end in forecast.timeline.runs(batch.first, batch.stop):
            # Most instants come up twice in a row, and writing them out is most of the work.
            end_text = local.iso(end)
            start_text = last_text if start == last_end else end_text if start == end else local.iso(start)
            created = end_text if run_after == end else local.iso(run_after)
            last_end, last_text = end, end_text
            date = settings.logical_date(run_after, start)
            date_text, run_id = start_text if date == start else created, settings.run_id("scheduled", run_after, date)
            yield Record(
                run_id,
                created,
                date_text,
                start_text,
                end_text,
                hours(end - start),
                iso_day(date // DAY),
                codes,
                name,
                trade_date_text(forecast, end),
            )


def trade_date_text(forecast: Forecast, end: Instant | None) -> str | None:
    day = None if end is None else forecast.trade_date(end)
    return None if day is None else iso_day(day)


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
