from pathlib import Path

import pytest

from tests.engine.dagfiles.date_usage.examples import BODIES, HEAD, TEAM, dag_file
from tests.support import sources_in


@pytest.fixture
def uses(folder):
    def read(text, **files):
        folder({**TEAM, **files, "dags/one.py": text})
        return {each.name: each.dag.uses for each in sources_in(Path("dags"))}

    return read


@pytest.mark.parametrize("name", BODIES)
def test_what_a_dag_reads(name, uses):
    assert sorted(uses(dag_file(name))["d"]) == BODIES[name][1].split()


@pytest.mark.parametrize(
    ("name", "value", "file", "written"),
    [
        ("imported", "ds", "dags/kit/words.py", "DAY ="),
        ("helper's default", "ds_nodash", "dags/kit/making.py", "def query"),
        ("file and its include", "ds", "dags/scripts/load.sh", "load {{ ds }}"),
        ("file and its include", "data_interval_end", "dags/scripts/part.sh", "until"),
        ("passed on", "data_interval_start", "dags/kit/reading.py", 'return context["data_interval_start"]'),
        ("arguments", "ds", "dags/one.py", "def f(ds"),
        ("operator's default", "ds", "dags/kit/operators.py", "def __init__"),
    ],
)
def test_a_use_is_located_where_it_is_written(name, value, file, written, uses):
    location = uses(dag_file(name))["d"][value]
    assert location.file == Path(file)
    assert written in location.file.read_text().splitlines()[location.line - 1]


def test_a_use_in_a_long_string_is_located_by_its_line(uses):
    text = f'{HEAD}with DAG("d"):\n    BashOperator(task_id="t", bash_command="""\n  ds\n  {{{{ ds }}}}\n""")'
    assert uses(text)["d"]["ds"].line == len(text.splitlines()) - 1


def test_each_dag_of_a_file_has_its_own(uses):
    found = uses(f"""{HEAD}
def make(name, command, function):
    dag = DAG(name)
    def run(**context):
        function(context)
    BashOperator(task_id="t", bash_command=command, dag=dag)
    PythonOperator(task_id="p", python_callable=run, dag=dag)
    return dag
a = make("a", "{{{{ ds }}}}", lambda context: context["run_id"])
b = make("b", "{{{{ ts }}}}", lambda context: None)
""")
    assert {name: sorted(each) for name, each in found.items()} == {"a": ["ds", "run_id"], "b": ["ts"]}


@pytest.mark.parametrize(
    ("body", "arguments", "expected"),
    [
        (
            "BashOperator(task_id='t', bash_command='far.sh')",
            "template_searchpath='/opt/airflow/include'",
            "logical_date",
        ),
        (
            "BashOperator(task_id='t', bash_command='far.sh')",
            "template_searchpath=[os.environ['AIRFLOW_HOME'] + '/include']",
            "logical_date",
        ),
        ("BashOperator(task_id='t', bash_command='far.sh')", "", ""),
        (
            "BashOperator(task_id='t', bash_command='{{ batch(dag_run) }}')",
            "user_defined_macros={'batch': lambda dag_run: dag_run.data_interval_start}",
            "data_interval_start",
        ),
        ("BashOperator(task_id='t', bash_command='{{ ds }}' if os.getpid() else '{{ ts }}')", "", "ds ts"),
        ("for each in os.listdir(): BashOperator(task_id=each, bash_command=each + '{{ ds }}')", "", "ds"),
        ("PythonOperator(task_id='t', python_callable=lambda execution_date: print(1))", "", "execution_date"),
        ("DayOfWeekSensor(task_id='t', week_day='Monday', use_task_logical_date=True)", "", "logical_date"),
        ("ExternalTaskSensor(task_id='t', execution_date_fn=lambda logical_date: logical_date)", "", ""),
        (
            "ExternalTaskSensor(task_id='t', execution_date_fn=lambda _, **kw: kw['data_interval_end'])",
            "",
            "data_interval_end",
        ),
        ("import cosmos; cosmos.DbtTaskGroup(operator_args={'vars': {'day': '{{ ds }}'}})", "", "ds"),
        ("import acme; acme.load('{{ ds }}', on_failure_callback=acme.Alert('{{ ts }}'))", "", "ds"),
        (
            "PythonOperator(task_id='t', python_callable=lambda **c: own('scripts/part.sh').render(c))",
            "",
            "data_interval_end",
        ),
        ("BashOperator(task_id='t', bash_command=lambda context, jinja_env: context['ds'])", "", "ds"),
    ],
)
def test_what_cannot_be_run_here(body, arguments, expected, uses):
    imports = "from airflow.sensors.external_task import ExternalTaskSensor\nfrom airflow.sensors.weekday import *\n"
    assert sorted(uses(f"{HEAD}{imports}with DAG('d', {arguments}):\n    {body}")["d"]) == expected.split()


def test_a_command_that_is_built_in_many_steps(uses):
    built = "command = '{{ ds }}'\nfor _ in range(2000):\n    command += str(os.getpid())"
    assert list(uses(f"{HEAD}{built}\nwith DAG('d'):\n    BashOperator(task_id='t', bash_command=command)")["d"]) == [
        "ds"
    ]


def test_the_tasks_of_a_subdag_count(uses):
    child = "with DAG('d.child') as child:\n    BashOperator(task_id='t', bash_command='{{ ds }}')"
    parent = "with DAG('d'):\n    SubDagOperator(task_id='child', subdag=child)"
    found = uses(f"{HEAD}from airflow.operators.subdag import SubDagOperator\n{child}\n{parent}")
    assert list(found["d"]) == ["ds"]


@pytest.mark.parametrize(("base", "method"), [("BaseBranchOperator", "choose_branch"), ("PodOperator", "build_pod")])
def test_a_method_that_a_library_calls(base, method, uses):
    own = f"class Own({base}):\n    def {method}(self, context): return context['ds']"
    found = uses(f"{HEAD}from airflow.providers.some import {base}\n{own}\nwith DAG('d'):\n    Own(task_id='t')")
    assert list(found["d"]) == ["ds"]


@pytest.mark.parametrize("given", ["table", "run_id"])
def test_only_what_reaches_a_task_counts(uses, given):
    helpers = """
        from airflow.sdk import get_current_context, task
        from kit.operators import WindowExport

        @task
        def load(GIVEN, logical_date=None):
            print(GIVEN, logical_date, get_current_context()["ts_nodash"])

        def unused():
            return "{{ next_ds }}"

        def build():
            "{{ prev_ds }}"
            load.override(task_id="x", doc_md="{{ ts }}", on_failure_callback=lambda c: c["ds_nodash"])("own")
    """
    text = f"{HEAD}from kit import big, words\nwith DAG('d'):\n    big.build()\n    print(words.DAY)"
    found = uses(text, **{"dags/kit/big.py": helpers.replace("GIVEN", given)})
    assert sorted(found["d"]) == ["logical_date", "ts_nodash"]


def test_helpers_that_call_each_other_count_whichever_is_met_first(uses):
    circle = "def first(c):\n    second(c)\n    print(c['ds'])\ndef second(c):\n    first(c)\n    print(c['ts'])\n"
    dags = [
        f"with DAG('{name}'):\n    PythonOperator(task_id='t', python_callable=lambda **c: circle.{name}(c))\n"
        for name in ("first", "second")
    ]
    found = uses(f"{HEAD}import circle\n{''.join(dags)}", **{"dags/circle.py": circle})
    assert {name: sorted(each) for name, each in found.items()} == {"first": ["ds", "ts"], "second": ["ds", "ts"]}


def test_any_attribute_may_be_a_template_if_the_template_fields_are_only_partly_known(uses):
    found = uses("""
import outside
from airflow.sdk import DAG, BaseOperator
class Load(BaseOperator):
    template_fields = ["table"]
    outside.add_fields(template_fields)
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.table, self.day = "sales", "{{ ds }}"
with DAG("d"):
    Load(task_id="t")
""")
    assert list(found["d"]) == ["ds"]
