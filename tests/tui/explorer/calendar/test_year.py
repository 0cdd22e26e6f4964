import pytest

from dagwhen.tui.explorer.view import CalendarZoom
from tests.support import prediction
from tests.tui.explorer.views import NOVEMBER, drawn


def test_january_has_its_name_and_each_year_a_line_of_its_own():
    lines = drawn(
        prediction("0 0 1 * *", reading="interval", **NOVEMBER), "2027-01-01", (75, 15), zoom=CalendarZoom.YEAR
    )
    assert [line[:5].strip() for line in lines[:7]] == ["2026", "Dec", "", "2027", "Jan", "", "Feb"]


@pytest.mark.parametrize("width", [50, 74, 80, 106])
def test_a_month_takes_the_whole_width(width):
    lines = drawn(
        prediction("0 6 * * *", reading="interval", **NOVEMBER), "2027-03-10", (width, 15), zoom=CalendarZoom.YEAR
    )
    assert (lines[1][:5], len(lines[1]), lines[1].split()[-1]) == (" Jan ", width - 1, "31")
    assert len(lines[1].split()[1]) == width - 13


def test_a_holiday_hangs_its_name_from_its_day():
    lines = drawn(prediction(exchange="XNYS", **NOVEMBER), "2027-01-05", (75, 27), zoom=CalendarZoom.YEAR)
    row = next(row for row, line in enumerate(lines) if line.startswith(" Sep"))
    assert lines[row + 1].index("╰ Labor Day") == lines[row].index("✕")
