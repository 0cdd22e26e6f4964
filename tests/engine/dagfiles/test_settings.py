"""Schedules and dates that depend on the release, on the clock or on a settings file."""

from pathlib import Path

import pytest

from dagwhen.engine.dagfiles.deployment import Deployment
from dagwhen.engine.dagfiles.reader import DagReader
from dagwhen.engine.releases import Release
from tests.engine.dagfiles.conftest import EITHER, crons


@pytest.mark.parametrize(
    "test",
    [
        "airflow.__version__.startswith('3')",
        "parse(version).major == 3",
        "Version(Version(version).base_version) >= Version('2.11')",
        "Version(version) != Version('2.10.5')",
        "tuple(map(int, version.split('.')[:2])) > (2, 10)",
    ],
)
@pytest.mark.parametrize(("release", "cron"), [("3.1.8", "@daily"), ("2.10", "@hourly"), (None, None)])
def test_a_test_of_the_release_is_settled_where_it_is_known(folder, test, release, cron):
    imports = "import airflow\nfrom airflow.version import version\nfrom packaging.version import Version, parse\n"
    text = f"d = DAG('d', schedule='@daily' if {test} else '@hourly', start_date=datetime(2024, 1, 1))"
    folder({"a.py": EITHER + imports + text})
    deployment = Deployment(release and Release.parse(release))
    assert crons(DagReader(Path("a.py")).read(Path("a.py"), deployment)) == {"d": cron}


@pytest.mark.parametrize(("release", "sign"), [("3.2.2", "airflow.datasets.Dataset"), ("3.1.8", ""), (None, "")])
def test_the_datasets_module_was_removed_in_3_2(folder, release, sign):
    folder({"a.py": f"{EITHER}from airflow.datasets import Dataset\nd = DAG('d', schedule=[Dataset('x')])"})
    (spec,) = DagReader(Path("a.py")).read(Path("a.py"), Deployment(release and Release.parse(release)))
    assert spec.dag.airflow_2_hint == sign


@pytest.mark.parametrize(
    ("date", "start"),
    [
        ("datetime(then.year, then.month, then.day)", "today 00:00 UTC -2d"),
        ("pendulum.datetime(then.year, then.month, then.day, 6, tz='Asia/Tokyo')", "today 00:00 Asia/Tokyo -1d18h"),
        ("pendulum.yesterday().replace(tzinfo=pendulum.timezone('Europe/Oslo'))", "today 00:00 Europe/Oslo -1d"),
        ("datetime(then.year, then.month, 1)", None),
        ("datetime(then.year, then.day, then.month)", None),
        ("datetime(then.year, then.month, datetime.now().day)", None),
        ("datetime(then.year, then.month, then.day + 1)", None),
        ("datetime(then.year, then.month, then.day, then.hour)", None),
    ],
)
def test_a_start_that_is_put_together_from_the_clock(read, date, start):
    (spec,) = read(f"then = datetime.now() - timedelta(2)\nd = DAG('d', schedule='@daily', start_date={date})")
    assert (spec.stated.get("start"), bool(spec.problems)) == (start, start is None)


@pytest.mark.parametrize(
    ("before", "schedule", "cron"),
    [
        ("", "c['job']['CRON']", "0 9 * * *"),
        ("", "c.get('job', 'cron')", "0 9 * * *"),
        ("", "f\"0 {c.getint('job', 'hour') + 1} * * *\"", "0 8 * * *"),
        ("", "c['job'].get('other', '@daily')", "@daily"),
        ("", "c.get('other', 'cron', fallback='@daily')", "@daily"),
        ("", "c['job']['filled']", None),
        ("", "c['job']['other']", None),
        ("c.set('job', 'cron', '@daily')", "c['job']['cron']", None),
        ("c['job']['cron'] = '@daily'", "c['job']['cron']", None),
        ("c.read('/etc/team.ini')", "c['job']['cron']", None),
        ("outside.tune(c['job'])", "c['job']['cron']", None),
    ],
)
def test_an_ini_file(folder, read, before, schedule, cron):
    folder({"dags/c.ini": "[DEFAULT]\nhour = 7\n[job]\ncron = 0 9 * * *\nfilled = 0 %(hour)s * * *"})
    opening = "import configparser\nc = configparser.ConfigParser()\nc.read(os.path.dirname(__file__) + '/c.ini')"
    assert crons(read(f"{opening}\n{before}\nd = DAG('d', schedule={schedule})")) == {"d": cron}


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("inspect.getmodule(Job).__name__.split('.')[-1]", "museum"),
        ("Job.__module__.rpartition('.')[-1]", "museum"),
        ("Job.__module__.split('.')[0]", "one@6"),
        ("Own.__module__.split('.')[-1]", "one@6"),
        ("(parts.pop(), parts[-1])[1]", "one@6"),
    ],
)
def test_a_dag_that_is_named_for_a_module(folder, read, written, name):
    folder({"dags/kit/museum.py": "class Job: ..."})
    head = "import inspect\nfrom kit.museum import Job\nclass Own: ...\nparts = Job.__module__.split('.')\n"
    assert crons(read(f"{head}d = DAG({written}, schedule='@daily')")) == {name: "@daily"}
