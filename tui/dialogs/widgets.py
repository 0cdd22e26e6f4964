"""One line of a dialog: a label, and a text box or a choice."""

from collections.abc import Sequence

from textual import events
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Label

from dagwhen.tui.dialogs.text_box import TextBox

CHOICE_STEPS = {"left": -1, "right": 1, "space": 1}
UP_AND_DOWN: list[BindingType] = [Binding("up", "app.focus_previous"), Binding("down", "app.focus_next")]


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


class Labelled(HorizontalGroup):
    def __init__(self, label: str, editor: Choice | TextBox) -> None:
        super().__init__(Label(label), editor)
