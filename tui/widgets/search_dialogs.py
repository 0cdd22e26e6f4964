"""Dialogs with a list that is filtered as you type: one to choose a value, and one to open a file."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import repeat
from pathlib import Path
from typing import ClassVar, Generic, NamedTuple, TypeVar

from rich.cells import cell_len
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widget import Widget
from textual.widgets import OptionList

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import user_path
from dagwhen.engine.project.discovery import DAG_SUFFIXES
from dagwhen.engine.project.project import SourcePath
from dagwhen.engine.project.source_argument import Progress, existing_path
from dagwhen.engine.text import printable, quoted
from dagwhen.tui.widgets.dialogs import Dialog, DialogList, FeedbackLine
from dagwhen.tui.widgets.text_box import TextBox

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

_LIST_KEYS = {"up": "cursor_up", "down": "cursor_down", "pageup": "page_up", "pagedown": "page_down"}
_WIDEST_NAME = 52


class SearchItem(NamedTuple, Generic[T_co]):
    value: T_co
    name: str
    detail: str = ""  # Shown after the name, and also searched.


class SearchDialog(Dialog[T]):
    """A text box above a list. The box keeps the focus, while the arrow keys move through the list."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(key, f"list_key('{action}')") for key, action in _LIST_KEYS.items()
    ]

    def __init__(self, heading: str, keys: str, search: TextBox) -> None:
        super().__init__(heading, keys, "-search")
        self.search, self.options, self.feedback = search, DialogList(), FeedbackLine()
        self.options.can_focus = False

    def body(self) -> Iterable[Widget]:
        return self.search, self.options, self.feedback

    async def action_list_key(self, action: str) -> None:
        await self.options.run_action(action)

    def on_input_submitted(self) -> None:
        self.options.action_select()

    def list_items(self, items: Sequence[SearchItem[object]], highlighted: int = 0) -> None:
        width = min(max((cell_len(item.name) for item in items), default=0), _WIDEST_NAME)
        names = [printable(item.name) + " " * max(width - cell_len(item.name), 0) for item in items]
        details = [(printable(item.detail), "$foreground-muted") for item in items]
        self.options.fill(map(Content.assemble, names, repeat("  "), details), highlighted)


class ChooserDialog(SearchDialog[T]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "list_key('select')")]

    def __init__(
        self,
        heading: str,
        items: Sequence[SearchItem[T]] | Callable[[], Sequence[SearchItem[T]]],
        current: T | None = None,
        *,
        typed: str = "",
        as_typed: Callable[[str], T] | None = None,
        parse: Callable[[str], T] | None = None,
        preview: Callable[[T], None] | None = None,
    ) -> None:
        """If `items` is a function, it runs on a thread.

        `as_typed` converts text that matches no item, so that it can be chosen too. `parse` returns the value that
        some text names, or raises InputError. The item with that value is listed first.
        """
        search = TextBox(typed, "Type to search", select_on_focus=False)
        super().__init__(heading, "↑ ↓ choose · Enter accepts · Esc cancels", search)
        self._spec, self._current, self._as_typed, self._preview = items, current, as_typed, preview
        self._parse = parse
        self._items: Sequence[SearchItem[T]] = ()
        self._listed: list[SearchItem[T]] = []

    def on_mount(self) -> None:
        self.search.action_end()
        if callable(spec := self._spec):
            self.feedback.show_message("Loading…")
            self.jobs.start("items", "Loading", lambda _: spec(), self._loaded)
        else:
            self._loaded(spec)

    def _loaded(self, items: Sequence[SearchItem[T]] | InputError) -> None:
        self._items = () if isinstance(items, InputError) else items
        self.on_input_changed()

    def on_input_changed(self) -> None:
        typed = self.search.value.strip()
        named = self._parsed_items(typed)
        self._listed = [*named, *(item for item in matching_items(self._items, typed) if item not in named)]
        if self._as_typed and typed and not any(_normalize(item.name) == _normalize(typed) for item in self._listed):
            self._listed.append(SearchItem(self._as_typed(typed), typed, "as typed"))
        values = [item.value for item in self._listed]
        self.list_items(self._listed, values.index(self._current) if not typed and self._current in values else 0)
        self.feedback.show_message("" if self._listed else "Loading…" if self.is_working else "Nothing matches.")

    def _parsed_items(self, typed: str) -> list[SearchItem[T]]:
        if self._parse and self._items and len(typed) > 1:
            with suppress(InputError):
                value = self._parse(typed)
                return [item for item in self._items if item.value == value]
        return []

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if self._preview and event.option_index < len(self._listed):
            self._preview(self._listed[event.option_index].value)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._listed[event.option_index].value)


def matching_items(items: Iterable[SearchItem[T]], typed: str) -> list[SearchItem[T]]:
    """The items in which each typed word starts a word. Exact matches come first, then prefix matches."""
    wanted = _normalize(typed)
    words = [f" {word}" for word in wanted.split()]
    found = [item for item in items if all(word in f" {_normalize(f'{item.name} {item.detail}')}" for word in words)]

    def rank(item: SearchItem[T]) -> tuple[bool, ...]:
        name, detail = _normalize(item.name), _normalize(item.detail)
        return (
            name != wanted,
            _normalize(item.detail.partition("(")[0]) != wanted,
            not name.startswith(wanted),
            not all(word in f" {name}" for word in words),
            not detail.startswith(wanted),
        )

    return sorted(found, key=rank) if words else found


def _normalize(text: str) -> str:
    """Lower-case words without accents, so that Zürich, zurich and Europe/Zurich all contain "zurich"."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return " ".join(re.split(r"[\s/_,;:()@-]+", bare)).strip()


_MAX_FILES_LISTED = 500  # Laying out thousands of rows would make typing lag.
_FILE_HINT = "A DAG file, a schedule file, a folder, or FILE:NAME. No code is run."


class _PathChoice(NamedTuple):
    path: str
    is_folder: bool = False  # Choosing it lists the folder's contents.


class FileDialog(SearchDialog[T]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "complete")]

    def __init__(self, near: Path | None, read: Callable[[SourcePath, Progress], T]) -> None:
        """`read` runs on a thread. If it raises InputError, the dialog shows the error and stays open."""
        folder = near if near is None or near.is_dir() else near.parent
        search = TextBox(_as_folder(folder or ""), "Type a name or a path", select_on_focus=False)
        super().__init__("Open", "↑ ↓ choose · Tab completes · Enter opens · Esc cancels", search)
        self._read = read
        self._listed: list[SearchItem[_PathChoice]] = []

    def on_mount(self) -> None:
        self._set_path(self.search.value)
        self.on_input_changed()

    def on_input_changed(self) -> None:
        self.jobs.cancel("read")
        try:
            self._listed = _items_for(self.search.value)
            more = f"These are the first {_MAX_FILES_LISTED}. Type to narrow them." * (
                len(self._listed) > _MAX_FILES_LISTED
            )
            self.feedback.show_message(more or _FILE_HINT)
        except InputError as error:
            self._listed = []
            self.feedback.show_message(str(error), is_error=True)
        self.list_items(self._listed[:_MAX_FILES_LISTED])

    def action_complete(self) -> None:
        if self.options.highlighted is not None:
            self._set_path(self._listed[self.options.highlighted].value.path)

    def _set_path(self, path: str) -> None:
        self.search.value = path
        self.search.action_end()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        path, is_folder = self._listed[event.option_index].value
        if is_folder:
            self._set_path(path)
            return
        place = existing_path(path) or SourcePath(user_path(path))
        self.feedback.show_message("Reading…")
        self.jobs.start("read", "Reading", lambda job: self._read(place, job.each), self._done)

    def _done(self, outcome: T | InputError) -> None:
        if isinstance(outcome, InputError):
            self.feedback.show_message(str(outcome), is_error=True)
        else:
            self.dismiss(outcome)


def _as_folder(path: Path | str) -> str:
    text = os.path.normpath(path)
    return "" if text == os.curdir else os.path.join(text, "")


def _items_for(typed: str) -> list[SearchItem[_PathChoice]]:
    # An absolute path typed after the suggested folder replaces that folder.
    for fresh in ("~/", "/"):
        typed = fresh + typed.rpartition(f"/{fresh}")[2] if f"/{fresh}" in typed else typed
    folder, start = os.path.split(typed.strip())
    place = existing_path(typed.strip())
    if place and place.name is not None:
        return [SearchItem(_PathChoice(typed.strip()), typed.strip(), "one schedule")]
    names = [name for name in _names_in(folder) if start.casefold() in name.casefold()]
    names = [name for name in names if start.startswith(".") or not name.startswith((".", "__pycache__"))]
    names.sort(key=lambda name: (name.rstrip(os.sep) != start, not name.casefold().startswith(start.casefold())))
    items = [SearchItem(_PathChoice(os.path.join(folder, name), name.endswith(os.sep)), name) for name in names]
    if not start:
        here = SearchItem(_PathChoice(folder or os.curdir), "This folder", "every DAG and schedule in it, on the board")
        above = _as_folder(user_path(folder or os.curdir) / os.pardir)
        return [here, SearchItem(_PathChoice(above, is_folder=True), os.pardir + os.sep), *items]
    if place and not any(name.rstrip(os.sep) == start for name in names):
        is_folder = place.path.is_dir()
        items.insert(
            0, SearchItem(_PathChoice(_as_folder(place.path) if is_folder else typed.strip(), is_folder), start)
        )
    if not items:
        raise InputError(f"There is no file or folder {quoted(typed)}.")
    return items


def _names_in(folder: str) -> list[str]:
    """The subfolders, each with a trailing separator, and then the files that may contain a schedule."""
    try:
        with os.scandir(user_path(folder or os.curdir)) as entries:
            names = [entry.name + os.sep * os.path.isdir(entry) for entry in entries]
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise InputError(f"There is no folder {quoted(folder)}.") from None
    except OSError as error:
        raise InputError(f"{quoted(folder)} cannot be listed: {error.strerror}.") from None
    wanted = [name for name in names if name.lower().endswith((os.sep, ".toml", *DAG_SUFFIXES))]
    return sorted(wanted, key=lambda name: (not name.endswith(os.sep), name.casefold()))
