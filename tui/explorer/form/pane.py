"""The timetable form. It shows a draft, and says what was typed; it decides nothing."""

from collections.abc import Callable

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content

from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.settings.source import SCHEDULE
from dagwhen.engine.text import counted, printable
from dagwhen.tui.drawing.ink import Ink, Line, Span, wrapped
from dagwhen.tui.drawing.sheet import Sheet
from dagwhen.tui.explorer.form.draft import Draft
from dagwhen.tui.explorer.form.editor import Editor
from dagwhen.tui.explorer.form.rows import KIND, LANE, Row, rows_of

_LABEL_WIDTH = 9
_LINES_KEPT_BELOW = 4  # Room under the row being edited, for its error.


class FormPane(Container):
    def __init__(self, edited: Callable[[str, str], None]) -> None:
        super().__init__(id="form")
        self.border_title = "Timetable"
        self.sheet, self.editor = Sheet("fields"), Editor(edited, self._step)
        self.sheet.can_focus = False
        self.rows: list[Row] = []
        self._key = ""
        self._about: list[str] = []
        self._error: InputError | None = None
        self._keys_by_line: list[str | None] = []

    def compose(self) -> ComposeResult:
        yield self.sheet
        yield self.editor

    def show(self, draft: Draft, forecast: Forecast | None, lane: str | None, *, refill: bool) -> None:
        self.rows = rows_of(draft, forecast, lane)
        self._about = [forecast.description if forecast else printable(draft.opened.place)]
        if forecast and forecast.assumptions:
            self._about.append(f"It rests on {counted(len(forecast.assumptions), 'assumption')}: see the inspector.")
        if (title := draft.title) != self.border_title:
            self.border_title = Content(title)
        self._draw(refill=refill)

    def show_error(self, error: InputError | None) -> None:
        self._error = error
        self._draw()

    def edit(self, key: str | None = None) -> None:
        """Put the editor on this row; by default on the one in error, or else the first that matters."""
        self._key = key or self._faulty_key or (LANE if self.rows and self.rows[0].key == LANE else self._main_key)
        self._draw()
        self.screen.set_focus(self.editor)

    @property
    def _main_key(self) -> str:
        return next((row.key for row in self.rows if row.key not in (LANE, KIND)), KIND)

    @property
    def _faulty_key(self) -> str | None:
        if self._error is None:
            return None
        known = any(row.key == self._error.key for row in self.rows)
        return self._error.key if known else self._main_key if self._error.key == SCHEDULE else KIND

    def _step(self, step: int) -> None:
        keys = [row.key for row in self.rows]
        if 0 <= (at := keys.index(self._key) + step if keys else -1) < len(keys):
            self.edit(keys[at])
        else:
            self.call_later(self.run_action, "app.leave_form")

    def _draw(self, *, refill: bool = False) -> None:
        if not self.rows or not self.sheet.is_mounted:
            return
        current = next((row for row in self.rows if row.key == self._key), None) or self.rows[0]
        self._key, (width, height), focused = current.key, self.sheet.size, self.editor.has_focus
        keyed: list[tuple[str | None, Line]] = []
        for row in self.rows:
            faulty = row.key == self._faulty_key
            ink = Ink.ERROR if faulty else Ink.MANUAL if focused and row is current else Ink.MUTED
            value = Span(row.text) if row.text else Span(row.default, Ink.FAINT)
            keyed.append((row.key, (Span(row.label.ljust(_LABEL_WIDTH), ink), value)))
            for text in f"✖ {self._error}".splitlines() if faulty else ():
                keyed += [(None, line) for line in wrapped(printable(text), width, Ink.ERROR)]
        paragraphs = [(text, Ink.PLAIN) for text in self._about] + [(current.hint, Ink.MUTED)] * focused
        keyed += [(None, line) for text, ink in paragraphs for line in ((), *wrapped(text, width, ink))]

        y = next(at for at, (key, _) in enumerate(keyed) if key == current.key)
        top = min(max(y + 1 + _LINES_KEPT_BELOW - height, 0), y) if height else 0
        self._keys_by_line = [key for key, _ in keyed[top:]]
        self.sheet.show(tuple(line for _, line in keyed[top : top + height]))
        if self.editor.styles.offset.y.value != y - top:
            self.editor.styles.offset = (0, y - top)
        self.editor.take(current, refill=refill)

    def on_sheet_resized(self, event: Sheet.Resized) -> None:
        event.stop()
        self._draw()

    def on_descendant_focus(self) -> None:
        self._draw()

    def on_descendant_blur(self) -> None:
        self._draw()

    def on_click(self, event: events.Click) -> None:
        y = event.screen_y - self.sheet.region.y
        if event.widget is self.sheet and y < len(self._keys_by_line) and (key := self._keys_by_line[y]):
            self.edit(key)
