"""Tables that keep a date's year apart from its day."""

import re

from dagwhen.engine.readers.holidays.columns import Role, role_of
from dagwhen.engine.readers.holidays.phrases import find_dates
from dagwhen.engine.readers.holidays.rows import Row


def with_whole_dates(rows: list[Row]) -> list[Row]:
    for at, header in enumerate(rows[:20]):
        if any(find_dates(cell[:200]).spans for cell in header.cells):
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
    if not any(find_dates(row.cells[-1]).spans for row in dated):
        return []
    return [Row(header.where, ["name", *map(header.cell, kept[1:]), "date"]), *dated]


def _year_in_a_column(header: Row, rows: list[Row]) -> list[Row]:
    roles = [role_of(cell) for cell in header.cells]
    if Role.YEAR not in roles or Role.DATE not in roles:
        return []
    year, days = roles.index(Role.YEAR), [at for at, role in enumerate(roles) if role is Role.DATE]

    def whole(row: Row, at: int) -> str:
        cell = row.cell(at)
        if at in days and Role.MONTH in roles and re.fullmatch(r"\d\d?", cell):
            is_dated = any(find_dates(row.cell(each)[:200]).spans for each in days)
            return cell if is_dated else f"{row.cell(year)}-{row.cell(roles.index(Role.MONTH))}-{cell}"
        return _in_year(cell, row.cell(year)) if at in days else cell

    return [header, *(Row(row.where, [whole(row, at) for at in range(len(row.cells))]) for row in rows)]


def _in_year(cell: str, year: str) -> str:
    found = find_dates(cell[:200])
    if found.spans or not found.yearless:
        return cell
    day, bracket, aside = cell.replace("*", "").partition("(")
    return f"{day.strip()} {year} {bracket}{aside}".strip()
