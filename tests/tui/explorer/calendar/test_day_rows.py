import pytest

from dagwhen.tui.explorer.calendar.page import layout_for
from dagwhen.tui.explorer.state import Zoom
from tests.support import NEW_YORK, forecast
from tests.tui.explorer.views import NOVEMBER, drawn, view_of


def day_zoom(schedule, at, room=(56, 10)):
    return drawn(schedule, at, room, zoom=Zoom.DAY)


@pytest.mark.parametrize(
    ("cron", "corner"),
    [("@monthly", "Nov"), ("0 * * * *", "Dec"), ("*/30 * * * *", "minute"), ("* * * * * */10", "seconds")],
)
def test_a_row_is_a_day_unless_runs_are_under_an_hour_apart(cron, corner):
    schedule = forecast(cron, **NOVEMBER | {"start": "2026-11-01"})
    assert day_zoom(schedule, "2026-12-01" if cron == "@monthly" else "2026-12-10")[0].split()[0] == corner
    assert (layout_for(view_of(schedule, "2026-12-01", zoom=Zoom.DAY)).row_name == "day") == (len(corner) == 3)


def test_an_hour_keeps_its_column_when_the_clocks_change():
    hourly = forecast("0 * * * *", tz=NEW_YORK, now="2026-01-01")
    assert day_zoom(hourly, "2026-03-09 03:00")[:5] == [
        " Mar    00    03    06    09    12    15    18    21",
        " Sat  7 ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ●",
        "",
        " Sun  8 ● ●   ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ●",
        " +1h",
    ]
    assert day_zoom(hourly, "2026-11-02 03:00")[3:6] == [
        " November 2026 ─────────────────────────────────────────",
        " Sun  1 ● ●●● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ● ●",
        " −1h",
    ]


def test_hour_rows_show_a_repeated_hour_twice():
    lines = day_zoom(forecast("*/30 * * * *", tz=NEW_YORK, now="2026-10-01"), "2026-11-01 03:00", (70, 16))
    assert [line.split("●")[0].strip() for line in lines[3:6]] == ["01:00", "Clocks go back to EST", "01:00"]
