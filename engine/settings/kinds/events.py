"""A list of instants."""

from collections.abc import Mapping
from typing import ClassVar

from dagwhen.engine.parsing.instants import parse_instants
from dagwhen.engine.settings.code_writer import CodeWriter
from dagwhen.engine.settings.fields import Field, Group, Shape
from dagwhen.engine.settings.kinds.kind import Basis, Kind
from dagwhen.engine.timetables.protocol import Timetable


class EventsKind(Kind):
    label = "Event dates"
    help = "A run at each instant of a list."
    # fmt: off
    fields = (
        Field("events", "Events", "The instants to run at, with commas between.",
              Group.WHEN, "T,T", Shape.LIST, unset=""),
        Field("restrict_to_events", "Manual: event", "Give a manual run the latest event's instant.",
              Group.WINDOW, shape=Shape.SWITCH, rare=True),
    )
    # fmt: on
    named_by = ("events",)
    starter: ClassVar[Mapping[str, str]] = {"events": "tomorrow 06:00"}

    def __init__(self, basis: Basis) -> None:
        super().__init__(basis)
        events = basis.stated.read("events", lambda typed: parse_instants(typed, basis.zone, basis.now), ())
        self.events = tuple(sorted(set(events)))
        self.restrict_to_events = basis.stated.switch("restrict_to_events")

    def timetable(self) -> Timetable:
        from dagwhen.engine.timetables.listed import Events

        return Events(self.events, self.restrict_to_events, self.release)

    def code(self, writer: CodeWriter) -> str:
        dates = f"[{', '.join(map(writer.moment, self.events))}]"
        return writer.call(
            "airflow.timetables.events", "EventsTimetable", dates, restrict_to_events=self.restrict_to_events
        )
