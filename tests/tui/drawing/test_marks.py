import pytest

from dagwhen.engine.times.instants import HOUR
from dagwhen.tui.drawing.axis import Axis, shares
from dagwhen.tui.drawing.cells import Cells
from dagwhen.tui.drawing.ink import Ink, text_of
from dagwhen.tui.drawing.legend import Entry, legend
from dagwhen.tui.drawing.marks import bracket, tie

HOURS = Axis.over([0, 16 * HOUR], [16])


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
    assert text_of(bracket(HOURS, start * HOUR, end * HOUR, "run 7", Ink.PLAIN).line()) == line


@pytest.mark.parametrize(("column", "far", "line"), [(1, 4, " ╰┄┄● "), (4, 1, " ●┄┄╯ "), (-1, 2, "┄┄●   ")])
def test_a_tie_goes_either_way_and_may_leave_the_line(column, far, line):
    tie(cells := Cells(6), column, far, "●", Ink.PLAIN)
    assert text_of(cells.line()) == line


def test_shares_use_every_column():
    assert (sum(shares(100, 31)), set(shares(100, 31)), shares(2, 3)) == (100, {3, 4}, (1, 1, 1))


def test_a_legend_passes_over_an_entry_that_does_not_fit():
    entries = [Entry("●", Ink.PLAIN, word) for word in ("run", "logical date", "now")]
    assert [text_of(line) for line in legend(entries, 15)] == [" ● run  ● now"]
    assert [text_of(line) for line in legend(entries, 15, 2)] == [" ● run  ● now", " ● logical date"]
