"""Tables that keep a date's year apart from its day."""

import re
from collections import Counter

from dagwhen.engine.errors import InputError
from dagwhen.engine.readers.holidays.columns import Role, role_of
from dagwhen.engine.readers.holidays.entries import Context, Entry
from dagwhen.engine.readers.holidays.phrases import dates_in_cell, is_dated
from dagwhen.engine.readers.holidays.rows import Row

_YEAR = re.compile(r"(?<![\w/–-])(?:19|20|21)\d\d(?!\d| ?[/–-] ?\d)")
_NOT_THE_LISTS_YEAR = re.compile(r"(?i)©|\b(copyright|fy|fiscal|financial|school|academic|updated?|revised|since)\b")
_MOST_TITLES = 5
_DAY_ROLES = (Role.END, Role.REOPENS, Role.OBSERVED)  # Their cells may be few.


def year_in_title(rows: list[Row]) -> int | None:
    """Where the titles name one year, and no date has its own."""
    found = [dates_in_cell(row.text) for row in rows[:100]]
    first = next((at for at, each in enumerate(found[: _MOST_TITLES + 1]) if each.yearless), 0)
    titles = (row.text for row in rows[:first] if not _NOT_THE_LISTS_YEAR.search(row.text))
    years = set(_YEAR.findall("\n".join(titles)))
    return int(years.pop()) if len(years) == 1 and not any(each.spans for each in found) else None


def in_year(rows: list[Row], year: int) -> list[Row]:
    """With the year added to the column of dates. A name such as '4th of July' stays as it is."""
    dated = Counter(at for row in rows[:100] for at, cell in enumerate(row.cells) if dates_in_cell(cell).yearless)
    days = {at for at, count in dated.items() if 2 * count > max(dated.values())}
    days |= {at for row in rows[: _MOST_TITLES + 1] for at, cell in enumerate(row.cells) if role_of(cell) in _DAY_ROLES}
    return [
        Row(row.where, [_in_year(cell, str(year)) if at in days else cell for at, cell in enumerate(row.cells)])
        for row in rows
    ]


def within_the_year(entries: list[Entry], year: int, context: Context) -> list[Entry]:
    """A list that turns back, as from December to January, may have run into another year than its title's."""
    orders = ([entry.first[order] for entry in entries] for order in (0, 1))
    readable = [days for days in orders if all(days)]
    if readable and not any(days == sorted(filter(None, days)) for days in readable):
        raise InputError(
            f"its dates have no year and are not in order, so some may not be in {year}. Give each a year."
        )
    context.remarks.append(f"Its dates have no year, and were taken to be in {year}, as its title says.")
    return entries


def with_whole_dates(rows: list[Row]) -> list[Row]:
    for at, header in enumerate(rows[:20]):
        if header.is_dated:
            break
        if joined := _column_a_year(header, rows[at + 1 :]) or _year_in_a_column(header, rows[at + 1 :]):
            return joined
    return rows


def _column_a_year(header: Row, rows: list[Row]) -> list[Row]:
    """Exchanges publish a column for each year, often with only the day and month in its cells."""
    years = {at: cell for at, cell in enumerate(header.cells) if re.fullmatch(r"(19|20|21)\d\d", cell)}
    if not years or 0 in years:
        return []
    kept = [at for at in range(len(header.cells)) if at not in years]
    dated = [
        Row(row.where, [*map(row.cell, kept), _in_year(row.cell(at), year)])
        for row in rows
        for at, year in years.items()
        if re.sub(r"\*|^[-–—]+|^(?i:n/a)$", "", row.cell(at))
    ]
    if not any(is_dated(row.cells[-1]) for row in dated):
        return []
    return [Row(header.where, ["name", *map(header.cell, kept[1:]), "date"]), *dated]


def _year_in_a_column(header: Row, rows: list[Row]) -> list[Row]:
    roles = [role_of(cell) for cell in header.cells]
    if Role.YEAR not in roles or Role.DATE not in roles:
        return []
    year, days = roles.index(Role.YEAR), [at for at, role in enumerate(roles) if role is Role.DATE]

    def whole(row: Row, at: int) -> str:
        cell = row.cell(at)
        if Role.MONTH in roles and re.fullmatch(r"\d\d?", cell):
            is_whole = any(is_dated(row.cell(each)) for each in days)
            return cell if is_whole else f"{row.cell(year)}-{row.cell(roles.index(Role.MONTH))}-{cell}"
        return _in_year(cell, row.cell(year))

    return [header] + [
        Row(row.where, [whole(row, at) if at in days else cell for at, cell in enumerate(row.cells)]) for row in rows
    ]


def _in_year(cell: str, year: str) -> str:
    found = dates_in_cell(cell)
    if found.spans or not found.yearless:
        return cell
    day, bracket, aside = cell.replace("*", "").partition("(")
    return f"{day.strip()} {year} {bracket}{aside}".strip()
