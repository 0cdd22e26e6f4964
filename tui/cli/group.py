"""The top-level command and its list of subcommands, each of which is imported only when it is used."""

import os
import re
from importlib import import_module

import click

from dagwhen.engine.errors import InputError
from dagwhen.engine.releases import NEWEST
from dagwhen.engine.text import did_you_mean, listed, quoted
from dagwhen.tui.cli.messages import PipeClosed, print_error, write_examples

GROUPS = {
    "See a schedule": ("explore", "runs", "manual", "render", "compare", "code", "calendars"),
    "Check a project": ("check", "list", "links", "upgrade"),
    "See what really ran": ("audit", "history"),
    "Look ahead": ("forecast", "slots"),
    "Recover from an incident": ("which", "rerun", "backfill"),
}
COMMANDS = tuple(name for names in GROUPS.values() for name in names)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"dagwhen.tui.cli.{'listing' if cmd_name == 'list' else cmd_name}")
        return next(each for each in vars(module).values() if isinstance(each, click.Command) and each.name == cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`dagwhen SOURCE` is short for `dagwhen explore SOURCE`."""
        completing_a_command = ctx.resilient_parsing and not args
        if not completing_a_command and (not args or args[0] not in (*COMMANDS, "-h", "--help", "--version")):
            if args and not ctx.resilient_parsing:
                _reject_mistyped_command(args[0])
            args = ["explore", *args]
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, names in GROUPS.items():
            commands = [(name, command) for name in names if (command := self.get_command(ctx, name))]
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), each.get_short_help_str(90)) for name, each in commands])

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_examples(self, formatter)


def _reject_mistyped_command(word: str) -> None:
    if re.fullmatch(r"[A-Za-z][A-Za-z-]*", word) and word.lower() != "none" and not os.path.exists(word):
        advice = did_you_mean(word, COMMANDS) or f" The commands are {listed(COMMANDS)}."
        raise InputError(f"{quoted(word)} is not a command, a file or a folder.{advice}")


def _print_version(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted and not ctx.resilient_parsing:
        from importlib.metadata import version

        click.echo(
            f"dagwhen {version('dagwhen')}: matches Airflow {NEWEST}, "
            f"with holidays from exchange-calendars {version('exchange-calendars')} and holidays {version('holidays')}"
        )
        ctx.exit()


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    subcommand_metavar="[COMMAND] [SOURCE]",
    epilog="""\b
Examples:
  dagwhen                                  explore NYSE's close-to-close windows
  dagwhen dags/                            see every DAG on one time axis
  dagwhen runs "0 6 * * *" --tz Europe/Zurich
  dagwhen check dags/ --base main          what does this branch break?""",
)
@click.option(
    "--version", is_flag=True, is_eager=True, expose_value=False, callback=_print_version, help="Show the versions."
)
def dagwhen() -> None:
    """See when an Airflow schedule runs, what each run is called and which data it reads.

    With no command, opens the explorer. SOURCE is a cron string or preset, a schedule file (.toml),
    a DAG file, a folder, or FILE:NAME. `dagwhen COMMAND --help` lists the settings.
    """


def run_command() -> int:
    try:
        return int(dagwhen.main(prog_name="dagwhen", standalone_mode=False, windows_expand_args=False) or 0)
    except click.Abort:
        raise KeyboardInterrupt from None
    except PipeClosed:
        raise BrokenPipeError from None
    except click.ClickException as error:
        return print_error(error.format_message())
