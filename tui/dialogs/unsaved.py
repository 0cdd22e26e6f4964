"""Asking what is to become of edits to a schedule file."""

from collections.abc import Iterable
from enum import Enum
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import OptionList

from dagwhen.engine.text import listed
from dagwhen.tui.dialogs.dialog import Dialog, Options


class Answer(Enum):
    SAVE = "s  Save them"
    DISCARD = "d  Discard them"
    STAY = "   Go back"


class Unsaved(Dialog[Answer]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("s,ctrl+s", "answer(0)"), Binding("d", "answer(1)")]

    def __init__(self, files: list[Path]) -> None:
        super().__init__(f"Your edits to {listed(files)} are not saved", "Enter accepts · Esc goes back", "-question")

    def body(self) -> Iterable[Widget]:
        yield Options(*(answer.value for answer in Answer))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.action_answer(event.option_index)

    def action_answer(self, index: int) -> None:
        self.dismiss(list(Answer)[index])
