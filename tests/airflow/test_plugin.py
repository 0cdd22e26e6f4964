import json
import pickle
import subprocess
import sys
import tomllib
from datetime import date, time, timedelta, timezone
from importlib.metadata import requires
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from airflow.exceptions import AirflowTimetableInvalid
from airflow.sdk import DAG
from airflow.serialization.decoders import decode_timetable
from airflow.serialization.definitions.dag import SerializedDAG
from airflow.serialization.encoders import encode_timetable
from airflow.timetables.base import TimeRestriction
from packaging.requirements import Requirement

from dagwhen.engine.plugin import CalendarCronTimetable, HolidayDataEnded, TradingCloseTimetable
from dagwhen.engine.settings.kinds.business_calendar import TRADE_DATE_TEMPLATE
from dagwhen.engine.times.instants import from_datetime
from dagwhen.engine.timetables.run_info import Restriction
from tests.airflow.oracle import airflow_runs, dagwhen_runs, moment
from tests.support import at, prediction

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


STORED_2 = [
    (
        TradingCloseTimetable(["new york", "lse"], on="Last day of the month", close="market", delay="t+1 7am"),
        {"exchange": "XNYS,XLON", "holidays": [], "close": "market", "timezone": "America/New_York"}
        | {"builtin_bounds": False, "on": "last of month", "delay": "T+1 07:00"},
    ),
    (
        TradingCloseTimetable(country="Japan", workweek="Mon to Thu", open_days=[date(2027, 1, 3)], open=time(8)),
        {"exchange": None, "holidays": [], "timezone": "Asia/Tokyo", "builtin_bounds": False, "country": "JP"}
        | {"workweek": "mon-thu", "open_days": ["2027-01-03"], "open": "08:00"},
    ),
    (
        TradingCloseTimetable("XLON", while_open=timedelta(minutes=30), delay=timedelta(minutes=5)),
        {"exchange": "XLON", "holidays": [], "timezone": "Europe/London", "builtin_bounds": False}
        | {"while_open": "30m", "delay": "5m"},
    ),
    (
        CalendarCronTimetable("0 16 * * 5#3", exchange="XNYS", if_closed="before", interval=timedelta(days=1)),
        {"exchange": "XNYS", "cron": "0 16 * * 5#3", "if_closed": "before", "timezone": "America/New_York"}
        | {"reading": "trigger", "interval": "1d"},
    ),
]


@pytest.mark.parametrize(("timetable", "data"), STORED_2)
def test_version_2_of_the_stored_form_is_pinned(timetable, data):
    stored = {"__type": f"dagwhen.engine.plugin.{type(timetable).__name__}", "__var": {"version": 2} | data}
    assert json.loads(json.dumps(encode_timetable(timetable))) == stored
    assert decode_timetable(stored) == timetable == pickle.loads(pickle.dumps(timetable))


def test_a_delayed_run_is_still_the_next_when_airflow_asks_again_while_it_waits():
    timetable, restriction = TradingCloseTimetable("XNYS", delay="T+1 07:00"), Restriction()
    for now in ("2026-11-25T12:01Z", "2026-11-25T23:01Z", "2026-11-26T18:00Z", "2026-11-27T11:59Z"):
        assert airflow_runs(timetable, restriction, at(now), 1) == [
            (at("2026-11-27T12:00Z"), at("2026-11-24T23:00Z"), at("2026-11-25T23:00Z"))
        ]


def test_a_task_gets_the_trade_date_from_the_advised_template():
    dag = DAG("close", schedule=TradingCloseTimetable("XNYS", close="market+10h"))
    template = dag.get_template_env().from_string(TRADE_DATE_TEMPLATE)
    assert template.render(dag=dag, data_interval_end=moment(at("2026-11-26T07:00Z"))) == "2026-11-25"


def test_its_own_distribution_asks_for_nothing_that_would_disturb_airflow():
    root = Path(__file__).parents[2]
    whole, alone = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"] for folder in (root, root / "plugin")
    )
    assert (alone["version"], alone["entry-points"]) == (whole["version"], whole["entry-points"])
    bounded = {each for each in alone["dependencies"] if ">" in each}
    assert bounded <= set(whole["dependencies"])
    airflows = {
        Requirement(each).name for name in ("apache-airflow-core", "apache-airflow-task-sdk") for each in requires(name)
    }
    assert "croniter" in airflows
    assert not airflows & {Requirement(each).name for each in bounded}


def test_a_newer_stored_form_is_refused():
    with pytest.raises(AirflowTimetableInvalid, match="format 3"):
        TradingCloseTimetable.deserialize(STORED["__var"] | {"version": 3})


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
    schedule = prediction(**stated, start="2026-12-01", end="2027-01-09", now="2026-12-20", catchup=catchup)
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
        ({"country": "US"}, "timezone.*time zones"),
        ({"country": "JP", "while_open": "30m"}, "while_open.*needs an exchange"),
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


@pytest.mark.slow
def test_loading_it_is_light_and_a_calendar_is_built_once(tmp_path, monkeypatch):
    (tmp_path / "a-file").touch()
    monkeypatch.setenv("DAGWHEN_CACHE_DIR", str(tmp_path / "a-file"))  # So that nothing can be cached on disk.
    script = """
import sys
from dagwhen.engine.plugin import TradingCloseTimetable
assert not {"textual", "tomlkit", "pandas", "exchange_calendars", "holidays"} & set(sys.modules)
from unittest import mock
from dagwhen.engine.calendars import build_exchange as library
with mock.patch.object(library, "build_exchange", wraps=library.build_exchange) as build:
    TradingCloseTimetable.deserialize(TradingCloseTimetable("XLON").serialize())
assert build.call_count == 1
"""
    subprocess.run([sys.executable, "-c", script], check=True)
