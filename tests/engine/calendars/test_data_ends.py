"""A calendar ends where its library stops listing holidays, whether or not the library says so."""

import pytest

from dagwhen.engine.calendars.countries import load_country
from dagwhen.engine.calendars.exchanges import load_exchange
from dagwhen.engine.times.formatting import iso_day


@pytest.mark.parametrize(
    ("load", "code", "last_day"),
    [
        (load_exchange, "XIDX", "2026-12-31"),
        (load_exchange, "XKAR", "2026-12-31"),
        (load_exchange, "XNYS", "2199-12-31"),
        (load_country, "NP", "2032-12-31"),
        (load_country, "CN", "2100-12-31"),  # Its swapped days off end sooner, but are no recurring holiday.
        (load_country, "GB-ENG", "2100-12-31"),
    ],
)
def test_the_last_day(load, code, last_day):
    assert iso_day(load(code).known[-1]) == last_day
