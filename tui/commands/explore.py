"""`explore`: the terminal app."""

import gc
import sys
from typing import Any

import click

from dagwhen.engine.answers.manual import Route
from dagwhen.engine.errors import InputError
from dagwhen.engine.project.locate import place_of, sources_for
from dagwhen.engine.settings.kinds import kind_stated
from dagwhen.engine.settings.settings import resolve
from dagwhen.tui.clock import real_time
from dagwhen.tui.commands import options
from dagwhen.tui.commands.session import Session
from dagwhen.tui.explorer.openings import EXAMPLES, Opening, default_opening


@click.command(
    cls=options.Command,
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
@options.via
@options.logical_date
@options.settings
def explore(source: str | None, example: str | None, changes: tuple[str, ...], **given: Any) -> int:
    """Open the explorer. `dagwhen SOURCE` does the same."""
    opening = _opening(Session(given), source, example).viewed(
        at=given["at"],
        zoom=given["zoom"],
        manual=given["manual_at"] and (given["manual_at"], Route(given["via"]), given["logical_date"]),
        second=options.changes_in(changes) if changes or given["compare"] else None,
    )
    on_a_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    # An exchange's calendar may have to be built, and the first frame does not wait for that.
    if opening.source and not (on_a_terminal and {"exchange", "against"} & set(opening.source.stated)):
        resolve(opening.source, real_time())
    if not on_a_terminal:
        raise InputError("The explorer needs a terminal. For a script or a pipe, use `dagwhen runs`.")
    gc.disable()
    from dagwhen.tui.app import Explorer

    gc.enable()
    gc.freeze()  # What has been imported stays, so no collection need look through it.
    app = Explorer(opening)
    if refusal := app.run():
        raise refusal
    return app.return_code or 0


def _opening(session: Session, typed: str | None, example: str | None) -> Opening:
    if example and typed:
        raise InputError(f"It brings its own schedule. Leave out {typed}, or the example.", "example")
    if example:
        return EXAMPLES[example].with_flags(session.flags)
    if typed is None and not session.custom and kind_stated(session.flags) is None:
        return default_opening(session.clock, session.flags)
    if typed and (place := place_of(typed)):
        return Opening(place=place, flags=session.flags, custom=session.custom)
    return Opening(sources_for(typed, session.flags, session.custom)[0])
