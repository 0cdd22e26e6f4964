"""Key definitions, from which the bindings, help and palette are made, and the footer that lists them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widget import Widget


class Shortcut(NamedTuple):
    shown: str
    actions: dict[str, str]  # Textual's key names, and what each runs. Empty where something else binds the key.
    brief: str  # For the footer.
    help: str
    rank: int = 0  # A narrow footer keeps the lowest. 0 is never in it.

    @property
    def name(self) -> str:
        """The key to press in its place: of a pair, the one that goes on. Empty where it has no action."""
        return next(reversed(self.actions), "").partition(",")[0]


def key_pair(back: str, on: str, action: str) -> dict[str, str]:
    return {back: f"{action}(-1)", on: f"{action}(1)"}


def bindings(keys: Iterable[Shortcut]) -> list[BindingType]:
    return [Binding(names, action, key.help, show=False) for key in keys for names, action in key.actions.items()]


OPEN = Shortcut("o", {"o": "open"}, "open", "Open a DAG file, a schedule file or a folder", 12)
PALETTE = Shortcut("Ctrl+P", {"ctrl+p": "palette"}, "", "Palette: examples, themes and every command")
HELP = Shortcut("?", {"question_mark": "help"}, "help", "Help", 1)
QUIT = Shortcut("q", {"q": "quit"}, "quit", "Quit (Ctrl+Q anywhere, without asking)", 1)
COMMON_KEYS = (OPEN, PALETTE, HELP, QUIT)


class KeyFooter(Widget):
    """As many keys as fit, most useful first, and whatever is loading. A click on a key presses it."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._keys: list[Shortcut] = []
        self._busy = ""
        self._targets: list[tuple[int, str]] = []

    def show(self, keys: Sequence[Shortcut], busy: str) -> None:
        if (ranked := [key for key in keys if key.rank], busy) != (self._keys, self._busy):
            self._keys, self._busy = ranked, busy
            self.refresh()

    def render(self) -> Content:
        line = Content.styled(f" {self._busy}… ", "reverse") if self._busy else Content()
        room, chosen = self.size.width - line.cell_length, []
        for key in sorted(self._keys, key=lambda key: key.rank):
            if (room := room - len(key.shown) - len(key.brief) - 3) >= 0:
                chosen.append(key)
        self._targets = [(line.cell_length, "")]
        for key in (key for key in self._keys if key in chosen):
            line += Content.assemble((f" {key.shown} ", "bold $text-accent"), f"{key.brief} ")
            self._targets.append((line.cell_length, key.name))
        return line

    def on_click(self, event: events.Click) -> None:
        if name := next((name for end, name in self._targets if event.x < end), ""):
            self.app.simulate_key(name)
