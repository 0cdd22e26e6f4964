import csv
import io

import pytest

from tests.projects import dag, git, reads
from tests.tui.cli.command_lines import run

QUERY = "select\n" + "  filler,\n" * 100 + "where day = '{{ ds }}' \x1b[31m\n" + "  filler\n" * 98
BODY = "BashOperator(task_id='load', bash_command='q.sh'); BashOperator(task_id='tell', bash_command='tell {{ ds }}')"
OPTIONS = "--now 2026-12-10T12:00Z --airflow 3"


@pytest.fixture(autouse=True)
def files(folder):
    folder({"dags/a.py": dag("a", body=BODY), "dags/q.sh": QUERY})


def texts(line):
    return [each["error"] or each["text"] for each in run(f"render dags {OPTIONS} --format json {line}").json]


def test_the_table_folds_a_long_query_around_its_dates():
    result = run(f"render dags {OPTIONS} --from now")
    assert result.out.splitlines() == [
        "a  run created Fri 11 Dec 2026 00:00 UTC  scheduled__2026-12-11T00:00:00+00:00",
        "  load  bash_command  dags/q.sh:1",
        "      ⋮ │ 100 lines",
        "    101 │   filler,",
        "    102 │ where day = '2026-12-11'",
        "    103 │   filler",
        "      ⋮ │ 97 lines",
        "  tell  bash_command  tell 2026-12-11",
    ]
    assert "--full" in result.err
    assert run(f"render dags {OPTIONS} --full").out.count("filler") == 198


def test_it_renders_the_runs_that_runs_lists():
    listed = run(f"runs dags {OPTIONS} -n 3 --format json").json
    assert texts("--task t* -n 3") == [f"tell {each['ds']}" for each in listed]
    assert texts("--task tell") == [f"tell {listed[0]['ds']}"]


def test_a_manual_run():
    assert texts("--task tell --manual-at 2026-12-20T10:00") == ["tell 2026-12-20"]
    assert texts("--task tell --manual-at now --via cli") == ["UndefinedError: 'ds' is undefined"]
    assert texts("--task tell --manual-at now --via cli --logical-date 2026-12-03") == ["tell 2026-12-03"]


def test_csv_keeps_a_querys_lines():
    query, _ = csv.DictReader(io.StringIO(run(f"render dags {OPTIONS} --format csv").out))
    assert (query["field"], query["text"].count("\n")) == ("bash_command", 199)


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("dags --task laod", 2, "Did you mean load?"),
        ("dags --manual-at now -n 2", 2, "--manual-at"),
        ("dags --via cli", 2, "only with --manual-at"),
        ("dags --cron none", 0, "--manual-at now"),
        ("@daily", 0, "Only a DAG has templates"),
    ],
)
def test_it_says_why_there_is_nothing(line, status, words):
    result = run(f"render {line}")
    assert (result.status, result.out, words in result.err) == (status, "", True)


def test_a_change_of_dates_is_shown_against_the_base(folder):
    for line in ("init -q -b main", "add -A", "commit -q -m first"):
        git(line)
    folder({"dags/q.sh": QUERY.replace("{{ ds }}", "{{ macros.ds_add(ds, -1) }}")})
    result = run(f"check dags --base main {OPTIONS}")
    assert "Was: where day = '2026-12-11'\n        Now: where day = '2026-12-10'" in result.out
    assert (result.status, "no schedule changed" in result.out) == (0, False)
    found = run(f"check dags --base main {OPTIONS} --format json").json
    assert [(each["code"], each["task"]) for each in found] == [("dates-changed", "load")]


def test_upgrade_shows_a_before_and_after_for_each_dag(folder):
    function = "PythonOperator(task_id='t', python_callable=lambda ds: print(ds))"
    imports = "from airflow.operators.python import PythonOperator\n"
    folder({"dags/b.py": dag("b", "None", body=reads("next_ds")), "dags/c.py": imports + dag("c", body=function)})
    shown = " ".join(run("upgrade dags --now 2026-12-10T12:00Z --airflow 2.11").out.split())
    assert "- load: where day = '2026-12-10' + load: where day = '2026-12-11'" in shown
    assert "- load: load 2026-12-10 + load: UndefinedError: 'next_ds' is undefined" in shown
    assert "- ds = 2026-12-10 + ds = 2026-12-11" in shown
    found = run("upgrade dags --now 2026-12-10T12:00Z --airflow 2.11 --format json").json
    assert (found[0]["before"], found[0]["after"]) == ("where day = '2026-12-10'", "where day = '2026-12-11'")
