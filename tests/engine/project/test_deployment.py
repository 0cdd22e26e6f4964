import json
from pathlib import Path

import pytest

from dagwhen.engine.errors import InputError
from tests.projects import dag, project

OPTION = "AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS"
CFG = "[scheduler]\ncreate_cron_data_intervals = {}\n"


@pytest.fixture
def reading(folder):
    def read(files, **settings):
        folder({"repo/.git/HEAD": "", "repo/dags/a.py": dag("a"), **files})
        read = project("repo/dags", **settings)
        prediction = read.prediction(read.specs[0])
        return prediction.settings.kind.reading, " ".join(prediction.assumptions)

    return read


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("repo/airflow.cfg", CFG.format("True")),
        ("repo/config/airflow.cfg", CFG.format("t  # as before")),
        ("airflow.cfg", CFG.format("1")),
        ("repo/airflow.cfg", CFG.format("False") + CFG.format("True")),
        ("repo/Dockerfile", f"FROM x\nENV A=1 {OPTION}=True"),
        ("repo/Dockerfile", f"FROM x\nENV {OPTION} true"),
        ("repo/Dockerfile", f"ARG ON=true\nARG OTHER=1\nENV A=b=c\nENV {OPTION}=$ON"),
        ("repo/docker-compose.yaml", f"services:\n  s:\n    environment:\n      {OPTION}: true"),
        ("repo/docker/compose.yaml", f"services:\n  s:\n    environment:\n    - {OPTION}=${{X:-true}}"),
    ],
)
def test_a_setting_is_read_where_teams_keep_it_and_listed_as_an_assumption(reading, name, text):
    found, assumed = reading({name: text})
    assert (found, Path(name).name in assumed) == ("interval", True)


@pytest.mark.parametrize("listed", ["[first.env, other.env]", "[{path: first.env}, {path: other.env}]"])
def test_each_of_a_services_env_files_is_read(reading, listed):
    files = {"repo/first.env": f"{OPTION}=true", "repo/other.env": "A=1"}
    assert reading(files | {"repo/compose.yaml": f"services:\n  s:\n    env_file: {listed}"})[0] == "interval"


def test_the_shell_beats_a_container_and_that_beats_airflow_cfg(reading, monkeypatch):
    assert reading({"repo/airflow.cfg": CFG.format("True")})[0] == "interval"
    assert reading({"repo/Dockerfile": f"ENV {OPTION}=False"})[0] == "trigger"
    compose = f"services:\n  scheduler:\n    env_file: prod.env\n  web:\n    environment: [{OPTION}=false]"
    assert reading({"repo/compose.yaml": compose, "repo/prod.env": f"export {OPTION} = 'True'"})[0] == "interval"
    monkeypatch.setenv(OPTION, "false")
    assert reading({})[0] == "trigger"


@pytest.mark.parametrize(
    ("section", "expected"), [("dag_processor", "interval"), ("webserver", "trigger"), ("core", "interval")]
)
@pytest.mark.parametrize(("variable", "path"), [("AIRFLOW_HOME", "home"), ("AIRFLOW_CONFIG", "home/airflow.cfg")])
def test_the_machines_own_file_counts_for_its_major_release(reading, monkeypatch, section, expected, variable, path):
    monkeypatch.setenv(variable, path)
    assert reading({"home/airflow.cfg": f"[{section}]\n{CFG.format('True')}"})[0] == expected
    assert reading({"repo/airflow.cfg": "[core]"})[0] == "trigger"


@pytest.mark.parametrize(
    ("text", "said"),
    [(CFG.format("maybe"), "no meaning"), (CFG.format("5%"), "no meaning"), ("no section", "cannot be read")],
)
def test_what_is_left_out_is_said(reading, text, said):
    found, assumed = reading({"repo/airflow.cfg": text})
    assert (found, said in assumed) == ("trigger", True)


@pytest.mark.parametrize(("variable", "is_said"), [(OPTION, True), ("OTHER", False)])
def test_a_broken_compose_file_is_named_if_it_has_a_setting(reading, variable, is_said):
    found, assumed = reading({"repo/compose.yaml": f"services:\n  s:\n    environment: [{variable}=true"})
    assert (found, "compose.yaml out, as it cannot be read" in assumed) == ("trigger", is_said)


def test_one_setting_that_is_given_twice_hides_no_other(reading, monkeypatch):
    monkeypatch.setenv(OPTION, "true")
    cfg = CFG.format("False") + "[core]\ndefault_timezone = Asia/Tokyo"
    assert "Took default_timezone = Asia/Tokyo" in reading({"repo/airflow.cfg": cfg})[1]


def test_catchup_and_the_zone_are_the_deployments_too(folder):
    cfg = "[core]\ndefault_timezone = Asia/Tokyo\n[scheduler]\ncatchup_by_default = True"
    folder({".git/HEAD": "", "dags/a.py": dag("a"), "airflow.cfg": cfg})
    settings = (read := project()).prediction(read.specs[0]).settings
    assert (settings.zone.name, settings.restriction.catchup) == ("Asia/Tokyo", True)


def test_the_shells_variable_beats_the_exports_and_that_beats_the_configurations(folder, monkeypatch):
    spec = "from airflow.models import Variable\n" + dag("a", "Variable.get('cron', '@yearly')")
    export = json.dumps({"cron": {"value": "@weekly", "description": "When to run"}})
    folder({"dags/a.py": spec, ".dagwhen.toml": 'variables = { cron = "@monthly" }', "export.json": export})

    def cron(export=None):
        return project(variables=export).specs[0].stated["cron"]

    assert (cron(), cron(Path("export.json"))) == ("@monthly", "@weekly")
    monkeypatch.setenv("AIRFLOW_VAR_CRON", "@hourly")
    assert cron(Path("export.json")) == "@hourly"


@pytest.mark.parametrize(
    ("text", "said"), [("{", "is not JSON"), ("[1]", "not one JSON object"), (None, "cannot be read")]
)
def test_a_bad_export_is_refused(folder, text, said):
    folder({"dags/a.py": dag("a"), **({"v.json": text} if text else {})})
    with pytest.raises(InputError, match=said) as refusal:
        project(variables=Path("v.json"))
    assert refusal.value.key == "variables"


def test_an_override_file_beats_the_compose_file(reading):
    compose = f"services:\n  s:\n    environment: [{OPTION}={{}}]"
    files = {"repo/compose.yml": compose.format("false"), "repo/docker-compose.override.yml": compose.format("true")}
    assert reading(files)[0] == "interval"
