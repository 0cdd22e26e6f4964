import pytest

from tests.tui.cli.command_lines import NYSE, THIRD_RUN, run


@pytest.mark.parametrize("at", ["'2026-11-26 10:15'", THIRD_RUN["run_id"]])
def test_rerun_takes_an_instant_or_a_run_id(at):
    advice = run(f"rerun {NYSE} --at {at} --format json").json
    assert (advice["run_id"], advice["body"]["logical_date"]) == (THIRD_RUN["run_id"], "2026-11-25T23:00:01+00:00")


def test_rerun_says_when_the_run_is_still_to_come():
    assert ["still to come" in run(f"rerun {NYSE} --at '{day}'").out for day in ("thursday", "last wednesday")] == [
        True,
        False,
    ]


DAILY = "'0 6 * * *' --reading interval --start 2026-06-01 --now 2026-07-10T12:00Z"


@pytest.mark.parametrize(("release", "version"), [("2.8", 1), ("2.10", 1), ("3.0", 2), ("3", 2)])
def test_the_request_follows_the_release(release, version):
    line = f"rerun {DAILY} --catchup --airflow {release} --at 2026-07-01T12:00Z"
    advice = run(f"{line} --format json").json
    assert advice["endpoint"] == f"/api/v{version}/dags/my_dag/dagRuns"
    assert advice["clear_command"] == (
        "airflow tasks clear --start-date 2026-07-01T06:00:00+00:00 --end-date 2026-07-01T06:00:00+00:00 my_dag"
    )
    assert advice["body"] == {
        "logical_date": "2026-07-01T06:00:01+00:00",
        "data_interval_start": "2026-07-01T06:00:00+00:00",
        "data_interval_end": "2026-07-02T06:00:00+00:00",
    }
    assert ("POST" in run(line).out) == (release != "2.8")


@pytest.mark.parametrize(
    ("history", "clears", "creates"),
    [
        ("--catchup", True, False),
        ("", True, True),
        ("--last-run 2026-07-02T06:00Z", True, False),
        ("--last-run 2026-07-01T06:00Z", False, True),
    ],
)
def test_a_run_that_never_existed_is_created_and_not_cleared(history, clears, creates):
    said = run(f"rerun {DAILY} {history} --at 2026-07-01T12:00Z").out
    assert ("tasks clear" in said, "backfill create" in said) == (clears, creates)


@pytest.mark.parametrize(
    "schedule",
    [
        "'0 6 * * *' --reading interval",
        "'0 6 * * *' --interval 2d",
        "--exchange XNYS",
        "--exchange XNYS --delay 'T+1 07:00'",
    ],
)
def test_the_backfill_that_it_advises_creates_just_that_run(schedule):
    schedule += " --start 2026-06-01 --now 2026-07-10 --format json"
    advice = run(f"rerun {schedule} --at 2026-07-01T12:00Z").json
    (made,) = run(f"backfill {schedule} {advice['create_command'].partition('my_dag')[2]} --show-tz UTC").json
    assert made["data_interval_start"] == advice["body"]["data_interval_start"]


def test_a_name_does_not_become_a_flag(folder):
    folder({"s.toml": 'version = 1\n[[schedule]]\nname = "--yes"\ncron = "@daily"\nreading = "interval"\n'})
    advice = run("rerun s.toml --at 2026-07-01T12:00Z --now 2026-07-10 --format json").json
    assert advice["clear_command"].endswith(" -- --yes")
    assert " --dag-id=--yes " in advice["create_command"]


def test_a_span_is_one_command_for_each_kind_of_run():
    line = f"rerun {DAILY} --last-run 2026-07-03T06:00Z --at 2026-07-01T06:00Z --until 2026-07-12T06:00Z"
    assert [each for each in run(line).out.splitlines() if each][3:] == [
        "# 2 runs to clear",
        "airflow tasks clear --yes --start-date 2026-07-01T06:00:00+00:00 --end-date 2026-07-02T06:00:00+00:00 my_dag",
        "# 6 runs that never existed, to create",
        "airflow backfill create --dag-id my_dag --from-date 2026-07-03T06:00:00+00:00 "
        "--to-date 2026-07-08T06:00:00+00:00",
        "# 3 runs still to come, with nothing to clear",
    ]
    assert len(run(f"{line} --format json").json) == 11


def test_a_span_must_go_forwards():
    result = run(f"rerun {DAILY} --at 2026-07-02 --until 2026-07-02")
    assert (result.status, "--until" in result.err) == (2, True)


def test_the_latest_run_is_cleared_with_those_before_it():
    said = run(f"rerun {DAILY} --at 2026-07-07T06:00Z --until 2026-07-10T06:00Z").out
    assert (said.count("tasks clear"), "3 runs to clear" in said, "only if its DAG was unpaused" in said) == (
        1,
        True,
        True,
    )


def test_a_run_created_this_instant_is_there():
    assert "still to come" not in run(f"rerun {DAILY} --now 2026-07-02T06:00Z --at 2026-07-01T12:00Z").out


def test_a_separate_run_takes_no_scheduled_runs_date():
    line = "rerun --every 1s --reading interval --start 2026-07-01 --at 2026-07-01T12:00Z --now 2026-07-02"
    assert run(f"{line} --format json").json["body"]["logical_date"] == "2026-07-01T12:00:00.000001+00:00"


def test_a_name_stays_one_part_of_the_address(folder):
    folder({"s.toml": 'version = 1\n[[schedule]]\nname = "a/b c"\ncron = "@daily"\nreading = "interval"\n'})
    advice = run("rerun s.toml --at 2026-07-01T12:00Z --format json").json
    assert (advice["endpoint"], advice["clear_command"][-8:]) == ("/api/v2/dags/a%2Fb%20c/dagRuns", " 'a/b c'")


@pytest.mark.parametrize(
    ("more", "openings"),
    [
        ("--catchup", ["To read this window again, clear"]),
        ("", ["If it exists, read this window again", "If it does not, create"]),
        ("--last-run 2026-07-01T06:00Z", ["To read this window, create"]),
        ("--now 2026-07-01T13:00Z", ["Once it has run, read this window again"]),
    ],
)
def test_the_advice_fits_whether_the_run_exists(more, openings):
    lines = run(f"rerun {DAILY} {more} --at 2026-07-01T12:00Z").out.splitlines()
    before = [lines[at - 1][2:] for at, line in enumerate(lines) if line.startswith(("airflow", "#   airflow"))]
    assert [line[: len(opening)] for line, opening in zip(before, openings, strict=True)] == openings


@pytest.mark.parametrize(("release", "sends"), [("2.8", False), ("2.9", True)])
def test_a_separate_run_is_offered_only_where_a_window_can_be_sent(release, sends):
    said = run(f"rerun {DAILY} --catchup --airflow {release} --at 2026-07-01T12:00Z").out.replace("\n# ", " ")
    assert ("a window of its own. For a separate run" in said, "cannot be sent a window" in said) == (sends, not sends)
