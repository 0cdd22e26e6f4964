"""Airflow's CronPartitionTimetable: a cron whose runs have a partition key, and no logical date or window."""

import re
from collections.abc import Mapping
from typing import ClassVar

from dagwhen.engine.errors import InputError
from dagwhen.engine.settings.code_writer import CodeWriter
from dagwhen.engine.settings.fields import RUN_IMMEDIATELY, RUN_WITHIN, FieldGroup, Reading, SettingField
from dagwhen.engine.settings.kinds.base import KindContext
from dagwhen.engine.settings.kinds.periodic import CRON, CronKind
from dagwhen.engine.settings.kinds.simple import PresetKind
from dagwhen.engine.text import printable, quoted, tidy
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.timetables.base import Timetable, TimetableError
from dagwhen.engine.timetables.readings import PartitionTimetable
from dagwhen.engine.timetables.ticks import CronTicks

DEFAULT_KEY_FORMAT = "%Y-%m-%dT%H:%M:%S"
_MAX_OFFSET = 1_000
_MAX_FORMAT_LENGTH = 250

PARTITION_KEY = SettingField(
    "partition_key",
    "Partition key",
    "Give each run a partition key in this strftime format, and no logical date.",
    FieldGroup.WINDOW,
    "FORMAT",
)
PARTITION_OFFSET = SettingField(
    "partition_offset",
    "…offset",
    "How many ticks after its own a run's partition is. -1 is the tick before.",
    FieldGroup.WINDOW,
    "N",
    unset="0",
)
PARTITION_KEYS = frozenset({PARTITION_KEY.key, PARTITION_OFFSET.key})


class PartitionedCronKind(CronKind):
    label = "Partitioned cron"
    help = ""
    fields = (CRON, PARTITION_KEY, PARTITION_OFFSET, RUN_IMMEDIATELY, RUN_WITHIN)
    initial_values: ClassVar[Mapping[str, str]] = {}
    has_logical_date = False
    date_label = "Partition"

    def __init__(self, context: KindContext) -> None:
        super().__init__(context)
        if len(self.crons) > 1:
            raise InputError("Airflow's CronPartitionTimetable takes one cron.", "cron")
        self.reading = None
        self._format = context.stated.read(PARTITION_KEY.key, _parse_format, DEFAULT_KEY_FORMAT)
        self._offset = context.stated.read(PARTITION_OFFSET.key, _parse_offset, 0)
        self._ticks = CronTicks(self.crons[0], self.zone)
        if lack := self.release.lacks("CronPartitionTimetable"):
            self.assumptions += (lack,)

    def _default_reading(self, context: KindContext) -> Reading:
        return Reading.TRIGGER

    @classmethod
    def is_stated(cls, values: Mapping[str, str]) -> bool:
        return "cron" in values and PARTITION_KEY.key in values

    @classmethod
    def survives_change(cls, kept: Mapping[str, str], given: Mapping[str, str]) -> bool:
        is_preset = any(kind.is_stated(given) for kind in PresetKind.__subclasses__())
        return PARTITION_KEY.key in kept and not is_preset and all(map(cls.accepts, given))

    @property
    def summary(self) -> str:
        return f"{self.crons[0].text}, partitioned"

    def timetable(self) -> Timetable:
        return PartitionTimetable(self._ticks, run_immediately=self.run_immediately, release=self.release)

    def partition_key(self, run_after: Instant) -> str | None:
        tick, step = run_after, self._ticks.after if self._offset > 0 else self._ticks.before
        try:
            for _ in range(abs(self._offset)):
                tick = step(tick)
        except TimetableError:  # The cron has no tick that far away.
            return None
        return printable(self.zone.local(tick).strftime(self._format))

    def code(self, writer: CodeWriter) -> str:
        immediately = self.run_immediately
        return writer.call(
            "airflow.sdk",
            "CronPartitionTimetable",
            writer.string(self.crons[0].text),
            timezone=writer.zone(),
            run_offset=self._offset and str(self._offset),
            run_immediately=immediately if isinstance(immediately, bool) else writer.period(immediately),
            key_format=writer.string(self._format),
        )


def _parse_format(typed: str) -> str:
    if len(typed) > _MAX_FORMAT_LENGTH or not typed.isprintable() or re.search(r"%[-_^#0]*[1-9]", typed):
        raise InputError(f"{quoted(typed)} is not a format like %Y-%m-%d.")
    return typed


def _parse_offset(typed: str) -> int:
    if not re.fullmatch(r"[-+]?[0-9]{1,4}", text := tidy(typed)) or abs(int(text)) > _MAX_OFFSET:
        raise InputError(f"{quoted(typed)} is not a whole number from -{_MAX_OFFSET:,} to {_MAX_OFFSET:,}.")
    return int(text)
