from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagwhen.engine.calendars.holiday_lists import parse_holidays, read_holidays
from dagwhen.engine.errors import InputError
from dagwhen.engine.times.formatting import iso_day
from tests.engine.calendars.holiday_lists.samples import ics, workbook

BOTH = {"2026-04-03": "Good Friday", "2026-12-25": "Noël"}


@pytest.mark.parametrize(
    "content",
    [
        "# closures\n2026-04-03 Good Friday\n\n2026-12-25  Noël\n",
        "Good Friday: 3 April 2026\rNoël - Dec 25, 2026\r",
        "Friday, April 3, 2026 Good Friday\nFriday, December 25, 2026 Noël",
        "Desk closures 2026;\r\n;\r\nHoliday;Date\r\nGood Friday;03.04.2026\r\nNoël;25.12.2026\r\n".encode("utf-8-sig"),
        "Date\tDay\tName\n4/3/26\tFriday\tGood Friday\n12/25/26\tFriday\tNoël\n".encode("utf-16"),
        'sep=,\nid,name,date\n1,Good Friday,"Apr 3, 2026"\n2,Noël,25 déc. 2026\n'.encode("cp1252"),
        "2026\n- 2026-04-03: Good Friday\n2026\n2. 25 Dec 2026 Noël\n",
        "Fr 03.04.2026;Good Friday\nFreitag, 25.12.2026;Noël\n",
        'Holiday,2026,2027\nGood Friday,"Friday, April 3*",—\nNoël,"Friday, December 25 (observed)",\n',
        "XNYS,20260403,Good Friday\nXNYS,20261225,Noël\n",
        "| Date | Name |\n|---|---|\n| 2026-04-03 00:00:00 | Good Friday |\n| 2026-12-25T00:00:00Z | Noël |\n",
        "date,name,added\n46115,Good Friday,2025-01-01\n46381,Noël,2025-01-01\n",
        "name,date,observed\nGood Friday,2026-04-03,\nNoël,2026-12-26,2026-12-25\n",
        workbook(
            [["Closures"], [], ["Name", "Date"], ["Good Friday", datetime(2026, 4, 3)]], [[date(2026, 12, 25), "Noël"]]
        ),
        ics(
            "DTSTART;VALUE=DATE:20260403 \nSUMMARY:Good \n Friday",
            "DTSTART:20261225T000000Z\nDURATION:P1D\nSUMMARY:Noël",
        ),
    ],
    ids=lambda content: "",
)
def test_lists_as_people_keep_them(read, content):
    assert read(content) == (BOTH, ())


@pytest.mark.parametrize(
    "content",
    [
        "start,end,name\n2026-12-24,2026-12-26,Break\n",
        "2026-12-24 to 2026-12-26 Break\n",
        "24-26 Dec 2026 Break\n",
        "Break Dec 24 - 26, 2026\n",
        "Break 24 & 25 Dec 2026\n2026-12-26 Break",
        "2026-12-24 2026-12-25 and 2026-12-26 Break\n",
        ics("DTSTART;VALUE=DATE:20261224\nDTEND;VALUE=DATE:20261227\nSUMMARY:Break"),
        ics("DTSTART;VALUE=DATE:20261224\nRRULE:FREQ=DAILY;COUNT=4\nEXDATE;VALUE=DATE:20261227\nSUMMARY:Break"),
    ],
    ids=lambda content: "",
)
def test_a_closure_of_several_days(read, content):
    assert read(content)[0] == dict.fromkeys(("2026-12-24", "2026-12-25", "2026-12-26"), "Break")


def test_a_yearly_rule_runs_to_the_last_year(read):
    days = list(read(ics("DTSTART;VALUE=DATE:20261126\nRRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH"))[0])
    assert (days[1], days[-1][:4]) == ("2027-11-25", "2199")


@pytest.mark.parametrize(
    ("content", "remark"),
    [
        ("Exported,2026-01-05\ndate,name\n2026-04-03,Good Friday\n", "line 1"),
        ("Closures, version of 2026-01-05\n2026-04-03 Good Friday\n2026-04-03 Good Friday\n", "line 1"),
        ("2026-04-03 Good Friday\nLast updated 2026-01-05\n", "line 2"),
        ("Generated on,2026-01-05\nGood Friday,2026-04-03\n", "line 1"),
        ("Date,Name,Status\n2026-04-03,Good Friday,Closed\n2026-11-27,Day after,Early close 13:00\n", "short day"),
        ("date,name\n2026-04-03,Good Friday\nTotal,1\n", "line 3"),
        (ics("DTSTART:20260403\nSUMMARY:Good Friday", "DTSTART:20260501\nSTATUS:CANCELLED"), "cancelled"),
    ],
    ids=lambda content: "",
)
def test_what_is_passed_over_is_told(read, content, remark):
    days, (told,) = read(content)
    assert (days, remark in told) == ({"2026-04-03": "Good Friday"}, True)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("date\n03/04/2026\n05/06/2026\n", r"'03/04/2026' \(line 2\) could have the day or the month first"),
        ("25/12/2026\n11/26/2026\n", "day first.*month first"),
        ("2026-11-26\n2026-13-01\n", r"'2026-13-01' \(line 2\) is not a real date"),
        ("2026-1l-26 Thanksgiving\n2026-12-25 Christmas\n", "line 1"),
        ("name,date\nEid,TBD\nChristmas,2026-12-25\n", "line 2"),
        ("2026-11-26\nChristmas\n2027-01-01\n", "line 2"),
        ("Nov 26 Thanksgiving\n2026-12-25 Christmas\n", "line 1"),
        ("Christmas,2026-12-25,2025-01-01\n", "more than one date"),
        ('date,name\n2026-11-26,"Thanksgiving\n2026-12-25,Christmas\n', "quote"),
        ("Christmas 24 Dec ± 26 Dec 2026\n", "more of a date"),
        ("1900-01-01\n", "1970"),
        ("date,name\n", "no dates"),
        (ics("SUMMARY:Lost"), "event 1"),
        (ics("DTSTART:20260101\nRRULE:FREQ=SECONDLY"), "whole days"),
        (ics("DTSTART:20260101")[:-16], "cut short"),
        (b"PK\x03\x04junk", "xlsx"),
        (b"\xd0\xcf\x11\xe0", "old .xls"),
        (b"2026-11-26\n" * 500_000, "5 MB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_the_row_and_the_cause(read, content, says):
    with pytest.raises(InputError, match=says):
        read(content)


def test_typed_dates_keep_their_names():
    names = parse_holidays("2026-04-03 Good Friday, Dec 25, 2026 Noël").names
    assert {iso_day(day): name for day, name in names.items()} == BOTH


@pytest.mark.parametrize("between", [",", " ", "\n", " and ", ";"])
def test_no_typed_date_passes_for_a_name(between):
    assert len(parse_holidays(f"2026-11-26,2026-12-25{between}1 Jan 2027").names) == 3


@pytest.mark.parametrize(("name", "encoding"), [("День народного единства", "cp1251"), ("勤労感謝の日", "cp932")])
def test_a_name_in_another_script(read, name, encoding):
    assert read(f"2026-11-23,{name}\n".encode(encoding))[0] == {"2026-11-23": name}


def test_a_missing_file_is_named():
    with pytest.raises(InputError, match=r"absent\.csv cannot be read"):
        parse_holidays("absent.csv")


PIECES = [
    *[
        "2026-11-26",
        "03/04/2026",
        "25.12.26",
        "date",
        "start",
        "end",
        "name",
        ",",
        ";",
        "|",
        '"',
        "#",
        "to",
        "46115",
        "Nov",
        "0",
        "99999",
        "BEGIN:VCALENDAR",
        "END:VCALENDAR",
    ],
    *("\n", "\n", "\r", "\t", " ", "\x1b", "\nBEGIN:VEVENT\nDTSTART:", "\nEND:VEVENT\n", "\nRRULE:", "20261126"),
]


@given(
    st.binary(max_size=60) | st.lists(st.sampled_from(PIECES), max_size=25).map(lambda parts: "".join(parts).encode())
)
def test_junk_gives_dates_or_a_clear_refusal(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "junk"
    path.write_bytes(content)
    try:
        texts = list(read_holidays(path).names.values())
    except InputError as error:
        texts = [str(error)]
    assert texts
    assert not any("\x1b" in text or "\n" in text for text in texts)
