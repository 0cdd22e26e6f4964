"""The `explore` command, which opens the terminal app."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.project import LoadRequest
from dagwhen.engine.project.source_argument import default_paths, request_for
from dagwhen.engine.queries.manual_trigger import TriggerVia
from dagwhen.engine.settings.kinds import kind_stated
from dagwhen.engine.settings.resolve import resolve
from dagwhen.engine.text import printable
from dagwhen.tui.cli import options
from dagwhen.tui.cli import options as trigger_options
from dagwhen.tui.cli.session import CommandSession, with_progress
from dagwhen.tui.clock import real_time
from dagwhen.tui.startup import EXAMPLES, ExplorerTarget, ScreenTarget, default_target, target_for

_SECONDS_TO_START = 1


def is_on_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def launch_by_default() -> int | None:
    """None where there is more to decide, which `explore` does."""
    if "_DAGWHEN_COMPLETE" in os.environ or not is_on_a_terminal() or default_paths(LoadRequest(real_time())):
        return None
    return launch(default_target(), ExplorerTarget())


def launch(destination: ScreenTarget, look: ExplorerTarget) -> int:
    gc.disable()
    _import_textual()
    from dagwhen.tui.app import DagwhenApp

    app = DagwhenApp(destination, look)
    app.call_later(app.set_timer, _SECONDS_TO_START, _collect_from_here_on)
    if refusal := app.run():
        raise refusal
    if app.last_words:
        print("To get your edits back:", file=sys.stderr, flush=True)
        print(*map(printable, app.last_words), sep="\n")
    return app.return_code or 0


def _import_textual() -> None:
    """Without two slow imports that the app has no use for. Whoever asks for either later gets the real one."""
    with _standing_in("ssl", None):  # asyncio goes without.
        types = import_module("textual._types")
    with _standing_in("textual.types", types):  # It would bring in four widgets, for one alias.
        import_module("textual.app")


@contextmanager
def _standing_in(name: str, module: Any) -> Iterator[None]:
    is_absent = name not in sys.modules
    sys.modules.setdefault(name, module)
    try:
        yield
    finally:
        if is_absent:
            del sys.modules[name]


def _collect_from_here_on() -> None:
    gc.freeze()  # What has been imported stays, so no collection need look through it.
    gc.enable()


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
@click.option("--at", metavar="T", help="Open on the run with this id, or the one that reads this instant.")
@click.option("--zoom", type=click.Choice(["weeks", "year", "day"]), default="weeks", help="Default: weeks.")
@click.option("--compare", is_flag=True, help="Open with a second lane.")
@options.changes
@click.option("--manual-at", metavar="T", help="Open with a manual trigger at this instant.")
@trigger_options.via
@trigger_options.logical_date
@options.settings
def explore(source: str | None, example: str | None, changes: tuple[str, ...], **given: Any) -> int:
    """Open the explorer. `dagwhen SOURCE` does the same."""
    look = ExplorerTarget(
        at=given["at"],
        zoom=given["zoom"],
        manual=given["manual_at"] and (given["manual_at"], TriggerVia(given["via"]), given["logical_date"]),
        second=options.changes_in(changes) if changes or given["compare"] else None,
    )
    destination = _destination(CommandSession(given), source, example)
    on_a_terminal = is_on_a_terminal()
    if isinstance(destination, ExplorerTarget):
        destination = destination.viewed(look)
        stated = destination.spec.stated
        # A calendar may have to be built, and the first frame does not wait for that. A file is mended in the app.
        if not destination.spec.file and not (on_a_terminal and {"exchange", "against", "country"} & set(stated)):
            resolve(destination.spec, real_time())
    if not on_a_terminal:
        raise InputError("The explorer needs a terminal. For a script or a pipe, use `dagwhen runs`.")
    return launch(destination, look)


def _destination(session: CommandSession, typed: str | None, example: str | None) -> ScreenTarget:
    if example and typed:
        raise InputError(f"It brings its own schedule. Leave out {typed}, or the example.", "example")
    if example:
        return EXAMPLES[example].destination(session.flags)
    request = request_for(typed, session.request)
    if not request.paths and not request.custom and kind_stated(request.settings) is None:
        return default_target(session.flags)
    return target_for(request, lambda files: with_progress(files, "Reading", len(files)))
