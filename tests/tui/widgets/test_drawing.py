"""Wrapping text, and drawing along a time axis."""

import pytest

from dagwhen.engine.times.instants import HOUR
from dagwhen.tui.widgets.formatting import LegendEntry, legend
from dagwhen.tui.widgets.styled_text import CellRow, StyleName, text_of, wrapped
from dagwhen.tui.widgets.time_axis import TimeAxis, bracket, draw_connector, split_evenly


def test_a_long_path_breaks_after_a_slash_and_keeps_its_line_number_whole():
    lines = wrapped("dags/finance/reports/month_end.py:1234", 14)
    assert [text_of(line) for line in lines] == ["dags/finance/", "reports/", "month_end.py", ":1234"]


HOURS = TimeAxis.over([0, 16 * HOUR], [16])


@pytest.mark.parametrize(
    ("start", "end", "line"),
    [
        (1, 12, " ╰─ run 7 ──╯   "),
        (1, 4, " ╰──╯ run 7     "),
        (12, 14, "      run 7 ╰─╯ "),
        (-5, 30, "──── run 7 ─────"),
        (3, 3, "   ╵ run 7      "),
    ],
)
def test_a_bracket_puts_its_label_where_there_is_room(start, end, line):
    assert text_of(bracket(HOURS, start * HOUR, end * HOUR, "run 7", StyleName.PLAIN).line()) == line


@pytest.mark.parametrize(("column", "far", "line"), [(1, 4, " ╰┄┄● "), (4, 1, " ●┄┄╯ "), (-1, 2, "┄┄●   ")])
def test_a_connector_goes_either_way_and_may_leave_the_line(column, far, line):
    draw_connector(cells := CellRow(6), column, far, "●", StyleName.PLAIN)
    assert text_of(cells.line()) == line


def test_shares_use_every_column():
    assert (sum(split_evenly(100, 31)), set(split_evenly(100, 31)), split_evenly(2, 3)) == (100, {3, 4}, (1, 1, 1))


def test_a_legend_passes_over_an_entry_that_does_not_fit():
    entries = [LegendEntry("●", StyleName.PLAIN, word) for word in ("run", "logical date", "now")]
    assert [text_of(line) for line in legend(entries, 15)] == [" ● run  ● now"]
    assert [text_of(line) for line in legend(entries, 15, 2)] == [" ● run  ● now", " ● logical date"]
