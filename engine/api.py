"""The public Python API: the commands' answers, with ordinary datetimes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from os import PathLike, fspath

from dagwhen.engine.answers.check import check
from dagwhen.engine.answers.manual import Route, manual_record, manual_run, parse_trigger
from dagwhen.engine.answers.records import Record, records
from dagwhen.engine.answers.runs import most_runs, select
from dagwhen.engine.answers.which import readers
from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.parsing.schedules import parse_choice
from dagwhen.engine.project.locate import sources_for
from dagwhen.engine.settings.fields import joined
from dagwhen.engine.settings.kinds import field_named
from dagwhen.engine.times.instants import Instant, from_datetime

When = datetime | str


@dataclass(frozen=True)
class Run:
    """Only a manual run with no logical date has None for its dates."""

    run_id: str
    run_after: datetime
    logical_date: datetime | None
    data_interval_start: datetime | None
    data_interval_end: datetime | None
    ds: str | None
    notes: tuple[str, ...]
    trade_date: str | None = None  # The open day on which the window ends, for trading close.


@dataclass(frozen=True)
class Finding:
    code: str
    severity: str
    message: str
    fix: str
    count: int


class Schedule:
    """Get one from `load`. Wherever an instant is taken, it may be a datetime or text as the commands take it."""

    def __init__(self, forecast: Forecast) -> None:
        self._forecast = forecast
        self.name: str = forecast.name
        self.description: str = forecast.description

    def runs(self, since: When | None = None, until: When | None = None, count: int | None = None) -> Iterator[Run]:
        """The runs created from `since` to `until`, both inclusive. With no `until` or `count`, ten."""
        positions = select(
            self._forecast, self._instant(since), self._instant(until, whole_day=True), most_runs(count, until)
        )
        return map(_run, records(self._forecast, positions))

    def which(self, at: When) -> list[Run]:
        """The runs that read this instant."""
        spans = readers(self._forecast, self._forecast.settings.instant(_text(at))).spans
        return [_run(record) for span in spans for record in records(self._forecast, span)]

    def manual(self, at: When, via: str = "api", logical_date: When | None = None) -> Run:
        """The run that a trigger at this instant makes, through "api" or "cli"."""
        settings, route = self._forecast.settings, Route(parse_choice(via, list(Route)))
        date = None if logical_date is None else _text(logical_date)
        trigger = parse_trigger(settings, settings.instant(_text(at)), route, date)
        return _run(manual_record(self._forecast, manual_run(self._forecast, trigger)))

    def check(self, since: When | None = None, until: When | None = None) -> list[Finding]:
        """The findings, worst first, for a year from now unless a span is given."""
        notes = check(self._forecast, self._instant(since), self._instant(until, whole_day=True))
        return [Finding(note.code.value, note.severity.value, note.message, note.fix, note.count) for note in notes]

    def _instant(self, when: When | None, *, whole_day: bool = False) -> Instant | None:
        return None if when is None else self._forecast.settings.instant(_text(when), whole_day=whole_day)


def load(source: str | PathLike[str] | None = None, /, *, now: datetime, **settings: object) -> list[Schedule]:
    """The schedules in a cron string, a file or a folder. The keywords are a schedule file's keys.

    Raises InputError on bad input, or where a DAG cannot be resolved.
    """
    if now.tzinfo is None:
        raise InputError("now must have a time zone.", "now")
    flags = {field_named(key).key: _text(value) for key, value in settings.items() if value is not None}
    sources = sources_for(None if source is None else fspath(source), flags | {"now": _text(now)})
    return [Schedule(Forecast.of(each, from_datetime(now))) for each in sources]


def _text(value: object) -> str:
    if isinstance(value, Sequence) and not isinstance(value, str):
        return joined(value)
    return str(value)


def _run(record: Record) -> Run:
    texts = (record.logical_date, record.data_interval_start, record.data_interval_end)
    date, start, end = (None if text is None else datetime.fromisoformat(text) for text in texts)
    return Run(
        record.run_id,
        datetime.fromisoformat(record.run_after),
        date,
        start,
        end,
        record.ds,
        tuple(record.notes),
        record.trade_date,
    )
