"""The calendar widget. It paints a page, and turns the mouse into messages."""

from textual import events
from textual.message import Message

from dagwhen.engine.times.instants import Instant
from dagwhen.tui.drawing.sheet import Sheet
from dagwhen.tui.explorer.calendar.page import Page


class CalendarPane(Sheet):
    class Clicked(Message):
        def __init__(self, span: tuple[Instant, Instant]) -> None:
            super().__init__()
            self.span = span  # The time that the cell covers.

    class Scrolled(Message):
        def __init__(self, rows: int) -> None:
            super().__init__()
            self.rows = rows

    _page = Page()

    def show_page(self, page: Page) -> None:
        self._page = page
        self.show(page.lines, page.title)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and (time := self._page.time_at(*offset)):
            self.post_message(self.Clicked(time))

    def on_mouse_scroll_down(self) -> None:
        self.post_message(self.Scrolled(1))

    def on_mouse_scroll_up(self) -> None:
        self.post_message(self.Scrolled(-1))
