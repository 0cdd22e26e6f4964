"""`calendars`: the exchanges that a schedule can keep to."""

import click

from dagwhen.engine.calendars.countries import countries_like
from dagwhen.engine.calendars.exchanges import ExchangeInfo, find_exchanges
from dagwhen.engine.text import listed, quoted
from dagwhen.tui.cli import options
from dagwhen.tui.cli.messages import tell
from dagwhen.tui.cli.reporters import tables
from dagwhen.tui.cli.reporters.exports import write_rows

_MOST_COUNTRIES_NAMED = 8


@click.command(epilog="\b\nExample:\n  dagwhen calendars frankfurt")
@click.argument("word", nargs=-1, metavar="[WORD]")
@options.output
def calendars(word: tuple[str, ...], output: str) -> int:
    """List the exchanges, with their zones and hours.

    WORD narrows them by code, name, city or alias. Countries that match it are named too.
    """
    wanted = " ".join(word)
    found = find_exchanges(wanted)
    if output != "table":
        write_rows(output, ExchangeInfo._fields, (each._asdict() for each in found))
    elif found:
        rows = [(each.code, each.words, each.zone, each.hours, each.last_day or "") for each in found]
        tables.table(("Code", "Name", "Zone", "Hours", "Data ends"), rows)
    if not found:
        tell(f"No exchange matches {quoted(wanted)}.")
    if wanted and (named := [f"{code} ({name})" for code, name in countries_like(wanted).items()]):
        named[_MOST_COUNTRIES_NAMED:] = ["more"] * (len(named) > _MOST_COUNTRIES_NAMED)
        tell(f"For public holidays, --country takes {listed(named, 'or')}.")
    return 0
