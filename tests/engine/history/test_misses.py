"""What counts as missed, and why. `other` is a second DAG, which shows whether the scheduler was up."""

import random

import pytest

from dagwhen.engine.history.project_history import ProjectHistory, dag_run_of
from dagwhen.engine.history.runs import Outcome, RunHistory
from dagwhen.engine.project.project import LoadedProject, LoadRequest
from dagwhen.engine.settings.spec import ScheduleSpec
from tests.histories import audit, commands, job, may, reported, run, runs, with_history, write_history, write_jobs
from tests.support import CLOCK, ROUNDS, prediction, random_settings

DAY = range(1, 25)
OTHER = runs("other", DAY)


def missed(cause, first, last=None, count=1, severity="error"):
    return ("missed-run", severity, cause, first, last or first, count)


def findings(code, records, dags=None, *arguments):
    write_jobs(code, job("other"))
    write_history(records, dags)
    return audit("a", *arguments)


def test_a_complete_history_has_no_finding_even_if_runs_were_late_or_cleared():
    own = [*runs("a", DAY, but=(5, 9)), run("a", 5, started=5.9), run("a", 9, started=20)]
    assert findings(job("a"), own + OTHER) == []


@pytest.mark.parametrize(
    ("others", "cause"),
    [
        (OTHER, "paused"),
        (runs("other", DAY, but=(5, 6)), "outage"),
        ([*runs("other", DAY, but=(5, 6)), run("other", 5, started=7.5), run("other", 6, started=7.6)], "outage"),
        (runs("other", DAY, but=(5,)), "paused"),
        ([], "unknown"),
        ([*runs("other", DAY, but=(5, 6)), run("other", 6, kind="backfill", ends=0)], "outage"),
    ],
    ids=["ran", "missed too", "ran late", "ran in part of the hole", "none", "only a backfill"],
)
def test_the_cause_follows_from_what_other_dags_did_over_the_whole_hole(others, cause):
    assert findings(job("a"), runs("a", DAY, but=(5, 6)) + others) == [missed(cause, 5, 6, 2)]


def test_a_dag_that_only_airflow_knows_shows_an_outage_too():
    write_jobs(job("a"))
    write_history(
        runs("a", DAY, but=(5,)) + runs("x", DAY, but=(5,)), [reported("a"), reported("x", next_run=(24, 25))]
    )
    assert audit("a") == [missed("outage", 5)]


@pytest.mark.parametrize(
    ("limit", "takes", "expected"),
    [
        (1, 3.5, [missed("busy", 5, 6, 2)]),
        (2, 3.5, [missed("paused", 5, 6, 2)]),
        (1, 2.5, [missed("busy", 5), missed("paused", 6)]),
    ],
)
def test_a_run_is_busy_only_while_max_active_runs_are_active_until_the_next_is_due(limit, takes, expected):
    own = [*runs("a", DAY, but=(4, 5, 6, 7)), run("a", 4, takes=takes), run("a", 7, started=7.5)]
    assert findings(job("a", more=f"catchup=False, max_active_runs={limit}"), own + OTHER) == expected


def test_airflows_own_limit_wins_and_a_run_that_is_still_active_blocks():
    own = [*runs("a", range(1, 21)), run("a", 21, state="running")]
    assert findings(job("a"), own + OTHER, [reported("a", max_active_runs=1)]) == [missed("busy", 22, 23, 2)]


def test_a_dag_that_always_overruns_has_misses_although_no_two_runs_are_in_a_row():
    own = [run("a", hour, takes=1.995) for hour in (1, 3, 5)]
    assert findings(job("a", more="catchup=False, max_active_runs=1"), own, None, "--to", "2026-05-01T05:00") == [
        missed("busy", 2),
        missed("busy", 4),
    ]


@pytest.mark.parametrize(
    ("more", "dags", "expected"),
    [
        ("catchup=False", None, [missed("paused", 22, 23, 2)]),
        ("catchup=True", None, []),
        ("catchup=False, end_date=datetime(2026, 5, 1, 20)", None, []),
        ("catchup=False", [reported("a", is_paused=True)], [("paused", "info", None, None, None, 1)]),
        ("catchup=False", [reported("a", is_stale=True)], [("not-deployed", "info", None, None, None, 1)]),
        ("catchup=False", [reported("other")], [("not-deployed", "info", None, None, None, 1)]),
    ],
)
def test_after_the_last_run_only_what_airflow_can_no_longer_create_is_missed(more, dags, expected):
    assert findings(job("a", more=more), runs("a", range(1, 22)) + OTHER, dags) == expected


def test_time_before_the_first_run_and_before_a_later_start_date_is_no_miss():
    assert findings(job("a"), runs("a", range(10, 25)) + OTHER) == []
    assert findings(job("a", start="datetime(2026, 5, 1, 8)"), runs("a", DAY, but=range(5, 10)) + OTHER) == [
        missed("paused", 9)
    ]


def test_a_schedule_applies_from_the_first_two_runs_that_follow_it():
    trigger = job("a", "CronTriggerTimetable('0 * * * *', timezone='UTC')")
    assert findings(trigger, runs("a", (1, 4, 7, *range(10, 25)), 0, but=(15,)) + OTHER) == [missed("paused", 15)]


def test_a_series_is_clipped_to_the_span_and_keeps_the_cause_of_the_whole_hole():
    records = runs("a", DAY, but=range(5, 10)) + runs("other", DAY, but=range(6, 10))
    span = ("--from", "2026-05-01T07:00", "--to", "2026-05-01T08:00")
    assert findings(job("a"), records, None, *span) == [missed("paused", 7, 8, 2)]


def test_a_hole_of_years_costs_nothing_before_the_span():
    own = [run("a", -40_000 + minute / 60, 1 / 60) for minute in (0, 1)]
    found = findings(job("a", "* * * * *"), own + OTHER, None, "--from", "2026-05-01T23:00")
    assert found == [missed("paused", 23, 24.08, 66)]


@pytest.mark.parametrize(
    ("hours", "expected"),
    [((1, 4.002, 7.004, 10.004), []), ((1, 4, 8.5, 11.5), []), ((1, 4, 14.5, 17.5), [missed("paused", 7, 10, 2)])],
    ids=["slips", "late", "restarts"],
)
def test_a_fixed_period_restarts_from_each_real_run(hours, expected):
    code = job("a", "DeltaTriggerTimetable(timedelta(hours=3))")
    assert findings(code, runs("a", hours, 0) + runs("other", range(1, 12))) == expected


def test_an_interval_of_a_fixed_period_misses_each_window_that_is_not_read():
    code = job("a", "DeltaDataIntervalTimetable(timedelta(hours=3))")
    assert findings(code, runs("a", range(3, 25, 3), 3, but=(9, 12)) + OTHER) == [missed("paused", 9, 12, 2)]


def test_a_clock_change_is_no_miss():
    first = -(24 * 34) + 0.5  # 28 March, 00:30 UTC. Zurich's clocks go forward the next night.
    hours = [first - 23, first + 1, first + 25, first + 48, first + 72]
    code = job("a", "CronTriggerTimetable('30 2 * * *', timezone='Europe/Zurich')")
    assert findings(code, runs("a", hours, 0), None, "--from", "2026-03-01") == []


@pytest.mark.parametrize(
    ("reads", "refill", "is_superseded"),
    [
        ("data_interval_end", {"kind": "backfill", "due": 5, "started": 20}, True),
        ("data_interval_end", {"ends": 5, "date": 4.001}, True),
        ("data_interval_end", {"ends": 4, "date": 4}, False),
        ("logical_date", {"ends": 4, "date": 4}, True),
        ("logical_date", {"ends": 5, "date": 4.001}, False),
        ("data_interval_end", {"ends": 5, "date": 4.001, "state": "running"}, False),
    ],
)
def test_a_later_success_supersedes_a_miss_if_it_had_the_dates_that_are_read(reads, refill, is_superseded):
    own = [*runs("a", DAY, but=(5,)), run("a", **{"due": 20.5, "kind": "manual"} | refill)]
    assert findings(job("a", reads=reads), own + OTHER) == ([] if is_superseded else [missed("paused", 5)])


def test_ds_is_superseded_by_a_later_run_of_the_same_day_and_not_by_an_earlier_one():
    hours = range(1, 30)
    assert findings(job("a", reads="ds"), runs("a", hours, but=(5, 23, 24)) + runs("other", hours)) == [
        missed("paused", 23, 24, 2)
    ]


def test_it_is_only_info_where_the_tasks_read_no_date():
    assert findings(job("a", reads=None), runs("a", DAY, but=(5,)) + OTHER) == [missed("paused", 5, severity="info")]


def test_a_manual_run_that_took_the_date_is_named_as_the_reason():
    findings(job("a"), [*runs("a", DAY, but=(5,)), run("a", 2.5, kind="manual", date=4, ends=2), *OTHER])
    assert "already had its logical date" in with_history("audit").out


SENSOR = "ExternalTaskSensor(task_id='wait', external_dag_id='other', timeout=1800)"


@pytest.mark.parametrize(
    ("awaited", "takes", "cause"),
    [
        ([], 0.5, "upstream"),
        ([run("other", 5, state="failed")], 0.5, "upstream"),
        ([run("other", 5, takes=0.9)], 0.5, "upstream"),
        ([run("other", 5, takes=0.9)], 0.1, None),
        ([run("other", 5)], 0.5, None),
        ([run("other", 5)], 0.75, "timeout"),
    ],
    ids=["missing", "failed", "too late", "failed before the limit", "in time", "dagrun_timeout"],
)
def test_the_cause_of_a_failure(awaited, takes, cause):
    code = job("a", more="catchup=False, dagrun_timeout=timedelta(minutes=45)", tasks=SENSOR)
    records = [*runs("a", DAY, but=(5,)), run("a", 5, state="failed", takes=takes), *runs("other", DAY, but=(5,))]
    assert findings(code, records + awaited) == [("failed-run", "error", cause, 5, 5, 1)]


def test_failures_in_a_row_are_one_finding_until_a_later_run_makes_one_good():
    own = [*runs("a", DAY, but=(5, 6, 7)), *runs("a", (5, 6, 7), state="failed"), run("a", 5.5, kind="manual", ends=0)]
    assert findings(job("a"), own) == [("failed-run", "error", None, 5, 7, 3)]
    again = run("a", 20.5, kind="manual", ends=6, date=5.001)
    assert [each[3:] for each in findings(job("a"), [*own, again])] == [(5, 5, 1), (7, 7, 1)]


def drift(severity):
    return [("schedule-drift", severity)]


@pytest.mark.parametrize(
    ("hours", "dag", "expected"),
    [
        ([each + 0.5 for each in range(23)], None, drift("error")),
        ([each + 0.5 for each in range(23)], reported("a", "30 * * * *"), drift("error")),
        ([each + 0.5 for each in range(23)], reported("a", "@hourly", (23, 24)), drift("info")),
        ([each + 0.5 for each in range(23)], reported("a", "0 * * * *", (22.5, 23.5)), drift("error")),
        (range(0, 25, 6), None, drift("error")),
        ((1, 2, 3, 6, 12, 18, 24), reported("a", "0 */6 * * *"), drift("error")),
        (DAY, reported("a", "0 * * * 5,6"), drift("info")),
        (DAY, reported("a", "@hourly"), []),
        (DAY, reported("a", "WorkdayTimetable"), []),
    ],
    ids=["off", "reported", "just deployed", "other zone", "sparser", "made sparser", "unseen", "preset", "custom"],
)
def test_runs_that_follow_another_schedule_are_drift_and_no_misses(hours, dag, expected):
    found = findings(job("a"), runs("a", hours) + OTHER, dag and [dag])
    assert [each[:2] for each in found] == expected


def test_a_partitioned_dag_misses_a_partition_until_a_backfill_has_its_key():
    def partition(hour, kind="scheduled", **more):
        dateless = dict.fromkeys(("logical_date", "data_interval_start", "data_interval_end"))
        time = may(hour).isoformat()
        return run("a", hour, kind=kind, **more) | dateless | {"dag_run_id": f"{kind}__{time}__{time[:19]}__abcd1234"}

    code = "from airflow.sdk import CronPartitionTimetable\n" + job(
        "a", "CronPartitionTimetable('0 * * * *', timezone='UTC')", None
    )
    own = [partition(hour) for hour in DAY if hour != 5]
    assert findings(code, own + OTHER) == [missed("paused", 5)]
    assert commands(with_history("audit", "--commands").out) == []
    assert findings(code, [*own, partition(5, "backfill", started=20), *OTHER]) == []


@pytest.mark.parametrize("seed", range(150 * ROUNDS))
def test_the_runs_taken_out_of_any_schedules_history_are_those_found_missed(seed):
    rng, stated = random.Random(seed), random_settings(seed)
    stated.pop("last_run", None)
    timeline = (schedule := prediction(**stated)).timeline
    first = timeline.upcoming_position()
    every = [
        dag_run_of(schedule, each, Outcome.SUCCESS)._replace(dag_id="a") for each in timeline.runs(first, first + 60)
    ]
    # The first few and the last stay. A run at a clock change may not be recognised with nothing before it.
    taken = [each for each in every[4:-1] if rng.random() < 0.3]
    until = every[-1].run_after if every else 0
    spec = ScheduleSpec(stated, "a")
    project = LoadedProject(LoadRequest(CLOCK), (spec,), (spec,))
    history = RunHistory({"a": [each for each in every if each not in taken]}, until, airflow="3")
    dag = ProjectHistory(project, history).of(spec)
    assert ([each.date for each in dag.runs if each.is_missed], dag.drift) == ([each.date for each in taken], None)
