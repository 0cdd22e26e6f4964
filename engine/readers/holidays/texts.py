"""Text files: finding the separator, or that there is none."""

import csv
import io
import re

from dagwhen.engine.errors import InputError
from dagwhen.engine.readers.holidays.entries import Entry, entries_in_line, entry_in_line
from dagwhen.engine.readers.holidays.rows import Row, account_for, is_comment
from dagwhen.engine.readers.holidays.tables import entries_in_table, is_header, rows_with_dates
from dagwhen.engine.text import tidy

_LINES_SAMPLED = 200


def entries_in_text(text: str, remarks: list[str]) -> list[Entry]:
    if "\0" in text:
        raise InputError("it is not a text, CSV, xlsx or iCalendar file.")
    lines = ["" if is_comment(line) else line for line in re.split(r"\r\n|\r|\n", text.replace("\x1a", ""))]
    sample = lines[:_LINES_SAMPLED]
    scores = {mark: rows_with_dates(_split(sample, mark)) for mark in "\t;,|"}
    separator = max(scores, key=lambda mark: (scores[mark], sum(mark in line for line in sample)))
    dated_lines = sum(entry_in_line(line, "") is not None for line in sample)
    headed = any(is_header(row) for row in _split(sample, separator))
    if scores[separator] >= dated_lines or (headed and scores[separator] and scores[separator] + 3 >= dated_lines):
        return entries_in_table(_split(lines, separator), remarks)
    return _entries_in_lines([Row(f"line {at}", [tidy(line)]) for at, line in enumerate(lines, 1)], remarks)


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


def _entries_in_lines(rows: list[Row], remarks: list[str]) -> list[Entry]:
    rows = [row for row in rows if row.text]
    starting = [entry_in_line(row.text, "", at_end=False) is not None for row in rows]
    # A title may end in a date, where most of the list's lines start with one.
    begins = starting.index(True) if 2 * sum(starting) > len(rows) else 0
    found = [entries_in_line(row.text, row.where) if at >= begins else [] for at, row in enumerate(rows)]
    return account_for(rows, found, remarks)
