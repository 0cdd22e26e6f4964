import re

import pytest

from tests.support import run_command
from tests.upgrade_examples import dag_text

NOW = ("--now", "2026-11-04T12:00Z")
PIN = {"requirements.txt": "apache-airflow==2.10.5\n"}


def job(name, arguments='schedule="0 6 * * *", catchup=False', command="load {{ ds }}"):
    task = f'BashOperator(task_id="t", bash_command="{command}")'
    body = f'with DAG("{name}", start_date=START, {arguments}):\n    {task}\n'
    return {f"dags/{name}.py": "from airflow.operators.bash import BashOperator\n" + dag_text(body)}


@pytest.fixture
def project(folder):
    folder(
        PIN
        | job("by_ds")
        | job("quiet", command="vacuum")
        | job("implicit", "catchup=False", "vacuum")
        | job("old_names", 'schedule_interval="@daily"', "load {{ next_ds }}")
        | job("computed", "schedule=DAG.elsewhere()")
    )


def test_the_table_has_the_dags_by_effect_with_their_locations_and_both_remedies(project):
    result = run_command("upgrade", "dags", *NOW)
    wanted = [
        "5 DAGs from Airflow 2.10.5 to 3.3.2: 3 differ, 1 unknown, 1 same.",
        "never runs again (dags/implicit.py:11)",
        "gets ds 2026-11-05, not 2026-11-04",
        "ds +1 d (dags/by_ds.py:12)",
        "next_ds is gone (dags/old_names.py:12)",
        "dags/computed.py:11",
        "AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS=True",
        "create_cron_data_intervals and catchup_by_default",
        "--diff",
        "ruff",
    ]
    assert sorted(wanted, key=result.out.index) == wanted
    assert (result.status, "quiet" in result.out) == (1, False)


def test_json_has_every_dag(project):
    records = {each["name"]: each for each in run_command("upgrade", "dags", "--format", "json", *NOW).json}
    assert records["old_names"] == {
        "name": "old_names",
        "file": "dags/old_names.py",
        "line": 11,
        "uses": ["next_ds"],
        "removed": ["next_ds", "schedule_interval"],
        "changed": ["catchup"],
        "verdict": "differs",
        "before": "load 2026-11-04",
        "after": "UndefinedError: 'next_ds' is undefined",
    }
    assert (records["quiet"]["verdict"], records["computed"]["verdict"]) == ("same", "unknown")


def test_the_patch_alone_is_on_stdout_and_what_is_left_on_stderr(project):
    result = run_command("upgrade", "dags", "--diff", *NOW)
    assert {line[0] for line in result.out.splitlines()} == set("d-+@ ")
    assert "changes 3 DAGs in 3 files" in result.err
    assert "computed is not patched" in result.err
    assert "Left to do in old_names: next_ds is gone (dags/old_names.py:12)." in result.err


def test_dags_that_stay_the_same_get_one_line(folder):
    folder(PIN | job("quiet", command="vacuum"))
    assert run_command("upgrade", "dags")[:2] == (0, "1 DAG from Airflow 2.10.5 to 3.3.2: 1 same.\n")
    assert run_command("upgrade", "dags", "--diff")[:2] == (0, "")


def test_a_hundred_dags_fit_two_screens_and_each_is_named(folder):
    names = [f"job_{number:03}" for number in range(100)]
    folder(PIN | {file: text for name in names for file, text in job(name).items()})
    out = run_command("upgrade", "dags", *NOW).out
    assert len(out.splitlines()) < 80
    assert [name for name in names if name not in out] == []


def test_it_says_so_where_the_project_is_taken_for_that_release_already(folder):
    folder(job("by_ds"))
    result = run_command("upgrade", "dags")
    assert (result.status, "--airflow" in result.err) == (0, True)


def test_a_typed_schedule_is_taken_to_use_the_usual_values():
    (record,) = run_command("upgrade", "@daily", "--airflow", "2", "--start", "2026-01-01", "--format", "json").json
    assert record["changed"] == ["data_interval_start", "ds", "logical_date", "run_id", "catchup"]


@pytest.mark.parametrize("to", ["4", "soon", "2.9"])
def test_a_bad_release_is_refused_by_its_flag(to, project):
    result = run_command("upgrade", "dags", "--to", to)
    assert (result.status, "--to: " in result.err, result.out) == (2, True, "")


def test_dags_that_share_a_use_share_a_row(folder):
    ((file, text),) = job("NAME").items()
    head, _, call = text.replace('"NAME"', "name").partition("with DAG")
    folder(PIN | {file: f"{head}for name in 'abcd':\n    with DAG{call.replace('    Bash', '        Bash')}"})
    assert "    4 DAGs  ds +1 d (dags/NAME.py:13)\n      a, b, c and d.\n" in run_command("upgrade", "dags", *NOW).out


def test_the_patch_names_the_settings_that_it_assumed(folder):
    text = "from airflow import DAG\nimport datetime\n"
    text += "d = DAG('d', schedule_interval='@daily', start_date=datetime.datetime(2026, 1, 1))\n"
    folder({"own/dags/a.py": text})

    def assumed():
        return re.findall(r"\(AIRFLOW__\w+__(\w+)\)", run_command("upgrade", "own/dags", "--diff").err)

    assert assumed() == ["CATCHUP_BY_DEFAULT", "DEFAULT_TIMEZONE", "CREATE_CRON_DATA_INTERVALS"]
    folder({"own/airflow.cfg": "[core]\ndefault_timezone = utc\n[scheduler]\ncatchup_by_default = True"})
    assert assumed() == ["CREATE_CRON_DATA_INTERVALS"]
