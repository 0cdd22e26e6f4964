from datetime import UTC, datetime, timedelta

from icalendar import Calendar

from tests.support import run_command

MONTH_END = ("runs", "--exchange", "XNYS", "--on", "last of month", "--format", "ics")


def events(*arguments):
    result = run_command(*arguments)
    assert result.out.count("\n") == result.out.count("\r\n")
    return Calendar.from_ical(result.out).walk("VEVENT")


def test_a_run_is_an_event():
    (event,) = events(*MONTH_END, "--delay", "T+1 07:00", "--now", "2027-05-10", "-n", "1")
    assert event.decoded("dtstart") == datetime(2027, 6, 1, 11, tzinfo=UTC)
    assert "Trade date: 2027-05-28" in event["description"]


def test_a_run_keeps_its_id_from_one_export_to_the_next():
    first, later = ([each["uid"] for each in events(*MONTH_END, "--now", now)] for now in ("2027-01-10", "2027-03-10"))
    assert first[2:] == later[:-2]
    assert len(set(first)) == 10


def test_a_name_stays_text(folder):
    name = "a, b; " + "é" * 90
    folder({"one.toml": f'[[schedule]]\nname = "{name}"\ncron = "@daily"\n'})
    assert events("runs", "one.toml", "--format", "ics")[0]["summary"] == name


def test_an_export_with_no_runs_still_has_the_component_that_the_standard_requires():
    result = run_command("runs", "none", "--format", "ics")
    (zone,) = Calendar.from_ical(result.out).subcomponents
    assert (result.status, zone.name, zone.to_tz(lookup_tzid=False).utcoffset(datetime(2027, 1, 1))) == (
        0,
        "VTIMEZONE",
        timedelta(0),
    )
