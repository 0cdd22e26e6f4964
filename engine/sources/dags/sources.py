"""From a DAG's arguments to a source: what it states, what was assumed, and what is left unknown."""

import datetime as dt
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pendulum

from dagwhen.engine.limits import LAST_YEAR
from dagwhen.engine.sources.dags.deployment import Deployment
from dagwhen.engine.sources.dags.pure_calls import PARSE_TIME
from dagwhen.engine.sources.dags.schedules import ArgumentReader, Unreadable, rejected
from dagwhen.engine.sources.dags.values import NONE, OTHER_KEYS, Dag, Value, entry, reason
from dagwhen.engine.sources.fields import FIELDS, Kind, kind_stated
from dagwhen.engine.sources.source import SCHEDULE, WHOLE_FILE, Remark, Source
from dagwhen.engine.text import printable, quoted
from dagwhen.engine.times.instants import DAY, SECOND, from_datetime
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.wording import iso_in
from dagwhen.engine.times.zones import zone_name
from dagwhen.engine.typed.zones import parse_zone

_NOUNS = {
    SCHEDULE: "The schedule",
    "start": "The start date",
    "end": "The end date",
    "catchup": "catchup",
    WHOLE_FILE: "The DAG",
}
_AIRFLOW_2_ARGUMENTS = ("schedule_interval", "timetable")


class DagSource:
    def __init__(self, dag: Dag, deployment: Deployment) -> None:
        self._dag = dag
        self._arguments = dag.arguments
        self._deployment = deployment
        self._stated: dict[str, str] = {}
        self._assumptions = [Remark("", guess) for guess in dag.guesses]
        self._problems: list[Remark] = []
        self._moving_start = ""

    def complete(self, base: Source, *, tasks_have_starts: bool) -> Source:
        """`base` carries what is known of the whole file."""
        name = self._name(base)
        self._schedule()
        kind = kind_stated(self._stated)
        settled = len(self._problems)
        self._dates(kind, tasks_have_starts)
        with self._reading("catchup") as reader:
            if (value := entry(self._arguments, "catchup")) is not None:
                if not isinstance(catchup := reader.data(value), int | None):
                    raise Unreadable(f"is {catchup!r:.40}, where it should be True or False")
                self._stated["catchup"] = str(bool(catchup)).lower()
        if kind in (Kind.NONE, Kind.OUTSIDE):
            del self._problems[settled:]  # With no runs by the clock, its dates decide nothing.
            self._moving_start = ""
        for key, text in self._deployment.assumptions.items():
            if key not in self._stated and FIELDS[key].applies(kind or Kind.PERIOD, None):
                self._assumptions.append(Remark(key, text))
        return replace(
            base,
            stated=self._stated,
            name=name,
            line=self._dag.line,
            deployment=self._deployment.defaults,
            assumptions=tuple(dict.fromkeys(Remark(key, printable(text)) for key, text in self._assumptions)),
            problems=tuple(self._problems),
            moving_start=self._moving_start,
        )

    @contextmanager
    def _reading(self, key: str) -> Iterator[ArgumentReader]:
        reader = ArgumentReader()
        try:
            yield reader
        except Unreadable as error:
            self._problems.append(Remark(key, printable(f"{_NOUNS[key]} {error}.")))
        except (OverflowError, ValueError) as error:
            self._problems.append(Remark(key, printable(f"{_NOUNS[key]} cannot be read: {str(error).rstrip('.')}.")))
        else:
            self._assumptions += [Remark(key, guess) for guess in reader.guesses]

    def _name(self, base: Source) -> str:
        value = entry(self._arguments, "dag_id") or NONE
        if not isinstance(value.data, str):
            self._assumptions.append(Remark("", f"Named it for its file and line, since {reason(value)}."))
            return f"{base.name}@{self._dag.line}"
        with self._reading(WHOLE_FILE) as reader:
            if not re.fullmatch(r"[\w.-]{1,250}", reader.data(value)):
                raise rejected(f"the id {quoted(value.data)} may have only letters, digits, '-', '.' and '_'")
        return printable(value.data)

    def _schedule(self) -> None:
        given = [name for name in ("schedule", *_AIRFLOW_2_ARGUMENTS) if name in self._arguments]
        if old := next((name for name in given if name in _AIRFLOW_2_ARGUMENTS), None):
            self._assume_airflow_2(f"{old}=")
        with self._reading(SCHEDULE) as reader:
            if self._dag.problem:
                raise Unreadable(f"cannot be resolved: {self._dag.problem}")
            if len(given) > 1:
                raise rejected(f"it has both {given[0]}= and {given[1]}=")
            if value := entry(self._arguments, given[0] if given else OTHER_KEYS):
                self._stated |= reader.schedule(value)

    def _assume_airflow_2(self, sign: str) -> None:
        if "airflow" not in self._stated:
            self._stated["airflow"] = "2"
            self._assumptions.append(Remark("airflow", f"Took it for Airflow 2, since Airflow 3 has no {sign}."))

    def _dates(self, kind: Kind | None, tasks_have_starts: bool) -> None:
        with self._reading("start") as reader:
            value = self._date_argument("start_date", reader)
            if (start := self._moment(value, reader)) is not None:
                # A bare cron takes its zone from the start date.
                if start.tzinfo and kind is not Kind.TRADING:
                    self._stated.setdefault("tz", zone_name(start.tzinfo))
                self._stated["start"] = self._text(start, value)
                self._moving_start = printable(value.code)
                if "days_ago" in value.code:
                    self._assume_airflow_2("days_ago")
            elif tasks_have_starts:
                raise Unreadable("cannot be resolved: it is set on the tasks, not on the DAG")
        with self._reading("end") as reader:
            value = self._date_argument("end_date", reader, unseen_is_none=True)
            if (end := self._moment(value, reader)) is not None and end.year <= LAST_YEAR:
                self._stated["end"] = self._text(end, value)

    def _date_argument(self, name: str, reader: ArgumentReader, *, unseen_is_none: bool = False) -> Value:
        """The DAG's own date, or else the one that default_args gives to its tasks."""
        defaults = self._arguments.get("default_args", NONE)
        mappings: list[dict[Any, Value]] = [self._arguments]
        if defaults.data is not None:
            mappings.append(defaults.data if isinstance(defaults.data, dict) else {OTHER_KEYS: defaults})
        for mapping in mappings:
            if name not in mapping and OTHER_KEYS in mapping and unseen_is_none:
                reader.guesses.append(f"Took it to have no {name}, though {reason(mapping[OTHER_KEYS])}.")
            elif (value := entry(mapping, name)) and value.data is not None:
                if mapping is not self._arguments and isinstance(value.data, str):
                    return replace(value, data=self._parse(value.data)).given(defaults)
                return value if mapping is self._arguments else value.given(defaults)
        return NONE

    def _parse(self, text: str) -> object:
        if not re.search(r"\d{4}", text):
            raise Unreadable(f"is {quoted(text)}, which has no year")
        try:
            return pendulum.parse(text, tz=self._default_zone, strict=False)
        except (ValueError, OverflowError):
            raise rejected(f"{quoted(text)} is not a date") from None

    @property
    def _default_zone(self) -> Any:
        return parse_zone(self._deployment.defaults.get("tz", "UTC")).tz

    @staticmethod
    def _moment(value: Value, reader: ArgumentReader) -> dt.datetime | None:
        if isinstance(data := reader.data(value), dt.datetime | None):
            return data
        if isinstance(data, str | dt.date | int):
            raise rejected(f"{quoted(str(data))} is not a datetime. Only default_args may hold a string")
        raise Unreadable(f"cannot be resolved: {reason(value)}")

    def _text(self, moment: dt.datetime, value: Value) -> str:
        zone = parse_zone(zone_name(moment.tzinfo or self._default_zone))
        if not value.moving:
            aware = moment if moment.tzinfo else pendulum.instance(moment, self._default_zone)
            return iso_in(from_datetime(aware), zone)
        # A naive now() is on the parser's clock, which is taken to be the DAG's.
        parsed = from_datetime(PARSE_TIME) if moment.tzinfo is None else zone.wall(from_datetime(PARSE_TIME))
        anchor = parsed if value.moving == "now" else parsed - parsed % DAY
        shift = (from_datetime(moment.replace(tzinfo=None)) - anchor) // SECOND * SECOND
        base = "now" if value.moving == "now" else f"today 00:00 {zone.name}"
        return f"{base} {'-' if shift < 0 else '+'}{Period(abs(shift))}" if shift else base
