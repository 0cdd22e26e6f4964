"""The timetable form. It shows a draft, and says what was typed; it decides nothing."""

from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import Input, Static

from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.sources.fields import FIELDS, Field, Shape
from dagwhen.engine.sources.source import SCHEDULE
from dagwhen.engine.text import counted, printable
from dagwhen.engine.typed.schedules import is_switch, parse_switch
from dagwhen.tui.form.draft import OFFERED_KINDS, Draft
from dagwhen.tui.form.widgets import Choice, Row, TextBox

LANE, KIND = "lane", "kind"
_PLACEHOLDERS = {"close": "18:00", "now": "live", "every": "1d", "cron": "0 6 * * *"}
_HINTS = {LANE: "Which lane the form edits. B is A with your changes.", KIND: "← and → change a choice."}


class FormPane(VerticalScroll, can_focus=False, inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,enter", "app.leave_form"),
        Binding("up", "app.focus_previous"),
        Binding("down", "app.focus_next"),
    ]

    @dataclass
    class Edited(Message):
        key: str
        text: str

    def __init__(self) -> None:
        super().__init__(id="form")
        self.border_title = "Timetable"
        self._rows = {LANE: Row("Lane", Choice("AB", name=LANE)), KIND: Row("Kind", Choice(OFFERED_KINDS, name=KIND))}
        self._rows[LANE].display = False
        self._error, self._description, self._hint = (
            Static(id=name, markup=False) for name in ("error", "description", "hint")
        )
        self._error.display = False

    def compose(self) -> ComposeResult:
        yield from (*self._rows.values(), self._error, self._description, self._hint)

    def focus_first(self) -> None:
        keys = [key for key in FIELDS if key in self._rows and self._rows[key].display]
        first = LANE if self._rows[LANE].display else keys[0] if keys else KIND
        self._rows[first].editor.focus()

    def show(self, draft: Draft, forecast: Forecast | None, lane: str | None, *, refill: bool) -> None:
        """`forecast` is the last good one, which supplies the defaults. Only `refill` rewrites the text boxes."""
        values, defaults = draft.values, _defaults(forecast)
        shown = {field.key: field for field in draft.fields(forecast.settings.reading if forecast else None)}
        self._rows[LANE].display = lane is not None
        for key, text in ((LANE, lane or "A"), (KIND, draft.kind.value)):
            self._fill(self._rows[key].editor, text, "", refill=True)
        for key, field in FIELDS.items():
            if key in shown and key not in self._rows:
                self._add_row(field, values.get(key, ""))
            if key in self._rows:
                self._rows[key].display = key in shown
                self._fill(
                    self._rows[key].editor,
                    _shown_text(field, values.get(key, "")),
                    defaults.get(key, "none"),
                    refill=refill,
                )
        source = draft.opened
        self.border_title = Content(source.name or "Timetable")
        if forecast:
            assumed = f"\n\nIt rests on {counted(len(forecast.assumptions), 'assumption')}: see the inspector."
            self._description.update(forecast.description + (assumed if forecast.assumptions else ""))
        else:
            self._description.update(printable(source.place))

    def _add_row(self, field: Field, text: str) -> None:
        # Rows are made as they are first needed: most are never shown, and each costs start-up time.
        options = ("off", "on") if field.shape is Shape.SWITCH else field.choices
        row = Row(field.label, Choice(options, name=field.key) if options else TextBox(text, field.key))
        order = [LANE, KIND, *FIELDS]
        above = next(key for key in reversed(order[: order.index(field.key)]) if key in self._rows)
        self._rows[field.key] = row
        self.mount(row, after=self._rows[above])

    @staticmethod
    def _fill(editor: Choice | TextBox, text: str, default: str, *, refill: bool) -> None:
        if isinstance(editor, Choice):
            if refill or not editor.has_focus:
                editor.set(text or default)
            return
        editor.placeholder = default
        if refill and editor.value != text:
            with editor.prevent(Input.Changed):
                editor.value = printable(text)

    def show_error(self, error: InputError | None) -> None:
        self._error.display = error is not None
        shown = [key for key, row in self._rows.items() if row.display]
        first_field = next((key for key in FIELDS if key in shown), KIND)
        key = error and (error.key if error.key in shown else first_field if error.key == SCHEDULE else KIND)
        for each, row in self._rows.items():
            row.set_class(each == key, "-invalid")
        if error and key:
            self._error.update("✖ " + "\n".join(map(printable, str(error).splitlines())))
            self.move_child(self._error, after=self._rows[key])

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self.post_message(self.Edited(event.input.name or "", event.value))

    async def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        await self.run_action("app.leave_form")

    def on_choice_changed(self, event: Choice.Changed) -> None:
        key, text = event.choice.name or "", event.choice.value
        switch = key in FIELDS and FIELDS[key].shape is Shape.SWITCH
        self.post_message(self.Edited(key, str(parse_switch(text)).lower() if switch else text))

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        key = event.widget.name or ""
        self._hint.update(FIELDS[key].help.replace("Repeat for", "Put ; between") if key in FIELDS else _HINTS[key])


def _shown_text(field: Field, text: str) -> str:
    if field.shape is Shape.SWITCH and is_switch(text):
        return "on" if parse_switch(text) else "off"
    return text


def _defaults(forecast: Forecast | None) -> dict[str, str]:
    defaults = {
        key: "off" if field.shape is Shape.SWITCH else field.choices[0]
        for key, field in FIELDS.items()
        if field.choices or field.shape is Shape.SWITCH
    }
    defaults |= _PLACEHOLDERS | {"tz": "UTC"}
    if forecast:
        settings = forecast.settings
        defaults |= {"tz": settings.zone.name, "catchup": "on" if settings.restriction.catchup else "off"}
        defaults |= {"reading": settings.reading.value} if settings.reading else {}
    return defaults
