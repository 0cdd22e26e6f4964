"""The explorer with durations and deadlines."""

import pytest

from tests.driving import explorer, opened
from tests.histories import job, write_jobs
from tests.projects import sensor
from tests.support import at, run_command

pytestmark = pytest.mark.slow

TWO_HOURLY = {"cron": "0 */2 * * *", "start": "2026-06-01", "now": "2026-06-01", "max_active_runs": "1"}


async def test_a_duration_drops_the_runs_that_forecast_skips_and_clearing_it_brings_them_back():
    flags = "--max-active-runs", "1", "--takes", "170m", "--now", "2026-06-01", "--to", "2026-06-02 23:00"
    records = run_command("forecast", "0 */2 * * *", *flags, "--format", "json").json
    skipped = [at(each["run_after"]) for each in records if each["outcome"] == "missed"]
    async with explorer(size=(135, 37), **TWO_HOURLY) as app:
        await app.press("z", "z")
        await app.edit("takes", "170m")
        assert "○ skipped" in app.screen
        assert "This edit makes runs overrun" in app.screen
        await app.press("escape", "]")
        assert "○ Will be skipped max_active_runs is 1, and the run due 04:00 lasts until 08:30." in app.inspector
        stops = [app.view.at]
        for _ in skipped[1:]:
            await app.press("]")
            stops.append(app.view.at)
        assert stops == skipped
        await app.burst("g", *"2026-06-01 04:00", "enter")
        assert "Starts 05:40, after 1 h 40 min at max_active_runs Ends 08:30" in app.inspector
        await app.press("f")
        assert "✖ overrun" in app.screen
        await app.press("escape", "ctrl+z")
        assert "○" not in app.calendar.text
        assert "overrun" not in app.screen


async def test_side_b_has_a_forecast_of_its_own():
    async with explorer(size=(160, 45), **TWO_HOURLY) as app:
        await app.press("c", "e", "right")
        await app.edit("takes", "170m")
        assert (app.view.outcomes, "○" in app.calendar.text) == (None, True)
        await app.press("escape", "f")
        assert "overrun" in app.screen


async def test_a_run_after_the_forecast_says_that_it_has_none():
    async with explorer(takes="1h", **TWO_HOURLY) as app:
        await app.burst("g", *"2028-01-01", "enter")
        assert "The forecast ends Tue 1 Jun 2027, before this run." in app.inspector


def write_chain(more="catchup=False"):
    write_jobs(job("ingest", "0 1 * * *"), job("report", "0 2 * * *", more=more, tasks=sensor("ingest", 1)))


async def test_a_run_shows_its_wait_and_its_deadline(folder):
    write_chain()
    async with explorer(opened("dags", "report", now="2026-06-01", takes="2h", ready_by="07:00"), (160, 45)) as app:
        await app.press("right")
        assert "Starts 02:00 Ends 04:00 Ready by 07:00, with 3 h to spare" in app.inspector
    folder({"pyproject.toml": '[tool.dagwhen]\ntakes = { ingest = "5h", report = "90m" }\n'})
    async with explorer(opened("dags", "report", now="2026-06-01", ready_by="07:00"), (160, 45)) as app:
        assert "! Will end 30 min late Starts 02:00 Waits for ingest until 06:00 Ends 07:30" in app.inspector
        assert "━!━" in app.calendar.text


async def test_an_edit_tells_of_what_it_does_downstream(folder):
    write_chain("catchup=False, dagrun_timeout=timedelta(hours=8)")
    folder({"pyproject.toml": '[tool.dagwhen]\nready-by = { report = "07:00" }\n'})
    async with explorer(opened("dags", "ingest", now="2026-06-01"), (160, 45)) as app:
        await app.edit("takes", "6h")
        assert "makes runs" not in app.screen
        await app.edit("ready_by", "12:00")
        await app.edit("takes", "7h")
        assert "This edit makes runs end late" in app.screen
        assert "What this edit does to report ✖ Every run ends 1 h after 07:00." in app.inspector
        await app.press("escape", "f")
        assert "✖ late ×365  error  report" in app.screen
        await app.press("escape")
        await app.edit("takes", "10h")
        assert "is ended by dagrun_timeout" in app.inspector


async def test_a_cell_in_which_only_some_runs_are_skipped_is_no_whole_hole():
    async with explorer(takes="170m", **TWO_HOURLY) as app:
        await app.press("z")
        assert ("◐ some skipped" in app.screen, "○" in app.calendar.text) == (True, False)


async def test_findings_that_are_asked_for_at_once_count_the_whole_year():
    async with explorer(size=(135, 37), **TWO_HOURLY) as app:
        await app.focus_field("takes")
        await app.burst(*"170m", "escape", "f")
        assert "of 4,381 runs" in app.screen


async def test_a_continuous_dag_is_forecast_for_a_day():
    async with explorer(cron="@continuous", max_active_runs=1, takes="1h", now="2026-06-01") as app:
        assert len(app.view.outcomes.others.runs) == 25
