"""The footer."""

from collections.abc import Sequence

from textual import events
from textual.content import Content
from textual.widget import Widget

from dagwhen.tui.screens.keys import Key


class KeyBar(Widget):
    """As many keys as fit, most useful first, and whatever is loading. A click on a key presses it."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._keys: list[Key] = []
        self._busy = ""
        self._targets: list[tuple[int, str]] = []

    def show(self, keys: Sequence[Key], busy: str) -> None:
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
