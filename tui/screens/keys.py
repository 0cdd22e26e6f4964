"""A key, described once for the bindings, the footer, the help and the palette."""

from collections.abc import Iterable
from typing import NamedTuple

from textual.binding import Binding, BindingType


class Key(NamedTuple):
    shown: str
    actions: dict[str, str]  # Textual's key names, and what each runs. Empty where something else binds the key.
    brief: str  # For the footer.
    help: str
    rank: int = 0  # A narrow footer keeps the lowest. 0 is never in it.

    @property
    def name(self) -> str:
        """The key to press in its place: of a pair, the one that goes on. Empty where it has no action."""
        return next(reversed(self.actions), "").partition(",")[0]


def pair(back: str, on: str, action: str) -> dict[str, str]:
    return {back: f"{action}(-1)", on: f"{action}(1)"}


def bindings(keys: Iterable[Key]) -> list[BindingType]:
    return [Binding(names, action, key.help, show=False) for key in keys for names, action in key.actions.items()]


OPEN = Key("o", {"o": "open"}, "open", "Open a DAG file, a schedule file or a folder", 12)
PALETTE = Key("Ctrl+P", {"ctrl+p": "palette"}, "", "Palette: examples, themes and every command")
HELP = Key("?", {"question_mark": "help"}, "help", "Help", 1)
QUIT = Key("q", {"q": "quit"}, "quit", "Quit (Ctrl+Q anywhere, without asking)", 1)
COMMON_KEYS = (OPEN, PALETTE, HELP, QUIT)
