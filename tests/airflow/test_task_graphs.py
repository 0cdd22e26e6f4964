"""Each DAG's task ids and dependencies, compared with those that real Airflow builds from the same file."""

import random
from textwrap import dedent, indent

import pytest

from tests.airflow.test_dag_files import EXAMPLES, loaded_by_airflow
from tests.engine.dagfiles.dag_factory.examples import PROJECTS
from tests.support import ROUNDS, sources_in

pytestmark = pytest.mark.filterwarnings("ignore")

HEAD = """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import BranchPythonOperator, PythonOperator, ShortCircuitOperator
from airflow.sdk import DAG, Label, TaskGroup, XComArg, chain, chain_linear, cross_downstream
from airflow.sdk import setup, task, task_group, teardown

def op(name, **more):
    return EmptyOperator(task_id=name, **more)

@task
def work(*args, **kwargs): ...

@task
def each(x): ...

with DAG('d') as dag:
"""
FORMS = {
    "shifts": "a, b, c, d = map(op, 'abcd')\na >> [b, c] >> d\nop('e') << d << op('f')\n[op('g'), op('h')] << a",
    "methods": "a, b, c = map(op, 'abc')\na.set_downstream([b, c])\nc.set_upstream(task_or_task_list=b)",
    "in place": "last = op('a')\nfor name in 'bcd':\n    last >>= op(name)",
    "chain": "chain(op('a'), [op('b'), op('c')], [op('d'), op('e')], op('f'))\nchain(*map(op, 'xyz'))",
    "chain_linear": "chain_linear(op('a'), [op('b'), op('c')], [op('d'), op('e'), op('f')])",
    "cross_downstream": "cross_downstream([op('a'), op('b')], [op('c'), op('d')])",
    "labels": "op('a') >> Label('x') >> [op('b'), op('c')]\nop('d') << Label('y') << op('e')",
    "labels in a chain": "chain(op('a'), [Label('1'), Label('2')], [op('b'), op('c')], Label('3'), op('d'))",
    "groups": """
        with TaskGroup('g') as g:
            op('a') >> op('b')
            with TaskGroup('h', prefix_group_id=False):
                op('c')
            with TaskGroup('i'):
                op('c')
        op('first') >> g >> op('last')
    """,
    "a group that grows later": "g = TaskGroup('g')\nop('a', task_group=g)\ng >> op('z')\nop('b', task_group=g)",
    "group functions": """
        @task_group
        def stage(x=None):
            work(x) >> op('check')
        @task_group(group_id='named')
        def result():
            op('aside')
            return work()
        stage() >> stage(result()) >> result()
    """,
    "taskflow": "a = work()\nb = work(a, key={'deep': [work()]})\nwork(b['key'], f'{a}')",
    "override": "work.override(task_id='own')(work())",
    "numbers": "work.override(task_id='work__4')()\nwork()\nwork()\nop('each')\neach(1)",
    "outputs": """
        a, b = BashOperator(task_id='a', bash_command='x'), op('b')
        BashOperator(task_id='c', bash_command=a.output, env={'x': XComArg(b)})
        PythonOperator(task_id='d', python_callable=print, op_args=[a, work()])
        work().operator >> b
    """,
    "a list that grows": "results = []\nfor _ in range(3):\n    results.append(work(list(results)))",
    "mapped": """
        items = work()
        work(each.expand(x=items.map(str)))
        each.expand(x=items.zip(work()))
        BashOperator.partial(task_id='b').expand(bash_command=items) >> op('z')
    """,
    "a mapped group": """
        @task_group
        def stage(x):
            op('first') >> each(x)
        stage.expand(x=work()) >> op('z')
    """,
    "setup and teardown": """
        @setup
        def create(): ...
        @teardown
        def delete(): ...
        with TaskGroup('g') as g:
            s = op('s')
            s >> op('a') >> op('t').as_teardown(setups=s)
        with TaskGroup('h') as h:
            create() >> work() >> delete()
        g >> h >> op('z')
    """,
    "a subclass": """
        class Own(BashOperator):
            def __init__(self, name, query, **more):
                super().__init__(task_id=f'own_{name}', bash_command='x', **more)
                self.env = query
        Own(name='a', query=work()) >> Own(name='b', query=None)
    """,
    "a long chain": " >> ".join(f"op('t{number}')" for number in range(300)),
}


@pytest.fixture
def both_graphs(folder):
    def read(body):
        file = folder({"dags/one.py": HEAD + indent(dedent(body), "    ")}) / "dags/one.py"
        (spec,) = sources_in(file)
        return spec.dag.task_graph, loaded_by_airflow(file)["d"]

    return read


def assert_claims_hold(graph, dag):
    """Whatever the graph claims to know must be what Airflow has."""
    if graph.all_ids_known:
        assert set(dag.task_ids) <= set(graph.by_id), dag
        assert {each.id for each in graph.tasks if not each.is_conditional} <= set(dag.task_ids), dag
        assert set(dag.task_group_dict) <= graph.group_ids, dag
    if graph.all_dependencies_known:
        assert {each.id: each.upstream for each in graph.tasks} == {
            each.task_id: each.upstream_task_ids for each in dag.tasks
        }, dag
        for each in dag.tasks:
            assert graph.by_id[each.task_id].groups[-1:] == tuple(filter(None, [each.task_group.group_id])), dag


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_airflows_tasks_and_dependencies(form, both_graphs):
    graph, dag = both_graphs(FORMS[form])
    assert graph.all_dependencies_known
    assert_claims_hold(graph, dag)


def test_branches_are_those_that_can_skip_in_airflow(both_graphs):
    graph, dag = both_graphs("""
        class Own(BranchPythonOperator): ...
        for name, kind in zip('abcd', (Own, BranchPythonOperator, ShortCircuitOperator, PythonOperator)):
            kind(task_id=name, python_callable=print)
        for name, decorator in zip('efg', (task.branch, task.short_circuit, task)):
            decorator(task_id=name)(lambda: None)()
    """)
    assert len(graph.tasks) == 7
    assert {each.id: each.can_skip_downstream for each in graph.tasks} == {
        each.task_id: each.inherits_from_skipmixin for each in dag.tasks
    }


def random_body(rng):
    """Dependencies point from earlier to later top-level names, so that there is no cycle."""
    counter = iter(range(10_000))

    def block(depth):
        lines, names, outputs = [], [], []
        for _ in range(rng.randrange(1, 6)):
            name, kind = f"n{next(counter)}", rng.randrange(4 if depth else 3)
            if kind == 3:
                lines += [f"with TaskGroup('{name}', prefix_group_id={rng.random() < 0.8}) as {name}:"]
                lines += [f"    {line}" for line in block(depth - 1)]
            elif kind == 2:
                lines += [f"{name} = work({', '.join(rng.sample(outputs, min(len(outputs), rng.randrange(3))))})"]
                outputs.append(name)
            else:
                lines += [f"{name} = op('{name}')" + ".as_teardown()" * (rng.random() < 0.15)]
            if names and rng.random() < 0.8:
                earlier = rng.choice([rng.choice(names), f"[{', '.join(rng.sample(names, min(2, len(names))))}]"])
                shape = rng.choice(["{0} >> {1}", "{1} << {0}", "{1}.set_upstream({0})", "chain({0}, {1})"])
                lines.append(shape.format(earlier, name))
            names.append(name)
        return lines

    return "\n".join(block(2))


@pytest.mark.parametrize("block", range(ROUNDS))
def test_random_graphs_are_airflows(block, both_graphs):
    for seed in range(block * 60, (block + 1) * 60):
        graph, dag = both_graphs(body := random_body(random.Random(seed)))
        assert graph.all_dependencies_known, body
        assert_claims_hold(graph, dag)


@pytest.mark.slow
def test_airflows_own_examples_are_right_or_marked_as_not_known():
    graphs = []
    for examples in EXAMPLES:
        specs = sources_in(examples)
        for file in sorted(examples.rglob("*.py")):
            real = loaded_by_airflow(file)
            for spec in (each for each in specs if each.file == file and each.name in real):
                assert_claims_hold(spec.dag.task_graph, real[spec.name])
                graphs.append(spec.dag.task_graph)
    assert len(graphs) >= 100
    assert sum(each.all_ids_known for each in graphs) >= 0.9 * len(graphs)
    assert sum(each.all_dependencies_known for each in graphs) >= 0.85 * len(graphs)


FACTORY = {
    "dags/load.py": "# airflow\nfrom pathlib import Path\nfrom dagfactory import load_yaml_dags\n"
    "load_yaml_dags(globals(), config_filepath=str(Path(__file__).with_name('d.yml')))",
    "dags/graph_steps.py": "def make(): ...\ndef use(x): ...",
    "dags/d.yml": """
        d:
          schedule: '@daily'
          start_date: 2026-01-01
          task_groups:
            g: {dependencies: [a]}
          tasks:
            z: {operator: airflow.providers.standard.operators.empty.EmptyOperator, dependencies: [g]}
            a: {operator: airflow.providers.standard.operators.empty.EmptyOperator}
            b: {operator: airflow.providers.standard.operators.empty.EmptyOperator, task_group_name: g}
            c:
              operator: airflow.providers.standard.operators.empty.EmptyOperator
              task_group_name: g
              dependencies: [b]
            make: {decorator: airflow.sdk.task, python_callable: graph_steps.make}
            use: {decorator: airflow.sdk.task, python_callable: graph_steps.use, x: +make}
            mapped:
              operator: airflow.providers.standard.operators.bash.BashOperator
              expand: {bash_command: a.output}
              dependencies: [a]
    """,
}


@pytest.mark.parametrize("name", [*PROJECTS, "dependencies"])
def test_dag_factorys_graphs_are_airflows(name, folder, monkeypatch):
    dags = folder(PROJECTS.get(name, FACTORY)) / "dags"
    monkeypatch.syspath_prepend(dags)
    real, specs = loaded_by_airflow(dags / "load.py"), sources_in(dags)
    assert specs
    for spec in specs:
        assert spec.dag.task_graph.all_dependencies_known
        assert_claims_hold(spec.dag.task_graph, real[spec.name])
