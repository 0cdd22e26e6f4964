"""The columns that say whether a row's day is closed."""

import re

from dagwhen.engine.errors import InputError
from dagwhen.engine.readers.holidays.columns import Role, meaning_of_title, role_of
from dagwhen.engine.readers.holidays.entries import Region
from dagwhen.engine.readers.holidays.phrases import dates_in_cell
from dagwhen.engine.readers.holidays.rows import Row
from dagwhen.engine.readers.holidays.words import Meaning, meaning_of, meaning_of_name, meaning_of_status, plain, truth
from dagwhen.engine.text import quoted

_STRONGEST_FIRST = (
    *(Meaning.CANCELLED, Meaning.SHORT, Meaning.WORKED, Meaning.OBSERVANCE, Meaning.MEETING),
    *(Meaning.CLOSED, Meaning.OPEN, Meaning.ORDINARY),
)
_HOUR = re.compile(r"(?i)(?<!0)[1-9]\d?[:.]\d\d|0[1-9]:\d\d|\d ?[ap]\.?m")
_OPPOSITES = {Meaning.CLOSED: Meaning.ORDINARY, Meaning.OPEN: Meaning.CLOSED, Meaning.WORKED: Meaning.CLOSED}
_NEUTRAL = ("", "confirmed", "tentative", "active", "approved", "official", "final", "published", "observed", "busy")
_NOT_A_REGION = re.compile("fixed|global|bunting|private|recurring|paid|substitute|id|no|nr|weekend|is .*")


class Statuses:
    def __init__(self, titles: list[str], values: dict[int, set[str]], remarks: list[str]) -> None:
        """`values` has the different cells of each column that holds no dates."""
        self._titles = titles
        self._known: dict[tuple[str, ...], list[tuple[Region, Meaning]]] = {}
        self._flags: dict[int, Meaning] = {}
        self._worded: list[int] = []
        self._hours = [at for at in values if role_of(titles[at]) is Role.HOURS]
        # Where closed days are marked so, a row with no mark and no name is none.
        self._marks_closures = any(meaning_of(cell) is Meaning.CLOSED for cells in values.values() for cell in cells)
        ticked, is_from_a_calendar = [], Role.ALL_DAY in map(role_of, titles)
        for at, cells in values.items():
            role, meaning = role_of(titles[at]), meaning_of_title(titles[at])
            is_flag = any(cells) and all(truth(cell) is not None for cell in cells)
            is_worded = any(cells) and all(meaning_of(cell) or truth(cell) is False for cell in cells)
            answers = {truth(cell) for cell in cells if cell} - {None}
            if meaning and (
                is_flag
                or len(answers) > 1
                or (answers and role is not Role.NAME)
                or (meaning is Meaning.SHORT and any(cells))
            ):
                self._flags[at] = meaning
            elif role in (Role.STATUS, Role.KIND) or (is_worded and not is_flag and role not in (Role.NAME, Role.NOTE)):
                self._worded.append(at)
            elif is_flag and role is Role.OTHER and not is_from_a_calendar and (at or titles[at]):
                ticked += [] if _NOT_A_REGION.fullmatch(plain(titles[at])) else [at]
        by_region = [at for at in self._worded + ticked if titles[at] and role_of(titles[at]) is Role.OTHER]
        self._regions = sorted(by_region) if len(by_region) > 1 else []
        self._worded = [at for at in self._worded if at not in self._regions]
        self.columns = {*self._flags, *self._worded, *self._regions}
        if not self.columns and len(ticked) == 1 and len(set(map(truth, values[ticked[0]]))) > 1:
            doubt = f"column {ticked[0] + 1} says yes or no, but not to what"
            if not any(role_of(titles[at]) in (Role.NAME, Role.NOTE) and any(values[at]) for at in values):
                raise InputError(f"{doubt}. Head it 'closed' or 'open', or remove it.")
            remarks.append(f"{doubt.capitalize()}, and was not read.")

    def of(self, row: Row, name: str, notes: list[str]) -> list[tuple[Region, Meaning]]:
        words = (name, *notes, *map(row.cell, (*self.columns, *self._hours)))
        if words not in self._known:  # A table of every day says the same few things.
            self._known[words] = self._of(row, name, notes)
        return self._known[words]

    def _of(self, row: Row, name: str, notes: list[str]) -> list[tuple[Region, Meaning]]:
        said = {self._flag(at, row) for at in self._flags} | {self._word(at, row) for at in self._worded}
        named = meaning_of_name(name)
        if self._marks_closures and self._worded and not name and not any(map(row.cell, self._worded)):
            said.add(Meaning.ORDINARY)
        if Meaning.CLOSED not in said and any(
            _HOUR.search(row.cell(at)) for at in self._hours if at not in self._flags
        ):
            said.add(Meaning.SHORT if name else Meaning.OPEN)
        if Meaning.CLOSED not in said or any(role_of(self._titles[at]) is Role.KIND for at in self._worded):
            said |= {named} | {meaning_of(note) for note in notes} - {Meaning.CLOSED}
        meaning = next((each for each in _STRONGEST_FIRST if each in said), named)
        # A status of "open" outweighs being a holiday: markets trade on many.
        if meaning is Meaning.CLOSED and Meaning.OPEN in said:
            meaning = Meaning.OPEN
        cells = (((self._titles[at],), row.cell(at)) for at in self._regions)
        by_region: list[tuple[Region, Meaning]] = [
            (r, meaning_of_status(cell) or (meaning if truth(cell) else Meaning.ORDINARY)) for r, cell in cells
        ]
        return by_region or [((), meaning)]

    def _flag(self, at: int, row: Row) -> Meaning | None:
        meaning, title, cell = self._flags[at], plain(self._titles[at]), row.cell(at)
        if truth(cell) is None and (worded := meaning_of_status(cell)):
            return worded
        if truth(cell) is None and meaning is not Meaning.SHORT:
            raise InputError(f"{quoted(cell)} ({row.where}), under {quoted(self._titles[at])}, is neither yes nor no.")
        if any(dates_in_cell(cell)) and not _HOUR.fullmatch(cell):
            return None  # It tells of another day, such as the eve.
        if truth(cell) is not False:
            # A daily table calls every weekday a working day.
            return Meaning.OPEN if meaning is Meaning.WORKED else meaning
        if meaning is Meaning.CLOSED and "off" in title and cell:
            return Meaning.OPEN
        is_extra = meaning is Meaning.WORKED and not title.removeprefix("is").strip().startswith("work")
        return None if is_extra and len(self._flags) > 1 else _OPPOSITES.get(meaning)

    def _word(self, at: int, row: Row) -> Meaning | None:
        cell = row.cell(at)
        meaning = meaning_of_status(cell)
        if not meaning and role_of(self._titles[at]) is Role.STATUS and plain(cell) not in _NEUTRAL:
            raise InputError(f"the status {quoted(cell)} ({row.where}) is neither 'open' nor 'closed'.")
        return meaning
