"""Dates found in a list, and settling the order of day and month from all of them."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from types import MappingProxyType
from typing import NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.limits import FIRST_YEAR, LAST_YEAR
from dagwhen.engine.parsing.dates import Readings, read_date
from dagwhen.engine.text import quoted, tidy
from dagwhen.engine.times.instants import Day, day_of

_TIME = re.compile(r"[ T]\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?( ?(z|utc|[+-]\d\d:?\d\d))?$", re.IGNORECASE)
_RANGE = re.compile(r" (?:-|–|to|until|through) | ?\.\. ?")
_DAYS_OF_A_MONTH = re.compile(
    r"(?P<before>[^\W\d]+\.? )?(?P<first>\d\d?)\.?(?P<link> ?[-–&/] ?| to | and )(?P<last>\d\d?)"
    r"(?P<after>(?(before),?|\.? [^\W\d]+,?) \d{4})"
)
_HALF_A_DATE = re.compile(r"\b\d\d?(st|nd|rd|th|\.)? ?([-–&/,]|to|and)$|\d+[-/.]\d+[-/.]\d+")
_SPREADSHEET_DAY_ZERO = date(1899, 12, 30)
_MOST_WORDS_A_DATE = 11
_LONGEST_CLOSURE = 366


class Entry(NamedTuple):
    where: str  # Such as "line 3". Empty for typed dates.
    text: str
    first: Readings
    last: Readings  # The same as `first`, unless the closure lasts some days.
    name: str = ""


class HolidayList(NamedTuple):
    names: dict[Day, str]
    remarks: tuple[str, ...] = ()  # On anything that was passed over.
    open_days: Mapping[Day, str] = MappingProxyType({})  # Weekend days that are worked.


def entry_in_cell(cell: str, where: str, *, serials: bool = False) -> Entry | None:
    """The entry, where the whole cell is a date or a range of dates."""
    text = tidy(cell).strip('=*"')
    if not 5 <= len(text) <= 80 or not re.search("[0-9]", text):
        return None
    if serials and re.fullmatch(r"[3-6][0-9]{4}(\.0+)?", text):
        day = _SPREADSHEET_DAY_ZERO + timedelta(days=int(text[:5]))
        return Entry(where, text, Readings(day, day), Readings(day, day))
    ends = [read_date(_TIME.sub("", part)) for part in _range_ends(text)]
    return Entry(where, text, ends[0], ends[-1]) if ends[0] and ends[-1] else None


def _range_ends(text: str) -> list[str]:
    """Both ends written out, where a range shares its month, as 24-25 Dec 2026 does."""
    if days := _DAYS_OF_A_MONTH.fullmatch(text):
        first, last, before, after = days["first"], days["last"], days["before"] or "", days["after"]
        spans = days["link"].strip() in ("-", "–", "to") or int(last) == int(first) + 1
        return [f"{before}{day}{after}" for day in (first, last)] if spans else [""]
    return _RANGE.split(text, maxsplit=1)


def entries_in_line(line: str, where: str) -> list[Entry]:
    """Every date in the line. What is left over names the one that it stands by."""
    entries: list[Entry] = []
    while (entry := entry_in_line(re.sub(r"^(and|&) | (and|&)$", "", line), where)) and len(entries) < _LONGEST_CLOSURE:
        line = entry.name
        entries.append(entry)
    if entries and (len(entries) == _LONGEST_CLOSURE or _HALF_A_DATE.search(line)):
        place = f" ({where})" if where else ""
        raise InputError(f"{quoted(line)}{place} has more of a date than could be read. Write each date in full.")
    return [entry._replace(name=line) for entry in entries]


def entry_in_line(line: str, where: str, *, at_end: bool | None = None) -> Entry | None:
    """The entry, where the line starts or ends with a date. The rest of it is the name."""
    # A list's bullet or number, which "26. November" is not.
    line = re.sub(r"^([-*•] +|\d{1,3}[.)] +(?=\d+[-/]|\d+ [^\W\d]))", "", line)
    words = list(re.finditer(r"[^\s,;|=]+", line))
    for size in range(min(len(words), _MOST_WORDS_A_DATE), 0, -1):
        head, tail = words[size - 1].end(), words[-size].start()
        splits = {False: (line[:head], line[head:]), True: (line[tail:], line[:tail])}
        for is_at_end, (text, rest) in splits.items():
            if at_end in (None, is_at_end) and (entry := entry_in_cell(text.strip(":"), where)):
                return entry._replace(
                    name=tidy(re.sub(r"^[ \t,;:|=#\-–—•*]+|(?<!\d)(?<!\d )[ \t,;:|=#\-–—•*]+$", "", rest))
                )
    return None


def settle(entries: Sequence[Entry]) -> HolidayList:
    if not entries:
        raise InputError("there are no dates in it. Give one to a line, with a year, like 2026-11-26.")
    for entry in entries:
        if not entry.first.choices or not entry.last.choices:
            raise InputError(f"{_named(entry)} is not a real date: check its day, its month and any weekday.")
    day_first = next((e for e in entries if not (e.first.month_first and e.last.month_first)), None)
    month_first = next((e for e in entries if not (e.first.day_first and e.last.day_first)), None)
    if day_first and month_first:
        raise InputError(
            f"{_named(day_first)} has the day first, but {_named(month_first)} has the month first. "
            "Write them all like 2026-11-26."
        )
    doubtful = next((e for e in entries if len(e.first.choices) > 1 or len(e.last.choices) > 1), None)
    if doubtful and not (day_first or month_first):
        raise InputError(
            f"{_named(doubtful)} could have the day or the month first, and no other date settles it. "
            "Write the dates like 2026-11-26."
        )
    names: dict[Day, str] = {}
    for entry in entries:
        first, last = (end.choices[-1 if month_first else 0] for end in (entry.first, entry.last))
        if first.year < FIRST_YEAR or last.year > LAST_YEAR:
            raise InputError(f"{_named(entry)} is outside the years {FIRST_YEAR} to {LAST_YEAR}.")
        if not 0 <= (last - first).days < _LONGEST_CLOSURE:
            raise InputError(f"{_named(entry)} must end after it starts, and within a year.")
        for day in range(day_of(first), day_of(last) + 1):
            names[day] = names.get(day) or entry.name
    return HolidayList(dict(sorted(names.items())))


def _named(entry: Entry) -> str:
    return f"{quoted(entry.text)} ({entry.where})" if entry.where else quoted(entry.text)
