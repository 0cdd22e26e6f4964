"""`audit`, and `runs` and `rerun` with a history or after an outage."""

import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest

from dagwhen.engine import load_history
from tests.histories import (
    NOW,
    commands,
    hour_of,
    job,
    may,
    reported,
    run,
    runs,
    with_history,
    write_history,
    write_jobs,
)
from tests.support import run_command

EXAMPLE = Path(__file__).parents[3] / "docs/examples/incident"
DAY = range(1, 25)
WAITS = "ExternalTaskSensor(task_id='wait', external_dag_id='up', timeout=1800)"


@pytest.fixture(autouse=True)
def incident(folder):
    """`up` reads no date and missed 05:00, so the sensor of `down` failed there. `down` also missed 09:00 and 12:00."""
    write_jobs(job("down", tasks=WAITS), job("up", reads=None))
    failed = run("down", 5, state="failed", takes=0.5)
    write_history([*runs("up", DAY, but=(5, 20)), *runs("down", DAY, but=(5, 9, 12)), failed])


def backfill(name, first, last):
    dates = f"--from-date {may(first).isoformat()} --to-date {may(last).isoformat()}"
    return f"airflow backfill create --dag-id {name} {dates}"


def clear(name, first, last):
    return f"airflow tasks clear --yes --start-date {may(first).isoformat()} --end-date {may(last).isoformat()} {name}"


def test_the_commands_come_upstream_first_with_what_a_sensor_needs_and_one_backfill_for_a_dag():
    result = with_history("audit", "--commands")
    assert (result.status, commands(result.out)) == (
        1,
        [backfill("up", 4, 4), clear("down", 4, 4), backfill("down", 8, 11)],
    )
    assert commands(result.out) == [
        line for line in with_history("audit").out.splitlines() if line.startswith("airflow")
    ]


def test_a_findings_fix_is_its_commands_upstream_first():
    (finding,) = [each for each in with_history("audit", "--format", "json").json if each["code"] == "failed-run"]
    assert (finding["cause"], finding["fix"]) == ("upstream", f"{backfill('up', 4, 4)} && {clear('down', 4, 4)}")


def test_holes_of_a_restarted_period_are_not_joined_into_a_backfill_that_would_invent_runs():
    write_jobs(job("a", "DeltaTriggerTimetable(timedelta(hours=2))"))
    write_history(runs("a", (1, 3, 7.5, 9.5, 14), 0))
    script = with_history("audit", "--commands").out
    assert (commands(script), "one backfill of a DAG at a time" in script) == ([backfill("a", 5, 5)], True)


def test_a_clear_spares_a_manual_run_between_two_failures():
    write_jobs(job("a"))
    write_history([*runs("a", (1, 2), state="failed"), run("a", 1.5, kind="manual", date=0.5, ends=0)])
    assert commands(with_history("audit", "--commands").out) == [clear("a", 0, 0), clear("a", 1, 1)]


def test_a_run_whose_date_is_taken_gets_no_command_that_would_do_nothing():
    write_jobs(job("a"))
    write_history([*runs("a", DAY, but=(5,)), run("a", 20.5, kind="manual", date=4, ends=4)])
    script = with_history("audit", "--commands").out
    assert (commands(script), "Delete that run" in script.replace("\n# ", " ")) == ([], True)


def test_an_outage_of_forty_dags_is_told_once_in_one_screen():
    names = [f"dag_{number}" for number in range(40)]
    write_jobs(*map(job, names))
    write_history([each for name in names for each in runs(name, DAY, but=(5, 6))])
    said = with_history("audit").out
    assert (said.count("No DAG started a run from Fri 1 May 04:00 to 07:00 UTC"), len(said.splitlines()) < 12) == (
        1,
        True,
    )
    assert "80 runs of 40 DAGs missed" in said
    assert len(with_history("audit", "--format", "json").json) == 40


def test_waivers_and_exit_statuses_are_those_of_check(folder):
    assert with_history("audit", "--ignore", "missed-run").status == 1
    folder({".dagwhen.toml": 'per-dag-ignore = { "down" = ["missed-run", "failed-run"] }\n'})
    result = with_history("audit")
    assert (result.status, "0 errors, 0 warnings, 3 waived. --verbose adds 2 notes." in result.out) == (0, True)
    assert commands(with_history("audit", "--commands").out) == []


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ("github", "::error file="),
        ("sarif", '"missed-run"'),
        ("concise", "error failed-run down:"),
        ("csv", ",paused\n"),
    ],
)
def test_the_formats_are_those_of_check(output, words):
    assert words in with_history("audit", "--format", output).out


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (["audit", "dags"], "There is no history"),
        (["audit", "dags", "--history", "history.jsonl", "--now", "2026-07-01"], "before the span begins"),
        (["audit", "dags", "--history", "nowhere.csv"], "nowhere.csv cannot be read"),
        (["audit", "--history", "history.jsonl"], "give the DAG files too"),
        (["runs", "@daily", "--history", "history.jsonl"], "a typed schedule has none"),
        (["history", "history.jsonl"], "Give Airflow's URL"),
        (["rerun", "dags"], "Give --at"),
        (["rerun", "dags", "--outage", "2026-05-02", "2026-05-01"], "is not after"),
        (["rerun", "dags:up", "--history", "history.jsonl", "--at", "soonish"], "--at"),
    ],
)
def test_bad_input(line, words):
    result = run_command(*line)
    assert (result.status, words in result.err) == (2, True), result


def test_the_environment_names_a_history_and_a_typed_schedule_ignores_it(monkeypatch):
    monkeypatch.setenv("DAGWHEN_HISTORY", "history.jsonl")
    assert run_command("audit", "dags", "--now", NOW).status == 1
    assert "outcome" not in run_command("runs", "@daily", "--format", "json").json[0]


def listed(*arguments, source="dags:down"):
    found = with_history("runs", "--format", "json", *arguments, source=source).json
    return [(hour_of(each["run_after"]), each["outcome"], each["cause"]) for each in found]


def test_runs_lists_the_real_the_missed_and_the_predicted():
    assert listed("--from", "2026-05-01T04:00", "-n", "2") == [(4, "success", None), (5, "failed", "upstream")]
    assert listed("--from", "2026-05-01T09:00", "--to", "2026-05-01T09:00") == [(9, "missed", "paused")]
    assert listed("-n", "3") == [(23, "success", None), (24, "success", None), (25, None, None)]
    assert listed("--from", "now", "-n", "1") == [(228, None, None)]
    assert [each[0] for each in listed("--from", "2026-05-01T04:00", "-n", "3", "--by", "time", source="dags")] == [
        4,
        4,
        5,
    ]


def test_the_table_of_runs_gives_the_evidence():
    said = with_history("runs", "--from", "2026-05-01T05:00", source="dags:down").out
    assert "✖ failed (upstream)" in said
    assert "○ Other DAGs ran from Fri 1 May 09:00 to 10:00 UTC" in said


def test_rerun_clears_what_exists_and_creates_what_does_not():
    span = ("--at", "2026-05-01T03:00", "--until", "2026-05-01T06:00")
    assert commands(with_history("rerun", *span, "--downstream", source="dags:up").out) == [
        *(clear("up", 3, 3), backfill("up", 4, 4), clear("up", 5, 5)),
        clear("down", 3, 5),
    ]
    one = [
        with_history("rerun", "--at", f"2026-05-01T0{hour}:30", "--format", "json", source="dags:up").json
        for hour in (3, 4)
    ]
    assert [(bool(each["clear_command"]), bool(each["create_command"])) for each in one] == [
        (True, False),
        (False, True),
    ]


def test_rerun_clears_the_runs_of_an_earlier_schedule_that_read_the_time():
    write_jobs(job("a"))
    write_history(runs("a", (6, 12), 6) + runs("a", range(13, 20)))
    assert commands(with_history("rerun", "--at", "2026-05-01T08:00", "--until", "2026-05-01T10:00").out) == [
        clear("a", 6, 6)
    ]


def test_rerun_leaves_a_run_that_airflow_will_still_create_and_creates_one_of_a_paused_dag():
    write_jobs(job("a", more="catchup=True"))
    records, at = [*runs("a", range(1, 5)), run("other", 20)], ("--at", "2026-05-01T08:00")
    write_history(records)
    assert commands(with_history("rerun", *at).out) == []
    write_history(records, [reported("a", is_paused=True)])
    assert commands(with_history("rerun", *at).out) == [backfill("a", 8, 8)]


def after_outage(*jobs, now="2026-05-01T09:30Z"):
    write_jobs(*jobs)
    return run_command("rerun", "dags", "--outage", "04:30", "08:10", "--now", now).out


def test_after_an_outage_only_the_lost_runs_that_read_dates_are_created():
    said = after_outage(
        job("windows"),
        job("daily", "0 6 * * *"),
        job("days", reads="ds"),
        job("tidy", reads=None),
        job("catches_up", more="catchup=True"),
    )
    assert commands(said) == [backfill("windows", 4, 6)]
    assert all(words in said for words in ("no date: tidy", "the same dates: days", "itself: catches_up"))


@pytest.mark.parametrize(("now", "cleared"), [("2026-05-01T08:20Z", []), ("2026-05-01T09:30Z", [clear("down", 6, 6)])])
def test_after_an_outage_a_lost_run_is_created_for_a_sensor_and_a_sensor_that_gave_up_is_cleared(now, cleared):
    down = job("down", "CronTriggerTimetable('0 6 * * *', timezone='UTC')", tasks=WAITS)
    assert commands(after_outage(down, job("up", reads=None), now=now)) == [backfill("up", 6, 6), *cleared]


def test_times_of_day_mean_the_latest_outage_that_has_ended():
    assert (
        "down from Sat 9 May 22:00 to Sun 10 May 08:00 UTC"
        in run_command("rerun", "dags", "--outage", "22:00", "08:00", "--now", NOW).out
    )


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a POSIX shell.")
@pytest.mark.parametrize("release", ["2.11", "3"])
@pytest.mark.parametrize(
    "form",
    [
        ("--at", "2026-05-01T03:30"),
        ("--at", "2026-05-01T04:30", "--history", "history.jsonl"),
        ("--at", "2026-05-01T03:00", "--until", "2026-05-01T06:00", "--downstream", "--history", "history.jsonl"),
        ("--outage", "04:30", "08:10"),
    ],
)
def test_every_form_of_rerun_can_be_piped_into_a_shell(form, release):
    """The stand-in for Airflow reads its input wherever the real one may."""
    write_jobs(job("down", tasks=WAITS), job("up"))
    script = run_command("rerun", "dags:up", "--now", NOW, "--airflow", release, *form).out
    airflow = 'airflow() { case "$*" in *--yes*|"backfill create"*) ;; *) cat >/dev/null ;; esac; echo ran; }\n'
    done = subprocess.run(["bash", "-e"], input=airflow + script, capture_output=True, text=True)
    assert (done.returncode, done.stderr, done.stdout) == (0, "", "ran\n" * len(commands(script)))
    assert commands(script)


def test_the_python_api_gives_the_commands_answers():
    history = load_history("history.jsonl", "dags", now=datetime.fromisoformat(NOW))
    found = [(each.schedule, each.code, each.cause, each.start) for each in history.audit() if each.severity == "error"]
    assert found == [
        ("down", "missed-run", "paused", may(9)),
        ("down", "missed-run", "paused", may(12)),
        ("down", "failed-run", "upstream", may(5)),
    ]
    assert history.commands() == with_history("audit", "--commands").out
    assert commands(history.rerun("up", may(4.5), downstream=True)) == [backfill("up", 4, 4), clear("down", 4, 4)]
    assert [each.run_after for each in history.runs() if each.outcome == "missed"] == [*map(may, (9, 12, 5, 20))]
    history.save("saved.jsonl")
    again = load_history(["saved.jsonl"], "dags", now=datetime.fromisoformat(NOW))
    assert (again.audit(), again.ends) == (history.audit(), may(24.1))


@pytest.mark.parametrize("at", ["2026-05-06 12:30", "scheduled__2026-05-07T03:00:00+00:00"])
def test_downstream_takes_the_weekly_run_that_summed_the_bad_day(at):
    sensor = "ExternalTaskSensor(task_id='wait', external_dag_id='daily', execution_delta=timedelta(days=-6))"
    write_jobs(job("daily", "0 3 * * *"), job("weekly", "0 3 * * MON", tasks=sensor))
    script = run_command("rerun", "dags:daily", "--at", at, "--downstream", "--now", "2026-06-01").out
    assert commands(script) == [clear("daily", 123, 123), clear("weekly", 75, 75)]


def test_the_example_has_its_four_mishaps():
    found = load_history(EXAMPLE / "history.jsonl", EXAMPLE, now=datetime.fromisoformat("2026-05-09T09:00Z")).audit()
    assert {(each.schedule, each.cause) for each in found if each.severity == "error"} == {
        *((name, "outage") for name in ("clicks", "inventory", "sessions")),
        *(("sessions", "busy"), ("fx_rates", "paused"), ("finance_report", "upstream"), ("partner_export", None)),
    }


def test_an_outage_told_to_rerun_costs_the_runs_that_the_real_scheduler_lost():
    now = ("--now", "2026-05-09T09:00Z")
    audited = run_command(
        "audit", EXAMPLE, "--history", EXAMPLE / "history.jsonl", "--from", "2026-05-08", "--commands", *now
    )
    told = run_command("rerun", EXAMPLE, "--outage", "22:00", "08:00", *now)
    assert sorted(commands(told.out)) == sorted(commands(audited.out)) != []
