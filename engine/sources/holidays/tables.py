"""Finding the dates and names in rows of cells, whatever the separator, header and column order."""

import csv
import io
import re
from collections import Counter
from datetime import date
from typing import NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.sources.holidays.entries import Entry, entry_in_cell, entry_in_line
from dagwhen.engine.text import listed, quoted, tidy
from dagwhen.engine.typed.dates import read_date, weekday_named

_DATE_HEADER = re.compile(r"((holiday|closure|closed|closing|market)[ _-]?)?(dates?|day|datum|fecha|data)( ?\(.*)?")
_FIRST_HEADER = re.compile(r"(start|from|first|begin|von)\b.*|start_?date")
_LAST_HEADER = re.compile(r"(end|to|last|until|bis)\b.*|end_?date")
_NAME_HEADER = re.compile("name|holiday|description|summary|reason|event|feiertag")
_FOOTER = re.compile(r"(grand )?(total|sum|count|source|notes?|end of|generated|exported|\(?\d+ rows?)\b|\*")
_DATE_LIKE = re.compile(r"\d\w*[-/.]\w+[-/.]\w+|\d\d?[/.]\d\d?\.?|\d{1,2} [^\W\d]+ \d{4}|[^\W\d]+ \d{1,2},? \d{4}")
_ANY_DAY = date(2000, 1, 1)
_LINES_SAMPLED = 200


class Row(NamedTuple):
    where: str
    cells: list[str]

    @property
    def text(self) -> str:
        return " ".join(filter(None, self.cells))

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def entries_in_text(text: str, remarks: list[str]) -> list[Entry]:
    if "\0" in text:
        raise InputError("it is not a text, CSV, xlsx or iCalendar file.")
    lines = ["" if _is_comment(line) else line for line in re.split(r"\r\n|\r|\n", text.replace("\x1a", ""))]
    sample = lines[:_LINES_SAMPLED]
    scores = {mark: _rows_with_dates(_split(sample, mark)) for mark in "\t;,|"}
    separator = max(scores, key=lambda mark: (scores[mark], sum(mark in line for line in sample)))
    dated_lines = sum(entry_in_line(line, "") is not None for line in sample)
    headed = any(_is_header(row) for row in _split(sample, separator))
    if scores[separator] >= dated_lines or (headed and scores[separator] and scores[separator] + 3 >= dated_lines):
        return entries_in_table(_split(lines, separator), remarks)
    return _entries_in_lines([Row(f"line {at}", [tidy(line)]) for at, line in enumerate(lines, 1)], remarks)


def _is_comment(line: str) -> bool:
    # "#,Date,Name" is a header, and a line of dashes only rules the table.
    return bool(re.match(r"\s*(#(?![,;\t])|//|sep=.\s*$|[-=+|: ]+$)", line))


def _split(lines: list[str], separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO("\n".join(lines)), delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for cells in reader:
            if sum(cell.count("\n") for cell in cells) and any(entry_in_line(x, "") for x in _spilt(cells)):
                raise InputError(f"a quote that is not closed swallows the dates up to line {reader.line_num}.")
            rows.append(Row(f"line {reader.line_num}", [tidy(cell) for cell in cells]))
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} cannot be read: {error}.") from None
    return rows


def _spilt(cells: list[str]) -> list[str]:
    return [line for cell in cells for line in cell.split("\n")[1:]]


def _rows_with_dates(rows: list[Row]) -> int:
    return sum(any(entry_in_cell(cell, "") for cell in row.cells) for row in rows)


def _is_header(row: Row) -> bool:
    named = any(_DATE_HEADER.fullmatch(c.lower()) or _FIRST_HEADER.fullmatch(c.lower()) for c in row.cells)
    return named and not any(entry_in_cell(cell, "") for cell in row.cells)


def _entries_in_lines(rows: list[Row], remarks: list[str]) -> list[Entry]:
    rows = [row for row in rows if row.text]
    sides = {side: [entry_in_line(row.text, row.where, at_end=side) for row in rows] for side in (False, True)}
    usual = max(sides.values(), key=lambda found: sum(map(bool, found)))
    # A title may end in a date where the list's lines start with one.
    begins = next((at for at, entry in enumerate(usual) if entry), len(rows))
    found = [entry_in_line(row.text, row.where) if at >= begins else None for at, row in enumerate(rows)]
    for row, entry in zip(rows, found, strict=True):
        if entry and entry_in_line(entry.name, ""):
            raise InputError(f"{row.where} has more than one date: {quoted(row.text)}. Give each its own line.")
    return _account_for(rows, [[entry] if entry else [] for entry in found], remarks)


def entries_in_table(rows: list[Row], remarks: list[str]) -> list[Entry]:
    rows = [row for row in rows if row.text and not _is_comment(row.text + " x")]
    header_at = next((at for at, row in enumerate(rows[:20]) if _is_header(row)), None)
    if header_at is not None and _rows_with_dates(rows[:header_at]) > 2:
        header_at = None  # The list has begun already.
    header = [] if header_at is None else [cell.lower() for cell in rows[header_at].cells]
    if header_at is not None:
        for title in rows[:header_at]:
            if _DATE_LIKE.search(title.text):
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
    return _account_for(rows, found, remarks, may_have_titles=not header)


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
        and (odd := [c for at, c in enumerate(row.cells) if at not in cells and _DATE_LIKE.fullmatch(c)])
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


def _has_failed_date(row: Row) -> bool:
    """Tells a first closure with a slip in its date, or with no year, from a title."""
    words = row.text.split()
    parts = (*row.cells, words[0], " ".join(words[:2]), " ".join(words[-2:]))
    lacks_a_year = any(read_date(part[:40], _ANY_DAY) and not read_date(part[:40]) for part in parts)
    return lacks_a_year or any(_DATE_LIKE.fullmatch(part) for part in (*row.cells, words[0]))


def _account_for(
    rows: list[Row], found: list[list[Entry]], remarks: list[str], *, may_have_titles: bool = True
) -> list[Entry]:
    """Every row is a closure, a title above the first, a footer below the last, or a mistake."""
    dated = [at for at, entries in enumerate(found) if entries]
    for at, row in enumerate(rows):
        if found[at]:
            continue
        above = not dated or at < dated[0]
        if above and may_have_titles and not _has_failed_date(row):
            if dated and re.search(r"\d", re.sub(r"\b\d{4}\b", "", row.text)):
                remarks.append(f"{row.where}, {quoted(row.text)}, was taken for a title and skipped.")
        elif not above and at > dated[-1] and _FOOTER.match(row.text.lower()):
            remarks.append(f"{row.where}, {quoted(row.text)}, was taken for a footer and skipped.")
        else:
            raise InputError(
                f"{row.where}, {quoted(row.text)}, has no date that can be read. "
                "Write one like 2026-11-26, or start the line with # to skip it."
            )
    return [entry for entries in found for entry in entries]
