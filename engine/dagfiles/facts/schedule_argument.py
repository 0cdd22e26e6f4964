"""Converts a DAG's `schedule` argument to dagwhen's settings, validating it as strictly as Airflow does."""

import ast
import datetime as dt

from dateutil.relativedelta import relativedelta

from dagwhen.engine.cron.expression import InvalidCron, parse_cron
from dagwhen.engine.dagfiles.airflow_api.schedules import AssetExpression, RecordedTimetable, condition_of
from dagwhen.engine.dagfiles.facts.arguments import (
    ArgumentReader,
    CustomTimetableClass,
    UnreadableArgument,
    describe_value,
)
from dagwhen.engine.errors import InputError
from dagwhen.engine.interpreter.containers import known_items
from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.moving_dates import has_absolute_parts
from dagwhen.engine.interpreter.mutables import DictValue, ListValue
from dagwhen.engine.interpreter.objects import DescriptorValue, FunctionValue, InstanceValue, contents, modelled_object
from dagwhen.engine.interpreter.values import ABSENT, MISSING, NONE, Value
from dagwhen.engine.settings.dag_facts import AssetCondition
from dagwhen.engine.settings.kinds.business_calendar import OPEN_DAY_KEYS
from dagwhen.engine.settings.kinds.partitioned import DEFAULT_KEY_FORMAT
from dagwhen.engine.text import quoted
from dagwhen.engine.times.formatting import iso
from dagwhen.engine.times.instants import MICROSECOND, SECOND, from_datetime
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.zones import exact_zoneinfo, zone_name

_NAMED = {
    "NullTimetable": "none",
    "OnceTimetable": "@once",
    "ContinuousTimetable": "@continuous",
    **dict.fromkeys(("AssetTriggeredTimetable", "DatasetTriggeredTimetable"), "@assets"),
    **dict.fromkeys(("PartitionedAssetTimetable", "PartitionedAtRuntime"), "@partitioned"),
}
_OPEN_DAYS = ("exchange", "holidays", "country", "workweek", "open_days")
# For each of the plugin's classes: its positional arguments, then its keyword-only ones.
_PLUGIN_ARGUMENTS = {
    "TradingCloseTimetable": (
        ("exchange", "holidays", "close", "timezone", "builtin_bounds"),
        (*_OPEN_DAYS[2:], "on", "open", "while_open", "delay"),
    ),
    "CalendarCronTimetable": (("cron",), ("if_closed", *_OPEN_DAYS, "timezone", "reading", "interval")),
}


class ScheduleReader(ArgumentReader):
    """Reads a schedule. As a side effect, it keeps the assets that the schedule names."""

    asset_condition: AssetCondition | None = None
    assets_code = ""

    def schedule(self, value: Value) -> dict[str, str]:
        data = self.data(value)
        if data is None:
            return {"cron": "none"}
        if isinstance(data, str):
            return {"cron": data if data in ("@once", "@continuous") else self._cron(value)}
        if isinstance(data, dt.timedelta | relativedelta):
            return {"every": self._every(value)}
        modelled = modelled_object(value)
        if isinstance(modelled, AssetExpression) or isinstance(data, ListValue | tuple):
            if isinstance(data, ListValue | tuple) and any(isinstance(each.data, str) for each in contents(value)):
                raise self.rejected("a list must hold assets. For several crons, use MultipleCronTriggerTimetable")
            if (
                isinstance(data, ListValue)
                and data.uncertainty
                and not any(isinstance(modelled_object(each), AssetExpression) for each in data.items)
            ):
                self.data(data.uncertainty)
            self.asset_condition = condition_of(value)
            return {"cron": "@assets"}
        if isinstance(data, InstanceValue) and not (
            isinstance(modelled, RecordedTimetable) and _only_overrides_init(data)
        ):
            raise CustomTimetableClass(f"is a {data.cls.name}, which is not one of Airflow's classes")
        if isinstance(modelled, RecordedTimetable) and not modelled.is_known:
            raise CustomTimetableClass(f"is {modelled.constructor.at}, which is not one of Airflow's classes")
        if isinstance(modelled, RecordedTimetable):
            return self._timetable(modelled.constructor)
        if isinstance(data, int | float | DictValue | dt.date):
            raise self.rejected(f"{describe_value(data)} is not a schedule")
        raise UnreadableArgument("is not one that dagwhen knows")

    def _timetable(self, call: Call) -> dict[str, str]:
        def argument(name: str, position: int | None = None, default: Value = MISSING) -> Value:
            if (found := call.argument(position, name, default)).data is ABSENT:
                raise self.rejected(f"{call.name} needs its {name} argument")
            return found

        def cron() -> Value:
            return call.kwargs.entries.get("expression") or argument("cron", 0)

        def trigger() -> dict[str, str]:
            interval = self.period(argument("interval", default=Value(dt.timedelta())))
            return {"reading": "trigger"} | ({"interval": str(interval)} if interval else {})

        match call.name:
            case "CronDataIntervalTimetable":
                return {"cron": self._cron(cron()), "reading": "interval", "tz": self.zone(argument("timezone", 1))}
            case "CronTriggerTimetable" | "MultipleCronTriggerTimetable" | "CronPartitionTimetable":
                several = call.name.startswith("Multiple") and bool(call.args)
                crons = [*call.args, *([call.unknown_args] if call.unknown_args else [])] if several else [cron()]
                stated = {"cron": "; ".join(map(self._cron, crons))}
                stated["tz"] = self.zone(argument("timezone", None if several else 1))
                run_immediately = argument("run_immediately", default=NONE)
                if isinstance(self.data(run_immediately), dt.timedelta):
                    stated["run_within"] = str(self.period(run_immediately))
                elif run_immediately.data is True:
                    stated["run_immediately"] = "true"
                return stated | (self._partitions(call) if "Partition" in call.name else trigger())
            case "DeltaDataIntervalTimetable":
                return {"every": self._every(argument("delta", 0)), "reading": "interval"}
            case "DeltaTriggerTimetable":
                return {"every": self._every(argument("delta", 0))} | trigger()
            case "EventsTimetable":
                events = "".join(f"{self._event(each)}; " for each in self._list(argument("event_dates", 0)))
                restrict = self.data(argument("restrict_to_events", 1, NONE))
                return {"events": events or ";"} | ({"restrict_to_events": "true"} if restrict else {})
            case "AssetOrTimeSchedule" | "DatasetOrTimeSchedule":
                self.assumptions.append(
                    "It also runs when its assets are updated. Only `dagwhen forecast` shows those runs."
                )
                self._read_asset_schedule(call)
                return self.schedule(argument("timetable"))
            case name if name in _PLUGIN_ARGUMENTS:
                return self._plugin_timetable(call)
        if call.name in _NAMED:
            self.asset_condition = condition_of(call.argument(0, "assets", call.argument(None, "datasets")))
            return {"cron": _NAMED[call.name]}
        raise UnreadableArgument(f"is a {call.name}, which dagwhen does not know")

    def _partitions(self, call: Call) -> dict[str, str]:
        offset = self.data(call.argument(None, "run_offset", NONE))
        if not isinstance(offset, int | None):
            raise self.rejected("run_offset must be a whole number")
        key_format = _scalar(self.data(call.argument(None, "key_format", Value(DEFAULT_KEY_FORMAT))))
        return {"partition_key": key_format} | ({"partition_offset": describe_value(int(offset))} if offset else {})

    def _read_asset_schedule(self, call: Call) -> None:
        key = "assets" if call.name.startswith("Asset") else "datasets"
        self.asset_condition = condition_of(call.argument(None, key))
        written = next((each.value for each in getattr(call.at.node, "keywords", ()) if each.arg == key), None)
        rebuilt = ", ".join(f"{call.name.partition('Or')[0]}({name!r})" for name in self.asset_condition.names)
        self.assets_code = ast.unparse(written) if written else f"[{rebuilt}]"

    def _plugin_timetable(self, call: Call) -> dict[str, str]:
        """Each argument is the setting of the same name."""
        positional, by_name = _PLUGIN_ARGUMENTS[call.name]
        stated = {}
        for position, name in (*enumerate(positional), *((None, name) for name in by_name)):
            if text := self._setting(name, call.argument(position, name, NONE)):
                stated["tz" if name == "timezone" else name] = text
        if not stated.keys() & OPEN_DAY_KEYS:
            raise self.rejected(f"{call.name} needs an exchange, a country or holidays")
        if "cron" not in positional:
            return stated
        if missing := next((name for name in ("cron", "if_closed") if name not in stated), None):
            raise self.rejected(f"{call.name} needs its {missing} argument")
        return {"reading": "trigger"} | ({} if stated.keys() & {"exchange", "country"} else {"tz": "UTC"}) | stated

    def _setting(self, name: str, value: Value) -> str:
        if (data := self.fixed(value)) is None or isinstance(data, bool):
            return "true" if data else ""
        if isinstance(data, dt.tzinfo):
            return zone_name(data)
        if isinstance(data, dt.timedelta | relativedelta):
            return str(period) if (period := self.period(value)) else ""
        if isinstance(data, DictValue) and not data.uncertainty:
            return "".join(f"{_scalar(day)}; " for day in data.entries)
        if isinstance(data, ListValue | tuple):
            members = [_scalar(self.fixed(each)) for each in self._list(value)]
            return "".join(f"{each}; " for each in members) if name in ("holidays", "open_days") else "; ".join(members)
        return _scalar(data)

    def _list(self, value: Value) -> list[Value]:
        data = self.data(value)
        items = (
            data.items if isinstance(data, ListValue) and data.is_set and not data.uncertainty else known_items(value)
        )
        if items is None:
            raise UnreadableArgument("cannot be resolved: its list of dates is not written out")
        return list(items)

    def _event(self, value: Value) -> str:
        if not isinstance(event := self.fixed(value), dt.datetime) or event.tzinfo is None:
            raise UnreadableArgument("cannot be resolved: each event must be a fixed date with a time zone")
        return iso(from_datetime(event))

    def _cron(self, value: Value) -> str:
        if not isinstance(text := self.data(value), str):
            raise self.rejected(f"{describe_value(text)} is not a cron string")
        try:
            parse_cron(text)
        except InvalidCron as error:
            raise self.rejected(str(error)) from None
        except InputError as error:
            raise UnreadableArgument(f"is refused: {error}".rstrip(".")) from None
        return " ".join(text.split())

    def _every(self, value: Value) -> str:
        if not (period := self.period(value)):
            raise self.rejected("its period is not positive")
        return str(period)

    def period(self, value: Value) -> Period:
        data, months = self.data(value), 0
        if isinstance(data, relativedelta) and not has_absolute_parts(data):
            months = data.years * 12 + data.months
            data = dt.timedelta(data.days, data.seconds, data.microseconds, minutes=data.minutes, hours=data.hours)
        if not isinstance(data, dt.timedelta):
            raise UnreadableArgument(
                "cannot be resolved: a period must be a timedelta, or a relativedelta of plain lengths"
            )
        elapsed = dt.timedelta(seconds=data.total_seconds()) // MICROSECOND
        if elapsed < 0 or months < 0 or elapsed % SECOND:
            raise UnreadableArgument("cannot be shown: a period must be a positive, whole number of seconds")
        return Period(elapsed, months)

    def zone(self, value: Value) -> str:
        data = self.data(value)
        if isinstance(data, dt.tzinfo) and type(data).__module__.startswith("pendulum."):
            return zone_name(data)
        if not isinstance(data, str):
            raise self.rejected("a timetable's timezone must be a zone's name or a pendulum timezone")
        try:
            return exact_zoneinfo(data).key
        except (LookupError, ValueError, OSError):
            raise self.rejected(f"{quoted(data)} is not a time zone, in just that spelling") from None


def _scalar(data: object) -> str:
    if not isinstance(data, str | int | dt.date | dt.time):
        raise UnreadableArgument("cannot be resolved: an argument is not of a kind that is expected")
    return str(data)


def _only_overrides_init(timetable: InstanceValue) -> bool:
    """Whether a subclass of one of Airflow's timetables adds nothing but an __init__."""
    own = [(name, each) for cls in timetable.cls.mro for name, each in cls.scope.entries.items()]
    is_code = (name != "__init__" and isinstance(each.data, FunctionValue | DescriptorValue) for name, each in own)
    return not any(is_code) and not timetable.attributes.entries
