import pytest

from tests import projects
from tests.support import NEW_YORK
from tests.tui.cli.command_lines import NOW, dag, run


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
    errors = [finding["code"] for finding in result.json["findings"] if finding["severity"] == "error"]
    assert (result.status, errors) == (1, [code])


def test_both_sides_share_one_clock():
    result = run("compare '* * * * *' --now '2026-06-10 12:00' --with tz=Asia/Tokyo -n 1 --format json").json
    assert result["old"][0]["run_id"] == result["new"][0]["run_id"]


@pytest.mark.usefixtures("dags")
def test_the_upgrade_report_ranks_by_harm():
    command = f"compare dags --airflow 2 --with airflow=3 {NOW}"
    result = run(f"{command} --format json")
    assert [(each["schedule"], each["code"], each["severity"]) for each in result.json["findings"]][:2] == [
        ("loads", "empty-window", "error"),
        ("named_by_ds", "ds-shift", "warning"),
    ]
    table = run(command)
    assert (result.status, table.out.index("empty-window") < table.out.index("ds-shift")) == (1, True)
    assert "by_hand" not in table.out


@pytest.mark.parametrize(("flags", "status"), [("", 0), ("--strict", 1), ("--strict --ignore ds-shift", 0)])
def test_a_warning_fails_only_a_strict_comparison(flags, status):
    assert run(f"compare @daily {NOW} {flags}").status == status


def test_a_file_yet_to_be_ported_is_a_warning_here(folder):
    folder({"old.py": dag("old", "schedule_interval=None")})
    result = run("compare old.py --with airflow=3 --format json")
    assert [(each["code"], each["severity"]) for each in result.json["findings"]] == [("needs-airflow-2", "warning")]
    assert result.status == 0


@pytest.mark.usefixtures("dags")
def test_a_folders_table_lists_what_is_added_removed_and_moved(folder):
    folder({"new/a.py": dag("named_by_ds", "schedule='@weekly'"), "new/b.py": dag("loads"), "new/y.py": dag("added")})
    result = run(f"compare dags new {NOW}")
    assert [line.split()[1:3] for line in result.out.splitlines() if line[:1] in ("+", "-", "~")] == [
        *(["added", "added"], ["removed", "by_hand"], ["rescheduled", "named_by_ds"])
    ]
    assert "Compared 4 schedules: 1 added, 1 removed and 1 rescheduled; 0 new errors" in result.out


@pytest.mark.parametrize(
    ("name", "arguments", "code"),
    [
        ("added", "schedule='0 0 30 2 *'", "never-fires"),
        ("same", "schedule=DAG.f()", "unresolved"),
        ("same", "schedule=None", "duplicate-id"),
    ],
)
def test_no_fault_hides_in_an_added_dag(folder, name, arguments, code):
    folder({"old/b.py": dag("same"), "new/b.py": dag("same"), "new/a.py": dag(name, arguments)})
    result = run(f"compare old new {NOW} --format json")
    assert (result.status, [each["code"] for each in result.json["findings"] if each["severity"] == "error"]) == (
        1,
        [code],
    )


def test_a_folders_runs_are_todays(folder):
    folder({"dags/a.py": dag("a", "schedule='@daily', catchup=True").replace("2026", "2019")})
    result = run(f"compare dags --with cron=@weekly {NOW} -n 1 --format json").json
    assert (result["old"][0]["ds"], result["new"][0]["ds"]) == ("2026-12-25", "2026-12-20")


def test_a_move_names_the_sensors_that_it_breaks_and_no_others(folder):
    waits = f"{projects.sensor('a', 0, 'right')}\n    {projects.sensor('a', 5, 'wrong')}"
    folder({"dags/a.py": projects.dag("a"), "dags/b.py": projects.dag("b", body=waits)})
    command = f"compare dags:a --with 'cron=0 1 * * *' {NOW}"
    result = run(f"{command} --format json")
    assert [(each["schedule"], each["task"]) for each in result.json["findings"]] == [("b", "right")]
    assert (result.status, "dags/b.py:6  b, task right" in run(command).out) == (1, True)


@pytest.mark.usefixtures("dags")
def test_two_folders_are_paired_by_id(folder):
    folder({"new/z.py": dag("named_by_ds", "schedule='@weekly'"), "new/y.py": dag("added")})
    result = run(f"compare dags new {NOW} -n 1 --format json")
    assert [(run["schedule"], run["ds"]) for side in ("old", "new") for run in result.json[side]] == [
        ("named_by_ds", "2026-12-25"),
        ("named_by_ds", "2026-12-20"),
    ]
    assert "Only in dags: loads and by_hand.\nOnly in new: added.\n" in result.err


@pytest.mark.parametrize(
    ("line", "first"), [("dags/a.py", "2026-12-01"), ("dags", "2026-12-25"), ("dags --from 2026-12-10", "2026-12-10")]
)
def test_the_runs_shown_begin_at_the_first_or_for_a_folder_today_unless_a_date_is_given(folder, line, first):
    folder({"dags/a.py": dag("a", "schedule='@daily', catchup=True")})
    assert run(f"compare {line} {NOW} -n 1 --format json").json["old"][0]["ds"] == first
