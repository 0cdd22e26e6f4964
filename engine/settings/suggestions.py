"""The places that a field offers, and which of them some words mean. Calendars are imported only when asked for."""

from collections.abc import Iterable, Mapping

from dagwhen.engine.errors import InputError
from dagwhen.engine.times.zone_names import parse_zone, zone_countries, zone_table

# Large cities that no zone is named for.
_CITIES = {
    "America/Chicago": "Austin, Dallas, Houston",
    "America/Los_Angeles": "San Francisco, Seattle",
    "America/New_York": "Atlanta, Boston, Miami, Washington",
    "America/Sao_Paulo": "Rio de Janeiro",
    "Africa/Johannesburg": "Cape Town",
    "Asia/Dubai": "Abu Dhabi",
    "Asia/Jerusalem": "Tel Aviv",
    "Asia/Kolkata": "Bengaluru, Delhi, Hyderabad, Mumbai",
    "Asia/Shanghai": "Beijing, Shenzhen",
    "Asia/Tokyo": "Osaka",
    "Europe/Berlin": "Frankfurt, Hamburg, Munich",
    "Europe/London": "Edinburgh, Manchester",
    "Europe/Madrid": "Barcelona",
    "Europe/Rome": "Milan",
    "Europe/Zurich": "Basel, Geneva",
    "Pacific/Auckland": "Wellington",
}


def zones() -> Mapping[str, str]:
    return {zone: f"{land} ({_CITIES[zone]})" if zone in _CITIES else land for zone, land in zone_countries().items()}


def zone_meant(typed: str) -> str:
    """Raises InputError, as the other two do."""
    by_city = (zone for zone, cities in _CITIES.items() if typed.lower() in cities.lower().split(", "))
    return next(by_city, None) or parse_zone(typed).name


def exchange_names() -> Iterable[str]:
    from dagwhen.engine.calendars import exchanges

    return exchanges.exchange_names()


def exchanges() -> Mapping[str, str]:
    from dagwhen.engine.calendars.exchanges import exchange_suggestions

    return exchange_suggestions()


def exchange_meant(typed: str) -> str:
    from dagwhen.engine.calendars.exchanges import exchange_code

    return exchange_code(typed)


def countries() -> Mapping[str, str]:
    from dagwhen.engine.calendars.countries import country_suggestions

    return country_suggestions()


def country_meant(typed: str) -> str:
    """By any of its names, or else by a city in it."""
    from dagwhen.engine.calendars.countries import country_code

    try:
        return country_code(typed)
    except InputError:
        zone = zone_meant(typed)
        return country_code(next((code for code, _, name, *_ in zone_table("zone.tab") if name == zone), typed))
