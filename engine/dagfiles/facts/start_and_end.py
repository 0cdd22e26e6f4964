"""A DAG's zone and the dates that it runs between, which its tasks have a say in."""

import datetime as dt
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from dagwhen.engine.dagfiles.airflow_api.objects import Dag, Task
from dagwhen.engine.dagfiles.facts.arguments import ArgumentReader, Unreadable, shown
from dagwhen.engine.interpreter.moving_dates import PARSE_TIME, Moving
from dagwhen.engine.interpreter.stores import ANY_KEY, Dict
from dagwhen.engine.interpreter.values import ABSENT, MISSING, Guess, Value, reason
from dagwhen.engine.settings.dag_facts import TaskDates
from dagwhen.engine.text import quoted
from dagwhen.engine.times.formatting import iso_in
from dagwhen.engine.times.instants import DAY, SECOND, Instant, from_datetime
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.zone_names import parse_zone
from dagwhen.engine.times.zones import zone_name


class Date(NamedTuple):
    moment: dt.datetime  # For one that moves, what it would be at PARSE_TIME.
    moving: Moving | None = None


class DagDates:
    def __init__(self, dag: Dag, default_zone: str, *, on_airflow_2: bool) -> None:
        self._dag = dag
        self._default_zone: Any = parse_zone(default_zone).tz
        self._on_airflow_2 = on_airflow_2
        self.zone: dt.tzinfo | None = None  # The DAG's, once its start has been read, unless it is the default.
        self.own_start: Date | None = None  # No task starts before it.

    @property
    def has_no_start(self) -> bool:
        """Which Airflow 2 refuses for a DAG with a schedule."""
        return (
            self._dag.arguments.get("start_date").data in (None, ABSENT) and self.default("start_date").data is ABSENT
        )

    def default(self, name: str) -> Value:
        defaults = self._dag.first_defaults
        if isinstance(defaults.data, Dict):
            return defaults.data.get(name).given(defaults.guesses)
        return MISSING.given(defaults.guesses) if defaults.known else defaults

    def start(self, reader: ArgumentReader) -> Date | None:
        given, default = self._dag.arguments.get("start_date"), self.default("start_date")
        own = shared = self._date(given, reader)
        looks_further = own is None or (self._on_airflow_2 and not own.moment.tzinfo)
        if own and looks_further and self._is_unseen(default):
            reader.guesses.append(f"Took default_args to have no start_date, though {reason(default)}.")
        elif looks_further:
            shared = self._date(default, reader, self._default_zone) or own
            # Airflow 2 takes only a string from there, and in place of the DAG's own. Airflow 3 fills a gap.
            if isinstance(default.data, str) if self._on_airflow_2 else given.data is ABSENT:
                own = shared
        self.zone, self.own_start = shared and shared.moment.tzinfo, own
        if own:
            return own
        starts = [each for each in self._of_tasks("start_date", reader) if each]
        return self._pick(min, starts) if starts else None

    def end(self, reader: ArgumentReader) -> Date | None:
        """With no end of its own, a DAG ends when the last of its tasks does."""
        if own := self._date(self._seen(self._dag.arguments.get("end_date"), reader), reader):
            return own
        ends = self._of_tasks("end_date", reader)
        if not all(ends):
            return None
        if self._dag.unseen and self.default("end_date").data in (None, ABSENT):
            reader.guesses.append(Guess("Took {} to add no task that goes on for longer.", self._dag.unseen))
        return self._pick(max, [each for each in ends if each])

    def of_task(self, task: Task) -> TaskDates:
        """Those of its own that are known and do not move."""
        start, end = (self.fixed(task.argument(name)) for name in ("start_date", "end_date"))
        return TaskDates(start, end)

    def of_every_task(self) -> frozenset[TaskDates]:
        """Empty where none is narrower than the DAG's own."""
        start = self.instant(self.own_start) if self.own_start and not self.own_start.moving else None
        end = self.fixed(self._dag.arguments.get("end_date"))
        pairs = {
            (id(task.argument("start_date").data), id(task.argument("end_date").data)): task for task in self._dag.tasks
        }
        found = {self.of_task(task) for task in pairs.values()}
        if self._dag.unseen or not found:
            found.add(TaskDates(self.fixed(self.default("start_date")), self.fixed(self.default("end_date"))))
        within = frozenset(
            TaskDates(
                max(filter(None, (each.start, start)), default=None), min(filter(None, (each.end, end)), default=None)
            )
            for each in found
        )
        return frozenset() if within == {TaskDates(start, end)} else within

    def fixed(self, value: Value) -> Instant | None:
        try:
            date = self._date(value, ArgumentReader(), self._text_zone)
            return self.instant(date) if date and not date.moving else None
        except (Unreadable, OverflowError, ValueError):
            return None

    def _of_tasks(self, name: str, reader: ArgumentReader) -> list[Date | None]:
        """Tasks that cannot be seen, and those that are yet to be written, get the date in default_args."""
        default, values = self.default(name), {}
        for task in self._dag.tasks:
            value = task.argument(name)
            if value.data is ABSENT:
                value = task.unseen_arguments or MISSING.given(default.guesses)
            if value.known and value.data is not default.data and len(task.conditions) > len(self._dag.conditions):
                reader.guesses.append(Guess("Took its tasks to be made, which depends on {}.", task.conditions[-1].at))
            values[id(value.data), value.guesses] = value
        if not values or (self._dag.unseen and default.data is not ABSENT):
            values[id(default.data), default.guesses] = default
        if name == "end_date":
            return [self._date(self._seen(each, reader), reader, self._text_zone) for each in values.values()]
        return [self._date(each, reader, self._text_zone) for each in values.values()]

    def _is_unseen(self, value: Value) -> bool:
        """Whether it stands for any entry of a dict that cannot be seen, rather than for one that is written."""
        stores = [self._dag.arguments, self._dag.first_defaults.data]
        gaps = [each.gaps.get(ANY_KEY) for each in stores if isinstance(each, Dict)]
        unseen = [*gaps, self._dag.first_defaults, *(task.unseen_arguments for task in self._dag.tasks)]
        return not value.known and any(each and each.data is value.data for each in unseen)

    def _seen(self, value: Value, reader: ArgumentReader) -> Value:
        if value.known or not self._is_unseen(value):
            return value
        reader.guesses.append(f"Took it to have no end_date, though {reason(value)}.")
        return MISSING

    def _date(self, value: Value, reader: ArgumentReader, text_zone: Any = None) -> Date | None:
        """`text_zone` is for a string, where there may be one."""
        if (data := reader.data(value)) is None or data is ABSENT:
            return None
        moving = data if isinstance(data, Moving) else None
        if isinstance(moment := moving.moment if moving else data, dt.datetime):
            return Date(moment, moving)
        if isinstance(moment, str) and text_zone:
            return Date(_parse(moment, text_zone, reader))
        if isinstance(moment, str | dt.date | int):
            raise reader.rejected(f"{shown(moment)} is not a datetime. Only default_args may hold a string")
        raise Unreadable(f"cannot be resolved: {reason(value)}")

    @property
    def _text_zone(self) -> Any:
        return parse_zone(zone_name(self.zone)).tz if self.zone else self._default_zone

    def _pick(self, which: Callable[..., Date], dates: list[Date]) -> Date:
        if len({each.moving and each.moving.anchor for each in dates}) > 1:
            raise Unreadable("cannot be resolved: its tasks have dates of their own, and some of those move")
        return which(dates, key=self.instant)

    def instant(self, date: Date) -> Instant:
        moment, zone = date.moment, self._default_zone
        if moment.tzinfo is None and zone_name(zone) != "UTC":
            import pendulum

            moment = pendulum.instance(moment, zone)
        return from_datetime(moment)

    def text(self, date: Date) -> str:
        moment, moving = date
        zone = parse_zone(zone_name(moment.tzinfo or self._default_zone))
        if not moving:
            return iso_in(self.instant(date), zone)
        # A naive now() is on the parser's clock, which is taken to be the DAG's.
        parsed = from_datetime(PARSE_TIME) if moment.tzinfo is None else zone.wall(from_datetime(PARSE_TIME))
        anchor = parsed - parsed % DAY if moving.anchor == "today" else parsed
        shift = (from_datetime(moment.replace(tzinfo=None)) - anchor) // SECOND * SECOND
        base = f"today 00:00 {zone.name}" if moving.anchor == "today" else "now"
        return f"{base} {'-' if shift < 0 else '+'}{Period(abs(shift))}" if shift else base


def _parse(text: str, zone: Any, reader: ArgumentReader) -> dt.datetime:
    import pendulum

    # pendulum would complete a part of a date from today's.
    if len(text) > 100 or not re.search(r"\d{4}", text) or not re.search(r"\d{8}|\w+\W+\w+\W+\w", text):
        raise Unreadable(f"is {quoted(text)}, which is not a whole date")
    try:
        parsed = pendulum.parse(text, tz=zone, strict=False)
    except (ValueError, OverflowError):
        parsed = None
    if not isinstance(parsed, dt.datetime):
        raise reader.rejected(f"{quoted(text)} is not a date")
    return parsed
