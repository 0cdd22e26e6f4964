"""What a sensor's file says of it: the tasks that it names, its time limits, and whether it is meant to miss."""

import pytest

from dagwhen.engine.queries.check import check_project
from dagwhen.engine.rules.checker import TypedSpan
from tests.projects import dag, project
from tests.support import run_command

MORE = """\
from airflow.operators.python import ShortCircuitOperator
from airflow.sensors.external_task import ExternalTaskMarker
from airflow.utils.task_group import TaskGroup
"""
TASKS = """BashOperator(task_id='load', bash_command='x')
    with TaskGroup('checks'): BashOperator(task_id='rows', bash_command='x')"""


def waits(arguments="", upstream="load_orders"):
    return f"ExternalTaskSensor(task_id='wait', external_dag_id='{upstream}', {arguments})"


@pytest.fixture
def found(folder):
    def find(body, *, up=TASKS, up_schedule="'@daily'", more="", files=()):
        texts = {
            "dags/up.py": MORE + dag("load_orders", up_schedule, body=up),
            "dags/down.py": MORE + dag("down", more=more, body=body),
        }
        folder(texts | dict(files))
        findings = check_project(project(airflow="2.10"), TypedSpan())
        return [each for each in findings if each.code.startswith(("sensor", "upstream"))]

    return find


def codes(findings):
    return [(each.code, each.severity) for each in findings]


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ("external_task_id='load'", None),
        ("external_task_ids=['load', 'checks.rows']", None),
        ("external_task_group_id='checks'", None),
        ("external_task_id='{{ params.task }}'", None),
        ("external_task_id='laod'", "Did you mean load?"),
        ("external_task_ids=['load', 'rows']", "An id includes its group's prefix: checks.rows."),
        ("external_task_id='checks'", "Did you mean checks.rows?"),
        ("external_task_group_id='load'", "Name one of its groups."),
    ],
)
def test_a_task_or_group_that_the_upstream_lacks(found, arguments, fix):
    assert [(each.code, each.severity, each.note.fix) for each in found(waits(arguments))] == [
        ("upstream-missing", "error", fix)
    ] * bool(fix)


def test_no_task_is_missing_where_some_ids_are_unknown(found):
    loop = "from elsewhere import tables\n    for each in tables(): BashOperator(task_id=each, bash_command='x')"
    assert found(waits("external_task_id='anything'"), up=loop) == []


@pytest.mark.parametrize(
    ("typed", "is_a_typo"),
    [
        *(
            (each, True)
            for each in ("laod_orders", "load_order", "load_orderrs", "lead_orders", "Load-Orders", "loadorders")
        ),
        *((each, False) for each in ("load_orders2", "load_orders_v2", "load_users", "orders", "billing")),
    ],
)
def test_a_dag_id_with_a_typo(found, typed, is_a_typo):
    expected = [("upstream-missing", "warning")] * is_a_typo + [("sensor-unchecked", "info")]
    assert codes(found(waits(upstream=typed))) == expected


@pytest.mark.parametrize(("typed", "there"), [("sales_us", "sales_uk"), ("load_v1", "load_v2"), ("day_12", "day_21")])
def test_another_region_or_number_is_no_typo(found, typed, there):
    assert codes(found(waits(upstream=typed), files={"dags/other.py": dag(there)})) == [("sensor-unchecked", "info")]


@pytest.mark.parametrize(("task", "expected"), [("load", []), ("gone", [("upstream-missing", "warning", "mark", 9)])])
def test_a_marker(found, task, expected):
    findings = found(f"ExternalTaskMarker(task_id='mark', external_dag_id='load_orders', external_task_id='{task}')")
    assert [(each.code, each.severity, each.task, each.line) for each in findings] == expected


BRANCH = "ShortCircuitOperator(task_id='test', python_callable=print) >> BashOperator(task_id='x', bash_command='x')"


@pytest.mark.parametrize(
    ("body", "severities"),
    [
        (waits(), ["error", "warning"]),
        (waits("soft_fail=True"), ["info", "info"]),
        (f"{BRANCH} >> {waits()}", ["info", "info"]),
        (f"{waits()} >> {BRANCH}", ["error", "warning"]),
        (waits("soft_fail=True, execution_delta=timedelta(hours=1)"), ["error"]),
    ],
)
def test_misses_that_look_intended_are_info(found, body, severities):
    assert [each.severity for each in found(body, up_schedule="'0 0 * * 1-5'")] == severities


HOUR = "timedelta(hours=1)"


@pytest.mark.parametrize(
    ("arguments", "more", "config", "limit"),
    [
        ("", "", "", None),
        (f"execution_timeout={HOUR}", "", "", "1 h, by execution_timeout"),
        ("", f"default_args={{'execution_timeout': {HOUR}, 'retries': 1}}", "", "2 h 5 min, by execution_timeout"),
        (f"execution_timeout={HOUR}, retries=6", "", "", None),
        (f"execution_timeout={HOUR}, mode='reschedule'", "", "", None),
        ("", f"dagrun_timeout={HOUR}", "", "1 h, by dagrun_timeout"),
        ("", "", "default_timeout = 600", "10 min, by [sensors] default_timeout"),
        ("timeout=86400", "", "default_timeout = 600", None),
    ],
)
def test_each_limit_on_a_wait_of_six_hours(found, arguments, more, config, limit):
    body = waits(f"execution_delta=timedelta(hours=-6), {arguments}")
    findings = found(body, up_schedule="'0 6 * * *'", more=more, files={"airflow.cfg": f"[sensors]\n{config}"})
    assert [f"times out after {limit}." in each.note.message for each in findings] == [True] * bool(limit)


@pytest.fixture
def two_repositories(folder):
    other = {
        "other/dags/a.py": dag("billing", "'0 2 * * *'", body=waits(upstream="down")),
        "other/dags/b.py": dag("odd", "'*/45 * * * *'"),
    }
    return folder({"own/dags/down.py": dag("down", body=waits(upstream="billing")), **other})


@pytest.mark.usefixtures("two_repositories")
@pytest.mark.parametrize("by_flag", [True, False])
def test_context_dags_serve_only_as_upstreams(folder, by_flag):
    assert "1 of 1 sensor could not be checked." in run_command("check", "own/dags").out
    folder({} if by_flag else {"own/.dagwhen.toml": 'context = ["../other/dags"]'})
    result = run_command("check", "own/dags", *["--context", "other/dags"] * by_flag, "--format", "json")
    assert [(each["schedule"], each["code"]) for each in result.json if each["severity"] != "info"] == [
        ("down", "sensor-misses")
    ]


@pytest.mark.usefixtures("two_repositories")
def test_no_message_quotes_a_context_file(folder):
    folder({"other/dags/a.py": dag("billing", "'private words'")})
    result = run_command("check", "own/dags", "--context", "other/dags", "-v")
    assert ("billing is unresolved" in result.out, "private" in result.out + result.err) == (True, False)


@pytest.mark.usefixtures("two_repositories")
def test_a_context_that_is_not_there_is_refused():
    assert run_command("check", "own/dags", "--context", "gone") == (
        2,
        "",
        "dagwhen: --context: There is no file or folder 'gone'.\n",
    )


def test_links_calls_a_sensor_on_a_missing_task_a_miss(found):
    found(waits("external_task_id='gone'"))
    (link,) = run_command("links", "dags", "--airflow", "2.10", "--format", "json").json
    assert (link["status"], link["misses"] == link["runs"] > 0, "'gone'" in link["problem"]) == ("misses", True, True)
