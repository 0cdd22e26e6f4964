"""An exchange's days as plain data, which needs no pandas to read."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Self

from dagwhen.engine.calendars.cache import cached
from dagwhen.engine.errors import InputError
from dagwhen.engine.text import did_you_mean, quoted, tidy
from dagwhen.engine.times.instants import Day


class DayType(NamedTuple):
    workday: bool  # By the exchange's working week of the time.
    close: int | None  # Seconds after the day's midnight, on the exchange's clock. None when shut.
    early: bool


@dataclass(frozen=True, eq=False)
class Exchange:
    code: str
    zone_name: str
    first_day: Day
    types: list[DayType]
    days: str  # One character a day: "0" is the first of `types`, and so on up.
    holiday_names: dict[Day, str]

    @property
    def last_day(self) -> Day:
        return self.first_day + len(self.days) - 1

    def type_of(self, day: Day) -> DayType:
        return self.types[ord(self.days[day - self.first_day]) - ord("0")]

    @classmethod
    def from_plain(cls, data: dict[str, Any]) -> Self:
        types = [DayType(*values) for values in data["types"]]
        return cls(data["code"], data["zone"], data["first_day"], types, data["days"], dict(data["names"]))


@cache
def exchange_names() -> dict[str, str]:
    """Every code and alias, with the code that it stands for."""

    def build() -> dict[str, str]:
        from dagwhen.engine.calendars.library import list_names

        return list_names()

    return cached("names", build)


def exchange_code(typed: str) -> str:
    names = exchange_names()
    wanted = tidy(typed)
    for name, code in names.items():
        if name.lower() == wanted.lower():
            return code
    advice = did_you_mean(wanted, names) or " Use its market identifier code, such as XNYS or XLON."
    raise InputError(f"{quoted(typed)} is not an exchange that exchange-calendars knows.{advice}")


@cache
def load_exchange(code: str) -> Exchange:
    def build() -> dict[str, Any]:
        from dagwhen.engine.calendars.library import build_exchange

        return build_exchange(code)

    return Exchange.from_plain(cached(code.replace("/", "-"), build))
