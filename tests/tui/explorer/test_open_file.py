"""Opening, watching and saving files, and leaving them."""

import shlex
from pathlib import Path

import pytest

from dagwhen.engine.settings.schedule_file import read_schedule_file
from tests.driving import explorer, opened

pytestmark = pytest.mark.slow

DAG = "from datetime import datetime\nfrom airflow.sdk import DAG\ndag = DAG({}, start_date=datetime(2026, 1, 1))\n"
DESK = '# Ours.\n[[schedule]]\nname = "[/x]desk"\nholidays = ["2026-12-28 [b]休み[/x]"]\nnow = 2026-12-27\n'
NOW = {"now": "2026-12-27"}


@pytest.fixture(autouse=True)
def files(folder):
    folder(
        {
            "dags/a.py": DAG.format("'alpha', schedule='*/45 * * * *'"),
            "dags/c.py": DAG.format("'gamma', schedule=DAG.elsewhere()"),
            "dags/empty.py": "",
            "dags/notes.txt": "",
            "desk.toml": DESK,
        }
    )


def stated(file):
    return {spec.name: spec.stated for spec in read_schedule_file(Path(file))}


async def test_an_unresolved_dag_is_completed_in_the_form():
    async with explorer(opened("dags/c.py", **NOW)) as app:
        assert "elsewhere" in app.calendar.text
        await app.burst("e", *"@weekly")
        assert app.run_id == "scheduled__2026-12-27T00:00:00+00:00"


async def test_o_browses_and_stays_open_on_what_cannot_be_opened():
    async with explorer(cron="@daily") as app:
        await app.burst("o", *"nowhere", "enter")
        assert "There is no file or folder 'nowhere'" in app.screen
        await app.type("da", "enter")
        assert ("a.py" in app.screen, "notes.txt" in app.screen) == (True, False)
        await app.burst(*"emp", "enter")
        assert "There is no DAG or schedule in dags/empty.py" in app.screen
        await app.burst(*["backspace"] * 3, "down", "down", "enter")
        assert app.view.prediction.name == "alpha"
        await app.press("o", "enter")
        assert (type(app.main).__name__, len(app.app.main_screens)) == ("BoardScreen", 1)


async def test_users_text_stays_text():
    async with explorer(cron="@daily") as app:
        await app.burst("o", *"desk.toml:[/x]desk", "enter")
        assert all(text in app.screen for text in ("─ [/x]desk ─", "[b]休み[/x]"))
        await app.press("f")
        assert "([b]休み[/x])" in app.screen


async def test_a_saved_file_is_read_again_under_the_forms_edits(folder):
    async with explorer(opened("dags/a.py", **NOW)) as app:
        await app.edit("tz", "Asia/Tokyo")
        folder({"dags/a.py": DAG.format("'alpha', schedule='@monthly'")})
        await app.until(lambda: "Reloaded" in app.inspector)
        assert app.run_id == "scheduled__2026-12-31T15:00:00+00:00"
        await app.press("ctrl+z")
        assert app.run_id == "scheduled__2027-01-01T00:00:00+00:00"
        folder({"dags/a.py": "from airflow import DAG\nDAG(("})
        await app.until(lambda: "could not be reloaded" in app.inspector)
        assert ("still the earlier version" in app.inspector, app.view.prediction.name) == (True, "alpha")


async def test_a_holiday_list_is_read_again_when_it_is_saved(folder):
    folder({"closures.txt": "2026-12-28\n"})
    async with explorer(holidays="closures.txt", **NOW) as app:
        folder({"closures.txt": "2026-12-28\n2026-12-29 Stock take\n"})
        await app.until(lambda: "Reloaded" in app.inspector)
        assert ("Stock take" in app.calendar.text, "Reloaded closures.txt" in app.inspector) == (True, True)


async def test_saving_asks_only_before_replacing_something_else():
    async with explorer(opened("desk.toml")) as app:
        await app.focus_field("close")
        await app.burst(*"17:00", "ctrl+s")
        await app.press("enter")
        assert ("Saved to desk.toml" in app.inspector, "(edited)" in app.screen) == (True, False)
        await app.press("ctrl+z")
        assert ("close" in app.view.prediction.spec.stated, "(edited)" in app.screen) == (False, True)
    async with explorer(cron="@daily", start="tomorrow", **NOW) as app:
        await app.burst("ctrl+s", *"desk.toml", "tab", *"[/x]desk", "enter")
        assert "already has a schedule named '[/x]desk'" in app.screen
        await app.type("second", "enter")
        await app.press("y", "down")
        assert '"second"' in app.screen
    assert (stated("desk.toml")["[/x]desk"]["close"], stated("desk.toml")["second"]["start"]) == ("17:00", "2026-12-28")
    assert Path("desk.toml").read_text(encoding="utf-8").startswith("# Ours.")


async def test_a_change_on_disk_while_the_dialog_is_open_is_not_overwritten(folder):
    async with explorer(opened("desk.toml")) as app:
        await app.edit("close", "17:00")
        await app.press("ctrl+s")
        folder({"desk.toml": DESK + 'tz = "Asia/Tokyo"\n'})
        await app.until(lambda: "Reloaded" in app.inspector)
        await app.press("enter")
        assert "has been changed in desk.toml" in app.screen
        assert stated("desk.toml")["[/x]desk"].keys() == {"holidays", "now", "tz"}
        await app.press("escape", "ctrl+s", "enter")
    assert stated("desk.toml")["[/x]desk"].keys() == {"holidays", "now", "tz", "close"}


async def test_a_schedule_with_a_mistake_is_not_saved():
    async with explorer(cron="@daily") as app:
        await app.edit("cron", "@dayly")
        await app.press("ctrl+s")
        assert "Correct it before saving" in app.inspector


async def test_both_sides_are_saved_and_saved_again_without_a_question():
    async with explorer(opened("dags/a.py", **NOW)) as app:
        await app.press("c", "ctrl+s", "enter", "r", "ctrl+s", "enter")
        assert app.app.screen is app.main
    assert {name: each["reading"] for name, each in stated("schedules.toml").items()} == {
        "alpha": "interval",
        "alpha_b": "trigger",
    }


@pytest.mark.parametrize(("answer", "close", "printed"), [(["d"], None, 1), (["s", "enter"], "17:00", 0)])
async def test_q_asks_about_unsaved_edits_to_a_schedule_file(answer, close, printed):
    async with explorer(opened("desk.toml")) as app:
        await app.edit("close", "17:00")
        await app.press("escape", "q")
        assert "Your edits to desk.toml are not saved" in app.screen
        await app.press("escape", "q", *answer)
        assert app.app.return_code == 0
    assert (stated("desk.toml")["[/x]desk"].get("close"), len(app.app.exit_commands)) == (close, printed)


async def test_opening_something_else_asks_too():
    async with explorer(opened("desk.toml")) as app:
        await app.edit("close", "17:00")
        await app.burst("escape", "o", *"dags/a.py", "enter")
        assert "are not saved" in app.screen


@pytest.mark.parametrize(
    ("path", "keys", "printed"),
    [
        ("desk.toml", ["right", "c", "q"], None),
        ("desk.toml", ["e", *"2026-12-29", "ctrl+z", "escape", "q"], None),
        ("dags/a.py", ["r", "q"], ["dagwhen", "dags/a.py:alpha", "--reading", "interval"]),
        (
            "dags/a.py",
            ["e", *"@daily", "enter", "ctrl+s", "ctrl+q"],
            ["dagwhen", "dags/a.py:alpha", "--cron", "@daily"],
        ),
    ],
)
async def test_otherwise_q_prints_the_command_that_reopens_what_was_edited(path, keys, printed):
    async with explorer(opened(path)) as app:
        await app.press(*keys)
        assert app.app.return_code == 0
    assert [shlex.split(command)[:4] for command in app.app.exit_commands] == ([printed] if printed else [])


async def test_what_was_typed_into_a_form_with_an_error_is_printed_as_a_comment():
    async with explorer(cron="@daily") as app:
        await app.edit("cron", "0 6 * * funday")
        await app.press("ctrl+q")
    (command,) = app.app.exit_commands
    assert "funday" not in " ".join(shlex.split(command, comments=True))
    assert command.endswith("--cron '0 6 * * funday'")


async def test_a_small_screen_shows_the_whole_question_before_replacing(folder):
    async with explorer(opened("dags/a.py", **NOW), size=(80, 24)) as app:
        folder(
            {"schedules.toml": "".join(f'[[schedule]]\nname = "{n}"\ncron = "@daily"\n' for n in ("alpha", "alpha_b"))}
        )
        await app.press("c", "ctrl+s", "enter")
        assert all(words in app.screen for words in ("schedules named 'alpha' and", "anyway."))
