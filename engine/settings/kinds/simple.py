"""The kinds with few settings: @once, no schedule, assets, a list of events and a custom timetable class."""

from collections.abc import Mapping
from typing import ClassVar

from dagwhen.engine.cron.expression import cron_texts
from dagwhen.engine.settings.code_writer import CodeWriter
from dagwhen.engine.settings.fields import FieldGroup, FieldType, SettingField
from dagwhen.engine.settings.kinds.base import KindContext, ScheduleKind
from dagwhen.engine.times.parsing import parse_instants
from dagwhen.engine.timetables.base import Timetable

_OUTSIDE = {
    "@continuous": "Each run starts when the one before ends, which depends on the tasks",
    "@assets": "Runs start when assets are updated, not by the clock",
    "@partitioned": "Runs are made for partitions, and have no logical date or window",
}


class PresetKind(ScheduleKind):
    words: ClassVar[tuple[str, ...]]
    identifying_keys = ("cron",)

    @classmethod
    def is_stated(cls, values: Mapping[str, str]) -> bool:
        return len(texts := cron_texts(values.get("cron", ""))) == 1 and texts[0] in cls.words


class OnceKind(PresetKind):
    label = "Once"
    help = "One run, for the start date."
    words = ("@once",)
    initial_values: ClassVar[Mapping[str, str]] = {"cron": "@once"}

    def timetable(self) -> Timetable:
        from dagwhen.engine.timetables.simple import RunOnceAtStartTimetable, RunOnceTimetable

        return RunOnceAtStartTimetable() if self.release.drops_once_without_a_start else RunOnceTimetable()

    def code(self, writer: CodeWriter) -> str:
        return '"@once"'


class ManualKind(PresetKind):
    label = "No schedule"
    help = "Runs only when it is triggered by hand."
    words = ("none",)
    initial_values: ClassVar[Mapping[str, str]] = {"cron": "none"}
    is_time_based = False

    def timetable(self) -> Timetable:
        from dagwhen.engine.timetables.simple import UnscheduledTimetable

        return UnscheduledTimetable("Airflow schedules no runs. It runs only when triggered by hand.")

    def code(self, writer: CodeWriter) -> str:
        return "None"


class EventDrivenKind(PresetKind):
    label = "Not by time"
    words = tuple(_OUTSIDE)
    is_time_based = False

    def __init__(self, basis: KindContext) -> None:
        super().__init__(basis)
        (self._word,) = cron_texts(basis.stated.values["cron"])

    @property
    def summary(self) -> str:
        return self._word

    def timetable(self) -> Timetable:
        from dagwhen.engine.timetables.simple import UnscheduledTimetable

        return UnscheduledTimetable(f"{_OUTSIDE[self._word]}. That is outside what dagwhen predicts.")


class EventsKind(ScheduleKind):
    label = "Event dates"
    help = "A run at each instant of a list."
    # fmt: off
    fields = (
        SettingField("events", "EventListTimetable", "The instants to run at, with commas between.",
              FieldGroup.WHEN, "T,T", FieldType.LIST, unset=""),
        SettingField("restrict_to_events", "Manual: event", "Give a manual run the latest event's instant.",
              FieldGroup.WINDOW, shape=FieldType.SWITCH, rare=True),
    )
    # fmt: on
    identifying_keys = ("events",)
    initial_values: ClassVar[Mapping[str, str]] = {"events": "tomorrow 06:00"}

    def __init__(self, basis: KindContext) -> None:
        super().__init__(basis)
        events = basis.stated.read("events", lambda typed: parse_instants(typed, basis.zone, basis.now), ())
        self.events = tuple(sorted(set(events)))
        self.restrict_to_events = basis.stated.switch("restrict_to_events")

    def timetable(self) -> Timetable:
        from dagwhen.engine.timetables.simple import EventListTimetable

        return EventListTimetable(self.events, self.restrict_to_events, self.release)

    def code(self, writer: CodeWriter) -> str:
        dates = f"[{', '.join(map(writer.moment, self.events))}]"
        return writer.call(
            "airflow.timetables.events", "EventsTimetable", dates, restrict_to_events=self.restrict_to_events
        )


class CustomKind(ScheduleKind):
    label = "Custom class"

    def __init__(self, basis: KindContext) -> None:
        super().__init__(basis)
        assert basis.custom
        self._custom = basis.custom

    def timetable(self) -> Timetable:
        from dagwhen.engine.timetables.custom import CustomTimetable

        return CustomTimetable(self._custom)
