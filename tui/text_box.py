"""A one-line text box that keeps control characters out, and does not select its text when focused."""

from textual import events
from textual.widgets import Input

from dagwhen.engine.text import printable


class TextBox(Input):
    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(printable(value), placeholder, select_on_focus=False, compact=True)

    def on_paste(self, event: events.Paste) -> None:
        """A pasted column becomes a list, where Textual would keep only its first line."""
        event.text = "; ".join(filter(None, map(str.strip, event.text.splitlines())))

    def replace(self, text: str, start: int, end: int) -> None:
        super().replace(printable(text), start, end)
