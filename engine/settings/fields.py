"""Describes each setting once, for flags, file keys and the form, and defines those that several kinds share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import TypeVar

from dagwhen.engine.calendars.exchanges import exchange_code, exchange_names, exchange_suggestions
from dagwhen.engine.errors import InputError
from dagwhen.engine.releases import KNOWN
from dagwhen.engine.settings.suggestions import find_zone, zones
from dagwhen.engine.text import listed, quoted, tidy
from dagwhen.engine.times.zone_names import zone_names

T = TypeVar("T")
D = TypeVar("D")

_SWITCH_VALUES = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}


class FieldType(Enum):
    TEXT = auto()
    LIST = auto()  # Items separated by semicolons.
    INSTANT = auto()
    SWITCH = auto()


class FieldGroup(StrEnum):
    WHEN = "When"
    WINDOW = "Window"
    DAG = "DAG"
    TIMING = "Timing"
    WHAT_IF = "What if"


@dataclass(frozen=True)
class SettingField:
    """One setting. Its flag, its key in a schedule file and its row in the form are all derived from this."""

    key: str
    label: str
    help: str
    group: FieldGroup
    metavar: str = ""
    shape: FieldType = FieldType.TEXT
    choices: tuple[str, ...] = ()  # All valid values, if there are only a few.
    suggest: Callable[[], Iterable[str]] | None = None  # Values to offer for completion.
    # Values for the form's list, each with a searchable description.
    described: Callable[[], Mapping[str, str]] | None = None
    lookup: Callable[[str], str] | None = None  # Resolves typed text to one of those values, or raises InputError.
    # Raises InputError for a value that is too vague to accept from a user, although it has a meaning in a file.
    check_typed: Callable[[str], None] | None = None
    as_typed: Callable[[str], str] = str  # Rewrites a file's value so that `check_typed` accepts it.
    unset: str = "none"  # What the form shows when it is not set.
    rare: bool = False
    trigger_only: bool = False
    commas: bool = False  # Several names in one value, separated by commas.
    accepts_files: bool = False  # Its items are dates, or files of them.


def _minor_releases() -> list[str]:
    return [f"{major}.{minor}" for major, minor, _ in reversed(KNOWN)]


COMMON_FIELDS = (
    SettingField(
        "tz",
        "Time zone",
        "The schedule's time zone. Default: its calendar's, or else UTC.",
        FieldGroup.WHEN,
        "ZONE",
        suggest=zone_names,
        described=zones,
        lookup=find_zone,
        unset="UTC",
    ),
    SettingField("start", "Start date", "The DAG's start date.", FieldGroup.DAG, "T", FieldType.INSTANT),
    SettingField("end", "End date", "The DAG's end date.", FieldGroup.DAG, "T", FieldType.INSTANT),
    SettingField(
        "catchup",
        "Catch up",
        "Create the runs missed since the start date. Default: off, or on in Airflow 2.",
        FieldGroup.DAG,
        shape=FieldType.SWITCH,
    ),
    SettingField(
        "airflow",
        "Airflow",
        "The release whose rules apply, such as 2.10. Default: the project's, or the newest.",
        FieldGroup.DAG,
        "RELEASE",
        suggest=_minor_releases,
        unset="newest",
    ),
    SettingField(
        "max_active_runs",
        "Active runs",
        "How many runs may be active at once. Default: the DAG's, or 16.",
        FieldGroup.TIMING,
        "N",
        unset="16",
    ),
    SettingField(
        "takes",
        "Takes",
        "How long a run works once its sensors are satisfied: 90m, or GLOB=90m for some DAGs.",
        FieldGroup.TIMING,
        "[GLOB=]LENGTH",
        unset="no time",
    ),
    SettingField(
        "ready_by",
        "Ready by",
        "The time of day by which a run must have ended: 07:00, or GLOB=07:00 for some DAGs.",
        FieldGroup.TIMING,
        "[GLOB=]TIME",
        unset="any time",
        rare=True,
    ),
    SettingField(
        "now",
        "Unpaused at",
        "When the DAG is unpaused. Default: the current time.",
        FieldGroup.WHAT_IF,
        "T",
        FieldType.INSTANT,
        unset="now",
    ),
    SettingField(
        "last_run",
        "Paused after",
        "The run_after of the last run before a pause.",
        FieldGroup.WHAT_IF,
        "T",
        FieldType.INSTANT,
        unset="never",
        rare=True,
    ),
    SettingField(
        "against",
        "Mark closures",
        "Mark the days when this exchange is closed, and warn about runs on them.",
        FieldGroup.WHAT_IF,
        "CODE",
        suggest=exchange_names,
        described=exchange_suggestions,
        lookup=exchange_code,
        rare=True,
    ),
)


def join_list_setting(items: Iterable[object]) -> str:
    """Write a list setting as text. A single item that contains a comma gets a semicolon, so that it is not split."""
    texts = [str(item) for item in items]
    return f"{texts[0]};" if len(texts) == 1 and "," in texts[0] else "; ".join(texts)


def is_switch(typed: str) -> bool:
    return tidy(typed).lower() in _SWITCH_VALUES


def parse_switch(typed: str) -> bool:
    if not is_switch(typed):
        raise InputError(f"{quoted(typed)} is neither true nor false.")
    return _SWITCH_VALUES[tidy(typed).lower()]


def parse_choice(typed: str, choices: Sequence[str]) -> str:
    if (choice := tidy(typed).lower().replace("_", "-")) not in choices:
        raise InputError(f"{quoted(typed)} is not one of {listed(choices, 'or')}.")
    return choice


class StatedValues:
    """Parses settings from their text, and attaches the setting's key to each error."""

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
    """How ticks become runs: one run at each tick, or one for each interval between two."""

    TRIGGER = "trigger"
    INTERVAL = "interval"

    @property
    def other(self) -> "Reading":
        return Reading.INTERVAL if self is Reading.TRIGGER else Reading.TRIGGER


_READINGS = {
    Reading.TRIGGER.value: "Runs at each tick, and is named for it",
    Reading.INTERVAL.value: "Reads from one tick to the next, and runs at the end",
}
_LOGICAL_DATE_CHOICES = {"window-start": "What Airflow stores", "fire-time": "As it is often taught"}

READING = SettingField(
    "reading",
    "Reading",
    "A run at each cron time (trigger), or for each period between two (interval).",
    FieldGroup.WINDOW,
    choices=tuple(Reading),
    described=_READINGS.copy,
)
INTERVAL = SettingField(
    "interval",
    "Looks back",
    "The length of the window that ends at each run. Default: empty.",
    FieldGroup.WINDOW,
    "LENGTH",
    unset="not at all",
    trigger_only=True,
)
LOGICAL_DATE_AT = SettingField(
    "logical_date_at",
    "Logical date",
    "Which time to show as the logical date. Airflow stores window-start.",
    FieldGroup.WINDOW,
    choices=tuple(_LOGICAL_DATE_CHOICES),
    described=_LOGICAL_DATE_CHOICES.copy,
    rare=True,
    trigger_only=True,
)
RUN_IMMEDIATELY = SettingField(
    "run_immediately",
    "Run last tick",
    "With no start date, also run the previous tick, however old.",
    FieldGroup.DAG,
    shape=FieldType.SWITCH,
    rare=True,
    trigger_only=True,
)
RUN_WITHIN = SettingField(
    "run_within",
    "…if newer than",
    "With no start date, also run the previous tick if it is at most this old.",
    FieldGroup.DAG,
    "LENGTH",
    rare=True,
    trigger_only=True,
)

_TRIGGER_KEYS = {field.key for field in (INTERVAL, LOGICAL_DATE_AT, RUN_IMMEDIATELY, RUN_WITHIN)}


def asks_for_a_trigger(values: Mapping[str, str]) -> bool:
    """Whether a setting that exists only for the trigger reading has a value other than its default."""
    defaults = ("window-start", "false", "no", "off", "0")
    return any(key in _TRIGGER_KEYS and tidy(text).lower() not in defaults for key, text in values.items())


def reading_stated(values: Mapping[str, str]) -> Reading | None:
    typed = "reading" in values and tidy(values["reading"]).lower()
    return Reading(typed) if typed in _READINGS else None
