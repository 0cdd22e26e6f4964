import json

import pytest

from tests.projects import dag, project

OLD_STYLE = dag("old").replace("schedule=", "schedule_interval=")
NEW_STYLE = dag("new").replace("from airflow import", "from airflow.sdk import")


def release_of(folder, files, path="dags", **settings):
    folder({".git/HEAD": "", "dags/a.py": dag("a"), **files})
    return str(project(path, **settings).release)


@pytest.mark.parametrize(
    ("name", "text", "release"),
    [
        ("requirements.txt", "pandas\napache-airflow[amazon, google]==2.10.5  # pinned\n", "2.10.5"),
        ("requirements.txt", "apache-airflow-providers-http==2.9.0\nApache_Airflow == 3.0.6", "3.0.6"),
        ("requirements.txt", "# apache-airflow==2.8.4\napache-airflow~=2.9.0", "2.9"),
        ("requirements.txt", "apache-airflow>=2.8,<3", "2.11"),
        ("requirements.txt", "apache-airflow==2.10.*", "2.10"),
        ("requirements.txt", "-c https://example.org/apache/airflow/constraints-2.9.3/constraints-3.11.txt", "2.9.3"),
        ("requirements/base.in", "apache-airflow-core==3.1.8", "3.1.8"),
        (".github/constraints.txt", "apache-airflow==2.8.4", "2.8.4"),
        ("pyproject.toml", '[project]\ndependencies = ["apache-airflow==3.1.8"]', "3.1.8"),
        ("pyproject.toml", '[dependency-groups]\ndev = ["apache-airflow==2.9.3"]', "2.9.3"),
        ("pyproject.toml", '[tool.poetry.dependencies]\napache-airflow = { version = "2.10.2" }', "2.10.2"),
        ("pyproject.toml", '[tool.poetry.dependencies]\napache-airflow = "^2.9"', "2.11"),
        ("pyproject.toml", '[tool.poetry.dependencies]\napache-airflow = "~2.9"', "2.9"),
        ("uv.lock", '[[package]]\nname = "apache-airflow"\nversion = "2.11.2"\n', "2.11.2"),
        ("Pipfile", '[packages]\napache-airflow = "==2.9.2"', "2.9.2"),
        ("Pipfile", '[dev-packages]\napache-airflow = "==2.9.2"', "2.9.2"),
        ("pyproject.toml", '[tool.poetry.group.dev.dependencies]\napache-airflow = "2.9.2"', "2.9.2"),
        ("pyproject.toml", '[tool.poetry.dependencies]\napache-airflow = ">=2.8, <2.10"', "2.9"),
        ("requirements.txt", "apache-airflow>=2.4,<2.6", "2.4"),
        ("requirements.txt", "apache-airflow<2.8", "2.7"),
        ("Dockerfile", "FROM apache/airflow:2.8.4 AS old\nFROM apache/airflow:2.9.3", "2.9.3"),
        ("Dockerfile", "ENV V=2.9.3\nENV W=$V\nRUN pip install apache-airflow==$W", "2.9.3"),
        ("Pipfile.lock", json.dumps({"default": {"apache-airflow": {"version": "==2.9.1"}}}), "2.9.1"),
        ("Dockerfile", "FROM apache/airflow:slim-2.10.4-python3.11", "2.10.4"),
        ("docker/Dockerfile", "ARG V=2.9.3\nFROM --platform=linux/amd64 apache/airflow:${V} AS base", "2.9.3"),
        ("Dockerfile", "FROM apache/airflow:2.8.4\nRUN pip install \\\n  'apache-airflow==2.9.3'", "2.9.3"),
        ("Dockerfile", "FROM quay.io/astronomer/astro-runtime:12.1.0", "2.10"),
        ("Dockerfile", "FROM astrocrpublic.azurecr.io/runtime:3.1-5", "3.1"),
        ("Dockerfile", "FROM example.org/composer-2.9.7-airflow-2.9.3", "2.9.3"),
        ("docker-compose.yaml", "services:\n  web:\n    image: ${IMAGE:-apache/airflow:3.0.6}", "3.0.6"),
        ("compose.yml", "x: &x\n  image: apache/airflow:2.10.5\nservices:\n  scheduler:\n    <<: *x", "2.10.5"),
        ("compose.yml", "services:\n  s:\n    build:\n      dockerfile_inline: FROM apache/airflow:2.9.3", "2.9.3"),
        ("docker/docker-compose-local.yml", "services:\n  runner:\n    image: amazon/mwaa-local:2_10_1", "2.10.1"),
        ("Dockerfile_airflow", "FROM python\nARG AIRFLOW_VERSION=2.9.3\nRUN ./install.sh", "2.9.3"),
        ("Dockerfile", "FROM python\nRUN <<EOF\npip install apache-airflow==2.9.3\nEOF", "2.9.3"),
        (".devcontainer/Dockerfile", "FROM apache/airflow:2.9.3", "2.9.3"),
        ("requirements.txt", "apache-airflow @ git+https://github.com/apache/airflow.git@2.9.3", "2.9.3"),
        ("pyproject.toml", '[tool.uv]\ndev-dependencies = ["apache-airflow==2.9.3"]', "2.9.3"),
        ("pyproject.toml", '[tool.hatch.envs.default]\ndependencies = ["apache-airflow==2.9.3"]', "2.9.3"),
        ("pyproject.toml", '[tool.poetry.dependencies]\napache_airflow = [{ version = "2.9.3" }]', "2.9.3"),
        ("Pipfile", '[packages]\n"apache-airflow[s3]" = "==2.9.3"', "2.9.3"),
        ("setup.py", 'setup(install_requires=["apache-airflow[s3]==2.9.3"])', "2.9.3"),
        ("environment.yml", "dependencies:\n  - airflow=2.9.3", "2.9.3"),
        ("Makefile", "# AIRFLOW_VERSION = 2.8.4\nAIRFLOW_VERSION ?= 2.9.3", "2.9.3"),
        (".github/workflows/ci.yml", "steps:\n  - run: pip install apache-airflow==2.9.3", "2.9.3"),
        ("terraform/main.tf", 'image_version = "composer-3-airflow-2.9.3-build.5"', "2.9.3"),
        ("helm/values.yaml", 'airflowVersion: "2.9.3"', "2.9.3"),
    ],
)
def test_a_pin_is_found_in_any_line_ending_and_encoding(folder, name, text, release):
    for content in (text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16")):
        assert release_of(folder, {name: content}) == release
    assert name in project().origin.replace("\\", "/")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", "apache-airflow-providers-google==2.9.0\napache-airflow"),
        ("requirements.txt", "apache-airflow==9.9"),
        ("Dockerfile", "FROM apache/airflow:${UNSET}\n# FROM apache/airflow:2.9.3"),
        ("pyproject.toml", "[project"),
        ("Pipfile.lock", "[]"),
        ("docker-compose.yml", "services: [" * 5000),
        ("docs/requirements.txt", "apache-airflow==2.9.3"),
    ],
    ids=range(7),
)
def test_what_is_no_pin_leaves_the_newest(folder, name, text):
    assert release_of(folder, {name: text}) == "3.3.2"


@pytest.mark.parametrize(
    ("files", "release"),
    [
        ({"requirements.txt": "apache-airflow==2.8.4", "dags/requirements.txt": "apache-airflow==2.9.3"}, "2.9.3"),
        ({"requirements.txt": "apache-airflow>=2", "Dockerfile": "FROM apache/airflow:2.9.3"}, "2.9.3"),
        ({"requirements.txt": "apache-airflow==2.8.4", "dags/requirements.txt": "apache-airflow>=2"}, "2.8.4"),
        ({"requirements.txt": "apache-airflow==2.8.4", "dags/requirements.txt": "apache-airflow>=3"}, "3.3"),
        ({"requirements-dev.txt": "apache-airflow==3.1.8", "requirements.txt": "apache-airflow==2.9.3"}, "2.9.3"),
        ({"requirements.txt": "apache-airflow==2.8.4", ".dagwhen.toml": "airflow = 2.10"}, "2.10"),
        ({"requirements.txt": "apache-airflow==2.9.3", "dags/b.py": NEW_STYLE}, "2.9.3"),
        ({"requirements.txt": "apache-airflow>=2.9", "dags/b.py": OLD_STYLE}, "2.11"),
        ({"requirements.txt": "-r deps/base.txt", "deps/base.txt": "apache-airflow==2.9.3"}, "2.9.3"),
        (
            {"compose.yml": "services:\n  s:\n    build: image", "image/Dockerfile": "FROM apache/airflow:2.9.3"},
            "2.9.3",
        ),
        (
            {"requirements.txt": "-c /airflow/constraints-2.8.4/c.txt", "Dockerfile": "FROM apache/airflow:2.9.3"},
            "2.9.3",
        ),
        ({"requirements-next.txt": "apache-airflow==3.1.8", "requirements.txt": "apache-airflow==2.9.3"}, "2.9.3"),
        ({"docker/old/requirements.txt": "apache-airflow==2.8.4", "Dockerfile": "FROM apache/airflow:2.9.3"}, "2.9.3"),
        ({"Makefile": "AIRFLOW_VERSION = 2.8.4", "requirements.txt": "apache-airflow==2.9.*"}, "2.9"),
        ({"requirements-override.txt": "apache-airflow==2.9.3", "requirements.txt": "apache-airflow==2.8.4"}, "2.9.3"),
        ({"dags/b.py": OLD_STYLE}, "2"),
        ({"dags/b.py": NEW_STYLE}, "3.3.2"),
    ],
)
def test_which_source_wins(folder, files, release):
    assert release_of(folder, files) == release
    assert {spec.stated["airflow"] for spec in project().specs} == {release}


@pytest.mark.parametrize(
    ("files", "remark"),
    [
        ({}, "3.3.2, since nothing pins or shows another"),
        ({"requirements.txt": "apache-airflow==2.9.3"}, "2.9.3, from requirements.txt"),
        ({"requirements.txt": "apache-airflow>=2.9"}, "3.3, from >=2.9 in requirements.txt"),
        ({"requirements.txt": "apache-airflow<3", "dags/b.py": NEW_STYLE}, "2.11, from <3 in requirements.txt"),
        ({"dags/b.py": OLD_STYLE}, "2, from schedule_interval"),
        ({"dags/b.py": OLD_STYLE, "dags/c.py": NEW_STYLE}, "2 and 3, each file as it shows"),
    ],
)
def test_it_says_where_the_release_came_from(folder, files, remark):
    release_of(folder, files)
    assert [each.startswith(f"Took Airflow {remark}") for each in project().remarks] == [True], project().remarks


@pytest.mark.parametrize(
    ("argument", "build", "env", "release"),
    [
        ("ARG V=2.8.4", "args: {V: 2.9.3}", "", "2.9.3"),
        ("ARG V", "args: [V=2.9.3]", "", "2.9.3"),
        ("ARG V=2.8.4", "args: {W: 2.9.3}", "", "2.8.4"),
        ("ARG V", "args: {V: '${A:-${B:-2.9.3}}'}", "", "2.9.3"),
        ("ARG V", "args: {V: '${A:-2.9.3}'}", "# Ours\nB=1\nexport A = 2.10.5", "2.10.5"),
    ],
)
def test_a_compose_file_gives_arguments_to_the_image_that_it_builds(folder, argument, build, env, release):
    compose = f"services:\n  scheduler:\n    build: {{context: image, dockerfile: Ours, {build}}}"
    files = {"compose.yml": compose, ".env": env, "image/Ours": f"{argument}\nFROM apache/airflow:$V"}
    assert release_of(folder, files) == release


def test_a_given_release_wins_and_needs_no_remark(folder):
    assert release_of(folder, {".dagwhen.toml": 'airflow = "2.10"'}, airflow="3.1") == "3.1"
    assert project(airflow="3.1").remarks == []
    assert project().remarks == ["Took Airflow 2.10, from .dagwhen.toml."]


def test_the_search_begins_at_the_dags_and_stops_at_the_repository(folder):
    files = {"requirements.txt": "apache-airflow==2.8.4", "team/.git": "", "team/etl/dags/b.py": dag("b")}
    assert release_of(folder, files, "team") == "3.3.2"
    assert release_of(folder, {"team/etl/Dockerfile": "FROM apache/airflow:2.9.3"}, "team") == "2.9.3"


def test_a_dag_outside_the_dags_folder_does_not_lead_away_from_its_pin(folder):
    files = {"etl/dags/b.py": dag("b"), "etl/requirements.txt": "apache-airflow==2.9.3", "spike/c.py": dag("c")}
    folder({".git/HEAD": "", **files})
    assert str(project(".").release) == "2.9.3"


def test_files_that_show_both_releases_are_each_taken_as_they_are(folder):
    folder({".git/HEAD": "", "dags/old.py": OLD_STYLE, "dags/new.py": NEW_STYLE})
    read = project()
    assert (read.release, {each.name: each.release.major for each in read.specs}) == (None, {"old": 2, "new": 3})


def test_a_schedule_file_keeps_its_own_release(folder):
    release_of(folder, {"requirements.txt": "apache-airflow==2.9.3", "dags/s.toml": '[[schedule]]\ncron = "@daily"'})
    assert [spec.release.major for spec in project().specs] == [2, 3]


@pytest.mark.parametrize(("pin", "rules"), [("2.5.1", "2.8"), ("3.9.0", "3.3.2")])
def test_a_release_out_of_range_says_once_whose_rules_it_gets(folder, pin, rules):
    release_of(folder, {"requirements.txt": f"apache-airflow=={pin}", "dags/b.py": dag("b")})
    assert [f"rules of {rules}." in remark for remark in project().remarks] == [False, True]
