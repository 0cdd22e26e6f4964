from pathlib import Path

import pytest

from dagwhen.engine.errors import InputError
from tests.upgrade_examples import dag_text, upgrade_of

DAGS = Path("dags")
IMPORTS = """\
from airflow.datasets import Dataset
from airflow.operators.bash import BashOperator
from airflow.sensors.external_task import ExternalTaskSensor
from airflow.timetables.interval import CronDataIntervalTimetable
"""
SIX = 'schedule="0 6 * * *", catchup=False'
NAMED = 'schedule=CronDataIntervalTimetable("0 6 * * *", "UTC"), catchup=False'


def one_dag(arguments, *values):
    command = " ".join(f"{{{{ {value} }}}}" for value in values)
    body = f'with DAG("a", start_date=START, {arguments}):\n    BashOperator(task_id="t", bash_command="x {command}")\n'
    return {"dags/a.py": IMPORTS + dag_text(body)}


@pytest.mark.parametrize(
    ("arguments", "values", "changed", "removed"),
    [
        (SIX, [], [], []),
        (SIX, ["data_interval_end", "prev_data_interval_end_success"], [], []),
        (SIX, ["ds", "data_interval_start", "data_interval_end"], ["data_interval_start", "ds"], []),
        (SIX, ["yesterday_ds", "execution_date"], [], ["execution_date", "yesterday_ds"]),
        ('schedule="* * * * *", catchup=False', ["ds"], ["ds"], []),  # Only the run at midnight in UTC.
        ('schedule="0 0 1 */3 *", catchup=False', ["ds"], ["ds"], []),
        ("schedule=timedelta(hours=7), catchup=False", ["ts", "data_interval_end"], ["ts"], []),
        (NAMED, ["ds", "run_id"], ["run_id"], []),
        ('schedule="0 6 * * *"', [], ["catchup"], []),
        ('schedule="@once"', ["ds"], [], []),
        ("schedule=None", ["ds"], [], []),
        ("catchup=False", [], ["runs"], []),
        (f"{SIX}, end_date=datetime(2027, 3, 1)", [], ["runs"], []),  # An interval's last window outlasts it.
        ('schedule="0 6 * * *", end_date=datetime(2026, 3, 1)', ["ds"], [], []),
        ('schedule=[Dataset("s3://b/k")]', ["ds"], ["ds"], []),
        ("schedule_interval=None, concurrency=1, default_view='graph'", [], [], ["concurrency", "default_view", "schedule_interval"]),  # noqa: E501
    ],
)  # fmt: skip
def test_what_differs_from_2_to_3(arguments, values, changed, removed, folder):
    folder(one_dag(arguments, *values))
    record = upgrade_of(DAGS).impacts[0].record
    assert (record["uses"], record["changed"], record["removed"]) == (sorted(values), changed, removed)
    assert record["verdict"] == ("differs" if changed or removed else "same")


@pytest.mark.parametrize(
    ("today", "to", "arguments", "changed"),
    [
        ("2.10", "3.1", NAMED, []),
        ("3.1", "3.2", NAMED, ["run_id"]),
        ("3.0", "3.3", SIX, []),
        ("2.8", "2.11", SIX, []),
        ("2.10", "3.0", SIX, ["ds", "run_id"]),
    ],
)
def test_other_pairs_of_releases(today, to, arguments, changed, folder):
    folder(one_dag(arguments, "ds", "run_id"))
    assert upgrade_of(DAGS, today, to).impacts[0].changed == changed


def test_the_shift_and_the_date_that_is_jumped_over(folder):
    folder(one_dag(SIX, "ds"))
    (impact,) = upgrade_of(DAGS).impacts
    assert impact.uses[0].shift[1:3] == ("2026-11-04", "2026-11-05")
    assert impact.runs.lost_date == impact.runs.pairs[0].old.start


def test_a_deployment_that_has_the_settings_already_stays_the_same(folder):
    settings = "[scheduler]\ncreate_cron_data_intervals = True\ncatchup_by_default = True\n"
    folder(one_dag('schedule="0 6 * * *"', "ds") | {"airflow.cfg": settings})
    assert upgrade_of(DAGS).impacts[0].changed == []


@pytest.mark.parametrize(
    ("arguments", "options", "left"),
    [
        (SIX, ["CREATE_CRON_DATA_INTERVALS"], ["run_id"]),
        ('schedule="@daily"', ["CREATE_CRON_DATA_INTERVALS", "CATCHUP_BY_DEFAULT"], ["run_id"]),
        ("", ["CATCHUP_BY_DEFAULT"], ["runs"]),
    ],
)
def test_the_settings_that_keep_today_and_what_they_leave(arguments, options, left, folder):
    folder(one_dag(arguments, "ds", "run_id"))
    keeping = upgrade_of(DAGS).compatibility_settings
    assert keeping.variables == [f"AIRFLOW__SCHEDULER__{option}" for option in options]
    assert keeping.left[0].changed == left


def test_a_sensor_that_is_right_only_for_intervals_counts_against_the_dag_that_waits(folder):
    body = """
    daily = DAG("daily", schedule="0 1 * * *", start_date=START, catchup=False)
    with DAG("weekly", schedule="0 1 * * 1", start_date=START, catchup=False):
        ExternalTaskSensor(task_id="wait", external_dag_id="daily", execution_delta=timedelta(hours=3))
    with DAG("waits", schedule="0 1 * * 1", start_date=datetime(2026, 1, 1), catchup=False):
        ExternalTaskSensor(task_id="wait", external_dag_id="in_utc", execution_delta=timedelta(days=-6))
    in_utc = DAG("in_utc", schedule="0 1 * * *", start_date=datetime(2026, 1, 1), catchup=False)
    """
    folder({"dags/a.py": IMPORTS + dag_text(body)})
    upgrade = upgrade_of(DAGS)
    # The first sensor misses today as well.
    assert {each.name: each.changed for each in upgrade.impacts if each.changed} == {"waits": ["sensors"]}
    assert upgrade.compatibility_settings.left == []


def test_an_unresolved_dag_is_unknown(folder):
    folder(one_dag("schedule=DAG.elsewhere()", "ds"))
    assert upgrade_of(DAGS).impacts[0].verdict == "unknown"


def test_an_older_release_is_refused(folder):
    folder(one_dag(SIX))
    with pytest.raises(InputError, match="older"):
        upgrade_of(DAGS, "3.1", "2.10")


@pytest.mark.parametrize(
    ("arguments", "moved"),
    [
        ("catchup=False", "never runs again"),
        (f"{SIX}, end_date=datetime(2027, 3, 1)", "loses its run of Mon 1 Mar 2027 06:00 CET"),
        # As an interval it stalls over the change of the clocks.
        ('schedule="0 * * * 1-5", catchup=False', "gains a run on Mon 1 Nov 2027 01:00 CET"),
    ],
)
def test_the_first_run_that_moves_is_named(arguments, moved, folder):
    folder(one_dag(arguments))
    assert upgrade_of(DAGS).impacts[0].runs.moved == moved
