"""Every key, pressed in the running app."""

import asyncio
import json
import shlex
import threading
from unittest.mock import patch

import pytest

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.rules.checker import schedule_notes
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.tui.app import DagwhenApp
from dagwhen.tui.cli import explore
from dagwhen.tui.explorer import navigation
from dagwhen.tui.explorer.keys import KEYS
from dagwhen.tui.startup import EXAMPLES, ExplorerTarget, default_target
from tests.driving import PATIENCE, Driver, explorer
from tests.support import NEW_YORK, at

SIX = {"cron": "0 6 * * *", "start": "2026-11-01", "catchup": "true", "now": "2026-11-03 12:00"}


def created(app):
    return app.run_id.removeprefix("scheduled__")[:16]


async def test_it_opens_on_thanksgiving_and_says_why_the_window_is_long():
    async with explorer("thanksgiving") as app:
        assert ("48h" in app.calendar.text, "Thanksgiving" in app.calendar.text) == (True, True)
        assert "Holiday-stretched: 48 h • There is no close on Thu 26 Nov 2026 (Thanksgiving)" in app.inspector
        assert app.app.focused is app.calendar


async def test_with_no_arguments_it_opens_on_the_nearest_holiday():
    async with explorer(default_target({"now": "2026-09-02"})) as app:
        assert "Labor Day" in app.inspector
        assert schedule_notes(app.view.prediction) == []


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("two-readings", "ds ≠ 2026-11-04 2026-11-03"),
        ("trigger-window", "Logical date Wed 4 Nov 06:00 UTC as stored Tue 3 Nov 06:00 UTC"),
        ("month-end", "Fri 28 May"),
        ("expiry", "Juneteenth"),
        ("clock-change", "moves this run to 03:30"),
        ("stall", "Airflow stops scheduling for good"),
    ],
)
async def test_each_example_shows_its_point(name, says):
    async with explorer(name) as app:
        assert says in app.inspector


async def test_the_keys_that_move_through_runs():
    async with explorer("thanksgiving") as app:
        for keys, expected in [
            (["right"], "2026-11-30T23:00"),
            (["l", "h", "left"], "2026-11-27T23:00"),
            (["down"], "2026-12-04T23:00"),
            (["j", "k", "up"], "2026-11-27T23:00"),
            (["pagedown"], "2026-12-28T23:00"),
            (["pageup"], "2026-11-27T23:00"),
            (["right_square_bracket"], "2026-12-24T23:00"),
            (["left_square_bracket"], "2026-11-27T23:00"),
            (["t"], "2026-12-02T23:00"),
        ]:
            await app.press(*keys)
            assert created(app) == expected, keys


async def test_the_ends_and_an_empty_search_are_explained():
    async with explorer(**SIX, end="2026-11-05") as app:
        await app.press("right")
        assert "the end date is Thu 5 Nov" in app.inspector
        await app.press("right_square_bracket")
        assert "no unusual run in the 10 years after" in app.inspector
        await app.press("left", "left", "left", "left")
        assert "There is no earlier run" in app.inspector


async def test_go_to_shows_its_reading_and_finds_the_reader():
    async with explorer("thanksgiving") as app:
        await app.press("g")
        await app.type("03/04/2027", "enter")
        assert "month first" in app.screen
        await app.type("25 Dec 10am")
        assert "= Fri 25 Dec 2026 10:00 EST" in app.screen
        await app.press("enter")
        assert (created(app), "One run reads Fri 25 Dec" in app.inspector) == ("2026-12-28T23:00", True)
        await app.press("g")
        await app.type("2026-01-01", "enter")
        assert "No run reads" in app.inspector
        assert "This is the next run" in app.inspector
        await app.press("g")
        await app.type("scheduled__2026-11-27T23:00:00+00:00", "enter")
        assert created(app) == "2026-11-27T23:00"


async def test_g_and_m_count_from_the_cursor_and_say_so():
    async with explorer("thanksgiving") as app:
        await app.burst("g", *"christmas")
        assert all(words in app.screen for words in ("= Fri 25 Dec 2026 12:00 EST", "the next from the cursor"))
        await app.burst("enter", "right", "m", *"16:00")
        assert all(words in app.screen for words in ("= Tue 29 Dec 2026 16:00", "Counted from the cursor"))
        await app.press("enter")
        assert app.view.trigger.at == at("2026-12-29T16:00-05:00")


async def test_manual_mode():
    async with explorer("thanksgiving") as app:
        await app.press("m")
        assert "2026-11-27 18:00" in app.screen
        await app.press(*"2026-11-28 10:00", "enter")
        assert "▲ 10:00" in app.screen
        assert "the same window as run 3" in app.inspector
        for keys, expected in [
            (["right", "full_stop"], "28T11:01"),
            (["left", "comma", "down"], "29T10:00"),
            (["up", "left_square_bracket"], "27T18:00"),
            (["right_square_bracket"], "30T18:00"),
            (["comma"], "30T17:59"),
        ]:
            await app.press(*keys)
            assert app.view.trigger.at == at(f"2026-11-{expected}-05:00"), keys
        await app.press("v", "right")
        assert "Logical date  none" in app.screen
        await app.press("enter")
        assert "It has no window at all" in app.inspector
        await app.press("v", "tab", *"2026-11-25 18:00", "enter")
        assert "Airflow refuses the trigger" in app.inspector
        await app.press("escape")
        assert (app.view.trigger, created(app)) == (None, "2026-11-27T23:00")


async def test_flipping_the_reading_stays_on_the_run_and_brings_the_interval_back():
    async with explorer(**SIX, interval="2h") as app:
        await app.press("r")
        assert (created(app), "Interval reading" in app.inspector) == ("2026-11-04T06:00", True)
        await app.press("r")
        assert (created(app), "Reads 2 h" in app.inspector) == ("2026-11-04T06:00", True)
    async with explorer("thanksgiving") as app:
        await app.press("r")
        assert "Only a cron or a fixed period has two readings" in app.inspector


async def test_side_b_can_be_edited_and_follows_the_first():
    async with explorer("thanksgiving") as app:
        await app.press("c")
        assert "B 0 18 * * 1-5, interval" in app.inspector
        assert "Length ≠ 48 h 24 h" in app.inspector
        await app.press("e", "right")
        await app.edit("cron", "0 20 * * *")
        assert "A XNYS close at 18:00 B 0 20 * * *, interval" in app.inspector
        assert "Two runs read the 22 h" in app.inspector
        await app.focus_field("side")
        await app.press("left")
        await app.edit("start", "2026-11-16")
        assert app.view.second.settings.restriction.earliest == at("2026-11-16T00:00-05:00")
        await app.press("escape", "c")
        assert app.view.second is None


async def test_findings_jump_to_the_run():
    async with explorer(cron="0 18 * * 1-5", tz=NEW_YORK, against="XNYS", now="2026-11-01") as app:
        await app.press("f")
        assert "⚠ closed-day ×10" in app.screen
        assert "Checking" not in app.screen
        await app.press("enter")
        assert created(app) == "2026-11-26T23:00"


@pytest.mark.parametrize(
    ("cron", "second_run", "row_on"), [("* * * * *", "12:01:00", "13:01:00"), ("* * * * * *", "12:00:01", "12:01:01")]
)
async def test_every_zoom_takes_every_key_and_the_day_reaches_each_run(cron, second_run, row_on):
    async with explorer(cron=cron, now="2026-11-03 12:00") as app:
        await app.press("z")
        assert app.calendar.border_title == "2026 · UTC"
        await app.press("down", "up", "pagedown", "pageup", "z", "right")
        assert (app.run_id[22:30], "◆ run 2" in app.screen, "●●●●●●" in app.screen) == (second_run, True, True)
        await app.press("down")
        assert app.run_id[22:30] == row_on
        await app.press("m", "enter")
        for _ in range(3):
            assert f"▲ {row_on[:3]}" in app.calendar.text
            await app.press("z")


async def test_u_changes_whose_time_is_shown():
    async with explorer("thanksgiving") as app:
        await app.press("u")
        assert app.calendar.border_title.endswith("UTC")
        await app.press("u")
        assert "this machine's zone" in app.inspector
        await app.press("u")
        assert app.calendar.border_title.endswith(NEW_YORK)


def target_of(command):
    """What the app is opened on by this command line."""
    with patch("dagwhen.tui.app.DagwhenApp") as app, patch("sys.stdin"), patch("sys.stdout"), patch("sys.stderr"):
        app.return_value.run.return_value, app.return_value.exit_commands = None, []
        explore.explore.main(shlex.split(command)[1:], standalone_mode=False)
    return app.call_args.args[0]


async def test_copying_shows_the_text_and_the_command_reopens_the_view():
    async with explorer("thanksgiving") as app:
        await app.press("right", "c", "z", "y", "enter")
        assert json.loads(app.app.clipboard)["run_id"] == app.run_id
        await app.press("down", "enter")
        assert 'TradingCloseTimetable(exchange="XNYS"' in app.app.clipboard
        assert "TradingCloseTimetable" in app.screen
        await app.press("down", "enter")
        command = app.app.clipboard
        await app.press("down", "y")
        assert json.loads(app.app.clipboard)["data_interval_end"] == "2026-11-30T23:00:00+00:00"
        await app.press("escape")
        calendar = app.calendar.text

    async with explorer(target_of(command)) as app:
        assert app.calendar.text == calendar


@pytest.mark.slow
async def test_help_lists_every_key_and_keys_do_not_act_behind_it():
    async with explorer(size=(120, 60), **SIX) as app:
        await app.press("question_mark")
        shown = app.screen
        await app.press("z", "end")
        assert [key.help for key in KEYS if key.help not in shown + app.screen] == []
        await app.press("escape")
        assert app.view.zoom == "weeks"


async def test_the_palette_opens_examples_and_the_theme_is_remembered():
    async with explorer(**SIX) as app:
        await app.press("ctrl+p", *"example stall")
        await app.press("enter")
        assert app.view.prediction.spec == EXAMPLES["stall"].target().spec
        for words in ("theme", "nord"):
            await app.press(*["ctrl+p"] * (words == "theme"), *words)
            await app.press("enter")
    async with explorer(**SIX) as app:
        assert app.app.theme == "nord"


@pytest.mark.parametrize("keys", [["q"], ["e", "ctrl+q"], ["g", "ctrl+q"]])
async def test_quitting(keys):
    async with explorer(**SIX) as app:
        await app.press(*keys[:-1])
        assert app.app.return_code is None
        await app.press(keys[-1])
    assert app.app.return_code == 0


async def test_the_first_frame_and_quitting_do_not_wait_for_a_slow_calendar(monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(Prediction, "of", lambda *_: release.wait())
    app = DagwhenApp(ExplorerTarget(ScheduleSpec({"exchange": "XKRX"})))
    async with app.run_test(size=(120, 36)) as pilot:
        async with asyncio.timeout(PATIENCE):  # Painting is held for a moment, in case the calendar is quick.
            while "Loading…" not in app.screen.panes.calendar.text:
                await pilot.pause(0.01)
        assert "XKRX" in app.screen.form.lines_view.text
        await Driver(pilot).burst("right", "m", "f", "q")
    assert app.return_code == 0
    (loader,) = (thread for thread in threading.enumerate() if thread.name == "load")
    assert loader.daemon


async def test_editing_during_a_search_drops_its_answer(monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(
        navigation, "find_unusual", lambda sides, *_: release.wait() and (sides[0], sides[0].timeline.run(1))
    )
    async with explorer(**SIX) as app:
        await app.pilot.press("right_square_bracket")
        while "search" not in app.main.jobs.running:
            await app.pilot.pause()
        await app.pilot.press("r")
        await app.settle()
        release.set()
        await app.settle()
        assert (created(app), "Interval reading" in app.inspector) == ("2026-11-04T06:00", True)


async def test_moves_that_pile_up_are_all_made():
    async with explorer(cron="* * * * *", now="2026-11-03 12:00") as app:
        for _ in range(2000):
            app.main.action_step_run(1)
        await app.settle()
        assert app.view.run.number == 2001


async def test_the_mouse_selects_and_scrolls():
    async with explorer("thanksgiving") as app:
        lines = app.calendar.text.splitlines()
        y = next(y for y, line in enumerate(lines) if "96h" in line)
        await app.pilot.click("#calendar", offset=(lines[y].index("96h") + 1, y + 1))
        await app.settle()
        assert created(app) == "2026-12-28T23:00"
        app.calendar.on_mouse_scroll_down()
        await app.settle()
        assert ("Thanksgiving" in app.calendar.text, created(app)) == (False, "2026-12-28T23:00")


@pytest.mark.parametrize("zooms", [0, 1, 2])
@pytest.mark.slow
async def test_shrinking_to_nothing_and_back(zooms):
    async with explorer("two-readings") as app:
        await app.press(*"z" * zooms)
        for size in [(20, 5), (8, 2), (60, 12), (200, 60), (120, 36)]:
            await app.pilot.resize_terminal(*size)
            await app.press("right", "left")
        assert "◆ A run 4" in app.screen


async def test_at_80_by_24_there_are_weeks_the_inspector_and_the_main_keys():
    async with explorer(default_target({"now": "2026-12-25 09:00"}), size=(80, 24)) as app:
        await app.press("right", "left")  # This dismisses the welcome message, and the keys that it names.
        assert sum("24h" in line for line in app.screen.splitlines()) >= 3
        assert app.run_id in app.screen
        assert all(
            words in app.screen.splitlines()[-1] for words in ("← → run", "m manual", "g go to", "? help", "q quit")
        )
        assert "Exchange" not in app.screen
        await app.press("e")
        assert "Exchange      XNYS" in app.screen
        await app.press("escape")
        assert "Exchange" not in app.screen


@pytest.mark.parametrize("keys", [["f"], ["ctrl+p", *"zzzz"]])
async def test_paging_through_an_empty_list_does_nothing(keys):
    async with explorer(cron="none") as app:
        await app.press(*keys)
        await app.press("pageup", "pagedown")
        assert app.app.screen is not app.main


async def test_the_palette_runs_the_keys_commands():
    async with explorer(**SIX) as app:
        await app.press("ctrl+p", *"zoom")
        await app.press("enter")
        assert app.view.zoom == "year"


async def test_the_calendar_takes_its_colours_from_any_theme():
    async with explorer("thanksgiving", size=(80, 24)) as app:
        looks = set()
        for name in app.app.available_themes:
            app.app.theme = name
            await app.pilot.pause()
            looks.add(tuple(segment.style for segment in app.calendar.render_line(3)))
        assert len(looks) >= len(app.app.available_themes) - 1


async def test_the_default_screen_says_how_to_start_and_n_takes_a_cron():
    async with explorer(default_target({"now": "2026-09-02"}), size=(80, 24)) as app:
        assert "This is a sample" in app.screen
        assert all(key in app.screen.splitlines()[-1] for key in ("n cron", "o open", "Ctrl+P palette", "q quit"))
        await app.burst("n", *"15 7 * * *", "enter")
        assert (created(app)[-5:], app.view.prediction.settings.kind.label) == ("11:15", "Cron")
        assert "This is a sample" not in app.inspector


@pytest.mark.parametrize(("keys", "message", "key"), [([], "Press r", "r reading"), (["c"], "press y", "y copy")])
async def test_the_footer_keeps_a_key_that_the_screen_asks_for(keys, message, key):
    async with explorer(size=(60, 110), **SIX) as app:
        await app.press(*keys)
        assert (message in app.screen, key in app.screen.splitlines()[-1]) == (True, True)
        await app.pilot.resize_terminal(60, 16)
        await app.until(lambda: key not in app.screen.splitlines()[-1])
        assert message not in app.screen


async def test_in_a_comparison_the_search_and_the_findings_cover_side_b():
    spec = ScheduleSpec({"cron": "0 12 * * *", "tz": NEW_YORK, "now": "2027-03-01"})
    async with explorer(ExplorerTarget(spec, second={"cron": "30 2 * * *"})) as app:
        await app.press("right_square_bracket")
        assert app.view.second_run.run_after == at("2027-03-14T03:30-04:00")
        assert "Notes on B" in app.inspector
        await app.press("t", "f")
        assert "Side B" in next(line for line in app.screen.splitlines() if "clock-change" in line)
        await app.click_on("clock-change")
        assert app.view.second_run.run_after == at("2027-03-14T03:30-04:00")
        await app.press("right", "right")
        assert app.view.second_run.run_after == at("2027-03-15T02:30-04:00")


async def test_a_date_with_no_year_is_not_taken_from_before_the_start_date():
    async with explorer(**SIX) as app:
        await app.burst("g", *"31 oct", "enter")
        assert created(app) == "2027-10-31T06:00"
        await app.burst("g", *"31 oct 2026", "enter")
        assert "It is before the start date, Sun 1 Nov 2026" in app.inspector


async def test_copied_code_says_when_it_needs_the_plugin():
    for example, needs_plugin in (("thanksgiving", True), ("stall", False)):
        async with explorer(example) as app:
            await app.press("y", "down", "enter")
            assert ("needs dagwhen's plugin installed" in app.app.clipboard) is needs_plugin
