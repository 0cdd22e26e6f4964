"""The calendar widget. It paints a page, and turns the mouse into messages."""

from dataclasses import dataclass

from textual import events
from textual.message import Message

from dagwhen.engine.times.instants import Instant
from dagwhen.tui.drawing.sheet import Sheet
from dagwhen.tui.explorer.calendar.page import Page


class CalendarPane(Sheet):
    @dataclass
    class Clicked(Message):
        span: tuple[Instant, Instant]  # The time that the cell covers.

    @dataclass
    class Scrolled(Message):
        rows: int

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
