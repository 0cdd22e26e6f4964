"""Users' own Timetable classes, each in a subprocess that imports Airflow."""

import json
import sys
from pathlib import Path

import pytest

from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.timetables import custom
from dagwhen.tui.startup import ExplorerTarget
from tests.driving import explorer
from tests.support import run_command

pytestmark = pytest.mark.slow  # Each test imports Airflow in a subprocess.

WORKDAY = f"{Path(__file__).parents[2] / 'docs/examples/workday.py'}:Workday"
CLASSES = """
    import sys
    import time

    from airflow.timetables.base import DagRunInfo, DataInterval, Timetable
    from pendulum import DateTime, datetime, naive

    print("importing")

    class Daily(Timetable):
        def __init__(self, days=1):
            self.days = days

        def serialize(self):
            return {"days": self.days}

        @classmethod
        def deserialize(cls, data):
            return cls(**data)

        def first(self, restriction):
            return restriction.earliest if restriction.catchup else DateTime.utcnow().start_of("day")

        def following(self, last):
            return last.end

        def next_dagrun_info(self, *, last_automated_data_interval, restriction):
            print('{"error": "only a print"}', flush=True)
            last = last_automated_data_interval
            start = self.following(last) if last else self.first(restriction)
            return DagRunInfo.interval(start, start.add(days=self.days))

    class Raises(Daily):
        def following(self, last):
            return last.end if last.end.day < 4 else 1 / 0

    class Stands(Daily):
        def following(self, last):
            return last.start

    class Naive(Daily):
        def first(self, restriction):
            return naive(2026, 11, 1)

    class Early(Daily):
        def first(self, restriction):
            return datetime(2026, 10, 1)

    class Forgets(Daily):
        def serialize(self):
            return {}

    class Hangs(Daily):
        def following(self, last):
            time.sleep(600)

    class Exits(Daily):
        def following(self, last):
            sys.exit(3)
"""
NOVEMBER = ("--start", "2026-11-01", "--catchup", "--now", "2026-11-01")


@pytest.fixture(autouse=True)
def classes(folder):
    folder({"own.py": CLASSES, "broken.py": "import no_such_module\n"})


def codes(name, *more):
    result = run_command("check", "--timetable", f"own.py:{name}", *NOVEMBER, *more, "--format", "json")
    return result.status, {finding["code"]: finding["message"] for finding in result.json}


def test_it_sees_the_given_clock_and_data_and_its_prints_do_no_harm():
    data = ("--timetable-data", json.dumps({"days": 2}))
    result = run_command(
        "runs", "--timetable", "own.py:Daily", *data, "--now", "2031-05-06 12:00", "-n", "600", "--format", "json"
    )
    assert [run["logical_date"][:10] for run in result.json[:2]] == ["2031-05-06", "2031-05-08"]
    assert (len(result.json), result.status, result.err) == (600, 0, "")


def test_a_correct_class_has_no_findings():
    assert codes("Daily") == (0, {})


def test_a_class_that_needs_a_start_date_is_not_given_one():
    result = run_command("check", "--timetable", WORKDAY, "--format", "json")
    assert [(each["code"], each["fix"]) for each in result.json] == [("never-fires", "It may need a start date.")]


def test_an_exception_comes_with_its_traceback():
    result = run_command("runs", "--timetable", "own.py:Raises", *NOVEMBER, "--format", "json")
    assert len(result.json) == 3
    assert "ZeroDivisionError" in result.err
    assert "in following" in result.err


@pytest.mark.parametrize(
    ("name", "code", "says"),
    [
        ("Stands", "stall", "keeps offering the logical date 2026-11-01"),
        ("Naive", "naive-time", "2026-11-02T00:00:00, a naive time"),
        ("Early", "ignores-start", "before the start date"),
        ("Forgets", "serialization", "other runs"),
        ("Exits", "stall", "SystemExit"),
    ],
)
def test_check_reports_the_first_fault(name, code, says):
    status, found = codes(name, *(["--timetable-data", '{"days": 2}'] if name == "Forgets" else []))
    assert (status, list(found)) == (1, [code, *["no-tasks"] * (name == "Early")])
    assert says in found[code]


def test_a_hang_times_out(monkeypatch):
    monkeypatch.setattr(custom, "ANSWER_TIMEOUT_SECONDS", 3)
    result = run_command("runs", "--timetable", "own.py:Hangs", *NOVEMBER, "--format", "json")
    assert len(result.json) == 1
    assert "timed out" in result.err


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["own.py:Missing"], "no Timetable class named Missing"),
        (["broken.py:Daily"], "no_such_module"),
        (["own.py"], "FILE:Class"),
        (["own.py:Daily", "--timetable-data", "[1]"], "must be an object"),
        (["own.py:Daily", "--python", "no-such-python"], "cannot be run"),
    ],
)
def test_a_class_that_cannot_be_built_is_bad_input(arguments, says):
    result = run_command("runs", "--timetable", *arguments)
    assert result.status == 2
    assert says in result.err


@pytest.mark.parametrize(
    ("hidden", "says"), [("time_machine", "sees the real clock"), ("airflow", "with Airflow installed")]
)
def test_a_python_that_lacks_a_package_says_so(folder, monkeypatch, hidden, says):
    site = folder({"site/sitecustomize.py": f"import sys\nsys.modules[{hidden!r}] = None\n"}) / "site"
    monkeypatch.setenv("PYTHONPATH", str(site))
    result = run_command("runs", "--timetable", "own.py:Daily", "--python", sys.executable, "--format", "json")
    assert says in result.err


async def test_it_is_drawn_on_the_calendar():
    stated = {"start": "2026-11-02", "catchup": "true", "now": "2026-11-07"}
    async with explorer(ExplorerTarget(ScheduleSpec(stated, custom=custom.CustomClass.parse(WORKDAY)))) as app:
        await app.press("right")
        assert "No run reads the 48 h from Sat 7 Nov" in app.inspector
        assert "unread" in app.screen
        await app.press("m", "enter")
        assert "the same window as run 6" in app.inspector
