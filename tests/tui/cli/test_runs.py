import csv
import io
import os
import re
import subprocess
import sys

import pytest

from tests.support import NEW_YORK
from tests.tui.cli.command_lines import NOW, NYSE, PROGRAM, THIRD_RUN, run


def test_a_run_has_just_these_fields():
    assert run(f"runs {NYSE} --from 2026-11-26 --to 2026-11-27 --format json").json == [THIRD_RUN]
    assert run(f"which {NYSE} --at '2026-11-26 10:15' --format json").json == [THIRD_RUN]


def test_csv_has_the_same_fields():
    rows = list(csv.DictReader(io.StringIO(run(f"runs {NYSE} -n 3 --format csv").out)))
    assert rows[2] == THIRD_RUN | {"hours": "48", "notes": "holiday-stretch early-close", "partition_key": ""}


def test_the_table_is_for_people():
    out = run(f"runs {NYSE} -n 3").out
    assert "Runs at 18:00 on each XNYS trading day" in out
    assert "3    Fri 2026-11-27 18:00 EST  Wed 2026-11-25 18:00 EST  48 h    2026-11-25  2026-11-27  holiday" in out
    assert "still turns green" in run("runs @daily").out


@pytest.mark.parametrize(
    ("flags", "count"), [("", 10), ("-n 0", 0), ("--to 2027-01-31", 38), ("--to 2027-01-31 -n 12", 12)]
)
def test_how_many_runs(flags, count):
    result = run(f"runs @daily {NOW} {flags} --format json")
    assert (len(result.json), result.err) == (count, "")


def test_offsets_follow_the_clock_through_a_long_export():
    runs = run(f"runs @hourly --tz {NEW_YORK} --start 2026-01-01 --catchup --to 2026-12-31 --format json").json
    assert [run["run_after"] for run in runs if run["run_after"].startswith("2026-11-01T01")] == [
        "2026-11-01T01:00:00-04:00",
        "2026-11-01T01:00:00-05:00",
    ]
    assert (len(runs), sum(run["run_after"].endswith("-04:00") for run in runs)) == (8760, 5711)


@pytest.mark.parametrize(
    ("flags", "count", "says"),
    [
        (
            f"'0 * * * 1-5' --tz {NEW_YORK} --reading interval --start 2026-10-31T01:00Z --catchup",
            4,
            "stops scheduling for good",
        ),
        (f"'0 * * * 1-5' --tz {NEW_YORK} --reading interval --now 2026-10-31T01:00Z", 10, "schedules nothing after"),
        ("'0 0 30 2 *'", 0, "never"),
        ("--events 2020-01-01", 0, "all in the past"),
        (f"@daily --to 2026-06-05 {NOW}", 0, "begin the span earlier"),
        ("--exchange XSAU --now 2029-12-30", 2, "data for XSAU"),
        ("@continuous", 0, "Only a forecast predicts them"),
    ],
)
def test_runs_says_why_they_stop(flags, count, says):
    result = run(f"runs {flags} --format json")
    assert (result.status, len(result.json), says in result.err) == (0, count, True)


def test_repeated_lists_add_up(folder):
    folder({"one.txt": "2026-12-01"})
    flags = "--holidays 2026-11-26,2026-11-27 --holidays one.txt --start 2026-11-25 --catchup -n 2"
    assert [each["hours"] for each in run(f"runs {flags} --format json").json] == [120, 48]
    assert len(run(f"runs --events 2027-01-01,2027-01-02 --events 2027-01-03 {NOW} --format json").json) == 3


@pytest.mark.usefixtures("dags")
def test_a_flag_for_a_folder_goes_to_the_schedules_that_it_suits():
    runs = run(f"which dags --reading interval --at '2026-12-20 10:00' {NOW} --format json").json
    assert [run["schedule"] for run in runs] == ["named_by_ds", "loads"]


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a pseudo-terminal.")
def test_a_long_export_shows_progress_on_a_terminal():
    ours, theirs = os.openpty()
    command = [*PROGRAM, "runs", "* * * * *", "-n", "20000", "--format", "csv"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=theirs):
        os.close(theirs)
        shown = b""
        while b"100%" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert b"Writing runs" in shown


@pytest.mark.parametrize("command", ["runs", "runs --format ics", "manual --at now"])
@pytest.mark.parametrize("calendar", ["--country JP", "--holidays 2026-12-24"])
def test_a_business_day_job_is_not_called_trading(command, calendar):
    printed = run(f"{command} {calendar} --now 2026-12-01").out.replace("\r\n ", "")  # iCalendar folds long lines.
    assert "Business day" in printed
    assert re.findall(r"(?i)trad(?:e|ing)|market|desk", printed) == []


@pytest.fixture
def two_zones(folder):
    folder(
        {
            "s.toml": 'version = 1\n[[schedule]]\nname = "zurich"\ncron = "0 6 * * *"\ntz = "Europe/Zurich"\n'
            '[[schedule]]\nname = "often"\ncron = "30 */4 * * *"\n'
        }
    )
    return "runs s.toml --now 2026-01-10 --from now --by time"


def test_by_time_is_one_list_and_the_count_is_of_all(two_zones):
    assert [(each["schedule"], each["run_after"][11:]) for each in run(f"{two_zones} -n 4 --format json").json] == [
        ("often", "00:30:00+00:00"),
        ("often", "04:30:00+00:00"),
        ("zurich", "06:00:00+01:00"),
        ("often", "08:30:00+00:00"),
    ]


def test_by_time_takes_one_row_a_run_in_one_zone(two_zones):
    _, *rows = run(f"{two_zones} --to 2026-01-10").out.splitlines()
    assert len(rows) == 7
    assert rows[2].startswith("Sat 2026-01-10 05:00 UTC  zurich")


def test_show_tz_moves_no_run(two_zones):
    plain, shown = (run(f"{two_zones} --format json {more}").json for more in ("", "--show-tz Asia/Tokyo"))
    assert [each["run_id"] for each in plain] == [each["run_id"] for each in shown]
    assert shown[0]["run_after"] == "2026-01-10T09:30:00+09:00"
    assert "--show-tz" in run(f"{two_zones} --tz Asia/Tokyo").err
    assert "--show-tz" in run(f"{two_zones} --show-tz Atlantis").err


def test_only_business_day_runs_show_a_trade_date():
    header, row = run(f"runs {NYSE} --from 2026-11-27 -n 1").out.splitlines()[-2:]
    assert row[header.index("Trade date") :].startswith("2026-11-27")
    assert "Trade date" not in run("runs @daily").out


def test_runs_become_calendar_events(two_zones):
    assert run(f"{two_zones} -n 3 --format ics").out.count("BEGIN:VEVENT") == 3


@pytest.mark.parametrize("more", ["", "-n 2", "-n 3", "-n 4"])
def test_the_span_takes_the_run_at_its_very_end_and_none_after(more):
    found = run(f"runs @daily --start 2026-06-01 --catchup --to 2026-06-02T00:00Z {more} --format json").json
    assert [each["ds"] for each in found] == ["2026-06-01", "2026-06-02"]


def test_hours_need_not_be_whole():
    assert run("runs @daily --interval 90m -n 1 --format json").json[0]["hours"] == 1.5
