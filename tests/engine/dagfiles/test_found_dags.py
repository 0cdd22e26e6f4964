"""No DAG that Airflow finds vanishes, and settings that are read in less usual ways."""

import sys

import pytest

from tests.engine.dagfiles.conftest import crons
from tests.projects import dag, project

FACTORY = "from airflow import DAG\ndef make(name): return DAG(name, schedule='@daily')"


@pytest.mark.parametrize(
    ("files", "opened", "names"),
    [
        (
            {"dags/p/__init__.py": "from p import a", "dags/p/t.py": "", "dags/p/a.py": "import p.t\n" + dag("a")},
            "dags",
            "a",
        ),
        ({"dags/p/__init__.py": "from p import a", "dags/p/a.py": "import p\n" + dag("a")}, "dags/p/a.py", "a"),
        ({"dags/a.py": "import b\n" + dag("a"), "dags/b.py": "import a\n" + dag("b")}, "dags", "ab"),
        ({"dags/a.py": "import b\n" + dag("x"), "dags/b.py": "import a\n" + dag("x")}, "dags", "xx"),
        ({"dags/a.py": "import b  # airflow dag", "dags/b.py": dag("b")}, "dags/a.py", "b"),
        ({"dags/.team/a.py": dag("a"), "dags/tests/b.py": dag("b"), ".hidden/c.py": dag("c")}, ".", "ab"),
        ({"jobs/.team/a.py": dag("a"), "jobs/test/b.py": dag("b"), "jobs/test/test_c.py": dag("c")}, "jobs", "ab"),
        ({"app/dags/a.py": dag("a"), "tests/dags/b.py": dag("b")}, ".", "a"),
        ({"dags/f.py": FACTORY, "dags/a.py": "from f import make\nx = make('a')"}, "dags", ""),
        (
            {
                "dags/f.py": FACTORY,
                "dags/a.py": "from f import make\nx = make('a')",
                "airflow.cfg": "[core]\ndag_discovery_safe_mode = False",
            },
            "dags",
            "a",
        ),
        (
            {
                "repo/.git/HEAD": "",
                "repo/f.py": FACTORY,
                "repo/a.py": "from repo.f import make\ndag = make('a') # airflow",
            },
            "repo",
            "a",
        ),
    ],
)
def test_the_dags_that_are_found(folder, files, opened, names):
    folder(files)
    specs = project(opened).specs
    assert "".join(sorted(spec.name for spec in specs)) == names
    assert not any(spec.problems for spec in specs)


@pytest.mark.parametrize(
    "code",
    [
        "for name in c.sections(): globals()[name] = DAG(name, schedule=c[name]['cron'])",
        "for name, own in c.items():\n if 'cron' in own: globals()[name] = DAG(name, schedule=own.get('cron'))",
        "d = DAG('a', schedule=dict(c['a'])['cron'] if 'a' in c else 'x')",
        "d = DAG('a', schedule=dict(c.items('a'))['cron'] if c.has_option('a', 'CRON') else 'x')",
        "d = DAG('a', schedule=c.get('b', 'cron', fallback=f\"0 {c['a'].getint('hour')} * * *\"))",
        "c.read_string('[a]\\nhour = 9')\nd = DAG('a', schedule=f\"0 {c.getint('a', 'hour') - 1} * * *\")",
    ],
)
def test_an_ini_file(folder, read, code):
    folder({"dags/jobs.ini": "[DEFAULT]\nhour = 8\n[a]\nCron = 0 8 * * *"})
    head = "import configparser\nc = configparser.ConfigParser()\nc.read([os.path.dirname(__file__) + '/jobs.ini'])\n"
    assert crons(read(head + code)) == {"a": "0 8 * * *"}


def test_a_value_that_an_ini_file_interpolates_is_unknown(read):
    head = "import configparser\nc = configparser.ConfigParser()\nc.read_string('[a]\\nh = 8\\nc = 0 %(h)s * * *')\n"
    (spec,) = read(head + "d = DAG('d', schedule=c['a']['c'])")
    assert (bool(spec.problems), spec.is_rejected) == (True, False)


@pytest.mark.parametrize(
    ("start", "words", "is_rejected"),
    [("2026, 2, 30", "raises ValueError", True), ("2026, 2, 1, tz='Europe/Zurch'", "zone that is not known", False)],
)
def test_a_start_date_that_pendulum_refuses(read, start, words, is_rejected):
    (spec,) = read(f"import pendulum\nd = DAG('d', schedule='@daily', start_date=pendulum.datetime({start}))")
    assert (words in spec.problem, spec.is_rejected) == (True, is_rejected)


def test_a_zone_from_dateutil(read):
    (spec,) = read(
        "from dateutil import tz\n"
        "d = DAG('d', schedule='@daily', start_date=datetime(2026, 1, 1, tzinfo=tz.gettz('Asia/Tokyo')))"
    )
    assert (spec.stated["tz"], spec.stated["start"]) == ("Asia/Tokyo", "2026-01-01T00:00:00+09:00")


@pytest.mark.parametrize("task", ["t", "d.get_task('t')", "d.task_dict['t']", "d.tasks[0]"])
def test_a_tasks_dates_that_are_set_later_widen_the_dags(read, task):
    (spec,) = read(f"""
        with DAG('d', schedule='@daily', start_date=datetime(2026, 3, 1), end_date=datetime(2026, 4, 1)) as d:
            t = outside.AnyOperator(task_id='t')
        {task}.start_date, {task}.end_date = datetime(2026, 1, 1), datetime(2026, 5, 1)
    """)
    assert (spec.stated["start"][:10], spec.stated["end"][:10]) == ("2026-01-01", "2026-05-01")


def test_a_name_that_is_set_only_if_an_assumption_is_wrong_is_unknown(read):
    (spec,) = read("def make():\n if os.getenv('A', '') == 'x': s = '@daily'\n return DAG('d', schedule=s)\nd = make()")
    assert "s is not set unless os.getenv('A', '')" in spec.problem


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="This Python parses them.")
@pytest.mark.parametrize("line", ["type Cron = str", "def first[T](items: list[T]): ...", "class Box[T]: ..."])
def test_newer_syntax_gets_a_hint_and_is_no_import_error(read, line):
    (spec,) = read(line)
    assert "Python 3.12 or later" in spec.problem
    assert not spec.is_rejected


def test_dag_factorys_pin_is_found_beside_the_dags(folder):
    entry = "d:\n  schedule_interval: '@daily'\n  default_args: {start_date: 2026-01-01}\n  tasks: {}"
    loader = "import airflow; from dagfactory import load_yaml_dags; load_yaml_dags(globals())"
    folder({"dags/d.yml": entry, "dags/load.py": loader, "dev/Dockerfile": "RUN pip install dag-factory==1.0.0"})
    assert "since 1.0 the key is schedule" in project().specs[0].problem


def test_a_folder_of_settings_that_is_scanned(folder, read):
    folder({"dags/jobs/a.json": '{"cron": "@daily"}', "dags/jobs/old/b.json": "{}"})
    text = """
        import contextlib, json
        for entry in os.scandir(os.path.dirname(__file__) + '/jobs'):
            if entry.is_file():
                with contextlib.closing(open(entry.path)) as file:
                    globals()[entry.name] = DAG(entry.name[:1], schedule=json.load(file)['cron'])
    """
    assert crons(read(text)) == {"a": "@daily"}
