"""The explorer's calendar, inspector and summary widgets, and the thread that lays out their contents."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.message import Message
from textual.widget import Widget

from dagwhen.engine.errors import Cancelled, InputError
from dagwhen.engine.text import printable
from dagwhen.engine.times.instants import Instant
from dagwhen.tui.explorer import moves
from dagwhen.tui.explorer.calendar.page import CalendarPage, lay_out, layout_for
from dagwhen.tui.explorer.edit_impact import EditImpact
from dagwhen.tui.explorer.inspector import InspectorText, error_text, inspector_text
from dagwhen.tui.explorer.view import ExplorerView, PaneSize
from dagwhen.tui.widgets.line_view import InspectorPane, LineView
from dagwhen.tui.widgets.styled_text import StyleName, TextSpan, shortened, wrapped

Move = Callable[[ExplorerView], ExplorerView]


class RenderedView(NamedTuple):
    view: ExplorerView
    page: CalendarPage
    report: InspectorText
    row_name: str = "row"
    templates: InspectorText | None = None


def render_view(view: ExplorerView) -> RenderedView:
    try:
        page = lay_out(view)
        shown, row_name = replace(view, top=page.top), layout_for(view).row_name
        return RenderedView(shown, page, inspector_text(view), row_name, _templates(view))
    except InputError as error:
        return RenderedView(view, CalendarPage(), error_text(view, str(error)))


def _templates(view: ExplorerView) -> InspectorText | None:
    if not view.templates_size.width:
        return None
    from dagwhen.tui.explorer.templates_text import templates_text  # The first frame does not need it.

    return templates_text(view)


class LayoutThread:
    """Applies moves in order, off the UI thread. Moves that queue up behind a slow one are rendered together."""

    def __init__(self, deliver: Callable[[RenderedView | Exception | None, int], None]) -> None:
        """`deliver` is called on the layout thread with the result, and the number of requests that it covers."""
        self._deliver = deliver
        self._requests: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._view: ExplorerView | None = None
        self._sizes = PaneSize(), PaneSize(), PaneSize()
        threading.Thread(target=self._run, name="navigator", daemon=True).start()

    def move(self, move: Move) -> None:
        def apply() -> None:
            if self._view:
                try:
                    self._view = move(self._view)
                except InputError as error:
                    self._view = replace(self._view, notice=str(error))

        self._requests.put(apply)

    def reset(self, view: ExplorerView) -> None:
        def apply() -> None:
            self._view = view

        self._requests.put(apply)

    def resize(self, calendar: PaneSize, inspector: PaneSize, templates: PaneSize) -> None:
        def apply() -> None:
            self._sizes = calendar, inspector, templates

        self._requests.put(apply)

    def stop(self) -> None:
        self._requests.put(None)

    def _run(self) -> None:
        while True:
            batch = [self._requests.get()]
            while not self._requests.empty():
                batch.append(self._requests.get())
            if None in batch:
                return
            try:
                self._deliver(self._process(list(filter(None, batch))), len(batch))
            except Exception as error:
                self._deliver(error, len(batch))

    def _process(self, requests: list[Callable[[], None]]) -> RenderedView | None:
        for request in requests:
            try:
                request()
            except Cancelled:
                continue  # The schedule has been replaced, and a later request carries the new one.
            if self._view:
                calendar, inspector, templates = self._sizes
                self._view = replace(
                    self._view, calendar_size=calendar, inspector_size=inspector, templates_size=templates
                )
        if self._view is None or not self._sizes[0].width:
            return None
        try:
            rendered = render_view(self._view)
        except Cancelled:
            return None
        self._view = rendered.view
        return rendered


class CalendarPane(LineView):
    class Clicked(Message):
        def __init__(self, span: tuple[Instant, Instant]) -> None:
            super().__init__()
            self.span = span  # The time range that the cell covers.

    class Scrolled(Message):
        def __init__(self, rows: int) -> None:
            super().__init__()
            self.rows = rows

    _page = CalendarPage()

    def show_page(self, page: CalendarPage) -> None:
        self._page = page
        self.show(page.lines, page.title)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and (time := self._page.time_at(*offset)):
            self.post_message(self.Clicked(time))

    def on_mouse_scroll_down(self) -> None:
        self.post_message(self.Scrolled(1))

    def on_mouse_scroll_up(self) -> None:
        self.post_message(self.Scrolled(-1))


_SLOW = 0.15  # Seconds before the footer says "Loading".


class ViewPanes(Widget):
    BLANK = True

    class Painted(Message):
        pass

    class MovesApplied(Message):
        """All the moves requested before a call to `after_moves` have been applied."""

        def __init__(self, view: ExplorerView, then: Callable[[ExplorerView], object]) -> None:
            super().__init__()
            self.view = view
            self.then = then

    def __init__(self, beside: Widget) -> None:
        """`beside` is the form. It shares this widget's grid, because its position depends on the screen's width."""
        super().__init__(beside, id="view")
        self.calendar, self.inspector = CalendarPane("calendar"), InspectorPane("inspector")
        self.templates = InspectorPane("templates")
        self.view: ExplorerView | None = None  # The view that was last painted.
        self.row_name = "week"
        self.pending_callbacks = 0  # Calls to `after_moves` that are still waiting.
        self._layout_thread = LayoutThread(self._on_rendered)
        self._started = False
        self._placeholder = "", StyleName.MUTED
        self._pending_requests = 0
        self._last_progress = 0.0

    def compose(self) -> ComposeResult:
        yield self.calendar
        yield self.inspector
        yield self.templates

    def on_unmount(self) -> None:
        self._layout_thread.stop()

    @property
    def is_working(self) -> bool:
        return self._pending_requests > 0

    @property
    def is_slow(self) -> bool:
        return self.is_working and time.monotonic() - self._last_progress > _SLOW

    def show_placeholder(self, words: str, style: StyleName) -> None:
        """Show a message in the calendar pane until the first view is ready."""
        self._placeholder = words, style
        if not self._started:
            self.calendar.show_page(
                CalendarPage("Calendar", ((), *wrapped(words, self.calendar.size.width - 2, style)))
            )
            self.inspector.show((), "Run")

    def start(self, view: ExplorerView) -> None:
        self._started = True
        self._count_request()
        self._layout_thread.reset(view)

    def move(self, move: Move) -> None:
        self._count_request()
        self._layout_thread.move(move)

    def after_moves(self, then: Callable[[ExplorerView], object]) -> None:
        def bar_options(view: ExplorerView) -> ExplorerView:
            self.call_later(self._post_moves_applied, view, then)
            return view

        if self._started:
            self.pending_callbacks += 1
            self.move(bar_options)

    def _post_moves_applied(self, view: ExplorerView, then: Callable[[ExplorerView], object]) -> None:
        self.pending_callbacks -= 1
        self.post_message(self.MovesApplied(view, then))

    def _count_request(self) -> None:
        if not self._pending_requests:
            self._last_progress = time.monotonic()
        self._pending_requests += 1

    def _on_rendered(self, outcome: RenderedView | Exception | None, answered: int) -> None:
        with suppress(RuntimeError):  # The app has quit.
            self.call_later(self._paint, outcome, answered)

    def _paint(self, outcome: RenderedView | Exception | None, answered: int) -> None:
        self._pending_requests -= answered
        self._last_progress = time.monotonic()
        if isinstance(outcome, Exception):
            raise outcome
        if outcome:
            self.view, self.row_name = outcome.view, outcome.row_name
            self.calendar.show_page(outcome.page)
            self.inspector.show(outcome.report.lines, outcome.report.title)
            if outcome.templates:
                self.templates.show(outcome.templates.lines, outcome.templates.title)
            self.post_message(self.Painted())

    def toggle_templates(self) -> None:
        """The templates pane takes the inspector's place, and more room."""
        if self.templates.has_focus or self.inspector.has_focus:
            self.calendar.focus()
        self.toggle_class("-templates")
        self.call_after_refresh(self.on_line_view_resized)  # A pane that is hidden reports no new size.

    def on_line_view_resized(self) -> None:
        self.show_placeholder(*self._placeholder)
        self._count_request()
        # Each leaves a column for the scroll bar.
        inspector, templates = (
            PaneSize(max(each.size.width - 1, 0), each.size.height) for each in (self.inspector, self.templates)
        )
        self._layout_thread.resize(
            PaneSize(*self.calendar.size), inspector, templates if self.has_class("-templates") else PaneSize()
        )

    def on_calendar_pane_scrolled(self, event: CalendarPane.Scrolled) -> None:
        self.move(partial(moves.scroll, rows=event.rows))


class SummaryLine(LineView, can_focus=False):
    class Clicked(Message):
        pass

    def __init__(self) -> None:
        super().__init__("summary")
        self._words, self._end = TextSpan(""), TextSpan("")

    def show_message(self, text: str, impact: EditImpact | None, *, is_error: bool) -> None:
        self._words = TextSpan(printable(" ".join(text.split())), StyleName.ERROR if is_error else StyleName.PLAIN)
        self._end = TextSpan(f"  {impact.words}", impact.style) if impact else TextSpan("")
        self._draw()

    def on_line_view_resized(self, event: LineView.Resized) -> None:
        event.stop()
        self._draw()

    def _draw(self) -> None:
        text = shortened(self._words.text, max(self.size.width - 2 - len(self._end.text), 0))
        self.show(((TextSpan(" "), self._words._replace(text=text), self._end),))

    def on_click(self) -> None:
        self.post_message(self.Clicked())
