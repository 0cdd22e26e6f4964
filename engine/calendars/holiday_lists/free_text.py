"""Reads the holiday entries in one table cell, or in one line of free text."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import pairwise

from dagwhen.engine.calendars.holiday_lists import limits
from dagwhen.engine.calendars.holiday_lists.date_search import DateSpan, find_dates, without_lead_in
from dagwhen.engine.calendars.holiday_lists.entries import HolidayEntry, ListContext, date_if_midnight, unambiguous_date
from dagwhen.engine.calendars.holiday_lists.vocabulary import DayStatus, status_of_name
from dagwhen.engine.errors import InputError
from dagwhen.engine.limits import FIRST_YEAR
from dagwhen.engine.text import listed, quoted, tidy

_SPREADSHEET_DAY_ZERO = date(1899, 12, 30)
_PUNCTUATION = " \t,;:|=#-–—•*.：，"
_BULLET = re.compile(r"^([-*•] +|\d{1,3}[.)] +(?=\d+[-/.]|\d+ [^\W\d]))")
_BETWEEN_DATES = re.compile(r"(?i)[,;&+、]? ?(and|und|et|y|e|en)?")
_INSTEAD = re.compile(r"(?i)\b(lieu|instead|substitut\w+|moved from|falls on|statt|observed for)\b")
_TRAILING_WORD = re.compile(r"(?i)^[ ,]*\(?(inclusive|incl\.?|inclus|einschließlich|まで|까지|года|[гr]\.)\)?(?!\w)")
_EXCLUSIVE = re.compile(r"(?i)^[ ,]*\(?(exclusive|excl\b\.?)\)?")
_DANGLING = re.compile(r"(?i)^ ?(to|thru|through|until|till|bis|~|\.\.|[-–—] ?(?=\d+[-/.]\d))( |$|(?=\d))")
_LASTS_LONGER = re.compile(
    r"(?i)\b(until|till|through|thru|bis( zum)?|jusqu'au|hasta( el)?) (the |\w{3,9} )?\d+"
    r"(?![\d:]|\.\d\d\b(?!\.)| ?([ap]\.?m|h|uhr))"
    r"|(\(|\bfor |\+ ?)[2-9] days\b|^/P\d"
)
_HOURS = re.compile(r"(?!0?0:00)\d\d?:\d\d-\d\d:\d\d")
_BROKEN_DATE = re.compile(r"\d\w*[-/.]\w+[-/.]\d+")
_HALF_A_DATE = re.compile(r"\d[-/.]\d\d?[-/.]$")  # Its year was parsed as the day of another date.
_MAX_PAIR_DAYS = 14


def entries_in_cell(cell: str, where: str, context: ListContext, *, serials: bool = False) -> list[HolidayEntry]:
    """The cell's entries, if it contains only dates and an optional comment in brackets."""
    if len(text := cell.strip('=*†‡"')) < limits.SHORTEST_DATE:
        return []
    if serials and re.fullmatch(r"[1-9][0-9]{4}(\.0+)?", text):
        day = unambiguous_date(_SPREADSHEET_DAY_ZERO + timedelta(days=int(text[:5])))
        return [HolidayEntry(where, text, day, day)]
    if len(text) > limits.LONGEST_DATES or not (found := find_dates(text)).spans or found.yearless:
        return []
    if (whole := found.spans[0]).end - whole.start == len(text):
        return [_entry(text, whole, where, context)]
    before, *between, after = _text_between_dates(text, found.spans)
    aside = re.fullmatch(r"[ .*†‡]*(?:\(([^()]*)\)|\[\w+\])?[ *]*", _TRAILING_WORD.sub("", after))
    if without_lead_in(before).strip() or not aside or not all(map(_is_list_separator, between)):
        return []
    return [_with_status(_entry(text, span, where, context), aside[1] or "", after) for span in found.spans]


def entries_in_line(line: str, where: str, context: ListContext, year: int | None = None) -> list[HolidayEntry]:
    """An entry for each date in the line, named by the words next to it. `where` is empty for typed dates."""
    limits.require_at_most(len(line), limits.LINE_LENGTH, "characters per line", where or quoted(line))
    line = _BULLET.sub("", line)
    found = find_dates(line, year)
    if not (spans := found.spans):
        return []
    place = f"{quoted(line)} ({where})" if where else quoted(line)
    is_commemoration = all(day.year < FIRST_YEAR for day in spans[-1].first.choices) and spans[-1].first.choices
    if len(spans) == 2 and (is_commemoration or _INSTEAD.search(line[spans[0].end : spans[1].start])):
        spans = spans[:1]
    elif _BROKEN_DATE.search(" ".join(_text_between_dates(line, spans))):
        raise _partly_read_error(place)
    before, *between, after = gaps = _text_between_dates(line, spans)
    if _DANGLING.match(after) and not re.match(r" to [^\W\d]+ [^\W\d]+$", after):
        raise InputError(f"{place} has a range whose end cannot be read. Write it like 2026-12-22 to 2026-12-24.")
    opening = re.search(r"(?<!\S)(\d\d?)\.? ([a-zß-ÿа-я]{1,8}|\W) $", before)  # As in "22 ± 24 Dec".
    is_cut = opening and any(0 < day.day - int(opening[1]) < _MAX_PAIR_DAYS for day in spans[0].first.choices)
    if is_cut or _HALF_A_DATE.search(before) or any(_may_end_a_range(line, each, spans[0]) for each in found.yearless):
        raise _partly_read_error(place)
    entries = [_entry(line, span, where, context) for span in spans]
    if all(_BETWEEN_DATES.fullmatch(gap.strip()) for gap in between):
        names = [_name(before, after)] * len(entries)
        if where and len(entries) == 2 and between[0].strip() in ("", ",", ";") and _are_complete_dates(entries):
            entries = interpret_date_pair(entries, bool(names[0]), context)
    elif all(gap.rstrip().endswith((",", ";")) for gap in between) and not _name(before, ""):
        names = [_name("", gap) for gap in gaps[1:]]
    else:
        raise _several_dates_error(entries)
    reject_longer_closure(entries[-1], after)
    return [_with_status(entry, name, after)._replace(name=name) for entry, name in zip(entries, names, strict=False)]


def reject_longer_closure(entry: HolidayEntry, words: str) -> None:
    """Raise if the words next to a single date say that the closure lasts longer."""
    if entry.first == entry.last and _LASTS_LONGER.search(words) and status_of_name(words).closes:
        place = f" ({entry.where})" if entry.where else ""
        raise InputError(
            f"{quoted(words.strip())}{place} describes more days than {quoted(entry.text)}. "
            "Write a range like 2026-12-22 to 2026-12-24."
        )


def _with_status(entry: HolidayEntry, words: str, after: str) -> HolidayEntry:
    status = status_of_name(words) if entry.status is DayStatus.LISTED else entry.status
    return entry._replace(status=status, ends_before_last=entry.ends_before_last or bool(_EXCLUSIVE.match(after)))


def interpret_date_pair(pair: list[HolidayEntry], is_named: bool, context: ListContext) -> list[HolidayEntry]:
    """Interpret two dates with no word between them. If they share a name and are close, they are a range."""
    first, last = pair
    apart = [(b - a).days for a, b in zip(first.first, last.last, strict=True) if a and b]
    if not apart or all(0 <= days <= 1 for days in apart):
        return pair
    if not is_named or not any(0 <= days <= _MAX_PAIR_DAYS for days in apart):
        raise _several_dates_error(pair)
    context.remarks.append("Two dates in a row were taken for the first and the last day of a closure.")
    return [first._replace(text=f"{first.text} to {last.text}", last=last.last)]


def _is_list_separator(gap: str) -> bool:
    return bool(gap.strip() and _BETWEEN_DATES.fullmatch(gap.strip()))


def _are_complete_dates(entries: list[HolidayEntry]) -> bool:
    return all(entry.first == entry.last and find_dates(entry.text).spans for entry in entries)


def _partly_read_error(place: str) -> InputError:
    return InputError(f"{place} has more of a date than could be read. Write each date in full.")


def _several_dates_error(entries: list[HolidayEntry]) -> InputError:
    return InputError(
        f"{entries[0].where or 'it'} has more than one date, {listed(quoted(entry.text) for entry in entries[:4])}. "
        "Join a range with 'to' and single days with 'and', or head the columns 'start' and 'end'."
    )


def _may_end_a_range(line: str, other: DateSpan, span: DateSpan) -> bool:
    """Whether a date with no year may be the other end of a range, and not just a name such as '4th of July'."""
    if _INSTEAD.search(line) or (other.start > span.end and not line[span.end : other.start].strip(" (")):
        return False
    ahead = 1 if other.start > span.start else -1
    return any(0 < ahead * (a - b).days % 365 < 45 for a in other.first.choices for b in span.first.choices)


def _text_between_dates(text: str, spans: tuple[DateSpan, ...]) -> list[str]:
    inner = (text[left.end : right.start] for left, right in pairwise(spans))
    return [text[: spans[0].start], *inner, text[spans[-1].end :]]


def _name(before: str, after: str) -> str:
    if before.endswith(("(", "[")) and after.startswith((")", "]")):
        before, after = before[:-1], after[1:]
    parts = (without_lead_in(before), _EXCLUSIVE.sub("", _TRAILING_WORD.sub("", after)))
    return tidy(" ".join(part.strip(_PUNCTUATION + '"') for part in parts))


def _entry(text: str, span: DateSpan, where: str, context: ListContext) -> HolidayEntry:
    entry = HolidayEntry(where, text[span.start : span.end].strip(), span.first, span.last)
    if _HOURS.fullmatch(span.clock) and "T" not in entry.text:
        return entry._replace(status=DayStatus.SHORT)
    if re.search(r"T00:00[:0Z]*/.*T00:00[:0Z]*$", entry.text):  # ISO 8601's interval ends at that instant.
        return entry._replace(ends_before_last=True)
    if span.clock and span.first == span.last:
        # Databases export local midnight in UTC, which east of Greenwich falls on the previous day.
        with suppress(ValueError):
            moment = datetime.fromisoformat(entry.text.upper().replace(" UTC", "Z"))
            if day := moment.hour and date_if_midnight(context.zone, moment):
                return entry._replace(first=unambiguous_date(day), last=unambiguous_date(day))
    return entry
