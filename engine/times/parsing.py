"""Parses durations (90m, 1d12h, P1D) and instants (ISO 8601, everyday forms, epoch numbers, run ids, +2h)."""

import re
from contextlib import suppress
from datetime import datetime, time

from dagwhen.engine.errors import InputError
from dagwhen.engine.limits import FIRST_YEAR, LAST_YEAR
from dagwhen.engine.text import listed, quoted, tidy
from dagwhen.engine.times.formatting import format_day, format_time, iso_day, iso_in
from dagwhen.engine.times.instants import (
    DAY,
    EPOCH,
    HORIZON,
    HOUR,
    MINUTE,
    SECOND,
    WEEK,
    Day,
    Instant,
    WallTime,
    date_of,
    day_of,
    from_datetime,
    weekday_of,
)
from dagwhen.engine.times.parse_dates import month_named, read_date, weekday_named
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.zone_names import OFFSET, offset_zone, parse_zone
from dagwhen.engine.times.zones import UTC, Zone

_MAX_DURATION = 100 * 372 * DAY
_UNITS = {
    unit: period
    for units, period in {
        "s sec secs second seconds": Period(SECOND),
        "m min mins minute minutes": Period(MINUTE),
        "h hr hrs hour hours": Period(HOUR),
        "d day days": Period(DAY),
        "w wk wks week weeks": Period(WEEK),
        "mo mos mon month months": Period(months=1),
        "y yr yrs year years": Period(months=12),
    }.items()
    for unit in units.split()
}
_PART = re.compile(r"(\d{1,12}(?:\.\d{1,6})?) ?([a-z]+),? ?(?:and )?", re.ASCII)
_TIMEDELTA_TEXT = re.compile(r"(\d{1,6}):([0-5]\d):([0-5]\d)$", re.ASCII)


def parse_duration(typed: str) -> Period:
    text = tidy(typed)
    if re.fullmatch(r"\d+ ?M", text):
        raise InputError(f"{quoted(typed)} could be minutes or months. Write {text[:-1]}m or {text[:-1]}mo.")
    period = _parse_iso_duration(text.upper()) if text[:1] in ("p", "P") else _parse_duration_words(text.lower())
    if period is None:
        raise InputError(f"{quoted(typed)} is not a length of time. Write it like 90m, 6h, 1d or 1mo.")
    if period.elapsed % SECOND:
        raise InputError(f"{quoted(typed)} is not a whole number of seconds.")
    if period.max_length > _MAX_DURATION:
        raise InputError(f"{quoted(typed)} is too long: the limit is 100 years.")
    return period


def _parse_iso_duration(text: str) -> Period | None:
    # pendulum reads a fraction of a day or a week wrongly, and overflows on long numbers.
    if not re.fullmatch(r"P(?=.*\d)(\d{1,6}[YMWD])*(T(\d{1,9}[HMS])+)?", text, re.ASCII):
        return None
    import pendulum

    try:
        parsed = pendulum.parse(text)
    except (ValueError, OverflowError):
        return None
    if not isinstance(parsed, pendulum.Duration):
        return None
    days = parsed.weeks * 7 + parsed.remaining_days
    return Period(days * DAY + parsed.seconds * SECOND, parsed.years * 12 + parsed.months)


def _parse_duration_words(text: str) -> Period | None:
    text = "0s" if text == "0" else _TIMEDELTA_TEXT.sub(r"\1h\2m\3s", text)  # How Python prints a timedelta.
    parts = _PART.findall(text)
    if not parts or _PART.sub("", text) or any(unit not in _UNITS for _, unit in parts):
        return None
    elapsed = sum(_millionths(amount) * _UNITS[unit].elapsed for amount, unit in parts)
    months = sum(_millionths(amount) * _UNITS[unit].months for amount, unit in parts)
    return None if months % 10**6 else Period(elapsed // 10**6, months // 10**6)


def _millionths(amount: str) -> int:
    whole, _, fraction = amount.partition(".")
    return int(whole + fraction.ljust(6, "0"))


_ISO_INSTANT = r"(?a)\d{4}-\d\d-\d\dT(?!24)\d\d:\d\d(?::\d\d)?(?:Z|[+-](?:0\d|1[0-3]):[0-5]\d)"
_RUN_ID = r"(?ai)[a-z_]+__(\d{4}-.*?)(?:__.*|_[a-z0-9]{8})?"
_SHIFT = r"(?ai)(?P<base>|.*[a-z]|.* )(?P<sign>[+-]) ?(?P<length>\d[\d.]* ?[smhdwy][a-z\d ]*)"
_SHIFT_IN_WORDS = r"(?ai)in (?P<ahead>\d.*)|(?P<back>\d.*) ago"
_EPOCH = r"(?ai)@?(?:(?P<seconds>\d{9,10})(?:\.(?P<part>\d{1,9}))?|(?P<millis>\d{13}))"
_CLOCK = (
    r"(?ai)(?<![\d:])(?P<clock>\d{1,2}(?::\d\d(?::\d\d(?:[.,]\d{1,9})?)?|(?:\.\d\d)?(?= ?[ap]\.?m))|noon|midnight)"
    r"(?![\d:])(?: ?(?P<half>[ap])\.?m\b\.?)?"
)
_COMPACT_CLOCK = r"(?ai)(?<=\d)t(\d\d)(\d\d)?(\d\d)?(?![\d:])"
_OFFSET = rf"(?ai)(?:(?<=⏰) ?|\b(?:utc|gmt) ?){OFFSET}(?![-/.\d])"
_WORD = r"(?ai)(?<![^\s(\[⏰])[a-z]+(?:/[\w+/-]+|[a-z_]*(?![^\s)\],]))"
_NEARBY_DAYS = {"": 0, "today": 0, "tomorrow": 1, "yesterday": -1}
_PLAIN_WORDS = {*_NEARBY_DAYS, "next", "last", "this", "at", "on", "of", "the", "de"}
_MAX_TEXT_LENGTH = 200
_EXAMPLES = "Write it like 2026-11-28 10:00, 28 Nov 2026 10am UTC, tomorrow 10:00 or +2h."


def parse_instant(typed: str, zone: Zone, now: Instant, *, whole_day: bool = False) -> Instant:
    """Parse an instant. Text with no zone is in `zone`.

    A date without a time means the start of that day, or its last instant if `whole_day` is set.
    """
    text = tidy(typed).replace("−", "-")
    try:
        if not 0 < len(text) <= _MAX_TEXT_LENGTH or "⏰" in text:
            raise _ParseError(f"is not a date or time. {_EXAMPLES}")
        instant = _parse_instant(text, zone, now, whole_day)
        if not EPOCH - DAY < instant < HORIZON + DAY:
            raise _outside_limits()
    except _ParseError as error:
        raise InputError(f"{quoted(typed.strip())} {error}") from None
    return instant


def parse_instants(typed: str, zone: Zone, now: Instant) -> list[Instant]:
    return [parse_instant(item, zone, now) for item in split_dates(typed)]


def check_span_order(since: Instant, until: Instant, zone: Zone) -> None:
    if until < since:
        raise InputError(f"The span ends at {iso_in(until, zone)}, before it starts at {iso_in(since, zone)}.")


def split_dates(typed: str) -> list[str]:
    """Split at commas or semicolons, but not at the commas in 'Sat, Nov 28, 2026, 10am'."""
    items: list[str] = []
    for piece in filter(None, map(str.strip, map(tidy, re.split("[;\n]" if ";" in typed else "[,\n]", typed)))):
        continues = re.match(r"\d{4}(?![-/.\d])", piece) or re.fullmatch(_CLOCK, piece)
        if items and ";" not in typed and (continues or weekday_named(items[-1]) is not None):
            items[-1] += f", {piece}"
        else:
            items.append(piece)
    return items


def parse_time_of_day(typed: str) -> int:
    text = tidy(typed)
    text = re.sub(r"^(\d\d?)(?:[.h]?(\d\d))?h?$", lambda found: f"{found[1]}:{found[2] or '00'}", text)
    try:
        if found := re.fullmatch(_CLOCK, text):
            return _time_of_day(found)
    except _ParseError as error:
        raise InputError(f"{quoted(typed)} {error}") from None
    raise InputError(f"{quoted(typed)} is not a time of day. Write it like 18:00 or 6pm.")


class _ParseError(Exception):
    """Its message completes a sentence that starts with the quoted text."""


def _outside_limits() -> _ParseError:
    return _ParseError(f"is outside the years that dagwhen covers, {FIRST_YEAR} to {LAST_YEAR}.")


def _parse_instant(text: str, zone: Zone, now: Instant, whole_day: bool) -> Instant:
    if text == "today":
        return _start_or_end_of_day(zone.day(now), zone, whole_day)
    if (exact := _parse_iso_instant(text)) is not None:
        return exact
    if run_id := re.fullmatch(_RUN_ID, text):
        text = run_id[1]
    if in_words := re.fullmatch(_SHIFT_IN_WORDS, text):
        text = f"+{in_words['ahead']}" if in_words["ahead"] else f"-{in_words['back']}"
    if (shift := re.fullmatch(_SHIFT, text)) and not month_named(re.sub(r"[\d. ]", "", shift["length"])):
        base = _parse_instant(shift["base"].strip() or "now", zone, now, whole_day=False)
        length = parse_duration(shift["length"])
        if not EPOCH <= base < HORIZON:
            raise _outside_limits()
        return length.after(base) if shift["sign"] == "+" else length.before(base)
    if text.lower() == "now":
        return now
    if epoch := re.fullmatch(_EPOCH, text):
        if epoch["millis"]:
            return int(epoch["millis"]) * 1000
        return int(epoch["seconds"]) * SECOND + int((epoch["part"] or "").ljust(6, "0")[:6])

    text = re.sub(r"^(\d{8})(\d{4}|\d{6})$", r"\1T\2", text)
    text = re.sub(_COMPACT_CLOCK, lambda found: " " + ":".join(part or "00" for part in found.groups()), text)
    text = re.sub(r"(?<=\d)[tT_](?=\d)|(?<=^\d{8})-(?=\d\d:)", " ", text)
    clock = re.search(_CLOCK, text)
    # A clock symbol marks where the time was, because an offset is recognised only after a time.
    text, zone, abbreviation, named = _extract_zone(re.sub(_CLOCK, "⏰", text, count=1), zone)
    day = _parse_day(re.sub(r"⏰|\b(at|on)\b|[()\[\]]", " ", text.lower()).strip(" ,"), zone.day(now), bool(clock))
    if not FIRST_YEAR <= date_of(day).year <= LAST_YEAR:
        raise _outside_limits()
    if clock or abbreviation:
        instant = _resolve_wall_time(day * DAY + (_time_of_day(clock) if clock else 0), zone, abbreviation)
        if named and named.offset(instant) != zone.offset(instant):
            raise _ParseError(f"has an offset that {named.name} does not have then. Give one or the other.")
        return instant
    return _start_or_end_of_day(day, zone, whole_day)


def _parse_iso_instant(text: str) -> Instant | None:
    """Parse strict ISO 8601, the form in which DAG files' dates arrive. None for any other text."""
    if re.fullmatch(_ISO_INSTANT, text):
        with suppress(ValueError):
            if FIRST_YEAR <= (moment := datetime.fromisoformat(text)).year <= LAST_YEAR:
                return from_datetime(moment)
    return None


def _start_or_end_of_day(day: Day, zone: Zone, whole_day: bool) -> Instant:
    return zone.day_start(day + 1) - 1 if whole_day else zone.day_start(day)


def _extract_zone(text: str, zone: Zone) -> tuple[str, Zone, str, Zone | None]:
    """Remove the zone from the text.

    Returns the remaining text, the zone, and an abbreviation or a second zone that must still be checked against it.
    """
    offset = re.search(_OFFSET, text) if "/gmt" not in text.lower() else None
    text = re.sub(_OFFSET, " ", text, count=1) if offset else text
    named = [
        word
        for word in re.findall(_WORD, text)
        if word.lower() not in _PLAIN_WORDS and weekday_named(word) is None
        if word == "UTC" or not month_named(word.partition("/")[0])
    ]
    if len(named) > 1 or (named and "⏰" not in text and not re.search(r"(?ai)\d|day|tomorrow", text)):
        raise _ParseError(f"is not a date or time. {_EXAMPLES}")
    word = named[0] if named else ""
    text = re.sub(rf"(?<![a-zA-Z]){re.escape(word)}(?![a-zA-Z])", " ", text) if word else text
    if offset:
        return text, offset_zone(offset), "", parse_zone(word) if len(word) > 4 else None
    if word.lower() in ("utc", "gmt", "z"):
        return text, UTC, "", None
    return (text, parse_zone(word), "", None) if len(word) > 4 else (text, zone, word.upper(), None)


def _parse_day(text: str, today: Day, has_clock: bool) -> Day:
    if text in _NEARBY_DAYS and (text or has_clock):
        return today + _NEARBY_DAYS[text]
    which, _, name = " ".join(text.split()).rpartition(" ")
    if which in ("", "this", "next", "last") and (weekday := weekday_named(name)) is not None:
        ahead = (weekday - weekday_of(today)) % 7
        return today + {"next": ahead or 7, "last": ahead - 7}.get(which, ahead)
    candidates = read_date(text, date_of(today))
    if candidates is None:
        raise _ParseError(f"is not a date or time. {_EXAMPLES}")
    if not candidates.choices:
        raise _ParseError("is not a real date: check its day, its month and any weekday.")
    if len(candidates.choices) > 1:
        day_first, month_first = (day_of(choice) for choice in candidates.choices)
        raise _ParseError(
            f"could be {format_day(day_first)} (day first) or {format_day(month_first)} (month first). "
            f"Write {iso_day(day_first)} or {iso_day(month_first)}."
        )
    return day_of(candidates.choices[0])


def _time_of_day(found: re.Match[str]) -> int:
    clock = {"noon": "12", "midnight": "0"}.get(found["clock"].lower(), found["clock"])
    hour, _, rest = re.sub(r"^(\d+)\.", r"\1:", clock).partition(":")
    if found["half"]:
        if not 1 <= int(hour) <= 12:
            raise _ParseError("has am or pm with an hour that is not 1 to 12.")
        hour = str(int(hour) % 12 + 12 * (found["half"].lower() == "p"))
    try:
        parsed = time.fromisoformat(f"{hour:0>2}:{rest or '00'}")
    except ValueError:
        raise _ParseError("has a time of day that is not between 00:00 and 23:59:59.") from None
    return parsed.hour * HOUR + parsed.minute * MINUTE + parsed.second * SECOND + parsed.microsecond


def _resolve_wall_time(wall: WallTime, zone: Zone, abbreviation: str) -> Instant:
    first, second = zone.candidate_instants(wall)
    if first > second:
        raise _ParseError(
            f"does not exist in {zone.name}: the clocks skip {format_time(wall)} that day. "
            f"Write {iso_in(second, zone)} or {iso_in(first, zone)}."
        )
    choices = {zone.local(instant).tzname(): instant for instant in (first, second)}
    if abbreviation:
        if abbreviation not in choices:
            raise _ParseError(
                f"has {abbreviation}, but the time in {zone.name} then is {listed(choices, 'or')}. "
                "For another zone, give its name or offset, as in Europe/London or +01:00."
            )
        if len(choices) > 1:
            return choices[abbreviation]
    if first < second:
        raise _ParseError(
            f"happens twice in {zone.name}, because the clocks go back. "
            f"Write {iso_in(first, zone)} or {iso_in(second, zone)}."
        )
    return first
