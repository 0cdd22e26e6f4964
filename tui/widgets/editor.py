"""Opens a file at a line in the user's editor."""

import os
import shlex
import subprocess
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from dagwhen.engine.errors import InputError
from dagwhen.engine.text import quoted

# Most editors take +LINE FILE. These do not.
_ARGUMENTS = {
    **dict.fromkeys(("code", "codium", "cursor", "code-insiders"), ("--goto", "{file}:{line}")),
    **dict.fromkeys(("subl", "zed", "hx"), ("{file}:{line}",)),
    **dict.fromkeys(("idea", "pycharm", "charm"), ("--line", "{line}", "{file}")),
}


def editor_command(file: Path, line: int | None) -> list[str]:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ""
    try:
        words = shlex.split(editor)
    except ValueError as error:
        raise InputError(f"The editor {quoted(editor)} is not a command: {error}.") from None
    if not words:
        raise InputError(f"Set EDITOR to open {file.name}, as in `export EDITOR=vim`.")
    arguments = _ARGUMENTS.get(Path(words[0]).stem, ("+{line}", "{file}"))
    return [*words, *(each.format(file=file.absolute(), line=line or 1) for each in arguments)]


def open_in_editor(app: App[Any], file: Path, line: int | None) -> None:
    """The app gives up the terminal until the editor exits."""
    command, failure = editor_command(file, line), None
    try:
        with app.suspend():
            try:
                subprocess.run(command, check=False)
            except OSError as error:
                failure = error  # Textual would not take the terminal back if this left the block.
    except SuspendNotSupported:
        raise InputError("An editor cannot be opened from this terminal.") from None
    if failure:
        raise InputError(f"The editor {quoted(command[0])} could not be started: {failure.strerror}.")
