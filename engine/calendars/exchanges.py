"""Finds an exchange by its code, alias, name or city, and loads its calendar."""

from functools import cache
from typing import Any, NamedTuple

from dagwhen.engine.calendars.cache import EXCHANGES, cached
from dagwhen.engine.calendars.holiday_calendar import HolidayCalendar, look_up_name, normalised_name, split_names
from dagwhen.engine.errors import InputError
from dagwhen.engine.text import did_you_mean, quoted, tidy
from dagwhen.engine.times.zone_names import zone_countries

# exchange-calendars has only the codes. If a city has several exchanges, its main one comes first.
_TABLE = """
XNYS New York: New York Stock Exchange
IEPA New York: ICE Futures U.S.
CMES Chicago: Chicago Mercantile Exchange
XCBF Chicago: Cboe Futures Exchange
XTSE Toronto: Toronto Stock Exchange
XMEX Mexico City: Mexican Stock Exchange
XBDA Hamilton: Bermuda Stock Exchange
BVMF São Paulo: B3 (Brasil Bolsa Balcão)
XBOG Bogotá: Colombia Stock Exchange
XBUE Buenos Aires: Buenos Aires Stock Exchange
XLIM Lima: Lima Stock Exchange
XSGO Santiago: Santiago Stock Exchange
XLON London: London Stock Exchange
XFRA Frankfurt: Frankfurt Stock Exchange
XETR Frankfurt: Xetra
XEUR Frankfurt: Eurex
XDUS Düsseldorf: Düsseldorf Stock Exchange
XHAM Hamburg: Hamburg Stock Exchange
XSTU Stuttgart: Stuttgart Stock Exchange
XEEE Leipzig: European Energy Exchange
XAMS Amsterdam: Euronext Amsterdam
XBRU Brussels: Euronext Brussels
XDUB Dublin: Euronext Dublin
XLIS Lisbon: Euronext Lisbon
XPAR Paris: Euronext Paris
XMIL Milan: Borsa Italiana
XMAD Madrid: Madrid Stock Exchange
XLUX Luxembourg: Luxembourg Stock Exchange
XSWX Zurich: SIX Swiss Exchange
XWBO Vienna: Vienna Stock Exchange
XOSL Oslo: Oslo Stock Exchange
XCSE Copenhagen: Nasdaq Copenhagen
XHEL Helsinki: Nasdaq Helsinki
XICE Reykjavik: Nasdaq Iceland
XSTO Stockholm: Nasdaq Stockholm
XRIS Riga: Nasdaq Riga
XTAL Tallinn: Nasdaq Tallinn
XLIT Vilnius: Nasdaq Vilnius
XWAR Warsaw: Warsaw Stock Exchange
XPRA Prague: Prague Stock Exchange
XBRA Bratislava: Bratislava Stock Exchange
XBUD Budapest: Budapest Stock Exchange
XLJU Ljubljana: Ljubljana Stock Exchange
XZAG Zagreb: Zagreb Stock Exchange
XBEL Belgrade: Belgrade Stock Exchange
XBSE Bucharest: Bucharest Stock Exchange
ASEX Athens: Athens Stock Exchange
XCYS Nicosia: Cyprus Stock Exchange
XIST Istanbul: Borsa Istanbul
XMOS Moscow: Moscow Exchange
XTAE Tel Aviv: Tel Aviv Stock Exchange
XSAU Riyadh: Saudi Exchange (Tadawul)
XDFM Dubai: Dubai Financial Market
XJSE Johannesburg: Johannesburg Stock Exchange
AIXK Astana: Astana International Exchange
XKAR Karachi: Pakistan Stock Exchange
XBOM Mumbai: Bombay Stock Exchange
XBKK Bangkok: Stock Exchange of Thailand
XKLS Kuala Lumpur: Bursa Malaysia
XSES Singapore: Singapore Exchange
XIDX Jakarta: Indonesia Stock Exchange
XPHS Manila: Philippine Stock Exchange
XHKG Hong Kong: Hong Kong Stock Exchange
XSHG Shanghai: Shanghai Stock Exchange
XTAI Taipei: Taiwan Stock Exchange
XKRX Seoul: Korea Exchange
XTKS Tokyo: Tokyo Stock Exchange
XASX Sydney: Australian Securities Exchange
XNZE Wellington: New Zealand Exchange
us_futures : US futures, all venues as one
24/5 : Round the clock, Monday to Friday
24/7 : Round the clock, every day
"""

_ROWS = [(code, *rest.split(": ")) for code, rest in (line.split(" ", 1) for line in _TABLE.strip().splitlines())]
CITIES = {code: city for code, city, _ in _ROWS if city}
NAMES = {code: name for code, _, name in _ROWS}
ROUND_THE_CLOCK = ("24/5", "24/7")


class ExchangeInfo(NamedTuple):
    code: str
    name: str
    city: str | None
    zone: str
    hours: str  # On an ordinary day, under its current rules.
    last_day: str | None  # None if its holidays are defined by rules with no end.
    aliases: list[str]

    @property
    def words(self) -> str:
        """The name, city and aliases, which are shown and searched along with the code."""
        city = [self.city] if self.city and self.city not in self.name else []
        return ", ".join([self.name, *city]) + (f" ({', '.join(self.aliases)})" if self.aliases else "")


@cache
def _all_exchanges() -> list[ExchangeInfo]:
    def build() -> dict[str, Any]:
        from dagwhen.engine.calendars.build_exchange import list_exchanges

        return list_exchanges()

    return [
        ExchangeInfo(code, NAMES.get(code, code), CITIES.get(code), *facts)
        for code, facts in sorted(cached("all", build).items())
    ]


def find_exchanges(word: str = "") -> list[ExchangeInfo]:
    """The exchanges whose code, name, city or alias contains the word; or if none, whose zone or country does."""
    wanted = normalised_name(word)
    found = [each for each in _all_exchanges() if wanted in normalised_name(f"{each.code} {each.words}")]
    countries = {} if found else zone_countries()
    return found or [
        each for each in _all_exchanges() if wanted in normalised_name(f"{each.zone} {countries.get(each.zone, '')}")
    ]


def exchange_suggestions() -> dict[str, str]:
    return {each.code: each.words for each in _all_exchanges()}


@cache
def exchange_names() -> dict[str, str]:
    """Map every code and alias to its code."""
    return {name: each.code for each in _all_exchanges() for name in (each.code, *each.aliases)}


def exchange_code(typed: str) -> str:
    codes = exchange_names()
    if typed in codes:
        return codes[typed]
    full_names = [(words, code) for table in (CITIES, NAMES) for code, words in table.items() if code in codes]
    if code := look_up_name(typed, [*codes.items(), *full_names]):
        return code
    advice = did_you_mean(tidy(typed), [*codes, *CITIES.values()])
    advice = advice or " Use its city or its market identifier code, such as XNYS or XLON."
    raise InputError(f"{quoted(typed)} is not an exchange that exchange-calendars knows.{advice}")


@cache
def load_exchange(code: str) -> HolidayCalendar:
    def build() -> dict[str, Any]:
        from dagwhen.engine.calendars.build_exchange import build_exchange

        return build_exchange(code)

    return HolidayCalendar.from_plain(code, EXCHANGES, cached(code, build))


def parse_exchanges(typed: str) -> tuple[HolidayCalendar, ...]:
    return tuple(map(load_exchange, dict.fromkeys(map(exchange_code, split_names(typed)))))
