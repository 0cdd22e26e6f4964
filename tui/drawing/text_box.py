"""A one-line text box that keeps control characters out, and does not select its text when focused."""

from textual import events
from textual.binding import Binding
from textual.widgets import Input

from dagwhen.engine.text import printable

_EDITING_ACTIONS = {binding.key: binding.action for binding in Binding.make_bindings(Input.BINDINGS)}


class TextBox(Input):
    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(printable(value), placeholder, select_on_focus=False, compact=True)

    async def on_key(self, event: events.Key) -> None:
        """Textual runs a binding only once its key has bubbled up, so letters typed later would overtake Backspace."""
        if (action := _EDITING_ACTIONS.get(event.key)) and await self.app.run_action(action, self):
            event.stop()

    def on_paste(self, event: events.Paste) -> None:
        """A pasted column becomes a list, where Textual would keep only its first line."""
        event.text = "; ".join(filter(None, map(str.strip, event.text.splitlines())))

    def replace(self, text: str, start: int, end: int) -> None:
        super().replace(printable(text), start, end)
