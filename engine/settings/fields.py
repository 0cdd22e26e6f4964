"""The one description of a schedule's settings, from which flags, file keys and the form are made."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from dagwhen.engine.errors import InputError
from dagwhen.engine.parsing.schedules import cron_texts
from dagwhen.engine.text import did_you_mean, listed, quoted, tidy


class Kind(StrEnum):
    CRON = "Cron"
    PERIOD = "Fixed period"
    TRADING = "Trading close"
    EVENTS = "Event dates"
    ONCE = "Once"
    NONE = "No schedule"
    OUTSIDE = "Not by time"
    CUSTOM = "Custom class"


class Reading(StrEnum):
    TRIGGER = "trigger"
    INTERVAL = "interval"

    @property
    def other(self) -> "Reading":
        return Reading.INTERVAL if self is Reading.TRIGGER else Reading.TRIGGER


class Shape(Enum):
    TEXT = auto()
    LIST = auto()  # Items set apart by semicolons.
    INSTANT = auto()
    SWITCH = auto()


@dataclass(frozen=True)
class Field:
    key: str
    label: str
    help: str
    metavar: str = ""
    kinds: frozenset[Kind] = frozenset(Kind)
    shape: Shape = Shape.TEXT
    choices: tuple[str, ...] = ()
    trigger_only: bool = False

    @property
    def flag(self) -> str:
        return "--" + self.key.replace("_", "-")

    def applies(self, kind: Kind, reading: Reading | None) -> bool:
        return kind in self.kinds and not (self.trigger_only and reading is Reading.INTERVAL)


OUTSIDE_SCHEDULES = {
    "@continuous": "Each run starts when the one before ends, which depends on the tasks",
    "@assets": "Runs start when assets are updated, not by the clock",
    "@partitioned": "Runs are made for partitions, and have no logical date or window",
}
_NAMED_KINDS = {"@once": Kind.ONCE, "none": Kind.NONE} | dict.fromkeys(OUTSIDE_SCHEDULES, Kind.OUTSIDE)
_TICKING = frozenset({Kind.CRON, Kind.PERIOD})
_TRADING = frozenset({Kind.TRADING})
_EVENTS = frozenset({Kind.EVENTS})

# fmt: off
FIELDS = {field.key: field for field in (
    Field("cron", "Cron", "A cron string, a preset such as @daily, @once or none. Repeat for several crons.",
          "CRON", frozenset({Kind.CRON, *_NAMED_KINDS.values()}), Shape.LIST),
    Field("every", "Every", "A fixed period, such as 6h or 1mo.", "LENGTH", frozenset({Kind.PERIOD})),
    Field("events", "Events", "The instants to run at, with commas between.", "T,T", _EVENTS, Shape.LIST),
    Field("exchange", "Exchange", "Run at the close of this exchange's trading days, such as XNYS.",
          "CODE", _TRADING),
    Field("holidays", "Holidays", "Days with no close: dates with commas, or a text, CSV, xlsx or ics file.",
          "DATES|FILE", _TRADING, Shape.LIST),
    Field("close", "Close", "The close: a time of day (default 18:00), market, or market+30m.",
          "TIME", _TRADING),
    Field("reading", "Reading", "Run at each tick (trigger), or for each span between two (interval).",
          kinds=_TICKING, choices=tuple(Reading)),
    Field("interval", "Interval", "How far back a trigger's window reaches. Default: not at all.",
          "LENGTH", _TICKING, trigger_only=True),
    Field("logical_date_at", "Named at", "Where a trigger's logical date is shown. Airflow stores window-start.",
          kinds=_TICKING, choices=("window-start", "fire-time"), trigger_only=True),
    Field("run_immediately", "At once", "With no start date, run the tick just gone, however old.",
          kinds=frozenset({Kind.CRON}), shape=Shape.SWITCH, trigger_only=True),
    Field("run_within", "Within", "With no start date, run the tick just gone if it is at most this old.",
          "LENGTH", frozenset({Kind.CRON}), trigger_only=True),
    Field("restrict_to_events", "Snap", "Give a manual run the latest event's instant.",
          kinds=_EVENTS, shape=Shape.SWITCH),
    Field("builtin_bounds", "Bounds", "Treat now and the end date as Airflow's interval timetables do.",
          kinds=_TRADING, shape=Shape.SWITCH),
    Field("tz", "Zone", "The schedule's time zone. Default: UTC, or for trading close the exchange's.", "ZONE"),
    Field("against", "Against", "Mark the days when this exchange is shut, and warn of runs on them.", "CODE"),
    Field("start", "Start", "The DAG's start date.", "T", shape=Shape.INSTANT),
    Field("end", "End", "The DAG's end date.", "T", shape=Shape.INSTANT),
    Field("catchup", "Catchup", "Create the runs missed since the start date. Default: off.",
          shape=Shape.SWITCH),
    Field("last_run", "Last run", "The run_after of the last run before a pause.", "T", shape=Shape.INSTANT),
    Field("now", "Now", "When the DAG is switched on. Default: the real time.", "T", shape=Shape.INSTANT),
    Field("airflow", "Airflow", "Whose defaults and run ids to use. Default: 3.", choices=("3", "2")),
)}
# fmt: on

_AIRFLOW_SPELLINGS = {"timezone": "tz", "schedule": "cron", "start_date": "start", "end_date": "end"}
KIND_KEYS = {
    "cron": Kind.CRON,
    "every": Kind.PERIOD,
    "events": Kind.EVENTS,
    "exchange": Kind.TRADING,
    "holidays": Kind.TRADING,
}


def joined(items: Iterable[object]) -> str:
    """A list setting as text. The semicolon after a lone item keeps a comma in it from splitting it."""
    texts = [str(item) for item in items]
    return f"{texts[0]};" if len(texts) == 1 and "," in texts[0] else "; ".join(texts)


def field_named(name: str) -> Field:
    key = tidy(name).removeprefix("--").replace("-", "_").lower()
    if key not in FIELDS:
        advice = did_you_mean(_AIRFLOW_SPELLINGS.get(key, key), FIELDS) or f" The settings are {listed(FIELDS)}."
        raise InputError(f"{quoted(name)} is not a setting.{advice}")
    return FIELDS[key]


def kind_stated(values: Mapping[str, str]) -> Kind | None:
    key = next((key for key in KIND_KEYS if key in values), None)
    if key == "cron" and len(crons := cron_texts(values[key])) == 1:
        return _NAMED_KINDS.get(crons[0], Kind.CRON)
    return KIND_KEYS[key] if key else None


def asks_for_a_trigger(values: Mapping[str, str]) -> bool:
    """Whether a setting that only a trigger has is given something other than its default."""
    defaults = ("window-start", "false", "no", "off", "0")
    return any(FIELDS[key].trigger_only and tidy(text).lower() not in defaults for key, text in values.items())


def reading_stated(values: Mapping[str, str]) -> Reading | None:
    return next((each for each in Reading if each == tidy(values.get("reading", "")).lower()), None)
