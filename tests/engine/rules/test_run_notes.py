import pytest

from dagwhen.engine.rules.checker import run_notes
from tests.support import NEW_YORK, prediction

SPRING = {"tz": NEW_YORK, "start": "2026-03-05"}
NOVEMBER = {"exchange": "XNYS", "start": "2026-11-24"}


@pytest.mark.parametrize(
    "stated",
    [
        {"cron": "0 * * * *", **SPRING},
        {"cron": "0 6,20 * * *", **SPRING},
        {"cron": "0 6,19 * * *", **SPRING},
        {"cron": "0 6,12 * * *", "interval": "7h", **SPRING},
        {"cron": "0 6,12 * * *", "interval": "7h", "airflow": "2.10", **SPRING},
        {"cron": "0 6,9 * * *", "tz": "Asia/Tokyo", "start": "2026-03-05"},
        {"cron": "0 */6 * * *", "interval": "1mo", "start": "2026-03-24"},
        {"cron": "0 */3 * * *", "against": "XNYS", **SPRING},
        {"cron": "@hourly", "start": "2026-12-23", "last_run": "2026-12-24T06:00Z", "catchup": False},
        {"cron": "0 * * * 1-5", "reading": "interval", "tz": NEW_YORK, "start": "2026-10-30"},
        {"while_open": "45m", **NOVEMBER},
        {"cron": "0 9-16 * * 4", "if_closed": "after", "reading": "interval", **NOVEMBER},
    ],
    ids=str,
)
def test_a_batch_has_the_notes_of_each_of_its_runs(stated):
    schedule = prediction(**{"catchup": True} | stated)
    first = schedule.timeline.position_at(schedule.settings.restriction.earliest)
    alone = [run_notes(schedule).codes(run) for run in schedule.timeline.runs(first, first + 100)]
    batches = run_notes(schedule).batches(first, first + 100)
    assert [batch.codes for batch in batches for _ in range(batch.first, batch.stop)] == alone
    assert len(set(alone)) > 1
