"""One line of a dialog: a label, and a text box or a choice."""

from collections.abc import Sequence

from textual import events
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Label

from dagwhen.tui.drawing.text_box import TextBox
from dagwhen.tui.explorer.keys import CHOICE_STEPS

# With priority, the focus has moved before the next key is read, so fast typing lands in the right row.
ROW_BINDINGS: list[BindingType] = [
    Binding("up,shift+tab", "app.focus_previous", priority=True),
    Binding("down,tab", "app.focus_next", priority=True),
]


class Choice(Widget, can_focus=True):
    """Cycles in place. A drop-down list would need Enter, which accepts the dialog."""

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
        self._cycle(1)

    def on_key(self, event: events.Key) -> None:
        if event.key in CHOICE_STEPS:
            event.stop()
            self._cycle(CHOICE_STEPS[event.key])

    def _cycle(self, step: int) -> None:
        self.value = self.options[(self.options.index(self.value) + step) % len(self.options)]
        self.refresh()
        self.post_message(self.Changed())


class Row(HorizontalGroup):
    def __init__(self, label: str, editor: Choice | TextBox) -> None:
        super().__init__(Label(label), editor)
