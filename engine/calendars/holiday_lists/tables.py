"""Reads the holiday entries in a table, whatever its header and the order of its columns."""

import re
from collections import Counter
from datetime import timedelta
from itertools import islice, product

from dagwhen.engine.calendars.holiday_lists import limits
from dagwhen.engine.calendars.holiday_lists.date_search import is_weekday
from dagwhen.engine.calendars.holiday_lists.entries import HolidayEntry, ListContext, regions_in
from dagwhen.engine.calendars.holiday_lists.free_text import entries_in_cell, interpret_date_pair, reject_longer_closure
from dagwhen.engine.calendars.holiday_lists.region_columns import (
    acts_like_regions,
    is_unexplained_category,
    names_regions,
)
from dagwhen.engine.calendars.holiday_lists.rows import (
    DATE_LIKE,
    ListRow,
    add_year_to_dates,
    collect_entries,
    is_comment,
    merge_years_into_dates,
    require_date_order,
    year_in_title,
)
from dagwhen.engine.calendars.holiday_lists.status_columns import StatusColumns
from dagwhen.engine.calendars.holiday_lists.vocabulary import (
    ColumnRole,
    DayStatus,
    role_of,
    says_closed,
    status_of,
    status_of_name,
    status_of_title,
    yes_or_no,
)
from dagwhen.engine.errors import InputError
from dagwhen.engine.text import quoted
from dagwhen.engine.times.parse_dates import DateCandidates

_MIDNIGHT = re.compile(r"(?i)(.*[ T])?(0?0[:.]00(:00)?(\.0+)?(z|[+-][\d:]+)?|12:00(:00)? ?a\.? ?m\.?)")
_END_OF_DAY = re.compile(r"(?i)(23:59|24:00)(:\d\d)?|11:59(:\d\d)? ?pm")
_LENGTH = re.compile(r"([0-9]{1,3})(\.0)?( days?)?")
_MIN_DAILY_ROWS = 28
_DATE_ROLES = (ColumnRole.DATE, ColumnRole.START, ColumnRole.END, ColumnRole.OBSERVED)


def has_date(row: ListRow, context: ListContext) -> bool:
    return any(entries_in_cell(cell, "", context) for cell in row.cells)


def is_header(row: ListRow) -> bool:
    titled = any(role_of(cell) in (ColumnRole.DATE, ColumnRole.START) for cell in row.cells)
    return (titled or sum(bool(status_of_title(cell)) for cell in row.cells) > 1) and not row.is_dated


def entries_in_table(rows: list[ListRow], context: ListContext) -> list[HolidayEntry]:
    rows = [row for row in rows if row.text and not is_comment(row.text)]
    limits.require_at_most(sum(len(row.cells) for row in rows), limits.CELLS, "cells")
    limits.require_searchable_size(cell for row in rows for cell in row.cells)
    rows = merge_years_into_dates(rows)
    if year := year_in_title(rows):
        return require_date_order(_below_the_header(add_year_to_dates(rows, year), context), year, context)
    return _below_the_header(rows, context)


def _below_the_header(rows: list[ListRow], context: ListContext) -> list[HolidayEntry]:
    header: list[str] = []
    if (at := _header_at(rows, context)) is not None:
        for title in rows[:at]:
            if DATE_LIKE.search(title.text[:200]):
                context.remarks.append(f"{title.where}, {quoted(title.text)}, is above the header and was skipped.")
        header = rows[at].cells
        rows = [row for row in rows[at:] if row.cells != header]
    return entries_in_rows(header, rows, context)


def _header_at(rows: list[ListRow], context: ListContext) -> int | None:
    dated = [at for at, row in enumerate(rows[:25]) if has_date(row, context)]
    named = next((at for at, row in enumerate(rows[:20]) if is_header(row)), None)
    if named is not None and sum(at < named for at in dated) <= 2:
        return named
    if not dated or not dated[0]:
        return None
    # For titles in an unknown language: take the row above the first date, if it has a word above each date.
    above, first = rows[dated[0] - 1], rows[dated[0]]
    titles = [above.cell(at) for at, cell in enumerate(first.cells) if entries_in_cell(cell, "", context)]
    is_worded = all(re.search(r"[^\W\d]", title) and not re.search(r"\d\d|(?i:^tb[acd]$)", title) for title in titles)
    is_wide = len(list(filter(None, above.cells))) > 1 or status_of_title(titles[0])
    return dated[0] - 1 if is_worded and is_wide else None


def entries_in_rows(header: list[str], rows: list[ListRow], context: ListContext) -> list[HolidayEntry]:
    table = _Table(header, rows, context)
    found = [table.entries(row, dates) for row, dates in zip(rows, table.dates, strict=True)]
    return collect_entries(rows, found, context.remarks, may_have_titles=not header)


class _Table:
    """Works out what each column is for, and then reads the rows."""

    def __init__(self, header: list[str], rows: list[ListRow], context: ListContext) -> None:
        self.context = context
        width = max([len(header), *(len(row.cells) for row in rows)])
        limits.require_at_most(width * len(rows), 5 * limits.CELLS, "cells")
        self.titles = header + [""] * (width - len(header))
        self.is_titled = any(header)
        self.roles = [role_of(title) for title in self.titles]
        self.serials = {
            at for at, title in enumerate(header) if self.roles[at] in _DATE_ROLES or status_of_title(title)
        }
        self.dates = [self._dates_in(row) for row in rows]
        self.dated = sorted({at for cells in self.dates for at in cells})
        rows = [row for row, cells in zip(rows, self.dates, strict=True) if cells]
        values = {at: {row.cell(at) for row in rows} for at in range(width) if at not in self.dated}
        for at in self.dated:  # An "End time" column may contain the date too.
            self.roles[at] = {ColumnRole.START_TIME: ColumnRole.START, ColumnRole.END_TIME: ColumnRole.END}.get(
                self.roles[at], self.roles[at]
            )
        self.statuses = StatusColumns(self.titles, values, context.remarks)
        values = {at: cells for at, cells in values.items() if at not in self.statuses.columns}
        self.regions = [
            at
            for at, cells in values.items()
            if names_regions(self.titles[at], cells, has_header=self.is_titled, is_only_text=len(values) == 1)
        ]
        self.name = self._name_column({at: cells for at, cells in values.items() if at not in self.regions})
        self._check_unused_columns([at for at in values if at != self.name and at not in self.regions], rows)
        days = [
            day.toordinal()
            for cells in self.dates
            for e in cells.get(min(self.dated, default=0), [])
            for day in e.first.choices[:1]
        ]
        # A table with a row for every day has names only on its holidays.
        self.is_daily = (
            self.name is not None
            and status_of_title(self.titles[self.name]) is DayStatus.CLOSED
            and days == list(range(days[0], days[0] + len(days)))
            and (len(days) >= _MIN_DAILY_ROWS or not rows[0].cell(self.name))
        )
        starts, ends = self._columns(ColumnRole.START), self._columns(ColumnRole.END, ColumnRole.REOPENS)
        plain = self._columns(ColumnRole.DATE)
        others = [at for at in self._columns(ColumnRole.NAME, ColumnRole.OTHER) if ends and at < ends[0]]
        self.start = next(iter(starts or plain or others), None) if ends or starts else None
        self.end = ends[0] if ends else self.roles.index(ColumnRole.END) if ColumnRole.END in self.roles else None
        self.other_statuses = {at: m for at in self.dated if (m := status_of_title(self.titles[at])) and not m.closes}
        stamps = self._columns(ColumnRole.STAMP, ColumnRole.HOURS) if len(self.dated) > 1 else []
        self.closing = [at for at in self.dated if at not in stamps and at not in self.other_statuses]
        self.plain = plain or [at for at in self.closing if says_closed(self.titles[at])][:2]
        self.observed = self._columns(ColumnRole.OBSERVED)
        self.notes = [at for at, role in enumerate(self.roles) if role is ColumnRole.NOTE]
        self.has_one_day_rows = any(
            self.start in cells and self.end in cells and row.cell(self.start) == row.cell(self.end)
            for row, cells in zip(rows, filter(None, self.dates), strict=True)
            if self.start is not None and self.end is not None and yes_or_no(self._cell(row, ColumnRole.ALL_DAY))
        )

    def _dates_in(self, row: ListRow) -> dict[int, list[HolidayEntry]]:
        dates = {
            at: entries
            for at, cell in enumerate(row.cells)
            if (entries := entries_in_cell(cell, row.where, self.context, serials=at in self.serials))
        }
        if any(self.roles[at] is ColumnRole.DATE for at in dates):  # A holiday may be named after a date.
            return {at: entries for at, entries in dates.items() if self.roles[at] is not ColumnRole.NAME}
        return dates

    def _columns(self, *roles: ColumnRole) -> list[int]:
        return [at for at in self.dated if self.roles[at] in roles]

    def _cell(self, row: ListRow, role: ColumnRole) -> str:
        return row.cell(self.roles.index(role)) if role in self.roles else ""

    def _check_unused_columns(self, columns: list[int], rows: list[ListRow]) -> None:
        """Treat the unused columns that act like regions as regions, and report those that only might be."""
        if ColumnRole.ALL_DAY in self.roles:  # A calendar program's export, whose other columns are about meetings.
            return
        named = [*self.dated, *([] if self.name is None else [self.name])]
        holidays = [tuple(map(row.cell, named)) for row in rows]
        for at in columns:
            title, cells = self.titles[at], [row.cell(at) for row in rows]
            if acts_like_regions(title, cells, holidays):
                self.regions.append(at)
            elif not self.regions and is_unexplained_category(title, cells):
                name = f"The column {quoted(title)}" if title else f"Column {at + 1}"
                self.context.remarks.append(f"{name} was not read. If it names regions, give it the title 'region'.")

    def _name_column(self, values: dict[int, set[str]]) -> int | None:
        words = Counter(
            at for at, cells in values.items() for cell in cells if re.search(r"[^\W\d]", cell) and not is_weekday(cell)
        )
        for role in (ColumnRole.NAME, ColumnRole.NOTE):
            if titled := [at for at in sorted(words) if self.roles[at] is role]:
                return titled[0]
        # With no title to go by, take the column with the most distinct words.
        return max(
            (at for at in sorted(words) if self.roles[at] is ColumnRole.OTHER), key=words.__getitem__, default=None
        )

    def entries(self, row: ListRow, dates: dict[int, list[HolidayEntry]]) -> list[HolidayEntry]:
        name = "" if self.name is None else row.cell(self.name)
        entries = self._dates_of(row, dates, name) if dates else []
        if not entries:
            return []
        paths = islice(product(*(regions_in(row.cell(at)) for at in self.regions)), 100)
        regions = tuple(sum(path, ()) for path in paths)
        notes = list(map(row.cell, self.notes))
        for words in (name, *notes):
            reject_longer_closure(entries[0], words)
        if self.is_daily and not name and not self.statuses.columns:
            return [entry._replace(status=DayStatus.ORDINARY) for entry in entries]
        if self._is_meeting(row, name):
            return [entry._replace(name=name, status=DayStatus.MEETING) for entry in entries]
        return [
            entry._replace(
                name=name,
                status=entry.status if entry.status is not DayStatus.LISTED else status,
                regions=tuple((*region, *entry.regions[0], *own) for region in regions),
            )
            for entry in entries
            for own, status in self.statuses.of(row, name, notes)
        ]

    def _is_meeting(self, row: ListRow, name: str) -> bool:
        start, end, all_day = (
            self._cell(row, role) for role in (ColumnRole.START_TIME, ColumnRole.END_TIME, ColumnRole.ALL_DAY)
        )
        if not (start or all_day) or yes_or_no(all_day) is not False:
            return False
        if _MIDNIGHT.fullmatch(start) and (_MIDNIGHT.fullmatch(end) or _END_OF_DAY.fullmatch(end)):
            return False
        return status_of_name(name) is not DayStatus.WORKED

    def _dates_of(self, row: ListRow, dates: dict[int, list[HolidayEntry]], name: str) -> list[HolidayEntry]:
        """The dates of one row."""
        other_statuses = [
            entry._replace(status=status) for at, status in self.other_statuses.items() for entry in dates.get(at, [])
        ]
        dates = {at: entries for at, entries in dates.items() if at not in self.other_statuses}
        if self.start is not None:
            if self.end is None:
                self._refuse_unread({at for at in dates if self.roles[at] is ColumnRole.OTHER})
            return self._range(row, dates, self.start) + other_statuses
        columns, plain = self.closing, self.plain
        if observed := [at for at in self.observed if at in dates]:
            return dates[observed[0]] + other_statuses
        if len(plain) == 1:
            self._refuse_unread(set(columns) & set(dates) - set(plain))
            columns = plain
        for at, cell in enumerate(row.cells):
            if at not in dates and self._is_a_failed_date(at, cell, columns):
                raise InputError(f"{quoted(cell)} ({row.where}) is not a date like 2026-11-26.")
        if len(columns) > 1 and all(self.titles[at] for at in columns) and not self.observed:
            # A column of dates for each region.
            return [
                e._replace(regions=((self.titles[at],),)) for at in columns for e in dates.get(at, [])
            ] + other_statuses
        entries = [entry for at in columns for entry in dates.get(at, [])]
        if len(entries) == 2 and len(set(columns) & set(dates)) == 2:
            entries = interpret_date_pair(entries, bool(name), self.context)
        return [self._with_length(row, entry) for entry in entries] + other_statuses

    def _is_a_failed_date(self, at: int, cell: str, columns: list[int]) -> bool:
        if not self.is_titled:
            return bool(DATE_LIKE.fullmatch(cell))
        # In a column of dates, a dash or a status may stand for none.
        return bool(at in columns and self.titles[at] and re.search(r"\w{3}", cell)) and not status_of(cell)

    def _refuse_unread(self, columns: set[int]) -> None:
        for at in columns:
            if self.roles[at] is not ColumnRole.OBSERVED:
                raise InputError(
                    f"column {at + 1}, {quoted(self.titles[at])}, has dates too. "
                    "Head it 'end' if it ends a range, or 'added' if it is to be skipped."
                )

    def _with_length(self, row: ListRow, entry: HolidayEntry) -> HolidayEntry:
        """Extend the entry by the row's number of days, if it has one."""
        length = _LENGTH.fullmatch(self._cell(row, ColumnRole.LENGTH))
        if not length or entry.first != entry.last or int(length[1]) < 2:
            return entry
        more = timedelta(days=int(length[1]) - 1)
        return entry._replace(
            last=DateCandidates(*(day + more if day and day.year < 9000 else day for day in entry.first))
        )

    def _range(self, row: ListRow, dates: dict[int, list[HolidayEntry]], start: int) -> list[HolidayEntry]:
        if start not in dates:
            return [entry for at in self._columns(ColumnRole.DATE)[:1] for entry in dates.get(at, [])]
        if self.end is None or yes_or_no(row.cell(self.end)) is False:
            return [self._with_length(row, entry) for entry in dates[start]]
        if self.end not in dates or len(dates[start] + dates[self.end]) > 2:
            raise InputError(f"{quoted(row.cell(self.end))} ({row.where}) is not a last day like 2026-11-26.")
        (first,), (last,) = dates[start], dates[self.end]
        # Calendar programs end a whole day at the next midnight.
        ends_at = self._cell(row, ColumnRole.END_TIME)
        is_all_day = yes_or_no(self._cell(row, ColumnRole.ALL_DAY)) and not self.has_one_day_rows
        exclusive = _MIDNIGHT.fullmatch(ends_at) and not self.has_one_day_rows if ends_at else is_all_day
        if exclusive and not ends_at and first.first != last.last:
            self.context.remarks.append("An all-day event was taken to end as its end date begins.")
        exclusive = bool(exclusive) or self.roles[self.end] is ColumnRole.REOPENS
        return [first._replace(text=f"{first.text} to {last.text}", last=last.last, ends_before_last=exclusive)]
