"""A screen's keys and glyphs."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from dagwhen.tui.dialogs.dialog import Dialog


class Help(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,q", "dismiss")]

    def __init__(self, sections: Mapping[str, Iterable[tuple[str, str]]]) -> None:
        super().__init__("Help", "↑ ↓ scroll · Esc closes", "-large")
        self._sections = {title: list(rows) for title, rows in sections.items()}

    def body(self) -> Iterable[Widget]:
        width = max(len(shown) for rows in self._sections.values() for shown, _ in rows) + 2
        lines = []
        for title, rows in self._sections.items():
            lines += [Content.styled(title, "bold")]
            lines += [Content.assemble((shown.ljust(width), "bold $text-accent"), words) for shown, words in rows]
            lines.append(Content())
        yield VerticalScroll(Static(Content("\n").join(lines[:-1])))
