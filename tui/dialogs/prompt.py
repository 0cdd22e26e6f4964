"""Asking for one line of text, and showing how it is read while it is typed."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from textual.widget import Widget

from dagwhen.engine.errors import InputError
from dagwhen.tui.dialogs.dialog import Dialog, Feedback
from dagwhen.tui.dialogs.text_box import TextBox

T = TypeVar("T")


class Prompt(Dialog[T]):
    def __init__(self, heading: str, text: str, examples: str, read: Callable[[str], tuple[T, str]]) -> None:
        """`read` is called on a thread. It gives the answer and how to word it, or raises InputError."""
        super().__init__(heading, "Enter accepts · Esc cancels", "-prompt")
        self._box, self._feedback = TextBox(text), Feedback()
        self._examples, self._read = examples, read
        self._accepted = False

    @property
    def is_catching_up(self) -> bool:
        return self._accepted and self.is_working

    def body(self) -> Iterable[Widget]:
        return self._box, self._feedback

    def on_mount(self) -> None:
        self._try(accepted=False)

    def on_input_changed(self) -> None:
        self._try(accepted=False)

    def on_input_submitted(self) -> None:
        self._try(accepted=True)

    def _try(self, *, accepted: bool) -> None:
        self._accepted = accepted
        if (typed := self._box.value).strip():
            self.jobs.start("read", "Reading", lambda _: self._read(typed), self._show)
        else:
            self.jobs.drop("read")
            self._feedback.say(self._examples)

    def _show(self, outcome: tuple[T, str] | InputError) -> None:
        if isinstance(outcome, InputError):
            self._feedback.say(str(outcome), is_error=True)
        elif self._accepted:
            self.dismiss(outcome[0])
        else:
            self._feedback.say(outcome[1])
