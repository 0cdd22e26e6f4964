"""The `explore` command, which opens the terminal app."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import click

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import exists, user_path
from dagwhen.engine.project.source_argument import is_url, request_for
from dagwhen.engine.queries.manual_trigger import TriggerVia
from dagwhen.engine.settings.kinds import kind_stated
from dagwhen.engine.settings.resolve import resolve
from dagwhen.engine.text import printable, quoted
from dagwhen.tui.cli import options
from dagwhen.tui.cli.session import NO_DAG_ID, CommandSession, history_sources, with_progress
from dagwhen.tui.clock import real_time
from dagwhen.tui.startup import EXAMPLES, ExplorerTarget, ScreenTarget, default_target, target_for


@click.command(
    cls=options.ScheduleCommand,
    epilog="""\b
Examples:
  dagwhen --example thanksgiving
  dagwhen "0 6 * * *" --tz Europe/Zurich --compare
  dagwhen dags/ --history https://airflow.example.com""",
)
@options.source
@click.option("--example", type=click.Choice(list(EXAMPLES), case_sensitive=False), help="Open a worked example.")
@click.option("--at", metavar="T", help="Open on the run with this id, or the one whose window contains this time.")
@click.option("--zoom", type=click.Choice(["weeks", "year", "day"]), default="weeks", help="Default: weeks.")
@click.option("--compare", is_flag=True, help="Compare with a second schedule.")
@options.changes
@options.history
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
        second=options.parse_changes(changes) if changes or given["compare"] else None,
    )
    session, named = CommandSession(given), given["history"]
    history = (source, *named) if source and is_url(source) else tuple(history_sources(named))
    target = _choose_target(session, source, example, history, is_history_named=bool(named))
    on_a_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    if isinstance(target, ExplorerTarget):
        target = target.with_view_options(view_options)
        stated = target.spec.stated
        # Report bad flags now, unless that needs a calendar, which is slow to build. A file can be fixed in the app.
        if not target.spec.file and not (on_a_terminal and {"exchange", "against", "country"} & set(stated)):
            resolve(target.spec, real_time())
    if not on_a_terminal:
        raise InputError("The explorer needs a terminal. For a script or a pipe, use `dagwhen runs`.")
    return _run_app(target, view_options, history)


def _choose_target(
    session: CommandSession, typed: str | None, example: str | None, history: tuple[str, ...], *, is_history_named: bool
) -> ScreenTarget:
    if example and typed:
        raise InputError(f"An example has its own schedule. Give either {typed} or an example, not both.", "example")
    if example and is_history_named:
        raise InputError("It goes with your own DAG files, and not with an example.", "history")
    if example:
        return EXAMPLES[example].target(session.flags)
    for file in (user_path(each) for each in history if not is_url(each)):
        if not exists(file):  # The history loads in the background, so report a mistyped path now.
            raise InputError(f"There is no file {quoted(str(file))}.", "history")
    if typed and is_url(typed):
        return replace(session.request, history=history)
    request = request_for(typed, session.request)
    if request.paths:
        request = replace(request, history=history)
    elif not request.custom and kind_stated(request.settings) is None:
        return replace(request, history=history) if is_history_named else default_target(session.flags)
    elif is_history_named:
        raise InputError(NO_DAG_ID, "history")
    return target_for(request, lambda files: with_progress(files, "Reading", len(files)))


def _run_app(target: ScreenTarget, view_options: ExplorerTarget, history: tuple[str, ...]) -> int:
    from dagwhen.tui.app import DagwhenApp  # Textual is slow to import, and `dagwhen --help` imports this module.

    app = DagwhenApp(target, view_options, history)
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
