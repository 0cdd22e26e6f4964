"""Exchanges: finding one by its code, alias, name or city, and loading its days."""

from functools import cache
from typing import Any, NamedTuple

from dagwhen.engine.calendars.cache import EXCHANGES, cached
from dagwhen.engine.calendars.calendar import Calendar
from dagwhen.engine.calendars.exchange_names import CITIES, NAMES
from dagwhen.engine.calendars.spelling import folded, items_in, look_up
from dagwhen.engine.errors import InputError
from dagwhen.engine.parsing.zones import zone_countries
from dagwhen.engine.text import did_you_mean, quoted, tidy


class Listing(NamedTuple):
    code: str
    name: str
    city: str | None
    zone: str
    hours: str  # On an ordinary day, by its latest rules.
    last_day: str | None  # None where its rules run on.
    aliases: list[str]

    @property
    def words(self) -> str:
        """What to show, and to search, beside the code."""
        city = [self.city] if self.city and self.city not in self.name else []
        return ", ".join([self.name, *city]) + (f" ({', '.join(self.aliases)})" if self.aliases else "")


@cache
def _listings() -> list[Listing]:
    def build() -> dict[str, Any]:
        from dagwhen.engine.calendars.exchange_library import list_exchanges

        return list_exchanges()

    return [
        Listing(code, NAMES.get(code, code), CITIES.get(code), *facts)
        for code, facts in sorted(cached("all", build).items())
    ]


def exchanges(word: str = "") -> list[Listing]:
    """Those whose code, name, city or alias holds the word; failing that, their zone or its country."""
    wanted = folded(word)
    found = [each for each in _listings() if wanted in folded(f"{each.code} {each.words}")]
    countries = {} if found else zone_countries()
    return found or [each for each in _listings() if wanted in folded(f"{each.zone} {countries.get(each.zone, '')}")]


def exchange_suggestions() -> dict[str, str]:
    return {each.code: each.words for each in _listings()}


@cache
def exchange_names() -> dict[str, str]:
    """Every code and alias, with the code that it stands for."""
    return {name: each.code for each in _listings() for name in (each.code, *each.aliases)}


def exchange_code(typed: str) -> str:
    codes = exchange_names()
    if typed in codes:
        return codes[typed]
    spoken = [(words, code) for table in (CITIES, NAMES) for code, words in table.items() if code in codes]
    if code := look_up(typed, [*codes.items(), *spoken]):
        return code
    advice = did_you_mean(tidy(typed), [*codes, *CITIES.values()])
    advice = advice or " Use its city or its market identifier code, such as XNYS or XLON."
    raise InputError(f"{quoted(typed)} is not an exchange that exchange-calendars knows.{advice}")


@cache
def load_exchange(code: str) -> Calendar:
    def build() -> dict[str, Any]:
        from dagwhen.engine.calendars.exchange_library import build_exchange

        return build_exchange(code)

    return Calendar.from_plain(code, EXCHANGES, cached(code, build))


def parse_exchanges(typed: str) -> tuple[Calendar, ...]:
    return tuple(map(load_exchange, dict.fromkeys(map(exchange_code, items_in(typed)))))
