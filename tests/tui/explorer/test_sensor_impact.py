"""Editing one DAG of a project."""

import shlex

import pytest

from tests.driving import explorer, opened

pytestmark = pytest.mark.slow

DAGS = """
    from datetime import datetime, timedelta
    from airflow.sdk import DAG
    from airflow.providers.standard.sensors.external_task import ExternalTaskSensor

    with DAG("ingest", schedule="0 1 * * *", start_date=datetime(2026, 1, 1)):
        pass
    for name in ("marts", "report"):
        with DAG(name, schedule="0 4 * * *", start_date=datetime(2026, 1, 1)):
            ExternalTaskSensor(task_id="wait", external_dag_id="ingest", execution_delta=timedelta(hours=3))
    with DAG("wrong", schedule="0 5 * * *", start_date=datetime(2026, 1, 1)):
        ExternalTaskSensor(task_id="wait", external_dag_id="marts")
"""
NOW = {"now": "2026-07-01"}


@pytest.fixture(autouse=True)
def files(folder):
    folder({"dags/all.py": DAGS})


@pytest.mark.parametrize("size", [(80, 24), (120, 36)])
async def test_an_edit_says_how_many_sensors_it_breaks_until_it_is_undone(size):
    async with explorer(opened("dags", "ingest", **NOW), size) as app:
        assert "This edit" not in app.screen
        await app.edit("cron", "0 2 * * *")
        assert "✖ This edit breaks 2 sensors" in app.screen
        await app.press("escape", "f")
        assert all(f"{name} · wait" in app.screen for name in ("marts", "report"))
        await app.press("escape", "ctrl+z")
        assert "This edit" not in app.screen


async def test_an_edit_that_fixes_a_sensor_or_harms_none_says_so():
    async with explorer(opened("dags", "wrong", **NOW)) as app:
        await app.edit("cron", "0 4 * * *")
        assert "This edit fixes 1 sensor" in app.screen
        await app.edit("cron", "0 6 * * *")
        assert "This edit breaks no sensor" in app.screen


async def test_a_sensor_that_an_edit_makes_unpredictable_is_neither_delayed_nor_fixed():
    async with explorer(opened("dags", "wrong", **NOW), (160, 45)) as app:
        await app.edit("cron", "none")
        assert "This edit breaks no sensor that" in app.screen


async def test_side_b_is_a_what_if_too():
    async with explorer(opened("dags", "ingest", **NOW)) as app:
        await app.press("c", "e", "right")
        await app.edit("cron", "0 2 * * *")
        assert "Side B breaks 2 sensors" in app.screen


async def test_an_edit_goes_back_to_the_board_and_is_taken_up_again():
    async with explorer(opened("dags", **NOW)) as app:
        await app.press("enter")
        name = app.view.prediction.name
        await app.edit("cron", "0 2 * * *")
        await app.burst("escape", "escape")
        assert type(app.main).__name__ == "BoardScreen"
        await app.press("enter")
        assert (app.view.prediction.name, app.view.prediction.spec.stated["cron"]) == (name, "0 2 * * *")
        await app.press("q")
    assert [shlex.split(each)[1:4] for each in app.app.exit_commands] == [[f"dags:{name}", "--cron", "0 2 * * *"]]


async def test_undoing_a_reopened_what_if_stays_on_the_same_days_run():
    async with explorer(opened("dags", **NOW)) as app:
        await app.press("enter")
        before = app.run_id
        await app.edit("cron", "0 2 * * *")
        await app.burst("escape", "escape")
        await app.press("enter", "ctrl+z")
        assert app.run_id == before


async def test_copied_code_has_the_dags_id_after_an_edit():
    async with explorer(opened("dags", "ingest", **NOW)) as app:
        await app.burst("e", "up", "right", "escape", "y", "down", "enter")
        assert ('"ingest"' in app.app.clipboard, "my_dag" in app.app.clipboard) == (True, False)
