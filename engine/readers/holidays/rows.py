"""The rows of a list, and making sure that none is dropped in silence."""

import re
from datetime import date
from typing import NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.parsing.dates import read_date
from dagwhen.engine.readers.holidays.entries import Entry
from dagwhen.engine.readers.holidays.phrases import dates_in_cell, is_dated
from dagwhen.engine.text import quoted

_FOOTER = re.compile(r"(grand )?(total|sum|count|source|notes?|end of|generated|exported|\(?\d+ rows?)\b|\*")
DATE_LIKE = re.compile(r"\d\w{0,3}[-/.]\w{1,9}[-/.]\w+|\d\d?[/.]\d\d?\.?|\d\d? [^\W\d]+ \d{4}|\b[^\W\d]+ \d\d?,? \d{4}")
YEAR_HEADING = re.compile(r"\d{4}:?")
_ANY_DAY = date(2000, 1, 1)


class Row(NamedTuple):
    where: str
    cells: list[str]

    @property
    def text(self) -> str:
        return " ".join(filter(None, self.cells))

    @property
    def is_dated(self) -> bool:
        return any(map(is_dated, self.cells))

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def is_comment(line: str) -> bool:
    # "#,Date,Name" is a header, and a line of dashes only rules the table.
    line = line.strip()
    return bool(re.match(r"#(?![,;\t])|//|sep=.?$", line)) or not line.strip("-=+|: _*~.–—─\t")


def _has_failed_date(row: Row) -> bool:
    """Tells a first closure with a slip in its date, or with no year, from a title."""
    words = row.text.split()
    parts = (*row.cells, words[0], " ".join(words[:2]), " ".join(words[-2:]))
    lacks_a_year = any(read_date(part[:40], _ANY_DAY) and not read_date(part[:40]) for part in parts)
    return (
        lacks_a_year
        or bool(dates_in_cell(row.text).yearless)
        or any(DATE_LIKE.fullmatch(part) for part in (*row.cells, words[0]))
    )


def account_for(
    rows: list[Row], found: list[list[Entry]], remarks: list[str], *, may_have_titles: bool = True
) -> list[Entry]:
    """Every row is a closure, a title above the first, a footer below the last, or a mistake."""
    dated = [at for at, entries in enumerate(found) if entries]
    for at, row in enumerate(rows):
        if found[at] or YEAR_HEADING.fullmatch(row.text):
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
