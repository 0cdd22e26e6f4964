"""Key definitions, from which the bindings, help and palette are made, and the footer that lists them."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widget import Widget


class Shortcut(NamedTuple):
    label: str
    actions: dict[
        str, str
    ]  # Textual key names and their actions. Empty if another shortcut or a widget handles the key.
    footer_text: str  # May have placeholders, which the screen fills in.
    help: str
    footer_priority: int = 0  # A narrow footer keeps the lowest numbers. 0 is never shown in the footer.

    @property
    def name(self) -> str:
        """The key that a click on the footer presses: the forward one of a pair, or "" if there is no action."""
        return next(reversed(self.actions), "").partition(",")[0]


def key_pair(back: str, on: str, action: str) -> dict[str, str]:
    return {back: f"{action}(-1)", on: f"{action}(1)"}


def prioritize_mentioned(keys: Iterable[Shortcut], text: str) -> list[Shortcut]:
    """Give the highest footer priority to the keys that `text` tells the user to press."""
    mentioned = set(re.findall(r"\b[Pp]ress (Ctrl\+\w|\w)\b", text))
    return [key._replace(footer_priority=-1) if key.label in mentioned else key for key in keys]


def bindings(keys: Iterable[Shortcut]) -> list[BindingType]:
    return [Binding(names, action, key.help, show=False) for key in keys for names, action in key.actions.items()]


OPEN = Shortcut("o", {"o": "open"}, "open", "Open a DAG file, a schedule file or a folder", 12)
PALETTE = Shortcut("Ctrl+P", {"ctrl+p": "palette"}, "palette", "Palette: examples, themes and every command")
HELP = Shortcut("?", {"question_mark": "help"}, "help", "Help", 1)
QUIT = Shortcut("q", {"q": "quit"}, "quit", "Quit (Ctrl+Q anywhere, without asking)", 1)
COMMON_KEYS = (OPEN, PALETTE, HELP, QUIT)


class KeyFooter(Widget):
    """Shows any background work, and as many keys as fit. Clicking a key presses it."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._keys: list[Shortcut] = []
        self._progress = ""
        self._click_targets: list[tuple[int, str]] = []

    def show(self, keys: Sequence[Shortcut], progress: str) -> None:
        if (ranked := [key for key in keys if key.footer_priority], progress) != (self._keys, self._progress):
            self._keys, self._progress = ranked, progress
            self.refresh()

    def render(self) -> Content:
        line = Content.styled(f" {self._progress}… ", "reverse") if self._progress else Content()
        room, chosen = self.size.width - line.cell_length, []
        for key in sorted(self._keys, key=lambda key: key.footer_priority):
            if (room := room - len(key.label) - len(key.footer_text) - 3) >= 0:
                chosen.append(key)
        self._click_targets = [(line.cell_length, "")]
        for key in (key for key in self._keys if key in chosen):
            line += Content.assemble((f" {key.label} ", "bold $text-accent"), f"{key.footer_text} ")
            self._click_targets.append((line.cell_length, key.name))
        return line

    def on_click(self, event: events.Click) -> None:
        if name := next((name for end, name in self._click_targets if event.x < end), ""):
            self.app.simulate_key(name)
