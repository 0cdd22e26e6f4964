"""Finds a country or one of its regions by code or name, and loads its calendar."""

import re
from functools import cache
from typing import Any, NamedTuple

from dagwhen.engine.calendars.cache import COUNTRIES, cached
from dagwhen.engine.calendars.calendar import HolidayCalendar, folded, look_up, split_names
from dagwhen.engine.errors import InputError
from dagwhen.engine.text import did_you_mean, listed, quoted, tidy

ESTIMATED = "estimated)"
"""The holidays library ends a name with this if the holiday's date has not been announced yet."""

_MAX_REGIONS_LISTED = 20


class _CountryInfo(NamedTuple):
    name: str
    aliases: list[str]
    regions: dict[str, list[str]]  # Each subdivision's code, with its names.


@cache
def _countries() -> dict[str, _CountryInfo]:
    def build() -> dict[str, Any]:
        from dagwhen.engine.calendars.build_country import list_countries

        return list_countries()

    return {code: _CountryInfo(*facts) for code, facts in cached("all", build, COUNTRIES).items()}


def country_suggestions() -> dict[str, str]:
    """Map the code of each country and region to its name."""
    known = _countries().items()
    return {code: country.name for code, country in known} | {
        f"{code}-{region}": f"{(names or [region])[0]}, {country.name}"
        for code, country in known
        for region, names in country.regions.items()
    }


def countries_like(word: str) -> dict[str, str]:
    """The countries and regions that have this code, or a word in their name that starts with `word`."""
    wanted = folded(word)

    def matches(code: str, words: str) -> bool:
        own = words.partition(",")[0].split()
        return folded(code) == wanted or any(folded("".join(own[at:])).startswith(wanted) for at in range(len(own)))

    return {code: words for code, words in country_suggestions().items() if wanted and matches(code, words)}


def country_code(typed: str) -> str:
    """The canonical code for typed text: GB for a country, or GB-ENG for a region."""
    countries = _countries()
    if typed in countries:
        return typed
    names = [(name, code) for code, each in countries.items() for name in (code, each.name, *each.aliases)]
    country_text, _, region = re.sub(r"^([A-Za-z]{2})[_/:.]", r"\1-", tidy(typed)).partition("-")
    # Otherwise CA-N would be taken for CAN.
    if (len(country_text) > 3 or not region) and (code := look_up(typed, names)):
        return code
    if not (code := look_up(country_text, names)):
        advice = _suggest_regions(typed) or did_you_mean(
            country_text, [each.name for each in countries.values()], cutoff=0.75
        )
        advice = advice or " Use its two-letter code, such as JP, or with a subdivision GB-ENG."
        raise InputError(f"{quoted(typed)} is not a country that the holidays library knows.{advice}")
    regions = countries[code].regions
    if found := look_up(region, ((name, each) for each, aliases in regions.items() for name in (each, *aliases))):
        return f"{code}-{found}"
    shown = [*regions][:_MAX_REGIONS_LISTED] + ["more"] * (len(regions) > _MAX_REGIONS_LISTED)
    choices = f"It has {listed(shown)}." if regions else f"It has none: write {code}."
    raise InputError(f"{quoted(region)} is not a subdivision of {countries[code].name}. {choices}")


def _suggest_regions(typed: str) -> str:
    """Suggest codes if the text names a region without its country, or without the dash."""
    found = [
        f"{code}-{region}"
        for code, country in _countries().items()
        for region, names in country.regions.items()
        if folded(typed) in map(folded, (code + region, *names))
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
