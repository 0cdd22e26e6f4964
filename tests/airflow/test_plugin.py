import json
import subprocess
import sys
from datetime import date, time, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from airflow.exceptions import AirflowTimetableInvalid
from airflow.serialization.decoders import decode_timetable
from airflow.serialization.definitions.dag import SerializedDAG
from airflow.serialization.encoders import encode_timetable
from airflow.timetables.base import TimeRestriction

from dagwhen.engine.plugin import HolidayDataEnded, TradingCloseTimetable
from dagwhen.engine.times.instants import from_datetime
from tests.airflow.oracle import airflow_runs, dagwhen_runs, moment
from tests.support import at, forecast

STORED = {
    "__type": "dagwhen.engine.plugin.TradingCloseTimetable",
    "__var": {
        "version": 1,
        "exchange": "XNYS",
        "holidays": ["2026-12-24"],
        "close": "market+30m",
        "timezone": "America/New_York",
        "builtin_bounds": True,
    },
}


def test_the_stored_form_is_pinned():
    timetable = TradingCloseTimetable("nyse", [date(2026, 12, 24)], "Market + 30 min", builtin_bounds=True)
    assert json.loads(json.dumps(encode_timetable(timetable))) == STORED
    assert decode_timetable(STORED) == timetable  # This also needs the entry point to be registered.
    assert decode_timetable(STORED) != TradingCloseTimetable("XNYS")


def test_a_newer_stored_form_is_refused():
    with pytest.raises(AirflowTimetableInvalid, match="format 2"):
        TradingCloseTimetable.deserialize(STORED["__var"] | {"version": 2})


def test_a_holiday_file_is_stored_as_its_dates(folder):
    path = folder({"closures.csv": "date,name\n2026-11-26,Thanksgiving\n"}) / "closures.csv"
    assert TradingCloseTimetable(holidays=path).serialize()["holidays"] == ["2026-11-26"]


@pytest.mark.parametrize(
    ("zone", "name"), [(ZoneInfo("Asia/Tokyo"), "Asia/Tokyo"), (timezone(timedelta(hours=-3)), "-03:00")]
)
def test_it_takes_python_values(zone, name):
    stored = TradingCloseTimetable(holidays={date(2026, 1, 1)}, close=time(0, 0), timezone=zone).serialize()
    assert (stored["close"], stored["timezone"]) == ("00:00", name)


@pytest.mark.parametrize("builtin_bounds", [False, True])
@pytest.mark.parametrize("catchup", [False, True])
def test_it_gives_the_runs_that_were_previewed(catchup, builtin_bounds):
    stated = {"exchange": "XLON", "close": "market", "builtin_bounds": builtin_bounds}
    schedule = forecast(**stated, start="2026-12-01", end="2027-01-09", now="2026-12-20", catchup=catchup)
    timetable, settings = TradingCloseTimetable(**stated), schedule.settings
    assert airflow_runs(timetable, settings.restriction, settings.now, 50) == dagwhen_runs(schedule.timeline, 50)
    window = timetable.infer_manual_data_interval(run_after=moment(at("2026-12-28T12:00Z")))
    assert tuple(map(from_datetime, window)) == (at("2026-12-23T16:30Z"), at("2026-12-24T12:30Z"))


@pytest.mark.parametrize(("builtin_bounds", "last_date"), [(False, "24"), (True, "25")])
def test_only_builtin_bounds_include_the_window_that_starts_on_a_backfills_to_date(builtin_bounds, last_date):
    dag = SerializedDAG(dag_id="close")
    dag.timetable = TradingCloseTimetable("XNYS", builtin_bounds=builtin_bounds)
    *_, last = dag.iter_dagrun_infos_between(moment(at("2026-11-23T00:00Z")), moment(at("2026-11-25T23:00Z")))
    assert from_datetime(last.logical_date) == at(f"2026-11-{last_date}T23:00Z")


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({}, "needs an exchange"),
        ({"exchange": "XNSY"}, "exchange.*Did you mean XNYS"),
        ({"exchange": "XNYS", "close": "25:00"}, "close.*25:00"),
        ({"exchange": "XNYS", "timezone": "Mars/Base"}, "timezone.*Mars/Base"),
        ({"holidays": ["2026-11-26"], "close": "market"}, "needs an exchange"),
        ({"holidays": ["03/04/2026"]}, "day or the month"),
    ],
)
def test_bad_settings_fail_when_the_dag_is_parsed(arguments, says):
    with pytest.raises(AirflowTimetableInvalid, match=says):
        TradingCloseTimetable(**arguments)


def test_where_the_data_ends_it_raises_and_the_description_says_when():
    timetable = TradingCloseTimetable("XSAU")
    assert timetable.summary == "XSAU close at 18:00"
    assert "Holiday data ends on 2029-12-31" in timetable.description
    restriction = TimeRestriction(moment(at("2035-01-01T00:00Z")), None, True)
    with pytest.raises(HolidayDataEnded, match=r"XSAU.*Upgrade exchange-calendars"):
        timetable.next_dagrun_info(last_automated_data_interval=None, restriction=restriction)


def test_loading_it_is_light_and_a_calendar_is_built_once(tmp_path, monkeypatch):
    (tmp_path / "a-file").touch()
    monkeypatch.setenv("DAGWHEN_CACHE_DIR", str(tmp_path / "a-file"))  # So that nothing can be cached on disk.
    script = """
import sys
from dagwhen.engine.plugin import TradingCloseTimetable
assert not {"textual", "pandas", "exchange_calendars"} & set(sys.modules)
from unittest import mock
from dagwhen.engine.calendars import library
with mock.patch.object(library, "build_exchange", wraps=library.build_exchange) as build:
    TradingCloseTimetable.deserialize(TradingCloseTimetable("XLON").serialize())
assert build.call_count == 1
"""
    subprocess.run([sys.executable, "-c", script], check=True)
