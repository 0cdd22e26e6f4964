"""The command palette, and what it offers."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from textual.app import App, SystemCommand
from textual.command import CommandPalette
from textual.widgets import OptionList

from dagwhen.tui.explorer.keys import KEYS, Mode
from dagwhen.tui.explorer.openings import EXAMPLES, Opening


class Palette(CommandPalette):
    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Textual raises on paging through an empty list.
        return action != "command_list" or self.query_one(OptionList).option_count > 0


def commands(app: App[Any], mode: Mode, open_example: Callable[[Opening], None]) -> Iterator[SystemCommand]:
    for name, example in EXAMPLES.items():
        yield SystemCommand(f"Example: {name}", example.title, partial(open_example, example))
    for key in KEYS:
        if len(key.actions) == 1 and key.mode & mode:
            yield SystemCommand(
                key.help, f"Key: {key.shown}", partial(app.run_action, next(iter(key.actions.values())))
            )
    yield SystemCommand("Theme", "Change the colours. The choice is remembered.", app.action_change_theme)
