import pytest

from dagwhen.engine import load_project
from dagwhen.engine.times.instants import to_utc
from tests.projects import CLOCK, dag, reads

ASSETS = "[airflow.sdk.Asset('a')]"
PATCH = "from airflow import macros\nmacros.own = lambda: 1"


def bash(template, more=""):
    return f"BashOperator(task_id='t', bash_command={template!r}, {more})"


def sensor(function, more=""):
    return f"ExternalTaskSensor(task_id='t', external_dag_id='up', execution_date_fn={function}, {more})"


def failures(schedule):
    return [each for each in schedule.check() if each.code == "task-fails"]


@pytest.mark.parametrize(
    ("body", "options", "words"),
    [
        (bash("{{ next_ds }}"), {}, "'next_ds' is undefined. Airflow 3 has removed next_ds. Write data_interval_end"),
        (bash("{{ ds }}"), {"cron": ASSETS}, "run that assets start"),
        (bash("{{ ds_nodahs }}"), {}, "Did you mean ds_nodash"),
        (bash("{{ macros.ds_ad(ds, 1) }}"), {}, "ds_ad"),
        (bash("{{ var.value.x }} {{ params.tabel }}", "params={'table': 1}"), {}, "tabel"),
        (bash("{{ ds | ds }}"), {}, "AttributeError"),
        (bash("echo ${#all}"), {}, "TemplateSyntaxError"),
        (bash("bash /opt/load.sh"), {}, "Add a space"),
        (bash("a.sh"), {"files": {"dags/a.sh": "{{ execution_date }}"}}, "dags/a.sh:1"),
        (bash("{{ dag_run.run_after }}"), {"airflow": "2.11"}, "run_after"),
        (bash("{{ f() }}"), {"arguments": "user_defined_macros={'f': lambda date: 1}"}, "TypeError"),
        ("BashOperator(task_id='t', bash_command=f'{outside.A} {{{{ next_ds }}}}')", {}, "next_ds"),
        ("BashOperator(task_id='t', bash_command=f'{os.getenv(\"A\", \"a\")} {{{{ next_ds }}}}')", {}, "next_ds"),
        ("PythonOperator(task_id='t', python_callable=lambda execution_date: 1)", {}, "needs execution_date"),
        ("@task\ndef t(ds): pass\nt('x')", {}, "reserved"),
        (sensor("lambda date, dag_run: dag_run.execution_date"), {}, "AttributeError"),
        (sensor("lambda date, **kw: kw['next_execution_date']"), {}, "KeyError"),
        (sensor("lambda date: date.subtract(day=1)"), {}, "TypeError"),
        (sensor("lambda ds: ds"), {"airflow": "2.11"}, "reserved"),
    ],
)
def test_a_task_that_fails_in_every_run(body, options, words, schedule):
    (found,) = failures(schedule(body, **options))
    assert (found.task, found.severity) == ("t", "error")
    assert words in f"{found.message} {found.fix}"


@pytest.mark.parametrize(
    ("body", "options"),
    [
        (bash("{{ next_ds }}"), {"airflow": "2.11"}),
        (bash("{{ next_ds }}"), {"airflow": None}),  # Nothing says that it is for Airflow 3.
        (bash("{{ next_ds }}"), {"cron": "None"}),
        (bash("{{ ds }}"), {"cron": ASSETS, "airflow": "2.11"}),
        (bash("{{ ds if ds is defined else 1 }} {{ ds | default('') }}"), {"cron": ASSETS}),
        (bash("{% if dag_run.conf %}{{ next_ds }}{% include 'a.sh' %}{% endif %}"), {"files": {"dags/a.sh": "{{"}}),
        (bash("{{ var.value.get('a') or next_ds }}"), {}),
        (bash("{{ logical_date.replace(day=31) if logical_date.month == 3 else 1 }}{{ 1 // (ds[-1] | int - 8) }}"), {}),
        (bash("{{ macros.plugin.day(ds) }} {{ macros.last_day(ds) }}"), {}),
        (
            bash("{{ day }} {{ ds | local }}"),
            {"arguments": "user_defined_macros=outside.A, user_defined_filters=outside.B"},
        ),
        (bash("{{ next_ds }}"), {"arguments": "user_defined_macros={'next_ds': 1}"}),
        (bash("{{ next_ds }}") + "\nmade.user_defined_macros = {'next_ds': 1}", {}),
        (bash("{{ next_ds }}") + "\noutside.add_macros(made)", {}),
        (bash("{{ next_ds }}"), {"arguments": "template_undefined=jinja2.Undefined"}),
        (bash("{{ next_ds }}"), {"arguments": "render_template_as_native_obj=True"}),
        (bash("{{ params.a }}"), {"arguments": "params=outside.A"}),
        (bash("{{ params.a }}") + ".params['a'] = 1", {}),
        (bash("elsewhere.sh"), {}),
        (bash("bash load.sh") + ".template_ext = ()", {}),
        ("BashOperator.template_ext = ()\n" + bash("bash load.sh"), {}),
        ("import patch\n" + bash("{{ macros.own() }}"), {"files": {"dags/patch.py": PATCH}}),
        (bash("{{ 9 ** 999999 }}"), {}),
        ("if outside.ON: " + bash("{{ next_ds }}"), {}),
        ("BashOperator(task_id='t', bash_command='{{ next_ds }}' if os.getenv('A', 'a') == 'a' else '')", {}),
        ("BashOperator(task_id='t', bash_command=outside.HEAD + '{{ day }}')", {}),
        ("outside.LoadOperator(task_id='t', day='{{ next_ds }}')", {}),
        (
            "class Own(BashOperator):\n    def render_template_fields(self, c): pass\nOwn(task_id='t', env='{{ a }}')",
            {},
        ),
        ("PythonOperator(task_id='t', python_callable=lambda execution_date=1, ds=1: 1)", {}),
        ("PythonOperator(task_id='t', python_callable=lambda next_ds: 1, op_kwargs={'next_ds': 1})", {}),
        (sensor("lambda date, dag_run: dag_run.execution_date"), {"airflow": "2.11"}),
        (sensor("lambda date, dag_run: dag_run.execution_date"), {"airflow": None}),
        (sensor("lambda date: {6: date}[date.hour]"), {}),
        (sensor("lambda date: {6: date}[date.weekday()]"), {}),
        (sensor("lambda ds: ds", "soft_fail=True"), {}),
    ],
)
def test_any_doubt_means_no_finding(body, options, schedule):
    assert failures(schedule(body, **options)) == []


def test_tasks_that_share_a_template_are_each_reported_and_judged_by_their_own_dag(folder):
    shared = "[BashOperator(task_id=name, bash_command='{{ day | upper }}') for name in 'ab']"
    folder(
        {
            "dags/a.py": dag("has", more="user_defined_macros={'day': 'x'}", body=shared),
            "dags/b.py": dag("lacks", body=shared),
        }
    )
    found = load_project("dags", now=to_utc(CLOCK), airflow="3").check()
    assert [(each.schedule, each.task) for each in found if each.code == "task-fails"] == [
        ("lacks", "a"),
        ("lacks", "b"),
    ]


def test_a_sensor_whose_function_raises_has_no_tick(folder):
    folder({"dags/up.py": dag("up"), "dags/down.py": dag("down", body=sensor("lambda data_interval_end: 1"))})
    (link,) = load_project("dags", now=to_utc(CLOCK)).links()
    assert (link.status, "reserved" in link.problem) == ("unknown", True)


def test_it_can_be_waived_on_the_task(folder):
    folder({"dags/a.py": dag("a", body=reads("next_ds") + "  # dagwhen: ignore[task-fails]")})
    assert "task-fails" not in [each.code for each in load_project("dags", now=to_utc(CLOCK), airflow="3").check()]


def test_a_release_that_another_file_shows_counts(folder):
    body = sensor("lambda date, dag_run: dag_run.execution_date")
    folder({"dags/up.py": "import airflow.sdk\n" + dag("up"), "dags/down.py": dag("down", body=body)})
    assert [each.task for each in load_project("dags", now=to_utc(CLOCK)).check() if each.code == "task-fails"] == ["t"]
