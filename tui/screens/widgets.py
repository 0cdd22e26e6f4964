"""One line of a dialog: a label, and a text box or a choice."""

from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Label

from dagwhen.tui.text_box import TextBox


class Choice(Widget, can_focus=True):
    """Cycles in place. A drop-down list would need Enter, which accepts the dialog."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("right,space", "cycle(1)"), Binding("left", "cycle(-1)")]
    ALLOW_SELECT = False

    class Changed(Message):
        pass

    def __init__(self, options: Sequence[str], value: str) -> None:
        super().__init__()
        self.options = list(options)
        self.value = value

    def render(self) -> Content:
        return Content(f"‹ {self.value} ›")

    def on_click(self) -> None:
        self.action_cycle(1)

    def action_cycle(self, step: int) -> None:
        self.value = self.options[(self.options.index(self.value) + step) % len(self.options)]
        self.refresh()
        self.post_message(self.Changed())


class Row(HorizontalGroup):
    def __init__(self, label: str, editor: Choice | TextBox) -> None:
        super().__init__(Label(label), editor)
