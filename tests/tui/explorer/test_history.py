"""The explorer with a run history."""

import json
import shlex
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from dagwhen.engine.project.project import LoadRequest, SourcePath
from dagwhen.tui.app import DagwhenApp
from dagwhen.tui.clock import real_time
from dagwhen.tui.startup import target_for
from tests.driving import PATIENCE, Driver, explorer
from tests.histories import commands, job, may, reported, run, runs, write_history, write_jobs
from tests.mock_airflow import SECRET, MockAirflow
from tests.support import run_command

pytestmark = pytest.mark.slow

NOW = "2026-05-08T13:00Z"  # A Friday. Its noon is hour 180.
SIX_HOURLY = "0 */6 * * *"
HOURS = range(72, 181, 6)  # From Monday 4 May.


def with_history(history="history.jsonl", now=NOW, paths=("dags",), **flags):
    sources = tuple(SourcePath(Path(each), "a") for each in paths)
    request = LoadRequest(real_time(), sources, {"now": now, **flags}, history=(history,))
    return target_for(request) if paths else request


def marks(app):
    """The outcomes on the calendar, in order and without the legend."""
    lines = [line for line in app.calendar.text.splitlines() if "succeeded" not in line]
    return "".join(char for line in lines for char in line if char in "✓✖○◐▶▷!")


def hour(app):
    return (app.view.at / 1e6 - may(0).timestamp()) / 3600


async def go_to(app, text):
    await app.burst("g", *text, "enter")


@pytest.fixture(autouse=True)
def mishaps(folder):
    """Tuesday's 12:00 and 18:00 were missed, Thursday's 06:00 failed, and the last is running."""
    write_jobs(job("a", SIX_HOURLY))
    failed, running = run("a", 150, 6, "failed", takes=2), run("a", 180, 6, "running")
    records = [*runs("a", HOURS, 6, but=(108, 114, 150, 180)), failed, running]
    write_history(records)
    return records


@pytest.fixture
def airflow(monkeypatch):
    monkeypatch.setenv("DAGWHEN_USER", "me")
    monkeypatch.setenv("DAGWHEN_PASSWORD", SECRET)
    write_jobs(job("a"))
    with closing(MockAirflow()) as mock:
        yield mock


async def test_every_zoom_marks_outcomes_and_a_shared_cell_shows_the_worst():
    async with explorer(with_history(), (135, 37)) as app:
        assert marks(app) == "✓✓✓✓✓✓○○✓✓✓✓✓✖✓✓✓✓▶"
        assert "✓┈┈○┈┈○━" in app.screen.replace("┈┈┈", "┈┈")
        assert "not caught up" not in app.screen
        await app.press("z")
        assert {"○", "✖", "▶", "✓"} == set(marks(app)) - {"◐"}
        await go_to(app, "2026-05-06")
        await app.press("z")
        assert marks(app) == "✓✓✓✓✓✓○○✓✓✓✓✓✖✓✓✓✓▶"


async def test_brackets_stop_at_faults_and_the_inspector_sets_the_prediction_beside_what_happened():
    async with explorer(with_history(), (160, 45)) as app:
        await app.press("[")
        assert "✖ Failed" in app.inspector
        assert "Predicted Happened Started 06:00 06:00 Ended 06:06 08:00 Took 6 min 2 h" in app.inspector
        await app.press("[")
        assert (hour(app), "○ Missed" in app.inspector, "one of 2 in a row" in app.inspector) == (114, True, True)
        assert "No other DAG was due" in app.inspector
        assert "Catchup is off" not in app.inspector
        await app.press("[", "]", "]")
        assert hour(app) == 150


async def test_findings_and_commands_are_those_of_audit():
    audit = "audit", "dags", "--history", "history.jsonl", "--now", NOW
    script = commands(run_command(*audit, "--commands").out)
    async with explorer(with_history(), (80, 24)) as app:
        await app.press("f")
        assert "missed-run ×2" in app.screen
        assert "failed-run" in app.screen
        await app.press("enter")
        assert (hour(app), "y copy" in app.screen) == (108, True)
        await app.press("y", "enter")
        assert commands(app.app.clipboard) == [line for line in script if "backfill" in line] != []
        await app.press("down", "enter")
        assert json.loads(app.app.clipboard)["outcome"] == "missed"
        await app.press("end", "enter")
        assert commands(app.app.clipboard) == script


async def test_a_backfill_takes_its_place_and_a_manual_run_with_only_its_date_does_not(mishaps):
    backfill = run("a", 160, 6, kind="backfill", ends=108)
    manual = run("a", 163, 6, kind="manual", date=108, ends=108)
    write_history([*mishaps, backfill, manual])
    async with explorer(with_history(), (135, 37)) as app:
        await go_to(app, "2026-05-05 11:00")
        assert "Run type scheduled backfill" in app.inspector
        await app.press("right")
        assert "○ Missed" in app.inspector
        await go_to(app, "2026-05-07 17:00")
        await app.press("right")
        assert (hour(app), manual["dag_run_id"] in app.inspector, "Manual run ·" in app.screen) == (163, True, True)
        await app.press("right")
        assert hour(app) == 168
        await app.press("left", "left")
        assert hour(app) == 162
        await go_to(app, manual["dag_run_id"])
        assert hour(app) == 163


async def test_a_miss_that_a_later_run_superseded_says_which():
    write_jobs(job("a", SIX_HOURLY, reads="ds"))
    write_history(runs("a", HOURS, 6, but=[108]))
    async with explorer(with_history()) as app:
        await app.press("[")
        assert "superseded" in app.inspector
        assert "scheduled__2026-05-05T18:00:00+00:00" in app.inspector
        assert "Press y" not in app.inspector


async def test_the_runs_of_an_earlier_schedule_are_shown_apart_and_todays_has_no_holes_there():
    write_history([*runs("a", range(75, 120, 12), 12), *runs("a", range(126, 181, 6), 6)])
    async with explorer(with_history(), (135, 37)) as app:
        assert marks(app) == "✓" * 14
        await go_to(app, "2026-05-04 03:00")
        assert "Today's schedule has no run with its logical date and its window." in app.inspector
        await app.press("right")
        assert "The history has no such run. It is no miss" in app.inspector


async def test_a_history_from_before_the_start_date_can_be_walked_back():
    write_jobs(job("a", SIX_HOURLY, start="datetime(2026, 5, 8)"))
    async with explorer(with_history(), (135, 37)) as app:
        await app.burst(*["left"] * 25)
        assert (hour(app), "There is no earlier run." in app.inspector) == (72, True)
        assert "before the start date" in app.inspector


async def test_a_period_that_restarted_is_pinned_on_no_predicted_run():
    write_jobs(job("a", "DeltaDataIntervalTimetable(timedelta(hours=6))"))
    write_history(runs("a", range(74, 181, 6), 6))
    async with explorer(with_history(), (135, 37)) as app:
        outcomes = app.view.outcomes
        assert (marks(app), [run for run in outcomes.predicted.runs if run.real]) == ("✓" * 18, [])
        await go_to(app, "2026-05-06 02:00")
        assert "A fixed period restarts" in app.inspector


async def test_an_edited_schedule_has_missed_nothing_and_a_duration_is_no_such_edit():
    async with explorer(with_history(), (135, 37)) as app:
        joined = marks(app)
        await app.edit("takes", "10m")
        assert marks(app) == joined
        await app.edit("cron", "0 */3 * * *")
        assert marks(app) == joined.replace("○", "")
        await app.press("escape", "f")
        assert "missed-run" not in app.screen
        await app.press("escape", "ctrl+z")
        assert marks(app) == joined
    async with explorer(with_history(cron="0 */3 * * *"), (135, 37)) as app:
        assert marks(app) == joined.replace("○", "")


async def test_the_history_resolves_a_dag_and_a_reloaded_file_keeps_that():
    write_jobs(job("a", "CronDataIntervalTimetable(fetch(), 'UTC')"))
    write_history(runs("a", HOURS, 6, but=[108]), [reported("a", SIX_HOURLY, (180, 186))])
    async with explorer(with_history(), (135, 37)) as app:
        assert (marks(app).count("○"), "(edited)" in app.screen) == (1, False)
        app.main.files_changed([app.main.file.spec.file])
        await app.settle()
        assert (marks(app).count("○"), "Reloaded" in app.inspector) == (1, True)


async def test_a_paused_dag_has_no_misses_and_no_coming_runs():
    write_history(runs("a", range(72, 121, 6), 6), [reported("a", SIX_HOURLY, is_paused=True)])
    async with explorer(with_history(), (135, 37)) as app:
        assert (marks(app), "●" in app.calendar.text) == ("✓" * 9, False)
        assert "since the DAG is paused" in app.inspector


async def test_the_measured_duration_is_forecast_until_one_is_typed():
    write_jobs(job("a", SIX_HOURLY))
    write_history(runs("a", HOURS[:-1], 6, takes=2))
    async with explorer(with_history(), (160, 45)) as app:
        assert ("Ends 20:00" in app.inspector, "2 h, measured" in app.screen) == (True, True)
        await app.edit("takes", "3h")
        assert "Ends 21:00" in app.inspector


async def test_from_the_board_a_sensor_shows_what_became_of_its_upstream_run():
    async with explorer("incident", (160, 45)) as app:
        await app.burst("/", *"finance", "enter", "enter")
        await go_to(app, "2026-05-06 03:00")
        assert "✖ Failed (upstream)" in app.inspector
        assert "✖ fx_rates, by wait_for_fx_rates Its run due Wed 6 May 00:30 UTC was missed." in app.inspector
        await app.burst("escape", "/", "ctrl+u", *"search_index", "enter", "enter")
        await app.press("left")
        assert ("Asset run ·" in app.screen, "✓ Succeeded" in app.inspector) == (True, True)


async def test_the_first_frame_does_not_wait_and_a_lost_connection_keeps_the_history(airflow):
    may_answer = threading.Event()
    airflow.fault = lambda path: may_answer.wait(PATIENCE) and None
    async with DagwhenApp(with_history(airflow.url, "2026-05-01T23:30Z")).run_test(size=(135, 37)) as pilot:
        app = Driver(pilot)
        while app.view is None:
            await pilot.pause(0.01)
        assert not app.view.has_history
        may_answer.set()
        await app.until(lambda: app.view.has_history)
        await app.press("z", "z")
        before = marks(app)
        airflow.fault = lambda path: (403, {"detail": "No."})
        await app.press("ctrl+r")
        assert "The history is 1 min old" in app.inspector
        assert "○" in marks(app) == before
        airflow.fault, airflow.runs = lambda path: None, runs("a", range(-20, 24))
        await app.press("ctrl+r")
        assert ("min old" in app.inspector, "○" in marks(app)) == (False, False)


async def test_a_dag_with_no_file_is_reopened_by_its_url(airflow):
    async with explorer(with_history(airflow.url, "2026-05-01T23:30Z", paths=()), (135, 37)) as app:
        await app.press("enter", "z", "z")
        assert "○" in marks(app)
        await app.edit("takes", "5m")
        await app.press("escape", "ctrl+q")
    [words] = map(shlex.split, app.app.exit_commands)
    assert (words[:4], words[words.index("--takes") + 1]) == (["dagwhen", airflow.url, "--only", "a"], "5m")
    assert "needs a terminal" in run_command(*words[1:]).err


@pytest.mark.parametrize("url", ["http://me:hunter2@{}", "http://{}/?token=hunter2"])
async def test_a_url_with_a_secret_is_refused_and_never_shown(airflow, url):
    async with explorer(with_history(url.format(airflow.url.removeprefix("http://")))) as app:
        assert "The history could not be loaded" in app.inspector
        await app.press("y", "down", "down", "enter")
        assert app.app.clipboard.startswith("dagwhen dags:a")
        assert "hunter2" not in app.app.clipboard + app.screen


def test_the_screen_imports_neither_the_history_nor_the_forecast():
    script = "import sys, dagwhen.tui.app, dagwhen.tui.explorer.screen; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    found = [name for name in modules if name.startswith(("dagwhen.engine.history.", "dagwhen.engine.forecast"))]
    assert found == ["dagwhen.engine.history.runs"]
