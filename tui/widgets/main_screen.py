"""The base class of the explorer and the board, and the messages with which they ask the app to switch screens."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.binding import BindingType
from textual.message import Message
from textual.screen import Screen

from dagwhen.engine.errors import InputError
from dagwhen.engine.history.runs import RunHistory
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import printable
from dagwhen.engine.times.instants import Instant
from dagwhen.tui.widgets.file_watcher import FileWatcher
from dagwhen.tui.widgets.jobs import JobRunner
from dagwhen.tui.widgets.keys import COMMON_KEYS, PALETTE, KeyFooter, Shortcut, bindings

_TICK_INTERVAL = 0.25


class OpenExplorer(Message):
    """Sent by the board, to open the explorer on top of it."""

    def __init__(
        self,
        project: LoadedProject,
        spec: ScheduleSpec,
        edited: ScheduleSpec | None,
        at: Instant | None,
        history: RunHistory | None,
    ) -> None:
        super().__init__()
        self.project = project  # Includes the other what-ifs, and `spec` as it is in its file.
        self.spec = spec
        self.edited = edited  # The existing what-if on `spec`, if any.
        self.at = at  # Select the run that is created nearest to this instant.
        self.history = history  # If the board has loaded it.


class ExplorerClosed(Message, bubble=False):
    """Sent to the board when the user returns to it from the explorer."""

    def __init__(self, spec: ScheduleSpec, edited: ScheduleSpec | None, commands: list[str]) -> None:
        super().__init__()
        self.spec = spec
        self.edited = edited  # None if there are no edits.
        self.commands = commands  # The commands that reopen the edits.


class ReturnToBoard(Message):
    """Sent by the explorer. The app closes it and forwards `result` to the board."""

    def __init__(self, result: ExplorerClosed) -> None:
        super().__init__()
        self.result = result


class InputRejected(Message):
    """A screen was opened on invalid input. If that came from the command line, the app exits with the error."""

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
    """A subclass must yield `footer` last from `compose`, and bind its own keys with `keys.bindings`."""

    BLANK = True
    BINDINGS: ClassVar[list[BindingType]] = bindings(COMMON_KEYS)

    def __init__(self) -> None:
        super().__init__()
        self.footer = KeyFooter()
        self.jobs = JobRunner(self.call_later, self.update_footer)
        self.watcher = FileWatcher(partial(self.call_later, self.files_changed), self._report_watch_error)

    def files_changed(self, files: list[Path]) -> None:
        """Called when files that `watcher` watches are saved, added or removed."""
        raise NotImplementedError

    def _report_watch_error(self, message: str) -> None:
        self.notify(printable(message), severity="warning", markup=False)

    def available_keys(self) -> Sequence[Shortcut]:
        """The keys that currently do something, for the footer and the palette."""
        raise NotImplementedError

    def help_sections(self) -> Mapping[str, Iterable[tuple[str, str]]]:
        """For each heading of the help, its keys or symbols and their meanings."""
        raise NotImplementedError

    def tick(self) -> None:
        """Called a few times a second, to show progress and to follow the clock."""
        self.update_footer()

    @property
    def opened_path(self) -> Path | None:
        """The file or folder that is shown."""
        return None

    @property
    def unsaved_files(self) -> list[Path]:
        """The open schedule files whose edits would be lost."""
        return []

    def reopen_commands(self) -> list[str]:
        """Commands that reopen this screen's unsaved edits. They are printed on exit."""
        return []

    @property
    def is_blocking_input(self) -> bool:
        """Whether the next key should wait for background work to finish."""
        return False

    @property
    def is_working(self) -> bool:
        return bool(self.jobs.running)

    @property
    def progress_label(self) -> str:
        return next((job.label for job in self.jobs.running.values()), "")

    def update_footer(self) -> None:
        self.footer.show(self.available_keys(), self.progress_label)

    def on_mount(self) -> None:
        self.set_interval(_TICK_INTERVAL, self.tick)
        self.update_footer()

    def on_unmount(self) -> None:
        self.jobs.cancel(*self.jobs.running)
        self.watcher.stop()

    def confirm_leaving(self, leave: Callable[[], object]) -> None:
        """Call `leave`, after asking the user if there are unsaved edits."""
        if not (files := self.unsaved_files):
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
        """Save the edits to `unsaved_files`, and call `then` if that succeeds."""
        raise NotImplementedError

    def action_quit(self) -> None:
        self.confirm_leaving(self.app.exit)

    def action_open(self) -> None:
        self.post_message(OpenFileBrowser(self.opened_path))

    def action_palette(self) -> None:
        self.post_message(
            OpenPalette([key for key in self.available_keys() if len(key.actions) == 1 and key.name != PALETTE.name])
        )

    def action_help(self) -> None:
        from dagwhen.tui.widgets.dialogs import HelpDialog

        self.app.push_screen(HelpDialog(self.help_sections()))
