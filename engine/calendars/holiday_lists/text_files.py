"""Reads holiday lists in CSV and plain text, detecting the separator if there is one."""

import csv
import io
import re
from functools import cache

from dagwhen.engine.calendars.holiday_lists import limits
from dagwhen.engine.calendars.holiday_lists.date_search import find_dates
from dagwhen.engine.calendars.holiday_lists.entries import HolidayEntry, ListContext, apply_heading
from dagwhen.engine.calendars.holiday_lists.free_text import entries_in_line
from dagwhen.engine.calendars.holiday_lists.rows import (
    YEAR_HEADING,
    ListRow,
    collect_entries,
    is_comment,
    require_date_order,
    year_in_title,
)
from dagwhen.engine.calendars.holiday_lists.tables import entries_in_table, has_date, is_header
from dagwhen.engine.calendars.holiday_lists.vocabulary import DayStatus, status_of
from dagwhen.engine.errors import InputError
from dagwhen.engine.text import tidy

_LINES_SAMPLED = 100
_PADDING = re.compile(r"([ =_-])\1{2,}")
_SECTION = re.compile(r"\[([^\[\]]+)\]( \d+)?")  # As in Outlook's .hol files.


def read_text(text: str, context: ListContext) -> list[HolidayEntry]:
    if "\0" in text:
        raise InputError("it has NUL bytes, so it is not a text, CSV, JSON, xlsx or iCalendar file.")
    lines = text.replace("\x1a", "").replace("\r\n", "\n").replace("\r", "\n").rstrip().split("\n")
    limits.require_at_most(len(lines), limits.ROWS, "lines")
    lines = ["" if is_comment(line) else _PADDING.sub(r"\1\1", line.rstrip()) for line in lines]
    for at, line in enumerate(lines, 1):
        limits.require_at_most(len(line), limits.LINE_LENGTH, "characters per line", f"line {at}")
    limits.require_at_most(sum(map(len, lines)), limits.CHARACTERS, "characters")
    if separator := _separator(lines, context):
        return entries_in_table(_split(lines, separator), context)
    rows = [ListRow(f"line {at}", [line]) for at, line in enumerate(map(tidy, lines), 1) if line]
    limits.require_searchable_size(row.text for row in rows)
    year = None if any(map(_is_a_year, lines)) else year_in_title(rows)
    entries = _entries_in_lines(rows, year, context)
    return require_date_order(entries, year, context) if year else entries


def _separator(lines: list[str], context: ListContext) -> str | None:
    sample = list(filter(None, lines))[:_LINES_SAMPLED]
    limits.require_searchable_size(sample)
    if any(_SECTION.fullmatch(line.strip()) or _is_heading(line) for line in sample):
        return None
    tables = {mark: _split(sample, mark, checked=False) for mark in "\t;,|" if any(mark in line for line in sample)}
    scores = {
        mark: (sum(has_date(row, context) for row in rows), sum(mark in line for line in sample))
        for mark, rows in (tables or {",": _split(sample, ",", checked=False)}).items()
    }
    separator = max(scores, key=scores.__getitem__)
    rows = tables.get(separator, [ListRow("", [line]) for line in sample])
    dated_lines = sum(bool(find_dates(tidy(line)).spans) for line in sample)
    score, headed = scores[separator][0], any(map(is_header, rows))
    has_year_heading = not headed and (any(map(_is_a_year, sample)) or year_in_title(rows))
    if score >= dated_lines and not (has_year_heading and not score):
        return separator
    return separator if headed and score and (score + 3 >= dated_lines or len(rows[0].cells) > 2) else None


def _is_a_year(line: str) -> bool:
    return bool(YEAR_HEADING.fullmatch(line.strip()))


def _is_heading(line: str) -> bool:
    return not re.search(r"[,;\t|\d]", line) and status_of(line) not in (None, DayStatus.CLOSED)


def _split(lines: list[str], separator: str, *, checked: bool = True) -> list[ListRow]:
    reader = csv.reader(io.StringIO("\n".join(lines)), delimiter=separator, skipinitialspace=True)
    rows, tidied, ended = [], cache(tidy), 0
    try:
        for cells in reader:
            runs_on = checked and reader.line_num > ended + 1
            ended = reader.line_num
            if runs_on and any(_is_a_row(line, separator) for cell in cells for line in cell.split("\n")[1:]):
                raise InputError(f"a quote that is not closed swallows the dates up to line {reader.line_num}.")
            rows.append(ListRow(f"line {reader.line_num}", list(map(tidied, cells))))
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} cannot be read: {error}.") from None
    return rows


def _is_a_row(line: str, separator: str) -> bool:
    """Whether a line inside a quoted cell is really a row. A note may mention a date, but not as a whole cell."""
    return any(span.start == 0 for cell in line.split(separator) for span in find_dates(cell.strip()).spans)


def _entries_in_lines(rows: list[ListRow], year: int | None, context: ListContext) -> list[HolidayEntry]:
    starting = [bool(re.match(r"\W*\d", row.text) and find_dates(row.text).spans) for row in rows]
    # If most lines start with a date, an earlier line that only ends in one may be a title.
    begins = starting.index(True) if 2 * sum(starting) > len(rows) else 0
    section, heading = "", ""
    listed, found = [], []
    for at, row in enumerate(rows):
        if named := _SECTION.fullmatch(row.text):
            section, heading = named[1], ""
        elif status_of(row.text) and not re.search(r"\d", row.text):
            heading = row.text
        else:
            year = int(row.text[:4]) if _is_a_year(row.text) else year
            is_title = at < begins and re.search(r"(?i)\b(version|of|as at|for|valid|list|calendar|from)\b", row.text)
            entries = [] if is_title and _is_one_day(row) else entries_in_line(row.text, row.where, context, year)
            listed.append(row)
            found.append(apply_heading(section, apply_heading(heading, entries)) if section or heading else entries)
    return collect_entries(listed, found, context.remarks)


def _is_one_day(row: ListRow) -> bool:
    return all(span.first == span.last for span in find_dates(row.text).spans)
