"""The body of a DAG with large helpers is searched and not followed, which must change no answer."""

import pytest

from dagwhen.engine.dagfiles.airflow_api import skipping
from tests.engine.dagfiles.conftest import crons
from tests.support import sources_in

HEAD = "from airflow.sdk import DAG\nimport kit\n"


@pytest.fixture(autouse=True)
def every_helper_is_large(monkeypatch):
    monkeypatch.setattr(skipping, "LARGE_HELPERS", 0)


@pytest.fixture
def searched(folder):
    def read(kit, body, after=""):
        text = f"{HEAD}with DAG('a', schedule='@daily'):\n    {body}\n{after}"
        return sources_in(folder({"kit.py": kit, "one.py": text}))

    return read


@pytest.mark.parametrize(
    ("body", "used"),
    [
        ("import logging.config", "logging"),
        ("from json import loads as read", "read"),
        ("from math import *", "pi"),
        ("match [1, 2]:\n     case [first, *others]: ...", "first, others"),
    ],
)
def test_the_names_that_it_sets_are_there_afterwards(searched, body, used):
    assert crons(searched("", body, f"print({used})")) == {"a": "@daily"}


@pytest.mark.parametrize("made", ["collections.namedtuple('Job', 'name')", "types.SimpleNamespace(name=1)"])
def test_it_may_name_a_class_that_no_class_statement_made(searched, made):
    assert crons(searched(f"import collections, types\nJob = {made}", "print(kit.Job)")) == {"a": "@daily"}


@pytest.mark.parametrize("name", ["'data_interval_start'", "kit.NAME", "kit.NAMES[0]"])
def test_a_template_that_is_put_together_counts(searched, name):
    kit = (
        "from airflow.operators.bash import BashOperator\nNAME = 'data_interval_start'\nNAMES = [NAME]\n"
        "def show(name): BashOperator(task_id='t', bash_command='echo {{ %s }}' % name)"
    )
    (spec,) = searched(kit, f"kit.show({name})")
    assert list(spec.dag.uses) == ["data_interval_start"]


@pytest.mark.parametrize(
    ("helper", "sensors"),
    [("C['s'] = '@hourly'", 0), ("C['s'] = '@hourly'; Wait(task_id='w', external_dag_id='x')", 1)],
)
def test_it_hides_no_change_and_no_sensor(searched, helper, sensors):
    kit = "from airflow.sdk import task_group\nfrom airflow.sensors.external_task import ExternalTaskSensor as Wait\n"
    kit += f"C = {{'s': '@daily'}}\n@task_group\ndef fill():\n    {helper}"
    specs = searched(kit, "kit.fill()", "b = DAG('b', schedule=kit.C['s'])")
    assert (crons(specs), len(specs[0].dag.sensors)) == ({"a": "@daily", "b": "@hourly"}, sensors)


@pytest.mark.parametrize(
    ("leaving", "names"),
    [
        ("return [made]", "a"),
        ("if name: return [made]", "a"),
        ("yield made", "a b"),
        ("break", "a"),
        ("for _ in 'x': break", "a b"),
    ],
)
def test_it_may_be_left_early(folder, leaving, names):
    text = f"""{HEAD}
def make():
    for name in 'ab':
        with DAG(name, schedule='@daily') as made:
            print(kit)
            {leaving}
    return []
for each in make():
    each.schedule_interval
"""
    assert crons(sources_in(folder({"kit.py": "", "one.py": text}))) == dict.fromkeys(names.split(), "@daily")
