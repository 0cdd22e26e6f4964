"""The registry of schedule kinds, and of all their settings."""

from collections.abc import Mapping

from dagwhen.engine.errors import InputError
from dagwhen.engine.settings.fields import COMMON_FIELDS, SettingField, StatedValues
from dagwhen.engine.settings.kinds.base import ScheduleKind
from dagwhen.engine.settings.kinds.business_calendar import BusinessDayKind, CalendarCronKind
from dagwhen.engine.settings.kinds.partitioned import PartitionedCronKind
from dagwhen.engine.settings.kinds.periodic import CronKind, FixedPeriodKind
from dagwhen.engine.settings.kinds.simple import CustomKind, EventDrivenKind, EventsKind, ManualKind, OnceKind
from dagwhen.engine.text import did_you_mean, listed, quoted, tidy

KINDS: tuple[type[ScheduleKind], ...] = (
    *(OnceKind, ManualKind, EventDrivenKind),
    *(CalendarCronKind, PartitionedCronKind, CronKind, FixedPeriodKind, EventsKind, BusinessDayKind, CustomKind),
)
"""A schedule has the first kind in this list whose `is_stated` accepts its settings."""

FIELDS = {field.key: field for field in (*(each for kind in KINDS for each in kind.fields), *COMMON_FIELDS)}
KIND_KEYS = tuple(dict.fromkeys(key for kind in KINDS for key in kind.identifying_keys))

_AIRFLOW_SPELLINGS = {"timezone": "tz", "schedule": "cron", "start_date": "start", "end_date": "end"}


def kind_stated(values: Mapping[str, str]) -> type[ScheduleKind] | None:
    """The kind that these settings describe, or None if they name no schedule."""
    return next((kind for kind in KINDS if kind.is_stated(values)), None)


def check_typed_values(values: Mapping[str, str]) -> None:
    """Reject values that a user has just typed, as flags or in the form, if they need to be more specific."""
    for key, text in values.items():
        if text.strip() and (check := FIELDS[key].check_typed):
            StatedValues(values).read(key, check, None)


def field_named(name: str) -> SettingField:
    key = tidy(name).removeprefix("--").replace("-", "_").lower()
    if key not in FIELDS:
        advice = did_you_mean(_AIRFLOW_SPELLINGS.get(key, key), FIELDS) or f" The settings are {listed(FIELDS)}."
        raise InputError(f"{quoted(name)} is not a setting.{advice}")
    return FIELDS[key]
