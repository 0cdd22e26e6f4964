"""The Textual app. It switches between the explorer and the board, and opens the palette and the file dialog.

Screens and dialogs are imported on first use, so that the first frame waits only for the one that it shows.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, cast

from textual import events
from textual.app import App
from textual.binding import BindingType

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.project import LoadRequest, SourcePath
from dagwhen.engine.project.source_argument import Progress
from dagwhen.tui.clock import real_time
from dagwhen.tui.startup import EXAMPLES, ExplorerTarget, ScreenTarget, target_for
from dagwhen.tui.widgets.input_queue import InputQueue
from dagwhen.tui.widgets.main_screen import (
    InputRejected,
    MainScreen,
    OpenExplorer,
    OpenFileBrowser,
    OpenPalette,
    ReturnToBoard,
)
from dagwhen.tui.widgets.themes import install_themes, remember_theme

if TYPE_CHECKING:
    from dagwhen.tui.widgets.dialogs import Dialog

_HEIGHTS = [(0, "-short"), (12, "-tall")]
_WIDTHS = [(0, "-narrow"), (120, "-wide"), (160, "-spacious")]
_NO_VIEW_OPTIONS = ExplorerTarget()


class DagwhenApp(App[InputError], inherit_bindings=False, inherit_css=False):
    """If the command line turns out to be invalid after the app has started, the app exits with that error."""

    TITLE = "dagwhen"
    CSS_PATH = "app.tcss"
    DEFAULT_MODE = "first"  # Each opened file or example is a mode, with its own stack of screens.
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [("ctrl+c", "help_quit")]
    HORIZONTAL_BREAKPOINTS = _WIDTHS
    VERTICAL_BREAKPOINTS = _HEIGHTS

    def __init__(
        self, target: ScreenTarget, view_options: ExplorerTarget = _NO_VIEW_OPTIONS, history: tuple[str, ...] = ()
    ) -> None:
        """If `target` is a board, `view_options` (--at, --zoom and so on) apply to each DAG opened from it.

        `history` is the URL or the files that go with any file or folder that the user opens later.
        """
        super().__init__()
        install_themes(self)
        self.stylesheet.set_variables(self.get_css_variables())
        self._styled_theme = self.theme
        self.exit_commands: list[str] = []  # Commands that reopen unsaved edits, to print on exit.
        self._view_options, self._history = view_options, history
        self._input_queue = InputQueue(self, super().on_event, self._is_input_blocked)
        self.add_mode(self.DEFAULT_MODE, partial(self._screen_for, target))

    @property
    def main_screens(self) -> list[MainScreen]:
        return [screen for screen in self.screen_stack if isinstance(screen, MainScreen)]

    @property
    def is_working(self) -> bool:
        """Whether any input or background work is still being processed."""
        screens = self._open_screens
        return self._input_queue.is_busy or not screens or any(screen.is_working for screen in screens)

    @property
    def _open_screens(self) -> "list[MainScreen | Dialog[Any]]":
        return cast("list[MainScreen | Dialog[Any]]", self.screen_stack)

    def refresh_css(self, animate: bool = True) -> None:
        """Only a change of theme needs the stylesheet parsed again. Textual also asks twice during start-up."""
        if self.theme != self._styled_theme:
            self._styled_theme = self.theme
            super().refresh_css(animate)

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.InputEvent | events.Paste) or event.is_forwarded:
            await super().on_event(event)
        elif isinstance(event, events.Key) and event.key == "ctrl+q":
            self.exit()
        else:
            self._input_queue.put(event)

    def _is_input_blocked(self) -> bool:
        return not self._open_screens or self._open_screens[-1].is_blocking_input

    def _screen_for(self, target: ScreenTarget) -> MainScreen:
        if isinstance(target, ExplorerTarget):
            from dagwhen.tui.explorer.screen import ExplorerScreen

            screen: MainScreen = ExplorerScreen(target)
        else:
            from dagwhen.tui.board.screen import BoardScreen

            screen = BoardScreen(target)
        # Textual adds the breakpoint classes only after the first layout, which would then have to be redone.
        for length, breakpoints in zip(self.size, (_WIDTHS, _HEIGHTS), strict=True):
            screen.add_class([name for minimum, name in breakpoints if minimum <= length][-1], update=False)
        return screen

    def _open(self, target: ScreenTarget | None) -> None:
        """Replace all the screens with one for `target`."""

        async def switch(target: ScreenTarget) -> None:
            self._collect_exit_commands()
            self._view_options = _NO_VIEW_OPTIONS
            old, new = self.current_mode, f"{self.current_mode}+"
            self.add_mode(new, partial(self._screen_for, target))
            with self.batch_update():
                await self.switch_mode(new)
                await self.remove_mode(old)

        if target:
            self.main_screens[-1].confirm_leaving(partial(self.call_later, switch, target))

    async def on_open_explorer(self, event: OpenExplorer) -> None:
        if len(self.main_screens) == 1:
            target = replace(self._view_options, spec=event.spec, project=event.project, edited=event.edited)
            await self.push_screen(
                self._screen_for(replace(target, near=event.at, from_board=True, history=event.history))
            )

    def on_return_to_board(self, event: ReturnToBoard) -> None:
        if self.main_screens[1:] == [self.screen]:
            self.pop_screen()
            self.screen.post_message(event.result)

    def on_input_rejected(self, event: InputRejected) -> None:
        if self.current_mode == self.DEFAULT_MODE and len(self.main_screens) == 1:
            self.exit(event.error)

    def on_open_file_browser(self, event: OpenFileBrowser) -> None:
        from dagwhen.tui.widgets.search_dialogs import FileDialog

        def read(path: SourcePath, progress: Progress) -> ScreenTarget:
            return target_for(LoadRequest(real_time(), (path,), history=self._history), progress)

        self.push_screen(FileDialog(event.near, read), self._open)

    def on_open_palette(self, event: OpenPalette) -> None:
        from dagwhen.tui.widgets.search_dialogs import ChooserDialog, SearchItem

        items: list[SearchItem[Callable[[], object]]] = [
            SearchItem(partial(self.simulate_key, key.name), key.help, key.label) for key in event.commands
        ]
        items.append(SearchItem(self._choose_theme, "Theme: change the colours"))
        for name, example in EXAMPLES.items():
            items.append(SearchItem(partial(self._open, example.target()), f"Example: {name}", example.title))
        self.push_screen(ChooserDialog("Commands", items), lambda command: command and command())

    def _choose_theme(self) -> None:
        from dagwhen.tui.widgets.search_dialogs import ChooserDialog, SearchItem

        before, themes = self.theme, self.available_themes

        def chosen(name: str | None) -> None:
            self.theme = name or before
            remember_theme(self.theme)

        items = [SearchItem(name, name, "dark" if theme.dark else "light") for name, theme in themes.items()]
        items.sort(key=lambda item: (not item.value.startswith(self.TITLE), item.value))
        self.push_screen(ChooserDialog("Theme", items, before, preview=partial(setattr, self, "theme")), chosen)

    def action_help_quit(self) -> None:
        self.notify("Press q to quit, or Ctrl+Q anywhere.")

    def _collect_exit_commands(self) -> None:
        self.exit_commands += [command for screen in self.main_screens for command in screen.reopen_commands()]

    def on_exit_app(self) -> None:
        self._collect_exit_commands()
