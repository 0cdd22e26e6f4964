"""The base class of the explorer and the board, and the messages with which they ask the app to switch screens."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from textual import events
from textual.binding import BindingType
from textual.message import Message
from textual.screen import Screen

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.times.instants import Instant
from dagwhen.tui.widgets.jobs import JobRunner
from dagwhen.tui.widgets.keys import COMMON_KEYS, PALETTE, KeyFooter, Shortcut, bindings

_HEARTBEAT = 0.25
_LONGEST_HOLD = 0.3


class OpenExplorer(Message):
    """From the board: open the explorer over it."""

    def __init__(
        self, project: LoadedProject, spec: ScheduleSpec, edited: ScheduleSpec | None = None, at: Instant | None = None
    ) -> None:
        super().__init__()
        self.project = project  # With the other what-ifs in it, and `source` as it was read.
        self.spec = spec
        self.edited = edited  # The what-if on `source` that is to be taken up again.
        self.at = at  # Open on the run that is created nearest to this.


class ExplorerClosed(Message, bubble=False):
    """To the board, when the explorer that it asked for is left."""

    def __init__(self, spec: ScheduleSpec, edited: ScheduleSpec | None, commands: list[str]) -> None:
        super().__init__()
        self.spec = spec
        self.edited = edited  # None where nothing differs from `source`.
        self.commands = commands  # For `reopening_commands`, while the what-if stands.


class ReturnToBoard(Message):
    """From the explorer: go back to the board, and hand it this."""

    def __init__(self, explored: ExplorerClosed) -> None:
        super().__init__()
        self.explored = explored


class InputRejected(Message):
    """What a screen was opened on is bad input. Where that was the command line, the app ends with it."""

    def __init__(self, error: InputError) -> None:
        super().__init__()
        self.error = error


class OpenFileBrowser(Message):
    def __init__(self, near: Path | None) -> None:
        super().__init__()
        self.near = near


class OpenPalette(Message):
    def __init__(self, commands: list[Shortcut]) -> None:
        super().__init__()
        self.commands = commands


class MainScreen(Screen[None]):
    """A subclass composes `key_bar` last, and binds its own keys with `keys.bindings`."""

    BLANK = True
    BINDINGS: ClassVar[list[BindingType]] = bindings(COMMON_KEYS)

    def __init__(self) -> None:
        super().__init__()
        self.key_bar = KeyFooter()
        self.jobs = JobRunner(self.call_later, self.show_keys)
        self.is_held = False

    def offered_keys(self) -> Sequence[Shortcut]:
        """Those that act just now, for the footer and the palette."""
        raise NotImplementedError

    def help_sections(self) -> Mapping[str, Iterable[tuple[str, str]]]:
        """Under each heading, keys or glyphs and what they mean."""
        raise NotImplementedError

    def beat(self) -> None:
        """Called a few times a second, to show progress, and to look at the clock and at files."""
        self.show_keys()

    @property
    def place(self) -> Path | None:
        """The file or folder that is shown."""
        return None

    @property
    def unsaved(self) -> list[Path]:
        """The open schedule files whose edits would be lost."""
        return []

    def reopening_commands(self) -> list[str]:
        """What the app prints as it ends, so that no edit is lost."""
        return []

    @property
    def is_catching_up(self) -> bool:
        """While this is so, the next key waits a moment."""
        return False

    @property
    def is_working(self) -> bool:
        return bool(self.jobs.running)

    @property
    def busy_words(self) -> str:
        return next((job.label for job in self.jobs.running.values()), "")

    def show_keys(self) -> None:
        self.key_bar.show(self.offered_keys(), self.busy_words)

    def on_mount(self) -> None:
        self.set_interval(_HEARTBEAT, self.beat)
        self.show_keys()

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        event.refresh_styles &= self.stack_updates > 0  # The first time, it has only just been styled.

    def hold_painting(self) -> None:
        """Until `paint`, or for a moment. Each frame of empty panes would put off the first full one."""
        self.is_held = True
        self.set_timer(_LONGEST_HOLD, self.paint)

    def paint(self) -> None:
        if self.is_held:
            self.is_held = False
            self.refresh()
            self._compositor_refresh()

    def _compositor_refresh(self) -> None:
        # Textual's own batch_update still renders each frame, and only throws it away.
        if not self.is_held:
            super()._compositor_refresh()

    def on_unmount(self) -> None:
        self.jobs.drop(*self.jobs.running)

    def before_leaving(self, leave: Callable[[], object]) -> None:
        """Asks first, where edits would be lost."""
        if not (files := self.unsaved):
            leave()
            return
        from dagwhen.tui.widgets.dialogs import UnsavedChoice, UnsavedDialog

        def answered(answer: UnsavedChoice | None) -> None:
            if answer is UnsavedChoice.SAVE:
                self.save(leave)
            elif answer is UnsavedChoice.DISCARD:
                leave()

        self.app.push_screen(UnsavedDialog(files), answered)

    def save(self, then: Callable[[], object]) -> None:
        """Needed only where there can be anything `unsaved`. `then` is called once it is saved."""
        raise NotImplementedError

    def action_quit(self) -> None:
        self.before_leaving(self.app.exit)

    def action_open(self) -> None:
        self.post_message(OpenFileBrowser(self.place))

    def action_palette(self) -> None:
        self.post_message(OpenPalette([key for key in self.offered_keys() if len(key.actions) == 1 and key != PALETTE]))

    def action_help(self) -> None:
        from dagwhen.tui.widgets.dialogs import HelpDialog

        self.app.push_screen(HelpDialog(self.help_sections()))
