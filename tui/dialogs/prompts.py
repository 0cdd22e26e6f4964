"""Asking for one line of text, and showing how it is read while it is typed."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from textual.widget import Widget
from textual.widgets import Input

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.locate import Place, existing_place
from dagwhen.engine.text import quoted
from dagwhen.engine.times.wording import moment_words
from dagwhen.engine.times.zones import UTC
from dagwhen.tui.dialogs.dialog import Dialog, Remark
from dagwhen.tui.drawing.text_box import TextBox
from dagwhen.tui.explorer.state import View

T = TypeVar("T")


class Prompt(Dialog[T]):
    def __init__(self, heading: str, text: str, examples: str, read: Callable[[str], tuple[T, str]]) -> None:
        """`read` gives the answer and how to word it, or raises InputError."""
        super().__init__(heading, "Enter accepts · Esc cancels")
        self._box, self._remark = TextBox(text), Remark()
        self._examples, self._read = examples, read

    def body(self) -> Iterable[Widget]:
        return self._box, self._remark

    def on_mount(self) -> None:
        self._box.select_all()  # Typing replaces the suggestion, and an arrow key keeps it.
        self._try()

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._try()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if (answer := self._try()) is not None:
            self.dismiss(answer)

    def _try(self) -> T | None:
        if not self._box.value.strip():
            self._remark.say(self._examples)
            return None
        try:
            answer, words = self._read(self._box.value)
        except InputError as error:
            self._remark.say(str(error), is_error=True)
            return None
        self._remark.say(words)
        return answer


def ask_for_instant(heading: str, view: View, text: str = "") -> Prompt[str]:
    settings = view.forecast.settings

    def read(typed: str) -> tuple[str, str]:
        instant = settings.instant(typed)
        return typed, "= " + "  = ".join(moment_words(instant, zone) for zone in dict.fromkeys((settings.zone, UTC)))

    return Prompt(
        heading, text, f"Like 2026-11-28 10:00, 28 Nov 10am UTC, saturday or +2h, in {settings.zone.name}.", read
    )


def ask_for_place(text: str = "", failure: str = "") -> Prompt[Place]:
    """`failure` is why `text` could not be opened just now."""

    def read(typed: str) -> tuple[Place, str]:
        if (place := existing_place(typed.strip())) is None:
            raise InputError(f"There is no file or folder {quoted(typed)}.")
        words = f"The {'folder' if place.path.is_dir() else 'file'} {place.path}."
        return place, f"✖ {failure}" if failure and typed == text else words

    return Prompt("Open", text, "A DAG file, a schedule file, a folder, or FILE:NAME. No code is run.", read)
