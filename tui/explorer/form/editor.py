"""The form's one editor, which moves from row to row. A widget for each row would double start-up time."""

from textual import events
from textual.message import Message
from textual.widgets import Input
from textual.widgets.input import Selection

from dagwhen.tui.dialogs.text_box import TextBox
from dagwhen.tui.dialogs.widgets import CHOICE_STEPS
from dagwhen.tui.explorer.form.messages import Edited, ListWanted
from dagwhen.tui.explorer.form.rows import FOLD, FormRow

_ROW_STEPS = {"up": -1, "shift+tab": -1, "down": 1, "tab": 1}


class Editor(TextBox):
    class Stepped(Message):
        def __init__(self, step: int) -> None:
            super().__init__()
            self.step = step

    class Done(Message):
        pass

    def __init__(self) -> None:
        super().__init__(select_on_focus=False)
        self.row = FormRow("", "", "", "")
        self._typing: object = None

    @property
    def opens_a_list(self) -> bool:
        """Whether Enter does."""
        return self.row.key == FOLD or (self.row.listing is not None and self._typing is None)

    def take(self, row: FormRow, *, afresh: bool) -> None:
        """Sit on this row. What is being typed in it is replaced only `afresh`."""
        moved, self.row = row.key != self.row.key, row
        self.placeholder = row.default
        self.set_class(row.choices is not None, "-choice")
        self.set_class(row.key == FOLD, "-fold")
        if moved or afresh or (self._typing is None and self.value != row.text):
            self._typing = None
            with self.prevent(Input.Changed):
                self.value = row.text
            self._select()

    def _select(self) -> None:
        """All of it, backwards, so that typing replaces it and a long value shows its start."""
        self.selection = Selection(len(self.value) if self.row.choices is None else 0, 0)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        if self.has_focus and (self._typing or event.value != self.row.text):
            self._typing = self._typing or object()
            self.post_message(Edited(self.row.key, event.value, self._typing))

    def replace(self, text: str, start: int, end: int) -> None:
        row, is_whole = self.row, abs(end - start) == len(self.value)
        if row.choices is None and not (row.searched and text and is_whole):
            super().replace(text, start, end)
        elif text.strip() and row.listing:
            self.post_message(ListWanted(row, text))

    def _cycle(self, step: int) -> None:
        if choices := self.row.choices:
            shown = list(choices)
            chosen = shown[(shown.index(self.row.text) + step) % len(shown) if self.row.text in shown else 0]
            self.post_message(Edited(self.row.key, choices[chosen]))
        else:
            self.post_message(ListWanted(self.row))

    def on_click(self) -> None:
        if self.row.choices is not None:
            self.post_message(ListWanted(self.row))

    def on_key(self, event: events.Key) -> None:
        if event.key in _ROW_STEPS:
            self.post_message(self.Stepped(_ROW_STEPS[event.key]))
        elif event.key in CHOICE_STEPS and self.row.choices is not None:
            self._cycle(CHOICE_STEPS[event.key])
        elif event.key == "enter" and self.opens_a_list:
            self.post_message(ListWanted(self.row))
        elif event.key in ("enter", "escape"):
            self.post_message(self.Done())
        else:
            return
        event.stop()
        event.prevent_default()
