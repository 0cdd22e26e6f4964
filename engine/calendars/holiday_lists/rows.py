"""The rows of a holiday list: checking that none is silently dropped, and completing dates that lack a year."""

import re
from collections import Counter
from datetime import date
from typing import NamedTuple

from dagwhen.engine.calendars.holiday_lists.date_search import contains_date, dates_in_cell
from dagwhen.engine.calendars.holiday_lists.entries import HolidayEntry, ListContext
from dagwhen.engine.calendars.holiday_lists.vocabulary import ColumnRole, role_of
from dagwhen.engine.errors import InputError
from dagwhen.engine.text import quoted
from dagwhen.engine.times.parse_dates import read_date

_FOOTER = re.compile(r"(grand )?(total|sum|count|source|notes?|end of|generated|exported|\(?\d+ rows?)\b|\*")
DATE_LIKE = re.compile(r"\d\w{0,3}[-/.]\w{1,9}[-/.]\w+|\d\d?[/.]\d\d?\.?|\d\d? [^\W\d]+ \d{4}|\b[^\W\d]+ \d\d?,? \d{4}")
YEAR_HEADING = re.compile(r"\d{4}:?")
_ANY_DAY = date(2000, 1, 1)


class ListRow(NamedTuple):
    where: str
    cells: list[str]

    @property
    def text(self) -> str:
        return " ".join(filter(None, self.cells))

    @property
    def is_dated(self) -> bool:
        return any(map(contains_date, self.cells))

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def is_comment(line: str) -> bool:
    # "#,Date,Name" is a header. A line of dashes is a table border.
    line = line.strip()
    return bool(re.match(r"#(?![,;\t])|//|sep=.?$", line)) or not line.strip("-=+|: _*~.–—─\t")


def _has_failed_date(row: ListRow) -> bool:
    """Whether the row has a mistyped date or one with no year, and so is a closure and not a title."""
    words = row.text.split()
    parts = (*row.cells, words[0], " ".join(words[:2]), " ".join(words[-2:]))
    lacks_a_year = any(read_date(part[:40], _ANY_DAY) and not read_date(part[:40]) for part in parts)
    return (
        lacks_a_year
        or bool(dates_in_cell(row.text).yearless)
        or any(DATE_LIKE.fullmatch(part) for part in (*row.cells, words[0]))
    )


def collect_entries(
    rows: list[ListRow], found: list[list[HolidayEntry]], remarks: list[str], *, may_have_titles: bool = True
) -> list[HolidayEntry]:
    """Return the entries of all rows. Raise if a row has none, unless it is a title or a footer."""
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


_YEAR = re.compile(r"(?<![\w/–-])(?:19|20|21)\d\d(?!\d| ?[/–-] ?\d)")
_NOT_THE_LISTS_YEAR = re.compile(r"(?i)©|\b(copyright|fy|fiscal|financial|school|academic|updated?|revised|since)\b")
_MAX_TITLE_ROWS = 5
_DAY_ROLES = (ColumnRole.END, ColumnRole.REOPENS, ColumnRole.OBSERVED)  # These columns may be mostly empty.


def year_in_title(rows: list[ListRow]) -> int | None:
    """The year of the list, if its titles name exactly one and none of its dates has a year."""
    found = [dates_in_cell(row.text) for row in rows[:100]]
    first = next((at for at, each in enumerate(found[: _MAX_TITLE_ROWS + 1]) if each.yearless), 0)
    titles = (row.text for row in rows[:first] if not _NOT_THE_LISTS_YEAR.search(row.text))
    years = set(_YEAR.findall("\n".join(titles)))
    return int(years.pop()) if len(years) == 1 and not any(each.spans for each in found) else None


def add_year_to_dates(rows: list[ListRow], year: int) -> list[ListRow]:
    """Add the year to the cells of the date columns. A name such as '4th of July' is left unchanged."""
    dated = Counter(at for row in rows[:100] for at, cell in enumerate(row.cells) if dates_in_cell(cell).yearless)
    days = {at for at, count in dated.items() if 2 * count > max(dated.values())}
    days |= {
        at for row in rows[: _MAX_TITLE_ROWS + 1] for at, cell in enumerate(row.cells) if role_of(cell) in _DAY_ROLES
    }
    return [
        ListRow(row.where, [_in_year(cell, str(year)) if at in days else cell for at, cell in enumerate(row.cells)])
        for row in rows
    ]


def require_date_order(entries: list[HolidayEntry], year: int, context: ListContext) -> list[HolidayEntry]:
    """Check that dates with no year are in order. Otherwise some may belong to another year than the title's."""
    orders = ([entry.first[order] for entry in entries] for order in (0, 1))
    readable = [days for days in orders if all(days)]
    if readable and not any(days == sorted(filter(None, days)) for days in readable):
        raise InputError(
            f"its dates have no year and are not in order, so some may not be in {year}. Give each a year."
        )
    context.remarks.append(f"Its dates have no year, and were taken to be in {year}, as its title says.")
    return entries


def merge_years_into_dates(rows: list[ListRow]) -> list[ListRow]:
    """Rewrite a table that keeps years in their own column, or as column titles, so that its dates are complete."""
    for at, header in enumerate(rows[:20]):
        if header.is_dated:
            break
        if joined := _column_per_year(header, rows[at + 1 :]) or _year_in_a_column(header, rows[at + 1 :]):
            return joined
    return rows


def _column_per_year(header: ListRow, rows: list[ListRow]) -> list[ListRow]:
    """Handle a column for each year, as exchanges publish it, often with only the day and month in its cells."""
    years = {at: cell for at, cell in enumerate(header.cells) if re.fullmatch(r"(19|20|21)\d\d", cell)}
    if not years or 0 in years:
        return []
    kept = [at for at in range(len(header.cells)) if at not in years]
    dated = [
        ListRow(row.where, [*map(row.cell, kept), _in_year(row.cell(at), year)])
        for row in rows
        for at, year in years.items()
        if re.sub(r"\*|^[-–—]+|^(?i:n/a)$", "", row.cell(at))
    ]
    if not any(contains_date(row.cells[-1]) for row in dated):
        return []
    return [ListRow(header.where, ["name", *map(header.cell, kept[1:]), "date"]), *dated]


def _year_in_a_column(header: ListRow, rows: list[ListRow]) -> list[ListRow]:
    roles = [role_of(cell) for cell in header.cells]
    if ColumnRole.YEAR not in roles or ColumnRole.DATE not in roles:
        return []
    year, days = roles.index(ColumnRole.YEAR), [at for at, role in enumerate(roles) if role is ColumnRole.DATE]

    def whole(row: ListRow, at: int) -> str:
        cell = row.cell(at)
        if ColumnRole.MONTH in roles and re.fullmatch(r"\d\d?", cell):
            is_whole = any(contains_date(row.cell(each)) for each in days)
            return cell if is_whole else f"{row.cell(year)}-{row.cell(roles.index(ColumnRole.MONTH))}-{cell}"
        return _in_year(cell, row.cell(year))

    return [header] + [
        ListRow(row.where, [whole(row, at) if at in days else cell for at, cell in enumerate(row.cells)])
        for row in rows
    ]


def _in_year(cell: str, year: str) -> str:
    found = dates_in_cell(cell)
    if found.spans or not found.yearless:
        return cell
    day, bracket, aside = cell.replace("*", "").partition("(")
    return f"{day.strip()} {year} {bracket}{aside}".strip()
