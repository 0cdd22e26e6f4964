"""A one-line text box that filters out control characters."""

from textual import events
from textual.widgets import Input

from dagwhen.engine.text import printable

CHOICE_STEPS = {"left": -1, "right": 1, "space": 1}
"""The keys that cycle through a field's choices."""


class TextBox(Input):
    """Its text is selected when it gets the focus, so typing replaces the text and an arrow key keeps it."""

    def __init__(self, value: str = "", placeholder: str = "", *, select_on_focus: bool = True) -> None:
        super().__init__(printable(value), placeholder, select_on_focus=select_on_focus, compact=True)

    def on_paste(self, event: events.Paste) -> None:
        """Join pasted lines into a list. Textual would keep only the first line."""
        event.text = "; ".join(filter(None, map(str.strip, event.text.splitlines())))

    def replace(self, text: str, start: int, end: int) -> None:
        super().replace(printable(text), start, end)
