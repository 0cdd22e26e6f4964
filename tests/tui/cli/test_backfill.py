import pytest

from tests.histories import job, write_jobs
from tests.support import run_command
from tests.tui.cli.command_lines import dag, run

DAILY = "'0 6 * * *' --reading interval --now 2026-07-10T12:00Z"


def dates(line):
    return [each["logical_date"][5:13] for each in run(f"backfill {line} --format json").json]


def test_both_bounds_are_inclusive():
    assert dates(f"{DAILY} --from-date 2026-07-01T06:00Z --to-date 2026-07-02T06:00Z") == ["07-01T06", "07-02T06"]


def test_a_bare_date_is_midnight_in_the_deployments_zone():
    line = "@daily --tz Europe/Zurich --now 2026-07-10 --from-date 2026-07-01 --to-date 2026-07-02"
    assert dates(line) == ["07-02T00"]
    said = run(f"backfill {line}").out
    assert "Wed 1 Jul 2026 02:00 CEST. That leaves out the run for Wed 1 Jul 2026 00:00 CEST." in said
    assert said.count("Airflow reads") == 1


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("--to-date 2026-07-03", "as Fri 3 Jul 2026 00:00 UTC. That leaves out the run for Fri 3 Jul 2026 06:00 UTC."),
        ("--to-date 2026-07-03T06:00Z", "the last run reads on to Sat 4 Jul 2026 06:00 UTC"),
        ("--to-date 2026-07-10T06:00Z", "It leaves out a window that ends Sat 11 Jul 2026 06:00 UTC"),
        ("--to-date 2026-07-10T06:00Z --airflow 2 --start 2026-01-01", "It includes a window that ends Sat 11 Jul"),
        ("--to-date 2026-07-05 --start 2026-07-03", "2 runs before the DAG's start date"),
        ("--to-date 2026-07-05 --end 2026-07-03T06:00Z", "1 run after the DAG's end date"),
        ("--to-date 2026-07-03 --tz Asia/Tokyo", "as Wed 1 Jul 2026 00:00 UTC, in the deployment's zone and not"),
        ("--to-date 2026-07-01T05:00Z", "No logical date of the schedule falls within these bounds."),
    ],
)
def test_it_says_where_the_bounds_surprise(more, words):
    assert words in run(f"backfill {DAILY} --from-date 2026-07-01 {more}").out


def test_a_bare_first_date_can_take_runs_in():
    line = "backfill @hourly --tz America/New_York --now 2026-07-10 --from-date 2026-07-01 --to-date 2026-07-02T00:00Z"
    assert "That takes in 4 runs, from the one for Tue 30 Jun 2026 20:00 EDT." in run(line).out


def test_bounds_within_the_dags_dates_are_not_remarked_on():
    line = f"backfill {DAILY} --start 2026-01-01 --end 2026-12-01 --from-date 2026-07-01 --to-date 2026-07-03"
    assert "all the same" not in run(line).out


def test_exact_bounds_on_a_trigger_bring_no_surprise():
    result = run(
        "backfill '0 6 * * *' --now 2026-07-10 --from-date 2026-07-01 --to-date 2026-07-02T06:00Z --format csv"
    )
    assert result.err == (
        "airflow backfill create --dag-id my_dag --from-date 2026-07-01T00:00:00+00:00 "
        "--to-date 2026-07-02T06:00:00+00:00\n"
    )


def test_a_period_that_begins_off_the_schedule_is_told():
    line = "backfill --every 1d --reading interval --start 2026-01-01T06:00Z --catchup --now 2026-07-10"
    assert "begin at Wed 1 Jul 2026 06:00 UTC" in run(f"{line} --from-date 2026-07-01 --to-date 2026-07-03").out
    assert "begin at" not in run(f"{line} --from-date 2026-07-01T06:00Z --to-date 2026-07-03").out


@pytest.mark.parametrize(
    ("release", "run_id", "command"),
    [
        ("2.10", "backfill__2026-07-01T06:00:00+00:00", "airflow dags backfill --start-date"),
        ("3.1", "backfill__2026-07-02T06:00:00+00:00", "airflow backfill create --dag-id"),
    ],
)
def test_ids_and_the_command_follow_the_release(release, run_id, command):
    bounds = "--from-date 2026-07-01 --to-date 2026-07-02"
    result = run(f"backfill {DAILY} --start 2026-01-01 --airflow {release} {bounds} --format json")
    assert [each["run_id"] for each in result.json] == [run_id]
    assert command in result.err


@pytest.mark.parametrize(
    ("schedule", "why"),
    [
        ("none", "no time-based schedule"),
        ("@once", "refuses to backfill"),
        ("@daily --now 2026-06-01", "still to come"),
    ],
)
def test_what_airflow_refuses_has_no_runs_and_no_command(schedule, why):
    result = run(f"backfill {schedule} --from-date 2026-07-01 --to-date 2026-07-02 --format json")
    assert (result.json, why in result.err, "airflow backfill" in result.err) == ([], True, False)


@pytest.mark.parametrize("last", ["2026-06-30", "soon"])
def test_a_bad_bound_is_named(last):
    result = run(f"backfill {DAILY} --from-date 2026-07-01 --to-date {last}")
    assert (result.status, "--to-date" in result.err) == (2, True)


@pytest.mark.parametrize(("now", "count"), [("06:00:00", 0), ("06:00:01", 1)])
def test_a_window_must_have_ended_before_now(now, count):
    assert len(dates(f"{DAILY} --now 2026-07-02T{now}Z --from-date 2026-07-01 --to-date 2026-07-02")) == count


def test_a_bare_date_follows_the_deployments_default_zone(folder, monkeypatch):
    monkeypatch.setenv("AIRFLOW__CORE__DEFAULT_TIMEZONE", "Asia/Tokyo")
    folder({"a.py": dag("a")})
    assert dates("a.py --now 2026-12-20 --from-date 2026-12-10 --to-date 2026-12-11") == ["12-10T00", "12-11T00"]


@pytest.mark.parametrize(("release", "count"), [("2.10", 2), ("3.1", 1)])
def test_only_airflow_2_creates_a_run_whose_window_is_still_open(release, count):
    assert (
        len(dates(f"{DAILY} --start 2026-01-01 --airflow {release} --from-date 2026-07-09 --to-date 2026-07-11"))
        == count
    )


def test_a_backfills_runs_have_every_task_whatever_its_dates(folder):
    task = "from airflow.operators.empty import EmptyOperator as E; E(task_id='t', start_date=datetime(2026, 12, 15))"
    folder({"a.py": dag("a", body=task)})
    assert "no-tasks" in run("runs a.py --now 2026-12-10 -n 1 --format json").json[0]["notes"]
    (made,) = run("backfill a.py --now 2026-12-20 --from-date 2026-12-10 --to-date 2026-12-10 --format json").json
    assert "no-tasks" not in made["notes"]


@pytest.mark.parametrize(
    ("more", "release", "words", "ending"),
    [
        ("default_args={'depends_on_past': True}", "3", "depends_on_past", "--reprocess-behavior failed"),
        ("default_args={'wait_for_downstream': True}", "3", "depends_on_past", "--reprocess-behavior failed"),
        ("default_args={'depends_on_past': True}", "2", "--reset-dagruns --yes", "T05:00:00+00:00 a"),
        ("allowed_run_types=[DagRunType.SCHEDULED]", "3", "allowed_run_types", None),
        ("allowed_run_types=[DagRunType.SCHEDULED, DagRunType.BACKFILL_JOB]", "3", "these 5 runs", "T05:00:00+00:00"),
        ("end_date=datetime(2026, 5, 1, 2)", "2", "deadlock", "T02:00:00+00:00 a"),
        ("default_args={'end_date': datetime(2026, 5, 1, 3)}", "2", "deadlock", "T03:00:00+00:00 a"),
        ("end_date=datetime(2026, 4, 1)", "2", "deadlock", None),
    ],
)
def test_a_backfill_is_one_that_airflow_takes_or_says_why_not(folder, more, release, words, ending):
    write_jobs("from airflow.utils.types import DagRunType\n", job("a", more=more))
    span = ("--from-date", "2026-05-01T01:00Z", "--to-date", "2026-05-01T05:00Z")
    said = run_command("backfill", "dags", *span, "--now", "2026-05-10", "--airflow", release).out
    printed = [line for line in said.splitlines() if line.startswith("  airflow")]
    assert (words in said, [line.endswith(ending) for line in printed]) == (True, [True] * bool(ending))
