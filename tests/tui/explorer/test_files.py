from pathlib import Path

import pytest

from dagwhen.engine.project.locate import Place
from dagwhen.engine.readers.schedule_file import read_schedule_file
from dagwhen.tui.explorer.openings import Opening
from tests.driving import explorer

DAG = "from datetime import datetime\nfrom airflow.sdk import DAG\ndag = DAG({}, start_date=datetime(2026, 1, 1))\n"
DESK = '# Ours.\n[[schedule]]\nname = "[/x]desk"\nholidays = ["2026-12-28 [b]休み[/x]"]\nnow = 2026-12-27\n'


@pytest.fixture(autouse=True)
def files(folder):
    folder(
        {
            "dags/a.py": DAG.format("'alpha', schedule='*/45 * * * *'"),
            "dags/b.py": "import os\n" + DAG.format("'beta', schedule='@daily' if os.getenv('LIVE') else None"),
            "dags/c.py": DAG.format("'gamma', schedule=elsewhere()"),
            "desk.toml": DESK,
        }
    )


def opening(path):
    return Opening(place=Place(Path(path)), flags={"now": "2026-12-27"})


async def test_a_folder_opens_a_searchable_picker():
    async with explorer(opening("dags")) as app:
        rows = [" ".join(line.split()) for line in app.screen.splitlines()]
        assert any("alpha */45 * * * *, trigger 27 Dec 00:00 UTC ⚠ cron-surprise" in row for row in rows)
        assert any("gamma unresolved" in row for row in rows)
        await app.type("zzz", "pageup", "enter")
        assert "Nothing matches" in app.screen
        await app.type("daily", "enter")
        assert app.view.forecast.name == "beta"
        assert "Assumed • Took the branch that is not None" in app.inspector
        await app.press("o", "enter")
        assert app.view.forecast.name == "alpha"


async def test_an_unresolved_dag_is_completed_in_the_form():
    async with explorer(opening("dags/c.py")) as app:
        assert "elsewhere" in app.calendar.text
        await app.press("e", *"@weekly")
        assert app.run_id == "scheduled__2026-12-27T00:00:00+00:00"


async def test_o_asks_for_a_path_and_users_text_stays_text():
    async with explorer(cron="@daily") as app:
        await app.press("o")
        await app.type("nowhere", "enter")
        assert "There is no file or folder 'nowhere'" in app.screen
        await app.type("desk.toml", "enter")
        assert all(text in app.screen for text in ("─ [/x]desk ─", "╰[b]休み[/x]"))
        await app.press("f")
        assert "([b]休み[/x])" in app.screen


async def test_a_saved_file_is_read_again_under_the_forms_edits(folder):
    async with explorer(opening("dags/a.py")) as app:
        await app.edit("tz", "Asia/Tokyo")
        folder({"dags/a.py": DAG.format("'alpha', schedule='@monthly'")})
        app.main.beat()
        await app.settle()
        assert app.run_id == "scheduled__2026-12-31T15:00:00+00:00"
        folder({"dags/a.py": "from airflow import DAG\nDAG(("})
        app.main.beat()
        await app.settle()
        assert ("still the earlier version" in app.inspector, app.view.forecast.name) == (True, "alpha")


async def test_saving_asks_only_before_replacing_something_else():
    async with explorer(opening("desk.toml")) as app:
        await app.edit("close", "17:00")
        await app.press("ctrl+s", "enter")
        assert "Saved to desk.toml" in app.inspector
    async with explorer(cron="@daily", start="tomorrow", now="2026-12-27") as app:
        await app.press("ctrl+s")
        await app.type("desk.toml", "tab")
        await app.type("[/x]desk", "enter")
        assert "already has a schedule named '[/x]desk'" in app.screen
        await app.type("second", "enter")
    first, second = read_schedule_file(Path("desk.toml"))
    assert (first.stated["close"], second.name, second.stated["start"]) == ("17:00", "second", "2026-12-28")
    assert Path("desk.toml").read_text(encoding="utf-8").startswith("# Ours.")


async def test_a_schedule_with_a_mistake_is_not_saved():
    async with explorer(cron="@daily") as app:
        await app.edit("cron", "@dayly")
        await app.press("ctrl+s")
        assert "Correct it before saving" in app.inspector


async def test_a_holiday_list_is_read_again_when_it_is_saved(folder):
    folder({"closures.txt": "2026-12-28\n"})
    async with explorer(holidays="closures.txt", now="2026-12-27") as app:
        folder({"closures.txt": "2026-12-28\n2026-12-29 Stock take\n"})
        app.main.beat()
        await app.settle()
        assert ("Stock take" in app.calendar.text, "Read closures.txt again" in app.inspector) == (True, True)


async def test_the_lane_in_the_form_is_the_one_that_is_saved():
    async with explorer(opening("dags/a.py")) as app:
        await app.press("c", "e", "right", "ctrl+s")
        assert "Save lane B" in app.screen
        await app.press("enter")
    (saved,) = read_schedule_file(Path("schedules.toml"))
    assert (saved.name, saved.stated["reading"]) == ("alpha_b", "interval")


async def test_a_burst_fills_the_save_dialog_in_order():
    async with explorer(cron="@daily") as app:
        await app.press("ctrl+s")
        await app.burst("end", "ctrl+u", *"a_file_with_a_long_name.toml", "tab", "end", "ctrl+u", "x", "enter")
    assert [saved.name for saved in read_schedule_file(Path("a_file_with_a_long_name.toml"))] == ["x"]
