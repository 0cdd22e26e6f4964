"""Finds a time zone from its name, city or UTC offset, in any letter case."""

import re
import zoneinfo
from functools import cache
from importlib.resources import files

from dagwhen.engine.errors import InputError
from dagwhen.engine.text import did_you_mean, quoted, tidy
from dagwhen.engine.times.formatting import iso_offset
from dagwhen.engine.times.instants import HOUR, MINUTE
from dagwhen.engine.times.zones import UTC, Zone, zone_named

OFFSET = r"(?P<sign>[+-])(?P<hours>\d{1,2})(?::?(?P<minutes>\d\d))?"


@cache
def zone_names() -> list[str]:
    return sorted(zoneinfo.available_timezones() - {"localtime", "Factory"})


def zone_countries() -> dict[str, str]:
    """Map each zone to the name of its country, or to "" if it has none."""
    countries = {code: name for code, name, *_ in zone_table("iso3166.tab")}
    return dict.fromkeys(zone_names(), "") | {zone: countries[code] for code, _, zone, *_ in zone_table("zone.tab")}


def zone_table(name: str) -> list[list[str]]:
    """The rows of one of the tables that come with the time zone database."""
    lines = files("tzdata.zoneinfo").joinpath(name).read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines if line and not line.startswith("#")]


def parse_zone(typed: str) -> Zone:
    text = tidy(typed).replace("−", "-")
    if text.lower() in ("utc", "z"):
        return UTC
    if fixed := re.fullmatch(rf"(?:utc|gmt)? ?{OFFSET}", text, re.IGNORECASE | re.ASCII):
        return offset_zone(fixed)
    # Listing all zones scans the file system, so try a well-formed name directly first.
    if re.fullmatch(r"[A-Z][a-z]+/[A-Z][a-z]+(_[A-Z][a-z]+)*", text[:80]) and text[:80] == text:
        try:
            return zone_named(text)
        except (LookupError, OSError, ValueError):
            pass
    return zone_named(_find(typed, text.lower().replace(" ", "_")))


def offset_zone(found: re.Match[str]) -> Zone:
    hours, minutes = int(found["hours"]), int(found["minutes"] or 0)
    if hours > 14 or minutes > 59:
        raise InputError(f"{quoted(found[0])} is not a UTC offset: they go from -12:00 to +14:00.")
    offset = (hours * HOUR + minutes * MINUTE) * (-1 if found["sign"] == "-" else 1)
    return zone_named(iso_offset(offset)) if offset else UTC


def _find(typed: str, wanted: str) -> str:
    by_city: dict[str, list[str]] = {}
    for name in zone_names():
        if name.lower() == wanted:
            return name
        by_city.setdefault(name.rpartition("/")[2].lower(), []).append(name)
    if len(by_city.get(wanted, ())) == 1:
        return by_city[wanted][0]
    if inside := [name for name in zone_names() if name.lower().startswith(f"{wanted}/")]:
        raise InputError(f"{quoted(typed)} is a region, not a time zone. Add a city, as in {inside[-1]}.")
    names = zone_names() if "/" in wanted else [name.rpartition("/")[2] for name in zone_names()]
    advice = did_you_mean(wanted, names, cutoff=0.8) or " Use an IANA name, such as America/New_York."
    raise InputError(f"{quoted(typed)} is not a time zone.{advice}")
