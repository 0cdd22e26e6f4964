"""The board's widgets: the pane of rows, which handles the mouse, and the filter bar."""

from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.message import Message
from textual.widgets import Label

from dagwhen.engine.queries.overview import OverviewEntry
from dagwhen.engine.times.instants import Instant
from dagwhen.tui.board.header import EARLIER, LATER
from dagwhen.tui.board.layout import BoardPage
from dagwhen.tui.widgets.line_view import LineView
from dagwhen.tui.widgets.styled_text import text_of
from dagwhen.tui.widgets.text_box import TextBox

_ROWS_PER_WHEEL_STEP = 3


class RowsPane(LineView):
    class Clicked(Message):
        def __init__(self, entry: OverviewEntry | None, at: Instant | None, *, is_double: bool) -> None:
            super().__init__()
            self.is_double = is_double
            self.entry = entry  # None if the click was on the load strip or the ruler.
            self.at = at  # None if the click was on the row's labels.

    class Scrolled(Message):
        def __init__(self, top: int) -> None:
            super().__init__()
            self.top = top

    class Paged(Message):
        """Asks for the previous or next day, week or month."""

        def __init__(self, step: int) -> None:
            super().__init__()
            self.step = step

    _page: BoardPage | None = None

    def show_page(self, page: BoardPage, title: str) -> None:
        self._page = page
        self.show(page.lines, title)

    def on_click(self, event: events.Click) -> None:
        if (page := self._page) is None or (offset := event.get_content_offset(self)) is None:
            return
        x, row = offset.x, offset.y - page.body.start
        if offset.y == 0:
            near = text_of(page.lines[0])[max(x - 1, 0) : x + 2]
            if step := (LATER in near) - (EARLIER in near):
                self.post_message(self.Paged(step))
        elif offset.y in page.body and x == self.size.width - 1:
            self.post_message(self.Scrolled(page.last_top * row // max(len(page.body) - 1, 1)))
        elif row < len(page.entries):
            axis, column = page.context.axis, x - page.context.columns.left
            at = axis.edges[column] if 0 <= column < axis.width else None
            self.post_message(self.Clicked(page.entries[row] if row >= 0 else None, at, is_double=event.chain > 1))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, 1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, -1)

    def _wheel(self, event: events.MouseEvent, step: int) -> None:
        if event.shift:
            self.post_message(self.Paged(step))
        elif self._page:
            self.post_message(self.Scrolled(self._page.top + step * _ROWS_PER_WHEEL_STEP))


class FilterBar(Horizontal):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab,shift+tab", "screen.keep_filter")]

    def __init__(self, text: str) -> None:
        self.box = TextBox(text, "a name, tag, owner, schedule, file or finding code")
        super().__init__(Label("/"), self.box)
