"""The time zones, exchanges and countries that the form suggests, and the look-up of one from typed text."""

from collections.abc import Mapping

from dagwhen.engine.calendars.countries import canonical_country, country_code
from dagwhen.engine.errors import InputError
from dagwhen.engine.times.zone_names import parse_zone, zone_countries, zone_table

# Large cities that have no time zone named after them.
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
    return {
        zone: f"{country} ({_CITIES[zone]})" if zone in _CITIES else country
        for zone, country in zone_countries().items()
    }


def find_zone(typed: str) -> str:
    """The zone for a name or a city. Raises InputError."""
    by_city = (zone for zone, cities in _CITIES.items() if typed.lower() in cities.lower().split(", "))
    return next(by_city, None) or parse_zone(typed).name


def find_country(typed: str) -> str:
    """The country for any of its names, or for a city in it. Raises InputError."""
    try:
        return canonical_country(typed)
    except InputError:
        zone = find_zone(typed)
        return country_code(next((code for code, _, name, *_ in zone_table("zone.tab") if name == zone), typed))
