"""Generated templates, rendered by dagwhen and by a release of Airflow, for each type of run."""

import json
import random
from pathlib import Path

from dagwhen.engine.queries.manual_trigger import ManualTrigger, TriggerVia, manual_run
from dagwhen.engine.queries.render import manual_values, runs_to_render
from dagwhen.engine.rules.templates import TaskFails
from dagwhen.engine.settings.date_values import DATE_VALUES, context_names
from dagwhen.engine.templates.context import DagRunType
from dagwhen.engine.templates.output import PieceKind
from dagwhen.engine.templates.rendering import render
from dagwhen.engine.times.formatting import iso
from tests.projects import project
from tests.support import at

HEAD = """\
from datetime import datetime, timedelta
import pendulum
from airflow import DAG
from airflow.models.param import Param
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator
from airflow.sensors.external_task import ExternalTaskSensor
from airflow.timetables.interval import CronDataIntervalTimetable, DeltaDataIntervalTimetable
from airflow.timetables.trigger import CronTriggerTimetable
{imports}
def quarter(date, shift=0):
    return f"{{date.year + shift}}-Q{{(date.month + 2) // 3}}"
def needs_a_run(dag_run):
    end = dag_run.data_interval_end
    return ds_format(ds_add(end.strftime("%F"), -7), "%Y-%m-%d", "%G-W%V") + str(end.timestamp())
class Query(BashOperator):
    template_fields = (*BashOperator.template_fields, "table")
    def __init__(self, table, note, **kwargs):
        super().__init__(bash_command="query", **kwargs)
        self.table, self.note = table, note
dag = DAG(
    "made", schedule={schedule}, start_date=pendulum.datetime(2025, 1, 1, tz="Asia/Tokyo"), catchup=False,
    params={{"table": "orders", "days": Param(3, type="integer"), "regions": ["eu", "us"]}},
    default_args={{"params": {{"owner": "data"}}}},
    user_defined_macros={{"quarter": quarter, "needs_a_run": needs_a_run, "zone": "Europe/Zurich", "ds": "hidden"}},
    user_defined_filters={{"quarter": quarter, "shout": lambda text: text.upper() + "!"}}, {more}
)
with dag:
    Query(task_id="own", table="t_{{{{ ds_nodash }}}}", note="{{{{ not_rendered }}}}", params={{"days": 1}})
    env = {{"A": "{{{{ params.days }}}}"}}
    BashOperator(task_id="file", bash_command="scripts/load.sh", env=env, params={{"days": 9}})
    BashOperator(task_id="command_for_a_file", bash_command="bash load.sh")
    PythonOperator(task_id="nested", python_callable=lambda a: 0, op_kwargs={{"a": [1, {{"k": "{{{{ ts }}}}"}}]}})
    PythonOperator(task_id="reserved", python_callable=lambda ds: 0, op_args=["x"])
    PythonOperator(task_id="removed", python_callable=lambda execution_date, **_: 0)
"""
FILES = {
    "scripts/load.sh": "{% import 'scripts/lib.j2' as l %}\n{{ l.flag('day', ds) }}\n{% include 'scripts/end.sh' %}\n",
    "scripts/lib.j2": "{% macro flag(name, value) -%}\n --{{ name }} {{ value }} {{ zone }}\n{%- endmacro %}",
    "scripts/end.sh": "--until {{ data_interval_end }}\r\n\r\n",
}
SCHEDULES = [
    ('CronDataIntervalTimetable("30 21 * * 1-5", "America/New_York")', ""),
    ('CronDataIntervalTimetable("0 0 1 * *", "Europe/Zurich")', 'jinja_environment_kwargs={"trim_blocks": True}'),
    ('CronTriggerTimetable("0 6 * * *", timezone="UTC", interval=timedelta(hours=5))', ""),
    ("DeltaDataIntervalTimetable(timedelta(hours=36))", 'jinja_environment_kwargs={"keep_trailing_newline": True}'),
    ("[Asset('orders')]", ""),
]
DATE_FUNCTIONS = [
    *("lambda date: date", "lambda logical_date: logical_date", "lambda execution_date: execution_date"),
    *("lambda ds: ds", "lambda context: context", "lambda date, logical_date: date", "lambda: 0"),
    *("lambda date, dag_run: dag_run.execution_date", "lambda date, dag_run: dag_run.run_after"),
    *("lambda date, **kw: kw['execution_date']", "lambda date, context: context['execution_date']"),
    *("lambda date, next_execution_date: date", "lambda date, data_interval_end: data_interval_end"),
]
DATES = [
    *("logical_date", "data_interval_start", "data_interval_end") * 3,
    *("execution_date", "next_execution_date", "prev_execution_date", "ti.execution_date"),
    *("dag_run.logical_date", "dag_run.data_interval_end", "dag_run.run_after", "dag_run.execution_date"),
    *("macros.datetime.strptime(ds, '%Y-%m-%d')", "macros.dateutil.parser.parse(ts)"),
]
MOVES = [
    *("{}", "{}", "{}.in_timezone('America/New_York')", "{}.in_tz(zone)", "{}.astimezone(dag.timezone)"),
    *("({} - macros.timedelta(hours=3))", "({} + macros.timedelta(days=params.days))", "{}.replace(day=1)"),
    *("({} + macros.dateutil.relativedelta.relativedelta(months=-1, day=31))", "{}.subtract(months=1)"),
    *("{}.start_of('week')", "{}.end_of('month')", "{}.add(days=1).at(0)"),
]
FORMATS = [
    *("{}", "{} | ds", "{} | ds_nodash", "{} | ts", "{} | ts_nodash", "{} | ts_nodash_with_tz", "{}.isoformat()"),
    *("{}.strftime('%Y/%j %H%z %Z')", "{}.format('YYYY-MM-DD HH:mm')", "{}.date()", "{}.year", "{}.int_timestamp"),
    *("{}.to_date_string()", "'at ' ~ {}", "{} | string", "quarter({})", "{} | quarter(1)", "{}.weekday() == 0"),
    *("'%02d' % {}.month", "'{{:%d.%m}}'.format({})", "{} | default('none')", "{} is defined", "{}.nothing"),
]
TEXTS = [
    *(name for name in DATE_VALUES if "success" not in name),
    *("macros.ds_add(ds, -7)", "macros.ds_add(logical_date, 1)", "macros.ds_format(ds, '%Y-%m-%d', '%b %d')"),
    *("macros.ds_ad(ds, 1)", "ds[:7]", "ds | ds", "ds.replace('-', '/')", "ds + 1", "ds | shout", "ds | unheard_of"),
    *("params.table", "params['days']", "params.owner", "params.tabel", "params.get('x', ds)", "params.regions | join"),
    *("params.regions | map('upper') | list", "dag.dag_id", "task.task_id", "ti.run_id", "dag_run.run_id", "zone"),
    *("dag_run.run_type", "dag_run.run_type == 'manual'", "dag_run.external_trigger", "test_mode", "partition_key"),
    *(
        "needs_a_run(dag_run)",
        "{'day': ds} | tojson",
        "macros.json.dumps([ds])",
        "ds_no_dash",
        "1 // 0",
        "ds.__class__",
    ),
    *(
        "(data_interval_end - data_interval_start).total_seconds()",
        "dag.schedule_interval",
        "next_ds or 'no next'",
        "'x' if false",
    ),
]
FRAMES = [
    *(
        "load {{{{ {0} }}}}",
        "load {{{{ {0} }}}}",
        "{{{{ {0} }}}}",
        "a {{{{- {0} -}}}} b\n",
        "{{# {0} #}} {{{{ {1} }}}}",
    ),
    "{{% set value = {0} %}}\n{{{{ value }}}} {{{{ {1} }}}}",
    "{{% if {0} %}}\nyes {{{{ {1} }}}}{{% elif 1 %}}maybe{{% else %}}no{{% endif %}}\nend",
    "{{% for r in params.regions if r != 'x' %}}{{{{ loop.index }}}} {{{{ r }}}} {{{{ {0} }}}}\n{{% endfor %}}",
    "{{% macro show(a, b=1) %}}<{{{{ a }}}}>{{% endmacro %}}{{{{ show({0}) | upper }}}}",
    "{{% set all = [] %}}{{% do all.append({0}) %}}{{% filter upper %}}x{{{{ all[0] }}}}{{% endfilter %}}",
    "{{% set kept %}}{{{{ {0} }}}}{{% endset %}}{{% raw %}}{{{{ ds }}}}{{% endraw %}}{{{{ kept | trim }}}}",
    "echo ${{#files[@]}} {{{{ {0} }}}}",
]


def random_template(rng):
    def expression():
        return rng.choice(FORMATS).format(rng.choice(MOVES).format(rng.choice(DATES)))

    return rng.choice(FRAMES).format(*(expression() if rng.random() < 0.7 else rng.choice(TEXTS) for _ in "12"))


def dag_file(release, schedule, more, templates):
    imports = "from airflow.sdk import Asset\nfrom airflow.sdk.execution_time.macros import ds_add, ds_format"
    if release < "3":
        imports = "from airflow.datasets import Dataset as Asset\nfrom airflow.macros import ds_add, ds_format"
    tasks = [f"BashOperator(task_id='t{number}', bash_command={text!r})" for number, text in enumerate(templates)]
    tasks += [
        f"ExternalTaskSensor(task_id='s{number}', external_dag_id='up', execution_date_fn={function})"
        for number, function in enumerate(DATE_FUNCTIONS if "Asset" not in schedule else ())
    ]
    return HEAD.format(imports=imports, schedule=schedule, more=more) + "".join(f"    {task}\n" for task in tasks)


def cases(release, folder, count, seed=0):
    """Each with a project of one DAG, a run, and the question for the probe."""
    rng = random.Random(seed)
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_bytes(text.encode())
    for number, (schedule, more) in enumerate(SCHEDULES):
        templates = [*(f"={{{{ {each} }}}}" for each in TEXTS), *(random_template(rng) for _ in range(count))]
        file = folder / f"made_{number}.py"
        file.write_text(dag_file(release, schedule, more, templates))
        loaded = project(file, airflow=release, now="2026-03-06T12:00Z")
        prediction = loaded.prediction(loaded.specs[0])
        runs = [*runs_to_render(prediction, at("2026-03-08T12:00Z"), 1)]
        for via in TriggerVia if number == 0 else ():
            trigger = ManualTrigger(at("2026-03-10T15:04:05.5Z"), via)
            runs.append(manual_values(prediction, manual_run(prediction, trigger)))
        yield from ((loaded, run, {"file": str(file), "run": _for_airflow(run)}) for run in runs)


def _for_airflow(run):
    start, end = run.window or (run.logical_date, run.logical_date)
    dates = {"logical_date": run.logical_date, "data_interval_start": start, "data_interval_end": end}
    fields = {name: each and iso(each) for name, each in (dates | {"run_after": run.run_after}).items()}
    run_id = run.run_id or f"{'manual' if run.run_type is DagRunType.MANUAL else 'dataset_triggered'}__1"
    return fields | {"run_id": run_id, "run_type": run.run_type.value, "partition_key": None}


def differences(loaded, run, answer):
    """Also yields None for each value that agrees. A value with a tag that stays as written is not compared."""
    prediction = loaded.prediction(loaded.specs[0])
    real, where = answer["tasks"], f"{prediction.spec.file.name}, {run.run_type.value}"
    names = context_names(prediction.settings.release, has_logical_date=run.logical_date is not None)
    if wrong := (names ^ set(answer["names"])) - {"asset_state_store"}:  # Only a task with assets has that one.
        yield f"{where}: the context differs in {sorted(wrong)}"
    rendered = render(prediction, run)
    failing = {each.value.task for each in rendered if each.error}
    for each in rendered:
        theirs = real[each.value.task]
        if each.error:
            agrees = isinstance(theirs, str) and each.error.message.startswith(theirs.replace("Assertion", "Runtime"))
        elif each.value.task in failing or any(piece.kind is PieceKind.RUN_TIME for piece in each.pieces):
            continue
        else:
            agrees = not isinstance(theirs, str) and theirs.get(each.value.field) == each.text
        yield None if agrees else f"{where}: {each.value.text!r} gives {each.error or each.text!r}, not {theirs!r}"
    if run.run_type is not DagRunType.MANUAL:
        reported = {note.task for note in TaskFails.check_tasks(loaded, prediction.spec)}
        yield from (f"{where}: {task} does not fail" for task in reported if not isinstance(real[task], str))
        not_templates = (task for task in real if not task.startswith("t") and isinstance(real[task], str))
        yield from (f"{where}: {task} raises {real[task]}" for task in not_templates if task not in reported)


def compare(airflow, count=60):
    asked = list(cases(airflow.release, airflow.scratch / "templates", count))
    file = airflow.scratch / "templates.json"
    file.write_text(json.dumps([question for _, _, question in asked]))
    if airflow.release < "3":  # Its context comes from the database.
        airflow.run("-m", "airflow", "db", "migrate")
    airflow.run(Path(__file__).with_name("templates_probe.py").absolute(), file)
    answers = json.loads(file.read_text())
    found = [each for case, answer in zip(asked, answers, strict=True) for each in differences(*case[:2], answer)]
    return f"{len(found)} templates", list(filter(None, found))
