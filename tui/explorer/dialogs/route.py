"""Choosing a manual trigger's route and logical date."""

from collections.abc import Iterable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget

from dagwhen.engine.errors import InputError
from dagwhen.engine.queries.manual_trigger import ManualTrigger, TriggerVia, parse_trigger
from dagwhen.engine.settings.settings import Settings
from dagwhen.engine.times.wording import editable_text, moment_words
from dagwhen.tui.dialogs.dialog import Dialog, Feedback
from dagwhen.tui.dialogs.text_box import TextBox
from dagwhen.tui.dialogs.widgets import UP_AND_DOWN, Choice, Labelled
from dagwhen.tui.explorer.inspector.manual import ROUTE_NAMES

_DEFAULTS = {TriggerVia.API: "the instant of the trigger", TriggerVia.CLI: "none"}


class RouteDialog(Dialog[ManualTrigger]):
    BINDINGS: ClassVar[list[BindingType]] = [*UP_AND_DOWN, Binding("enter", "accept")]

    def __init__(self, settings: Settings, trigger: ManualTrigger) -> None:
        super().__init__("How the run is triggered", "← → choose · Tab next · Enter accepts · Esc cancels")
        self._settings, self._at = settings, trigger.at
        date = "" if trigger.logical_date is None else editable_text(trigger.logical_date, settings.zone)
        self._route = Choice(list(ROUTE_NAMES.values()), ROUTE_NAMES[trigger.via])
        self._date, self._feedback = TextBox("none" if trigger.dateless else date), Feedback()

    def body(self) -> Iterable[Widget]:
        return Labelled("Route", self._route), Labelled("Logical date", self._date), self._feedback

    def on_mount(self) -> None:
        self._try()

    def on_choice_changed(self) -> None:
        self._try()

    def on_input_changed(self) -> None:
        self._try()

    def on_input_submitted(self) -> None:
        self.action_accept()

    def action_accept(self) -> None:
        if trigger := self._try():
            self.dismiss(trigger)

    def _try(self) -> ManualTrigger | None:
        route = next(route for route, name in ROUTE_NAMES.items() if name == self._route.value)
        self._date.placeholder = _DEFAULTS[route]
        try:
            trigger = parse_trigger(self._settings, self._at, route, self._date.value.strip() or None)
        except InputError as error:
            self._feedback.say(str(error), is_error=True)
            return None
        date = trigger.logical_date
        self._feedback.say(
            "Give an instant, or none." if date is None else f"= {moment_words(date, self._settings.zone)}"
        )
        return trigger
