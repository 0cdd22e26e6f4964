"""Builds a country's calendar from the holidays library. Imported only when the cache lacks the calendar."""

import datetime
import re
import warnings
from collections import defaultdict
from typing import Any

import holidays

from dagwhen.engine.calendars.holiday_calendar import DayProperties, calendar_data
from dagwhen.engine.limits import FIRST_YEAR, LAST_YEAR
from dagwhen.engine.times.instants import DAY, date_of, day_of, first_day_of_year
from dagwhen.engine.times.zone_names import zone_table
from dagwhen.engine.times.zones import zone_named

_CLOCKS_COMPARED = range(first_day_of_year(2025) * DAY, first_day_of_year(2030) * DAY, 20 * DAY)

_REFERENCE_YEARS = range(2023, 2028)  # Years for which the library has all the holidays that recur.


def list_countries() -> dict[str, Any]:
    """For each code: its name, its other codes, and its subdivisions with their names."""
    spellings: dict[str, list[str]] = {}
    for alias in holidays.list_supported_countries():
        spellings.setdefault(holidays.country_holidays(alias).country, []).append(alias)
    countries = {}
    for code, aliases in spellings.items():
        country = holidays.country_holidays(code)
        name = next(each.__name__ for each in type(country).__mro__ if not each.__name__.isupper())
        name = re.sub(r" (And|Of|The)\b", lambda word: word[0].lower(), re.sub(r"(?<=.)(?=[A-Z][a-z])", " ", name))
        countries[code] = [name, aliases, country.get_subdivision_aliases()]
    return countries


def build_country(code: str, region: str | None = None) -> dict[str, Any]:
    country = holidays.country_holidays(code, region, language=_english(code))
    span = range(max(country.start_year, FIRST_YEAR), min(country.end_year, LAST_YEAR) + 1)
    years = [year for year in span if _is_complete(country, year)] or span
    years = range(years[0], _last_full_year(country, years[-1]) + 1)
    dates = list(map(date_of, range(first_day_of_year(years[0]), first_day_of_year(years[-1] + 1))))
    return calendar_data(
        _zones(code),
        day_of(dates[0]),
        (DayProperties(not country.is_weekend(date), country.is_working_day(date)) for date in dates),
        {day_of(date): name for date, name in sorted(country.items()) if not country.is_weekend(date)},
    )


def every_region_differs(code: str) -> bool:
    """Whether no region of the country has exactly the nationwide holidays."""

    def closed_days(region: str | None) -> set[datetime.date]:
        with warnings.catch_warnings(action="ignore"):
            calendar = holidays.country_holidays(code, region, years=_REFERENCE_YEARS)
        return {date for date in calendar if not calendar.is_weekend(date)}

    nationwide = closed_days(None)
    return all(closed_days(region) != nationwide for region in holidays.country_holidays(code).subdivisions)


def _english(code: str) -> str | None:
    """The English language code to ask for. Without one, the library would use the machine's language."""
    country = holidays.country_holidays(code)
    choices = (country.default_language, "en_US", *country.supported_languages)
    return next((each for each in choices if each in country.supported_languages and each.startswith("en")), None)


def _is_complete(country: holidays.HolidayBase, year: int) -> bool:
    """Whether the library has all of that year's holidays. If not, it warns while loading the year."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        country.get(date_of(first_day_of_year(year)))
    return not any(each.category is UserWarning for each in caught or ())


def _last_full_year(country: holidays.HolidayBase, last_year: int) -> int:
    """The last year that has all the yearly holidays.

    The library lists the dates of lunar holidays up to some year, and after that omits them without a warning.
    """
    years_by_name: dict[str, set[int]] = defaultdict(set)
    for date in country:
        for name in country.get_list(date):
            years_by_name[re.sub(r" \(.*", "", name)].add(date.year)  # Without "(estimated)" or "(observed)".
    years_by_name.pop("Day off", None)  # A day swapped with a make-up working day. These are announced yearly.
    yearly = (years for years in years_by_name.values() if years.issuperset(_REFERENCE_YEARS))
    return min([last_year, *(max(years) for years in yearly)])


def _zones(code: str) -> list[str]:
    """The country's time zones. Zones that differ only in their history count as one."""
    clocks: dict[tuple[int, ...], str] = {}
    for name in (row[2] for row in zone_table("zone.tab") if row[0] == code):
        clocks.setdefault(tuple(map(zone_named(name).offset, _CLOCKS_COMPARED)), name)
    return list(clocks.values())
