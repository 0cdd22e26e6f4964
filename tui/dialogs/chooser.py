"""Choosing from a list, which typing narrows."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import repeat
from typing import ClassVar, Generic, NamedTuple, TypeVar

from rich.cells import cell_len
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widget import Widget
from textual.widgets import OptionList

from dagwhen.engine.errors import InputError
from dagwhen.engine.text import printable
from dagwhen.tui.dialogs.dialog import Dialog, Feedback, Options
from dagwhen.tui.dialogs.text_box import TextBox

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

_STEERING = {"up": "cursor_up", "down": "cursor_down", "pageup": "page_up", "pagedown": "page_down"}
_WIDEST_NAME = 52


class Item(NamedTuple, Generic[T_co]):
    value: T_co
    name: str
    detail: str = ""  # It is searched too.


class SearchDialog(Dialog[T]):
    """A text box that keeps the focus, over a list that the arrow keys steer."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding(key, f"steer('{action}')") for key, action in _STEERING.items()]

    def __init__(self, heading: str, keys: str, search: TextBox) -> None:
        super().__init__(heading, keys, "-search")
        self.search, self.options, self.feedback = search, Options(), Feedback()
        self.options.can_focus = False

    def body(self) -> Iterable[Widget]:
        return self.search, self.options, self.feedback

    async def action_steer(self, action: str) -> None:
        await self.options.run_action(action)

    def on_input_submitted(self) -> None:
        self.options.action_select()

    def list_items(self, items: Sequence[Item[object]], highlighted: int = 0) -> None:
        width = min(max((cell_len(item.name) for item in items), default=0), _WIDEST_NAME)
        names = [printable(item.name) + " " * max(width - cell_len(item.name), 0) for item in items]
        details = [(printable(item.detail), "$foreground-muted") for item in items]
        self.options.fill(map(Content.assemble, names, repeat("  "), details), highlighted)


class Chooser(SearchDialog[T]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "steer('select')")]

    def __init__(
        self,
        heading: str,
        items: Sequence[Item[T]] | Callable[[], Sequence[Item[T]]],
        current: T | None = None,
        *,
        typed: str = "",
        as_typed: Callable[[str], T] | None = None,
        meant: Callable[[str], T] | None = None,
        preview: Callable[[T], None] | None = None,
    ) -> None:
        """`items` may be slow to get. With `as_typed`, what is typed can be chosen though it is in no item.

        `meant` gives the value that some text stands for, which then comes first, or raises InputError.
        """
        search = TextBox(typed, "Type to search", select_on_focus=False)
        super().__init__(heading, "↑ ↓ choose · Enter accepts · Esc cancels", search)
        self._spec, self._current, self._as_typed, self._preview = items, current, as_typed, preview
        self._meant = meant
        self._items: Sequence[Item[T]] = ()
        self._listed: list[Item[T]] = []

    def on_mount(self) -> None:
        self.search.action_end()
        if callable(spec := self._spec):
            self.feedback.say("Loading…")
            self.jobs.start("items", "Loading", lambda _: spec(), self._loaded)
        else:
            self._loaded(spec)

    def _loaded(self, items: Sequence[Item[T]] | InputError) -> None:
        self._items = () if isinstance(items, InputError) else items
        self.on_input_changed()

    def on_input_changed(self) -> None:
        typed = self.search.value.strip()
        named = self._named(typed)
        self._listed = [*named, *(item for item in matching(self._items, typed) if item not in named)]
        if self._as_typed and typed and not any(_plain(item.name) == _plain(typed) for item in self._listed):
            self._listed.append(Item(self._as_typed(typed), typed, "as typed"))
        values = [item.value for item in self._listed]
        self.list_items(self._listed, values.index(self._current) if not typed and self._current in values else 0)
        self.feedback.say("" if self._listed else "Loading…" if self.is_working else "Nothing matches.")

    def _named(self, typed: str) -> list[Item[T]]:
        if self._meant and self._items and len(typed) > 1:
            with suppress(InputError):
                value = self._meant(typed)
                return [item for item in self._items if item.value == value]
        return []

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if self._preview and event.option_index < len(self._listed):
            self._preview(self._listed[event.option_index].value)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._listed[event.option_index].value)


def matching(items: Iterable[Item[T]], typed: str) -> list[Item[T]]:
    """Those in which each typed word begins a word. The ones that it names in full, or begins, come first."""
    wanted = _plain(typed)
    words = [f" {word}" for word in wanted.split()]
    found = [item for item in items if all(word in f" {_plain(f'{item.name} {item.detail}')}" for word in words)]

    def misfit(item: Item[T]) -> tuple[bool, ...]:
        name, detail = _plain(item.name), _plain(item.detail)
        return (
            name != wanted,
            _plain(item.detail.partition("(")[0]) != wanted,
            not name.startswith(wanted),
            not all(word in f" {name}" for word in words),
            not detail.startswith(wanted),
        )

    return sorted(found, key=misfit) if words else found


def _plain(text: str) -> str:
    """Zürich, zurich and Europe/Zurich all have the word zurich."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return " ".join(re.split(r"[\s/_,;:()@-]+", bare)).strip()
