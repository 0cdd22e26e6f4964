"""The board, by its keys and the mouse."""

import asyncio
import os
import random
import threading
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path

import pytest
from textual import events
from textual.geometry import Size

from dagwhen.tui.app import DagwhenApp
from dagwhen.tui.board import progressive_read
from dagwhen.tui.widgets import editor
from tests.driving import PATIENCE, Driver, click_events, explorer, key_event, opened
from tests.projects import dag, sensor

NOW = {"now": "2026-12-25 12:00"}
DESK = '# Ours.\n[[schedule]]\nname = "a"\ncron = "0 6 * * *"\n\n[[schedule]]\nname = "b"\ncron = "0 7 * * *"\n'


@pytest.fixture(autouse=True)
def files(folder):
    folder(
        {
            "dags/ingest.py": dag("ingest", "'0 1 * * *'"),
            "dags/marts.py": dag("marts", "'0 4 * * *'", body=sensor("ingest", 3)),
            "dags/late.py": dag("late", "'0 5 * * *'", body=sensor("marts", 2)),
            "dags/clicks.py": "from helper import CRON\n" + dag("clicks", "CRON"),
            "dags/helper.py": "CRON = '30 * * * *'",
            "desk.toml": DESK,
        }
    )


def board(path="dags", size=(120, 36), **flags):
    return explorer(opened(path, **NOW, **flags), size)


def names(app):
    return " ".join(entry.name for entry in app.main.view.listing.entries)


def selected(app):
    return app.main.view.selected.name


async def save(app, file, text):
    """Write or remove the file, and wait for the board to reload."""
    loader = app.main.loader
    before, notice = loader.original.project, app.main.view.notice
    Path(file).unlink() if text is None else Path(file).write_text(text)
    await app.until(lambda: loader.original.project is not before or app.main.view.notice != notice)


async def what_if(app, name, cron):
    await app.burst("/", *name, "enter", "escape", "enter")
    await app.edit("cron", cron)
    await app.press("enter", "escape")


async def test_it_sorts_zooms_and_moves_in_time():
    async with board() as app:
        assert "dags · 4 DAGs" in app.screen
        assert "Fri 25 Dec 2026" in app.screen
        assert "1 error" in app.screen
        orders = []
        for _ in range(3):
            orders.append(names(app))
            await app.press("s")
        assert orders == ["late ingest marts clicks", "clicks ingest late marts", "clicks ingest marts late"]
        for keys, words in [
            (["right"], "Sat 26 Dec 2026"),
            (["z", "right"], "Mon 28 Dec to Sun 3 Jan 2027"),
            (["z", "left", "left"], "November 2026"),
            (["z", "g", *"2027-03-04 10:00", "enter"], "△ 10:00"),
            (["t"], "▼ now"),
            (["?"], "Move the time cursor"),
        ]:
            await app.burst(*keys)
            assert words in app.screen


async def test_the_filter_narrows_as_it_is_typed_and_enter_keeps_it():
    async with board(size=(80, 24)) as app:
        await app.burst("/", "s")
        assert names(app) == "ingest marts clicks"
        await app.burst("q", "backspace", "down", "enter")
        assert (names(app), selected(app)) == ("ingest marts clicks", "marts")
        assert "3 of 4 match “s”" in app.screen
        await app.burst("enter", "escape")
        assert names(app) == "ingest marts clicks"
        await app.burst("/", *"[/x]", "enter", "enter", "l", "down")
        assert "Nothing matches “[/x]”" in app.screen
        await app.press("escape")
        assert (names(app), selected(app)) == ("late ingest marts clicks", "marts")


async def test_findings_lead_to_their_dag_and_links_narrow_to_it():
    async with board() as app:
        await app.burst("/", *"clicks", "enter", "f")
        assert "sensor-misses" in app.screen
        await app.burst("enter", "l")
        assert (names(app), selected(app)) == ("ingest marts late", "late")
        assert "✖ waits for marts" in app.screen
        await app.press("escape")
        assert (names(app), selected(app)) == ("late ingest marts clicks", "late")


async def test_the_explorer_opens_on_the_day_in_view():
    async with board() as app:
        await app.burst("down", "right", "right", "enter")
        assert (app.view.prediction.name, app.view.prediction.zone.local(app.view.run.run_after).day) == ("ingest", 27)
        await app.press("escape")
        assert selected(app) == "ingest"
        assert "What-if" not in app.screen


async def test_a_what_if_marks_the_sensors_that_it_breaks_until_it_is_reset():
    async with board() as app:
        await what_if(app, "ingest", "0 2 * * *")
        assert "What-if on ingest breaks 1 sensor" in app.screen
        assert "↯ marts" in app.screen
        assert "--cron '0 2 * * *'" in app.main.reopen_commands()[0]
        await save(app, "dags/helper.py", "CRON = '45 * * * *'")
        assert "45 * * * *" in app.screen
        assert "↯ marts" in app.screen
        await app.press("enter")
        assert app.view.prediction.spec.stated["cron"] == "0 2 * * *"
        await app.press("escape", "r")
        assert "↯" not in app.screen
        assert app.main.reopen_commands() == []


async def test_a_reset_and_a_what_if_are_undone_and_redone():
    async with board() as app:
        await what_if(app, "ingest", "0 2 * * *")
        commands = app.main.reopen_commands()
        await app.press("r")
        for key, is_on in [("ctrl+z", True), ("ctrl+z", False), ("ctrl+z", False), ("ctrl+y", True), ("ctrl+y", False)]:
            await app.press(key)
            assert ("↯ marts" in app.screen, app.main.reopen_commands()) == (is_on, commands * is_on)


async def test_a_what_if_ends_when_its_file_says_the_same():
    async with board() as app:
        await what_if(app, "ingest", "0 2 * * *")
        await save(app, "dags/ingest.py", dag("ingest", "'0 2 * * *'") + "\n")
        assert "What-if" not in app.screen
        assert "✖ marts" in app.screen
        await save(app, "dags/ingest.py", dag("ingest", "'0 1 * * *'"))
        assert "What-if" not in app.screen
        assert "✖ marts" not in app.screen


async def test_quitting_offers_to_save_a_what_if_on_a_schedule_file():
    async with board("desk.toml") as app:
        await what_if(app, "b", "0 9 * * *")
        await app.press("q")
        assert app.app.return_code is None
        await app.press("enter")
        assert app.app.return_code == 0
    assert "0 9 * * *" in Path("desk.toml").read_text()
    assert Path("desk.toml").read_text().startswith("# Ours.")


async def test_rows_follow_files_that_are_added_changed_and_removed():
    async with board() as app:
        await app.press("home")
        await save(app, "dags/new.py", dag("new", "None"))
        assert (names(app), selected(app)) == ("late ingest marts new clicks", "late")
        await save(app, "dags/late.py", dag("late", "'0 6 * * *'", body=sensor("marts", 2)) + "\n")
        assert "nothing is wrong" in app.screen
        await save(app, "dags/new.py", "from airflow import DAG\nDAG(")
        assert "? new" in app.screen
        await save(app, "dags/late.py", None)
        assert names(app) == "new ingest marts clicks"


async def test_a_file_that_turns_bad_leaves_the_earlier_rows():
    async with board("desk.toml") as app:
        await save(app, "desk.toml", DESK + "[[")
        assert names(app) == "a b"
        assert "earlier version" in app.screen
        await save(app, "desk.toml", DESK.replace('"b"', '"other"'))
        assert names(app) == "a other"
        assert "earlier version" not in app.screen


@asynccontextmanager
async def board_that_is_still_reading(folder, monkeypatch):
    """Yields the app once it has rows, and an event that lets the read finish."""
    folder({f"dags/helper_{number}.py": "" for number in range(40)})  # A small project is shown only when complete.
    may_finish, read_project = threading.Event(), progressive_read.read_project
    monkeypatch.setattr(
        progressive_read, "read_project", lambda *given: (read_project(*given), may_finish.wait(PATIENCE))[0]
    )
    async with DagwhenApp(opened("dags", **NOW)).run_test(size=(120, 36)) as pilot:
        app = Driver(pilot)
        async with asyncio.timeout(PATIENCE):
            while "clicks" not in app.main.rows.text:
                await pilot.pause(0.01)
        yield app, may_finish


async def test_rows_appear_while_files_are_still_being_read(folder, monkeypatch):
    async with board_that_is_still_reading(folder, monkeypatch) as (app, may_finish):
        assert not app.main.loader.is_loaded
        may_finish.set()
        await app.settle()
        assert names(app) == "late ingest marts clicks"


async def test_enter_on_an_early_row_opens_it_once_all_is_read(folder, monkeypatch):
    async with board_that_is_still_reading(folder, monkeypatch) as (app, may_finish):
        first = selected(app)
        app.main.action_explore()
        may_finish.set()
        await app.settle()
        assert app.view.prediction.name == first
        assert len(app.main.file.project.specs) == 4


@pytest.mark.parametrize(("flags", "words"), [({}, "There is no DAG or schedule in"), ({"tz": "Mars"}, "Mars")])
async def test_bad_input_ends_the_app_with_its_reason(flags, words):
    os.mkdir("empty")
    async with board("dags" if flags else "empty", **flags) as app:
        assert words in str(app.app.return_value)


async def test_the_mouse_selects_turns_scrolls_and_opens(folder):
    folder({f"dags/more_{number}.py": dag(f"more_{number}", "None") for number in range(10, 40)})
    async with board(size=(80, 24)) as app:
        await app.click_on("↑   marts")
        await app.click_on("›")
        assert selected(app) == "marts"
        assert "Sat 26 Dec 2026" in app.screen
        app.app.post_message(events.MouseScrollDown(None, 20, 10, 0, 0, 0, False, False, False))
        await app.settle()
        assert (app.main.view.top, selected(app)) == (3, "marts")
        await app.click(79, app.main.rows.region.bottom - 1)
        assert "more_39" in app.screen
        await app.pilot.double_click(offset=(8, app.main.rows.region.bottom - 1))
        await app.settle()
        assert app.view.prediction.name == "clicks"


async def test_a_helper_outside_the_folder_and_a_factorys_yaml_are_followed_too(folder):
    yaml = "yaml_dag:\n  schedule: '{}'\n  start_date: 2026-01-01\n  tasks: {{}}\n"
    folder(
        {
            "dags/sub/inner.py": "from helper import CRON\n" + dag("inner", "CRON"),
            "dags/sub/load.py": "import airflow\nfrom dagfactory import load_yaml_dags\nload_yaml_dags(globals())",
            "dags/sub/made.yml": yaml.format("0 7 * * *"),
        }
    )
    async with board("dags/sub") as app:
        await save(app, "dags/helper.py", "CRON = '45 11 * * *'")
        assert "45 11 * * *" in app.screen
        await save(app, "dags/sub/made.yml", yaml.format("15 8 * * *"))
        assert "15 8 * * *" in app.screen


@pytest.mark.parametrize("seed", range(int(os.environ.get("DAGWHEN_SEEDS", "2"))))
@pytest.mark.slow
async def test_bursts_of_input_while_files_change_leave_it_answering(seed):
    chance = random.Random(seed)
    keys = [
        *"llzzssutrfg//ae,.+-xny",
        *["up", "down", "left", "right", "enter", "escape"] * 2,
        "pagedown",
        "end",
        "tab",
    ]

    def inputs(size):
        x, y = chance.randrange(size.width), chance.randrange(max(size.height - 1, 1))  # Not on "quit".
        resized = Size(*chance.choice([(80, 24), (120, 36), (200, 60), (40, 13), (4, 2)]))
        wheel = events.MouseScrollDown(None, x, y, 0, 0, 0, chance.random() < 0.5, False, False)
        kinds = [[key_event(chance.choice(keys))], click_events(x, y), [wheel], [events.Resize(resized, resized)]]
        return chance.choices(kinds, [14, 2, 1, 1])[0]

    async with board() as app:
        first = app.main
        await what_if(app, "ingest", "0 2 * * *")
        for _ in range(4):
            name = chance.choice(["ingest", "marts", "late"])
            Path(f"dags/{name}.py").write_text(chance.choice(["", dag(name, body=sensor("late", 1)), dag(name)[:-9]]))
            first.loader.read()
            for event in [event for _ in range(15) for event in inputs(app.app.size)]:
                app.app.post_message(event)
            await app.settle()
        await app.burst(*["escape"] * 5, "?")
        assert (type(app.app.screen).__name__, app.app.return_code) == ("HelpDialog", None)


async def test_what_holds_for_the_whole_project_is_not_repeated_for_each_dag(folder):
    folder({"requirements.txt": "apache-airflow==2.10.5", ".git/HEAD": ""})
    async with board() as app:
        assert "The whole project" in app.main.inspector.text
        await app.press("down")
        assert "requirements.txt" not in app.main.inspector.text
        await app.press("f")
        assert "requirements.txt" in app.screen


async def test_plus_and_minus_move_a_dag_by_an_hour_as_a_what_if():
    async with board() as app:
        await app.burst("/", *"ingest", "enter", "escape", "+", "+")
        assert "0 3 * * *" in app.screen
        assert "What-if on ingest breaks 1 sensor" in app.screen
        assert app.main.reopen_commands() == ["dagwhen dags:ingest --cron '0 3 * * *' --now 2026-12-25T12:00:00+00:00"]
        await app.burst("-", "-")
        assert "What-if" not in app.screen
        await app.burst("/", *"clicks", "enter", "+")
        assert "runs in every hour" in app.toasts


async def test_a_what_if_says_which_dag_it_makes_late(folder):
    folder({"dags/late.py": ""})
    async with board(takes="marts=90m", ready_by="marts=06:00") as app:
        assert "nothing is wrong" in app.screen
        await app.burst("/", *"ingest", "enter", "+", "/", "ctrl+u", *"marts", "enter", "+")
        assert "What-if on ingest and marts makes marts late" in app.screen
        await app.press("r", "r")
        assert "nothing is wrong" in app.screen


async def test_the_board_opens_on_the_day_of_a_run_that_will_be_late():
    Path("dags/late.py").unlink()
    async with board(takes="marts=3h", ready_by="marts=06:00") as app:
        assert (selected(app), "Sat 26 Dec 2026" in app.screen) == ("marts", True)
        assert "1h late" in app.screen


async def test_the_quietest_slot_gets_the_time_cursor():
    async with board() as app:
        await app.press("x", "n")
        assert "05:15–01:00  45 14 * * *   0 usually, 0 at most" in app.screen
        await app.press("enter")
        assert "△ 14:45" in app.screen
        assert "Nothing starts or runs." in app.screen
        await app.press("x", ",")
        assert "clicks 14:30" in app.screen
        await app.press("escape")
        assert "△" not in app.screen


async def test_y_copies_a_findings_fix_and_e_opens_its_line(monkeypatch):
    monkeypatch.setenv("VISUAL", "code --wait")
    started = []
    monkeypatch.setattr(editor.subprocess, "run", lambda command, check: started.append(command))
    async with board() as app:
        monkeypatch.setattr(app.app, "suspend", nullcontext)
        await app.press("y", "e")
        (finding,) = app.main.view.selected.warnings_and_errors
        assert app.app.clipboard == finding.note.fix
        assert started == [["code", "--wait", "--goto", f"{Path('dags/late.py').absolute()}:{finding.line}"]]
        monkeypatch.setenv("VISUAL", "")
        monkeypatch.setenv("EDITOR", "")
        await app.press("e")
        assert "Set EDITOR" in app.toasts
