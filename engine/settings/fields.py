"""How a setting is described, once, for flags, file keys and the form; and the settings that every kind has."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import TypeVar

from dagwhen.engine.errors import InputError
from dagwhen.engine.parsing.schedules import parse_choice, parse_switch
from dagwhen.engine.parsing.zones import zone_names
from dagwhen.engine.releases import KNOWN
from dagwhen.engine.settings.suggestions import exchange_meant, exchange_names, exchanges, zone_meant, zones

T = TypeVar("T")
D = TypeVar("D")


class Shape(Enum):
    TEXT = auto()
    LIST = auto()  # Items set apart by semicolons.
    INSTANT = auto()
    SWITCH = auto()


class Group(StrEnum):
    WHEN = "When"
    WINDOW = "Window"
    DAG = "DAG"
    WHAT_IF = "What if"


@dataclass(frozen=True)
class Field:
    key: str
    label: str
    help: str
    group: Group
    metavar: str = ""
    shape: Shape = Shape.TEXT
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
    Field("tz", "Time zone", "The schedule's time zone. Default: UTC, or else its calendar's.",
          Group.WHEN, "ZONE", suggest=zone_names, described=zones, meant=zone_meant, unset="UTC"),
    Field("start", "Start date", "The DAG's start date.", Group.DAG, "T", Shape.INSTANT),
    Field("end", "End date", "The DAG's end date.", Group.DAG, "T", Shape.INSTANT),
    Field("catchup", "Catch up", "Create the runs missed since the start date. Default: off, or on in Airflow 2.",
          Group.DAG, shape=Shape.SWITCH),
    Field("airflow", "Airflow", "The release whose rules apply, such as 2.10. Default: the project's, or the newest.",
          Group.DAG, "RELEASE", suggest=_series, unset="newest"),
    Field("now", "Switched on", "When the DAG is switched on. Default: the real time.",
          Group.WHAT_IF, "T", Shape.INSTANT, unset="now"),
    Field("last_run", "Paused after", "The run_after of the last run before a pause.",
          Group.WHAT_IF, "T", Shape.INSTANT, unset="never", rare=True),
    Field("against", "Mark closures", "Mark the days when this exchange is shut, and warn of runs on them.",
          Group.WHAT_IF, "CODE", suggest=exchange_names, described=exchanges, meant=exchange_meant, rare=True),
)
# fmt: on


def joined(items: Iterable[object]) -> str:
    """A list setting as text. The semicolon after a lone item keeps a comma in it from splitting it."""
    texts = [str(item) for item in items]
    return f"{texts[0]};" if len(texts) == 1 and "," in texts[0] else "; ".join(texts)


class Stated:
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

    def choice(self, field: Field) -> str | None:
        return self.read(field.key, lambda typed: parse_choice(typed, field.choices), None)
