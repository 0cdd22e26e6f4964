import json
import os
import subprocess
import sys

import pytest

from dagwhen.engine.calendars import cache
from dagwhen.engine.calendars.business_days import BusinessDays, DayKind
from dagwhen.engine.calendars.exchanges import load_exchange
from dagwhen.engine.times.instants import day_of


@pytest.fixture
def builds(tmp_path, monkeypatch):
    monkeypatch.setenv("DAGWHEN_CACHE_DIR", str(tmp_path))
    made = []

    def fetch():
        assert cache.cached("X", lambda: made.append(1) or {"days": "0011"}) == {"days": "0011"}
        return len(made)

    return fetch


def test_it_is_built_once_and_kept_as_json(builds, tmp_path):
    assert (builds(), builds()) == (1, 1)
    (file,) = tmp_path.iterdir()
    assert json.loads(file.read_text())["data"] == {"days": "0011"}


@pytest.mark.parametrize("damage", [lambda _: b"", lambda good: good[:-9], lambda good: good.replace(b"0011", b"0111")])
def test_a_corrupt_cache_only_costs_time(builds, tmp_path, damage):
    builds()
    (file,) = tmp_path.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert (builds(), builds()) == (2, 2)


def test_new_holiday_data_is_built_afresh(builds, monkeypatch):
    builds()
    monkeypatch.setattr(cache, "holiday_data_version", lambda library: "99.0")
    assert builds() == 2


def test_an_unwritable_cache_only_costs_time(builds, tmp_path, monkeypatch):
    (tmp_path / "a-file").touch()
    monkeypatch.setenv("DAGWHEN_CACHE_DIR", str(tmp_path / "a-file" / "below"))
    assert (builds(), builds()) == (1, 2)


def test_the_version_is_the_installed_one():
    from importlib.metadata import version

    assert cache.holiday_data_version() == version("exchange_calendars")


def test_a_warm_cache_needs_no_pandas(tmp_path):
    script = (
        "import sys; from tests.support import prediction; prediction(exchange='XSAU'); print('pandas' in sys.modules)"
    )
    environment = os.environ | {"DAGWHEN_CACHE_DIR": str(tmp_path)}
    answers = [subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) for _ in range(2)]
    assert answers == ["True\n", "False\n"]


@pytest.mark.parametrize("code", ["XNYS", "XBOM", "XTAE", "CMES"])
@pytest.mark.slow
def test_trading_days_equal_the_librarys(code):
    import exchange_calendars

    sessions = exchange_calendars.get_calendar(code, start="2020-01-01", end="2026-12-31").sessions
    days = BusinessDays((load_exchange(code),))
    trading = [day for day in range(day_of(sessions[0]), day_of(sessions[-1]) + 1) if day in days.open]
    assert trading == [day_of(session) for session in sessions]
    assert days.kind(days.known.stop) is DayKind.UNKNOWN
