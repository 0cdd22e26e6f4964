"""The line that stands in for the form where the screen is narrow."""

from textual.message import Message

from dagwhen.engine.text import printable
from dagwhen.tui.drawing.ink import Ink, Span, shortened
from dagwhen.tui.drawing.sheet import Sheet
from dagwhen.tui.explorer.what_if import Impact


class Summary(Sheet, can_focus=False):
    class Clicked(Message):
        pass

    def __init__(self) -> None:
        super().__init__("summary")
        self._words, self._end = Span(""), Span("")

    def say(self, text: str, impact: Impact | None, *, is_error: bool) -> None:
        self._words = Span(printable(" ".join(text.split())), Ink.ERROR if is_error else Ink.PLAIN)
        self._end = Span(f"  {impact.words}", impact.ink) if impact else Span("")
        self._draw()

    def on_sheet_resized(self, event: Sheet.Resized) -> None:
        event.stop()
        self._draw()

    def _draw(self) -> None:
        text = shortened(self._words.text, max(self.size.width - 2 - len(self._end.text), 0))
        self.show(((Span(" "), self._words._replace(text=text), self._end),))

    def on_click(self) -> None:
        self.post_message(self.Clicked())
