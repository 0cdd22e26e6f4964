"""The board with a run history."""

import threading
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from dagwhen.engine.project.project import LoadRequest, SourcePath
from dagwhen.tui.app import DagwhenApp
from dagwhen.tui.clock import real_time
from dagwhen.tui.widgets import history_loader
from tests.driving import PATIENCE, Driver, explorer
from tests.histories import NOW, commands, job, reported, run, runs, write_history, write_jobs
from tests.mock_airflow import SECRET, MockAirflow
from tests.support import run_command

pytestmark = pytest.mark.slow

LATE_ON_1_MAY = "2026-05-01T23:30Z"


def board(history, now=NOW, paths=("dags",)):
    sources = tuple(SourcePath(Path(each)) for each in paths)
    return LoadRequest(real_time(), sources, {"now": now}, history=(history,))


def row(app, name):
    return next(line for line in app.main.rows.text.splitlines() if f" {name} " in line)


def inspected(app):
    return " ".join(app.main.inspector.text.split())


def an_hour_passes(monkeypatch):
    monkeypatch.setattr(history_loader, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 3600))


@pytest.fixture
def airflow(folder, monkeypatch):
    monkeypatch.setenv("DAGWHEN_USER", "me")
    monkeypatch.setenv("DAGWHEN_PASSWORD", SECRET)
    write_jobs(job("a"))
    with closing(MockAirflow()) as mock:
        yield mock


async def test_the_incident_opens_on_its_outage_with_the_findings_and_commands_of_audit():
    async with explorer("incident", (135, 28)) as app:
        request = app.main.view.overview.project.request
        audit = ("audit", str(request.paths[0].path), "--history", *request.history, "--now", request.settings["now"])
        errors = [each for each in run_command(*audit, "--format", "json").json if each["severity"] == "error"]
        shown = [each for each in app.main.view.overview.warnings_and_errors if each.note.series]
        assert sorted(each.note.message for each in shown) == sorted(each["message"] for each in errors)
        assert "history to 09:00" in app.screen
        assert "░ outage ░" in app.screen
        assert (app.main.view.selected.name, row(app, "inventory").count("○")) == ("inventory", 3)
        assert "No DAG started a run from Fri 8 May 21:00 to Sat 9 May 08:00" in inspected(app)
        await app.press("y")
        assert ["--dag-id inventory" in line for line in commands(app.app.clipboard)] == [True]
        await app.press("Y")
        assert sorted(commands(app.app.clipboard)) == sorted(commands(run_command(*audit, "--commands").out))


async def test_a_real_run_shows_its_wait_and_the_chain_before_its_deadline():
    async with explorer("incident", (135, 28)) as app:
        await app.burst("/", *"finance", "enter", "escape", "left")
        assert "┄━✓" in row(app, "sales_mart").replace("═", "━").replace("━━━━", "")
        assert "Ready by 07:00 on Fri 8 May ✓ Ended at" in inspected(app)
        assert [name for name in ("orders", "payments", "sales_mart") if "═" in row(app, name)] == [
            "orders",
            "sales_mart",
        ]


async def test_it_opens_on_the_day_of_the_latest_fault_and_follows_the_file(folder):
    write_jobs(job("a", "0 */6 * * *"), job("b", "0 */6 * * *"), job("off", "0 */6 * * *"))
    hours = range(6, 229, 6)
    others = [*runs("b", hours, 6), *runs("off", hours[:4], 6)]
    dags = [reported(name, "0 */6 * * *", is_paused=name == "off") for name in ("a", "b", "off")]
    write_history([*runs("a", hours, 6, but=(54,)), *others], dags)
    async with explorer(board("history.jsonl"), (135, 28)) as app:
        assert "Sun 3 May 2026" in app.screen
        assert [char for char in row(app, "a") if char in "✓○"] == [*"✓○✓✓"]
        assert row(app, "off").endswith("paused")
        await app.burst("g", *"2026-05-03 06:00", "enter")
        assert "○ a missed at 06:00" in inspected(app)
        assert app.main.inspector.text.split("missed at 06:00\n")[1].splitlines()[0].count("Other DAGs ran from") == 1
        write_history([*runs("a", hours, 6, but=(54,)), run("a", 54, 6, started=227, kind="backfill"), *others], dags)
        await app.until(lambda: "nothing is wrong" in app.screen)
        assert [char for char in row(app, "a") if char in "✓○·"] == [*"✓·✓✓"]


async def test_the_history_gives_an_unresolved_dag_its_schedule(folder):
    write_jobs(job("a", "os.environ['WHEN']"), job("b"))
    write_history(
        [*runs("a", range(200, 229), but=(220,)), *runs("b", range(200, 229))], [reported("a"), reported("b")]
    )
    async with explorer(board("history.jsonl"), (135, 28)) as app:
        assert "0 * * * *" in row(app, "a")
        assert [each.code for each in app.main.view.overview.warnings_and_errors] == ["missed-run"]


async def test_rows_do_not_wait_for_the_network(airflow):
    may_answer = threading.Event()
    airflow.fault = lambda path: may_answer.wait(PATIENCE) and None
    async with DagwhenApp(board(airflow.url, LATE_ON_1_MAY)).run_test(size=(135, 28)) as pilot:
        app = Driver(pilot)
        while "●" not in app.main.rows.text:
            await pilot.pause(0.01)
        assert "nothing is wrong" not in app.main.rows.text
        may_answer.set()
        await app.settle()
        assert "○" in row(app, "a")


async def test_a_lost_connection_keeps_the_history_and_says_how_old_it_is(airflow, monkeypatch):
    async with explorer(board(airflow.url, LATE_ON_1_MAY), (135, 28)) as app:
        airflow.fault = lambda path: (403, {"detail": "No."})
        await app.press("ctrl+r")
        assert "The history is 1 min old, since refreshing it failed." in app.screen
        assert "○" in row(app, "a")
        airflow.fault, airflow.runs = lambda path: None, runs("a", range(-20, 24))
        an_hour_passes(monkeypatch)
        await app.until(lambda: "nothing is wrong" in app.screen)
        assert "min old" not in app.screen


async def test_a_refused_login_is_shown_and_not_tried_again_unasked(airflow, monkeypatch):
    monkeypatch.setenv("DAGWHEN_PASSWORD", "wrong")
    async with explorer(board(airflow.url, LATE_ON_1_MAY), (135, 28)) as app:
        asked = len(airflow.requests)
        an_hour_passes(monkeypatch)
        app.main.tick()
        await app.settle()
        assert len(airflow.requests) == asked
        assert "The history could not be loaded" in app.screen
        assert "Ctrl+R refresh" in app.screen
        assert "nothing is wrong" not in app.screen


async def test_a_url_alone_is_a_source(airflow):
    async with explorer(board(airflow.url, LATE_ON_1_MAY, paths=()), (135, 28)) as app:
        assert "1 DAG · Airflow 3.1.8" in app.screen
        assert "○" in row(app, "a")
        await app.press("e")
        assert "there is no file to open" in app.toasts
    airflow.fault = lambda path: (403, {"detail": "No."})
    async with explorer(board(airflow.url, paths=()), (135, 28)) as app:
        assert app.app.return_value


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["dags", "--history", "nowhere.csv"], "There is no file"),
        (["@daily", "--history", "dags/jobs.py"], "a typed schedule has none"),
        (["--example", "stall", "--history", "dags/jobs.py"], "not with an example"),
    ],
)
def test_a_history_that_cannot_apply_is_refused(folder, arguments, words):
    write_jobs(job("a"))
    result = run_command(*arguments)
    assert (result.status, words in result.err) == (2, True)
