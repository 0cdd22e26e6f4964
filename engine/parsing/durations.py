"""Lengths of time: 90m, 1d12h, 1 day, 1mo, P1D."""

import re

from dagwhen.engine.errors import InputError
from dagwhen.engine.text import quoted, tidy
from dagwhen.engine.times.instants import DAY, HOUR, MINUTE, SECOND, WEEK
from dagwhen.engine.times.periods import Period

_LONGEST = 100 * 372 * DAY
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
_CLOCK = re.compile(r"(\d{1,6}):([0-5]\d):([0-5]\d)$", re.ASCII)


def parse_duration(typed: str) -> Period:
    text = tidy(typed)
    if re.fullmatch(r"\d+ ?M", text):
        raise InputError(f"{quoted(typed)} could be minutes or months. Write {text[:-1]}m or {text[:-1]}mo.")
    period = _iso(text.upper()) if text[:1] in ("p", "P") else _spelt(text.lower())
    if period is None:
        raise InputError(f"{quoted(typed)} is not a length of time. Write it like 90m, 6h, 1d or 1mo.")
    if period.elapsed % SECOND:
        raise InputError(f"{quoted(typed)} is not a whole number of seconds.")
    if period.roughly > _LONGEST:
        raise InputError(f"{quoted(typed)} is too long: the limit is 100 years.")
    return period


def _iso(text: str) -> Period | None:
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


def _spelt(text: str) -> Period | None:
    text = "0s" if text == "0" else _CLOCK.sub(r"\1h\2m\3s", text)  # How Python prints a timedelta.
    parts = _PART.findall(text)
    if not parts or _PART.sub("", text) or any(unit not in _UNITS for _, unit in parts):
        return None
    elapsed = sum(_millionths(amount) * _UNITS[unit].elapsed for amount, unit in parts)
    months = sum(_millionths(amount) * _UNITS[unit].months for amount, unit in parts)
    return None if months % 10**6 else Period(elapsed // 10**6, months // 10**6)


def _millionths(amount: str) -> int:
    whole, _, fraction = amount.partition(".")
    return int(whole + fraction.ljust(6, "0"))
