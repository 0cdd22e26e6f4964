"""The widgets of the form that edits a schedule. They show a draft and report what is typed."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, Static
from textual.widgets.input import Selection

from dagwhen.engine.errors import InputError
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.settings.fields import FieldGroup
from dagwhen.engine.settings.spec import SCHEDULE
from dagwhen.engine.text import printable
from dagwhen.tui.explorer.draft import Draft
from dagwhen.tui.explorer.form_layout import KIND, MORE, SIDE, FieldError, FormPage, FormRow, Paragraph, form_rows
from dagwhen.tui.widgets.line_view import LineView
from dagwhen.tui.widgets.text_box import CHOICE_STEPS, TextBox


class FieldEdited(Message):
    def __init__(self, key: str, text: str, typing: object = None) -> None:
        super().__init__()
        self.key, self.text = key, text
        self.typing = typing  # A token shared by all keystrokes in one visit to a field.


class ChoicesRequested(Message):
    def __init__(self, row: FormRow, typed: str = "") -> None:
        super().__init__()
        self.row, self.typed = row, typed


_ROW_STEPS = {"up": -1, "shift+tab": -1, "down": 1, "tab": 1}


class FieldEditor(TextBox):
    class Stepped(Message):
        def __init__(self, step: int) -> None:
            super().__init__()
            self.step = step

    class Done(Message):
        pass

    def __init__(self) -> None:
        super().__init__(select_on_focus=False)
        self.row = FormRow("", "", "", "")
        self._typing: object = None

    @property
    def enter_opens_list(self) -> bool:
        return self.row.key == MORE or (self.row.listing is not None and self._typing is None)

    def attach(self, row: FormRow, *, reset_text: bool) -> None:
        """Move to this row. Text that is being typed in the same row is overwritten only with `reset_text`."""
        moved, self.row = row.key != self.row.key, row
        self.placeholder = row.default
        self.set_class(row.choices is not None, "-choice")
        self.set_class(row.key == MORE, "-fold")
        if moved or reset_text or (self._typing is None and self.value != row.text):
            self._typing = None
            with self.prevent(Input.Changed):
                self.value = row.text
            self._select()

    def _select(self) -> None:
        """Select all the text, so that typing replaces it. The cursor goes first, to show a long value's start."""
        self.selection = Selection(len(self.value) if self.row.choices is None else 0, 0)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        if self.has_focus and (self._typing or event.value != self.row.text):
            self._typing = self._typing or object()
            self.post_message(FieldEdited(self.row.key, event.value, self._typing))

    def replace(self, text: str, start: int, end: int) -> None:
        row, is_whole = self.row, abs(end - start) == len(self.value)
        if row.choices is None and not (row.searched and text and is_whole):
            super().replace(text, start, end)
        elif text.strip() and row.listing:
            self.post_message(ChoicesRequested(row, text))

    def _cycle(self, step: int) -> None:
        if choices := self.row.choices:
            shown = list(choices)
            chosen = shown[(shown.index(self.row.text) + step) % len(shown) if self.row.text in shown else 0]
            self.post_message(FieldEdited(self.row.key, choices[chosen]))
        else:
            self.post_message(ChoicesRequested(self.row))

    def on_click(self) -> None:
        if self.row.choices is not None:
            self.post_message(ChoicesRequested(self.row))

    def on_key(self, event: events.Key) -> None:
        if event.key in _ROW_STEPS:
            self.post_message(self.Stepped(_ROW_STEPS[event.key]))
        elif event.key in CHOICE_STEPS and self.row.choices is not None:
            self._cycle(CHOICE_STEPS[event.key])
        elif event.key == "enter" and self.enter_opens_list:
            self.post_message(ChoicesRequested(self.row))
        elif event.key in ("enter", "escape"):
            self.post_message(self.Done())
        else:
            return
        event.stop()
        event.prevent_default()


class FieldHelp(Static):
    """On a narrow screen, the current field's help goes here, where it has the full width."""

    def show(self, text: str) -> None:
        self.set_class(bool(text), "-shown")
        without_flag = text.partition(" (--")[0]
        self.update(Content(text if len(text) <= self.screen.size.width else without_flag))


class FormContent(NamedTuple):
    draft: Draft
    title: str = ""
    prediction: Prediction | None = None  # That of the last valid draft.
    side: str | None = None
    error: InputError | None = None
    about: Sequence[Paragraph] = ()
    measured: str = ""  # How long a run takes in the history, which is the default for Takes.


class FormPane(Widget, can_focus=True):
    class Moved(Message):
        """The form has opened or closed, or its editor has moved to another row."""

    def __init__(self, content: FormContent) -> None:
        self.lines_view = LineView("fields")
        super().__init__(self.lines_view, id="form")
        self.lines_view.can_focus = False
        self.editor: FieldEditor | None = None  # One editor moves between the rows. It is created on first use.
        self.is_open = False
        self.rows: list[FormRow] = []
        self._content = content
        self._key = ""
        self._show_all = False
        self._keys_by_line: list[str | None] = []
        self._preferred_height = 0
        self._list_rows()

    @property
    def enter_opens_list(self) -> bool:
        return self.editor is not None and self.editor.enter_opens_list

    @property
    def field_help(self) -> str:
        return self.editor.row.help if self.editor and self.is_open else ""

    def show(self, content: FormContent, *, refill: bool = False) -> None:
        """With `refill`, text that is being typed is overwritten too."""
        if content.title != self._content.title:
            self.border_title = Content(printable(content.title))
        self._content = content
        self._list_rows()
        self._draw(reset_text=refill)

    def edit(self, key: str | None = None) -> None:
        """Open the editor on this row. The default is the row with an error, or else the schedule's main field."""
        if self.editor is None:
            self.editor, self.can_focus = FieldEditor(), False
            self.mount(self.editor)
        self._key = key or self._error_key or (SIDE if self._content.side else self._main_key)
        self.is_open = True
        self._list_rows()
        self.editor.focus(scroll_visible=False)
        self._draw(reset_text=True)
        self.post_message(self.Moved())

    def close(self) -> None:
        if self.is_open:
            self.is_open, self._key = False, ""
            self._draw()
            self.post_message(self.Moved())

    @property
    def _main_key(self) -> str:
        others = [row for row in self.rows if row.key not in (SIDE, KIND, MORE)]
        return next((row.key for row in others if row.text and row.group is FieldGroup.WHEN), others[0].key)

    @property
    def _error_key(self) -> str | None:
        if (error := self._content.error) is None:
            return None
        known = any(row.key == error.key for row in self.rows)
        return error.key if known else self._main_key if error.key == SCHEDULE else KIND

    def _page(self) -> FormPage:
        error = FieldError(key, str(self._content.error)) if (key := self._error_key) else None
        return FormPage(
            self.rows,
            self._key if self.is_open else None,
            error,
            self._content.about,
            not self.screen.has_class("-narrow"),
        )

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        """When it shares a column with the inspector, the form takes only the height that it needs."""
        return self._page().preferred_height(width)

    def _list_rows(self) -> None:
        draft, _, prediction, side, error, _, measured = self._content
        kept = {self._key, error.key or "" if error else ""}
        self.rows = form_rows(draft, prediction, side, show_all=self._show_all, kept=kept, measured=measured)

    def _draw(self, *, reset_text: bool = False) -> None:
        current = next((row for row in self.rows if row.key == self._key), self.rows[0])
        self._key = current.key
        if self.editor and self.is_open:
            self.editor.attach(current, reset_text=reset_text)
        if not self.lines_view.is_mounted or not self.lines_view.size:
            return
        page, (width, height) = self._page(), self.lines_view.size
        if (wanted := page.preferred_height(width)) != self._preferred_height:
            self.refresh(layout=self._preferred_height > 0)
            self._preferred_height = wanted
        lines = page.lines(width, height)
        self._keys_by_line = [key for key, _ in lines]
        self.lines_view.show(tuple(line for _, line in lines))
        if self.editor and self.is_open:
            y = self._keys_by_line.index(current.key) if current.key in self._keys_by_line else 0
            if self.editor.styles.offset.y.value != y:
                self.editor.styles.offset = (0, y)

    def _step(self, step: int) -> None:
        keys = [row.key for row in self.rows]
        self.edit(keys[(keys.index(self._key) + step) % len(keys)])

    def on_field_editor_stepped(self, event: FieldEditor.Stepped) -> None:
        self._step(event.step)

    def on_choices_requested(self, event: ChoicesRequested) -> None:
        if event.row.key == MORE:
            event.stop()
            self._show_all = not self._show_all
            self._list_rows()
            self._draw()

    def on_line_view_resized(self, event: LineView.Resized) -> None:
        event.stop()
        self._draw()

    def focus_on_click(self) -> bool:
        return False  # Focusing would open the form, and move the rows before the click is handled.

    def on_descendant_focus(self) -> None:
        if not self.is_open:
            self.edit()

    def on_focus(self) -> None:
        self.edit()

    def on_click(self, event: events.Click) -> None:
        y = event.screen_y - self.lines_view.region.y
        if event.widget is self.lines_view:
            key, was_open = self._keys_by_line[y] if y < len(self._keys_by_line) else None, self.is_open
            if key or not was_open:
                self.edit(key)
            if row := next((row for row in self.rows if row.key == key and row.choices is not None), None):
                self.post_message(ChoicesRequested(row))

    def on_mouse_scroll_down(self) -> None:
        if self.is_open and self._key != self.rows[-1].key:
            self._step(1)

    def on_mouse_scroll_up(self) -> None:
        if self.is_open and self._key != self.rows[0].key:
            self._step(-1)
