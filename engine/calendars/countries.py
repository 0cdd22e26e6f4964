"""Countries: finding one, and a part of it, by code or by name, and loading its days."""

import re
from functools import cache
from typing import Any, NamedTuple

from dagwhen.engine.calendars.cache import COUNTRIES, cached
from dagwhen.engine.calendars.calendar import HolidayCalendar, folded, look_up, split_names
from dagwhen.engine.errors import InputError
from dagwhen.engine.text import did_you_mean, listed, quoted, tidy

ESTIMATED = "estimated)"
"""How the library ends the name of a holiday whose date is not yet announced."""

_MOST_PARTS_NAMED = 20


class _Country(NamedTuple):
    name: str
    aliases: list[str]
    parts: dict[str, list[str]]  # Each subdivision's code, with its names.


@cache
def _countries() -> dict[str, _Country]:
    def build() -> dict[str, Any]:
        from dagwhen.engine.calendars.build_country import list_countries

        return list_countries()

    return {code: _Country(*facts) for code, facts in cached("all", build, COUNTRIES).items()}


def country_suggestions() -> dict[str, str]:
    known = _countries().items()
    return {code: country.name for code, country in known} | {
        f"{code}-{part}": f"{(names or [part])[0]}, {country.name}"
        for code, country in known
        for part, names in country.parts.items()
    }


def countries_like(word: str) -> dict[str, str]:
    """The countries and subdivisions with this code, or with the word at the start of one in their own name."""
    wanted = folded(word)

    def matches(code: str, words: str) -> bool:
        own = words.partition(",")[0].split()
        return folded(code) == wanted or any(folded("".join(own[at:])).startswith(wanted) for at in range(len(own)))

    return {code: words for code, words in country_suggestions().items() if wanted and matches(code, words)}


def country_code(typed: str) -> str:
    """GB, or with a subdivision GB-ENG."""
    countries = _countries()
    if typed in countries:
        return typed
    names = [(name, code) for code, each in countries.items() for name in (code, each.name, *each.aliases)]
    whole, _, part = re.sub(r"^([A-Za-z]{2})[_/:.]", r"\1-", tidy(typed)).partition("-")
    # Without its dash, CA-N could pass for CAN.
    if (len(whole) > 3 or not part) and (code := look_up(typed, names)):
        return code
    if not (code := look_up(whole, names)):
        advice = _parts_called(typed) or did_you_mean(whole, [each.name for each in countries.values()], cutoff=0.75)
        advice = advice or " Use its two-letter code, such as JP, or with a subdivision GB-ENG."
        raise InputError(f"{quoted(typed)} is not a country that the holidays library knows.{advice}")
    parts = countries[code].parts
    if found := look_up(part, ((name, each) for each, spoken in parts.items() for name in (each, *spoken))):
        return f"{code}-{found}"
    shown = [*parts][:_MOST_PARTS_NAMED] + ["more"] * (len(parts) > _MOST_PARTS_NAMED)
    choices = f"It has {listed(shown)}." if parts else f"It has none: write {code}."
    raise InputError(f"{quoted(part)} is not a subdivision of {countries[code].name}. {choices}")


def _parts_called(typed: str) -> str:
    """Advice, where it is a subdivision that has been given without its country, or without the dash."""
    found = [
        f"{code}-{part}"
        for code, country in _countries().items()
        for part, names in country.parts.items()
        if folded(typed) in map(folded, (code + part, *names))
    ]
    return f" Did you mean {listed(found, 'or')}?" if found else ""


@cache
def load_country(code: str) -> HolidayCalendar:
    def build() -> dict[str, Any]:
        from dagwhen.engine.calendars.build_country import build_country

        return build_country(*code.split("-", 1))

    return HolidayCalendar.from_plain(code, COUNTRIES, cached(code, build, COUNTRIES))


def parse_countries(typed: str) -> tuple[HolidayCalendar, ...]:
    return tuple(map(load_country, dict.fromkeys(map(country_code, split_names(typed)))))
