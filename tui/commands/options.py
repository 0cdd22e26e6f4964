"""The flags that commands share. The settings' flags are made from the engine's description of them."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from dagwhen.engine.answers.manual import Route
from dagwhen.engine.errors import InputError
from dagwhen.engine.limits import RUNS_A_COMMAND
from dagwhen.engine.parsing.instants import split_dates
from dagwhen.engine.readers.holidays import holiday_items
from dagwhen.engine.settings.fields import Field, Shape, joined
from dagwhen.engine.settings.kinds import FIELDS, field_named
from dagwhen.engine.text import printable_lines, quoted
from dagwhen.tui.flags import flag_of

F = TypeVar("F", bound=Callable[..., Any])

_LAST_WORDS = "dagwhen.last_words"


class _Setting(click.Option):
    """Listed apart in --help, after the command's own options."""


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, wanted in (("Options", False), ("Settings, the same for every command", True)):
            params = [param for param in self.get_params(ctx) if isinstance(param, _Setting) is wanted]
            with formatter.section(title):
                formatter.write_dl([record for param in params if (record := param.get_help_record(ctx))])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            status = super().invoke(ctx)
            for line in dict.fromkeys(ctx.meta.get(_LAST_WORDS, ())):
                tell(line)
        except BrokenPipeError as error:
            raise PipeClosed from error
        return status


def say_last(*lines: str) -> None:
    """Once, after the answer. Bad input gets only its own message."""
    click.get_current_context().meta.setdefault(_LAST_WORDS, []).extend(lines)


def tell(message: str) -> None:
    """Anything that is not the answer goes to stderr, so that the answer can be piped."""
    sys.stdout.flush()
    click.echo(printable_lines(message), err=True)


class PipeClosed(Exception):
    """Carries a closed pipe past click, which would exit with status 1."""


def _option(field: Field) -> Callable[[F], F]:
    if field.shape is Shape.SWITCH:
        negated = flag_of(f"no_{field.key}")
        return click.option(f"{flag_of(field.key)}/{negated}", field.key, cls=_Setting, default=None, help=field.help)

    def complete(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
        names = field.choices or (field.suggest() if field.suggest else ())
        return [name for name in names if name.lower().startswith(typed.lower())]

    return click.option(
        flag_of(field.key),
        field.key,
        cls=_Setting,
        metavar=field.metavar or "|".join(field.choices),
        multiple=field.shape is Shape.LIST,
        type=click.Path(readable=False) if field.key == "holidays" else None,
        shell_complete=None if field.key == "holidays" else complete,
        help=field.help,
    )


def settings(function: F) -> F:
    options: list[Callable[[F], F]] = [
        *map(_option, FIELDS.values()),
        click.option(
            "--timetable", cls=_Setting, metavar="FILE:Class", help="Your own Timetable class. This runs your code."
        ),
        click.option(
            "--timetable-data", cls=_Setting, metavar="JSON", help="What the class's deserialize gets. Default: {}."
        ),
        click.option("--python", cls=_Setting, metavar="PATH", help="The Python, with Airflow, to run the class in."),
        click.option("--only", cls=_Setting, multiple=True, metavar="GLOB", help="Only the DAG ids that match."),
        click.option(
            "--variables", cls=_Setting, type=_PATH, metavar="FILE", help="Airflow's JSON export, for Variable.get."
        ),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def _added_up(key: str, values: tuple[str, ...]) -> str:
    if len(values) == 1 or key == "cron":
        return "; ".join(values)
    return joined(item for value in values for item in (holiday_items if key == "holidays" else split_dates)(value))


def stated_by(options: dict[str, Any]) -> dict[str, str]:
    """The settings among click's values, as text."""
    stated = {}
    for key in FIELDS:
        value = options[key]
        if isinstance(value, tuple):
            value = _added_up(key, value) if value else None
        if value is not None:
            stated[key] = str(value).lower() if isinstance(value, bool) else value
            if not stated[key].strip():
                raise InputError("The value is empty. Give one, or leave the flag out.", key)
    return stated


def changes_in(pairs: tuple[str, ...]) -> dict[str, str]:
    """The --with flags. Several cron= add up, as --cron does."""
    changes: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        try:
            if not equals:
                raise InputError(f"{quoted(pair)} is not KEY=VALUE, as in reading=interval.")
            key = field_named(name).key
        except InputError as error:
            raise InputError(str(error), "with") from None
        changes[key] = f"{changes[key]}; {value}" if key == "cron" and key in changes else value.strip()
    return changes


def _check_count(_: click.Context, __: click.Parameter, count: int | None) -> int | None:
    if count is not None and not 0 <= count <= RUNS_A_COMMAND:
        raise InputError(f"-n {count} is not from 0 to the limit of 10 million ({RUNS_A_COMMAND:,}) runs a command.")
    return count


_PATH = click.Path(readable=False)

source = click.argument("source", required=False, type=_PATH)
sources = click.argument("sources", nargs=-1, type=_PATH, metavar="SOURCE [SOURCE]")
count = click.option("-n", "count", type=int, metavar="N", callback=_check_count, help="At most this many runs.")
since = click.option("--from", "since", metavar="T", help="Begin with the runs created at this instant.")
until = click.option("--to", "until", metavar="T", help="End with the runs created then. A bare date counts whole.")
strict = click.option("--strict", is_flag=True, help="Exit with 1 on a warning too.")
changes = click.option(
    "--with", "changes", multiple=True, metavar="KEY=VALUE", help="Change a setting on the second side."
)
output = click.option(
    "--format",
    "output",
    type=click.Choice(["table", "json", "csv"], case_sensitive=False),
    default="table",
    help="Default: table.",
)
via = click.option(
    "--via",
    type=click.Choice([route.value for route in Route], case_sensitive=False),
    default=Route.API.value,
    help="REST and the web form (the default), or `airflow dags trigger`.",
)
logical_date = click.option("--logical-date", metavar="T|none", help="Default: the instant for api, and none for cli.")
