"""The kinds with few settings: @once, no schedule, assets, a list of events and a custom timetable class."""

from collections.abc import Mapping
from typing import ClassVar

from dagwhen.engine.cron.expression import cron_texts
from dagwhen.engine.settings.code_writer import CodeWriter
from dagwhen.engine.settings.fields import FieldGroup, FieldType, SettingField
from dagwhen.engine.settings.kinds.base import KindContext, ScheduleKind
from dagwhen.engine.times.formatting import exact_text
from dagwhen.engine.times.parsing import parse_instants
from dagwhen.engine.timetables.base import Timetable
from dagwhen.engine.timetables.custom import CustomTimetable
from dagwhen.engine.timetables.simple import (
    EventListTimetable,
    RunOnceAtStartTimetable,
    RunOnceTimetable,
    UnscheduledTimetable,
)

_EVENT_DRIVEN = {
    "@continuous": "Each run starts when the one before ends, which depends on the tasks",
    "@assets": "Runs start when assets are updated, not by the clock",
    "@partitioned": "Runs are made for partitions, and have no logical date or window",
}


class PresetKind(ScheduleKind):
    """A kind that is stated by one word in the `cron` setting, such as @once."""

    words: ClassVar[tuple[str, ...]]
    identifying_keys = ("cron",)
    is_preset = True

    @classmethod
    def is_stated(cls, values: Mapping[str, str]) -> bool:
        return len(texts := cron_texts(values.get("cron", ""))) == 1 and texts[0] in cls.words


class OnceKind(PresetKind):
    label = "Once"
    help = "One run, for the start date."
    words = ("@once",)
    runs_once = True
    initial_values: ClassVar[Mapping[str, str]] = {"cron": "@once"}

    @classmethod
    def cron_string(cls, values: Mapping[str, str]) -> str | None:
        return values["cron"].strip("; ")

    def timetable(self) -> Timetable:
        return RunOnceAtStartTimetable() if self.release.drops_once_without_a_start else RunOnceTimetable()

    def code(self, writer: CodeWriter) -> str:
        return '"@once"'


class ManualKind(PresetKind):
    label = "No schedule"
    help = "Runs only when it is triggered by hand."
    words = ("none",)
    is_manual_only = True
    initial_values: ClassVar[Mapping[str, str]] = {"cron": "none"}
    is_time_based = False

    def timetable(self) -> Timetable:
        return UnscheduledTimetable("Airflow schedules no runs. It runs only when triggered by hand.")

    def code(self, writer: CodeWriter) -> str:
        return "None"


class EventDrivenKind(PresetKind):
    """Runs that something other than the clock starts."""

    label = "Not by time"
    words = tuple(_EVENT_DRIVEN)
    is_time_based = False

    def __init__(self, context: KindContext) -> None:
        super().__init__(context)
        (self._word,) = cron_texts(context.stated.values["cron"])
        self.is_continuous = self._word == "@continuous"

    @classmethod
    def cron_string(cls, values: Mapping[str, str]) -> str | None:
        """@assets and @partitioned are dagwhen's words, not Airflow's."""
        return values["cron"] if values["cron"] == "@continuous" else None

    @property
    def summary(self) -> str:
        return self._word

    def timetable(self) -> Timetable:
        return UnscheduledTimetable(f"{_EVENT_DRIVEN[self._word]}. Only a forecast predicts them.")


class EventsKind(ScheduleKind):
    label = "Event dates"
    help = "A run at each instant of a list."
    fields = (
        SettingField(
            "events",
            "Events",
            "The instants to run at, separated by commas.",
            FieldGroup.WHEN,
            "T,T",
            FieldType.LIST,
            unset="",
        ),
        SettingField(
            "restrict_to_events",
            "Manual: event",
            "Give a manual run the time of the latest event.",
            FieldGroup.WINDOW,
            shape=FieldType.SWITCH,
            rare=True,
        ),
    )
    identifying_keys = ("events",)
    initial_values: ClassVar[Mapping[str, str]] = {"events": "tomorrow 06:00"}

    def __init__(self, context: KindContext) -> None:
        super().__init__(context)
        events = context.stated.read("events", lambda typed: parse_instants(typed, context.zone, context.now), ())
        self.events = tuple(sorted(set(events)))
        self.restrict_to_events = context.stated.switch("restrict_to_events")

    def timetable(self) -> Timetable:
        return EventListTimetable(self.events, self.restrict_to_events, self.release)

    def code(self, writer: CodeWriter) -> str:
        dates = f"[{', '.join(map(writer.moment, self.events))}]"
        return writer.call(
            "airflow.timetables.events", "EventsTimetable", dates, restrict_to_events=self.restrict_to_events
        )

    def pinned_values(self) -> dict[str, str]:
        return {"events": "; ".join(exact_text(event, self.zone) for event in self.events)}


class CustomKind(ScheduleKind):
    label = "Custom class"
    is_custom_class = True

    def __init__(self, context: KindContext) -> None:
        super().__init__(context)
        assert context.custom
        self._custom = context.custom

    def timetable(self) -> Timetable:
        return CustomTimetable(self._custom)
