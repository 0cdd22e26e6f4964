"""The form's one editor, which moves from row to row. A widget for each row would double start-up time."""

import asyncio
from collections.abc import Callable, Iterable

from textual import events
from textual.suggester import Suggester

from dagwhen.engine.settings.kinds import FIELDS
from dagwhen.tui.drawing.text_box import TextBox
from dagwhen.tui.explorer.form.rows import Row
from dagwhen.tui.explorer.keys import CHOICE_STEPS

_ROW_STEPS = {"up": -1, "shift+tab": -1, "down": 1, "tab": 1}


class _Names(Suggester):
    def __init__(self, names: Callable[[], Iterable[str]]) -> None:
        super().__init__(case_sensitive=False)
        self._names = names

    async def get_suggestion(self, value: str) -> str | None:
        names = await asyncio.to_thread(self._names)  # The first list of exchanges needs pandas.
        if any(name.casefold() == value for name in names):
            return None
        return next((name for name in names if name.casefold().startswith(value)), None)


class Editor(TextBox):
    def __init__(self, edited: Callable[[str, str], None], stepped: Callable[[int], None]) -> None:
        """Called directly, not by message, so that fast typing cannot land in the wrong row."""
        self.row: Row | None = None
        super().__init__()
        self._edited, self._stepped = edited, stepped

    def take(self, row: Row, *, refill: bool) -> None:
        """Sit on this row. What is being typed in it is replaced only with `refill`."""
        moved, self.row = self.row is None or self.row.key != row.key, None
        if moved:
            names = FIELDS[row.key].suggest if row.key in FIELDS else None
            self.suggester = _Names(names) if names else None
        if (moved or refill or row.options) and self.value != row.text:
            self.value = row.text
        if moved or row.options:
            self.cursor_position = len(row.text) if self.has_focus else 0
        self.placeholder = row.default
        self.set_class(bool(row.options), "-choice")
        self.row = row

    def watch_value(self, text: str) -> None:
        if self.row and not self.row.options:
            self._edited(self.row.key, text)

    def replace(self, text: str, start: int, end: int) -> None:
        if not (self.row and self.row.options):
            super().replace(text, start, end)

    def cycle(self, step: int) -> None:
        if self.row and self.row.options:
            shown = list(self.row.options)
            chosen = shown[(shown.index(self.row.text) + step) % len(shown) if self.row.text in shown else 0]
            self._edited(self.row.key, self.row.options[chosen])

    def on_focus(self) -> None:
        self.cursor_position = len(self.value)

    def on_blur(self) -> None:
        self.cursor_position = 0  # So that a long value shows its start.

    def on_click(self) -> None:
        self.cycle(1)

    async def on_key(self, event: events.Key) -> None:
        if event.key in _ROW_STEPS:
            self._stepped(_ROW_STEPS[event.key])
        elif event.key in CHOICE_STEPS and self.row and self.row.options:
            self.cycle(CHOICE_STEPS[event.key])
        elif event.key in ("enter", "escape"):
            self.call_later(self.run_action, "app.leave_form")
        else:
            return
        event.stop()
        event.prevent_default()
