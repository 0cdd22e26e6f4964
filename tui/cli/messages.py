"""Messages on stderr, exit statuses, and the examples in --help."""

import sys

import click

from dagwhen.engine.errors import InputError
from dagwhen.engine.text import printable_lines

FAILED = 1
BAD_INPUT = 2

_DEFERRED = "dagwhen.deferred_messages"


class PipeClosed(Exception):
    """Raised instead of BrokenPipeError, which click would turn into exit status 1."""


def print_stderr(message: str) -> None:
    """Print a message on stderr, so that the command's result can be piped."""
    sys.stdout.flush()
    click.echo(printable_lines(message), err=True)


def print_error(message: str) -> int:
    """Print an error about invalid input, and return its exit status."""
    print_stderr(f"dagwhen: {message}")
    return BAD_INPUT


def print_later(*lines: str) -> None:
    """Queue messages to print once, after the result. They are dropped if the command fails on invalid input."""
    click.get_current_context().meta.setdefault(_DEFERRED, []).extend(lines)


def print_deferred(ctx: click.Context) -> None:
    for line in dict.fromkeys(ctx.meta.get(_DEFERRED, ())):
        print_stderr(line)


def write_examples(command: click.Command, formatter: click.HelpFormatter) -> None:
    """Write the command's epilog without the indentation that click would add."""
    formatter.write("\n" + (command.epilog or "").removeprefix("\b\n") + "\n")


def error_message(error: InputError) -> str:
    """The error's message, prefixed with the flags that caused it."""
    flags = " and ".join(f"--{key.replace('_', '-')}" for key in (error.beside, error.key) if key)
    return f"{flags}: {error}" if flags else str(error)
