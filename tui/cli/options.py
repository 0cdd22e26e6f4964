"""The options that several commands share. Those for settings are generated from the engine's SettingFields."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import click

from dagwhen.engine.calendars.holiday_setting import holiday_items
from dagwhen.engine.errors import InputError
from dagwhen.engine.limits import MAX_RUNS
from dagwhen.engine.queries.manual_trigger import TriggerVia
from dagwhen.engine.rules.registry import parse_code
from dagwhen.engine.settings.as_text import flag_of
from dagwhen.engine.settings.fields import FieldGroup, FieldType, SettingField, join_list_setting
from dagwhen.engine.settings.kinds import FIELDS, check_typed_values, field_named
from dagwhen.engine.settings.run_timing import PER_DAG_PARSERS
from dagwhen.engine.text import listed, quoted
from dagwhen.engine.times.parsing import split_dates
from dagwhen.engine.times.zone_names import parse_zone
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.cli.messages import PipeClosed, print_deferred, print_later, write_examples

F = TypeVar("F", bound=Callable[..., Any])

_PATH = click.Path(readable=False)
_CRON_FIELD = re.compile(r"[\d*][\d*,/-]*")
_TERM_WIDTH = 26
_PROJECT, _CUSTOM_CLASS = "Project", "Your own timetable class"


class _SettingOption(click.Option):
    """An option that every command has. --help lists it under its group, after the command's own options."""

    def __init__(self, *args: Any, group: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.group = group


class ExamplesCommand(click.Command):
    """A command that takes no settings, and shows its examples as the others do."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_examples(self, formatter)


class ScheduleCommand(click.Command):
    """A command that takes a schedule's settings."""

    allow_extra_args = True  # parse_args rejects them with a better message.

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        extra = super().parse_args(ctx, list(args))
        if extra and not ctx.resilient_parsing:
            hint = " If it is a cron, put it in quotes." if sum(map(_is_cron_field, args)) > 1 else ""
            raise InputError(f"{quoted(' '.join(extra))} is an extra argument for {self.name}.{hint}")
        return extra

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {
            title: [] for title in ("Options", *FieldGroup, _PROJECT, _CUSTOM_CLASS)
        }
        for param in self.get_params(ctx):
            if isinstance(param, click.Option) and (record := param.get_help_record(ctx)):
                term = f"--[no-]{param.opts[0][2:]}" if param.secondary_opts else record[0]
                groups[getattr(param, "group", "Options")].append((term.ljust(_TERM_WIDTH), record[1]))
        for title, records in groups.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records, col_max=_TERM_WIDTH)
            if title == "Options":
                write_examples(self, formatter)  # Before the settings, which are long and the same for every command.

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Do nothing, because `format_options` writes the epilog."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            status = super().invoke(ctx)
            print_deferred(ctx)
        except BrokenPipeError as error:
            raise PipeClosed from error
        return status


def _is_cron_field(word: str) -> bool:
    return len(word) < 10 and bool(_CRON_FIELD.fullmatch(word))


def _option(field: SettingField) -> Callable[[F], F]:
    flag = flag_of(field.key)
    option = partial(click.option, cls=_SettingOption, group=field.group, help=field.help)
    if field.shape is FieldType.SWITCH:
        return option(f"{flag}/{flag_of(f'no_{field.key}')}", field.key, default=None)

    def complete(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
        names = field.choices or (field.suggest() if field.suggest else ())
        return [name for name in names if name.lower().startswith(typed.lower())]

    completion: dict[str, Any] = {"type": _PATH} if field.accepts_files else {"shell_complete": complete}
    return option(flag, field.key, metavar=field.metavar or "|".join(field.choices), multiple=True, **completion)


def settings(function: F) -> F:
    """Add the options for all settings to a command."""
    project, custom_class = (
        partial(click.option, cls=_SettingOption, group=group) for group in (_PROJECT, _CUSTOM_CLASS)
    )
    options: list[Callable[[F], F]] = [
        *map(_option, FIELDS.values()),
        project("--only", multiple=True, metavar="GLOB", help="Only the DAG ids that match. Can be repeated."),
        project("--context", multiple=True, type=_PATH, metavar="PATH", help="More DAGs, read only as upstreams."),
        project("--variables", type=_PATH, metavar="FILE", help="Airflow's JSON export, for Variable.get."),
        custom_class("--timetable", metavar="FILE:Class", help="Predict this class. This runs your code."),
        custom_class("--timetable-data", metavar="JSON", help="The argument for the class's deserialize. Default: {}."),
        custom_class("--python", metavar="PATH", help="The Python to run the class in. It needs Airflow."),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def _combine_repeated(field: SettingField, values: tuple[str, ...]) -> str:
    """Combine the values of a repeated flag."""
    if len(values) == 1 or field.key in ("cron", *PER_DAG_PARSERS):
        return "; ".join(values)
    if field.accepts_files:
        return join_list_setting(item for value in values for item in holiday_items(value))
    if field.shape is FieldType.LIST and field.key != "exchange":
        return join_list_setting(item for value in values for item in split_dates(value))
    if len(set(values)) > 1:
        flag = flag_of(field.key)
        advice = f" For days when all are open, write {flag} {','.join(values)}." if field.key == "exchange" else ""
        print_later(f"{flag} is given more than once, and the last one counts: {values[-1]}.{advice}")
    return values[-1]


def stated_settings(options: dict[str, Any]) -> dict[str, str]:
    """Extract the settings from click's values, as text."""
    stated = {}
    for key, field in FIELDS.items():
        value = options[key]
        if isinstance(value, tuple):
            value = _combine_repeated(field, value) if value else None
        if value is not None:
            stated[key] = str(value).lower() if isinstance(value, bool) else value
            if not stated[key].strip():
                raise InputError("The value is empty. Give one, or leave the flag out.", key)
    check_typed_values(stated)
    return stated


def parse_changes(pairs: tuple[str, ...]) -> dict[str, str]:
    """Parse the --with flags. Repeated cron= values are combined, as for --cron."""
    changes: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        try:
            if not equals:
                raise InputError(f"{quoted(pair)} is not KEY=VALUE, as in reading=interval.")
            key = field_named(name).key
            check_typed_values({key: value})
        except InputError as error:
            raise InputError(str(error), "with") from None
        changes[key] = f"{changes[key]}; {value}" if key == "cron" and key in changes else value.strip()
    return changes


def _check_count(_: click.Context, __: click.Parameter, count: int | None) -> int | None:
    if count is not None and not 0 <= count <= MAX_RUNS:
        raise InputError(f"-n {count} is not from 0 to the limit of 10 million ({MAX_RUNS:,}) runs per command.")
    return count


def _codes(_: click.Context, __: click.Parameter, typed: tuple[str, ...]) -> frozenset[str]:
    try:
        return frozenset(parse_code(name) for names in typed for name in names.split(","))
    except InputError as error:
        raise InputError(str(error), "ignore") from None


def _parse_show_tz(_: click.Context, __: click.Parameter, typed: str | None) -> Zone | None:
    try:
        return None if typed is None else parse_zone(typed)
    except InputError as error:
        raise InputError(str(error), "show_tz") from None


def formats(*names: str) -> Callable[[F], F]:
    """The --format option. The first name is the default."""
    words = f"{listed([f'{names[0]} (the default)', *names[1:]], 'or')}."
    choice = click.Choice(names, case_sensitive=False)
    return click.option("--format", "output", type=choice, default=names[0], metavar="FORMAT", help=words)


source = click.argument("source", required=False, type=_PATH)
sources = click.argument("sources", nargs=-1, type=_PATH, metavar="SOURCE [SOURCE]")
count = click.option("-n", "count", type=int, metavar="N", callback=_check_count, help="At most this many runs.")
since = click.option("--from", "since", metavar="T", help="Only runs created at or after this time.")
until = click.option("--to", "until", metavar="T", help="Only runs created up to this time or day.")
history = click.option(
    "--history",
    multiple=True,
    type=_PATH,
    metavar="URL|FILE",
    help="Airflow's URL, or a file of its runs. Can be repeated. Default: $DAGWHEN_HISTORY.",
)
strict = click.option("--strict", is_flag=True, help="Exit with 1 on a warning too.")
changes = click.option(
    "--with", "changes", multiple=True, metavar="KEY=VALUE", help="Change a setting on the second side."
)
ignore = click.option(
    "--ignore", "ignored", multiple=True, metavar="CODE", callback=_codes, help="Waive the findings with this code."
)
verbose = click.option("-v", "--verbose", is_flag=True, help="Also show informational findings and assumptions.")

show_tz = click.option(
    "--show-tz",
    metavar="ZONE",
    callback=_parse_show_tz,
    help="Display times in this zone. Unlike --tz, it moves no run.",
)
output = formats("table", "json", "csv")


via = click.option(
    "--via",
    type=click.Choice([route.value for route in TriggerVia], case_sensitive=False),
    default=TriggerVia.API.value,
    help="REST and the web form (the default), or `airflow dags trigger`.",
)
logical_date = click.option("--logical-date", metavar="T|none", help="Default: the trigger time for api, none for cli.")
