"""The `dagwhen` command."""

import io
import os
import sys

import click

from dagwhen.engine.errors import InputError
from dagwhen.engine.text import did_you_mean, quoted
from dagwhen.tui.commands import check, code, compare, explore, listing, manual, rerun, runs, which
from dagwhen.tui.commands.options import PipeClosed
from dagwhen.tui.commands.session import BAD_INPUT, complaint

_INTERRUPTED = 130


class _ExplorerByDefault(click.Group):
    """`dagwhen SOURCE` is short for `dagwhen explore SOURCE`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        completing_a_command = ctx.resilient_parsing and not args
        if not completing_a_command and (not args or args[0] not in (*self.commands, "-h", "--help", "--version")):
            slip = args and args[0].isalpha() and not os.path.exists(args[0]) and not ctx.resilient_parsing
            if slip and (advice := did_you_mean(args[0], self.commands)):
                raise InputError(f"{quoted(args[0])} is not a command, a file or a folder.{advice}")
            args = ["explore", *args]
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def _print_version(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted and not ctx.resilient_parsing:
        from importlib.metadata import version

        from dagwhen.engine.calendars.cache import holiday_data_version
        from dagwhen.engine.releases import NEWEST

        click.echo(
            f"dagwhen {version('dagwhen')}: matches Airflow {NEWEST}, "
            f"with holidays from exchange-calendars {holiday_data_version()}"
        )
        ctx.exit()


@click.group(
    cls=_ExplorerByDefault,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    subcommand_metavar="[COMMAND] [SOURCE]",
    epilog="""\b
Examples:
  dagwhen                                  explore NYSE's close-to-close windows
  dagwhen dags/                            pick a DAG from a folder
  dagwhen runs "0 6 * * *" --tz Europe/Zurich
  dagwhen manual --exchange XNYS --at "2026-11-28 10:00"
  dagwhen check dags/ --strict""",
)
@click.option(
    "--version", is_flag=True, is_eager=True, expose_value=False, callback=_print_version, help="Show the versions."
)
def dagwhen() -> None:
    """See when an Airflow schedule runs, what each run is called and which data it reads.

    With no command, it opens the explorer. SOURCE is a cron string or preset, a schedule file (.toml),
    a DAG file, a folder, or FILE:NAME. `dagwhen COMMAND --help` lists the settings.
    """


for _command in (
    *(explore.explore, runs.runs, manual.manual, which.which, compare.compare),
    *(check.check, listing.list_schedules, rerun.rerun, code.code),
):
    dagwhen.add_command(_command)


def main() -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A system call for each row, as PYTHONUNBUFFERED asks, would halve a long export's speed.
            stream.reconfigure(errors="backslashreplace", write_through=False)
            if not stream.isatty():
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            status = dagwhen.main(prog_name="dagwhen", standalone_mode=False, windows_expand_args=False)
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
    except InputError as error:
        click.echo(f"dagwhen: {complaint(error)}", err=True)
        return BAD_INPUT
    except click.ClickException as error:
        hint = " If it is a cron, put quotes round it." if "extra argument" in error.message else ""
        click.echo(f"dagwhen: {error.format_message()}{hint}", err=True)
        return BAD_INPUT
    except click.Abort:
        return _INTERRUPTED
    except (BrokenPipeError, PipeClosed):
        # Otherwise Python complains again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        click.echo(f"dagwhen: {error}", err=True)
        return BAD_INPUT
    return int(status or 0)
