"""`dagwhen calendars`: lists the exchanges that a schedule can follow."""

import click

from dagwhen.engine.calendars.countries import find_countries
from dagwhen.engine.calendars.exchanges import ExchangeInfo, find_exchanges
from dagwhen.engine.text import listed, quoted
from dagwhen.tui.cli import options
from dagwhen.tui.cli.messages import print_stderr
from dagwhen.tui.cli.reporters import tables
from dagwhen.tui.cli.reporters.exports import write_rows

_MAX_COUNTRIES_LISTED = 8


@click.command(epilog="\b\nExample:\n  dagwhen calendars frankfurt")
@click.argument("word", nargs=-1, metavar="[WORD]")
@options.output
def calendars(word: tuple[str, ...], output: str) -> int:
    """List the exchanges, with their zones and hours.

    WORD filters them by code, name, city or alias. Matching countries are shown too.
    """
    wanted = " ".join(word)
    found = find_exchanges(wanted)
    if output != "table":
        write_rows(output, ExchangeInfo._fields, (each._asdict() for each in found))
    elif found:
        rows = [(each.code, each.words, each.zone, each.hours, each.last_day or "") for each in found]
        tables.table(("Code", "Name", "Zone", "Hours", "Data ends"), rows)
    if not found:
        print_stderr(f"No exchange matches {quoted(wanted)}.")
    if wanted and (named := [f"{code} ({name})" for code, name in find_countries(wanted).items()]):
        named[_MAX_COUNTRIES_LISTED:] = ["more"] * (len(named) > _MAX_COUNTRIES_LISTED)
        print_stderr(f"For public holidays, --country takes {listed(named, 'or')}.")
    return 0
