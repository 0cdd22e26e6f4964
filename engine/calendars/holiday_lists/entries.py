"""The entries of a holiday list: choosing those of one region, and turning them into closed and open days."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from types import MappingProxyType
from typing import NamedTuple

from dagwhen.engine.calendars.holiday_lists import limits
from dagwhen.engine.calendars.holiday_lists.vocabulary import DayStatus, hints_short, meaning_of, plain
from dagwhen.engine.errors import InputError
from dagwhen.engine.limits import FIRST_YEAR, LAST_YEAR
from dagwhen.engine.text import counted, listed, quoted
from dagwhen.engine.times.instants import Day, day_of, weekday_of
from dagwhen.engine.times.parse_dates import DateCandidates
from dagwhen.engine.times.zones import Zone

Region = tuple[str, ...]  # From the widest in, such as a country and its state. Empty for everywhere.

_NAMED_IN_A_REMARK = 3
_SATURDAY = 5


class HolidayEntry(NamedTuple):
    where: str  # Such as "line 3". Empty for typed dates.
    text: str
    first: DateCandidates
    last: DateCandidates  # The same as `first`, unless the closure lasts some days.
    name: str = ""
    meaning: DayStatus = DayStatus.LISTED
    regions: tuple[Region, ...] = ((),)
    ends_before_last: bool = False


class HolidayList(NamedTuple):
    names: dict[Day, str]
    remarks: tuple[str, ...] = ()  # On anything that was passed over.
    open_days: Mapping[Day, str] = MappingProxyType({})  # Days that are worked all the same.


class ListContext(NamedTuple):
    """What the reader of a format is given beside the file."""

    zone: Zone
    remarks: list[str]


def on(day: date) -> DateCandidates:
    return DateCandidates(day, day)


def midnight_in(zone: Zone, moment: datetime) -> date | None:
    """The zone's day that starts at that moment, if one does."""
    if not moment.tzinfo or not FIRST_YEAR <= moment.year <= LAST_YEAR:
        return None
    local = moment.astimezone(zone.tz)
    return local.date() if local.time() == time() else None


def settle(entries: Sequence[HolidayEntry], remarks: list[str], *, of_open_days: bool = False) -> HolidayList:
    if not entries:
        raise InputError("there are no dates in it. Give one to a line, with a year, like 2026-11-26.")
    order = _order(entries)
    worked = {DayStatus.WORKED}
    if of_open_days:
        worked.add(DayStatus.OPEN)
        if not any(entry.meaning in worked for entry in entries):
            worked.add(DayStatus.LISTED)
    names: dict[Day, str] = {}
    open_days: dict[Day, str] = {}
    skipped: dict[str, list[HolidayEntry]] = defaultdict(list)
    total = 0
    for entry in entries:
        first, last = entry.first.choices[order], entry.last.choices[order]
        if last.year < FIRST_YEAR and first <= last:
            skipped[f"a date before {FIRST_YEAR}"].append(entry)
            continue
        # On a weekday "open" is no news, and must not reopen a day that a market closes.
        is_open_weekend = entry.meaning is DayStatus.OPEN and first == last and weekday_of(day_of(first)) >= _SATURDAY
        is_worked = entry.meaning in worked or is_open_weekend
        if not is_worked and (of_open_days or not entry.meaning.closes):
            skipped[(DayStatus.CLOSED if entry.meaning.closes else entry.meaning).value].append(entry)
            continue
        days = _days(entry, first, last)
        limits.within(total := total + len(days), limits.DAYS, "days")
        into = open_days if is_worked else names
        into.update({day: into.get(day) or entry.name for day in days})
        if entry.meaning is DayStatus.LISTED and not is_worked and hints_short(entry.name):
            remarks.append(f"{_placed(entry)} was taken for a whole day's closure.")
    told = [_skipping(reason, those) for reason, those in skipped.items()]
    if not names and not open_days:
        raise InputError(f"it has no {'open days' if of_open_days else 'closures'}. {' '.join(told)}")
    open_days = {day: name for day, name in sorted(open_days.items()) if day not in names}
    return HolidayList(dict(sorted(names.items())), (*dict.fromkeys(remarks), *told), open_days)


def _order(entries: Sequence[HolidayEntry]) -> int:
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


def _days(entry: HolidayEntry, first: date, last: date) -> range:
    if entry.ends_before_last and last > first:
        last -= timedelta(days=1)
    if last.year > LAST_YEAR:
        raise InputError(f"{_named(entry)} is outside the years {FIRST_YEAR} to {LAST_YEAR}.")
    if not 0 <= (last - first).days < limits.LONGEST_CLOSURE:
        raise InputError(f"{_named(entry)} must end after it starts, and within a year.")
    return range(day_of(max(first, date(FIRST_YEAR, 1, 1))), day_of(last) + 1)


def _skipping(reason: str, entries: list[HolidayEntry]) -> str:
    places = list(dict.fromkeys(map(_placed, entries)))
    shown, others = places[:_NAMED_IN_A_REMARK], len(places) - _NAMED_IN_A_REMARK
    which = listed([*shown, f"{others:,} more"] if others > 0 else shown)
    return f"Skipped {counted(len(places), 'row')} as {reason}: {which}."


def _placed(entry: HolidayEntry) -> str:
    return _named(entry._replace(text=entry.name or entry.text))


def _named(entry: HolidayEntry) -> str:
    return f"{quoted(entry.text)} ({entry.where})" if entry.where else quoted(entry.text)


_EVERYWHERE = re.compile(
    r"|all( \w+)?|any|both|common|global|national|nationwide|federal|everywhere|alle|bundesweit|tou(te)?s|tod[oa]s"
    r"|nacional|全国"
)
_NO_PLACE = re.compile(
    r"\b(\d+|(sheet|tabelle|feuil|hoja|foglio|blad|planilha|лист|fy|q|h)\d*|(public|bank|market) holidays?|holidays?"
    r"|closures?|closed|dates?|days?|events?|items?|data|results?|response|values?|list|calendars?|years?|entries"
    r"|records|rows|feiertage|(christmas|summer|winter) \w+)\b"
)
_COMMON = "common"
_MOST_CHOICES = 30


@lru_cache(maxsize=1024)
def regions_in(cell: str) -> tuple[Region, ...]:
    """The regions that one cell names, as `BY, BW` names two."""
    if _EVERYWHERE.fullmatch(plain(cell)):
        return ((),)
    return tuple((name.strip(),) for name in re.split(r"[,;|/]", cell)[:100] if name.strip())


def under_heading(heading: str, entries: Iterable[HolidayEntry]) -> list[HolidayEntry]:
    """A sheet's name or a JSON key says what its days are, or where, or nothing."""
    meaning = meaning_of(heading)
    if meaning and not meaning.closes:
        return [entry._replace(meaning=meaning) if entry.meaning is DayStatus.LISTED else entry for entry in entries]
    if meaning or _EVERYWHERE.fullmatch(_NO_PLACE.sub("", plain(heading)).strip()):
        return list(entries)
    name = re.sub(r"[-_ ]*\b(19|20|21)\d\d\b[-_ ]*", "", heading)
    return [entry._replace(regions=tuple((name, *each) for each in entry.regions)) for entry in entries]


def in_region(entries: list[HolidayEntry], chosen: str, file: str) -> list[HolidayEntry]:
    """The region's own entries and those of all that holds it. With none chosen, there must be only one."""
    counting = {entry.regions for entry in entries if entry.meaning.closes or entry.meaning is DayStatus.WORKED}
    if not chosen and len({frozenset(map(_key, regions)) for regions in counting}) < 2:
        return entries
    known = {_key(region): region for entry in entries for region in entry.regions}
    shared = next((at for at, level in enumerate(zip(*known, strict=False)) if len(set(level)) > 1), None)
    shared = max(min(map(len, known), default=0) - 1, 0) if shared is None else shared
    choices = sorted("/".join(region[shared:]) for region in known.values() if region)
    wanted = plain(chosen)
    paths = {key[:size] for key in known for size in range(1, len(key) + 1)}
    matches = [path for path in paths if any(" ".join(path[at:]) == wanted for at in range(len(path)))]
    if wanted == _COMMON and () in known and not matches:
        matches = [()]
    if len(matches) == 1 and matches[0] in known:
        (path,) = matches
        return [e for e in entries if any(_key(region) == path[: len(region)] for region in e.regions)]
    if not choices:
        raise InputError(f"it has no regions, so {quoted(chosen)} cannot be picked.")
    example = f"{file}:{choices[0]}"
    choices += [f"{_COMMON} (only the days of every region)"] * (() in known)
    if len(choices) > _MOST_CHOICES:
        choices[_MOST_CHOICES:] = [f"{len(choices) - _MOST_CHOICES:,} more"]
    fault = f"{quoted(chosen)} is not one of its regions" if chosen else "it lists several regions"
    raise InputError(f"{fault}. Pick {listed(choices, 'or')}, like {example}.")


@lru_cache(maxsize=1024)
def _key(region: Region) -> Region:
    return tuple(map(plain, region))
