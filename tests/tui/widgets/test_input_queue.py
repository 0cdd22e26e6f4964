"""Input that arrives in one burst."""

import os
import random

import pytest
from textual import events
from textual.geometry import Size

from tests.driving import click_events, explorer, key_event, opened

SIX = {"cron": "0 6 * * *", "start": "2026-11-01", "catchup": "true", "now": "2026-11-03 12:00"}
DAG = "from airflow.sdk import DAG\ndag = DAG('{}', schedule='@daily')"
KEYS = [
    *"gmvefyoczrutlsd?[],1*/",
    *["enter", "escape", "down"] * 4,
    *("up", "left", "right", "pageup", "pagedown", "tab", "shift+tab", "space", "backspace", "home", "end"),
    *("ctrl+s", "ctrl+z", "ctrl+y", "ctrl+p"),
]
SIZES = [(80, 24), (120, 36), (200, 60), (30, 8), (4, 2)]


@pytest.fixture(autouse=True)
def files(folder):
    # Deep enough that browsing upwards stays among the test's own files.
    home = folder({f"a/b/c/d/e/{name}": text for name, text in _FILES.items()})
    os.chdir(home / "a/b/c/d/e")


_FILES = {
    "dags/a.py": DAG.format("alpha"),
    "dags/b.py": DAG.format("beta"),
    "desk.toml": '[[schedule]]\nname = "desk"\ncron = "0 18 * * 1-5"\nnow = 2026-12-27\n',
}


@pytest.mark.slow
@pytest.mark.parametrize(
    "opener",
    [["f"], ["g", *"friday"], ["m"], ["m", "enter", "v"], ["ctrl+s"], ["ctrl+p", *"zoom"], ["e", "up", "enter"]],
)
async def test_a_second_enter_does_not_close_the_screen_under_a_dialog(opener):
    async with explorer(cron="*/45 * * * *", now="2026-11-03") as app:
        first = app.main
        await app.press(*opener)
        assert app.app.screen is not first
        await app.burst("enter", "enter", "escape", "escape")
        assert app.app.screen is first


async def test_keys_after_the_one_that_opens_a_schedule_reach_it():
    async with explorer(opened("dags", now="2026-11-03")) as app:
        await app.burst("down", "enter", "z", "z")
        assert (app.view.prediction.name, app.view.zoom) == ("beta", "day")


@pytest.mark.slow
async def test_a_whole_job_in_one_burst_does_what_it_does_slowly():
    keys = ["right", "g", *"friday", "enter", "r", "r", "r", "e", *"0 7 * * *", "enter", "ctrl+z", "ctrl+y", "left"]
    keys += ["m", *"10:00", "enter", "v", "right", "tab", *"2026-11-25 18:00", "enter"]
    screens = []
    for send in ("press", "burst"):
        async with explorer(**SIX) as app:
            await getattr(app, send)(*keys)
            screens.append((app.view.trigger, app.view.prediction.spec.stated))
    assert screens[0] == screens[1]
    assert (screens[1][0].via, screens[1][1]["cron"], screens[1][1]["reading"]) == ("cli", "0 7 * * *", "interval")


@pytest.mark.parametrize("opener", ["e", "g"])
async def test_editing_keys_keep_their_place_in_a_burst_of_typing(opener):
    async with explorer(cron="@weekly") as app:
        await app.burst(opener, *"dax", "backspace", *"ly", "left", "left", "i", "home", "@")
        assert app.app.focused.value == "@daily"


@pytest.mark.parametrize("seed", range(int(os.environ.get("DAGWHEN_SEEDS", "3"))))
@pytest.mark.slow
async def test_random_bursts_of_keys_clicks_and_resizes_leave_the_app_answering(seed):
    chance = random.Random(seed)
    async with explorer([opened("desk.toml"), opened("dags", now="2026-11-03"), "two-readings"][seed % 3]) as app:
        for _ in range(4):
            for _ in range(chance.randint(2, 20)):
                for event in _random_input(chance, app.app.size):
                    app.app.post_message(event)
            await app.settle()
        await app.burst("escape", "escape", "escape", "?")
        assert (type(app.app.screen).__name__, app.app.return_code) == ("HelpDialog", None)


def _random_input(chance, size):
    if (roll := chance.random()) < 0.05:
        return [events.Resize(*[Size(*chance.choice(SIZES))] * 2)]
    if roll < 0.2:
        return click_events(chance.randrange(size.width), chance.randrange(max(size.height - 1, 1)))  # Not on "quit".
    return [key_event(chance.choice(KEYS))]


async def test_each_dialog_comes_to_rest_on_a_screen_that_has_no_room_for_it():
    async with explorer(size=(4, 2), **SIX) as app:
        for key in ("?", "f", "y", "o", "ctrl+p"):
            await app.press(key)
            assert app.app.screen is not app.main
            await app.press("pagedown", "escape")
