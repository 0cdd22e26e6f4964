"""What the deployment says beats the code's default: its environment, its Variables and its cluster policies."""

from pathlib import Path

import pytest

from tests.projects import dag, project

HEAD = "import os, environs, decouple; from airflow.sdk import DAG, Variable; env = environs.Env()\n"
COMPOSE = "services:\n  scheduler:\n    environment:\n      {}"
ASTRO = "airflow:\n  variables:\n    - variable_name: cron\n      variable_value: '0 5 * * *'"


def only(folder, code, files, **options):
    folder({"dags/a.py": f"{HEAD}d = DAG('d', schedule={code})"} | files)
    (spec,) = project(**options).specs
    return spec


@pytest.mark.parametrize(
    "code",
    [
        "os.getenv('CRON', '@daily')",
        "os.environ['CRON']",
        "env('CRON')",
        "env.str('CRON', '@daily')",
        "decouple.config('CRON')",
    ],
)
@pytest.mark.parametrize(
    "files",
    [
        {".env": "CRON=0 5 * * *  # Early."},
        {".env": 'export HOUR=5\r\nCRON="0 ${HOUR} * * *"\r\n'},
        {"Dockerfile": "FROM x\nENV CRON='0 5 * * *'"},
        {"compose.yml": COMPOSE.format("CRON: ${OTHER:-0 5 * * *}")},
        {"compose.yml": COMPOSE.format("CRON: 0 5 * * *"), ".env": "CRON=@hourly", "Dockerfile": "ENV CRON=@hourly"},
        {".env": "CRON=0 5 * * *", "Dockerfile": "ENV CRON=@hourly", "compose.dev.yml": COMPOSE.format("CRON: x")},
    ],
)
def test_the_projects_files_set_the_environment(folder, code, files):
    spec = only(folder, code, files)
    assert spec.stated["cron"] == "0 5 * * *"
    assert any(f"from {next(iter(files))}." in each.text for each in spec.assumptions)


@pytest.mark.parametrize(
    "files",
    [
        {"compose.yml": COMPOSE.format("CRON: ${FROM_THE_SHELL}")},
        {"compose.test.yml": COMPOSE.format("CRON: '@hourly'")},
        {"compose.yml": "services: {db: {image: postgres, environment: {CRON: x}}, web: {image: apache/airflow}}"},
    ],
)
@pytest.mark.parametrize("code", ["os.getenv('CRON', '@daily')", "env('CRON', '@daily')"])
def test_the_default_stands_where_airflows_environment_is_not_known(folder, files, code):
    assert only(folder, code, files).stated["cron"] == "@daily"


def test_the_order_of_variables(folder, monkeypatch):
    def hour(files, **options):
        return only(folder, "Variable.get('cron', '0 6 * * *')", files, **options).stated["cron"][2]

    assert hour({}) == "6"
    assert hour({"airflow_settings.yaml": ASTRO}) == "5"
    assert hour({".env": "AIRFLOW_VAR_CRON=0 4 * * *"}) == "4"
    assert hour({".dagwhen.toml": "variables = {cron = '0 3 * * *'}"}) == "3"
    assert hour({"v.json": '{"cron": "0 2 * * *"}'}, variables=Path("v.json")) == "2"
    monkeypatch.setenv("AIRFLOW_VAR_CRON", "0 1 * * *")
    assert hour({}, variables=Path("v.json")) == "1"


@pytest.mark.parametrize(
    "code",
    [
        "'@daily' if os.getenv('STAGE') == 'prod' else None",
        "None if 'STAGE' in os.environ else '@daily'",
        "'@daily' if env.bool('LIVE') else None",
        "{'prod': '@daily', 'dev': None}[os.environ['STAGE']]",
        "{'prod': '@daily', 'qa': '@hourly'}.get(os.environ['STAGE'])",
    ],
)
def test_a_schedule_that_is_none_outside_production_stays_on(folder, code):
    assert only(folder, code, {".env": "STAGE=dev\nLIVE=false"}).stated["cron"] == "@daily"


def test_an_env_file_sets_airflows_own_settings(folder):
    assert (
        only(folder, "'@daily'", {".env": "AIRFLOW__CORE__DEFAULT_TIMEZONE=Asia/Tokyo"}).deployment["tz"]
        == "Asia/Tokyo"
    )


def under_policy(folder, policy, file="config/airflow_local_settings.py", more=None):
    head = "from airflow.exceptions import *; import outside\n"
    body = "BashOperator(task_id='t', bash_command='x')"
    files = {
        "dags/a.py": dag("a", more="catchup=True", body=body),
        "dags/b.py": dag("b", more="catchup=True, tags=['x']"),
    }
    folder(files | {file: head + policy} | (more or {}))
    return {spec.name: spec for spec in project().specs}


def test_a_dag_policy_is_followed(folder):
    specs = under_policy(
        folder, "def dag_policy(dag):\n if 'x' in dag.tags: dag.catchup = False; dag.max_active_runs = 2"
    )
    assert [(each.stated["catchup"], each.stated.get("max_active_runs")) for each in specs.values()] == [
        ("true", None),
        ("false", "2"),
    ]
    assert [any("cluster policy" in note.text for note in each.assumptions) for each in specs.values()] == [False, True]


@pytest.mark.parametrize("decorator", ["hookimpl", "hookimpl(tryfirst=True)", "outside.traced"])
def test_a_decorated_policy_is_followed(folder, decorator):
    policy = f"from airflow.policies import hookimpl\n@{decorator}\ndef dag_policy(dag): dag.catchup = False"
    assert under_policy(folder, policy)["a"].stated["catchup"] == "false"


@pytest.mark.parametrize(
    ("code", "is_named"),
    [
        ("from company import dag_policy", True),
        ("from company import *", True),
        ("from airflow.settings import *", False),
        ("from os import *", False),
    ],
)
def test_a_policy_from_outside_the_project_is_named_as_an_assumption(folder, code, is_named):
    notes = under_policy(folder, code)["a"].assumptions
    assert any("The cluster policy is outside the project" in note.text for note in notes) is is_named


def test_a_policy_that_a_package_registers_is_followed(folder):
    entry = {"plugins/pyproject.toml": "[project.entry-points.'airflow.policy']\n_ = 'rules.policies'"}
    specs = under_policy(folder, "def dag_policy(dag): dag.catchup = False", "plugins/src/rules/policies.py", entry)
    assert specs["a"].stated["catchup"] == "false"


@pytest.mark.parametrize(
    "change", ["dag.catchup = outside.flag()", "dag.timetable = outside.T()", "dag.start_date = None"]
)
def test_what_a_policy_sets_to_something_unknown_is_unresolved(folder, change):
    assert all(
        spec.problems and not spec.is_rejected
        for spec in under_policy(folder, f"def dag_policy(dag): {change}").values()
    )


def test_a_policy_rejects_or_skips_a_dag(folder):
    policy = "def dag_policy(dag):\n if not dag.tags: raise AirflowClusterPolicy{}('x')"
    assert [each.is_rejected for each in under_policy(folder, policy.format("Violation")).values()] == [True, False]
    assert list(under_policy(folder, policy.format("SkipDag"))) == ["b"]


@pytest.mark.parametrize(
    "policy", ["task_policy(task): task.retries = 7", "dag_policy(dag):\n for t in dag.tasks: t.retries = 7"]
)
def test_a_policy_changes_tasks(folder, policy):
    (task,) = under_policy(folder, f"def {policy}")["a"].dag.task_graph.tasks
    assert task.arguments.get("retries") == 7
