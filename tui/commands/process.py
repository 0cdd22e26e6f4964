"""The process round a command: its streams, and its exit status."""

import io
import os
import sys

import click

from dagwhen.engine.errors import InputError
from dagwhen.tui.commands.group import dagwhen
from dagwhen.tui.commands.speaking import BAD_INPUT, PipeClosed, complaint, tell


def run() -> int:
    _prepare_streams()
    try:
        try:
            return int(dagwhen.main(prog_name="dagwhen", standalone_mode=False, windows_expand_args=False) or 0)
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
    except click.Abort:
        raise KeyboardInterrupt from None
    except InputError as error:
        message = complaint(error)
    except click.ClickException as error:
        message = error.format_message()
    except (BrokenPipeError, PipeClosed):
        _give_up_stdout()
        return 0
    except OSError as error:
        _give_up_stdout()
        message = str(error)
    tell(f"dagwhen: {message}")
    return BAD_INPUT


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The shell closed it, as with >&-.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A system call for each row, as PYTHONUNBUFFERED asks, would halve a long export's speed.
            stream.reconfigure(errors="backslashreplace", write_through=False)
            if not stream.isatty():
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _give_up_stdout() -> None:
    """If it cannot be written to. Otherwise Python complains again as it flushes at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
