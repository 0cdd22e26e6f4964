"""A column that tells regions apart is never ignored, whatever its title."""

import pytest

from dagwhen.engine.calendars.holiday_lists import read_holidays
from dagwhen.engine.errors import InputError
from dagwhen.engine.times.formatting import iso_day

DAYS = [("2026-04-03", "Good Friday"), ("2026-04-06", "Easter Monday"), ("2026-05-27", "Founders' Day")]


@pytest.fixture
def table(tmp_path):
    def write(title, cells, days=DAYS):
        rows = [f'{day},"{cell}",{name}' for (day, name), cell in zip(days, cells, strict=True)]
        path = tmp_path / "days.csv"
        path.write_text("\n".join([f"date,{title},name"] * bool(title) + rows), encoding="utf-8")
        return path

    return write


def closed(path, region):
    return [iso_day(day)[5:] for day in read_holidays(path.with_name(f"{path.name}:{region}")).names]


@pytest.mark.parametrize(
    ("title", "cells", "region"),
    [
        ("zones", ["Nord", "Nord|Sud", "Sud"], "Sud"),
        ("applicable_regions", ["North", "", "South"], "South"),
        ("Geltung", ["Bayern", "", "Sachsen"], "Sachsen"),
        ("Geltung", ["BY", "BY, SN", "SN"], "SN"),
        ("holiday for", ["Scotland", "Wales", "Wales"], "Wales"),
        ("notes", ["Scotland only", "", "Wales only"], "Wales only"),
        ("where", ["XNYS", "XLON", "XLON"], "XLON"),
        ("team", ["red", "all", "blue"], "blue"),
        ("team", ["red", "red/blue", "blue"], "blue"),
        ("", ["Bayern", "Sachsen", "Sachsen"], "Sachsen"),
    ],
)
def test_regions_are_not_merged(table, title, cells, region):
    path = table(title, cells)
    with pytest.raises(InputError, match=f"several regions.*{region}"):
        read_holidays(path)
    assert closed(path, region) == ["04-06", "05-27"]


def test_a_date_with_two_values_shows_regions(table):
    assert closed(table("team", ["red", "blue", "red"], [DAYS[0], DAYS[0], DAYS[1]]), "blue") == ["04-03"]


def test_a_column_that_only_might_hold_regions_is_mentioned(table):
    found = read_holidays(table("team", ["red", "blue", "red"]))
    assert len(found.names) == 3
    assert "The column 'team' was not read" in found.remarks[0]


@pytest.mark.parametrize(
    ("title", "cells"),
    [
        ("weekday", ["Friday", "Monday", "Wednesday"]),
        ("Mon", ["April", "April", "May"]),
        ("id", ["a1", "a2", "a3"]),
        ("link", ["https://a.example/x/1", "https://a.example/x/2", ""]),
        ("time zone", ["Europe/London", "Europe/Paris", "Europe/Paris"]),
        ("notes", ["Parade in Paris", "", "Ask Georgia"]),
        ("source", ["HR", "HR", "HR"]),
    ],
)
def test_other_columns_are_ignored_quietly(table, title, cells):
    found = read_holidays(table(title, cells))
    assert (len(found.names), found.remarks) == (3, ())
