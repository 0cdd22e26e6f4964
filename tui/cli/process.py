"""The process round a command: its streams, and its exit status."""

import io
import os
import sys

from dagwhen.engine.errors import InputError


def run() -> int:
    _prepare_streams()
    try:
        try:
            return _dispatch()
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
    except InputError as error:
        refusal = error
    except BrokenPipeError:
        _give_up_stdout()
        return 0
    except OSError as error:
        _give_up_stdout()
        refusal = InputError(str(error))
    from dagwhen.tui.cli.messages import complaint, refuse

    return refuse(complaint(refusal))


def _dispatch() -> int:
    if not sys.argv[1:]:
        from dagwhen.tui.cli.explore import launch_by_default

        if (status := launch_by_default()) is not None:
            return status
    from dagwhen.tui.cli.group import run_command

    return run_command()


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
