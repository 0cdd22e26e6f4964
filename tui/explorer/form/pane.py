"""The schedule's form. It shows a draft, and says what was typed; it decides nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content

from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.settings.source import SCHEDULE, Source
from dagwhen.engine.text import printable
from dagwhen.tui.drawing.sheet import Sheet
from dagwhen.tui.explorer.form.draft import Draft
from dagwhen.tui.explorer.form.editor import Editor
from dagwhen.tui.explorer.form.page import Fault, Paragraph, lay_out_form
from dagwhen.tui.explorer.form.rows import FOLD, KIND, LANE, FormRow, rows_of


class Filling(NamedTuple):
    draft: Draft
    title: str = ""
    forecast: Forecast | None = None  # The last good one.
    lane: str | None = None
    error: InputError | None = None
    about: Sequence[Paragraph] = ()


class FormPane(Container):
    def __init__(self) -> None:
        super().__init__(id="form")
        self.sheet, self.editor = Sheet("fields"), Editor()
        self.sheet.can_focus = False
        self.rows: list[FormRow] = []
        self._filling = Filling(Draft.of(Source()))
        self._key = ""
        self._unfolded = False
        self._keys_by_line: list[str | None] = []

    def compose(self) -> ComposeResult:
        yield self.sheet
        yield self.editor

    def show(self, filling: Filling, *, refill: bool = False) -> None:
        """With `refill`, what is being typed gives way too."""
        if filling.title != self._filling.title:
            self.border_title = Content(printable(filling.title))
        self._filling = filling
        self._draw(afresh=refill)

    def edit(self, key: str | None = None) -> None:
        """Put the editor on this row; by default on the one in error, or else the first that matters."""
        self._key = key or self._faulty_key or (LANE if self._filling.lane else self._main_key)
        self.add_class("-open")
        self.editor.focus(scroll_visible=False)
        self._draw(afresh=True)

    @property
    def _main_key(self) -> str:
        return next((row.key for row in self.rows if row.key not in (LANE, KIND)), KIND)

    @property
    def _faulty_key(self) -> str | None:
        if (error := self._filling.error) is None:
            return None
        known = any(row.key == error.key for row in self.rows)
        return error.key if known else self._main_key if error.key == SCHEDULE else KIND

    def _draw(self, *, afresh: bool = False) -> None:
        draft, _, forecast, lane, error, about = self._filling
        kept = {self._key, error.key or "" if error else ""}
        self.rows = rows_of(draft, forecast, lane, unfolded=self._unfolded, kept=kept)
        if not self.sheet.is_mounted:
            return
        current = next((row for row in self.rows if row.key == self._key), self.rows[0])
        self._key, is_open = current.key, self.has_class("-open")
        fault = Fault(key, str(error)) if (key := self._faulty_key) else None
        lines = lay_out_form(self.rows, current if is_open else None, fault, about, self.sheet.size)
        self._keys_by_line = [key for key, _ in lines]
        self.sheet.show(tuple(line for _, line in lines))
        if is_open:
            y = self._keys_by_line.index(current.key) if current.key in self._keys_by_line else 0
            if self.editor.styles.offset.y.value != y:
                self.editor.styles.offset = (0, y)
            self.editor.set_class(current.key == FOLD, "-fold")
            self.editor.take(current, afresh=afresh)

    def close(self) -> None:
        if self.has_class("-open"):
            self.remove_class("-open")
            self._draw()

    def on_editor_stepped(self, event: Editor.Stepped) -> None:
        keys = [row.key for row in self.rows]
        self.edit(keys[(keys.index(self._key) + event.step) % len(keys)])

    def on_editor_opened(self, event: Editor.Opened) -> None:
        if event.row.key == FOLD:
            event.stop()
            self._unfolded = not self._unfolded
            self._draw()

    def on_sheet_resized(self, event: Sheet.Resized) -> None:
        event.stop()
        self._draw()

    def on_descendant_focus(self) -> None:
        if not self.has_class("-open"):
            self.edit()

    def on_click(self, event: events.Click) -> None:
        y = event.screen_y - self.sheet.region.y
        if event.widget is self.sheet and y < len(self._keys_by_line) and (key := self._keys_by_line[y]):
            self.edit(key)
            self.editor.on_click()

    def on_mouse_scroll_down(self) -> None:
        self._roll(1)

    def on_mouse_scroll_up(self) -> None:
        self._roll(-1)

    def _roll(self, step: int) -> None:
        keys = [row.key for row in self.rows]
        if self.has_class("-open") and 0 <= (at := keys.index(self._key) + step) < len(keys):
            self.edit(keys[at])
