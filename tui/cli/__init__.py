"""The `dagwhen` command. `main` is its entry point: it sets up the streams, and turns errors into exit statuses."""

import io
import os
import sys

from dagwhen.engine.errors import InputError
from dagwhen.tui.cli.group import run_command
from dagwhen.tui.cli.messages import error_message, print_error

_INTERRUPTED = 130


def main() -> int:
    _prepare_streams()
    try:
        try:
            return run_command()
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except InputError as error:
        return print_error(error_message(error))
    except BrokenPipeError:
        _discard_stdout_if_broken()
        return 0
    except OSError as error:
        _discard_stdout_if_broken()
        return print_error(error_message(InputError(str(error))))


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The shell closed it, as with >&-.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Buffer even under PYTHONUNBUFFERED: a system call per row would halve the speed of a long export.
            stream.reconfigure(errors="backslashreplace", write_through=False)
            if not stream.isatty():
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _discard_stdout_if_broken() -> None:
    """Otherwise Python would report the error again when it flushes stdout at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
