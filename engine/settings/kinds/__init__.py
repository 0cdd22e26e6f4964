"""The table of kinds, and all the settings that they have between them."""

from collections.abc import Mapping

from dagwhen.engine.errors import InputError
from dagwhen.engine.settings.fields import COMMON_FIELDS, Field
from dagwhen.engine.settings.kinds.calendar_cron import CalendarCronKind
from dagwhen.engine.settings.kinds.cron import CronKind
from dagwhen.engine.settings.kinds.custom import CustomKind
from dagwhen.engine.settings.kinds.events import EventsKind
from dagwhen.engine.settings.kinds.kind import Kind
from dagwhen.engine.settings.kinds.named import ManualKind, OnceKind, OutsideKind
from dagwhen.engine.settings.kinds.period import PeriodKind
from dagwhen.engine.settings.kinds.trading import TradingKind
from dagwhen.engine.text import did_you_mean, listed, quoted, tidy

KINDS: tuple[type[Kind], ...] = (
    *(OnceKind, ManualKind, OutsideKind),
    *(CalendarCronKind, CronKind, PeriodKind, EventsKind, TradingKind, CustomKind),
)
"""Stated values are of the first kind here that they fit."""

FIELDS = {field.key: field for field in (*(each for kind in KINDS for each in kind.fields), *COMMON_FIELDS)}
KIND_KEYS = tuple(dict.fromkeys(key for kind in KINDS for key in kind.named_by))

_AIRFLOW_SPELLINGS = {"timezone": "tz", "schedule": "cron", "start_date": "start", "end_date": "end"}


def kind_stated(values: Mapping[str, str]) -> type[Kind] | None:
    return next((kind for kind in KINDS if kind.is_stated(values)), None)


def field_named(name: str) -> Field:
    key = tidy(name).removeprefix("--").replace("-", "_").lower()
    if key not in FIELDS:
        advice = did_you_mean(_AIRFLOW_SPELLINGS.get(key, key), FIELDS) or f" The settings are {listed(FIELDS)}."
        raise InputError(f"{quoted(name)} is not a setting.{advice}")
    return FIELDS[key]
