"""A one-line text box that keeps control characters out."""

from textual import events
from textual.widgets import Input

from dagwhen.engine.text import printable


class TextBox(Input):
    """Typing replaces the text that it has when it gets the focus, and an arrow key keeps it."""

    def __init__(self, value: str = "", placeholder: str = "", *, select_on_focus: bool = True) -> None:
        super().__init__(printable(value), placeholder, select_on_focus=select_on_focus, compact=True)

    def on_paste(self, event: events.Paste) -> None:
        """A pasted column becomes a list, where Textual would keep only its first line."""
        event.text = "; ".join(filter(None, map(str.strip, event.text.splitlines())))

    def replace(self, text: str, start: int, end: int) -> None:
        super().replace(printable(text), start, end)
