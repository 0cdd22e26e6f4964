"""Browsing for a file or a folder, and reading it. What is typed is a path, whose last part narrows the list."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar, NamedTuple, TypeVar

from textual.binding import Binding, BindingType
from textual.widgets import OptionList

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import user_path
from dagwhen.engine.project.discovery import DAG_SUFFIXES
from dagwhen.engine.project.project import SourcePath
from dagwhen.engine.project.source_argument import Progress, existing_path
from dagwhen.engine.text import quoted
from dagwhen.tui.dialogs.chooser import Item, SearchDialog
from dagwhen.tui.dialogs.text_box import TextBox

T = TypeVar("T")

_MOST_LISTED = 500  # Laying out thousands of rows would make typing lag.
_ADVICE = "A DAG file, a schedule file, a folder, or FILE:NAME. No code is run."


class _Entry(NamedTuple):
    path: str
    enters: bool = False  # Choosing it lists what is in it.


class Browser(SearchDialog[T]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "complete")]

    def __init__(self, near: Path | None, read: Callable[[SourcePath, Progress], T]) -> None:
        """`read` is called on a thread. Where it raises InputError, the dialog says so and stays."""
        folder = near if near is None or near.is_dir() else near.parent
        search = TextBox(_as_folder(folder or ""), "Type a name or a path", select_on_focus=False)
        super().__init__("Open", "↑ ↓ choose · Tab completes · Enter opens · Esc cancels", search)
        self._read = read
        self._listed: list[Item[_Entry]] = []

    def on_mount(self) -> None:
        self._go(self.search.value)
        self.on_input_changed()

    def on_input_changed(self) -> None:
        self.jobs.drop("read")
        try:
            self._listed = _items_for(self.search.value)
            more = f"These are the first {_MOST_LISTED}. Type to narrow them." * (len(self._listed) > _MOST_LISTED)
            self.feedback.say(more or _ADVICE)
        except InputError as error:
            self._listed = []
            self.feedback.say(str(error), is_error=True)
        self.list_items(self._listed[:_MOST_LISTED])

    def action_complete(self) -> None:
        if self.options.highlighted is not None:
            self._go(self._listed[self.options.highlighted].value.path)

    def _go(self, path: str) -> None:
        self.search.value = path
        self.search.action_end()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        path, enters = self._listed[event.option_index].value
        if enters:
            self._go(path)
            return
        place = existing_path(path) or SourcePath(user_path(path))
        self.feedback.say("Reading…")
        self.jobs.start("read", "Reading", lambda job: self._read(place, job.each), self._done)

    def _done(self, outcome: T | InputError) -> None:
        if isinstance(outcome, InputError):
            self.feedback.say(str(outcome), is_error=True)
        else:
            self.dismiss(outcome)


def _as_folder(path: Path | str) -> str:
    text = os.path.normpath(path)
    return "" if text == os.curdir else os.path.join(text, "")


def _items_for(typed: str) -> list[Item[_Entry]]:
    # A whole path that is typed after the folder that was offered starts afresh, as in a shell's prompt.
    for fresh in ("~/", "/"):
        typed = fresh + typed.rpartition(f"/{fresh}")[2] if f"/{fresh}" in typed else typed
    folder, start = os.path.split(typed.strip())
    place = existing_path(typed.strip())
    if place and place.name is not None:
        return [Item(_Entry(typed.strip()), typed.strip(), "one schedule")]
    names = [name for name in _names_in(folder) if start.casefold() in name.casefold()]
    names = [name for name in names if start.startswith(".") or not name.startswith((".", "__pycache__"))]
    names.sort(key=lambda name: (name.rstrip(os.sep) != start, not name.casefold().startswith(start.casefold())))
    items = [Item(_Entry(os.path.join(folder, name), name.endswith(os.sep)), name) for name in names]
    if not start:
        here = Item(_Entry(folder or os.curdir), "This folder", "every DAG and schedule in it, on the board")
        above = _as_folder(user_path(folder or os.curdir) / os.pardir)
        return [here, Item(_Entry(above, enters=True), os.pardir + os.sep), *items]
    if place and not any(name.rstrip(os.sep) == start for name in names):
        is_folder = place.path.is_dir()
        items.insert(0, Item(_Entry(_as_folder(place.path) if is_folder else typed.strip(), is_folder), start))
    if not items:
        raise InputError(f"There is no file or folder {quoted(typed)}.")
    return items


def _names_in(folder: str) -> list[str]:
    """Folders, each with a separator at its end, and then the files that may hold a schedule."""
    try:
        with os.scandir(user_path(folder or os.curdir)) as entries:
            names = [entry.name + os.sep * os.path.isdir(entry) for entry in entries]
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise InputError(f"There is no folder {quoted(folder)}.") from None
    except OSError as error:
        raise InputError(f"{quoted(folder)} cannot be listed: {error.strerror}.") from None
    wanted = [name for name in names if name.lower().endswith((os.sep, ".toml", *DAG_SUFFIXES))]
    return sorted(wanted, key=lambda name: (not name.endswith(os.sep), name.casefold()))
