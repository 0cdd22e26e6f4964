"""The `explore` command, which opens the terminal app."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.source_argument import request_for
from dagwhen.engine.queries.manual_trigger import TriggerVia
from dagwhen.engine.settings.kinds import kind_stated
from dagwhen.engine.settings.resolve import resolve
from dagwhen.engine.text import printable
from dagwhen.tui.cli import options
from dagwhen.tui.cli.session import CommandSession, with_progress
from dagwhen.tui.clock import real_time
from dagwhen.tui.startup import EXAMPLES, ExplorerTarget, ScreenTarget, default_target, target_for


@click.command(
    cls=options.ScheduleCommand,
    epilog="""\b
Examples:
  dagwhen --example thanksgiving
  dagwhen "0 6 * * *" --tz Europe/Zurich --compare
  dagwhen dags/""",
)
@options.source
@click.option("--example", type=click.Choice(list(EXAMPLES), case_sensitive=False), help="Open a worked example.")
@click.option("--at", metavar="T", help="Open on the run with this id, or the one whose window contains this time.")
@click.option("--zoom", type=click.Choice(["weeks", "year", "day"]), default="weeks", help="Default: weeks.")
@click.option("--compare", is_flag=True, help="Compare with a second schedule.")
@options.changes
@click.option("--manual-at", metavar="T", help="Open with a manual trigger at this time.")
@options.via
@options.logical_date
@options.settings
def explore(source: str | None, example: str | None, changes: tuple[str, ...], **given: Any) -> int:
    """Open the explorer. `dagwhen SOURCE` does the same."""
    view_options = ExplorerTarget(
        at=given["at"],
        zoom=given["zoom"],
        manual=given["manual_at"] and (given["manual_at"], TriggerVia(given["via"]), given["logical_date"]),
        second=options.changes_in(changes) if changes or given["compare"] else None,
    )
    target = _choose_target(CommandSession(given), source, example)
    on_a_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    if isinstance(target, ExplorerTarget):
        target = target.with_view_options(view_options)
        stated = target.spec.stated
        # Report bad flags now, unless that needs a calendar, which is slow to build. A file can be fixed in the app.
        if not target.spec.file and not (on_a_terminal and {"exchange", "against", "country"} & set(stated)):
            resolve(target.spec, real_time())
    if not on_a_terminal:
        raise InputError("The explorer needs a terminal. For a script or a pipe, use `dagwhen runs`.")
    return _run_app(target, view_options)


def _choose_target(session: CommandSession, typed: str | None, example: str | None) -> ScreenTarget:
    if example and typed:
        raise InputError(f"An example has its own schedule. Give either {typed} or an example, not both.", "example")
    if example:
        return EXAMPLES[example].target(session.flags)
    request = request_for(typed, session.request)
    if not request.paths and not request.custom and kind_stated(request.settings) is None:
        return default_target(session.flags)
    return target_for(request, lambda files: with_progress(files, "Reading", len(files)))


def _run_app(target: ScreenTarget, view_options: ExplorerTarget) -> int:
    from dagwhen.tui.app import DagwhenApp  # Textual is slow to import, and `dagwhen --help` imports this module.

    app = DagwhenApp(target, view_options)
    with _stderr_on_terminal():
        error = app.run()
    if error:
        raise error
    if app.exit_commands:
        print("To get your edits back:", file=sys.stderr, flush=True)
        print(*map(printable, app.exit_commands), sep="\n")
    return app.return_code or 0


@contextmanager
def _stderr_on_terminal() -> Iterator[None]:
    """Textual draws on stderr, so with `2>log` the screen would stay blank."""
    if sys.stderr.isatty():
        yield
        return
    sys.stderr.flush()
    descriptor = sys.stderr.fileno()
    redirected = os.dup(descriptor)
    os.dup2(sys.stdout.fileno(), descriptor)
    try:
        yield
    finally:
        sys.stderr.flush()
        os.dup2(redirected, descriptor)
        os.close(redirected)
