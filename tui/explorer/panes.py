"""The calendar and the inspector together: moves go down to the navigator, and its scenes are painted."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from textual.app import ComposeResult
from textual.message import Message
from textual.widget import Widget

from dagwhen.tui.drawing.ink import Ink, wrapped
from dagwhen.tui.drawing.sheet import InspectorPane
from dagwhen.tui.explorer.calendar.page import Page
from dagwhen.tui.explorer.calendar.pane import CalendarPane
from dagwhen.tui.explorer.navigation import moves
from dagwhen.tui.explorer.navigation.navigator import Move, Navigator, Scene
from dagwhen.tui.explorer.state import Room, View

_SLOW = 0.15  # Seconds before a move shows as loading.


class ViewPanes(Widget):
    BLANK = True

    class Painted(Message):
        pass

    class Reached(Message):
        """The moves before a `peek` have been made."""

        def __init__(self, view: View, then: Callable[[View], object]) -> None:
            super().__init__()
            self.view = view
            self.then = then

    def __init__(self, beside: Widget) -> None:
        """`beside` shares the grid, since its place among the two depends on the screen's width."""
        super().__init__(beside, id="view")
        self.calendar, self.inspector = CalendarPane("calendar"), InspectorPane("inspector")
        self.view: View | None = None  # As last painted.
        self.row_name = "week"
        self.peeks = 0  # Those that are still to be answered.
        self._navigator = Navigator(self._scene_ready)
        self._started = False
        self._waiting_words = "", Ink.MUTED
        self._unanswered = 0
        self._answered_at = 0.0

    def compose(self) -> ComposeResult:
        yield self.calendar
        yield self.inspector

    def on_unmount(self) -> None:
        self._navigator.stop()

    @property
    def is_working(self) -> bool:
        return self._unanswered > 0

    @property
    def is_slow(self) -> bool:
        return self.is_working and time.monotonic() - self._answered_at > _SLOW

    def wait(self, words: str, ink: Ink) -> None:
        """What stands in for the calendar until there is a view."""
        self._waiting_words = words, ink
        if not self._started:
            self.calendar.show_page(Page("Calendar", ((), *wrapped(words, self.calendar.size.width - 2, ink))))
            self.inspector.show((), "Run")

    def start(self, view: View) -> None:
        self._started = True
        self._count_request()
        self._navigator.reset(view)

    def move(self, move: Move) -> None:
        self._count_request()
        self._navigator.move(move)

    def peek(self, then: Callable[[View], object]) -> None:
        def look(view: View) -> View:
            self.call_later(self._reached, view, then)
            return view

        if self._started:
            self.peeks += 1
            self.move(look)

    def _reached(self, view: View, then: Callable[[View], object]) -> None:
        self.peeks -= 1
        self.post_message(self.Reached(view, then))

    def _count_request(self) -> None:
        if not self._unanswered:
            self._answered_at = time.monotonic()
        self._unanswered += 1

    def _scene_ready(self, outcome: Scene | Exception | None, answered: int) -> None:
        with suppress(RuntimeError):  # The app has quit.
            self.call_later(self._paint, outcome, answered)

    def _paint(self, outcome: Scene | Exception | None, answered: int) -> None:
        self._unanswered -= answered
        self._answered_at = time.monotonic()
        if isinstance(outcome, Exception):
            raise outcome
        if outcome:
            self.view, self.row_name = outcome.view, outcome.row_name
            self.calendar.show_page(outcome.page)
            self.inspector.show(outcome.report.lines, outcome.report.title)
            self.post_message(self.Painted())

    def on_sheet_resized(self) -> None:
        self.wait(*self._waiting_words)
        self._count_request()
        width, height = self.inspector.size
        self._navigator.resize(Room(*self.calendar.size), Room(width - 1, height))  # Less its scroll bar.

    def on_calendar_pane_scrolled(self, event: CalendarPane.Scrolled) -> None:
        self.move(partial(moves.scroll, rows=event.rows))
