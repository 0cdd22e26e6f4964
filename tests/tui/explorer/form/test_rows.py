import pytest

from dagwhen.engine.settings.source import Source
from dagwhen.tui.explorer.form.draft import Draft
from dagwhen.tui.explorer.form.rows import rows_of


@pytest.mark.parametrize(("stated", "zone"), [({"exchange": "XTKS"}, "the calendar's"), ({"cron": "@daily"}, "UTC")])
def test_while_a_calendar_loads_its_zone_is_not_said_to_be_utc(stated, zone):
    rows = rows_of(Draft.of(Source(stated)), None, None, unfolded=False, kept=set())
    assert [row.default for row in rows if row.key == "tz"] == [zone]
