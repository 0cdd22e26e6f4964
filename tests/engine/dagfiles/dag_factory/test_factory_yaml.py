from pathlib import Path

import pytest

from dagwhen.engine.times.instants import DAY, HOUR
from tests.engine.dagfiles.dag_factory.examples import START, TASKS, TRIGGER, one, project
from tests.support import sources_in

SENSOR = "airflow.providers.standard.sensors.external_task.ExternalTaskSensor"
OLD_LOADER = """
import dagfactory  # airflow
factory = dagfactory.DagFactory("/usr/local/airflow/dags/team/jobs.yml")
factory.clean_dags(globals())
factory.generate_dags(globals())
"""
LINKED = f"""
d:
  schedule: "@daily"
  {START}
  task_groups:
    - {{group_name: outer}}
    - {{group_name: inner, parent_group_name: outer}}
  tasks:
    - task_id: by_text
      operator: {SENSOR}
      task_group_name: inner
      external_dag_id: up
      execution_delta: 2 hours 30 minutes
    - {{task_id: by_seconds, operator: {SENSOR}, external_dag_id: up, execution_delta_secs: 3600}}
    - {{task_id: by_path, operator: {SENSOR}, external_dag_id: up, execution_date_fn: kit.day_before}}
    - task_id: by_file
      operator: {SENSOR}
      external_dag_id: up
      execution_date_fn_name: day_before
      execution_date_fn_file: $AIRFLOW_HOME/dags/kit.py
    - {{task_id: by_weeks, operator: {SENSOR}, external_dag_id: up, execution_delta: 2 weeks}}
    - task_id: start
      operator: airflow.operators.trigger_dagrun.TriggerDagRunOperator
      trigger_dag_id: down
      outlets: [s3://a/b]
    - task_id: publish
      operator: airflow.operators.bash.BashOperator
      outlets: {{file: /opt/airflow/dags/assets.yml, datasets: [orders]}}
      bash_command: |
        cd $HOME
        publish {{{{ ds }}}}
    - {{task_id: call, operator: airflow.operators.python.PythonOperator, python_callable: !!python/name:kit.load }}
    - {{task_id: flow, decorator: airflow.decorators.task, python_callable: kit.count, run_id: mine}}
e:
  schedule: {{datasets: "(s3://a/b & s3://a/c) | s3://a/d"}}
  {TASKS}
"""
KIT = """
from datetime import timedelta
def day_before(date): return date - timedelta(days=1)
def load(ts): print(ts)
def count(run_id, logical_date): print(run_id, logical_date)
"""


@pytest.fixture
def read(folder):
    def specs(files, opened="dags"):
        folder(files)
        return {each.name: each for each in sources_in(Path(opened))}

    return specs


@pytest.fixture
def linked(read):
    assets = "datasets: [{name: orders, uri: 's3://orders'}]"
    return read(project(LINKED, **{"dags/kit.py": KIT, "dags/assets.yml": assets}))


def test_sensors(linked):
    sensors = {each.task: each for each in linked["d"].dag.sensors}
    assert "period" in sensors.pop("by_weeks").problem
    # dag-factory reads only the first unit of a period.
    expected = {"outer.inner.by_text": 2 * HOUR, "by_seconds": HOUR, "by_path": DAY, "by_file": DAY}
    assert {task: each.deltas for task, each in sensors.items()} == {task: (at,) for task, at in expected.items()}
    assert sensors["outer.inner.by_text"].location == (Path("dags/team/jobs.yml"), 8, 12)


def test_triggers_and_assets(linked):
    assert [(each.task, each.target) for each in linked["d"].dag.triggers] == [("start", "down")]
    assert [each.asset for each in linked["d"].dag.outlets] == ["s3://a/b", "s3://orders"]
    assert linked["e"].dag.assets == ("s3://a/b", "s3://a/c", "s3://a/d")


def test_uses_and_locations(linked):
    places = {name: str(location) for name, location in linked["d"].dag.uses.items()}
    assert places == {"ds": "dags/team/jobs.yml:30", "ts": "dags/kit.py:3", "logical_date": "dags/kit.py:4"}
    assert [each.place for each in linked.values()] == ["dags/team/jobs.yml:1", "dags/team/jobs.yml:33"]
    assert linked["d"].dag.location.last_line == 6


def test_a_relative_start_moves(read):
    spec = read(one("schedule: '@daily'", "default_args: {start_date: 2 days, timezone: Asia/Tokyo}"))["d"]
    assert spec.stated["start"] == "today 00:00 Asia/Tokyo -2d"
    assert spec.dag.moving_start == "start_date: 2 days"


@pytest.mark.parametrize(
    ("lines", "stated"),
    [
        (["schedule_interval: 0 3 * * *", "start_date: 2020-01-01"], {"cron": "0 3 * * *"}),
        (["schedule_interval: None"], {"cron": "none"}),
        (["schedule_interval:"], {"cron": "none"}),
        (["schedule: [s3://a/b]"], {"cron": "@assets"}),
        (
            [
                "timetable:",
                "  callable: airflow.timetables.trigger.CronTriggerTimetable",
                "  params: {cron: 0 1 * * 3, timezone: UTC}",
            ],
            {"cron": "0 1 * * 3", "reading": "trigger"},
        ),
    ],
)
def test_dag_factory_before_1_0(lines, stated, read):
    spec = read(one(*lines, START) | {"dags/load.py": OLD_LOADER})["d"]
    assert spec.stated.items() >= (stated | {"start": "2026-03-05T00:00:00+00:00"}).items()
    assert any("jobs.yml in the project" in each.text for each in spec.assumptions)


def test_datasets_with_a_timetable_are_for_airflow_2(read):
    files = one(f"schedule: {{datasets: a | b, timetable: {TRIGGER}}}", START)
    assert read(files | {"requirements.txt": "apache-airflow==2.10.5"})["d"].stated["cron"] == "0 1 * * 3"
    assert "AssetOrTimeSchedule" in read(files | {"requirements.txt": "apache-airflow==3.1.8"})["d"].problem


def test_a_pin_gives_dag_factorys_version(read):
    files = one("schedule_interval: 0 3 * * *", START, call="HERE")
    assert read(files)["d"].stated["cron"] == "0 3 * * *"
    assert "since 1.0" in read(files | {"requirements.txt": "dag-factory==1.0.1"})["d"].problem


def test_another_loader_gives_dag_factorys_version(read):
    other = "import dagfactory\ndef load(): dagfactory.load_yaml_dags(globals(), config_dict={})"
    files = one("schedule_interval: 0 3 * * *", START, call="HERE", **{"dags/other.py": other})
    assert "since 1.0" in read(files)["d"].problem


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("files", "place", "words"),
    [
        (one("schedule: $CRON", START), "jobs.yml:1", "(jobs.yml:2) depends on the environment variable CRON"),
        (one("schedule: '@daily'", "start_date: last week"), "jobs.yml:1", "start_date: last week (jobs.yml:3)"),
        (one("schedule: '@daily'", "start_date: 2026-01-01", "timezone: Mars"), "jobs.yml:1", "not a time zone"),
        (one("schedule: {__type__: os.system, __args__: [ls]}", START), "jobs.yml:1", "cannot be resolved"),
        (one("schedule: 61 * * * *", START), "jobs.yml:1", "would reject"),
        (one(START, "schedule: * * * * *"), "jobs.yml:3", "not YAML"),
        (one("start_date: 2026-02-30"), "jobs.yml:2", "2026-02-30 is not a valid timestamp"),
        (one("doc: {{ ds }}"), "jobs.yml:2", "must be in quotes"),
        (one("doc: !!python/object/apply:os.system [ls]"), "jobs.yml:2", "is not known"),
        (one("doc: &a [*a]"), "jobs.yml:2", "inside what it names"),
        (one("doc: " + "[" * 100 + "]" * 100), "jobs.yml:2", "too deeply nested"),
        (project(f"{BOMB}d:\n  {TASKS}"), "jobs.yml:17", "too large"),
        (one("schedule: '@daily'", **{"dags/defaults.yml": "a: ["}), "jobs.yml:1", "defaults.yml:"),
        (project("", "config_filepath='/etc/other.yml'"), "load.py:4", "/etc/other.yml is not in the project"),
        (project("", "config_dict=fetch()") | {"dags/x": ""}, "load.py:4", "fetch"),
    ],
)
def test_what_cannot_be_known_is_unresolved_at_its_location(files, place, words, read):
    (spec,) = read(files).values()
    assert spec.place.endswith(place)
    assert words in spec.problem


def test_a_folders_other_yaml_makes_no_dag(read):
    others = {"dags/defaults.yml": f"schedule: '@daily'\n{START}", "dags/job.yml": "spec: {schedule: '@hourly'}"}
    assert list(read(one(**others))) == ["d"]


def test_a_dag_that_cannot_be_made_does_not_affect_the_others(read):
    own = "from airflow.sdk import BaseOperator\nclass Own(BaseOperator):\n    def __init__(self, table, **kw): pass"
    found = read(project(f"a: {{tasks: {{t: {{operator: kit.Own}}}}}}\nb: {{{TASKS}}}", **{"dags/kit.py": own}))
    assert {name: "TypeError" in each.problem for name, each in found.items()} == {"a": True, "b": False}


def test_a_file_that_is_named_gets_its_loaders_defaults(read):
    defaults = "defaults_config_dict={'schedule': '@weekly'}"
    files = project(f"d:\n  {TASKS}", defaults, **{"dags/other.yml": f"e:\n  {TASKS}"})
    assert {name: each.stated["cron"] for name, each in read(files, "dags/team/jobs.yml").items()} == {"d": "@weekly"}


def test_a_file_with_no_loader_is_read_as_it_stands(read):
    files = {"jobs.yml": f"d:\n  schedule: '@daily'\n  {TASKS}", "chart.yml": "spec:\n  schedule: {{ .cron }}"}
    assert read(files, "jobs.yml")["d"].place == "jobs.yml:1"
    assert read(files, "chart.yml") == {}


def test_a_typed_timedelta_is_refused_as_an_execution_delta(read):
    typed = LINKED.replace("2 weeks", "{__type__: datetime.timedelta, hours: 2}")
    sensors = read(project(typed, **{"dags/kit.py": KIT}))["d"].dag.sensors
    assert "a period is text" in next(each.problem for each in sensors if each.task == "by_weeks")
