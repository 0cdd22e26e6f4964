"""A widget that paints ready-made lines, and repaints only those that changed."""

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
        self._inks: dict[tuple[StyleName, StyleName | None], Style] = {}

    @property
    def text(self) -> str:
        return "\n".join(text_of(line).rstrip() for line in self._lines)

    def show(self, lines: tuple[StyledLine, ...], title: str | None = None) -> None:
        if title != self._title:
            self._title = title
            # Setting border_title would repaint every line, and not only the border's.
            self._border_title = None if title is None else Content(title)
            self.refresh(Region(0, 0, self.outer_size.width, 1).translate(-self.content_offset))
        before, self._lines = self._lines, lines
        top, (width, height) = self.scroll_offset.y, self.size
        # A new size lays the screen out again, so it is set only where there is something to scroll.
        self.virtual_size = Size(0, len(lines) if len(lines) > height else 0)
        pairs = zip_longest(before[top : top + height], lines[top : top + height])
        if changed := [Region(0, y, width, 1) for y, (old, new) in enumerate(pairs) if old != new]:
            self.refresh(*changed)

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._inks = {}

    def get_line_filters(self) -> Sequence[LineFilter]:
        # Every ink is a true colour already.
        return [each for each in super().get_line_filters() if not isinstance(each, ANSIToTruecolor)]

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        line = self._lines[y] if y < len(self._lines) else ()
        return Strip([Segment(text, self._style(ink, shade)) for text, ink, shade in line if text])

    def _style(self, ink: StyleName, shade: StyleName | None) -> Style:
        if (ink, shade) not in self._inks:
            self._inks[ink, shade] = resolve_style(self.visual_style, self.app.theme_variables, ink, shade).rich_style
        return self._inks[ink, shade]


class InspectorPane(LineView):
    """With focus, the arrow keys scroll it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "scroll_up"),
        Binding("down,j", "scroll_down"),
        Binding("pageup", "page_up"),
        Binding("pagedown", "page_down"),
    ]
