"""A scrollable widget that shows lines of styled text, and repaints only the lines that change."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.filter import ANSIToTruecolor, LineFilter
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from dagwhen.tui.widgets.styled_text import StyledLine, StyleName, text_of
from dagwhen.tui.widgets.themes import resolve_style


class LineView(ScrollView, can_focus=True, inherit_bindings=False):
    ALLOW_SELECT = False

    class Resized(Message):
        pass

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._title: str | None = None
        self._lines: tuple[StyledLine, ...] = ()
        self._style_cache: dict[tuple[StyleName, StyleName | None], Style] = {}

    @property
    def text(self) -> str:
        return "\n".join(text_of(line).rstrip() for line in self._lines)

    @property
    def visible_text(self) -> str:
        top = self.scroll_offset.y
        return "\n".join(map(text_of, self._lines[top : top + self.size.height]))

    def show(self, lines: tuple[StyledLine, ...], title: str | None = None) -> None:
        if title != self._title:
            self._title = title
            self.border_title = None if title is None else Content(title)
        before, self._lines = self._lines, lines
        top, (width, height) = self.scroll_offset.y, self.size
        # Changing the virtual size triggers a layout, so keep it constant unless the lines need scrolling.
        self.virtual_size = Size(0, len(lines) if len(lines) > height else 0)
        pairs = zip_longest(before[top : top + height], lines[top : top + height])
        if changed := [Region(0, y, width, 1) for y, (old, new) in enumerate(pairs) if old != new]:
            self.refresh(*changed)

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._style_cache = {}

    def get_line_filters(self) -> Sequence[LineFilter]:
        # All our styles use true colours, so there is nothing to convert.
        return [each for each in super().get_line_filters() if not isinstance(each, ANSIToTruecolor)]

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        line = self._lines[y] if y < len(self._lines) else ()
        return Strip([Segment(text, self._style(style, shade)) for text, style, shade in line if text])

    def _style(self, style: StyleName, shade: StyleName | None) -> Style:
        if (style, shade) not in self._style_cache:
            self._style_cache[style, shade] = resolve_style(
                self.visual_style, self.app.theme_variables, style, shade
            ).rich_style
        return self._style_cache[style, shade]


class InspectorPane(LineView):
    """The arrow keys scroll it while it has the focus."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "scroll_up"),
        Binding("down,j", "scroll_down"),
        Binding("pageup", "page_up"),
        Binding("pagedown", "page_down"),
    ]
