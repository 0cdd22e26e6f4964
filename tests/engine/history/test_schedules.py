"""What a history settles that the files do not: a schedule, its zone and reading, and the release."""

import pytest

from tests.histories import NOW, audit, hour_of, job, reported, run, runs, with_history, write_history, write_jobs
from tests.support import run_command

UNKNOWN = "(os.environ['CRON'])"


def next_run(name="a"):
    (found,) = with_history("runs", "--from", "now", "-n", "1", "--format", "json", source=f"dags:{name}").json
    return hour_of(found["data_interval_start"]), hour_of(found["run_after"])


@pytest.mark.parametrize(
    ("summary", "hours", "window", "expected"),
    [
        ("0 6 * * *", (6, 30, 54), 0, (246, 246)),
        ("0 6 * * *", (6, 30, 54), 24, (222, 246)),
        ("0 6 * * *", (6, 30, 54), 2, (244, 246)),
        ("0 6 * * *", (4, 28, 52), 24, (220, 244)),
        ("0 6 * * *", (0.5, 24.5, 48.5), 0, (240.5, 240.5)),
        ("0 6 * * *, 0 18 * * *", (6, 18, 30), 0, (234, 234)),
        ("Asset or 0 6 * * *", (6, 30, 54), 0, (246, 246)),
        ("8:00:00", (1, 9, 17), 8, (225, 233)),
        ("1 day, 12:00:00", (0, 36, 72), 0, (252, 252)),
    ],
)
def test_an_unresolved_dag_takes_the_reported_schedule_in_the_zone_and_reading_of_its_runs(
    summary, hours, window, expected
):
    write_jobs(job("a", UNKNOWN))
    following = 2 * hours[-1] - hours[-2]
    write_history(runs("a", hours, window), [reported("a", summary, (following - window, following))])
    assert next_run() == expected
    assert audit("a") == []


def test_a_zone_is_found_across_a_clock_change():
    write_jobs(job("a", UNKNOWN))
    first = -(24 * 35) + 5  # 27 March, 06:00 in Zurich.
    write_history(runs("a", (first, first + 24, first + 47, first + 71, first + 119), 0), [reported("a", "0 6 * * *")])
    assert [each[3] for each in audit("a", "--from", "2026-03-01")] == [first + 95]


def test_a_dag_that_stays_unresolved_is_an_error_and_its_failures_are_still_found():
    write_jobs(job("a", UNKNOWN))
    write_history([run("a", 1, state="failed")], [reported("a", "WorkdayTimetable")])
    assert sorted(each[:2] for each in audit("a")) == [("failed-run", "error"), ("unresolved", "error")]


def test_a_bare_cron_takes_the_reading_and_the_zone_that_the_deployment_gives_it():
    write_jobs(job("a", "'0 6 * * *'"))
    write_history(runs("a", (4, 28, 76), 24), [reported("a", "0 6 * * *", (76, 100))])
    assert [(each[0], each[3]) for each in audit("a")] == [("missed-run", 52)]


def test_the_release_is_the_historys_unless_it_is_given():
    write_jobs(job("a", "'0 6 * * *'"))
    old = [
        {"execution_date" if k == "run_after" else k: v for k, v in each.items()} for each in runs("a", (6, 30, 78), 24)
    ]
    write_history(old)
    result = with_history("audit")
    assert ("airflow dags backfill" in result.out, "Took Airflow 2, from the history." in result.err) == (True, True)
    assert "airflow backfill create" in with_history("audit", "--airflow", "3").out


def test_with_no_files_the_dags_are_airflows_and_only_what_it_has_passed_is_missed():
    dags = [
        reported("behind", next_run=(10, 11)),
        reported("skips", next_run=(12, 13)),
        reported("gone", is_stale=True),
    ]
    write_history([*runs("behind", range(11)), *runs("skips", range(11)), run("gone", 20)], dags)
    found = run_command("audit", "--history", "history.jsonl", "--now", NOW, "--format", "json").json
    assert [(each["schedule"], each["code"], each["count"]) for each in found] == [("skips", "missed-run", 2)]
