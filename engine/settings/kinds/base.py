"""What every kind of schedule provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar, NamedTuple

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
from dagwhen.engine.timetables.custom import CustomClass

if TYPE_CHECKING:
    from dagwhen.engine.calendars.business_days import BusinessDays
    from dagwhen.engine.timetables.business_calendar import CalendarTicks


class KindContext(NamedTuple):
    """What a kind's own settings are read against."""

    stated: StatedValues
    deployment: Mapping[str, str]
    release: Release
    zone: Zone
    now: Instant
    custom: CustomClass | None


class ScheduleKind(ABC):
    """A subclass is a kind of schedule. An instance is one schedule of that kind, with its own settings parsed."""

    label: ClassVar[str]
    help: ClassVar[str] = ""  # One line, for choosing among the kinds.
    fields: ClassVar[tuple[SettingField, ...]] = ()
    identifying_keys: ClassVar[tuple[str, ...]] = ()  # Any of these settings makes a schedule this kind.
    rivals: ClassVar[tuple[str, ...]] = ()  # It takes one of these at most, so a change to one replaces another.
    initial_values: ClassVar[
        Mapping[str, str]
    ] = {}  # What the form begins with. It offers only the kinds that have one.
    is_time_based: ClassVar[bool] = True

    # What notes, answers and screens may ask of any kind.
    assumptions: tuple[str, ...] = ()
    reading: Reading | None = None
    crons: tuple[Cron, ...] = ()
    every: Period = NO_TIME
    interval: Period = NO_TIME
    named_for_fire_time: bool = False
    business_days: BusinessDays | None = None
    cutoffs: CalendarTicks | None = None  # Its ticks, where they keep to those days.
    delay: Delay = NO_DELAY

    def __init__(self, basis: KindContext) -> None:
        self.zone = basis.zone
        self.release = basis.release

    @classmethod
    def is_stated(cls, values: Mapping[str, str]) -> bool:
        return any(key in values for key in cls.identifying_keys)

    @classmethod
    @lru_cache(maxsize=1024)
    def takes(cls, key: str, reading: Reading | None = None) -> bool:
        field = next((each for each in (*cls.fields, *COMMON_FIELDS) if each.key == key), None)
        return key in cls.identifying_keys or (
            field is not None and not (field.trigger_only and reading is Reading.INTERVAL)
        )

    @classmethod
    def keeps_with(cls, kept: Mapping[str, str], given: Mapping[str, str]) -> bool:
        """Whether new values that would name another kind are only changes to a schedule of this one."""
        return False

    @classmethod
    def own_zone(cls, stated: StatedValues) -> Zone | None:
        """The default zone, where it is not the deployment's."""
        return None

    @property
    def summary(self) -> str:
        """A few words for a list or a title."""
        return self.label.lower()

    @abstractmethod
    def timetable(self) -> Timetable: ...

    def code(self, writer: CodeWriter) -> str:
        """What to pass as `schedule=`."""
        raise InputError(f"There is no DAG code to write for this kind of schedule ({self.label.lower()}).")
