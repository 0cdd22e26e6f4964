"""Many ways to say "closed from 22 to 24 December 2026", and what is left out on the way."""

import json
from datetime import date, datetime, timedelta

import pytest

from dagwhen.engine.calendars.holiday_lists import parse_holidays, parse_open_days
from dagwhen.engine.calendars.holiday_setting import holiday_files
from dagwhen.engine.errors import InputError
from dagwhen.engine.times.formatting import iso_day
from tests.engine.calendars.holiday_lists.samples import ics, workbook

DAYS = ["2026-12-22", "2026-12-23", "2026-12-24"]
RANGE = "2026-12-22 to 2026-12-24"
EVENT = "DTSTART;VALUE=DATE:20261222\nDTEND;VALUE=DATE:20261225\nSUMMARY:Stock take"
OUTLOOK = "Subject,Start Date,Start Time,End Date,End Time,All day event\n"
STOCK_TAKE = "Stock take,12/22/2026,12:00:00 AM,12/25/2026,12:00:00 AM,True\n"
RECORDS = [{"title": "Stock take", "date": day, "bunting": False} for day in DAYS]
LINKS = ["To", "THRU", "through", "till", "until", "-", "–", "—", "--", "~", "→", "->", "=>", "..", "...", "…", "/"]
LINKS += ["bis", "au", "al", "a", "hasta", "até", "t/m", "tot en met", "do", "по", "至", "up to and including"]


def label(value):
    # A workbook's bytes hold the time, and every worker must collect the same names.
    return "bytes" if isinstance(value, bytes) else ascii(value)[:70]


def each(*values):
    return pytest.mark.parametrize("content", values, ids=label)


@each(
    *(f"2026-12-22 {link} 2026-12-24 Stock take" for link in LINKS),
    *(f"2026-12-22{link}2026-12-24 Stock take" for link in ("-", "–", "/", "..", "~", "至")),
    *(
        f"{days} Stock take"
        for days in (
            "22-24 Dec 2026",
            "22nd to 24th December 2026",
            "Dec 22–24, 2026",
            "December 22 - December 24, 2026",
            "22 Dec - 24 Dec 2026",
            "Tue 22 Dec 2026 - Thu 24 Dec 2026",
            "Tuesday, December 22 through Thursday, December 24, 2026",
            "Tue 22 - Thu 24 Dec 2026",
            "22.-24.12.2026",
            "22.12.-24.12.2026",
            "22.12.2026-24.12.2026",
            "22.12.26 - 24.12.26",
            "22-12-2026 - 24-12-2026",
            "12/22-12/24/2026",
            "12/22/2026-12/24/2026",
            "22/12 - 24/12/2026",
            "22-24/12/2026",
            "20261222-20261224",
            "2026-12-22/24",
            "2026-12-22/12-24",
            "2026/12/22～12/24",
            "22-Dec-26 to 24-Dec-26",
            "vom 22. bis 24. Dezember 2026",
            "du 22 au 24 décembre 2026",
            "du mardi 22 au jeudi 24 décembre 2026",
            "del 22 al 24 de diciembre de 2026",
            "dal 22 al 24 dicembre 2026",
            "de 22 a 24 de dezembro de 2026",
            "22 t/m 24 december 2026",
            "od 22 do 24 grudnia 2026",
            "с 22 по 24 декабря 2026 г.",
            "2026年12月22日至24日",
            "2026年12月22日（火）～12月24日（木）",
            "2026년 12월 22일 ~ 24일",
            "between 22 and 24 December 2026",
            "22, 23 and 24 December 2026",
            "Dec 22, 23 & 24, 2026",
            "From 2026-12-22 to 2026-12-24 inclusive",
            "2026-12-22 to 2026-12-25 (exclusive)",
        )
    ),
    "Stock take: from 22 December 2026 until 24 December 2026.",
    f"Stock take ({RANGE})",
    "2026\n22-24 December Stock take",
    f"name,date\nStock take,{RANGE}",
    'name,dates\nStock take,"Dec 22-24, 2026"',
    *(
        f"Name,{titles}\nStock take,2026-12-22,2026-12-24"
        for titles in (
            *("Date,End date", "From,To", "StartDate,EndDate", "date_from,date_to", "First day,Last day", "Von,Bis"),
            *("Date de début,Date de fin", "Fecha inicio,Fecha fin", "Startdatum,Enddatum", "开始日期,结束日期"),
            *("Closed from,Closed until", "Date,Through", "Holiday Start,Holiday End"),
        )
    ),
    "Name,Closed from,Reopens\nStock take,2026-12-22,2026-12-25",
    "Name,Date,Days\nStock take,2026-12-22,3",
    "Name,Start,End\nStock take,2026-12-22 00:00:00,2026-12-24 00:00:00",
    "Name,Start,End\nStock take,2026-12-22,2026-12-23\nStock take,2026-12-24,",
    "Name,Year,Month,Day\n" + "".join(f"Stock take,2026,12,{day}\n" for day in (22, 23, 24)),
    OUTLOOK + STOCK_TAKE,
    f"{OUTLOOK.strip()},Reminder Date,Location,Priority\n{STOCK_TAKE.strip()},12/21/2026,United States,Normal",
    f"Holiday,Date,Early close\nStock take,{RANGE},2:00 p.m. on Dec 21",
    "2026-12-22T00:00/2026-12-25T00:00 Stock take",
    f"{RANGE} {'-' * 50_000} Stock take",
    "Betreff,Beginnt am,Beginnt um,Endet am,Endet um,Ganztägiges Ereignis\n"
    "Stock take,22.12.2026,00:00:00,25.12.2026,00:00:00,Ein",
    json.dumps({"division": "head-office", "events": RECORDS}),
    json.dumps(dict.fromkeys(DAYS, "Stock take")),
    json.dumps({"2026": RECORDS[:1], "holidays": RECORDS[1:]}),
    json.dumps([{"name": "Stock take", "start": DAYS[0], "end": DAYS[2]}]),
    json.dumps({"Stock take": {"from": DAYS[0], "to": DAYS[2]}}),
    json.dumps({"Stock take": RANGE}),
    "// Closures\n" + json.dumps(RECORDS, indent=1),
    "\n".join(map(json.dumps, RECORDS)),
    ics(EVENT),
    ics("DTSTART:20261222T050000Z\nDTEND:20261225T050000Z\nSUMMARY:Stock take"),
    ics("DTSTART:20261222T000000Z\nDTEND:20261224T235959Z\nSUMMARY:Stock take"),
    ics("DTSTART;TZID=Asia/Tokyo:20261222T000000\nDURATION:P3D\nSUMMARY:Stock take"),
    ics("DTSTART;VALUE=DATE:20261222\nRDATE;VALUE=PERIOD:20261223T050000Z/P2D\nSUMMARY:Stock take"),
    ics("DTSTART;VALUE=DATE:20261222\nRDATE;VALUE=PERIOD:20261223T000000Z/20261225T000000Z\nSUMMARY:Stock take"),
    ics("DTSTART:20261222T050000Z\nDURATION:P1D\nRRULE:FREQ=DAILY;UNTIL=20261225T045959Z\nSUMMARY:Stock take"),
    workbook([["Name", "From", "To"], ["Stock take", datetime(2026, 12, 22), date(2026, 12, 24)]]),
)
def test_a_range_is_read_in_silence(read, content):
    assert read(content) == (dict.fromkeys(DAYS, "Stock take"), ())


@pytest.mark.parametrize(
    ("content", "told"),
    [
        *(
            (f"date,{title}\n2026-12-21,{no}\n" + "".join(f"{day},{yes}\n" for day in DAYS), "line 2")
            for title, yes, no in (
                *(("status", "Closed", "Open"), ("is_holiday", "1", "0"), ("Holiday?", "Y", "N"), ("closed", "x", "")),
                *(("open", "false", "true"), ("isTradingDay", "no", "yes"), ("is_business_day", "0", "1")),
                *(("type", "Public holiday", "Observance"), ("Status", "geschlossen", "geöffnet")),
                *(("Market", "closed", "open"), ("Early close", "", "13:00"), ("half_day", "no", "yes")),
                *(("type", "full", "half"), ("name", "Stock take", "Eve (early close 1pm)")),
                *(("day_type", "non-working day", "business day"), ("status", "holiday", "trading")),
            )
        ),
        (f"Holidays,Early_Closes\n{RANGE},2026-12-21\n,2026-12-28", "2 rows as a short day"),
        (f"Date,Half day date\n{RANGE},2026-12-21", "short day"),
        (f"Holidays\n{RANGE}\nEarly closes\n2026-12-21", "short day"),
        (f"2026-12-21 open\n{RANGE} closed", "open day"),
        (f"1955-12-26 Boxing Day\n1956-12-26 Boxing Day\n{RANGE}", "2 rows as a date before 1970"),
        (f"date,name,hours\n2026-12-21,Eve,09:30-13:00\n{RANGE},Stock take,", "short day"),
        (f"2026-12-21 13:00-17:00 Party\n{RANGE}", "short day"),
        ("date,holiday\n2026-12-21,\n" + "".join(f"{day},Stock take\n" for day in DAYS), "no holiday"),
        (f"date,status\n2026-12-21,\n{RANGE},ｃｌｏｓｅｄ", "no holiday"),
        (f"date,closed\n2026-12-18,no\n2026-12-21,half\n{RANGE},yes", "short day"),
        ("Holidays,Early closes\n46378,46377\n46379,\n46380,", "short day"),
        ("2026-12-22,2026-12-24,Stock take", "first and the last"),
        ("2026-12-22 2026-12-24 Stock take", "first and the last"),
        (OUTLOOK + STOCK_TAKE + "Call,12/28/2026,3:00:00 PM,12/28/2026,4:00:00 PM,False", "meeting"),
        (json.dumps({"updated": "2026-01-05", "holidays": DAYS}), "list itself"),
        (json.dumps({"holidays": DAYS, "early_closes": ["2026-12-21"]}), "short day"),
        (json.dumps({"items": [{"start": {"date": DAYS[0]}, "end": {"date": "2026-12-25"}}]}), "all-day"),
        (ics(EVENT, "DTSTART:20261228T150000Z\nDURATION:PT1H\nRRULE:FREQ=DAILY\nSUMMARY:Holiday party"), "event 2"),
        (ics(EVENT, "DTSTART:20261228T090000Z\nDURATION:PT8H\nSUMMARY:Workshop"), "meeting"),
        (ics(EVENT, "DTSTART:20261228T090000Z\nDURATION:PT8H\nSUMMARY:Holiday planning"), "meeting"),
        (ics(EVENT, "DTSTART;VALUE=DATE:20261229\nDESCRIPTION:Observance\\nTo hide observances"), "observance"),
        (ics(EVENT, "DTSTART;VALUE=DATE:20261229\nCATEGORIES:Observance"), "observance"),
        (ics("DTSTART:20261221T230000Z\nDTEND:20261224T230000Z"), "nearest"),
        (workbook(Days=[[RANGE]], Old=[["2026-12-28"]], hidden=["Old"]), "hidden sheet 'Old'"),
        (workbook(Holidays=[[RANGE]], **{"Early closes": [["2026-12-28"]]}), "short day"),
    ],
    ids=label,
)
def test_what_closes_nothing_is_skipped_and_told(read, content, told):
    days, remarks = read(content)
    assert list(days) == DAYS
    assert told in " ".join(remarks)


@each(
    *("Closed while the ledger is updated", "Updated systems cut-over", "Open Day", "Town Meeting Day", "4th of July"),
    *("Non-working day", "Half-day training, office closed", "Closed after the half-day", "Make-up holiday"),
    *("Day of Observance for veterans", "Christmas Day (observed)", "2nd Christmas Day", "A day off", "8 mai 1945"),
)
def test_a_word_in_its_name_does_not_skip_a_closure(read, content):
    assert read(f"2026-12-23 {content}")[0] == {"2026-12-23": content}
    assert read(f'date,name\n2026-12-23,"{content}"')[0] == {"2026-12-23": content}


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("2026-12-22,2026-12-24", "more than one date"),
        ("2026-12-22 2026-12-24", "more than one date"),
        ("2026-12-22 asti 2026-12-24 Stock take", "more than one date"),
        ("Closed 2026-12-22, reopens 2026-12-25", "more than one date"),
        ("22 Dec asti 24 Dec 2026", "more of a date"),
        ("22 asti 24 Dec 2026", "more of a date"),
        ("2026-12-22 Stock take until the 24th", "more days"),
        ("date,name,notes\n2026-12-22,Stock take,through 24 Dec", "more days"),
        ("date,closed\n2026-12-22,yes\n2026-12-23,maybe", "neither yes nor no"),
        ("2026-12-22/P3D", "more days"),
        ("2026-12-21,0\n2026-12-22,1", "yes or no"),
        ("2026-12-22 to TBD", "end cannot be read"),
        ("2026-12-24 to 2026-12-22", "must end after"),
        ("date,other\n2026-12-22,2026-12-24", "has dates too"),
        ("date,status\n2026-12-22,maybe", "'maybe' .line 2. is neither"),
        ("date,flag\n2026-12-22,yes\n2026-12-23,no", "yes or no"),
        ('["2026-12-22", "soon"]', "item 2"),
        ('[{"date": "2026-12-22"}, {"date": "soon"}]', "item 2"),
        ('{"holidays": ["2026-12-22",', "not JSON"),
        (workbook(Days=[["Date"], [date(2026, 12, 22)], ["=A2+1"]]), "Days!A3 is a formula"),
        (ics("DTSTART:20261228T150000Z\nDURATION:PT1H"), "no closures.*meeting"),
        ("2026-12-22" + " -" * 25_000, "2,000 characters"),
        ("2026-12-22\n" * 20_001, "20,000 lines"),
        ("".join(f"{at} {at} {at} {at}\n" for at in range(19_000)), "60,000 numbers"),
        ("29.01.26 March 25 parade", "more of a date"),
        ("Holidays 2026\nDec 25 Christmas\nJan 1 New Year", "not in order"),
        *((f"{title}\nDec 25 Christmas", "no date") for title in ("Holidays 2026-27", "Updated 2025", "Holidays")),
        ("Holidays 2026\nDec 25 Christmas\nHolidays 2027\nDec 27 Christmas", "no date"),
        ("[" * 10_000, "nested|not JSON"),  # From Python 3.14 on, json goes that deep.
        ("[" + "[]," * 20_000 + "[]]", "20,000 lists and objects"),
        (ics(*["DTSTART:20260101\nRRULE:FREQ=DAILY;BYSETPOS=2;BYMONTH=2;BYMONTHDAY=30"] * 9), "days tried"),
    ],
    ids=label,
)
def test_doubt_is_refused(read, content, says):
    with pytest.raises(InputError, match=says):
        read(content)


def test_rules_and_padding_of_any_length_are_read(read):
    assert list(read("-" * 50_000 + f"\n{RANGE}" + " " * 50_000 + "Stock take")[0]) == DAYS


@pytest.mark.slow
def test_a_table_of_every_day_for_fifty_years_is_read(read):
    days = [date(2000, 1, 1) + timedelta(count) for count in range(18_263)]
    rows = (f"{day},{day.year},{day.month},{day.day},{day:%A},{day.day == 13}" for day in days)
    closed, _ = read("\n".join(["date,year,month,day,weekday,is_holiday", *rows]))
    assert list(closed) == [str(day) for day in days if day.day == 13]


def test_a_calendar_of_thousands_of_events_is_read(read):
    days = [date(2000, 1, 1) + timedelta(count) for count in range(5_000)]
    unread = "DTSTAMP:20260101T000000Z\nCLASS:PUBLIC\nSEQUENCE:0\nTRANSP:OPAQUE\nPRIORITY:5\nX-A:1\nX-B:2"
    assert list(read(ics(*(f"DTSTART:{day:%Y%m%d}\n{unread}" for day in days)))[0]) == list(map(str, days))


@each(
    "Office closures 2026\nDec 22 Stock take\nDec 23-24 Eve",
    "2026 closures\nStock take,22 Dec\nEve,23-24 Dec",
    "Closures 2026\nName,Start,End\n4th of July,22 Dec,\nEve,23 Dec,24 Dec",
    'Holiday,Date (2026)\nStock take,"Tuesday, December 22"\nEve,December 23-24',
    workbook(Sheet=[["Feiertage 2026"], ["Inventur", "22.12."], ["Inventur", "23.12."], ["Heiligabend", "24.12."]]),
)
def test_a_title_may_give_the_year(read, content):
    days, remarks = read(content)
    assert list(days) == DAYS
    assert "taken to be in 2026" in " ".join(remarks)


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%d.%m.%y", "%d-%b-%y", "%b %d, %Y", "%Y-%m-%d"])
@pytest.mark.parametrize("line", ["{date}: {name}", "- {date} {name}", "{name}: {date}"])
@pytest.mark.parametrize("name", ["January 25th Revolution", "May Day"])
def test_a_name_may_stand_on_either_side_of_any_date(read, form, line, name):
    assert read(line.format(date=format(date(2026, 1, 29), form), name=name))[0] == {"2026-01-29": name}


def test_a_column_of_yes_and_no_that_is_not_read_is_told(read):
    days, (remark,) = read("date,description,moveable\n2026-04-03,Good Friday,yes\n2026-12-25,Christmas,no")
    assert (len(days), "Column 3 says yes or no" in remark) == (2, True)


def test_a_name_may_start_with_a_number(read):
    assert read("2026-12-26 - 2. Weihnachtstag")[0] == {"2026-12-26": "2. Weihnachtstag"}


def test_a_range_runs_over_new_year(read):
    assert list(read("31 Dec - 1 Jan 2027")[0]) == list(read("31 Dec 2026 - 1 Jan")[0]) == ["2026-12-31", "2027-01-01"]


@each(ics("DTSTART:20261221T110000Z\nDURATION:P1D"), "date\n2026-12-21T11:00:00Z")
def test_a_day_stamped_in_utc_is_the_zones(read, content):
    assert read(content, zone="Pacific/Auckland") == ({"2026-12-22": ""}, ())


@each(
    f"region,date\nnorth,2026-12-28\nsouth,{RANGE}",
    'date,name,states\n2026-12-22,A,all\n2026-12-23,B,\n2026-12-24,C,"north, south"\n2026-12-28,D,north',
    "date,country,state\n2026-12-22,X,\n2026-12-23 to 2026-12-24,X,south\n2026-12-28,X,north",
    f"date,name,North,South\n{RANGE},A,,x\n2026-12-28,B,x,",
    f"date,North,South\n{RANGE},open,closed\n2026-12-28,closed,open",
    f"Holiday,North,South\nA,2026-12-28,{RANGE}",
    f"[North] 1\nA,2026/12/28\n\n[South] 1\nB,{RANGE}",
    json.dumps({"north": {"division": "north", "events": [{"date": "2026-12-28"}]}, "south": {"events": RECORDS}}),
    json.dumps({"north": ["2026-12-28"], "south": DAYS}),
    json.dumps([{"region": "north", "dates": ["2026-12-28"]}, {"region": "south", "dates": DAYS}]),
    json.dumps([{"date": RANGE, "counties": ["south"]}, {"date": "2026-12-28", "counties": ["north"]}]),
    ics(f"{EVENT}\nLOCATION:South", "DTSTART;VALUE=DATE:20261228\nLOCATION:North"),
    workbook(North=[["2026-12-28"]], South=[[RANGE]]),
)
def test_several_regions_need_a_choice(read, content):
    for region in ("", "east"):
        with pytest.raises(InputError, match=r"(?i)north.*south.*like list:"):
            read(content, region=region)
    assert list(read(content, region="SOUTH")[0]) == DAYS


def test_a_colon_in_a_name_is_no_region(tmp_path):
    path = tmp_path / "a:b.csv"
    path.write_text("region,date\nnorth,2026-12-28\nsouth,2026-12-22")
    assert holiday_files(f"{path}:south; 2026-01-01") == holiday_files(str(path)) == [path]
    assert len(parse_holidays(f"{path}:south; 2026-01-01").names) == 2
    with pytest.raises(InputError, match=r"C:\\lists\\absent.csv cannot be read"):
        parse_holidays(r"C:\lists\absent.csv:south")


@each(
    *(f"2026-10-01 国庆节\n2026-10-10 {name}" for name in ("国庆节补班", "国庆节（班）", "Make-up working day")),
    "date,name,type\n2026-10-01,National Day,holiday\n2026-10-10,National Day,workday",
    "date,workday\n2026-10-01,no\n2026-10-09,yes\n2026-10-10,yes",
    json.dumps({"days": [{"date": "2026-10-01", "isOffDay": True}, {"date": "2026-10-10", "isOffDay": False}]}),
    json.dumps({"holidays": {"2026-10-01": "National Day"}, "workdays": {"2026-10-10": "National Day"}}),
    ics("DTSTART:20261001\nSUMMARY:国庆节 休", "DTSTART:20261010\nSUMMARY:国庆节 班"),
    ics("DTSTART:20261001", "DTSTART:20261010T090000\nDURATION:PT9H\nSUMMARY:国庆节 补班 第1天"),
)
def test_a_make_up_day_is_worked(parse, content):
    found = parse(content)
    assert (list(map(iso_day, found.names)), list(map(iso_day, found.open_days))) == (["2026-10-01"], ["2026-10-10"])
    as_open = parse(content, reader=parse_open_days)
    assert (as_open.names, max(as_open.open_days)) == ({}, max(found.open_days))
    assert min(found.names) not in as_open.open_days
