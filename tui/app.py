"""The explorer. It wires the panes to the navigator, and the keys to moves and dialogs."""

import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual.app import App, ComposeResult, SystemCommand
from textual.binding import BindingType
from textual.containers import Container, Horizontal
from textual.screen import Screen
from textual.theme import ThemeProvider

from dagwhen.engine.answers.manual import Trigger
from dagwhen.engine.answers.searches import find_unusual
from dagwhen.engine.errors import InputError
from dagwhen.engine.settings.source import WHOLE_FILE
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import MINUTE
from dagwhen.tui.clock import real_time
from dagwhen.tui.dialogs import palette
from dagwhen.tui.drawing.ink import Ink, wrapped
from dagwhen.tui.drawing.themes import THEMES, remember_theme, remembered_theme
from dagwhen.tui.explorer import keys
from dagwhen.tui.explorer.calendar.page import Page
from dagwhen.tui.explorer.calendar.pane import CalendarPane
from dagwhen.tui.explorer.dialogs import Dialogs
from dagwhen.tui.explorer.editing import Editing
from dagwhen.tui.explorer.form.pane import FormPane
from dagwhen.tui.explorer.inspector.pane import InspectorPane
from dagwhen.tui.explorer.library import Library
from dagwhen.tui.explorer.navigation import moves
from dagwhen.tui.explorer.navigation.navigator import Move, Navigator, Scene
from dagwhen.tui.explorer.openings import Opening
from dagwhen.tui.explorer.state import Room, View, Zoom
from dagwhen.tui.explorer.status import KeyBar, Summary
from dagwhen.tui.jobs import Jobs

_HEIGHTS = [(0, "-short"), (12, "-tall")]
_WIDTHS = [(0, "-narrow"), (120, "-wide"), (160, "-spacious")]
_ROW_WORDS = {Zoom.WEEKS: "week", Zoom.YEAR: "month", Zoom.DAY: "row"}
_WAYS_ON = ("Complete it in the timetable form.", "The file is read again when you save it.")
_HEARTBEAT = 0.25
_SLOW = 0.15  # Seconds before a move shows as loading.


class Explorer(App[InputError]):
    """Its result is the refusal to report, where the command line turns out to be bad."""

    TITLE = "dagwhen"
    CSS_PATH = "explorer.tcss"
    AUTO_FOCUS = "#calendar"
    BINDINGS: ClassVar[list[BindingType]] = keys.BINDINGS
    HORIZONTAL_BREAKPOINTS = _WIDTHS
    VERTICAL_BREAKPOINTS = _HEIGHTS

    def __init__(self, opening: Opening) -> None:
        super().__init__()
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = name if (name := remembered_theme()) in self.available_themes else THEMES[0].name
        self.opening = opening
        self.view: View | None = None  # As last painted.
        self.settled_in = False  # Whether anything has been shown, after which bad input stays in the app.
        self.calendar, self.inspector = CalendarPane("calendar"), InspectorPane("inspector")
        self.summary, self.key_bar = Summary(), KeyBar()
        self.jobs = Jobs(self.call_later, self.show_keys)
        self.editing, self.library, self.dialogs = Editing(self), Library(self), Dialogs(self)
        self.form = FormPane(self.editing.edit)
        self._navigator = Navigator(self._scene_ready)
        self._held_frames = ExitStack()
        self._unanswered = 0
        self._answered_at = 0.0

    def get_default_screen(self) -> Screen[object]:
        # With its size's classes from the start, the screen need not be styled and laid out twice.
        sides = zip(self.size, (_WIDTHS, _HEIGHTS), strict=True)
        classes = [[name for least, name in steps if least <= side][-1] for side, steps in sides]
        return Screen(id="_default", classes=" ".join(classes))

    def compose(self) -> ComposeResult:
        yield self.summary
        yield Horizontal(self.form, Container(self.calendar, self.inspector, id="view"))
        yield self.key_bar

    def on_mount(self) -> None:
        self.library.open(self.opening)
        self.show_status()
        self.set_interval(_HEARTBEAT, self._heartbeat)
        self.theme_changed_signal.subscribe(self, lambda theme: remember_theme(theme.name))

    def on_unmount(self) -> None:
        self._navigator.stop()
        self.jobs.drop(*self.jobs.running)
        self.editing.close()

    # Down to the navigator.

    @property
    def is_working(self) -> bool:
        return bool(self._unanswered or self.jobs.running)

    def _count_request(self) -> None:
        if not self._unanswered:
            self._answered_at = time.monotonic()
        self._unanswered += 1

    def move(self, move: Move) -> None:
        self._count_request()
        self._navigator.move(move)

    def steer(self, move: Move) -> None:
        """A move of the user's, which makes any search pointless."""
        self.jobs.drop("search")
        self.move(move)

    def with_view(self, then: Callable[[View], None]) -> None:
        """Call back once the moves before this one have been made."""

        def peek(view: View) -> View:
            self.call_later(self.attempt, partial(then, view))
            return view

        self.move(peek)

    def reset(self, view: View | None) -> None:
        self._count_request()
        self._navigator.reset(view)
        self.view = None
        if view:
            # The form has changed too, and one frame for both is half the work of two.
            self._held_frames.enter_context(self.batch_update())
            self.set_timer(_SLOW, self._held_frames.close)
        self.settled_in |= view is not None

    def tell(self, notice: str) -> None:
        if self.view:
            self.move(partial(moves.say, notice=notice))
        else:
            self.notify(notice, markup=False)

    def attempt(self, action: Callable[[], None]) -> None:
        try:
            action()
        except InputError as error:
            self.tell(str(error))

    def refuse(self, error: InputError) -> bool:
        """Quit with this error if it is the command line's, and say whether it was."""
        if not self.settled_in:
            self.exit(error)
        return not self.settled_in

    # Up from the navigator.

    def _scene_ready(self, outcome: Scene | Exception | None, answered: int) -> None:
        with suppress(RuntimeError):  # The app has quit.
            self.call_later(self._paint, outcome, answered)

    def _paint(self, outcome: Scene | Exception | None, answered: int) -> None:
        self._unanswered -= answered
        self._answered_at = time.monotonic()
        if isinstance(outcome, Exception):
            raise outcome
        if outcome:
            self.view = outcome.view
            self.calendar.show_page(outcome.page)
            self.inspector.show(outcome.report.lines, outcome.report.title)
            self.show_keys()
            self._held_frames.close()
        elif self.view is None:
            self.show_status()

    def show_status(self) -> None:
        first, error = self.editing.first, self.editing.error
        name = self.editing.draft.opened.name and self.editing.draft.title
        words = str(error) if error else f"{name + ': ' if name else ''}{first.description}" if first else ""
        self.summary.show(" ".join(words.split()), is_error=error is not None)
        if first is None:
            self.settled_in |= error is not None
            waiting = "Loading…" if self.jobs.running else "Press o to open a schedule, or e to write one."
            text = f"{error} {_WAYS_ON[error.key == WHOLE_FILE]}" if error and not self.jobs.running else waiting
            lines = wrapped(text, self.calendar.size.width - 2, Ink.ERROR if error else Ink.MUTED)
            self.calendar.show_page(Page("Calendar", ((), *lines)))
            self.inspector.show((), "Run")
        self.show_keys()

    @property
    def mode(self) -> keys.Mode:
        if self.form.has_focus_within:
            return keys.Mode.FORM
        return keys.Mode.MANUAL if self.view and self.view.trigger else keys.Mode.RUNS

    def show_keys(self) -> None:
        slow = self._unanswered and time.monotonic() - self._answered_at > _SLOW
        busy = next((job.label for job in self.jobs.running.values()), "Loading" if slow else "")
        one_reading = self.view is not None and self.view.forecast.settings.kind.reading is None
        self.key_bar.show(self.mode, "r" * one_reading, _ROW_WORDS[self.view.zoom if self.view else Zoom.WEEKS], busy)

    def _heartbeat(self) -> None:
        self.show_keys()
        self.library.watch()
        view, now = self.view, real_time()
        if view and "now" not in view.forecast.source.stated and now - view.now >= MINUTE and not self.is_working:
            self.move(partial(replace, now=now))

    # Up from the panes.

    def on_sheet_resized(self) -> None:
        self._count_request()
        # The inspector keeps a column for its scroll bar.
        self._navigator.resize(
            Room(*self.calendar.size), Room(self.inspector.size.width - 1, self.inspector.size.height)
        )

    def on_calendar_pane_clicked(self, event: CalendarPane.Clicked) -> None:
        self.steer(partial(moves.click, start=event.span[0], stop=event.span[1]))

    def on_calendar_pane_scrolled(self, event: CalendarPane.Scrolled) -> None:
        self.move(partial(moves.scroll, rows=event.rows))

    def on_descendant_focus(self) -> None:
        if self.focused is not self.form.editor and len(self.screen_stack) == 1:
            self.form.remove_class("-open")
        self.show_keys()

    # Keys.

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Letters must not act behind a dialog, or from a choice in the form.
        in_the_way = len(self.screen_stack) > 1 or (self.focused is self.form.editor and action != "save")
        in_the_way |= self.focused is self.inspector and action in ("step_row", "step_page")  # They scroll it.
        return action not in keys.ACTIONS or not in_the_way

    def action_step_run(self, step: int) -> None:
        self.steer(partial(moves.step_run, step=step))

    def action_step_row(self, step: int) -> None:
        self.steer(partial(moves.step_row, step=step))

    def action_step_page(self, step: int) -> None:
        self.steer(partial(moves.step_page, step=step))

    def action_nudge(self, step: int) -> None:
        self.steer(partial(moves.nudge, length=step * MINUTE))

    def action_now(self) -> None:
        self.steer(moves.to_now)

    def action_zoom(self) -> None:
        self.move(moves.next_zoom)

    def action_clock(self) -> None:
        self.move(moves.next_clock)

    def action_leave(self) -> None:
        self.calendar.focus()
        self.steer(partial(moves.set_trigger, trigger=None))

    def action_jump(self, step: int) -> None:
        def arrive(run: Run | InputError | None) -> None:
            if isinstance(run, InputError):
                self.tell(str(run))
            else:
                self.move(partial(moves.to_unusual, run=run, step=step))

        def search(view: View) -> None:
            if view.trigger:
                self.steer(partial(moves.to_edge, step=step))
            else:
                run = view.run
                self.jobs.start(
                    "search",
                    "Searching",
                    lambda job: run and find_unusual(view.forecast, run, step, job.checkpoint),
                    arrive,
                )

        self.with_view(search)

    def set_trigger(self, trigger: Trigger | None) -> None:
        if trigger:
            self.steer(partial(moves.set_trigger, trigger=trigger))

    async def action_manual(self) -> None:
        await self.dialogs.manual()

    def action_route(self) -> None:
        self.dialogs.route()

    async def action_go_to(self) -> None:
        await self.dialogs.go_to()

    def action_findings(self) -> None:
        self.dialogs.findings()

    def action_copy(self) -> None:
        self.dialogs.copy()

    def action_help(self) -> None:
        self.dialogs.help()

    def action_flip_reading(self) -> None:
        self.attempt(self.editing.flip_reading)

    def action_compare(self) -> None:
        self.editing.toggle_second()

    def action_open(self) -> None:
        self.library.browse()

    def action_save(self) -> None:
        self.attempt(self.library.save)

    def action_edit(self) -> None:
        self.form.add_class("-open")
        self.form.edit()

    def action_close(self) -> None:
        self.exit()  # Apart from `quit`, which Ctrl+Q runs even behind a dialog.

    def action_help_quit(self) -> None:
        self.notify("Press q to quit, or Ctrl+Q anywhere.")

    def action_leave_form(self) -> None:
        self.calendar.focus()

    def action_command_palette(self) -> None:
        if len(self.screen_stack) == 1:
            self.push_screen(palette.Palette(id="--command-palette"))

    def search_themes(self) -> None:
        self.push_screen(palette.Palette(providers=[ThemeProvider], placeholder="Search for themes…"))

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        return palette.commands(self, self.mode, self.library.open)
