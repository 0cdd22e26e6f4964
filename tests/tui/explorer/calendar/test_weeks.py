import pytest

from dagwhen.tui.explorer.calendar.page import lay_out
from dagwhen.tui.widgets.styled_text import StyleName
from tests.support import NEW_YORK, prediction
from tests.tui.explorer.views import NOVEMBER, drawn, view_of


def test_a_stretched_window_looks_long_and_wraps_into_the_next_week():
    assert drawn(prediction(exchange="XNYS", **NOVEMBER | {"start": "2026-11-23"}), "2026-11-26")[:8] == [
        " Mon     Tue     Wed     Thu     Fri     Sat     Sun",
        " 23 Nov  24      25      26 ✕    27 ½    28      29",
        "                         Thu: Thanksgiving",
        "      ╺━━24h━━●━━24h━━●██████48h██████●░░░░░░ 72h ░░░░░░",
        "                      ◆──── run 3 ────╯",
        " 30 Nov ▎1 Dec   2       3       4       5       6",
        "░░░░░░●━━24h━━●━━24h━━●━━24h━━●━━24h━━●░░░░░░ 72h ░░░░░░",
        "        ▎",
    ]


@pytest.mark.parametrize("at", ["2026-12-22", "2026-12-25"])
def test_among_holiday_windows_only_the_selected_one_is_solid(at):
    lines = drawn(prediction(exchange="XNYS", **NOVEMBER), at, room=(56, 27))
    solid = [row for row, line in enumerate(lines) if "█" in line]
    assert solid == [row - 1 for row, line in enumerate(lines) if "╯" in line or "◆─" in line]
    assert solid
    assert any("▒▒ 96h ▒▒" in line for line in lines)


def test_neighbours_alternate_and_overlaps_stack():
    page = lay_out(view_of(prediction("0 6 * * *", reading="interval", **NOVEMBER), "2026-11-18"))
    assert {StyleName.WINDOW, StyleName.ALTERNATE_WINDOW} <= {span.style for line in page.lines for span in line}
    assert drawn(prediction("0 6 * * *", interval="2d", **NOVEMBER), "2026-11-18")[2:4] == [
        "━━●━━━━━━48h━━━━━━●━━━━━━48h━━━━━━●━━━━━━48h━━━━━━●━━━━━",
        "━━━48h━━━━●━━━━━━48h━━━━━━●━━━━━━48h━━━━━━●━━━━━48h━━━━━",
    ]


def test_a_crowded_day_shows_density_and_its_exact_count():
    lines = drawn(prediction("* * * * *", tz=NEW_YORK, **NOVEMBER | {"start": "2026-10-26"}), "2026-10-26", (112, 16))
    assert lines[1].endswith("1 Nov −1h ×1500")
    assert (lines[1].count("×1,440"), lines[2]) == (6, "●" + "▅" * 111)


def test_a_name_that_is_wider_than_its_day_says_whose_it_is():
    holidays = (
        "2026-11-02 All Souls' Day, 2026-11-03 Election Day, 2026-11-06 A very long name for a Friday, "
        "2026-11-10 Fair, 2026-11-12 Harvest festival week, 2026-11-13 Harvest festival week"
    )
    lines = drawn(prediction(holidays=holidays, **NOVEMBER), "2026-11-04")
    assert lines[1:4] + lines[6:8] == [
        " 2 ✕     3 ✕     4       5       6 ✕     7       8",
        " Mon: All Souls' Day             Fri: A very long name …",
        "         Tue: Election Day",
        " 9 Nov   10 ✕    11      12 ✕    13 ✕    14      15",
        "         Fair            Thu–Fri: Harvest festival week",
    ]


def test_a_month_long_window_is_a_line_that_is_seen_from_its_start_and_measured_once():
    text = "\n".join(drawn(prediction("0 0 1 * *", reading="interval", **NOVEMBER), "2027-01-01", room=(56, 20)))
    assert (text.count("◆─"), text.count("─╯"), text.count("31d"), text.count("█")) == (1, 1, 1, 0)


def test_a_delayed_run_is_tied_to_the_end_of_its_window():
    assert drawn(prediction(exchange="XNYS", delay="T+1 07:00", **NOVEMBER), "2026-11-11")[5:9] == [
        " 9 Nov   10      11      12      13      14      15",
        "░░░░░░┯██24h██┯━━24h━━┯━━24h━━┯━━24h━━┯░░░░░░ 72h ░░░░░░",
        "┄┄●   ╰┄┄┄●   ╰┄┄┄●   ╰┄┄┄●   ╰┄┄┄●   ╰┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄",
        "      ◆─run 6─╯",
    ]


def test_ties_that_would_cross_take_a_line_each():
    lines = drawn(prediction(exchange="XNYS", delay="T+2 07:00", **NOVEMBER), "2026-11-11", room=(56, 27))
    assert lines[10:12] == [
        "┄┄┄┄┄┄┄┄┄┄●   ╰┄┄┄┄┄┄┄┄┄┄┄●   ╰┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄",
        "┄┄●   ╰┄┄┄┄┄┄┄┄┄┄┄●   ╰┄┄┄┄┄┄┄┄┄┄┄●   ╰┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄",
    ]


@pytest.mark.parametrize("stated", [{"delay": "10m"}, {"delay": "2h", "while_open": "30m"}])
def test_there_is_no_tie_where_a_cell_is_too_coarse_for_it(stated):
    assert "┄" not in "".join(drawn(prediction(exchange="XNYS", **stated, **NOVEMBER), "2026-11-11", room=(106, 16)))


def test_a_moved_run_shows_the_day_it_came_from():
    expiry = prediction("0 16 * * 5#3", exchange="XNYS", if_closed="before", now="2026-01-01")
    assert drawn(expiry, "2026-06-01")[1:5] == [
        " 15 Jun  16      17      18      19 ✕    20      21",
        "                                 Fri: Juneteenth Nation…",
        "                             ●",
        "                             ╰┄┄┄┄┄┄┄◌",
    ]


def test_a_day_that_a_run_came_from_is_in_sight_though_it_is_in_the_week_before():
    lines = drawn(prediction("0 9 26 * *", exchange="XNYS", if_closed="after", **NOVEMBER), "2026-12-27")
    assert [line.strip(" ▎") for line in lines if "┄" in line] == ["◌┄┄┄┄┄┄┄┄┄┄┄┄", "┄┄┄╯"]


@pytest.mark.parametrize(
    ("stated", "words"),
    [
        ({"exchange": "XNYS,XLON"}, "Mon: Weekend Boxing Day (XLON)"),
        ({"exchange": "XNYS", "country": "GB-ENG"}, "Mon: Boxing Day (observed) (GB-ENG)"),
        ({"exchange": "XNYS", "holidays": "2026-12-28 Audit"}, "Mon: Audit (yours)"),
        ({"exchange": "XNYS,XSAU"}, "✕ XNYS"),
        ({"country": "GB-ENG"}, "✕ GB-ENG closed"),
    ],
)
def test_a_closed_day_says_which_calendar_is_closed(stated, words):
    assert words in "\n".join(drawn(prediction(**stated, **NOVEMBER), "2026-12-29", room=(70, 20)))


@pytest.mark.parametrize("width", [77, 84])
def test_a_name_that_nearly_fits_ends_with_its_day(width):
    _, dates, names, *_ = drawn(
        prediction(exchange="XNYS", **NOVEMBER | {"start": "2026-11-23"}), "2026-11-26", (width, 16)
    )
    assert (names.strip(), len(names)) == ("Thanksgiving", dates.index("27") - 1)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Harvest festival", ["Harvest", "festival"]),
        ("Independence and national unity day", ["Tue: Independence", "and national unity…"]),
    ],
)
def test_a_long_name_wraps_and_overlaps_one_other_day_at_most(name, expected):
    lines = drawn(prediction(holidays=f"2026-11-03 {name}", **NOVEMBER), "2026-11-04", room=(70, 24))
    assert lines[2:4] == [" " * 11 + line for line in expected]


def test_on_a_short_screen_a_long_name_stays_within_its_day():
    _, _, names, *_ = drawn(prediction(holidays="2026-11-03 National unity day", **NOVEMBER), "2026-11-04", (77, 14))
    assert names == " " * 11 + "National u…"
