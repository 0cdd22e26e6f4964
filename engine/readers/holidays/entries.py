"""The entries of a list, and what they come to once the whole list is known."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from types import MappingProxyType
from typing import NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.limits import FIRST_YEAR, LAST_YEAR
from dagwhen.engine.parsing.dates import Readings
from dagwhen.engine.readers.holidays import bounds
from dagwhen.engine.readers.holidays.words import Meaning, hints_short
from dagwhen.engine.text import counted, listed, quoted
from dagwhen.engine.times.instants import Day, day_of, weekday_of
from dagwhen.engine.times.zones import Zone

Region = tuple[str, ...]  # From the widest in, such as a country and its state. Empty for everywhere.

_NAMED_IN_A_REMARK = 3
_SATURDAY = 5


class Entry(NamedTuple):
    where: str  # Such as "line 3". Empty for typed dates.
    text: str
    first: Readings
    last: Readings  # The same as `first`, unless the closure lasts some days.
    name: str = ""
    meaning: Meaning = Meaning.LISTED
    regions: tuple[Region, ...] = ((),)
    ends_before_last: bool = False


class HolidayList(NamedTuple):
    names: dict[Day, str]
    remarks: tuple[str, ...] = ()  # On anything that was passed over.
    open_days: Mapping[Day, str] = MappingProxyType({})  # Days that are worked all the same.


class Context(NamedTuple):
    """What the reader of a format is given beside the file."""

    zone: Zone
    remarks: list[str]


def on(day: date) -> Readings:
    return Readings(day, day)


def midnight_in(zone: Zone, moment: datetime) -> date | None:
    """The zone's day that starts at that moment, if one does."""
    if not moment.tzinfo or not FIRST_YEAR <= moment.year <= LAST_YEAR:
        return None
    local = moment.astimezone(zone.tz)
    return local.date() if local.time() == time() else None


def settle(entries: Sequence[Entry], remarks: list[str], *, of_open_days: bool = False) -> HolidayList:
    if not entries:
        raise InputError("there are no dates in it. Give one to a line, with a year, like 2026-11-26.")
    order = _order(entries)
    worked = {Meaning.WORKED}
    if of_open_days:
        worked.add(Meaning.OPEN)
        if not any(entry.meaning in worked for entry in entries):
            worked.add(Meaning.LISTED)
    names: dict[Day, str] = {}
    open_days: dict[Day, str] = {}
    skipped: dict[str, list[Entry]] = defaultdict(list)
    total = 0
    for entry in entries:
        first, last = entry.first.choices[order], entry.last.choices[order]
        if last.year < FIRST_YEAR and first <= last:
            skipped[f"a date before {FIRST_YEAR}"].append(entry)
            continue
        # On a weekday "open" is no news, and must not reopen a day that a market closes.
        is_open_weekend = entry.meaning is Meaning.OPEN and first == last and weekday_of(day_of(first)) >= _SATURDAY
        is_worked = entry.meaning in worked or is_open_weekend
        if not is_worked and (of_open_days or not entry.meaning.closes):
            skipped[(Meaning.CLOSED if entry.meaning.closes else entry.meaning).value].append(entry)
            continue
        days = _days(entry, first, last)
        bounds.within(total := total + len(days), bounds.DAYS, "days")
        into = open_days if is_worked else names
        into.update({day: into.get(day) or entry.name for day in days})
        if entry.meaning is Meaning.LISTED and not is_worked and hints_short(entry.name):
            remarks.append(f"{_placed(entry)} was taken for a whole day's closure.")
    told = [_skipping(reason, those) for reason, those in skipped.items()]
    if not names and not open_days:
        raise InputError(f"it has no {'open days' if of_open_days else 'closures'}. {' '.join(told)}")
    open_days = {day: name for day, name in sorted(open_days.items()) if day not in names}
    return HolidayList(dict(sorted(names.items())), (*dict.fromkeys(remarks), *told), open_days)


def _order(entries: Sequence[Entry]) -> int:
    """Which of a date's choices to take: one date that can be read only one way settles them all."""
    for entry in entries:
        if not entry.first.choices or not entry.last.choices:
            raise InputError(f"{_named(entry)} is not a real date or range: check its day, its month and any weekday.")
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
    return -1 if month_first else 0


def _days(entry: Entry, first: date, last: date) -> range:
    if entry.ends_before_last and last > first:
        last -= timedelta(days=1)
    if last.year > LAST_YEAR:
        raise InputError(f"{_named(entry)} is outside the years {FIRST_YEAR} to {LAST_YEAR}.")
    if not 0 <= (last - first).days < bounds.LONGEST_CLOSURE:
        raise InputError(f"{_named(entry)} must end after it starts, and within a year.")
    return range(day_of(max(first, date(FIRST_YEAR, 1, 1))), day_of(last) + 1)


def _skipping(reason: str, entries: list[Entry]) -> str:
    places = list(dict.fromkeys(map(_placed, entries)))
    shown, others = places[:_NAMED_IN_A_REMARK], len(places) - _NAMED_IN_A_REMARK
    which = listed([*shown, f"{others:,} more"] if others > 0 else shown)
    return f"Skipped {counted(len(places), 'row')} as {reason}: {which}."


def _placed(entry: Entry) -> str:
    return _named(entry._replace(text=entry.name or entry.text))


def _named(entry: Entry) -> str:
    return f"{quoted(entry.text)} ({entry.where})" if entry.where else quoted(entry.text)
