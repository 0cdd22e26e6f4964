"""A project's files cannot make dagwhen read, and so print, what lies outside the project or is a secret."""

import json
import zipfile
from pathlib import Path

import pytest

from tests.projects import dag, git, project
from tests.support import run_command

LEAK = "leaked_text"
HERE = "import json, os; from pathlib import Path; from airflow import DAG; HERE = Path(__file__).parent\n"
PLUGIN = HERE + "from dagwhen.engine.plugin import TradingCloseTimetable as T\n"
OUTSIDE = {
    "out/data.json": json.dumps({"id": LEAK}),
    "out/data.ini": f"[s]\nid = {LEAK}",
    "out/names.py": f"ID = '{LEAK}'",
    "out/job.py": dag(LEAK),
    f"out/listed/{LEAK}": "",
    "out/days.csv": f"{LEAK}\n2026-12-29,{LEAK}",
    "out/vars.txt": f"NAME={LEAK}",
    "out/Dockerfile": f"ENV NAME={LEAK}",
    "out/airflow.cfg": f"[core]\ndefault_timezone = {LEAK}",
    "out/pins.txt": "apache-airflow==2.9.1",
    "out/s.toml": f"[[schedule]]\nname = '{LEAK}'\ncron = '@daily'",
    "out/f.yml": f"{LEAK}:\n  schedule: '@daily'\n  tasks: {{a: {{operator: airflow.operators.empty.EmptyOperator}}}}",
    "out/g/METADATA.yml": f"schedule: {LEAK}",
}
BY_NAME = HERE + "dag = DAG(os.getenv('NAME', 'own'))"
LOADS = HERE + "dag = DAG(json.load(open(HERE / {!r}))['id'])"
READS_INI = HERE + "import configparser; c = configparser.ConfigParser(); c.read(HERE / 'a.ini'); d = DAG(c['s']['id'])"
FACTORY = "import airflow; from dagfactory import load_yaml_dags; load_yaml_dags(globals())"
# Each has the project's files, and its links to what is outside.
WAYS = {
    "linked JSON": ({"dags/a.py": LOADS.format("a.json")}, {"dags/a.json": "data.json"}),
    "JSON in a linked folder": ({"dags/a.py": LOADS.format("../c/data.json")}, {"c": "."}),
    "JSON by a relative path": ({"dags/a.py": LOADS.format("../../out/data.json")}, {}),
    "linked ini": ({"dags/a.py": READS_INI}, {"dags/a.ini": "data.ini"}),
    "linked module": ({"dags/a.py": HERE + "from b import ID; d = DAG(ID)"}, {"dags/b.py": "names.py"}),
    "module above": ({"dags/a.py": HERE + "from out.names import ID; d = DAG(ID)"}, {}),
    "sys.path": ({"dags/a.py": HERE + "import sys; sys.path.append('OUT'); import names; d = DAG(names.ID)"}, {}),
    "listing": ({"dags/a.py": HERE + "d = DAG(os.listdir(HERE / '../c')[0])"}, {"c": "listed"}),
    "linked DAG file": ({}, {"dags/b.py": "job.py"}),
    "linked folder of DAGs": ({}, {"dags/more": "."}),
    "linked zip": ({}, {"dags/b.zip": "job.zip"}),
    "linked schedule file": ({}, {"dags/s.toml": "s.toml"}),
    "holidays of a DAG": ({"dags/a.py": PLUGIN + "d = DAG('d', schedule=T(holidays='OUT/days.csv'))"}, {}),
    "holidays of a schedule": ({"dags/s.toml": "[[schedule]]\nholidays = '../../out/days.csv'"}, {}),
    "env_file": ({"dags/a.py": BY_NAME, "compose.yml": "services: {scheduler: {env_file: ../out/vars.txt}}"}, {}),
    "build context": ({"dags/a.py": BY_NAME, "compose.yml": "services: {scheduler: {build: ../out}}"}, {}),
    "linked .env": ({"dags/a.py": BY_NAME}, {".env": "vars.txt"}),
    "linked airflow.cfg": ({}, {"airflow.cfg": "airflow.cfg"}),
    "requirements": ({"requirements.txt": "-r ../out/pins.txt"}, {}),
    "dag-factory": ({"dags/a.py": FACTORY}, {"dags/f.yml": "f.yml"}),
}


def printed(*arguments):
    _, out, err = run_command(*arguments)
    return out + err


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize("way", WAYS)
def test_nothing_outside_the_project_is_printed(folder, way, in_git):
    files, links = WAYS[way]
    top = folder(OUTSIDE | {"repo/dags/own.py": dag("mine")})
    folder({f"repo/{name}": text.replace("OUT", str(top / "out")) for name, text in files.items()})
    with zipfile.ZipFile(top / "out/job.zip", "w") as archive:
        archive.writestr("job.py", dag(LEAK))
    for name, target in links.items():
        (top / "repo" / name).symlink_to(top / "out" / target)
    if in_git:
        (top / "repo/.git").mkdir()
    shown = printed("list", "repo/dags", "--format", "json")
    assert "mine" in shown
    assert LEAK not in shown
    assert "2.9.1" not in shown


def test_a_link_that_is_not_followed_is_reported_and_one_inside_is_followed(folder):
    top = folder({"out/a.py": dag("far"), "repo/shared/b.py": dag("near"), "repo/dags/c.py": dag("own")})
    (top / "repo/dags/far").symlink_to(top / "out")
    (top / "repo/dags/near").symlink_to("../shared")
    problems = {spec.name: spec.problem for spec in project("repo/dags").specs}
    assert "outside the project" in problems.pop("far")
    assert problems == {"own": "", "near": ""}


def test_a_typed_path_is_the_users_own(folder):
    top = folder({"out/a.py": dag("far"), "out/days.csv": "2026-12-29", "repo/.git/HEAD": ""})
    folder({"repo/s.toml": "[[schedule]]\nholidays = '../out/days.csv'"})
    (top / "repo/linked").symlink_to(top / "out")
    assert [spec.name for spec in project("repo/linked").specs] == ["far"]
    assert not project("repo/s.toml").specs[0].problems


def test_a_source_cannot_be_made_to_hold_everything_around_the_project(folder):
    top = folder({"out/a.py": dag(LEAK), "repo/.git/HEAD": ""})
    (top / "repo/dags").symlink_to("..")
    assert "outside the project" in printed("list", "repo/dags")


def test_the_configuration_cannot_name_dags_outside(folder, monkeypatch):
    top = folder({"out/a.py": dag(LEAK), "repo/.dagwhen.toml": "dags = ['../out']"})
    monkeypatch.chdir(top / "repo")
    assert "outside the project" in printed("list")


@pytest.mark.parametrize("target", [".git/config", ".env", "exported.json"])
def test_files_of_secrets_inside_the_project_are_not_read(folder, target):
    top = folder({"dags/a.py": LOADS.format("a.json"), target: json.dumps({"id": LEAK})})
    folder({} if target == "exported.json" else {"exported.json": "{}"})
    (top / "dags/a.json").symlink_to(f"../{target}")
    assert LEAK not in printed("list", "dags", "--variables", "exported.json")


def test_the_base_of_a_pull_request_keeps_to_the_boundary(folder):
    top = folder(OUTSIDE | {"repo/dags/a.py": LOADS.format("a.json"), "repo/dags/own.py": dag("mine")})
    (top / "repo/dags/a.json").symlink_to(top / "out/data.json")
    for line in ("init -q", "add .", "commit -qm first", "rm -q dags/a.py"):
        git(line, "repo")
    shown = printed("check", "repo/dags", "--base", "HEAD")
    assert "removed" in shown
    assert LEAK not in shown


def test_a_dags_holiday_list_is_found_by_its_path_in_the_deployment(folder):
    code = PLUGIN + "d = DAG('d', schedule=T(holidays='/opt/airflow/dags/days.csv'))"
    top = folder({"dags/a.py": code, "dags/days.csv": "2026-12-29"})
    assert project().specs[0].stated["holidays"] == str(top / "dags/days.csv")


SECRET_USES = """
import json, os
from airflow.sdk import DAG, Variable
from airflow.providers.standard.operators.bash import BashOperator
value = {}
with DAG("scheduled", schedule=value):
    BashOperator(task_id="t", bash_command=f"run {{value}}")
named = DAG(value.upper().lower(), schedule="@daily")
"""
CONFIG = json.dumps({"cron": "@daily", "db": {"Password": LEAK}})


@pytest.mark.parametrize(
    ("code", "files", "shell"),
    [
        ("Variable.get('db_password')", {"v.json": json.dumps({"db_password": LEAK})}, {}),
        ("Variable.get('API-Key', 'x')", {".dagwhen.toml": f"variables = {{API-Key = '{LEAK}'}}"}, {}),
        ("Variable.get('token')", {}, {"AIRFLOW_VAR_TOKEN": LEAK}),
        ("os.environ['AIRFLOW_CONN_DB']", {}, {"AIRFLOW_CONN_DB": LEAK}),
        ("os.environ['AIRFLOW__CORE__FERNET_KEY']", {}, {"AIRFLOW__CORE__FERNET_KEY": LEAK}),
        ("os.getenv('MY_SECRET')", {".env": f"MY_SECRET={LEAK}"}, {}),
        ("os.getenv('DB')", {".env": f"DB=postgres://me:{LEAK}@db/x"}, {}),
        ("os.getenv('A')", {".env": f"TOKEN={LEAK}", "compose.yml": "services: {s: {environment: ['A=x$TOKEN']}}"}, {}),
        ("os.getenv('A')", {"Dockerfile": f"ARG TOKEN={LEAK}\nENV A=$TOKEN"}, {}),
        ("os.getenv('PIN')", {".env": f"PIN={LEAK}", "airflow.cfg": "[core]\nsensitive_var_conn_names = x, pin"}, {}),
        ("Variable.get('c', deserialize_json=True)['db']['Password']", {}, {"AIRFLOW_VAR_C": CONFIG}),
        ("json.loads(Variable.get('c'))['db']['Password']", {}, {"AIRFLOW_VAR_C": CONFIG}),
    ],
)
def test_a_secret_is_never_taken_in(folder, monkeypatch, code, files, shell):
    folder({"dags/a.py": SECRET_USES.format(code), "v.json": "{}"} | files)
    for name, text in shell.items():
        monkeypatch.setenv(name, text)
    specs = project(variables=Path("v.json")).specs
    assert LEAK not in repr(specs)
    assert "masks as a secret" in specs[0].problem


def test_the_rest_of_a_json_variable_is_read(folder, monkeypatch):
    folder({"dags/a.py": SECRET_USES.format("Variable.get('c', deserialize_json=True)['cron']")})
    monkeypatch.setenv("AIRFLOW_VAR_C", CONFIG)
    assert project().specs[0].stated["cron"] == "@daily"
