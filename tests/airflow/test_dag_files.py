"""The DAG file reader, compared with what real Airflow makes of the same files."""

import sys
from pathlib import Path
from textwrap import dedent

import airflow
import pytest
import time_machine
from airflow.dag_processing.importers.python_importer import PythonDagImporter
from airflow.serialization.serialized_objects import DagSerialization
from airflow.utils.types import DagRunType

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.settings.kinds.simple import EventDrivenKind, ManualKind
from dagwhen.engine.times.instants import from_datetime
from dagwhen.engine.timetables.run_info import Restriction
from tests.airflow.oracle import airflow_runs, dagwhen_runs, moment
from tests.support import CLOCK, sources_in

# The examples use whatever Airflow has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore")

EXAMPLES = sorted({each for package in airflow.__path__ for each in Path(package).rglob("example_dags")})
HEAD = """\
import copy, datetime as dt, os, zoneinfo
from datetime import datetime, timedelta

import pendulum
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, dag
from airflow.timetables import events, interval, trigger
from dateutil.relativedelta import relativedelta

START = pendulum.datetime(2026, 3, 5, tz="America/New_York")
"""


def loaded_by_airflow(file):
    return {each.dag_id: each for each in PythonDagImporter().import_file(file, bundle_path=file.parent).dags}


def as_stored(dag):
    """The scheduler never sees the DAG that the file made, only this."""
    dag.timetable.validate()
    return DagSerialization.from_dict(DagSerialization.to_dict(dag))


def assert_same(spec, dag):
    stored, prediction = as_stored(dag), Prediction.of(spec, CLOCK)
    earliest, latest, catchup = stored._time_restriction
    restriction = Restriction(earliest and from_datetime(earliest), latest and from_datetime(latest), catchup)
    if not prediction.settings.kind.is_time_based:
        assert not stored.timetable.periodic or isinstance(prediction.settings.kind, EventDrivenKind), spec
        assert (type(stored.timetable).__name__ == "NullTimetable") == (
            isinstance(prediction.settings.kind, ManualKind)
        ), spec
        return
    assert prediction.settings.restriction == restriction, spec
    assert dagwhen_runs(prediction.timeline, 12) == airflow_runs(stored.timetable, restriction, CLOCK, 12), spec
    manual = stored.timetable.infer_manual_data_interval(run_after=moment(CLOCK))
    assert prediction.timetable.infer_manual_data_interval(CLOCK) == tuple(map(from_datetime, manual)), spec
    if prediction.settings.kind.crons:
        timetable = getattr(stored.timetable, "_timetables", [getattr(stored.timetable, "timetable", stored.timetable)])
        assert prediction.zone.name == timetable[0]._timezone.name, spec


@pytest.mark.slow
def test_airflows_own_examples_are_right_or_unresolved():
    loaded = resolved = 0
    for examples in EXAMPLES:
        specs = sources_in(examples)
        for file in sorted(examples.rglob("*.py")):
            with time_machine.travel(moment(CLOCK), tick=False):
                real = loaded_by_airflow(file)
            read = {spec.name: spec for spec in specs if spec.file == file}
            assert set(real) <= set(read), file
            right = {name: spec for name, spec in read.items() if not spec.problems}
            # A file that needs a provider which is not installed gives nothing to compare with.
            assert set(right) <= set(real) or not real, file
            for name in set(right) & set(real):
                assert_same(right[name], real[name])
            loaded, resolved = loaded + len(real), resolved + len(set(right) & set(real))
    assert loaded >= 100
    assert resolved >= 0.95 * loaded


def with_arguments(arguments, before=""):
    return f"{dedent(before)}\nwith DAG('d', {arguments}):\n    EmptyOperator(task_id='t')\n"


def scheduled(schedule, before=""):
    return with_arguments(f"schedule={schedule}, start_date=START, catchup=True", before)


def starting(start, before=""):
    return with_arguments(f"schedule='30 2 * * *', start_date={start}, catchup=True", before)


def with_defaults(defaults, before=""):
    return with_arguments(f"schedule='30 2 * * *', default_args={defaults}, catchup=True", before)


FILES = {
    "no schedule": with_arguments("start_date=START"),
    "none": scheduled("None"),
    "dateutil zone": starting("datetime(2026, 1, 5, tzinfo=tz.gettz('Europe/Paris'))", "from dateutil import tz"),
    "task's dates set later": with_arguments(
        "schedule='@daily', start_date=START, end_date=START.add(days=2), catchup=True"
    )
    + "    t = EmptyOperator(task_id='u')\n    t.start_date = START.subtract(days=9)",
    "once": scheduled("'@once'"),
    "preset": scheduled("'@quarterly'"),
    "catchup left out": with_arguments("schedule='@hourly', start_date=START"),
    "no start date": with_arguments("schedule='@hourly'"),
    "timedelta": scheduled("timedelta(hours=2 * 3, minutes=90 / 3)"),
    "relativedelta": scheduled("relativedelta(months=1, weeks=1)"),
    "pendulum duration": scheduled("pendulum.duration(days=2)"),
    "assets": with_arguments("schedule=[Asset('a'), Asset('b')]"),
    "asset expression": with_arguments("schedule=Asset('a') | Asset('b')"),
    "continuous": with_arguments("schedule='@continuous', max_active_runs=1"),
    "cron trigger": scheduled(
        "trigger.CronTriggerTimetable('0 1 * * *', timezone='Asia/Tokyo', interval=timedelta(1))"
    ),
    "run immediately": with_arguments(
        "schedule=trigger.CronTriggerTimetable('0 1 * * *', timezone='UTC', run_immediately=True)"
    ),
    "several crons": scheduled("trigger.MultipleCronTriggerTimetable('0 1 * * *', '0 9 * * 1', timezone='UTC')"),
    "cron interval": scheduled("interval.CronDataIntervalTimetable('@daily', pendulum.timezone('Europe/Oslo'))"),
    "delta interval": scheduled("interval.DeltaDataIntervalTimetable(timedelta(hours=5))"),
    "delta trigger": scheduled("trigger.DeltaTriggerTimetable(timedelta(hours=5), interval=timedelta(hours=1))"),
    "events": scheduled("events.EventsTimetable([START.add(days=n) for n in (9, 1, 4)], restrict_to_events=True)"),
    "sdk class": scheduled("Cron('0 4 * * *', 'Europe/Oslo')", "from airflow.sdk import CronTriggerTimetable as Cron"),
    "assets or time": scheduled(
        "AssetOrTimeSchedule(timetable=CronTriggerTimetable('0 4 * * *', timezone='UTC'), assets=[Asset('a')])",
        "from airflow.sdk import AssetOrTimeSchedule, CronTriggerTimetable",
    ),
    "f-string": scheduled("f'{MINUTE:02} {HOUR + 1} * * *'", "MINUTE, HOUR = 5, 3"),
    "format and join": scheduled("'{} %d * * *'.format(','.join(str(n) for n in range(0, 60, 20))) % 4"),
    "class constant": scheduled("When.NIGHT", "class When:\n    NIGHT = '0 3 * * *'"),
    "enum": scheduled("When.NIGHT.value", "import enum\nclass When(enum.Enum):\n    NIGHT = '0 3 * * *'"),
    "unset variable": scheduled("os.getenv('DAGWHEN_UNSET', '0 7 * * *')"),
    "unset variable or": scheduled("os.environ.get('DAGWHEN_UNSET') or '0 7 * * *'"),
    "rebound name": scheduled("WHEN", "WHEN = '@daily'\nif 1 < 2:\n    WHEN = '@weekly'"),
    "naive": starting("datetime(2026, 3, 5, 4)"),
    "pendulum's datetime": starting("datetime(2026, 3, 5, tz='Asia/Tokyo')", "from pendulum import datetime"),
    "star import wins": starting("datetime(2026, 3, 5, tz='Asia/Tokyo')", "from pendulum import *"),
    "zoneinfo": starting("datetime(2026, 3, 5, tzinfo=zoneinfo.ZoneInfo('America/Chicago'))"),
    "fixed offset": starting("datetime(2026, 3, 5, tzinfo=dt.timezone(timedelta(hours=5, minutes=30)))"),
    "skipped time": starting("datetime(2026, 3, 8, 2, 30, tzinfo=zoneinfo.ZoneInfo('America/Chicago'))"),
    "repeated time": starting("pendulum.datetime(2026, 11, 1, 1, 30, tz='America/Chicago')"),
    "parsed": starting("pendulum.parse('2026-03-05T04:00', tz='Europe/Oslo')"),
    "strptime": starting("datetime.strptime('05.03.2026', '%d.%m.%Y') - timedelta(days=3)"),
    "airflow's datetime": starting("timezone.datetime(2026, 3, 5)", "from airflow.sdk import timezone"),
    "airflow's parse": starting("timezone.parse('2026-03-05 04:00')", "from airflow.sdk import timezone"),
    "end date": starting("START, end_date=datetime(2026, 3, 9)"),
    "string dates": with_defaults("{'start_date': '2026-03-05', 'end_date': '2026-03-09 02:30'}"),
    "string with offset": with_defaults("{'start_date': '2026-03-05T00:00:00+09:00'}"),
    "string end in the start's zone": with_defaults("dict(start_date=START, end_date='2026-03-09 03:00')"),
    "both starts": starting("START, default_args={'start_date': datetime(2020, 1, 1)}"),
    "both ends": starting("START, end_date=START.add(days=6), default_args={'end_date': START.add(days=2)}"),
    "settings that default_args cannot hold": with_arguments(
        "default_args={'start_date': START, 'catchup': True, 'schedule': '@daily'}, schedule='@weekly'"
    ),
    "keywords spread": with_arguments("**SHARED, catchup=True", "SHARED = dict(schedule='@daily', start_date=START)"),
    "changed by another name": with_defaults(
        "A", "A = {'start_date': START}\nB = A\nB |= {'start_date': '2026-01-01'}"
    ),
    "deep copy": with_defaults(
        "A['args']", "A = {'args': {'start_date': START}}\ncopy.deepcopy(A)['args']['start_date'] = '2026-01-01'"
    ),
    "changed by a function": with_defaults("A", "A = {}\ndef fill(a):\n    a.setdefault('start_date', START)\nfill(A)"),
    "changed too late": with_defaults("A", "A = {'start_date': START}") + "A['start_date'] = '2020-01-01'",
    "catchup set later": "d = DAG('d', schedule='@daily', start_date=START)\nd.catchup = True",
    "other import name": "import airflow.sdk as af\nd = af.DAG(dag_id='d', schedule='@daily')",
    "old import path": "from airflow.models.dag import DAG as Flow\nd = Flow('d', schedule='@daily')",
    "decorator": "@dag(schedule='@daily', start_date=START, catchup=True)\ndef d(): ...\nd()",
    "bare decorator": "@dag\ndef d(): ...\nd()",
    "decorator with an id": "@dag('named', schedule='@daily')\ndef d(): ...\nd()",
    "decorator called": "def d(): ...\ndag(dag_id='named', schedule='@daily')(d)()",
    "decorator of one's own": """
        def nightly(**more):
            return dag(schedule='0 1 * * *', start_date=START, **more)
        @nightly(catchup=True)
        def d(): ...
        d()
    """,
    "asset": "from airflow.sdk import asset\n@asset(schedule='@daily')\ndef prices(): ...",
    "factory in a loop": """
        def make(name, hour, args=None):
            if args is None:
                args = {'start_date': START}
            return DAG(f'load_{name}', schedule=f'0 {hour} * * *', default_args=args, catchup=True)
        for hour, name in enumerate(['a', 'skipped', 'b'], 1):
            if name == 'skipped':
                continue
            globals()[name] = make(name, hour, {'start_date': '2026-01-01', 'on_failure_callback': print})
    """,
    "comprehension": "globals().update({n: DAG(n, schedule=s) for n, s in zip(['a', 'b'], ['@daily', '@weekly'])})",
    "dates on tasks": """
        with DAG('d', schedule='@daily'):
            EmptyOperator(task_id='a', start_date=START.add(days=2), end_date=START.add(days=7))
            EmptyOperator(task_id='b', start_date=START, end_date=START.add(days=4))
        with DAG('e', schedule='@daily', start_date=START, catchup=True, default_args={'end_date': START.add(days=2)}):
            EmptyOperator(task_id='a', start_date=START.subtract(days=9))
            EmptyOperator(task_id='b', end_date=None)
    """,
    "subclass": """
        class Nightly(DAG):
            def __init__(self, name, **more):
                super().__init__(name, start_date=START, **{'schedule': '0 1 * * *', **more})
        d = Nightly('d', catchup=True)
    """,
    "made again": "d = DAG('d', schedule='@daily')\nd = DAG('d', schedule='@weekly')",
    "raise that is caught": "try:\n    raise KeyError\nexcept KeyError:\n    pass\nd = DAG('d', schedule='@daily')",
}

NOT_LOADED = {
    "never bound": "DAG('d', schedule='@daily')",
    "only in a list": "dags = [DAG('d', schedule='@daily')]",
    "name reused": "d = DAG('d', schedule='@daily')\nd = None",
    "local name": "def make():\n    d = DAG('d', schedule='@daily')\nmake()",
    "not registered": "with DAG('d', schedule='@daily', auto_register=False): ...",
    "decorator never called": "@dag(schedule='@daily')\ndef d(): ...",
    "factory never called": "def make():\n    with DAG('d', schedule='@daily'): ...",
    "script only": "def make():\n    with DAG('d', schedule='@daily'): ...\nif __name__ == '__main__':\n    make()",
    "file raises": "d = DAG('d', schedule='@daily')\nraise RuntimeError",
}

REJECTED = {
    "cron": scheduled("'0 25 * * *'"),
    "quoted cron": scheduled("'\"0 5 * * *\"'"),
    "word": scheduled("'None'"),
    "list of crons": scheduled("['@daily', '@weekly']"),
    "number": scheduled("3600"),
    "empty period": scheduled("timedelta()"),
    "zone's case": scheduled("trigger.CronTriggerTimetable('@daily', timezone='europe/oslo')"),
    "zoneinfo in a timetable": scheduled("trigger.CronTriggerTimetable('@daily', timezone=zoneinfo.ZoneInfo('UTC'))"),
    "no zone": scheduled("trigger.CronTriggerTimetable('@daily')"),
    "date": starting("dt.date(2026, 3, 5)"),
    "string start": starting("'2026-03-05'"),
    "catchup with no start": with_arguments("schedule='@daily', catchup=True"),
    "no such day": starting("datetime(2026, 2, 30)"),
    "id": "d = DAG('two words', schedule='@daily')",
}


@pytest.fixture
def dag_file(folder):
    return lambda text: folder({"dags/one.py": HEAD + dedent(text)}) / "dags/one.py"


@pytest.mark.parametrize("form", FILES)
@pytest.mark.slow
def test_a_form_is_read_as_airflow_reads_it(form, dag_file):
    file = dag_file(FILES[form])
    real, specs = loaded_by_airflow(file), sources_in(file)
    assert real
    assert sorted(spec.name for spec in specs) == sorted(real)
    for spec in specs:
        assert_same(spec, real[spec.name])


def test_imported_constants_and_factories_are_read_as_airflow_reads_them(folder, dag_file, monkeypatch):
    factory = "def make(name, **more):\n    return DAG(name, schedule=WHEN, start_date=START, **more)"
    root = folder(
        {
            "dags/desk_kit/__init__.py": "from .times import *",
            "dags/desk_kit/times.py": "__all__ = ['WHEN']\nWHEN = '0 5 * * *'\nSTART = None",
            "dags/desk_kit/making.py": f"{HEAD}from . import WHEN\n{factory}",
        }
    )
    file = dag_file(
        "import desk_kit.making\nfrom desk_kit.times import *\nmade = desk_kit.making.make('made', catchup=True)"
        + scheduled("WHEN")
    )
    monkeypatch.syspath_prepend(root / "dags")
    real = loaded_by_airflow(file)
    for name in [name for name in sys.modules if name.startswith("desk_kit")]:
        del sys.modules[name]
    specs = sources_in(root / "dags")
    assert {spec.name for spec in specs} == set(real) == {"d", "made"}
    for spec in specs:
        assert_same(spec, real[spec.name])


def test_dagwhens_own_class_is_read_as_it_runs(dag_file):
    imports = "from dagwhen.engine.plugin import TradingCloseTimetable"
    file = dag_file(scheduled("TradingCloseTimetable(holidays=[dt.date(2026, 3, 10)], close='17:30')", imports))
    (spec,) = sources_in(file)
    prediction = Prediction.of(spec, CLOCK)
    expected = airflow_runs(loaded_by_airflow(file)["d"].timetable, prediction.settings.restriction, CLOCK, 8)
    assert dagwhen_runs(prediction.timeline, 8) == expected


@pytest.mark.parametrize("offset", [-2, 0, 1])
@pytest.mark.parametrize("catchup", [True, False])
def test_partitioned_runs_are_airflows(dag_file, offset, catchup):
    timetable = f"trigger.CronPartitionTimetable('30 2 * * *', timezone='America/New_York', run_offset={offset})"
    file = dag_file(with_arguments(f"schedule={timetable}, start_date=START, catchup={catchup}"))
    stored, info = as_stored(loaded_by_airflow(file)["d"]), None
    prediction = Prediction.of(sources_in(file)[0], CLOCK)
    for run in prediction.timeline.runs(1, 9):
        with time_machine.travel(moment(CLOCK), tick=False):
            info = stored.timetable.next_dagrun_info_v2(last_dagrun_info=info, restriction=stored._time_restriction)
        key = prediction.settings.kind.partition_key(run.run_after)
        assert (run.run_after, key, None) == (from_datetime(info.run_after), info.partition_key, info.data_interval)
        run_id = stored.timetable.generate_run_id(
            run_type=DagRunType.SCHEDULED, run_after=info.run_after, data_interval=None, partition_key=key
        )
        assert run_id.rpartition("__")[0] == prediction.run_id(run)
    assert info


@pytest.mark.parametrize(
    ("schedule", "allowed"), [("'@daily'", "manual"), ("None", "scheduled"), ("[Asset('a')]", "manual")]
)
def test_run_types_that_leave_out_the_schedules_own_are_rejected(dag_file, schedule, allowed):
    file = dag_file(with_arguments(f"schedule={schedule}, allowed_run_types=['{allowed}']"))
    assert not loaded_by_airflow(file)
    assert sources_in(file)[0].is_rejected


@pytest.mark.parametrize("form", NOT_LOADED)
def test_a_dag_that_airflow_never_finds_is_not_resolved(form, dag_file):
    file = dag_file(NOT_LOADED[form])
    assert not loaded_by_airflow(file)
    assert [bool(spec.problems) for spec in sources_in(file)] == [True]


@pytest.mark.parametrize("form", REJECTED)
def test_what_is_reported_as_rejected_is_rejected(form, dag_file):
    file = dag_file(REJECTED[form])
    (spec,) = sources_in(file)
    assert "Airflow would reject" in spec.problem
    assert spec.is_rejected
    for dag in loaded_by_airflow(file).values():
        with pytest.raises(Exception):  # noqa: B017, PT011 - Each has an error of its own.
            as_stored(dag)
