"""The base class of all kinds of schedule."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import lru_cache
from typing import ClassVar, NamedTuple

from dagwhen.engine.calendars.business_days import BusinessDays
from dagwhen.engine.calendars.cutoffs import NO_DELAY, Delay
from dagwhen.engine.cron.expression import Cron
from dagwhen.engine.errors import InputError
from dagwhen.engine.releases import Release
from dagwhen.engine.settings.code_writer import CodeWriter
from dagwhen.engine.settings.fields import COMMON_FIELDS, Reading, SettingField, StatedValues
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.periods import NO_TIME, Period
from dagwhen.engine.times.zones import Zone
from dagwhen.engine.timetables.base import Timetable
from dagwhen.engine.timetables.business_calendar import CalendarTicks
from dagwhen.engine.timetables.custom import CustomClass


class KindContext(NamedTuple):
    """What a kind needs in order to parse its own settings."""

    stated: StatedValues
    deployment: Mapping[str, str]
    release: Release
    zone: Zone
    now: Instant
    custom: CustomClass | None


class ScheduleKind(ABC):
    """Each subclass is a kind of schedule. An instance is one schedule of that kind, with its settings parsed."""

    label: ClassVar[str]
    help: ClassVar[str] = ""  # One line for the form's list of kinds.
    fields: ClassVar[tuple[SettingField, ...]] = ()
    identifying_keys: ClassVar[tuple[str, ...]] = ()  # Any of these settings makes a schedule this kind.
    exclusive_keys: ClassVar[tuple[str, ...]] = ()  # Setting one of these removes the others.
    initial_values: ClassVar[Mapping[str, str]] = {}  # For the form, which offers only the kinds that have some.
    is_time_based: ClassVar[bool] = True
    has_logical_date: ClassVar[bool] = True  # If not, its scheduled runs have no window either.
    runs_once: ClassVar[bool] = False
    is_manual_only: ClassVar[bool] = False
    is_custom_class: ClassVar[bool] = False
    is_preset: ClassVar[bool] = False  # It is stated by one word in the `cron` setting, such as @once.

    # What rules, queries and screens can ask of any kind.
    assumptions: tuple[str, ...] = ()
    reading: Reading | None = None
    crons: tuple[Cron, ...] = ()
    every: Period = NO_TIME
    interval: Period = NO_TIME
    named_for_fire_time: bool = False
    is_continuous: bool = False
    business_days: BusinessDays | None = None
    cutoffs: CalendarTicks | None = None  # Its ticks, if they follow those days.
    delay: Delay = NO_DELAY
    date_label: str = ""  # What to call a run's `trade_date` or partition key. Empty if its runs have neither.

    def __init__(self, context: KindContext) -> None:
        self.zone = context.zone
        self.release = context.release

    @classmethod
    def is_stated(cls, values: Mapping[str, str]) -> bool:
        """Whether these settings describe a schedule of this kind."""
        return any(key in values for key in cls.identifying_keys)

    @classmethod
    @lru_cache(maxsize=1024)
    def accepts(cls, key: str, reading: Reading | None = None) -> bool:
        """Whether a setting applies to this kind, with this reading."""
        field = next((each for each in (*cls.fields, *COMMON_FIELDS) if each.key == key), None)
        return key in cls.identifying_keys or (
            field is not None and not (field.trigger_only and reading is Reading.INTERVAL)
        )

    @classmethod
    def survives_change(cls, kept: Mapping[str, str], given: Mapping[str, str]) -> bool:
        """Whether a schedule stays this kind when it is `given` values that alone would describe another kind."""
        return False

    @classmethod
    def own_zone(cls, stated: StatedValues) -> Zone | None:
        """The kind's default time zone, or None to use the deployment's."""
        return None

    @classmethod
    def cron_string(cls, values: Mapping[str, str]) -> str | None:
        """The cron or preset as Airflow would be given it, if the schedule is such a string."""
        return None

    @property
    def summary(self) -> str:
        """A few words for a list or a title."""
        return self.label.lower()

    @abstractmethod
    def timetable(self) -> Timetable: ...

    def code(self, writer: CodeWriter) -> str:
        """The Python expression to pass as `schedule=`."""
        raise InputError(f"There is no DAG code to write for this kind of schedule ({self.label.lower()}).")

    def partition_key(self, run_after: Instant) -> str | None:
        """That of the scheduled run which is created at this instant, if its runs have one."""
        return None

    def pinned_values(self) -> dict[str, str]:
        """Exact text for those of its settings that can be stated relative to now, such as 'tomorrow'."""
        return {}
