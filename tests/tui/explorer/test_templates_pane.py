import pytest

from tests.driving import explorer, opened
from tests.projects import dag

QUERY = "select [/x]\n" + "    filler,\n" * 50 + "where day = '{{ ds }}'\n" + "    filler\n" * 50


@pytest.fixture
def target(folder):
    body = "BashOperator(task_id='load', bash_command='q.sh', env={'A': '{{ var.value.a }} [b]'})"
    folder({"dags/a.py": dag("a", "'0 6 * * *'", "catchup=False", body), "dags/q.sh": QUERY})
    return opened("dags/a.py", now="2026-12-10 07:00", airflow="3")


def pane(driver):
    return driver.main.panes.templates.text


@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
async def test_p_shows_the_selected_runs_dates_and_folds_the_rest(size, target):
    async with explorer(target, size) as driver:
        await driver.press("g", *"2026-12-12 06:00", "enter", "p")
        assert "where day = '2026-12-12'" in driver.screen
        assert "{{ var.value.a }} [b]" in driver.screen
        assert pane(driver).count("filler") <= 2
        await driver.burst(*["right"] * 5)
        assert "where day = '2026-12-17'" in driver.screen
        await driver.press("p")
        assert "where day" not in driver.screen
        assert "2026-12-17" in driver.inspector


async def test_it_follows_an_edit_and_a_manual_trigger(target):
    async with explorer(target) as driver:
        await driver.press("g", *"2026-12-12 06:00", "enter", "p")
        await driver.edit("cron", "0 6 1 * *")
        await driver.press("escape")
        assert "-01'" in pane(driver)
        await driver.press("m")
        await driver.type("2026-12-20 10:00", "enter")
        assert "where day = '2026-12-20'" in pane(driver)


async def test_a_comparison_is_side_by_side(target):
    async with explorer(target, (80, 24)) as driver:
        await driver.press("g", *"2026-12-12 06:00", "enter", "c", "p")
        (line,) = (each for each in pane(driver).splitlines() if "where" in each)
        assert line.index("2026-12-12") < line.index("2026-12-11")


async def test_a_saved_template_file_is_shown(target, folder):
    async with explorer(target) as driver:
        await driver.press("p")
        folder({"dags/q.sh": "rewritten {{ ds }}"})
        await driver.until(lambda: "rewritten 2026" in pane(driver))


async def test_a_typed_schedule_says_why_it_has_none():
    async with explorer(cron="@daily") as driver:
        await driver.press("p")
        assert "Only a DAG has templates" in driver.screen
