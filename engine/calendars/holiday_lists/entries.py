"""The entries of a holiday list: choosing those of one region, and turning them into closed and open days."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from types import MappingProxyType
from typing import NamedTuple

from dagwhen.engine.calendars.holiday_lists import limits
from dagwhen.engine.calendars.holiday_lists.vocabulary import DayStatus, mentions_short_day, normalised_words, status_of
from dagwhen.engine.errors import InputError
from dagwhen.engine.limits import FIRST_YEAR, LAST_YEAR
from dagwhen.engine.text import counted, listed, quoted
from dagwhen.engine.times.instants import Day, day_of, weekday_of
from dagwhen.engine.times.parse_dates import DateCandidates
from dagwhen.engine.times.zones import Zone

# From the largest area to the smallest, such as a country and its state. Empty means everywhere.
Region = tuple[str, ...]

_MAX_ROWS_LISTED = 3
_SATURDAY = 5


class HolidayEntry(NamedTuple):
    """One date or range of a list, before the order of day and month has been decided."""

    where: str  # Such as "line 3". Empty for typed dates.
    text: str
    first: DateCandidates
    last: DateCandidates  # The same as `first`, unless the closure lasts several days.
    name: str = ""
    status: DayStatus = DayStatus.LISTED
    regions: tuple[Region, ...] = ((),)
    ends_before_last: bool = False


class HolidayList(NamedTuple):
    names: dict[Day, str]
    remarks: tuple[str, ...] = ()  # Messages about anything that was skipped or assumed.
    open_days: Mapping[Day, str] = MappingProxyType({})  # Extra working days.


class ListContext(NamedTuple):
    """What every format's reader needs: the schedule's zone, and a list to which it adds messages."""

    zone: Zone
    remarks: list[str]


def unambiguous_date(day: date) -> DateCandidates:
    return DateCandidates(day, day)


def date_if_midnight(zone: Zone, moment: datetime) -> date | None:
    """The date in `zone` that starts at this moment, or None if the moment is not midnight there."""
    if not moment.tzinfo or not FIRST_YEAR <= moment.year <= LAST_YEAR:
        return None
    local = moment.astimezone(zone.tz)
    return local.date() if local.time() == time() else None


def build_list(entries: Sequence[HolidayEntry], remarks: list[str], *, of_open_days: bool = False) -> HolidayList:
    """Turn the entries of a whole list into closed and open days."""
    if not entries:
        raise InputError("there are no dates in it. Give one to a line, with a year, like 2026-11-26.")
    order = _day_month_order(entries)
    worked = {DayStatus.WORKED}
    if of_open_days:
        worked.add(DayStatus.OPEN)
        if not any(entry.status in worked for entry in entries):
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
        # "Open" on a weekday is the normal case, and must not reopen a day that an exchange closes.
        is_open_weekend = entry.status is DayStatus.OPEN and first == last and weekday_of(day_of(first)) >= _SATURDAY
        is_worked = entry.status in worked or is_open_weekend
        if not is_worked and (of_open_days or not entry.status.closes):
            skipped[(DayStatus.CLOSED if entry.status.closes else entry.status).value].append(entry)
            continue
        days = _days(entry, first, last)
        limits.require_at_most(total := total + len(days), limits.DAYS, "days")
        into = open_days if is_worked else names
        into.update({day: into.get(day) or entry.name for day in days})
        if entry.status is DayStatus.LISTED and not is_worked and mentions_short_day(entry.name):
            remarks.append(f"{_quote_name(entry)} was taken for a whole day's closure.")
    skip_messages = [_skip_message(reason, those) for reason, those in skipped.items()]
    if not names and not open_days:
        raise InputError(f"it has no {'open days' if of_open_days else 'closures'}. {' '.join(skip_messages)}")
    open_days = {day: name for day, name in sorted(open_days.items()) if day not in names}
    return HolidayList(dict(sorted(names.items())), (*dict.fromkeys(remarks), *skip_messages), open_days)


def _day_month_order(entries: Sequence[HolidayEntry]) -> int:
    """The index into each date's `choices`. One unambiguous date decides the order for the whole list."""
    for entry in entries:
        if not entry.first.choices or not entry.last.choices:
            raise InputError(
                f"{_quote_text(entry)} is not a real date or range: check its day, its month and any weekday."
            )
    day_first = next((e for e in entries if not (e.first.month_first and e.last.month_first)), None)
    month_first = next((e for e in entries if not (e.first.day_first and e.last.day_first)), None)
    if day_first and month_first:
        raise InputError(
            f"{_quote_text(day_first)} has the day first, but {_quote_text(month_first)} has the month first. "
            "Write them all like 2026-11-26."
        )
    doubtful = next((e for e in entries if len(e.first.choices) > 1 or len(e.last.choices) > 1), None)
    if doubtful and not (day_first or month_first):
        raise InputError(
            f"{_quote_text(doubtful)} could have the day or the month first, and no other date settles it. "
            "Write the dates like 2026-11-26."
        )
    return -1 if month_first else 0


def _days(entry: HolidayEntry, first: date, last: date) -> range:
    if entry.ends_before_last and last > first:
        last -= timedelta(days=1)
    if last.year > LAST_YEAR:
        raise InputError(f"{_quote_text(entry)} is outside the years {FIRST_YEAR} to {LAST_YEAR}.")
    if not 0 <= (last - first).days < limits.LONGEST_CLOSURE:
        raise InputError(f"{_quote_text(entry)} must end after it starts, and within a year.")
    return range(day_of(max(first, date(FIRST_YEAR, 1, 1))), day_of(last) + 1)


def _skip_message(reason: str, entries: list[HolidayEntry]) -> str:
    places = list(dict.fromkeys(map(_quote_name, entries)))
    shown, others = places[:_MAX_ROWS_LISTED], len(places) - _MAX_ROWS_LISTED
    which = listed([*shown, f"{others:,} more"] if others > 0 else shown)
    return f"Skipped {counted(len(places), 'row')} as {reason}: {which}."


def _quote_name(entry: HolidayEntry) -> str:
    return _quote_text(entry._replace(text=entry.name or entry.text))


def _quote_text(entry: HolidayEntry) -> str:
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
_MAX_CHOICES = 30


@lru_cache(maxsize=1024)
def regions_in(cell: str) -> tuple[Region, ...]:
    """The regions that one cell names. `BY, BW` names two."""
    if _EVERYWHERE.fullmatch(normalised_words(cell)):
        return ((),)
    return tuple((name.strip(),) for name in re.split(r"[,;|/]", cell)[:100] if name.strip())


def apply_heading(heading: str, entries: Iterable[HolidayEntry]) -> list[HolidayEntry]:
    """Apply a heading, a sheet's name or a JSON key to its entries. It may give their status or their region."""
    status = status_of(heading)
    if status and not status.closes:
        return [entry._replace(status=status) if entry.status is DayStatus.LISTED else entry for entry in entries]
    if status or _EVERYWHERE.fullmatch(_NO_PLACE.sub("", normalised_words(heading)).strip()):
        return list(entries)
    name = re.sub(r"[-_ ]*\b(19|20|21)\d\d\b[-_ ]*", "", heading)
    return [entry._replace(regions=tuple((name, *each) for each in entry.regions)) for entry in entries]


def filter_by_region(entries: list[HolidayEntry], chosen: str, file: str) -> list[HolidayEntry]:
    """Keep the entries of the chosen region and of the areas that contain it.

    If no region is chosen, all the entries must be for the same regions.
    """
    region_sets = {entry.regions for entry in entries if entry.status.closes or entry.status is DayStatus.WORKED}
    if not chosen and len({frozenset(map(_key, regions)) for regions in region_sets}) < 2:
        return entries
    known = {_key(region): region for entry in entries for region in entry.regions}
    shared = next((at for at, level in enumerate(zip(*known, strict=False)) if len(set(level)) > 1), None)
    shared = max(min(map(len, known), default=0) - 1, 0) if shared is None else shared
    choices = sorted("/".join(region[shared:]) for region in known.values() if region)
    wanted = normalised_words(chosen)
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
    if len(choices) > _MAX_CHOICES:
        choices[_MAX_CHOICES:] = [f"{len(choices) - _MAX_CHOICES:,} more"]
    fault = f"{quoted(chosen)} is not one of its regions" if chosen else "it lists several regions"
    raise InputError(f"{fault}. Pick {listed(choices, 'or')}, like {example}.")


@lru_cache(maxsize=1024)
def _key(region: Region) -> Region:
    return tuple(map(normalised_words, region))
