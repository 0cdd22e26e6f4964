"""Describes each setting once, for flags, file keys and the form, and defines those that several kinds share."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import TypeVar

from dagwhen.engine.cron.expression import parse_choice, parse_switch
from dagwhen.engine.errors import InputError
from dagwhen.engine.releases import KNOWN
from dagwhen.engine.settings.suggestions import exchange_meant, exchange_names, exchanges, zone_meant, zones
from dagwhen.engine.text import tidy
from dagwhen.engine.times.zone_names import zone_names

T = TypeVar("T")
D = TypeVar("D")


class FieldType(Enum):
    TEXT = auto()
    LIST = auto()  # Items set apart by semicolons.
    INSTANT = auto()
    SWITCH = auto()


class FieldGroup(StrEnum):
    WHEN = "When"
    WINDOW = "Window"
    DAG = "DAG"
    WHAT_IF = "What if"


@dataclass(frozen=True)
class SettingField:
    key: str
    label: str
    help: str
    group: FieldGroup
    metavar: str = ""
    shape: FieldType = FieldType.TEXT
    choices: tuple[str, ...] = ()  # All that it takes.
    suggest: Callable[[], Iterable[str]] | None = None  # Some of what it takes.
    described: Callable[[], Mapping[str, str]] | None = None  # Values, with words to show and to search by.
    meant: Callable[[str], str] | None = None  # The one of those that some words name. It raises InputError.
    unset: str = "none"  # What leaving it out means, in a word or two.
    rare: bool = False
    trigger_only: bool = False
    commas: bool = False  # One text that may name several things.
    takes_files: bool = False  # Its items are dates, or files of them.


def _series() -> list[str]:
    return [f"{major}.{minor}" for major, minor, _ in reversed(KNOWN)]


# fmt: off
COMMON_FIELDS = (
    SettingField("tz", "Time zone", "The schedule's time zone. Default: UTC, or else its calendar's.",
          FieldGroup.WHEN, "ZONE", suggest=zone_names, described=zones, meant=zone_meant, unset="UTC"),
    SettingField("start", "Start date", "The DAG's start date.", FieldGroup.DAG, "T", FieldType.INSTANT),
    SettingField("end", "End date", "The DAG's end date.", FieldGroup.DAG, "T", FieldType.INSTANT),
    SettingField("catchup", "Catch up", "Create the runs missed since the start date. Default: off, or on in Airflow 2.",
          FieldGroup.DAG, shape=FieldType.SWITCH),
    SettingField("airflow", "Airflow", "The release whose rules apply, such as 2.10. Default: the project's, or the newest.",
          FieldGroup.DAG, "RELEASE", suggest=_series, unset="newest"),
    SettingField("now", "Switched on", "When the DAG is switched on. Default: the real time.",
          FieldGroup.WHAT_IF, "T", FieldType.INSTANT, unset="now"),
    SettingField("last_run", "Paused after", "The run_after of the last run before a pause.",
          FieldGroup.WHAT_IF, "T", FieldType.INSTANT, unset="never", rare=True),
    SettingField("against", "Mark closures", "Mark the days when this exchange is shut, and warn of runs on them.",
          FieldGroup.WHAT_IF, "CODE", suggest=exchange_names, described=exchanges, meant=exchange_meant, rare=True),
)
# fmt: on


def joined(items: Iterable[object]) -> str:
    """A list setting as text. The semicolon after a lone item keeps a comma in it from splitting it."""
    texts = [str(item) for item in items]
    return f"{texts[0]};" if len(texts) == 1 and "," in texts[0] else "; ".join(texts)


class StatedValues:
    """Parses stated values, and marks each error with the setting that it is about."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self.values = values

    def read(self, key: str, parse: Callable[[str], T], default: D) -> T | D:
        try:
            return parse(self.values[key]) if key in self.values else default
        except InputError as error:
            raise InputError(str(error), key) from None

    def switch(self, key: str, default: bool = False) -> bool:
        return self.read(key, parse_switch, default)

    def choice(self, field: SettingField) -> str | None:
        return self.read(field.key, lambda typed: parse_choice(typed, field.choices), None)


class Reading(StrEnum):
    TRIGGER = "trigger"
    INTERVAL = "interval"

    @property
    def other(self) -> "Reading":
        return Reading.INTERVAL if self is Reading.TRIGGER else Reading.TRIGGER


_READINGS = {
    Reading.TRIGGER.value: "Runs at each tick, and is named for it",
    Reading.INTERVAL.value: "Reads from one tick to the next, and runs at the end",
}
_NAMINGS = {"window-start": "What Airflow stores", "fire-time": "As it is often taught"}

# fmt: off
READING = SettingField("reading", "Reading", "Run at each tick (trigger), or for each span between two (interval).",
                FieldGroup.WINDOW, choices=tuple(Reading), described=_READINGS.copy)
INTERVAL = SettingField("interval", "Looks back", "How far back a trigger's window reaches. Default: not at all.",
                 FieldGroup.WINDOW, "LENGTH", unset="not at all", trigger_only=True)
NAMED_AT = SettingField("logical_date_at", "Logical date",
                 "Where a trigger's logical date is shown. Airflow stores window-start.",
                 FieldGroup.WINDOW, choices=tuple(_NAMINGS), described=_NAMINGS.copy, rare=True, trigger_only=True)
RUN_IMMEDIATELY = SettingField("run_immediately", "Run last tick", "With no start date, run the tick just gone, however old.",
                        FieldGroup.DAG, shape=FieldType.SWITCH, rare=True, trigger_only=True)
RUN_WITHIN = SettingField("run_within", "…if newer than",
                   "With no start date, run the tick just gone if it is at most this old.",
                   FieldGroup.DAG, "LENGTH", rare=True, trigger_only=True)
# fmt: on

_TRIGGER_KEYS = {field.key for field in (INTERVAL, NAMED_AT, RUN_IMMEDIATELY, RUN_WITHIN)}


def asks_for_a_trigger(values: Mapping[str, str]) -> bool:
    """Whether a setting that only a trigger has is given something other than its default."""
    defaults = ("window-start", "false", "no", "off", "0")
    return any(key in _TRIGGER_KEYS and tidy(text).lower() not in defaults for key, text in values.items())


def reading_stated(values: Mapping[str, str]) -> Reading | None:
    typed = "reading" in values and tidy(values["reading"]).lower()
    return Reading(typed) if typed in _READINGS else None
