"""Code that is too complex to follow makes unknown what it could change, and nothing else."""

import pytest

from tests.engine.dagfiles.conftest import crons

HOG = "for a in range(2000):\n{0}    for b in range(2000): {1}"
TASK = "from airflow.providers.standard.operators.empty import EmptyOperator as Task\n"


def hog(body="pass", indent=""):
    return indent + HOG.format(indent, body) + "\n"


def test_only_what_a_long_loop_sets_is_unknown(read):
    text = f"A = B = '@daily'\nbefore = DAG('before', schedule=B)\n{hog('B = str(b)')}"
    specs = read(text + "kept = DAG('kept', schedule=A)\nlost = DAG('lost', schedule=B)")
    assert crons(specs) == {"before": "@daily", "kept": "@daily", "lost": None}
    assert "too complex" in specs[-1].problem


@pytest.mark.parametrize("change", ["S['cron'] = str(b)", "change()", "setattr(C, 'x', 1); C.cron = b"])
def test_what_it_changes_through_other_names_is_unknown(read, change):
    text = "S = {'cron': '@daily'}\nclass C: cron = '@daily'\ndef change(): S['cron'] = None\n"
    wanted = "C.cron" if "C." in change else "S['cron']"
    assert crons(read(f"{text}{hog(change)}d = DAG('d', schedule={wanted})")) == {"d": None}


def test_a_function_may_have_returned_from_it(read):
    text = "def pick():\n" + hog("\n            if a > 50: return '@hourly'", "    ")
    assert crons(read(f"{text}    return '@daily'\nd = DAG('d', schedule=pick())")) == {"d": None}


@pytest.mark.parametrize(
    "text",
    [
        "with DAG('d', schedule='@daily'):\n" + hog("Task(task_id=f'{a}_{b}')", "    "),
        "with DAG('d', schedule='@daily'):\n    [Task(task_id=f'{a}_{b}') for a in range(2000) for b in range(2000)]\n",
        "@dag(schedule='@daily')\ndef d():\n    [a + b for a in range(2000) for b in range(2000)]\nd()\n",
        "d = DAG('d', schedule='@daily')\n" + hog("b < 0 and Task(task_id='t', dag=d)"),
    ],
)
def test_a_long_body_leaves_the_schedule_known_and_the_tasks_not(read, text):
    specs = read(f"{TASK}{text}after = DAG('after', schedule='@weekly')")
    assert crons(specs) == {"d": "@daily", "after": "@weekly"}
    assert [spec.dag.task_graph.all_ids_known for spec in specs] == [False, True]


def test_the_same_long_body_is_tried_once_for_many_dags(read):
    specs = read("for n in range(30):\n    with DAG(f'd{n}', schedule='@daily'):\n" + hog(indent=" " * 8))
    assert crons(specs) == {f"d{n}": "@daily" for n in range(30)}


def test_a_long_loop_that_makes_dags_says_that_there_may_be_more(read):
    first, *_, last = read("for n in range(9000):\n    globals()[f'd{n}'] = DAG(f'd{n}', schedule='@daily')")
    assert (first.name, first.problem) == ("d0", "")
    assert "may make DAGs" in last.problem


def test_a_loop_that_reuses_its_lists_is_followed(read):
    (spec,) = read("""
        from airflow.providers.standard.operators.empty import EmptyOperator
        both, seen = [], {}
        with DAG('d', schedule='@daily'):
            for name in outside.NAMES:
                both.clear()
                both = [name] + [name]
                seen[name] = both
            EmptyOperator(task_id='t')
    """)
    assert (spec.problem, spec.dag.task_graph.all_ids_known) == ("", True)


def test_recursion_over_unknown_data_takes_few_steps(read):
    (spec,) = read("""
        def clean(data):
            result = {}
            for key, value in data.items():
                if isinstance(value, dict):
                    result[key] = clean(value)
                else:
                    result[key] = [clean(each) if each else each for each in value]
            return result
        d = DAG('d', schedule=clean(outside.DATA)['cron'])
    """)
    assert "cannot be resolved" in spec.problem
    assert "too complex" not in spec.problem


def test_recursion_over_known_data_is_followed_under_an_assumption(read):
    text = """
        def innermost(data):
            return innermost(data['a']) if isinstance(data, dict) else data
        d = DAG('d', schedule=innermost(Variable.get('v', {'a': {'a': {'a': {'a': {'a': '@daily'}}}}})))
    """
    assert crons(read(text)) == {"d": "@daily"}
