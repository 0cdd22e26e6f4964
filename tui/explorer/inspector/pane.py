"""The inspector widget. With focus, the arrow keys scroll it."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from dagwhen.tui.drawing.sheet import Sheet


class InspectorPane(Sheet):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "scroll_up"),
        Binding("down,j", "scroll_down"),
        Binding("pageup", "page_up"),
        Binding("pagedown", "page_down"),
    ]
