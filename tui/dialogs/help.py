"""The keys and the glyphs."""

from collections.abc import Iterable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from dagwhen.tui.dialogs.dialog import Dialog
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.explorer.keys import KEYS, Mode

_GLYPHS = (
    (f"{glyphs.WINDOW * 3}{glyphs.RUN}", "The window that a run reads, and the moment it is created"),
    (f"{glyphs.HOLIDAY * 2} {glyphs.WEEKEND * 2}", "A window stretched by a holiday, by a weekend"),
    (f"{glyphs.MISSED_WINDOW * 3}{glyphs.MISSED_RUN}", "A run that exists only if the DAG was already on"),
    (f"{glyphs.RUNS} {glyphs.DENSITY[::3]}", "Several runs in one cell; the taller, the more often"),
    (f"{glyphs.LOGICAL_DATE}──╯", "The selected run's window, and its logical date"),
    (f"{glyphs.GAP * 3} {glyphs.STALL}", "Time that no run reads; the last run before Airflow stops"),
    (f"{glyphs.CLOSED} {glyphs.EARLY} {glyphs.UNKNOWN}", "A day that is closed, closes early, or has no data"),
    (f"{glyphs.NOW} {glyphs.MANUAL} {glyphs.ASKED}", "Now, a manual trigger, the instant you asked about"),
)


class Help(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,q", "dismiss")]

    def __init__(self) -> None:
        super().__init__("Help", "↑ ↓ scroll · Esc closes", "-large")

    def body(self) -> Iterable[Widget]:
        sections = {
            "Keys": [(key.shown, key.help) for key in KEYS if key.mode & Mode.RUNS],
            "In manual mode": [(key.shown, key.help) for key in KEYS if key.mode is Mode.MANUAL],
            "In the form": [(key.shown, key.help) for key in KEYS if key.mode is Mode.FORM],
            "On the calendar": list(_GLYPHS),
        }
        lines = []
        for title, rows in sections.items():
            lines += [Content.styled(title, "bold")]
            lines += [Content.assemble((shown.ljust(11), "bold $text-accent"), words) for shown, words in rows]
            lines.append(Content())
        yield VerticalScroll(Static(Content("\n").join(lines[:-1])))
