"""Which strings are a task's templates, and whether a DAG has code that cannot be searched for dates."""

from datetime import datetime
from pathlib import Path

import pytest

from dagwhen.engine import load
from tests.projects import project

DAY = "2026-03-08"
OWN = "class Own({}):\n    template_fields = {}\n    def __init__(self, a, b, **kw):\n        super().__init__(**kw)\n"
OWN += "        self.a, self.b = a, b\nOwn(task_id='t', a='a{{{{ ds }}}}', b='b{{{{ ds }}}}', {})"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("BashOperator(task_id='t', bash_command='plain', doc='{{ ds }}', output_encoding='{{ ds }}')", {}),
        ("with TaskGroup('g'): BashOperator(task_id='t', bash_command='{{ ds }}')", {"g.t bash_command": DAY}),
        (
            "@task\ndef f(a, b): pass\nf('{{ ds }}', b={'k': [0, '{{ ds }}']})\nf('{{ ds }}', 1)",
            {"f op_args.0": DAY, "f op_kwargs.b.k.1": DAY, "f__1 op_args.0": DAY},
        ),
        ("@task.bash\ndef f(n): return f'load {n} {{{{ ds }}}}'\nf(1)", {"f bash_command": f"load {{n}} {DAY}"}),
        (OWN.format("BaseOperator", "('a',)", ""), {"t a": f"a{DAY}"}),
        (
            OWN.format("BashOperator", "BashOperator.template_fields + ('b',)", "bash_command='{{ ds }}'"),
            {"t bash_command": DAY, "t b": f"b{DAY}"},
        ),
        (
            "BashOperator(task_id='t', bash_command=f'cp {outside.A}/{{{{ ds }}}}')",
            {"t bash_command": f"cp {{outside.A}}/{DAY}"},
        ),
        ("BashOperator(task_id='t', bash_command=outside.A + ' {{ ds }}')", {"t bash_command": f"{{outside.A}} {DAY}"}),
        (
            "BashOperator(task_id='t', bash_command='{{{{ ds }}}} {{{{ ds[:{n}] }}}}'.format(n=outside.N))",
            {"t bash_command": f"{DAY} {{{{ ds[:{{outside.N}}] }}}}"},
        ),
        ("from airflow.sdk import literal\nBashOperator(task_id='t', bash_command=literal('{{ ds }}'))", {}),
        (
            "env = {'A': '{{ ds }}'}\nKubernetesPodOperator(task_id='t', env_vars=env)\nenv['A'] = '{{ ts }}'",
            {"t env_vars.A": DAY},
        ),
        (
            "made.params['a'] = 1\n"
            "BashOperator(task_id='t', bash_command='{{ params.a }}{{ params.b }}', params={'b': Param(2)})",
            {"t bash_command": "12"},
        ),
    ],
)
def test_the_templates_of_a_task(body, expected, schedule):
    found = schedule(body).render()
    assert {f"{each.task} {each.field}": each.text for each in found} == expected
    assert [each.note for each in found if each.note] == []


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("outside.LoadOperator(task_id='t', day='{{ ds }}')", "fields of LoadOperator are not known"),
        ("BashOperator(task_id='t', cwd='{{ ds }}')", "Only some releases"),
        ("BashOperator(task_id='t', env=outside.merge({'A': '{{ ds }}'}))", "only a part"),
        ("if outside.ON: BashOperator(task_id='t', bash_command='{{ ds }}')", "under a condition"),
    ],
)
def test_a_value_that_may_not_be_rendered_says_so(body, why, schedule):
    (found,) = schedule(body).render()
    assert found.text == DAY
    assert why in found.note


def test_a_template_file_is_found_along_the_search_path(schedule):
    body = "SQLExecuteQueryOperator(task_id='t', sql=['a.sql', 'gone.sql'])"
    found, gone = schedule(
        body, "template_searchpath='/opt/airflow/include'", {"include/a.sql": "x {{ ds }}\n"}
    ).render()
    assert (found.field, found.file, found.line) == ("sql.0", Path("include/a.sql"), 1)
    assert (found.template, found.text) == ("x {{ ds }}\n", f"x {DAY}")
    assert (gone.text, "not in the project" in gone.error) == (None, True)


@pytest.mark.parametrize("saved", [b"\xef\xbb\xbfcaf\xc3\xa9\r\n{{ ds }}\r\n", "café\n{{ ds }}".encode("utf-16")])
def test_a_template_file_is_read_however_it_was_saved(saved, rendered):
    assert rendered("a.sh", files={"dags/a.sh": saved}) == f"café\n{DAY}"


def test_the_arguments_of_a_dag_function_are_params(folder):
    code = """
        from airflow.sdk import dag
        from airflow.providers.standard.operators.bash import BashOperator
        @dag(schedule="@daily")
        def made(table="orders", days=1):
            BashOperator(task_id="t", bash_command="{{ params.table }} {{ params.days }}")
        made(days=2)
    """
    assert _texts(folder({"dags/one.py": code})) == ["orders 2"]


def test_dag_factory(folder):
    jobs = """
        made:
          schedule: "@daily"
          user_defined_macros: {dates: {year: own.year}}
          tasks:
            - {task_id: t, operator: airflow.operators.bash.BashOperator, bash_command: "{{ dates.year(ds) }}"}
    """
    files = {"dags/jobs.yml": jobs, "dags/own.py": "def year(ds): return ds[:4]"}
    files["dags/load.py"] = (
        "import airflow\nfrom dagfactory import load_yaml_dags\nload_yaml_dags(globals_dict=globals())"
    )
    assert _texts(folder(files)) == ["2026"]


def test_gusty(folder):
    files = {
        "dags/load.py": "import airflow\nfrom gusty import create_dag\ndag = create_dag('/opt/airflow/dags/made')",
        "dags/made/METADATA.yml": "schedule: '@daily'",
        "dags/made/t.yml": "operator: airflow.operators.bash.BashOperator\nbash_command: x{{ ds[:4] }} {{ own() }}",
    }
    assert _texts(folder(files)) == ["x2026 {{ own() }}"]


def _texts(root):
    (only,) = load(root / "dags", now=datetime.fromisoformat("2026-06-01T00:00Z"), airflow="3")
    return [each.error or each.text for each in only.render()]


def test_a_partitioned_run_has_a_key_and_no_dates(schedule):
    cron = "airflow.sdk.CronPartitionTimetable('0 6 * * *', timezone='UTC')"
    body = "BashOperator(task_id='t', bash_command='{{ partition_key }}', env={'A': '{{ ds }}'})"
    key, day = schedule(body, cron=cron).render()
    assert (key.text, day.error) == ("2026-03-08T06:00:00", "UndefinedError: 'ds' is undefined")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("BashOperator(task_id='t', bash_command='sweep')", False),
        ("BashOperator(task_id='t', bash_command=f'sweep {outside.FOLDER} {{{{ var.value.x }}}}')", False),
        ("PythonOperator(task_id='t', python_callable=lambda **context: print(context, outside.sweep('tmp')))", False),
        ("KubernetesPodOperator(task_id='t', image='sweeper')", False),
        ("ExternalTaskSensor(task_id='t', external_dag_id='up')", False),
        ("class Own(BashOperator):\n    def execute(self, context): super().execute(context)\nOwn(task_id='t')", False),
        ("BashOperator(task_id='t', bash_command=outside.COMMAND)", True),
        ("BashOperator(task_id='t', bash_command='elsewhere.sh')", True),
        ("BashOperator(task_id='t', bash_command='{% include var.value.x %}')", True),
        ("BashOperator(task_id='t', bash_command='{{ macros.plugin.day(dag_run) }}')", True),
        ("PythonOperator(task_id='t', python_callable=outside.sweep)", True),
        ("PythonOperator(task_id='t', python_callable=lambda **context: outside.sweep(**context))", True),
        ("outside.SweepOperator(task_id='t')", True),
        ("outside.add_tasks(made)", True),
    ],
)
def test_code_that_may_read_dates_unseen(body, expected, schedule):
    schedule(body)
    facts = project().specs[0].dag
    assert (facts.has_unread_code, facts.uses) == (expected, {})


@pytest.mark.parametrize(
    ("use", "severity"),
    [
        ("{{ data_interval_start | ds }}", "info"),
        ("{{ (data_interval_start - macros.timedelta(1)).in_tz('UTC').strftime('%Y/%m/%d') }}", "info"),
        ("{{ dag_run.data_interval_start.date() }}", "info"),
        ("{{ data_interval_start }}", "error"),
        ("{{ data_interval_start.strftime('%F %H:%M') }}", "error"),
        ("{{ data_interval_start | ds }} {{ data_interval_start | ts }}", "error"),
        ("{{ data_interval_start | ds }} {{ data_interval_end | ds }}", "error"),
        ("def f(data_interval_start): print(data_interval_start.date())", "info"),
        ("def f(**c): start = c['data_interval_start']; print(start.strftime('%Y%m%d'))", "info"),
        ("def f(**c): start = c['data_interval_start']; print(start.date(), start)", "error"),
    ],
)
def test_an_empty_window_is_no_fault_where_only_its_day_is_read(use, severity, schedule):
    function = f"{use}\nPythonOperator(task_id='t', python_callable=f)"
    found = schedule(function if use.startswith("def") else f"BashOperator(task_id='t', bash_command={use!r})").check()
    assert [each.severity for each in found if each.code == "empty-window"] == [severity]
