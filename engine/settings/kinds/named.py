"""The kinds that one word in place of a cron names: @once, none, and those that no clock drives."""

from collections.abc import Mapping
from typing import ClassVar

from dagwhen.engine.parsing.schedules import cron_texts
from dagwhen.engine.settings.code_writer import CodeWriter
from dagwhen.engine.settings.kinds.kind import Basis, Kind
from dagwhen.engine.timetables.protocol import Timetable

_OUTSIDE = {
    "@continuous": "Each run starts when the one before ends, which depends on the tasks",
    "@assets": "Runs start when assets are updated, not by the clock",
    "@partitioned": "Runs are made for partitions, and have no logical date or window",
}


class NamedKind(Kind):
    words: ClassVar[tuple[str, ...]]
    named_by = ("cron",)

    @classmethod
    def is_stated(cls, values: Mapping[str, str]) -> bool:
        return len(texts := cron_texts(values.get("cron", ""))) == 1 and texts[0] in cls.words


class OnceKind(NamedKind):
    label = "Once"
    help = "One run, for the start date."
    words = ("@once",)
    starter: ClassVar[Mapping[str, str]] = {"cron": "@once"}

    def timetable(self) -> Timetable:
        from dagwhen.engine.timetables.listed import Once, OnceFromStart

        return OnceFromStart() if self.release.drops_once_without_a_start else Once()

    def code(self, writer: CodeWriter) -> str:
        return '"@once"'


class ManualKind(NamedKind):
    label = "No schedule"
    help = "Runs only when it is triggered by hand."
    words = ("none",)
    starter: ClassVar[Mapping[str, str]] = {"cron": "none"}
    on_a_clock = False

    def timetable(self) -> Timetable:
        from dagwhen.engine.timetables.listed import Unscheduled

        return Unscheduled("Airflow schedules no runs. It runs only when triggered by hand.")

    def code(self, writer: CodeWriter) -> str:
        return "None"


class OutsideKind(NamedKind):
    label = "Not by time"
    words = tuple(_OUTSIDE)
    on_a_clock = False

    def __init__(self, basis: Basis) -> None:
        super().__init__(basis)
        (self._word,) = cron_texts(basis.stated.values["cron"])

    @property
    def summary(self) -> str:
        return self._word

    def timetable(self) -> Timetable:
        from dagwhen.engine.timetables.listed import Unscheduled

        return Unscheduled(f"{_OUTSIDE[self._word]}. That is outside what dagwhen predicts.")
