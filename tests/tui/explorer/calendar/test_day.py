import pytest

from dagwhen.tui.explorer.calendar.page import lay_out, layout_for
from dagwhen.tui.explorer.view import CalendarZoom
from dagwhen.tui.widgets.styled_text import StyleName
from tests.support import NEW_YORK, prediction
from tests.tui.explorer.views import NOVEMBER, drawn, view_of


def day_zoom(schedule, at, room=(56, 10)):
    return drawn(schedule, at, room, zoom=CalendarZoom.DAY)


@pytest.mark.parametrize(
    ("cron", "corner"),
    [("@monthly", "Nov"), ("0 * * * *", "Dec"), ("*/30 * * * *", "minute"), ("* * * * * */10", "seconds")],
)
def test_a_row_is_a_day_unless_runs_are_under_an_hour_apart(cron, corner):
    schedule = prediction(cron, **NOVEMBER | {"start": "2026-11-01"})
    assert day_zoom(schedule, "2026-12-01" if cron == "@monthly" else "2026-12-10")[0].split()[0] == corner
    assert (layout_for(view_of(schedule, "2026-12-01", zoom=CalendarZoom.DAY)).row_name == "day") == (len(corner) == 3)


def test_an_hour_keeps_its_column_when_the_clocks_change():
    hourly = prediction("0 * * * *", tz=NEW_YORK, now="2026-01-01")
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
    lines = day_zoom(prediction("*/30 * * * *", tz=NEW_YORK, now="2026-10-01"), "2026-11-01 03:00", (70, 16))
    assert [line.split("●")[0].strip() for line in lines[3:6]] == ["01:00", "Clocks go back to EST", "01:00"]


def test_an_early_close_can_be_seen_under_its_window():
    assert day_zoom(prediction(exchange="XNYS", **NOVEMBER), "2026-11-27", (80, 14))[:9] == [
        " Nov    00    02    04    06    08    10    12    14    16    18    20    22",
        " Wed 25 ━━━━━━━━━━━━━━━━━━━━━━━━ 24h ━━━━━━━━━━━━━━━━━━━━━━━━━●═════════════════",
        "                                                              ◆──── run 18 ─────",
        "                              09:30 ├──────────────────┤ 16:00",
        " Thu 26 ═════════════════════════════════ 48h ══════════════════════════════════",
        "         ✕ XNYS closed, Thanksgiving",
        " Fri 27 ══════════════════════════════════════════════════════●━━━━━━━━━━━━━━━━━",
        "        ─────────────────────── run 18 ───────────────────────╯",
        "                              09:30 ├─────────┤ 13:00 ½ early close",
    ]


def test_a_lunch_break_gives_two_sessions():
    lines = day_zoom(prediction(exchange="XHKG", close="market", **NOVEMBER), "2026-12-23")
    assert "               09:30–12:00 ├───┤  ├────┤ 13:00–16:00" in lines


def test_in_another_zone_the_early_close_is_marked_on_the_day_that_shows_it():
    lines = day_zoom(prediction(exchange="XNYS", tz="Asia/Tokyo", **NOVEMBER), "2026-12-24", (80, 27))
    row = next(row for row, line in enumerate(lines) if line.startswith(" Fri 25"))
    assert [line.strip(" ─") for line in lines[row + 1 : row + 3]] == [
        "┤ 03:00 ½ early close",
        "✕ XNYS closed, Christmas",
    ]
    assert "½" not in "".join(lines[:row])


def test_hour_rows_mark_the_open_hours_and_keep_half_hours_on_one_line():
    lines = day_zoom(prediction(exchange="XHKG", while_open="30m", **NOVEMBER), "2026-12-23 13:00", (56, 24))
    assert " 11:00 ┃●━━━━━━━━━ 30m ━━━━━━━━━●━━━━━━━━━ 30m ━━━━━━━━━" in lines
    assert " 12:00  ●━━━━━━━━━━━━━━━━━━━━ 1h30m ━━━━━━━━━━━━━━━━━━━━" in lines
    assert " Thu 24 Dec 2026 · open 09:30–12:00" in lines


@pytest.mark.parametrize(("at", "is_holiday"), [("2026-11-26", True), ("2026-11-24", False)])
def test_a_selected_holiday_window_keeps_its_colour(at, is_holiday):
    page = lay_out(view_of(prediction(exchange="XNYS", **NOVEMBER), at, zoom=CalendarZoom.DAY))
    styles = {span.style for line in page.lines for span in line}
    assert (StyleName.SELECTED_HOLIDAY_BAND in styles, StyleName.SELECTED_BAND in styles) == (
        is_holiday,
        not is_holiday,
    )
