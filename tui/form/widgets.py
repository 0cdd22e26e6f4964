"""One line of the form: a label, and a text box or a choice."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.message import Message
from textual.suggester import Suggester
from textual.widget import Widget
from textual.widgets import Input, Label

from dagwhen.engine.text import printable
from dagwhen.tui.suggestions import SUGGESTIONS


class Choice(Widget, can_focus=True):
    """Cycles in place. A drop-down list would need Enter, which leaves the form."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("right,space", "cycle(1)"), Binding("left", "cycle(-1)")]
    ALLOW_SELECT = False

    @dataclass
    class Changed(Message):
        choice: "Choice"

    def __init__(self, options: Sequence[str], value: str = "", name: str | None = None) -> None:
        super().__init__(name=name)
        self.options = list(options)
        self.value = value or options[0]

    def set(self, value: str) -> None:
        if value != self.value:
            self.value = value
            self.refresh()

    def render(self) -> Content:
        return Content(f"{self.value} ‹›" if self.has_focus else self.value)

    def on_focus(self) -> None:
        self.refresh()

    def on_blur(self) -> None:
        self.refresh()

    def on_click(self) -> None:
        self.action_cycle(1)

    def action_cycle(self, step: int) -> None:
        at = self.options.index(self.value) + step if self.value in self.options else 0
        self.set(self.options[at % len(self.options)])
        self.post_message(self.Changed(self))


class TextBox(Input):
    def __init__(self, value: str = "", name: str | None = None, placeholder: str = "") -> None:
        suggester = _Names(name) if name and name in SUGGESTIONS else None
        super().__init__(
            printable(value), placeholder, name=name, suggester=suggester, select_on_focus=False, compact=True
        )

    def replace(self, text: str, start: int, end: int) -> None:
        super().replace(printable(text), start, end)


class _Names(Suggester):
    def __init__(self, key: str) -> None:
        super().__init__(case_sensitive=False)
        self._names = SUGGESTIONS[key]

    async def get_suggestion(self, value: str) -> str | None:
        names = await asyncio.to_thread(self._names)  # The first list of exchanges needs pandas.
        if any(name.casefold() == value for name in names):
            return None
        return next((name for name in names if name.casefold().startswith(value)), None)


class Row(HorizontalGroup):
    def __init__(self, label: str, editor: Choice | TextBox) -> None:
        super().__init__(Label(label), editor)
        self.editor = editor
