"""Finds a country or one of its regions by code or name, and loads its calendar."""

import re
from collections.abc import Set
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from dagwhen.engine.calendars.cache import COUNTRIES, cached
from dagwhen.engine.calendars.holiday_calendar import HolidayCalendar, look_up_name, normalised_name, split_names
from dagwhen.engine.errors import InputError
from dagwhen.engine.text import did_you_mean, listed, quoted, tidy

ESTIMATED = "estimated)"

"""The holidays library ends a name with this if the holiday's date has not been announced yet."""

_COMMON = "common"  # In place of a region, as in GB-common: only the nationwide holidays.

_MAX_REGIONS_LISTED = 30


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


@cache
def needs_region(code: str) -> bool:
    """Whether every region of this country has other holidays than the nationwide ones, so that nobody keeps those."""

    def build() -> dict[str, Any]:
        from dagwhen.engine.calendars.build_country import every_region_differs

        return {"differs": every_region_differs(code)}

    has_regions = code in _countries() and _countries()[code].regions
    return bool(has_regions and cached(f"{code}-regions", build, COUNTRIES)["differs"])


def require_regions(typed: str) -> None:
    """Raise InputError if a country that needs a region is given without one.

    This is for text that the user has just typed. In a stored file, the code alone means the nationwide holidays.
    """
    for name in filter(_lacks_region, split_names(typed)):
        country = _countries()[code := country_code(name)]
        choices = [
            f"{code}-{region}" + (f" ({names[0]})" if names else "") for region, names in country.regions.items()
        ]
        if len(choices) > _MAX_REGIONS_LISTED:
            choices[_MAX_REGIONS_LISTED:] = [f"{len(choices) - _MAX_REGIONS_LISTED} more"]
        raise InputError(
            f"Which region of {country.name} do you mean? Each has holidays besides the nationwide ones. "
            f"Write {listed(choices, 'or')}. For only the nationwide holidays, write {code}-{_COMMON}."
        )


def with_explicit_regions(stored: str) -> str:
    """The text to type to get the meaning of a stored value: GB becomes GB-common."""
    names = split_names(stored)
    if not any(map(_lacks_region, names)):
        return stored
    return ",".join(f"{country_code(name)}-{_COMMON}" if _lacks_region(name) else name for name in names)


def canonical_country(typed: str) -> str:
    """Like `country_code`, but GB-common stays distinct from GB, which is still to be given a region."""
    code = country_code(typed)
    return f"{code}-{_COMMON}" if normalised_name(typed).endswith(_COMMON) else code


def _lacks_region(name: str) -> bool:
    return not normalised_name(name).endswith(_COMMON) and needs_region(country_code(name))


@cache
def place_names() -> frozenset[str]:
    """The names of all countries and regions, normalised by `normalised_name`."""
    return frozenset(
        normalised_name(name)
        for country in _countries().values()
        for name in (country.name, *chain.from_iterable(country.regions.values()))
    )


def are_place_codes(codes: Set[str]) -> bool:
    """Whether they are all codes of countries, such as GB or GB-ENG, or all codes of one country's regions."""
    countries = _countries()
    aliases = {alias for country in countries.values() for alias in country.aliases}
    return {code.partition("-")[0] for code in codes} <= aliases or any(
        codes <= country.regions.keys() for country in countries.values()
    )


def find_countries(word: str) -> dict[str, str]:
    """The countries and regions that have this code, or a word in their name that starts with `word`.

    A country that needs a region is replaced by its regions.
    """
    wanted = normalised_name(word)

    def matches(code: str, words: str) -> bool:
        own = words.partition(",")[0].split()
        return normalised_name(code) == wanted or any(
            normalised_name("".join(own[at:])).startswith(wanted) for at in range(len(own))
        )

    known = country_suggestions()
    found = [code for code, words in known.items() if wanted and matches(code, words)]
    regions = {code: [each for each in known if each.startswith(f"{code}-")] for code in found if needs_region(code)}
    return {each: known[each] for code in found for each in regions.get(code, [code])}


def country_code(typed: str) -> str:
    """The canonical code for typed text: GB for a country, or GB-ENG for a region."""
    countries = _countries()
    if typed in countries:
        return typed
    names = [(name, code) for code, each in countries.items() for name in (code, each.name, *each.aliases)]
    country_text, _, region = re.sub(r"^([A-Za-z]{2})[_/:.]", r"\1-", tidy(typed)).partition("-")
    # Otherwise CA-N would be taken for CAN.
    if (len(country_text) > 3 or not region) and (code := look_up_name(typed, names)):
        return code
    if not (code := look_up_name(country_text, names)):
        advice = _suggest_regions(typed) or did_you_mean(
            country_text, [each.name for each in countries.values()], cutoff=0.75
        )
        advice = advice or " Use its two-letter code, such as JP, or with a subdivision GB-ENG."
        raise InputError(f"{quoted(typed)} is not a country that the holidays library knows.{advice}")
    if normalised_name(region) == _COMMON:
        return code
    regions = countries[code].regions
    if found := look_up_name(region, ((name, each) for each, aliases in regions.items() for name in (each, *aliases))):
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
        if normalised_name(typed) in map(normalised_name, (code + region, *names))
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
