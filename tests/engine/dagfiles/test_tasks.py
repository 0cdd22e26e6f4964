"""A DAG's tasks as values, and what is said about them when the file does not show everything."""

import datetime as dt
from dataclasses import FrozenInstanceError
from textwrap import dedent, indent

import pytest

from dagwhen.engine.settings.dag_facts import Unresolvable
from tests.engine.dagfiles.conftest import AIRFLOW_3
from tests.support import sources_in

HEAD = AIRFLOW_3 + (
    "from airflow.sdk import TaskGroup, TriggerRule, chain, task, task_group; "
    "from airflow.operators.bash import BashOperator as Bash; op = lambda name, **more: Bash(task_id=name, **more); "
    "work = task(task_id='work')(lambda *_: None)\n"
)


@pytest.fixture
def graph(read):
    def of_body(body, arguments=""):
        text = f"with DAG('d', schedule='@daily', {arguments}) as d:\n{indent(dedent(body).strip(), '    ')}"
        return read(text, HEAD)[0].dag.task_graph

    return of_body


def test_a_task_has_its_location_groups_and_arguments(graph):
    found = graph(
        """
        with TaskGroup('outer', default_args={'retries': 2}), TaskGroup('inner'):
            op('a', env={'DAY': '{{ ds }}', 'KEY': outside.KEY}, args=[1, (2,)], trigger_rule=TriggerRule.ALL_DONE,
               pool=Variable.get('pool', 'small'))
        """,
        "default_args={'retries': 1, 'execution_timeout': timedelta(hours=1)}",
    )
    (task,) = found.tasks
    assert (task.id, task.groups) == ("outer.inner.a", ("outer", "outer.inner"))
    assert (task.operator, task.location[1:]) == ("airflow.operators.bash.BashOperator", (5, 6))
    assert task.arguments.values == {
        "retries": 2,
        "execution_timeout": dt.timedelta(hours=1),
        "env": {"DAY": "{{ ds }}", "KEY": Unresolvable.VALUE},
        "args": (1, (2,)),
        "trigger_rule": "all_done",
        "pool": "small",
    }
    assert task.arguments.assumed == {"pool"}
    with pytest.raises(FrozenInstanceError):
        task.id = "b"
    with pytest.raises(TypeError):
        task.arguments.values["env"]["DAY"] = ""


def test_an_argument_that_may_be_in_an_unknown_dict_is_not_taken_for_absent(graph):
    plain, spread = graph("op('a')\nop('b', **outside.MORE)").tasks
    assert plain.arguments.get("soft_fail", False) is False
    assert spread.arguments.get("soft_fail", False) is Unresolvable.VALUE


def test_an_argument_that_contains_itself_is_cut_off(graph):
    (task,) = graph("items = [1]\nitems.append(items)\nop('a', args=items)").tasks
    assert task.arguments.get("args") == (1, Unresolvable.VALUE)


def test_the_dags_own_arguments_include_those_set_later(read):
    (spec,) = read("d = DAG('d', tags=['a'], max_active_runs=3, params=outside.P)\nd.max_active_runs = 1")
    arguments = spec.dag.arguments
    assert [arguments.get(name) for name in ("tags", "max_active_runs", "params", "dagrun_timeout")] == [
        *(("a",), 1, Unresolvable.VALUE, None)
    ]


@pytest.mark.parametrize(
    "body",
    [
        "op(outside.NAME)",
        "op(Variable.get('name', 'a'))",
        "for name in Variable.get('names', ['a'], deserialize_json=True): op(name)",
        "for _ in Variable.get('names', ['a'], deserialize_json=True): work()",
        "for _ in outside.ITEMS: work()",
        "for _ in outside.ITEMS: task_group(group_id='g')(lambda: op('a'))()",
        "if outside.live(): work()\nwork()",
        "with TaskGroup(outside.NAME): op('a')",
        "with TaskGroup(os.getenv('G', 'g')): op('a')",
        "op('a', task_group=outside.GROUP)",
        "op('a').task_id = 'b'",
        "outside.add_tasks()",
        "exec(outside.CODE)",
        "outside.fill(d)",
        "outside.make(task_id='a')",
        "import cosmos; cosmos.DbtTaskGroup(group_id='dbt')",
        "from airflow.providers.google.cloud.utils.mlengine_operator_utils import create_evaluate_ops as f; f('a')",
    ],
)
def test_ids_that_the_file_does_not_settle_are_not_claimed(graph, body):
    found = graph(body)
    assert (found.all_ids_known, found.all_dependencies_known) == (False, False)


@pytest.mark.parametrize(
    ("body", "upstream"),
    [
        ("if outside.FLAG: a >> b", {"a"}),
        ("if Variable.get('flag', ''): a >> b", {"a"}),
        ("(a if outside.FLAG else c) >> b", {"a", "c"}),
        ("(a if outside.FLAG else c) >> (b if outside.OTHER else [])", {"a", "c"}),
        ("[a, c][outside.INDEX] >> b", {"a", "c"}),
        ("d.roots[0] >> b", set()),
        ("a >> TaskGroup('empty') >> b", {"a"}),
        ("d.roots[0] >> d.roots[1]", set()),
        ("chain(*outside.ORDER)", set()),
        ("with a.as_teardown(): pass", set()),
    ],
)
def test_dependencies_that_the_file_does_not_settle_are_not_claimed(graph, body, upstream):
    found = graph(f"a, b, c = map(op, 'abc')\n{body}")
    assert (found.all_ids_known, found.all_dependencies_known) == (True, False)
    assert found.by_id["b"].upstream == upstream


def test_a_task_on_an_undecided_branch_is_listed_once_as_conditional(graph):
    found = graph("if outside.FLAG:\n    op('a'); op('b')\nelse:\n    op('a')\nop('c')")
    assert found.all_ids_known
    assert [(each.id, each.is_conditional) for each in found.tasks] == [("a", True), ("b", True), ("c", False)]


def test_a_dag_that_is_made_in_two_ways_does_not_claim_either_ones_tasks(read):
    text = "if outside.FLAG:\n    with DAG('d'): op('a')\nelse:\n    with DAG('d'): op('{}')"
    assert [read(text.format(name), HEAD)[0].dag.task_graph.all_ids_known for name in "ab"] == [True, False]


def test_a_call_to_the_standard_library_adds_no_task(graph):
    assert graph("import posixpath\nop('a', cwd=posixpath.join('x', 'y'))").all_dependencies_known


def test_ancestors_are_nearest_first(graph):
    found = graph("a, b, c, e = map(op, 'abce')\na >> [b, c] >> e >> op('f')")
    assert [each.id for each in found.ancestors("e")] == ["b", "c", "a"]


def test_the_tasks_of_large_helpers_are_all_listed(folder):
    kit = HEAD + "def build():\n" + "".join(f"    op('t{number}', retries=1 + 1)\n" for number in range(400))
    (spec,) = sources_in(folder({"kit.py": kit, "one.py": f"{HEAD}import kit\nwith DAG('d'):\n    kit.build()"}))
    assert len(spec.dag.task_graph.by_id) == 400
