"""The lines above and below the panes: the folded form's summary, and the keys."""

from textual import events
from textual.content import Content
from textual.widget import Widget

from dagwhen.tui.explorer.keys import KEYS, Mode


class Summary(Widget):
    """Stands in for the form where the screen is narrow."""

    ALLOW_SELECT = False
    text = ""

    def show(self, text: str, *, is_error: bool) -> None:
        self.text = text
        self.set_class(is_error, "-invalid")
        self.refresh()

    def render(self) -> Content:
        text = Content(self.text).truncate(max(self.size.width - 10, 1), ellipsis=True, pad=True)
        return Content.assemble(" ", text, ("  e", "bold"), " edit")

    async def on_click(self) -> None:
        await self.run_action("app.edit")


class KeyBar(Widget):
    """As many of the mode's keys as fit, most useful first, and whatever is loading."""

    ALLOW_SELECT = False
    _mode = Mode.RUNS
    _hidden = ""  # A key that would do nothing just now.
    _row = "week"
    busy = ""

    def __init__(self) -> None:
        super().__init__()
        self._targets: list[tuple[int, str]] = []

    def show(self, mode: Mode, hidden: str, row: str, busy: str) -> None:
        if (mode, hidden, row, busy) != (self._mode, self._hidden, self._row, self.busy):
            self._mode, self._hidden, self._row, self.busy = mode, hidden, row, busy
            self.refresh()

    def render(self) -> Content:
        busy = Content.styled(f" {self.busy}… ", "reverse") if self.busy else Content()
        room, chosen = self.size.width - busy.cell_length, []
        offered = [
            key._replace(brief=key.brief.format(row=self._row))
            for key in KEYS
            if key.rank and self._mode & key.mode and key.shown != self._hidden
        ]
        for key in sorted(offered, key=lambda key: key.rank):
            if (room := room - len(key.shown) - len(key.brief) - 3) >= 0:
                chosen.append(key)
        line, self._targets = busy, []
        for key in (key for key in offered if key in chosen):
            line += Content.assemble((f" {key.shown} ", "bold $text-accent"), f"{key.brief} ")
            self._targets.append((line.cell_length, next(reversed(key.actions.values()), "")))
        return line

    async def on_click(self, event: events.Click) -> None:
        if action := next((action for end, action in self._targets if event.x < end), ""):
            await self.run_action(f"app.{action}")
