"""Sensors, triggers and assets, as a DAG's file has them."""

import datetime as dt
from pathlib import Path

import pytest

from dagwhen.engine.errors import Unresolved
from dagwhen.engine.settings.dag_facts import SensorRun
from dagwhen.engine.times.formatting import iso
from dagwhen.engine.times.instants import DAY, HOUR, SECOND, from_datetime
from tests.engine.dagfiles.conftest import AIRFLOW_3
from tests.support import sources_in

HEAD = AIRFLOW_3 + (
    "from airflow.sensors.external_task import ExternalTaskSensor as Wait; from functools import partial; "
    "from airflow.sdk import Asset, TaskGroup, task, task_group; from dateutil.relativedelta import relativedelta\n"
)
MONDAY = from_datetime(dt.datetime(2026, 3, 30, 4, tzinfo=dt.UTC))
RUN = SensorRun(MONDAY, MONDAY, MONDAY + DAY, MONDAY + DAY)


@pytest.fixture
def sensor(read):
    def the_only_one(arguments, before="pass", maker="Wait"):
        text = f"{before}\nwith DAG('d'):\n    {maker}(task_id='w', external_dag_id='up', {arguments})"
        (found,) = read(text, HEAD)[0].dag.sensors
        return found

    return the_only_one


@pytest.mark.parametrize(
    "module",
    ["operators.sensors", "sensors.external_task_sensor", "sensors", "providers.standard.sensors.external_task"],
)
def test_a_sensor_is_found_under_each_import_path(sensor, module):
    before = f"from airflow.{module} import ExternalTaskSensor as Old"
    found = sensor("execution_delta=timedelta(hours=2), timeout=60, external_task_ids=['a', 'b']", before, "Old")
    assert (found.upstream, found.upstream_task, found.deltas, found.timeout) == (
        "up",
        "a, b",
        (2 * HOUR,),
        60 * SECOND,
    )


def test_ids_locations_and_default_args(read):
    (spec,) = read(
        """
        def wait(name, **more):
            return Wait(task_id=name, external_dag_id='up', **more)
        class Own(Wait):
            def __init__(self, execution_delta=None, **more):
                super().__init__(execution_delta=execution_delta * 2, **more)
        @task_group(default_args={'execution_delta': timedelta(hours=2)})
        def inputs():
            wait('grouped')
        @dag(default_args={'execution_delta': timedelta(hours=1)})
        def d():
            Own(task_id='own', external_dag_id='up')
            with TaskGroup('outer'), TaskGroup('bare', prefix_group_id=False):
                wait('bare')
            with TaskGroup('other'):
                inputs.override(group_id='in')(); inputs.override(group_id='in')()
        made = d()
        wait('late', dag=made, execution_delta=None)
        made.add_task(wait('added'))
        """,
        HEAD,
    )
    found = {each.task: (each.location.line, each.deltas[0] // HOUR) for each in spec.dag.sensors}
    assert found.pop("other.in__1.grouped") == (10, 2)
    assert found == {"own": (13, 2), "bare": (15, 1), "other.in.grouped": (10, 2), "late": (19, 0), "added": (20, 0)}


@pytest.mark.parametrize(
    ("function", "hours"),
    [
        ("lambda date: date", [0]),
        ("lambda date: date.subtract(days=1).add(hours=1)", [23]),
        ("lambda date, h=3, **context: timedelta(hours=h) + date", [-3]),
        ("lambda date: [date - relativedelta(hours=h) for h in range(3)]", [0, 1, 2]),
        ("partial(lambda date, by: date - pendulum.duration(hours=by), by=5)", [5]),
        ("lambda date, context: context['logical_date'] - timedelta(1)", [24]),
    ],
)
def test_a_function_that_is_a_fixed_shift_becomes_deltas(sensor, function, hours):
    found = sensor(f"execution_date_fn={function}")
    assert (found.problem, found.dates, found.by_function) == ("", None, True)
    assert found.deltas == tuple(each * HOUR for each in hours)


@pytest.mark.parametrize(
    ("arguments", "asked"),
    [
        ("execution_date_fn=lambda date: date.replace(hour=1)", "2026-03-30T01"),
        ("execution_date_fn=lambda date: date.in_timezone('Europe/Zurich').start_of('day')", "2026-03-29T22"),
        ("execution_date_fn=lambda date: date.in_tz('Europe/Zurich').subtract(days=2)", "2026-03-28T05"),
        ("execution_date_fn=lambda date: date - timedelta(3 if date.weekday() == 0 else 1)", "2026-03-27T04"),
        ("execution_date_fn=lambda date, data_interval_end: data_interval_end", "2026-03-31T04"),
        ("execution_date_fn=lambda date, **c: c['dag_run'].data_interval_end.at(2)", "2026-03-31T02"),
        ("execution_date_fn=lambda d: datetime(d.year, d.month, 1, tzinfo=timezone.utc)", "2026-03-01T00"),
        ("execution_date_fn=last_working_day", "2026-03-27T04"),
        ("execution_delta=relativedelta(months=1)", "2026-02-28T04"),
    ],
)
def test_any_other_function_is_evaluated_for_each_run(sensor, arguments, asked):
    before = (
        "def last_working_day(d):\n  d -= timedelta(1)\n  while d.isoweekday() > 5:\n    d -= timedelta(1)\n  return d"
    )
    assert [iso(each)[:13] for each in sensor(arguments, before).dates(RUN)] == [asked]


def test_a_function_sees_its_files_changes_to_a_module_and_its_own_changes_are_undone(folder):
    text = HEAD + "import kit\nkit.C['h'] = {0}\nwith DAG('d{0}'):\n"
    text += "  Wait(task_id='w', external_dag_id='u', execution_date_fn=kit.f)"
    kit = "C = {'h': 0}\ndef f(date):\n    C['h'] += 1\n    return date.replace(hour=C['h'])"
    folder({"a.py": text.format(3), "b.py": text.format(7), "kit.py": kit})
    sensors = [spec.dag.sensors[0] for spec in sources_in(Path())] * 2
    assert [iso(each.dates(RUN)[0])[11:13] for each in sensors] == ["04", "08", "04", "08"]


def test_a_function_that_fails_for_one_run_says_so_for_that_run(sensor):
    found = sensor("execution_date_fn=lambda date: date - timedelta({2: 1, 3: 2}[date.weekday()])")
    with pytest.raises(Unresolved, match="KeyError"):
        found.dates(RUN)


@pytest.mark.parametrize(
    ("before", "maker", "arguments", "why"),
    [
        ("", "Wait", "execution_date_fn=outside.latest", "outside.latest"),
        ("", "Wait", "execution_date_fn=lambda date: outside.latest(date)", "outside.latest(date)"),
        ("", "Wait", "execution_date_fn=lambda date: pendulum.now()", "reads the clock"),
        ("", "Wait", "execution_date_fn=lambda date, ti: ti.start_date", "only a real run"),
        ("", "Wait", "execution_date_fn=lambda date: date, execution_delta=timedelta(1)", "would reject"),
        ("", "Wait", "execution_delta=outside.LAG", "outside.LAG"),
        ("", "Wait", "execution_delta=60", "timedelta"),
        ("", "Wait", "**outside.MORE", "outside.MORE"),
        ("", "os.getenv('LIVE', '') and Wait", "", "may not be made"),
        ("", "outside.TeamSensor", "", "may not wait as"),
        ("class Own(Wait):\n  def poke(self, c):\n    return c['skip'] or super().poke(c)", "Own", "", "own poke"),
        ("class Own(Wait):\n  def pre_execute(self, c):\n    self.execution_delta = c['x']", "Own", "", "pre_execute"),
    ],
)
def test_what_cannot_be_worked_out_says_why(sensor, before, maker, arguments, why):
    found = sensor(arguments, before or "pass", maker)
    assert found.upstream == "up"
    assert why in found.problem


def test_a_subclass_that_ends_by_calling_its_base_class_is_predicted(sensor):
    own = "class Own(Wait):\n  def poke(self, c):\n    self.log.info('x')\n    return super().poke(c)"
    assert not sensor("", own, "Own").problem


def test_triggers_and_assets(read):
    up, down = read(
        """
        from airflow.operators.trigger_dagrun import TriggerDagRunOperator as Start
        from airflow.sdk import AssetOrTimeSchedule, CronTriggerTimetable
        A, B = Asset('a'), Asset(uri='s3://b')
        with DAG('up'):
            Start(task_id='go', trigger_dag_id='down')
            Start(task_id='any', trigger_dag_id='{{ params.x }}')
            @task(outlets=[A])
            def load(): ...
            load()
        daily = CronTriggerTimetable('@daily', timezone='UTC')
        d = DAG('down', schedule=AssetOrTimeSchedule(timetable=daily, assets=A | B))
        """,
        HEAD,
    )
    assert [(each.task, each.target) for each in up.dag.triggers] == [("go", "down"), ("any", None)]
    assert [(each.task, each.asset) for each in up.dag.outlets] == [("load", "a")]
    assert (down.dag.assets, down.dag.assets_code) == (("a", "s3://b"), "A | B")
