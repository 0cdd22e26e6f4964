import csv
import io
import os
import shlex
import subprocess
import sys

import pytest

from dagwhen.engine.project import locate
from dagwhen.tui.commands import dagwhen
from tests.support import NEW_YORK, run_command

NYSE = "--exchange XNYS --start 2026-11-23 --catchup --now 2026-12-25"
NOW = "--now 2026-12-25"
PROGRAM = [sys.executable, "-c", "import sys; from dagwhen.tui.commands import main; sys.exit(main())"]
THIRD_RUN = {
    "run_id": "scheduled__2026-11-27T23:00:00+00:00",
    "run_after": "2026-11-27T18:00:00-05:00",
    "logical_date": "2026-11-25T18:00:00-05:00",
    "data_interval_start": "2026-11-25T18:00:00-05:00",
    "data_interval_end": "2026-11-27T18:00:00-05:00",
    "hours": 48,
    "ds": "2026-11-25",
    "notes": ["holiday-stretch", "early-close"],
    "schedule": "XNYS",
}


def run(line):
    return run_command(*shlex.split(line))


def dag(name, arguments="schedule='@daily'", body="pass"):
    head = "from datetime import datetime\nfrom airflow import DAG\n"
    return f"{head}with DAG('{name}', {arguments}, start_date=datetime(2026, 12, 1)):\n    {body}\n"


@pytest.fixture
def dags(folder):
    folder(
        {
            "dags/a.py": dag("named_by_ds"),
            "dags/b.py": dag("loads", body="print('{{ data_interval_start }}')"),
            "dags/c.py": dag("by_hand", "schedule=None"),
            "hard/d.py": dag("computed", "schedule=elsewhere()"),
            "hard/e.py": dag("hourly", "schedule='@hourly'"),
        }
    )


def test_a_run_has_just_these_fields():
    assert run(f"runs {NYSE} --from 2026-11-26 --to 2026-11-27 --format json").json == [THIRD_RUN]
    assert run(f"which {NYSE} --at '2026-11-26 10:15' --format json").json == [THIRD_RUN]


def test_csv_has_the_same_fields():
    rows = list(csv.DictReader(io.StringIO(run(f"runs {NYSE} -n 3 --format csv").out)))
    assert rows[2] == THIRD_RUN | {"hours": "48", "notes": "holiday-stretch early-close"}


def test_the_table_is_for_people():
    out = run(f"runs {NYSE} -n 3").out
    assert "Runs at 18:00 on each XNYS trading day" in out
    assert "3    Fri 2026-11-27 18:00 EST  Wed 2026-11-25 18:00 EST  48 h    2026-11-25  holiday-stretch" in out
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
        (f"@daily --to 2026-06-05 {NOW}", 0, "give --from"),
        ("--exchange XSAU --now 2029-12-30", 2, "data for XSAU"),
        ("@continuous", 0, "outside what dagwhen predicts"),
    ],
)
def test_runs_says_why_they_stop(flags, count, says):
    result = run(f"runs {flags} --format json")
    assert (result.status, len(result.json), says in result.err) == (0, count, True)


def test_manual_in_each_format():
    command = f"manual {NYSE} --at '2026-11-28 10:00'"
    assert run(f"{command} --format json").json == THIRD_RUN | {
        "run_id": "manual__2026-11-28T15:00:00+00:00",
        "run_after": "2026-11-28T10:00:00-05:00",
        "logical_date": "2026-11-28T10:00:00-05:00",
        "ds": "2026-11-28",
        "same_window_as": THIRD_RUN["run_id"],
    }
    assert run(f"{command} --via cli --format csv").out.endswith("2026-11-28T10:00:00-05:00,,,,,,,XNYS,\n")
    assert "airflow tasks clear" in run(f"{command} --logical-date '2026-11-25 18:00'").out


@pytest.mark.parametrize("at", ["'2026-11-26 10:15'", THIRD_RUN["run_id"]])
def test_rerun_takes_an_instant_or_a_run_id(at):
    advice = run(f"rerun {NYSE} --at {at} --format json").json
    assert (advice["run_id"], advice["body"]["logical_date"]) == (THIRD_RUN["run_id"], "2026-11-25T23:00:01+00:00")


@pytest.mark.parametrize(
    ("flags", "status"),
    [("@daily --strict", 0), ("'*/45 * * * *'", 0), ("'*/45 * * * *' --strict", 1), ("@daily --interval 2d", 1)],
)
def test_checks_exit_status(flags, status):
    assert [run(f"check {flags} --format {output}").status for output in ("table", "json", "csv")] == [status] * 3


def test_a_finding_has_just_these_fields():
    (finding,) = run(
        "check '0 6 * * 1' --interval 6d --from 2026-11-01 --to 2026-11-16 --now 2026-11-01 --format json"
    ).json
    assert finding | {"message": "", "fix": ""} == {
        "code": "gap",
        "severity": "error",
        "schedule": "0 6 * * 1",
        "message": "",
        "fix": "",
        "count": 2,
        "start": "2026-11-02T06:00:00+00:00",
        "end": "2026-11-03T06:00:00+00:00",
    }


def test_a_switch_over_ends_old_and_begins_new():
    command = "compare @hourly --reading interval --with 'cron=0 0 * * *' --switch-at 2026-05-04T01:30Z -n 2"
    result = run(f"{command} --format json")
    assert [run["run_after"][5:16] for side in ("old", "new") for run in result.json[side]] == [
        *("05-04T00:00", "05-04T01:00", "05-06T00:00", "05-07T00:00")
    ]
    assert (result.status, [finding["code"] for finding in result.json["findings"]]) == (1, ["gap"])
    assert 'schedule=CronDataIntervalTimetable("@hourly"' in run(command).out
    assert [row[:3] for row in run(f"{command} --format csv").out.splitlines()] == ["sid", "old", "old", "new", "new"]


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ("'cron=0 * * * 1-5'", "stall"),
        ("reading=trigger --with interval=1d", "gap"),
        ("'cron=0 0 30 2 *'", "never-fires"),
    ],
)
def test_a_switch_over_fails_on_an_error_that_comes_after_it(changes, code):
    old = f"'0 6 * * 1-5' --reading interval --tz {NEW_YORK} --start 2026-06-01 --catchup"
    result = run(f"compare {old} --with {changes} --switch-at '2026-10-27 06:00' --format json")
    assert (result.status, [finding["code"] for finding in result.json["findings"]]) == (1, [code])


@pytest.mark.usefixtures("dags")
def test_check_takes_several_files_and_a_strict_one_fails_on_none(folder):
    folder({"empty/.keep": "", "old.py": dag("old", "schedule_interval=None")})
    assert "Checked 2 schedules" in run("check dags/a.py dags/c.py").out
    assert [run(f"check empty {flag}").status for flag in ("", "--strict")] == [0, 1]
    assert [each["code"] for each in run("check old.py --airflow 3.1 --format json").json] == ["needs-airflow-2"]


def test_rerun_says_when_the_run_is_still_to_come():
    assert ["still to come" in run(f"rerun {NYSE} --at '{day}'").out for day in ("thursday", "last wednesday")] == [
        True,
        False,
    ]


def test_both_sides_share_one_clock():
    result = run("compare '* * * * *' --now '2026-06-10 12:00' --with tz=Asia/Tokyo -n 1 --format json").json
    assert result["old"][0]["run_id"] == result["new"][0]["run_id"]


def test_repeated_lists_add_up(folder):
    folder({"one.txt": "2026-12-01"})
    flags = "--holidays 2026-11-26,2026-11-27 --holidays one.txt --start 2026-11-25 --catchup -n 2"
    assert [each["hours"] for each in run(f"runs {flags} --format json").json] == [120, 48]
    assert len(run(f"runs --events 2027-01-01,2027-01-02 --events 2027-01-03 {NOW} --format json").json) == 3


@pytest.mark.parametrize("command", ["manual --at now", "rerun --at now", "code"])
def test_a_command_that_needs_a_schedule_refuses_a_file_with_none(folder, command):
    folder({"helpers.py": "RETRIES = 3"})
    result = run(f"{command} helpers.py")
    assert (result.status, result.err) == (2, "dagwhen: There is no DAG or schedule in helpers.py.\n")


@pytest.mark.usefixtures("dags")
@pytest.mark.parametrize(
    "broken", [{"dags/z.toml": '[[schedule]]\ncron = "61 * * * *"'}, {"dags/z.py": "airflow DAG(("}]
)
def test_a_broken_file_fails_a_folder_and_hides_nothing(folder, broken):
    folder({"before/a.py": dag("named_by_ds"), **broken})
    for command in ("runs dags", "compare before dags"):
        result = run(f"{command} -n 1")
        assert (result.status, "z is unresolved" in result.err, "named_by_ds" in result.out) == (1, True, True)


@pytest.mark.usefixtures("dags")
def test_the_upgrade_report_ranks_by_harm():
    command = f"compare dags --airflow 2 --with airflow=3 {NOW}"
    result = run(f"{command} --format json")
    assert [(each["schedule"], each["code"], each["severity"]) for each in result.json["findings"]][:2] == [
        ("loads", "empty-window", "error"),
        ("named_by_ds", "ds-shift", "warning"),
    ]
    table = run(command)
    assert (result.status, table.out.index("loads") < table.out.index("named_by_ds")) == (1, True)
    assert "by_hand" not in table.out


@pytest.mark.usefixtures("dags")
def test_two_folders_are_paired_by_id(folder):
    folder({"new/z.py": dag("named_by_ds", "schedule='@weekly'"), "new/y.py": dag("added")})
    result = run(f"compare dags new {NOW} -n 1 --format json")
    assert [(run["schedule"], run["ds"]) for side in ("old", "new") for run in result.json[side]] == [
        ("named_by_ds", "2026-12-25"),
        ("named_by_ds", "2026-12-20"),
    ]
    assert result.err.startswith("Only in dags: loads and by_hand.\nOnly in new: added.\n")


@pytest.mark.usefixtures("dags")
def test_an_unresolved_dag_is_reported_hides_no_other_and_can_be_completed():
    listed = run("list hard --format json")
    assert listed.status == 0
    assert [(each["name"], each["line"], each["schedule"], each["resolved"]) for each in listed.json] == [
        ("computed", 3, None, False),
        ("hourly", 3, "@hourly", True),
    ]
    assert "elsewhere" in run("list hard").out
    result = run("runs hard -n 1 --format json")
    assert (result.status, len(result.json), "Complete it with --cron" in result.err) == (1, 1, True)
    assert run("runs hard/d.py:computed --cron @daily").status == 0


@pytest.mark.usefixtures("dags")
def test_a_flag_for_a_folder_goes_to_the_schedules_that_it_suits():
    runs = run(f"which dags --reading interval --at '2026-12-20 10:00' {NOW} --format json").json
    assert [run["schedule"] for run in runs] == ["named_by_ds", "loads"]


@pytest.mark.usefixtures("dags")
@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("runs", "There is no schedule"),
        ("runs 0 6 1 1 1", "put quotes round it"),
        ("runs absent.toml", "absent.toml"),
        ("runs dags/a.py:nmaed_by_ds", "Did you mean named_by_ds"),
        ("runs @daily --close 18:00", "--close: '18:00' does not apply"),
        ("runs @daily --exchange XNYS", "does not apply"),
        ("runs @daily --reading interval --interval 1d", "--interval"),
        ("runs dags/a.py --close 18:00", "--close"),
        ("runs dags --close 18:00", "--close: It applies to none"),
        ("runs --cron @daily --cron @hourly --reading interval", "several crons"),
        ("runs @daily --catchup", "needs a start date"),
        ("runs @daily --start 2026-05-01 --end 2026-04-01", "before the start"),
        ("runs @daily --from 2026-05-01 --to 2026-04-01", "before it starts"),
        ("runs @daily --last-run tomorrow", "after now"),
        ("runs @daily --from 2300-01-01", "--from: '2300-01-01' is outside"),
        ("runs @daily --tz ''", "--tz: The value is empty"),
        ("runs @daily -n 10000001", "10 million"),
        ("runs '* * * * *' --to 2100-01-01", "10 million"),
        ("runs @daily --python python3", "only with --timetable"),
        ("runs @daily --format xml", "xml"),
        ("manual dags --at now", "takes one schedule"),
        ("manual --exchange XSAU --at 2035-01-01", "XSAU"),
        ("compare @daily --with colour=red", "--with: 'colour' is not a setting"),
        ("compare @daily --with close=18:00", "--with: close"),
        ("compare dags --with close=18:00", "--with: close applies to none"),
        ("chek @daily", "Did you mean check"),
        ("compare @once", "--with KEY=VALUE"),
        ("rerun @daily --at '2026-11-01 10:00'", "windows are empty"),
        ("chekc", "Did you mean check"),
        ("'60 * * * *'", "minute field"),
        ("@daily", "needs a terminal"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(line, says):
    result = run(line)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert says in result.err


@pytest.mark.usefixtures("dags")
def test_a_folder_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(locate, "FILES_A_FOLDER", 2)
    assert "limit of 2 files" in run("list dags").err


@pytest.mark.parametrize("command", ["runs", "list", "check", "manual --at now"])
def test_a_name_stays_text_in_every_format(folder, command):
    folder({"odd.toml": '[[schedule]]\nname = "=HYPERLINK(\\"x\\", [/b]) {0}\\u001b[2J"\ncron = "@daily"\n'})
    name, column = '=HYPERLINK("x", [/b]) {0}\ufffd[2J', "name" if command == "list" else "schedule"
    assert next(csv.DictReader(io.StringIO(run(f"{command} odd.toml --format csv").out)))[column] == f"'{name}"
    assert name in run(f"{command} odd.toml").out


@pytest.mark.parametrize("command", ["", *dagwhen.commands])
def test_help_shows_examples(command):
    result = run(f"{command} --help")
    assert (result.status, "Example" in result.out) == (0, True)


def test_the_version_names_airflow_and_the_holiday_data():
    assert "matches Airflow 3.3.2, with holidays from exchange-calendars 4." in run("--version").out


@pytest.mark.parametrize(("words", "offered"), [("ru", "runs"), ("runs --tz europe/zu", "Europe/Zurich")])
def test_the_shell_can_complete(words, offered):
    asking = {
        "_DAGWHEN_COMPLETE": "bash_complete",
        "COMP_WORDS": f"dagwhen {words}",
        "COMP_CWORD": str(len(words.split())),
    }
    assert subprocess.check_output(PROGRAM, env=os.environ | asking, text=True) == f"plain,{offered}\n"


def test_a_closed_pipe_ends_it_quietly():
    with subprocess.Popen(
        [*PROGRAM, "runs", "* * * * *", "-n", "9000000"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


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
