"""`calendars`: the exchanges that a schedule can keep to."""

import click

from dagwhen.engine.calendars.country import countries_like
from dagwhen.engine.calendars.exchange import Listing, exchanges
from dagwhen.engine.text import listed, quoted
from dagwhen.tui.commands import options
from dagwhen.tui.commands.reporters import tables
from dagwhen.tui.commands.reporters.formats import write_rows
from dagwhen.tui.commands.speaking import tell

_MOST_COUNTRIES_NAMED = 8


@click.command(epilog="\b\nExample:\n  dagwhen calendars frankfurt")
@click.argument("word", nargs=-1, metavar="[WORD]")
@options.output
def calendars(word: tuple[str, ...], output: str) -> int:
    """List the exchanges, with their zones and hours.

    WORD narrows them by code, name, city or alias. Countries that match it are named too.
    """
    wanted = " ".join(word)
    found = exchanges(wanted)
    if output != "table":
        write_rows(output, Listing._fields, (each._asdict() for each in found))
    elif found:
        rows = [(each.code, each.words, each.zone, each.hours, each.last_day or "") for each in found]
        tables.table(("Code", "Name", "Zone", "Hours", "Data ends"), rows)
    if not found:
        tell(f"No exchange matches {quoted(wanted)}.")
    if wanted and (named := [f"{code} ({name})" for code, name in countries_like(wanted).items()]):
        named[_MOST_COUNTRIES_NAMED:] = ["more"] * (len(named) > _MOST_COUNTRIES_NAMED)
        tell(f"For public holidays, --country takes {listed(named, 'or')}.")
    return 0
