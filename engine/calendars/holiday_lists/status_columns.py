"""Interprets the columns of a table that say whether a row's day is closed."""

import re

from dagwhen.engine.calendars.holiday_lists.date_search import dates_in_cell
from dagwhen.engine.calendars.holiday_lists.entries import Region
from dagwhen.engine.calendars.holiday_lists.rows import ListRow
from dagwhen.engine.calendars.holiday_lists.vocabulary import (
    ColumnRole,
    DayStatus,
    normalised_words,
    role_of,
    status_of,
    status_of_cell,
    status_of_name,
    status_of_title,
    yes_or_no,
)
from dagwhen.engine.errors import InputError
from dagwhen.engine.text import quoted

_STRONGEST_FIRST = (
    *(DayStatus.CANCELLED, DayStatus.SHORT, DayStatus.WORKED, DayStatus.OBSERVANCE, DayStatus.MEETING),
    *(DayStatus.CLOSED, DayStatus.OPEN, DayStatus.ORDINARY),
)
_HOUR = re.compile(r"(?i)(?<!0)[1-9]\d?[:.]\d\d|0[1-9]:\d\d|\d ?[ap]\.?m")
_OPPOSITES = {
    DayStatus.CLOSED: DayStatus.ORDINARY,
    DayStatus.OPEN: DayStatus.CLOSED,
    DayStatus.WORKED: DayStatus.CLOSED,
}
_NEUTRAL = ("", "confirmed", "tentative", "active", "approved", "official", "final", "published", "observed", "busy")
_NOT_A_REGION = re.compile("fixed|global|bunting|private|recurring|paid|substitute|id|no|nr|weekend|is .*")


class StatusColumns:
    def __init__(self, titles: list[str], values: dict[int, set[str]], remarks: list[str]) -> None:
        """`values` has the distinct cells of each column that contains no dates."""
        self._titles = titles
        self._known: dict[tuple[str, ...], list[tuple[Region, DayStatus]]] = {}
        self._flags: dict[int, DayStatus] = {}
        self._text_columns: list[int] = []
        self._hours = [at for at in values if role_of(titles[at]) is ColumnRole.HOURS]
        # If closed days are marked explicitly, a row with no mark and no name is not one.
        self._marks_closures = any(status_of(cell) is DayStatus.CLOSED for cells in values.values() for cell in cells)
        yes_no_columns, is_from_a_calendar = [], ColumnRole.ALL_DAY in map(role_of, titles)
        for at, cells in values.items():
            role, status = role_of(titles[at]), status_of_title(titles[at])
            is_flag = any(cells) and all(yes_or_no(cell) is not None for cell in cells)
            is_worded = any(cells) and all(status_of(cell) or yes_or_no(cell) is False for cell in cells)
            answers = {yes_or_no(cell) for cell in cells if cell} - {None}
            if status and (
                is_flag
                or len(answers) > 1
                or (answers and role is not ColumnRole.NAME)
                or (status is DayStatus.SHORT and any(cells))
            ):
                self._flags[at] = status
            elif role in (ColumnRole.STATUS, ColumnRole.KIND) or (
                is_worded and not is_flag and role not in (ColumnRole.NAME, ColumnRole.NOTE)
            ):
                self._text_columns.append(at)
            elif is_flag and role is ColumnRole.OTHER and not is_from_a_calendar and (at or titles[at]):
                yes_no_columns += [] if _NOT_A_REGION.fullmatch(normalised_words(titles[at])) else [at]
        by_region = [
            at for at in self._text_columns + yes_no_columns if titles[at] and role_of(titles[at]) is ColumnRole.OTHER
        ]
        self._regions = sorted(by_region) if len(by_region) > 1 else []
        self._text_columns = [at for at in self._text_columns if at not in self._regions]
        self.columns = {*self._flags, *self._text_columns, *self._regions}
        if not self.columns and len(yes_no_columns) == 1 and len(set(map(yes_or_no, values[yes_no_columns[0]]))) > 1:
            doubt = f"column {yes_no_columns[0] + 1} says yes or no, but not to what"
            if not any(role_of(titles[at]) in (ColumnRole.NAME, ColumnRole.NOTE) and any(values[at]) for at in values):
                raise InputError(f"{doubt}. Head it 'closed' or 'open', or remove it.")
            remarks.append(f"{doubt.capitalize()}, and was not read.")

    def of(self, row: ListRow, name: str, notes: list[str]) -> list[tuple[Region, DayStatus]]:
        """The row's status in each region. A table with no column per region gives one status for everywhere."""
        words = (name, *notes, *map(row.cell, (*self.columns, *self._hours)))
        if words not in self._known:  # A table with a row for every day repeats the same few values.
            self._known[words] = self._of(row, name, notes)
        return self._known[words]

    def _of(self, row: ListRow, name: str, notes: list[str]) -> list[tuple[Region, DayStatus]]:
        statuses = {self._flag(at, row) for at in self._flags} | {self._word(at, row) for at in self._text_columns}
        named = status_of_name(name)
        if self._marks_closures and self._text_columns and not name and not any(map(row.cell, self._text_columns)):
            statuses.add(DayStatus.ORDINARY)
        if DayStatus.CLOSED not in statuses and any(
            _HOUR.search(row.cell(at)) for at in self._hours if at not in self._flags
        ):
            statuses.add(DayStatus.SHORT if name else DayStatus.OPEN)
        if DayStatus.CLOSED not in statuses or any(
            role_of(self._titles[at]) is ColumnRole.KIND for at in self._text_columns
        ):
            statuses |= {named} | {status_of(note) for note in notes} - {DayStatus.CLOSED}
        status = next((each for each in _STRONGEST_FIRST if each in statuses), named)
        # "Open" overrides "holiday", because markets trade on many holidays.
        if status is DayStatus.CLOSED and DayStatus.OPEN in statuses:
            status = DayStatus.OPEN
        cells = (((self._titles[at],), row.cell(at)) for at in self._regions)
        by_region: list[tuple[Region, DayStatus]] = [
            (r, status_of_cell(cell) or (status if yes_or_no(cell) else DayStatus.ORDINARY)) for r, cell in cells
        ]
        return by_region or [((), status)]

    def _flag(self, at: int, row: ListRow) -> DayStatus | None:
        status, title, cell = self._flags[at], normalised_words(self._titles[at]), row.cell(at)
        if yes_or_no(cell) is None and (worded := status_of_cell(cell)):
            return worded
        if yes_or_no(cell) is None and status is not DayStatus.SHORT:
            raise InputError(f"{quoted(cell)} ({row.where}), under {quoted(self._titles[at])}, is neither yes nor no.")
        if any(dates_in_cell(cell)) and not _HOUR.fullmatch(cell):
            return None  # The cell is about another day, such as the eve.
        if yes_or_no(cell) is not False:
            # A table with a row for every day marks all ordinary weekdays as working days.
            return DayStatus.OPEN if status is DayStatus.WORKED else status
        if status is DayStatus.CLOSED and "off" in title and cell:
            return DayStatus.OPEN
        is_extra = status is DayStatus.WORKED and not title.removeprefix("is").strip().startswith("work")
        return None if is_extra and len(self._flags) > 1 else _OPPOSITES.get(status)

    def _word(self, at: int, row: ListRow) -> DayStatus | None:
        cell = row.cell(at)
        status = status_of_cell(cell)
        if not status and role_of(self._titles[at]) is ColumnRole.STATUS and normalised_words(cell) not in _NEUTRAL:
            raise InputError(f"the status {quoted(cell)} ({row.where}) is neither 'open' nor 'closed'.")
        return status
