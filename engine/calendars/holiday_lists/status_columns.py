"""The columns that say whether a row's day is closed."""

import re

from dagwhen.engine.calendars.holiday_lists.date_search import dates_in_cell
from dagwhen.engine.calendars.holiday_lists.entries import Region
from dagwhen.engine.calendars.holiday_lists.rows import ListRow
from dagwhen.engine.calendars.holiday_lists.vocabulary import (
    ColumnRole,
    DayStatus,
    meaning_of,
    meaning_of_name,
    meaning_of_status,
    meaning_of_title,
    plain,
    role_of,
    truth,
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
        """`values` has the different cells of each column that holds no dates."""
        self._titles = titles
        self._known: dict[tuple[str, ...], list[tuple[Region, DayStatus]]] = {}
        self._flags: dict[int, DayStatus] = {}
        self._worded: list[int] = []
        self._hours = [at for at in values if role_of(titles[at]) is ColumnRole.HOURS]
        # Where closed days are marked so, a row with no mark and no name is none.
        self._marks_closures = any(meaning_of(cell) is DayStatus.CLOSED for cells in values.values() for cell in cells)
        ticked, is_from_a_calendar = [], ColumnRole.ALL_DAY in map(role_of, titles)
        for at, cells in values.items():
            role, meaning = role_of(titles[at]), meaning_of_title(titles[at])
            is_flag = any(cells) and all(truth(cell) is not None for cell in cells)
            is_worded = any(cells) and all(meaning_of(cell) or truth(cell) is False for cell in cells)
            answers = {truth(cell) for cell in cells if cell} - {None}
            if meaning and (
                is_flag
                or len(answers) > 1
                or (answers and role is not ColumnRole.NAME)
                or (meaning is DayStatus.SHORT and any(cells))
            ):
                self._flags[at] = meaning
            elif role in (ColumnRole.STATUS, ColumnRole.KIND) or (
                is_worded and not is_flag and role not in (ColumnRole.NAME, ColumnRole.NOTE)
            ):
                self._worded.append(at)
            elif is_flag and role is ColumnRole.OTHER and not is_from_a_calendar and (at or titles[at]):
                ticked += [] if _NOT_A_REGION.fullmatch(plain(titles[at])) else [at]
        by_region = [at for at in self._worded + ticked if titles[at] and role_of(titles[at]) is ColumnRole.OTHER]
        self._regions = sorted(by_region) if len(by_region) > 1 else []
        self._worded = [at for at in self._worded if at not in self._regions]
        self.columns = {*self._flags, *self._worded, *self._regions}
        if not self.columns and len(ticked) == 1 and len(set(map(truth, values[ticked[0]]))) > 1:
            doubt = f"column {ticked[0] + 1} says yes or no, but not to what"
            if not any(role_of(titles[at]) in (ColumnRole.NAME, ColumnRole.NOTE) and any(values[at]) for at in values):
                raise InputError(f"{doubt}. Head it 'closed' or 'open', or remove it.")
            remarks.append(f"{doubt.capitalize()}, and was not read.")

    def of(self, row: ListRow, name: str, notes: list[str]) -> list[tuple[Region, DayStatus]]:
        words = (name, *notes, *map(row.cell, (*self.columns, *self._hours)))
        if words not in self._known:  # A table of every day says the same few things.
            self._known[words] = self._of(row, name, notes)
        return self._known[words]

    def _of(self, row: ListRow, name: str, notes: list[str]) -> list[tuple[Region, DayStatus]]:
        said = {self._flag(at, row) for at in self._flags} | {self._word(at, row) for at in self._worded}
        named = meaning_of_name(name)
        if self._marks_closures and self._worded and not name and not any(map(row.cell, self._worded)):
            said.add(DayStatus.ORDINARY)
        if DayStatus.CLOSED not in said and any(
            _HOUR.search(row.cell(at)) for at in self._hours if at not in self._flags
        ):
            said.add(DayStatus.SHORT if name else DayStatus.OPEN)
        if DayStatus.CLOSED not in said or any(role_of(self._titles[at]) is ColumnRole.KIND for at in self._worded):
            said |= {named} | {meaning_of(note) for note in notes} - {DayStatus.CLOSED}
        meaning = next((each for each in _STRONGEST_FIRST if each in said), named)
        # A status of "open" outweighs being a holiday: markets trade on many.
        if meaning is DayStatus.CLOSED and DayStatus.OPEN in said:
            meaning = DayStatus.OPEN
        cells = (((self._titles[at],), row.cell(at)) for at in self._regions)
        by_region: list[tuple[Region, DayStatus]] = [
            (r, meaning_of_status(cell) or (meaning if truth(cell) else DayStatus.ORDINARY)) for r, cell in cells
        ]
        return by_region or [((), meaning)]

    def _flag(self, at: int, row: ListRow) -> DayStatus | None:
        meaning, title, cell = self._flags[at], plain(self._titles[at]), row.cell(at)
        if truth(cell) is None and (worded := meaning_of_status(cell)):
            return worded
        if truth(cell) is None and meaning is not DayStatus.SHORT:
            raise InputError(f"{quoted(cell)} ({row.where}), under {quoted(self._titles[at])}, is neither yes nor no.")
        if any(dates_in_cell(cell)) and not _HOUR.fullmatch(cell):
            return None  # It tells of another day, such as the eve.
        if truth(cell) is not False:
            # A daily table calls every weekday a working day.
            return DayStatus.OPEN if meaning is DayStatus.WORKED else meaning
        if meaning is DayStatus.CLOSED and "off" in title and cell:
            return DayStatus.OPEN
        is_extra = meaning is DayStatus.WORKED and not title.removeprefix("is").strip().startswith("work")
        return None if is_extra and len(self._flags) > 1 else _OPPOSITES.get(meaning)

    def _word(self, at: int, row: ListRow) -> DayStatus | None:
        cell = row.cell(at)
        meaning = meaning_of_status(cell)
        if not meaning and role_of(self._titles[at]) is ColumnRole.STATUS and plain(cell) not in _NEUTRAL:
            raise InputError(f"the status {quoted(cell)} ({row.where}) is neither 'open' nor 'closed'.")
        return meaning
