"""The app, which switches screens."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, cast

from textual import events
from textual.app import App
from textual.binding import BindingType
from textual.message_pump import MessagePump

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.project import LoadRequest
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
_PLAIN_LOOK = ExplorerTarget()


class DagwhenApp(App[InputError], inherit_bindings=False, inherit_css=False):
    """Its result is the refusal to report, where the command line turns out to be bad."""

    TITLE = "dagwhen"
    CSS_PATH = "app.tcss"
    DEFAULT_MODE = "first"  # What is opened is a mode, which spares styling and laying out a blank screen beneath it.
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [("ctrl+c", "help_quit")]
    HORIZONTAL_BREAKPOINTS = _WIDTHS
    VERTICAL_BREAKPOINTS = _HEIGHTS

    def __init__(self, destination: ScreenTarget, look: ExplorerTarget = _PLAIN_LOOK) -> None:
        """`look` says where to look first, in each schedule that is opened from the command line's board."""
        self._styled_for = ""
        super().__init__()
        self._disable_tooltips = True  # There are none, and each screen would mount a widget for them.
        install_themes(self)
        self._styled_for = self.theme
        self.stylesheet.set_variables(self.get_css_variables())
        self.last_words: list[str] = []
        self._look = look
        self.add_mode(self.DEFAULT_MODE, partial(self._screen_for, destination))
        self._turnstile = InputQueue(super().on_event, self._pumps, self._is_catching_up)

    @property
    def main_screens(self) -> list[MainScreen]:
        return [screen for screen in self.screen_stack if isinstance(screen, MainScreen)]

    @property
    def is_working(self) -> bool:
        screens = self._our_screens
        return self._turnstile.is_busy or not screens or any(screen.is_working for screen in screens)

    def get_css_variables(self) -> dict[str, str]:
        return super().get_css_variables() if self._styled_for else {}  # Textual's default theme is never shown.

    def refresh_css(self, animate: bool = True) -> None:
        if self._styled_for != self.theme:  # Else start-up would parse and apply the stylesheet twice.
            self._styled_for = self.theme
            super().refresh_css(animate)

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.InputEvent | events.Paste) or event.is_forwarded:
            await super().on_event(event)
        elif isinstance(event, events.Key) and event.key == "ctrl+q":
            self.exit()
        else:
            self._turnstile.offer(event)

    def _pumps(self) -> list[MessagePump]:
        return [self, *self.screen_stack, *(self.screen.walk_children() if self.screen_stack else ())]

    def _is_catching_up(self) -> bool:
        return not self._our_screens or self._our_screens[-1].is_catching_up

    @property
    def _our_screens(self) -> "list[MainScreen | Dialog[Any]]":
        """There is none until the first has been made."""
        return cast("list[MainScreen | Dialog[Any]]", self.screen_stack)

    def _screen_for(self, destination: ScreenTarget) -> MainScreen:
        if isinstance(destination, ExplorerTarget):
            from dagwhen.tui.explorer.screen import ExplorerScreen

            screen: MainScreen = ExplorerScreen(destination)
        else:
            from dagwhen.tui.board.screen import BoardScreen

            screen = BoardScreen(destination)
        # With its size's classes from the start, a screen need not be styled and laid out twice.
        for side, steps in zip(self.size, (_WIDTHS, _HEIGHTS), strict=True):
            screen.add_class([name for least, name in steps if least <= side][-1], update=False)
        return screen

    def _replace_all(self, destination: ScreenTarget | None) -> None:
        async def switch(destination: ScreenTarget) -> None:
            self._keep_last_words()
            self._look = _PLAIN_LOOK
            old, new = self.current_mode, f"{self.current_mode}+"
            self.add_mode(new, partial(self._screen_for, destination))
            with self.batch_update():
                await self.switch_mode(new)
                await self.remove_mode(old)

        if destination:
            self.main_screens[-1].before_leaving(partial(self.call_later, switch, destination))

    async def on_explore(self, event: OpenExplorer) -> None:
        if len(self.main_screens) == 1:
            opening = replace(self._look, spec=event.spec, project=event.project, edited=event.edited)
            await self.push_screen(self._screen_for(replace(opening, near=event.at, from_board=True)))

    def on_go_back(self, event: ReturnToBoard) -> None:
        if self.main_screens[1:] == [self.screen]:
            self.pop_screen()
            self.screen.post_message(event.explored)

    def on_refused(self, event: InputRejected) -> None:
        if self.current_mode == self.DEFAULT_MODE and len(self.main_screens) == 1:
            self.exit(event.error)

    def on_browse(self, event: OpenFileBrowser) -> None:
        from dagwhen.tui.widgets.search_dialogs import FileDialog

        browser = FileDialog(
            event.near, lambda place, progress: target_for(LoadRequest(real_time(), (place,)), progress)
        )
        self.push_screen(browser, self._replace_all)

    def on_palette(self, event: OpenPalette) -> None:
        from dagwhen.tui.widgets.search_dialogs import ChooserDialog, SearchItem

        items: list[SearchItem[Callable[[], object]]] = [
            *(SearchItem(partial(self.simulate_key, key.name), key.help, key.shown) for key in event.commands),
            SearchItem(self._choose_theme, "Theme: change the colours"),
            *(
                SearchItem(
                    partial(self._replace_all, EXAMPLES[name].destination()), f"Example: {name}", EXAMPLES[name].title
                )
                for name in EXAMPLES
            ),
        ]
        self.push_screen(ChooserDialog("Commands", items), lambda command: command and command())

    def _choose_theme(self) -> None:
        from dagwhen.tui.widgets.search_dialogs import ChooserDialog, SearchItem

        before = self.theme

        def chosen(name: str | None) -> None:
            self.theme = name or before
            remember_theme(self.theme)

        items = [
            SearchItem(name, name, "dark" if theme.dark else "light") for name, theme in self.available_themes.items()
        ]
        items.sort(key=lambda item: (not item.value.startswith(self.TITLE), item.value))
        self.push_screen(ChooserDialog("Theme", items, before, preview=partial(setattr, self, "theme")), chosen)

    def action_help_quit(self) -> None:
        self.notify("Press q to quit, or Ctrl+Q anywhere.")

    def _keep_last_words(self) -> None:
        self.last_words += [command for screen in self.main_screens for command in screen.reopening_commands()]

    def on_exit_app(self) -> None:
        self._keep_last_words()
