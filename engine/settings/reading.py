"""The two readings of a row of ticks, and the settings that choose one."""

from collections.abc import Mapping
from enum import StrEnum

from dagwhen.engine.settings.fields import Field, Group, Shape
from dagwhen.engine.text import tidy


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
READING = Field("reading", "Reading", "Run at each tick (trigger), or for each span between two (interval).",
                Group.WINDOW, choices=tuple(Reading), described=_READINGS.copy)
INTERVAL = Field("interval", "Looks back", "How far back a trigger's window reaches. Default: not at all.",
                 Group.WINDOW, "LENGTH", unset="not at all", trigger_only=True)
NAMED_AT = Field("logical_date_at", "Logical date",
                 "Where a trigger's logical date is shown. Airflow stores window-start.",
                 Group.WINDOW, choices=tuple(_NAMINGS), described=_NAMINGS.copy, rare=True, trigger_only=True)
RUN_IMMEDIATELY = Field("run_immediately", "Run last tick", "With no start date, run the tick just gone, however old.",
                        Group.DAG, shape=Shape.SWITCH, rare=True, trigger_only=True)
RUN_WITHIN = Field("run_within", "…if newer than",
                   "With no start date, run the tick just gone if it is at most this old.",
                   Group.DAG, "LENGTH", rare=True, trigger_only=True)
# fmt: on

_TRIGGER_KEYS = {field.key for field in (INTERVAL, NAMED_AT, RUN_IMMEDIATELY, RUN_WITHIN)}


def asks_for_a_trigger(values: Mapping[str, str]) -> bool:
    """Whether a setting that only a trigger has is given something other than its default."""
    defaults = ("window-start", "false", "no", "off", "0")
    return any(key in _TRIGGER_KEYS and tidy(text).lower() not in defaults for key, text in values.items())


def reading_stated(values: Mapping[str, str]) -> Reading | None:
    typed = "reading" in values and tidy(values["reading"]).lower()
    return Reading(typed) if typed in _READINGS else None
