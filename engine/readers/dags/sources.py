"""From a DAG's arguments to a source: what it states, what was assumed, and what is left unknown."""

import datetime as dt
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pendulum

from dagwhen.engine.limits import LAST_YEAR
from dagwhen.engine.parsing.zones import parse_zone
from dagwhen.engine.readers.dags.deployment import Deployment
from dagwhen.engine.readers.dags.pure_calls import PARSE_TIME
from dagwhen.engine.readers.dags.schedules import ArgumentReader, Unreadable, rejected, shown
from dagwhen.engine.readers.dags.syntax import TaskDates
from dagwhen.engine.readers.dags.values import NONE, OTHER_KEYS, Built, Dag, Value, entry, reason
from dagwhen.engine.settings.dag_facts import DagFacts, Site
from dagwhen.engine.settings.kinds import kind_stated
from dagwhen.engine.settings.kinds.kind import Kind
from dagwhen.engine.settings.kinds.period import PeriodKind
from dagwhen.engine.settings.kinds.trading import TradingKind
from dagwhen.engine.settings.source import SCHEDULE, WHOLE_FILE, Remark, Source
from dagwhen.engine.text import printable, quoted
from dagwhen.engine.times.instants import DAY, SECOND, from_datetime
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.wording import iso_in
from dagwhen.engine.times.zones import zone_name

_NOUNS = {
    SCHEDULE: "The schedule",
    "start": "The start date",
    "end": "The end date",
    "catchup": "catchup",
    WHOLE_FILE: "The DAG",
}
_AIRFLOW_2_ARGUMENTS = ("schedule_interval", "timetable")
_AIRFLOW_2_IMPORT = re.compile(
    r"airflow\.(contrib\.|utils\.dates\.days_ago|operators\.(dummy|subdag|(bash|python|dummy|dagrun)_operator)\.)"
)
_AIRFLOW_3_IMPORT = "airflow.sdk."


def _once_each(remarks: list[Remark]) -> tuple[Remark, ...]:
    """A guess behind several settings lapses with none of them alone."""
    keys: dict[str, str] = {}
    for key, text in remarks:
        keys[text] = key if keys.get(text, key) == key else ""
    return tuple(Remark(key, printable(text)) for text, key in keys.items())


class DagSource:
    def __init__(self, dag: Dag, deployment: Deployment, imports: list[str], tasks: TaskDates) -> None:
        self._imports = imports
        self._tasks = tasks
        self._dag = dag
        self._arguments = dag.arguments
        self._deployment = deployment
        self._stated: dict[str, str] = {}
        self._assumptions = [Remark("", guess) for guess in dag.guesses]
        self._problems: list[Remark] = []
        self._moving_start = self._airflow_2_sign = ""

    def complete(self, base: Source, uses_window: bool) -> Source:
        """`base` carries what is known of the whole file."""
        name = self._name(base)
        assert base.file
        site = Site(base.file, self._dag.line, self._dag.line)
        if self._deployment.release:
            self._stated["airflow"] = self._deployment.release.text
        self._version()
        self._schedule()
        kind = kind_stated(self._stated)
        settled = len(self._problems)
        self._end(self._start(kind))
        with self._reading("catchup") as reader:
            if (value := entry(self._arguments, "catchup")) is not None:
                if not isinstance(catchup := reader.data(value), int | None):
                    raise Unreadable(f"is {shown(catchup)}, where it should be True or False")
                self._stated["catchup"] = str(bool(catchup)).lower()
        if kind and not kind.on_a_clock:
            del self._problems[settled:]  # With no runs by the clock, its dates decide nothing.
            self._moving_start = ""
        elif self._version_is_a_guess():
            self._assumptions.append(Remark("airflow", self._airflow_3_guess()))
        for key, text in self._deployment.assumptions.items():
            if key not in self._stated and (kind or PeriodKind).takes(key):
                self._assumptions.append(Remark(key, text))
        return replace(
            base,
            stated=self._stated,
            name=name,
            line=self._dag.line,
            deployment=self._deployment.defaults,
            assumptions=_once_each(self._assumptions),
            problems=tuple(self._problems),
            dag=DagFacts(
                site,
                moving_start=self._moving_start,
                airflow_2_sign=self._airflow_2_sign,
                uses={"data_interval_start": site} if uses_window else {},
            ),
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
        self._assumptions += [Remark("", guess) for guess in value.guesses]
        with self._reading(WHOLE_FILE):
            if not re.fullmatch(r"[\w.-]{1,250}", value.data):
                raise rejected(f"the id {quoted(value.data)} may have only letters, digits, '-', '.' and '_'")
        return printable(value.data[:250]) or base.name

    def _version(self) -> None:
        signs = [f"{name}=" for name in (*_AIRFLOW_2_ARGUMENTS, "concurrency") if name in self._arguments]
        if not self._written_for_3:
            signs += filter(_AIRFLOW_2_IMPORT.match, self._imports)
            # Airflow ignores it there, but it tells which release the file was written for.
            if isinstance(defaults := self._arguments.get("default_args", NONE).data, dict):
                signs += {"schedule_interval"} & set(defaults)
        if signs:
            self._assume_airflow_2(signs[0])

    @property
    def _written_for_3(self) -> bool:
        return any(path.startswith(_AIRFLOW_3_IMPORT) for path in self._imports)

    def _version_is_a_guess(self) -> bool:
        """Whether the file suits both releases, and they would run it differently."""
        if "airflow" in self._stated or self._written_for_3 or any(key == SCHEDULE for key, _ in self._problems):
            return False
        schedule, settled = self._arguments.get("schedule"), {*self._stated, *self._deployment.defaults}
        return not (schedule and "catchup" in settled and ("reading" in settled or isinstance(schedule.data, Built)))

    def _airflow_3_guess(self) -> str:
        other = "reads a bare schedule as intervals and catches up by default"
        if "schedule" not in self._arguments:
            other = "runs a DAG with no schedule daily"
        return f"Took it for Airflow 3, though it would also load in Airflow 2, which {other}."

    def _schedule(self) -> None:
        given = [name for name in ("schedule", *_AIRFLOW_2_ARGUMENTS) if name in self._arguments]
        if given == ["schedule_interval", "timetable"] and self._arguments["schedule_interval"].data is None:
            given = ["timetable"]
        with self._reading(SCHEDULE) as reader:
            if self._dag.problem:
                raise Unreadable(f"cannot be resolved: {self._dag.problem}")
            if len(given) > 1:
                raise rejected(f"it has both {given[0]}= and {given[1]}=")
            if value := entry(self._arguments, given[0] if given else OTHER_KEYS):
                self._stated |= reader.schedule(value)

    def _assume_airflow_2(self, sign: str) -> None:
        self._airflow_2_sign = self._airflow_2_sign or printable(sign)
        if "airflow" not in self._stated:
            self._stated["airflow"] = "2"
            self._assumptions.append(Remark("airflow", f"Took it for Airflow 2, since Airflow 3 has no {sign}."))

    def _start(self, kind: type[Kind] | None) -> dt.tzinfo | None:
        """Returns the start date's zone, which is the DAG's."""
        with self._reading("start") as reader:
            value = self._date_argument("start_date", reader, self._default_zone)
            start = self._moment(value, reader)
            if "days_ago(" in value.code:
                self._assume_airflow_2("days_ago")
            # Only the DAG's own date holds its tasks back. Airflow 3 copies it from default_args.
            own = self._has_own("start_date") or (start and "airflow" not in self._stated)
            if self._tasks.some_start and not own:
                raise Unreadable("cannot be resolved: it is set on the tasks, not on the DAG")
            if start is not None:
                # A bare cron takes its zone from the start date.
                if start.tzinfo and kind is not TradingKind:
                    self._stated.setdefault("tz", zone_name(start.tzinfo))
                self._stated["start"] = self._text(start, value)
                self._moving_start = printable(value.code)
                return start.tzinfo
        return None

    def _end(self, zone: dt.tzinfo | None) -> None:
        with self._reading("end") as reader:
            text_zone = parse_zone(zone_name(zone)).tz if zone else self._default_zone
            value = self._date_argument("end_date", reader, text_zone, unseen_is_none=True)
            end = self._moment(value, reader)
            # With no end of its own, a DAG ends when the last of its tasks does.
            if self._tasks.some_end and not self._has_own("end_date"):
                if end or self._tasks.all_end:
                    raise Unreadable("cannot be resolved: it is set on the tasks, not on the DAG")
                reader.guesses.append("Took it to have a task with no end_date, which keeps it running.")
            if end is not None and end.year <= LAST_YEAR:
                self._stated["end"] = self._text(end, value)
                if value.moving:
                    reader.guesses.append(f"Took the end date, {value.code}, as of now. It moves at every parse.")

    def _has_own(self, name: str) -> bool:
        return self._arguments.get(name, NONE).data is not None

    def _date_argument(self, name: str, reader: ArgumentReader, zone: Any, *, unseen_is_none: bool = False) -> Value:
        """The DAG's own date, or else the one that default_args gives to its tasks."""
        defaults = self._arguments.get("default_args", NONE)
        mappings: list[dict[Any, Value]] = [self._arguments]
        if defaults.data is not None:
            mappings.append(defaults.data if isinstance(defaults.data, dict) else {OTHER_KEYS: defaults})
        for mapping in mappings:
            if mapping is not self._arguments:
                reader.guesses += defaults.guesses  # Also for a date that a guess left out.
            if name not in mapping and OTHER_KEYS in mapping and unseen_is_none:
                reader.guesses.append(f"Took it to have no {name}, though {reason(mapping[OTHER_KEYS])}.")
            elif (value := entry(mapping, name)) and value.data is None:
                reader.guesses += value.guesses
            elif value:
                if mapping is not self._arguments and isinstance(value.data, str):
                    return replace(value, data=self._parse(value.data, zone))
                return value
        return NONE

    @staticmethod
    def _parse(text: str, zone: Any) -> object:
        # pendulum would complete a part of a date from today's.
        if len(text) > 100 or not re.search(r"\d{4}", text) or not re.search(r"\d{8}|\w+\W+\w+\W+\w", text):
            raise Unreadable(f"is {quoted(text)}, which is not a whole date")
        try:
            return pendulum.parse(text, tz=zone, strict=False)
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
            raise rejected(f"{shown(data)} is not a datetime. Only default_args may hold a string")
        raise Unreadable(f"cannot be resolved: {reason(value)}")

    def _text(self, moment: dt.datetime, value: Value) -> str:
        zone = parse_zone(zone_name(moment.tzinfo or self._default_zone))
        if not value.moving:
            aware = moment if moment.tzinfo else pendulum.instance(moment, self._default_zone)
            return iso_in(from_datetime(aware), zone)
        # A naive now() is on the parser's clock, which is taken to be the DAG's.
        parsed = from_datetime(PARSE_TIME) if moment.tzinfo is None else zone.wall(from_datetime(PARSE_TIME))
        anchor = parsed - parsed % DAY if value.moving == "today" else parsed
        shift = (from_datetime(moment.replace(tzinfo=None)) - anchor) // SECOND * SECOND
        base = f"today 00:00 {zone.name}" if value.moving == "today" else "now"
        return f"{base} {'-' if shift < 0 else '+'}{Period(abs(shift))}" if shift else base
