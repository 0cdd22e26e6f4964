from dagwhen.tui.explorer.calendar.page import lay_out
from tests.support import prediction
from tests.tui.explorer.views import NOVEMBER, drawn, view_of

WIDE = (106, 56)


def nyse():
    return prediction(exchange="XNYS", **NOVEMBER | {"start": "2026-11-23", "now": "2026-11-25"})


def test_a_wide_pane_lists_the_runs_around_the_cursor():
    assert drawn(nyse(), "2026-11-26", WIDE)[-12:-7] == [
        "  Run  Created           Reads from        Length  ds          Trade date  Notes",
        "    1  Tue 24 Nov 18:00  Mon 23 Nov 18:00    24 h  2026-11-23  2026-11-24  » overdue",
        "    2  Wed 25 Nov 18:00  Tue 24 Nov 18:00    24 h  2026-11-24  2026-11-25",
        "▸   3  Fri 27 Nov 18:00  Wed 25 Nov 18:00    48 h  2026-11-25  2026-11-27  holiday, early close",
        "    4  Mon 30 Nov 18:00  Fri 27 Nov 18:00    72 h  2026-11-27  2026-11-30  weekend",
    ]


def test_a_small_pane_has_none():
    assert not any("Created" in line for line in drawn(nyse(), "2026-11-26", (75, 33)))


def test_the_selected_run_always_has_a_neighbour_on_each_side():
    daily = prediction("@daily", **NOVEMBER)
    for day in range(1, 25):
        rows = drawn(daily, f"2026-12-{day:02}", WIDE)[-11:]
        assert [line[0] for line in rows[1:-1]].count("▸") == 1


def test_a_click_anywhere_on_a_line_is_on_its_run():
    schedule = nyse()
    page, created = lay_out(view_of(schedule, "2026-11-26", WIDE)), schedule.timeline.run(2).run_after
    assert {page.time_at(x, WIDE[1] - 10) for x in (0, 50, 105)} == {(created, created + 1)}
