"""What a command says apart from its answer: remarks and complaints on stderr, examples, and its exit status."""

import sys

import click

from dagwhen.engine.errors import InputError
from dagwhen.engine.text import printable_lines

FAILED = 1
BAD_INPUT = 2

_LAST_WORDS = "dagwhen.last_words"


class PipeClosed(Exception):
    """Carries a closed pipe past click, which would exit with status 1."""


def tell(message: str) -> None:
    """Anything that is not the answer goes to stderr, so that the answer can be piped."""
    sys.stdout.flush()
    click.echo(printable_lines(message), err=True)


def refuse(message: str) -> int:
    tell(f"dagwhen: {message}")
    return BAD_INPUT


def say_last(*lines: str) -> None:
    """Once, after the answer. Bad input gets only its own message."""
    click.get_current_context().meta.setdefault(_LAST_WORDS, []).extend(lines)


def tell_last_words(ctx: click.Context) -> None:
    for line in dict.fromkeys(ctx.meta.get(_LAST_WORDS, ())):
        tell(line)


def write_examples(command: click.Command, formatter: click.HelpFormatter) -> None:
    """Its epilog as it is written, where click would indent it."""
    formatter.write("\n" + (command.epilog or "").removeprefix("\b\n") + "\n")


def complaint(error: InputError) -> str:
    flags = " and ".join(f"--{key.replace('_', '-')}" for key in (error.beside, error.key) if key)
    return f"{flags}: {error}" if flags else str(error)
