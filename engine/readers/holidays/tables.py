"""Finding the dates and names in rows of cells, whatever the header and column order."""

import re
from collections import Counter

from dagwhen.engine.errors import InputError
from dagwhen.engine.parsing.dates import weekday_named
from dagwhen.engine.readers.holidays.entries import Entry, entry_in_cell
from dagwhen.engine.readers.holidays.rows import DATE_LIKE, Row, account_for, is_comment
from dagwhen.engine.text import listed, quoted

_DATE_HEADER = re.compile(r"((holiday|closure|closed|closing|market)[ _-]?)?(dates?|day|datum|fecha|data)( ?\(.*)?")
_FIRST_HEADER = re.compile(r"(start|from|first|begin|von)\b.*|start_?date")
_LAST_HEADER = re.compile(r"(end|to|last|until|bis)\b.*|end_?date")
_NAME_HEADER = re.compile("name|holiday|description|summary|reason|event|feiertag")


def rows_with_dates(rows: list[Row]) -> int:
    return sum(any(entry_in_cell(cell, "") for cell in row.cells) for row in rows)


def is_header(row: Row) -> bool:
    named = any(_DATE_HEADER.fullmatch(c.lower()) or _FIRST_HEADER.fullmatch(c.lower()) for c in row.cells)
    return named and not any(entry_in_cell(cell, "") for cell in row.cells)


def entries_in_table(rows: list[Row], remarks: list[str]) -> list[Entry]:
    rows = [row for row in rows if row.text and not is_comment(row.text + " x")]
    rows = _one_year_a_row(rows)
    header_at = next((at for at, row in enumerate(rows[:20]) if is_header(row)), None)
    if header_at is not None and rows_with_dates(rows[:header_at]) > 2:
        header_at = None  # The list has begun already.
    header = [] if header_at is None else [cell.lower() for cell in rows[header_at].cells]
    if header_at is not None:
        for title in rows[:header_at]:
            if DATE_LIKE.search(title.text):
                remarks.append(f"{title.where}, {quoted(title.text)}, is above the header and was skipped.")
        rows = [row for row in rows[header_at:] if row.cells != rows[header_at].cells]

    serials = {at for at, title in enumerate(header) if _DATE_HEADER.fullmatch(title)}
    dated = [
        {at: e for at, cell in enumerate(row.cells) if (e := entry_in_cell(cell, row.where, serials=at in serials))}
        for row in rows
    ]
    columns = sorted({at for cells in dated for at in cells})
    name_column = _name_column(rows, header, columns)
    found = []
    for row, cells in zip(rows, dated, strict=True):
        entries = _pick(row, cells, header, columns)
        name = "" if name_column is None or name_column in cells else row.cell(name_column)
        found.append([entry._replace(name=name) for entry in entries])
    return account_for(rows, found, remarks, may_have_titles=not header)


def _one_year_a_row(rows: list[Row]) -> list[Row]:
    """Exchanges publish a column for each year, with only the day and month in its cells."""
    for at, header in enumerate(rows[:20]):
        years = {column: cell for column, cell in enumerate(header.cells) if re.fullmatch(r"(19|20|21)\d\d", cell)}
        if years and len(header.cells) > 1 and 0 not in years and not rows_with_dates(rows[: at + 1]):
            cells = [(row, row.cell(column), year) for row in rows[at + 1 :] for column, year in years.items()]
            if any(entry_in_cell(f"{_without_asides(cell)} {year}", "") for _, cell, year in cells):
                dated = [
                    Row(row.where, [row.cells[0], f"{day} {year}"])
                    for row, cell, year in cells
                    if (day := _without_asides(cell))
                ]
                return [Row(header.where, ["name", "date"]), *dated]
    return rows


def _without_asides(cell: str) -> str:
    return re.sub(r"\(.*\)|\*|^[-–—]+|^n/a$", "", cell).strip()


def _pick(row: Row, cells: dict[int, Entry], header: list[str], columns: list[int]) -> list[Entry]:
    """The closures in one row."""
    titles = {at: header[at] for at in columns if at < len(header)}
    firsts, lasts, plain = (
        [at for at, title in titles.items() if pattern.fullmatch(title)]
        for pattern in (_FIRST_HEADER, _LAST_HEADER, _DATE_HEADER)
    )
    if len(firsts) == len(lasts) == 1 and firsts[0] in cells:
        if row.cell(lasts[0]) and lasts[0] not in cells:
            return []
        return [cells[firsts[0]]._replace(last=cells.get(lasts[0], cells[firsts[0]]).last)]
    observed = [at for at, title in titles.items() if "observed" in title and at in cells]
    if observed or len(plain) == 1:
        return [cells[at] for at in (observed or plain)[:1] if at in cells]
    only_dates = len(cells) == len(list(filter(None, row.cells)))
    if len(cells) > 1 and (header or not only_dates):
        raise InputError(
            f"{row.where} has more than one date, {listed(quoted(entry.text) for entry in cells.values())}. "
            "Head the right column 'date', or a range 'start' and 'end'."
        )
    if (
        cells
        and not header
        and (odd := [c for at, c in enumerate(row.cells) if at not in cells and DATE_LIKE.fullmatch(c)])
    ):
        raise InputError(f"{quoted(odd[0])} ({row.where}) is not a date like 2026-11-26.")
    return list(cells.values())


def _name_column(rows: list[Row], header: list[str], date_columns: list[int]) -> int | None:
    for at, title in enumerate(header):
        if at not in date_columns and _NAME_HEADER.search(title):
            return at
    # With no header to say, names are the column with the most different words in it.
    words = {
        (at, cell)
        for row in rows
        for at, cell in enumerate(row.cells)
        if at not in date_columns and re.search(r"[^\W\d]", cell) and weekday_named(cell) is None
    }
    return max(sorted(counts := Counter(at for at, _ in words)), key=counts.__getitem__, default=None)
