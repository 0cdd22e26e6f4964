"""Works out a DAG's time zone, start date and end date, from its arguments, its default_args and its tasks."""

import datetime as dt
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from dagwhen.engine.dagfiles.airflow_api.objects import RecordedDag, RecordedTask
from dagwhen.engine.dagfiles.facts.arguments import ArgumentReader, UnreadableArgument, describe_value
from dagwhen.engine.interpreter.moving_dates import PARSE_TIME, MovingDate
from dagwhen.engine.interpreter.mutables import ANY_KEY, DictValue
from dagwhen.engine.interpreter.values import ABSENT, MISSING, Assumption, Value, explain_unknown
from dagwhen.engine.settings.dag_facts import TaskDates
from dagwhen.engine.text import quoted
from dagwhen.engine.times.formatting import iso_in
from dagwhen.engine.times.instants import DAY, HOUR, SECOND, Instant, from_datetime
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.zone_names import parse_zone
from dagwhen.engine.times.zones import zone_name

_WIDEST_OFFSET = 15 * HOUR


class DagDate(NamedTuple):
    moment: dt.datetime  # For a moving date, its value at PARSE_TIME.
    moving: MovingDate | None = None


class DagDates:
    def __init__(self, dag: RecordedDag, default_zone: str, *, on_airflow_2: bool) -> None:
        self._dag = dag
        self._default_zone: Any = parse_zone(default_zone).tz
        self._on_airflow_2 = on_airflow_2
        self.zone: dt.tzinfo | None = None  # The DAG's zone, set by `start`. None means the default zone.
        self.own_start: DagDate | None = None  # No task starts before it.

    @property
    def has_no_start(self) -> bool:
        """Airflow 2 rejects this for a DAG that has a schedule."""
        return (
            self._dag.arguments.get("start_date").data in (None, ABSENT) and self.default("start_date").data is ABSENT
        )

    def default(self, name: str) -> Value:
        defaults = self._dag.initial_default_args
        if isinstance(defaults.data, DictValue):
            return defaults.data.get(name).assuming(defaults.assumptions)
        return MISSING.assuming(defaults.assumptions) if defaults.known else defaults

    def start(self, reader: ArgumentReader) -> DagDate | None:
        given, default = self._dag.arguments.get("start_date"), self.default("start_date")
        own = shared = self._date(given, reader)
        looks_further = own is None or (self._on_airflow_2 and not own.moment.tzinfo)
        if own and looks_further and self._is_from_unknown_dict(default):
            reader.assumptions.append(f"Took default_args to have no start_date, though {explain_unknown(default)}.")
        elif looks_further:
            shared = self._date(default, reader, self._default_zone) or own
            # Airflow 2 copies only a string from default_args, which overrides the DAG's own.
            # Airflow 3 uses it as a fallback.
            if isinstance(default.data, str) if self._on_airflow_2 else given.data is ABSENT:
                own = shared
        self.zone, self.own_start = shared and shared.moment.tzinfo, own
        if own:
            later = [each for each in self._set_later("start_date", reader) if each]
            return self._pick(min, [own, *later]) if later else own
        starts = [each for each in self._of_tasks("start_date", reader) if each]
        return self._pick(min, starts) if starts else None

    def end(self, reader: ArgumentReader) -> DagDate | None:
        """A DAG without an end date ends when the last of its tasks does."""
        if own := self._date(self._assume_absent_if_unknown(self._dag.arguments.get("end_date"), reader), reader):
            later = self._set_later("end_date", reader)
            return self._pick(max, [own, *filter(None, later)]) if later and all(later) else own
        ends = self._of_tasks("end_date", reader)
        if not all(ends):
            return None
        if self._dag.hidden_tasks_at and self.default("end_date").data in (None, ABSENT):
            reader.assumptions.append(
                Assumption("Took {} to add no task that goes on for longer.", self._dag.hidden_tasks_at)
            )
        return self._pick(max, [each for each in ends if each])

    def of_task(self, task: RecordedTask) -> TaskDates:
        """The task's own start and end dates, where they are known and fixed."""
        start, end = (self.fixed(task.argument(name)) for name in ("start_date", "end_date"))
        return TaskDates(start, end)

    def of_every_task(self) -> frozenset[TaskDates]:
        """The date range of each task. Empty if none is narrower than the DAG's."""
        start = self.instant(self.own_start) if self.own_start and not self.own_start.moving else None
        end = self.fixed(self._dag.arguments.get("end_date"))
        pairs = {
            (id(task.argument("start_date").data), id(task.argument("end_date").data)): task for task in self._dag.tasks
        }
        found = {self.of_task(task) for task in pairs.values()}
        if any(task.set_later & {"start_date", "end_date"} for task in self._dag.tasks):
            return frozenset(self._with_later_dates(task, start, end) for task in self._dag.tasks)
        if self._dag.hidden_tasks_at or not found:
            found.add(TaskDates(self.fixed(self.default("start_date")), self.fixed(self.default("end_date"))))
        within = frozenset(
            TaskDates(
                max(filter(None, (each.start, start)), default=None), min(filter(None, (each.end, end)), default=None)
            )
            for each in found
        )
        return frozenset() if within == {TaskDates(start, end)} else within

    def _with_later_dates(self, task: RecordedTask, start: Instant | None, end: Instant | None) -> TaskDates:
        own = self.of_task(task)
        starts = (own.start, None if "start_date" in task.set_later else start)
        ends = (own.end, None if "end_date" in task.set_later else end)
        return TaskDates(max(filter(None, starts), default=None), min(filter(None, ends), default=None))

    def _set_later(self, name: str, reader: ArgumentReader) -> list[DagDate | None]:
        """Airflow keeps a task's dates within the DAG's only as the task is added."""
        return [self._date(task.argument(name), reader) for task in self._dag.tasks if name in task.set_later]

    def fixed(self, value: Value) -> Instant | None:
        try:
            date = self._date(value, ArgumentReader(), self._zone_for_strings)
            return self.instant(date) if date and not date.moving else None
        except (UnreadableArgument, OverflowError, ValueError):
            return None

    def _of_tasks(self, name: str, reader: ArgumentReader) -> list[DagDate | None]:
        """Each task's date. Hidden tasks, and a DAG with no tasks yet, get the date in default_args."""
        default, values = self.default(name), {}
        for task in self._dag.tasks:
            value = task.argument(name)
            if value.data is ABSENT:
                value = task.unknown_arguments or MISSING.assuming(default.assumptions)
            if value.known and value.data is not default.data and len(task.conditions) > len(self._dag.conditions):
                reader.assumptions.append(
                    Assumption("Took its tasks to be made, which depends on {}.", task.conditions[-1].at)
                )
            values[id(value.data), value.assumptions] = value
        if not values or (self._dag.hidden_tasks_at and default.data is not ABSENT):
            values[id(default.data), default.assumptions] = default
        if name == "end_date":
            return [
                self._date(self._assume_absent_if_unknown(each, reader), reader, self._zone_for_strings)
                for each in values.values()
            ]
        return [self._date(each, reader, self._zone_for_strings) for each in values.values()]

    def _is_from_unknown_dict(self, value: Value) -> bool:
        """Whether the value stands for any entry of an unknown dict, rather than for an entry that the code sets."""
        stores = [self._dag.arguments, self._dag.initial_default_args.data]
        uncertain = [each.uncertain.get(ANY_KEY) for each in stores if isinstance(each, DictValue)]
        unknown_entries = [
            *uncertain,
            self._dag.initial_default_args,
            *(task.unknown_arguments for task in self._dag.tasks),
        ]
        return not value.known and any(each and each.data is value.data for each in unknown_entries)

    def _assume_absent_if_unknown(self, value: Value, reader: ArgumentReader) -> Value:
        if value.known or not self._is_from_unknown_dict(value):
            return value
        reader.assumptions.append(f"Took it to have no end_date, though {explain_unknown(value)}.")
        return MISSING

    def _date(self, value: Value, reader: ArgumentReader, zone_for_strings: Any = None) -> DagDate | None:
        """`zone_for_strings` is given where the date may be a string."""
        if (data := reader.data(value)) is None or data is ABSENT:
            return None
        moving = data if isinstance(data, MovingDate) else None
        if isinstance(moment := moving.moment if moving else data, dt.datetime):
            return DagDate(moment, moving)
        if isinstance(moment, str) and zone_for_strings:
            return DagDate(_parse(moment, zone_for_strings, reader))
        if isinstance(moment, str | dt.date | int):
            raise reader.rejected(f"{describe_value(moment)} is not a datetime. Only default_args may hold a string")
        raise UnreadableArgument(f"cannot be resolved: {explain_unknown(value)}")

    @property
    def _zone_for_strings(self) -> Any:
        return parse_zone(zone_name(self.zone)).tz if self.zone else self._default_zone

    def _pick(self, which: Callable[..., DagDate], dates: list[DagDate]) -> DagDate:
        if len({each.moving and each.moving.anchor for each in dates}) > 1:
            raise UnreadableArgument("cannot be resolved: its tasks have dates of their own, and some of those move")
        return which(dates, key=self.instant)

    def instant(self, date: DagDate) -> Instant:
        moment, zone = date.moment, self._default_zone
        if moment.tzinfo is None and zone_name(zone) != "UTC":
            import pendulum

            moment = pendulum.instance(moment, zone)
        return from_datetime(moment)

    def longest_lag(self, date: DagDate) -> int:
        """How far a moving date can be behind the time of parsing, with room for any doubt about time zones."""
        assert date.moving
        zone = zone_name(date.moment.tzinfo or self._default_zone)
        is_midnight = date.moving.anchor == "today"
        is_doubtful = zone != "UTC" and (is_midnight or date.moment.tzinfo is None)
        return -self._shift(date) + DAY * is_midnight + _WIDEST_OFFSET * is_doubtful

    def _shift(self, date: DagDate) -> int:
        moment, zone = date.moment, parse_zone(zone_name(date.moment.tzinfo or self._default_zone))
        # A naive now() is in the DAG processor's zone, which is assumed to be the DAG's.
        parsed = from_datetime(PARSE_TIME) if moment.tzinfo is None else zone.wall(from_datetime(PARSE_TIME))
        anchor = parsed - parsed % DAY if date.moving and date.moving.anchor == "today" else parsed
        return (from_datetime(moment.replace(tzinfo=None)) - anchor) // SECOND * SECOND

    def text(self, date: DagDate) -> str:
        moment, moving = date
        zone = parse_zone(zone_name(moment.tzinfo or self._default_zone))
        if not moving:
            return iso_in(self.instant(date), zone)
        shift = self._shift(date)
        base = f"today 00:00 {zone.name}" if moving.anchor == "today" else "now"
        return f"{base} {'-' if shift < 0 else '+'}{Period(abs(shift))}" if shift else base


def _parse(text: str, zone: Any, reader: ArgumentReader) -> dt.datetime:
    import pendulum

    # pendulum would fill in a partial date from today's.
    if len(text) > 100 or not re.search(r"\d{4}", text) or not re.search(r"\d{8}|\w+\W+\w+\W+\w", text):
        raise UnreadableArgument(f"is {quoted(text)}, which is not a whole date")
    try:
        parsed = pendulum.parse(text, tz=zone, strict=False)
    except (ValueError, OverflowError):
        parsed = None
    if not isinstance(parsed, dt.datetime):
        raise reader.rejected(f"{quoted(text)} is not a date")
    return parsed
