"""The board's widgets. They paint what they are given, and turn the mouse and typing into messages."""

from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.message import Message
from textual.widgets import Label

from dagwhen.engine.answers.overview.entry import Entry
from dagwhen.engine.times.instants import Instant
from dagwhen.tui.board.heading import EARLIER, LATER
from dagwhen.tui.board.layout import Page
from dagwhen.tui.dialogs.text_box import TextBox
from dagwhen.tui.drawing.ink import text_of
from dagwhen.tui.drawing.sheet import Sheet

_ROWS_A_NOTCH = 3


class RowsPane(Sheet):
    class Clicked(Message):
        def __init__(self, entry: Entry, at: Instant | None, *, twice: bool) -> None:
            super().__init__()
            self.entry, self.twice = entry, twice
            self.at = at  # None on its labels.

    class Scrolled(Message):
        def __init__(self, top: int) -> None:
            super().__init__()
            self.top = top

    class Turned(Message):
        """To an earlier or a later day, week or month."""

        def __init__(self, step: int) -> None:
            super().__init__()
            self.step = step

    _page: Page | None = None

    def show_page(self, page: Page, title: str) -> None:
        self._page = page
        self.show(page.lines, title)

    def on_click(self, event: events.Click) -> None:
        if (page := self._page) is None or (offset := event.get_content_offset(self)) is None:
            return
        x, row = offset.x, offset.y - page.body.start
        if offset.y == 0:
            near = text_of(page.lines[0])[max(x - 1, 0) : x + 2]
            if step := (LATER in near) - (EARLIER in near):
                self.post_message(self.Turned(step))
        elif offset.y in page.body and x == self.size.width - 1:
            self.post_message(self.Scrolled(page.last_top * row // max(len(page.body) - 1, 1)))
        elif 0 <= row < len(page.entries) and (entry := page.entries[row]):
            axis, column = page.frame.axis, x - page.frame.columns.left
            at = axis.edges[column] if 0 <= column < axis.width else None
            self.post_message(self.Clicked(entry, at, twice=event.chain > 1))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, 1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, -1)

    def _wheel(self, event: events.MouseEvent, step: int) -> None:
        if event.shift:
            self.post_message(self.Turned(step))
        elif self._page:
            self.post_message(self.Scrolled(self._page.top + step * _ROWS_A_NOTCH))


class FilterBar(Horizontal):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab,shift+tab", "screen.keep_filter")]

    def __init__(self, text: str) -> None:
        self.box = TextBox(text, "part of a name; or a schedule, a file or a finding's code")
        super().__init__(Label("/"), self.box)
