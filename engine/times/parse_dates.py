"""Parses calendar dates. Where the order of day and month is ambiguous, it returns both dates and does not guess."""

import re
from collections.abc import Iterable
from datetime import date
from functools import cache
from typing import NamedTuple

from dagwhen.engine.times.formatting import MONTHS, WEEKDAYS

_OTHER_LANGUAGES = ("de", "fr", "es", "it", "nl", "pt_br")
_NUMERIC = re.compile(r"(\d{1,4})(?:[-/. ]|\. )(\d{1,2})(?:[-/. ]|\. )(\d{1,4})\.?", re.ASCII)
_ISO = re.compile(r"\d{8}|\d{4}-?w\d\d-?\d", re.ASCII)


class DateCandidates(NamedTuple):
    """A date parsed day first and month first. The two are equal if the text is unambiguous."""

    day_first: date | None
    month_first: date | None

    @property
    def choices(self) -> list[date]:
        return list(dict.fromkeys(filter(None, self)))


def weekday_named(word: str) -> int | None:
    word = word.lower().rstrip(".")
    return next((at for at, name in enumerate(WEEKDAYS) if len(word) > 2 and name.lower().startswith(word)), None)


def month_named(word: str) -> int | None:
    word = word.lower().rstrip(".")
    if len(word) < 3:
        return None
    for number, name in enumerate(MONTHS, 1):
        if name.lower().startswith(word):
            return number
    return _foreign_names("months").get(word)


@cache
def _foreign_names(group: str) -> dict[str, int]:
    from pendulum.locales.locale import Locale

    return {
        name.lower().rstrip("."): number
        for language in _OTHER_LANGUAGES
        for width in ("wide", "abbreviated")
        for number, name in Locale.load(language).get(f"translations.{group}.{width}").items()
    }


def _without_foreign_weekday(text: str) -> str:
    word, _, rest = text.partition(" ")
    return rest if word[:1].isalpha() and rest[:1].isdigit() and word.rstrip(".") in _foreign_names("days") else text


def read_date(text: str, today: date | None = None) -> DateCandidates | None:
    """Parse a date, or return None if the text does not look like one. With `today`, the year may be left out."""
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b|\b(of|the|de)\b|[,()]", " ", text.lower().replace("–", "-"))
    words = text.split()
    weekdays = [day for word in words if (day := weekday_named(word)) is not None]
    text = " ".join(word for word in words if weekday_named(word) is None)
    candidates = (
        _parse_numeric(text)
        or _parse_with_month_name(text, today, weekdays)
        or _parse_numeric(_without_foreign_weekday(text))
    )
    if candidates is None:
        return None
    return DateCandidates(
        *(day if day and all(day.weekday() == each for each in weekdays) else None for day in candidates)
    )


def _parse_numeric(text: str) -> DateCandidates | None:
    if _ISO.fullmatch(text):
        try:
            return DateCandidates(*[date.fromisoformat(text.upper())] * 2)
        except ValueError:
            return DateCandidates(None, None)
    if not (found := _NUMERIC.fullmatch(re.sub("[年月]", "-", text).removesuffix("日"))):
        return None
    first, second, third = map(int, found.groups())
    if len(found[1]) == 4 and len(found[3]) <= 2:
        return DateCandidates(*[_date(first, second, third)] * 2)
    if len(found[1]) > 2 or len(found[3]) not in (2, 4):
        return None
    return DateCandidates(_date(_year(found[3]), second, first), _date(_year(found[3]), first, second))


def _parse_with_month_name(text: str, today: date | None, weekdays: list[int]) -> DateCandidates | None:
    tokens = re.findall(r"[0-9]+|[^-/.'\s0-9]+", text)
    numbers = [token for token in tokens if token.isascii() and token.isdigit()]
    names = [token for token in tokens if token not in numbers]
    if len(names) != 1 or not numbers or not (month := month_named(names[0])):
        return None
    if len(numbers) > 1 and tokens[-1] == names[0]:
        return None  # In "24-25 Dec" neither number is a year.
    if len(numbers[0]) == 4:
        numbers.reverse()
    day, *years = numbers
    if len(day) > 2 or len(years) > 1 or (years and len(years[0]) not in (2, 4)):
        return None
    if years:
        return DateCandidates(*[_date(_year(years[0]), month, int(day))] * 2)
    if today is None:
        return None
    nearby = (_date(year, month, int(day)) for year in range(today.year - 1, today.year + 2))
    return DateCandidates(*[_nearest_date(filter(None, nearby), today, weekdays)] * 2)


def _nearest_date(days: Iterable[date], today: date, weekdays: list[int]) -> date | None:
    fitting = [day for day in days if all(day.weekday() == weekday for weekday in weekdays)]
    return min(fitting, key=lambda day: abs(day - today), default=None)


def _year(digits: str) -> int:
    return int(digits) if len(digits) == 4 else int(digits) + (1900 if int(digits) >= 70 else 2000)


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None
