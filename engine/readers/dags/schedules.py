"""A DAG's `schedule` argument as dagwhen's settings, checked as strictly as Airflow checks it."""

import datetime as dt
from typing import Any

import pendulum
from dateutil.relativedelta import relativedelta

from dagwhen.engine.cron.expression import parse_cron
from dagwhen.engine.errors import InputError
from dagwhen.engine.readers.dags.expressions import is_asset
from dagwhen.engine.readers.dags.moving import has_absolute_parts
from dagwhen.engine.readers.dags.values import NONE, OTHER_KEYS, Built, Unknown, Value, entry, reason
from dagwhen.engine.text import quoted
from dagwhen.engine.times.instants import MICROSECOND, SECOND, from_datetime
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.wording import iso
from dagwhen.engine.times.zones import zone_name

_NAMED = {
    "NullTimetable": "none",
    "OnceTimetable": "@once",
    "ContinuousTimetable": "@continuous",
    **dict.fromkeys(("AssetTriggeredTimetable", "DatasetTriggeredTimetable"), "@assets"),
    **dict.fromkeys(("CronPartitionTimetable", "PartitionedAssetTimetable", "PartitionedAtRuntime"), "@partitioned"),
}
_TRADING_ARGUMENTS = ("exchange", "holidays", "close", "timezone", "builtin_bounds")


class Unreadable(Exception):
    """The end of a sentence that starts with what cannot be read."""


def rejected(why: str) -> Unreadable:
    return Unreadable(f"is one that Airflow would reject: {why.rstrip('.')}")


def shown(data: object) -> str:
    """For a message. A container is only named, since it may be vast or hold itself."""
    if isinstance(data, str):
        return quoted(data)
    return f"{data!s:.60}" if isinstance(data, int | float | dt.date | None) else "a value of this kind"


class ArgumentReader:
    """Turns values into text, and keeps what was guessed on the way."""

    def __init__(self) -> None:
        self.guesses: list[str] = []

    def data(self, value: Value) -> Any:
        if isinstance(value.data, Unknown) and value.data.fails:
            raise rejected(reason(value))
        if not value.known:
            raise Unreadable(f"cannot be resolved: {reason(value)}")
        self.guesses += value.guesses
        return value.data

    def schedule(self, value: Value) -> dict[str, str]:
        data = self.data(value)
        if data is None:
            return {"cron": "none"}
        if isinstance(data, str):
            return {"cron": data if data in ("@once", "@continuous") else self._cron(value)}
        if isinstance(data, dt.timedelta | relativedelta):
            return {"every": self._every(value)}
        if is_asset(value) or isinstance(data, list | tuple):
            if isinstance(data, list | tuple) and any(isinstance(each.data, str) for each in data):
                raise rejected("a list must hold assets. For several crons, use MultipleCronTriggerTimetable")
            return {"cron": "@assets"}
        if isinstance(data, Built):
            return self._timetable(data)
        if isinstance(data, int | float | dict | dt.date):
            raise rejected(f"{shown(data)} is not a schedule")
        raise Unreadable("is not one that dagwhen knows. For a class of your own, use --timetable FILE:Class")

    def _timetable(self, built: Built) -> dict[str, str]:
        def argument(name: str, position: int | None = None, default: Value | None = None) -> Value:
            positional = built.args[position] if position is not None and position < len(built.args) else None
            if found := positional or entry(built.kwargs, name) or default:
                return found
            raise rejected(f"{built.name} needs its {name} argument")

        def cron() -> Value:
            return built.kwargs.get("expression") or argument("cron", 0)

        def trigger() -> dict[str, str]:
            interval = self.period(argument("interval", default=Value(dt.timedelta())))
            return {"reading": "trigger"} | ({"interval": str(interval)} if interval else {})

        match built.name:
            case "CronDataIntervalTimetable":
                return {"cron": self._cron(cron()), "reading": "interval", "tz": self.zone(argument("timezone", 1))}
            case "CronTriggerTimetable" | "MultipleCronTriggerTimetable":
                crons = built.args if built.name.startswith("Multiple") and built.args else [cron()]
                stated = {
                    "cron": "; ".join(map(self._cron, crons)),
                    "tz": self.zone(argument("timezone", None if crons is built.args else 1)),
                }
                eager = argument("run_immediately", default=NONE)
                if isinstance(self.data(eager), dt.timedelta):
                    stated["run_within"] = str(self.period(eager))
                elif eager.data is True:
                    stated["run_immediately"] = "true"
                return stated | trigger()
            case "DeltaDataIntervalTimetable":
                return {"every": self._every(argument("delta", 0)), "reading": "interval"}
            case "DeltaTriggerTimetable":
                return {"every": self._every(argument("delta", 0))} | trigger()
            case "EventsTimetable":
                events = "".join(f"{self._event(each)}; " for each in self._list(argument("event_dates", 0)))
                restrict = self.data(argument("restrict_to_events", 1, NONE))
                return {"events": events or ";"} | ({"restrict_to_events": "true"} if restrict else {})
            case "AssetOrTimeSchedule" | "DatasetOrTimeSchedule":
                self.guesses.append("It also runs when its assets are updated. Only the time half is shown.")
                return self.schedule(argument("timetable"))
            case "TradingCloseTimetable":
                return self._trading_close(
                    {name: argument(name, at, NONE) for at, name in enumerate(_TRADING_ARGUMENTS)}
                )
        if built.name in _NAMED:
            return {"cron": _NAMED[built.name]}
        raise Unreadable(f"is a {built.name}, which dagwhen does not know")

    def _trading_close(self, arguments: dict[str, Value]) -> dict[str, str]:
        stated = {}
        for name, value in arguments.items():
            if (data := self.data(value)) is None or data is False:
                continue
            if name == "timezone":
                stated["tz"] = zone_name(data) if isinstance(data, dt.tzinfo) else self._scalar(data)
            elif isinstance(data, list | tuple | dict):
                days = data if isinstance(data, dict) else [self._fixed(each) for each in self._list(value)]
                stated[name] = "".join(f"{self._scalar(day)}; " for day in days)
            else:
                stated[name] = "true" if data is True else self._scalar(data)
        if not stated.get("exchange") and not stated.get("holidays"):
            raise rejected("TradingCloseTimetable needs an exchange or holidays")
        return {key: text for key, text in stated.items() if text}

    def _fixed(self, value: Value) -> Any:
        if value.moving:
            raise Unreadable(f"cannot be resolved: {value.code} depends on when the file is parsed")
        return self.data(value)

    @staticmethod
    def _scalar(data: object) -> str:
        if not isinstance(data, str | int | dt.date | dt.time):
            raise Unreadable("cannot be resolved: an argument is not of a kind that is expected")
        return str(data)

    def _list(self, value: Value) -> list[Value]:
        if not isinstance(data := self.data(value), list | tuple) or any(each.data is OTHER_KEYS for each in data):
            raise Unreadable("cannot be resolved: its list of dates is not written out")
        return list(data)

    def _event(self, value: Value) -> str:
        if not isinstance(event := self._fixed(value), dt.datetime) or event.tzinfo is None:
            raise Unreadable("cannot be resolved: each event must be a fixed date with a time zone")
        return iso(from_datetime(event))

    def _cron(self, value: Value) -> str:
        if not isinstance(text := self.data(value), str):
            raise rejected(f"{shown(text)} is not a cron string")
        try:
            parse_cron(text)
        except InputError as error:
            raise (
                rejected(str(error)) if "not a valid" in str(error) else Unreadable(f"is refused: {error}".rstrip("."))
            ) from None
        return " ".join(text.split())

    def _every(self, value: Value) -> str:
        if not (period := self.period(value)):
            raise rejected("its period is not positive")
        return str(period)

    def period(self, value: Value) -> Period:
        data, months = self.data(value), 0
        if isinstance(data, relativedelta) and not has_absolute_parts(data):
            months = data.years * 12 + data.months
            data = dt.timedelta(data.days, data.seconds, data.microseconds, minutes=data.minutes, hours=data.hours)
        if not isinstance(data, dt.timedelta):
            raise Unreadable("cannot be resolved: a period must be a timedelta, or a relativedelta of plain lengths")
        elapsed = dt.timedelta(seconds=data.total_seconds()) // MICROSECOND
        if elapsed < 0 or months < 0 or elapsed % SECOND:
            raise Unreadable("cannot be shown: a period must be a positive, whole number of seconds")
        return Period(elapsed, months)

    def zone(self, value: Value) -> str:
        data = self.data(value)
        if isinstance(data, pendulum.Timezone | pendulum.FixedTimezone):
            return zone_name(data)
        if not isinstance(data, str):
            raise rejected("a timetable's timezone must be a zone's name or a pendulum timezone")
        try:
            return pendulum.timezone(data).name
        except (ValueError, OSError):
            raise rejected(f"{quoted(data)} is not a time zone, in just that spelling") from None
