"""--show-tz, for the commands that list runs."""

import click

from dagwhen.engine.times.zone_names import parse_zone
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.cli.session import blaming


def _zone(_: click.Context, __: click.Parameter, typed: str | None) -> Zone | None:
    with blaming("show_tz"):
        return None if typed is None else parse_zone(typed)


show_tz = click.option(
    "--show-tz", metavar="ZONE", callback=_zone, help="Show the times in this zone. Unlike --tz, it moves no run."
)
