"""Long but ordinary code is read within Python's default recursion limit. Anything deeper gets a clear message."""

import pytest

from dagwhen.engine import limits
from tests.engine.dagfiles.conftest import crons


@pytest.fixture(autouse=True)
def with_the_real_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STEPS_PER_FILE", 1_000_000)


def ladder(subject, count, body="S = '{} 6 * * *'"):
    arms = "".join(f"elif {subject} == {number}:\n    {body.format(number % 60)}\n" for number in range(count))
    return f"{arms[2:]}else:\n    {body.format(0)}\n"


def test_a_long_chain_of_tasks(read):
    chain = " >> ".join(f"Op(task_id='t{number}')" for number in range(1000))
    (spec,) = read(f"from airflow.operators.empty import EmptyOperator as Op\nwith DAG('d'):\n    {chain}")
    assert len(spec.dag.task_graph.ancestors("t999")) == 999


def test_a_long_sum(read):
    assert crons(read(f"d = DAG('d', schedule='@daily'{' + str()' * 1000})")) == {"d": "@daily"}


@pytest.mark.parametrize(("value", "cron"), [(0, "0 6 * * *"), (487, "7 6 * * *"), (-1, "0 6 * * *")])
def test_a_long_elif_ladder_takes_the_right_branch(read, value, cron):
    assert crons(read(f"N = {value}\n{ladder('N', 500)}d = DAG('d', schedule=S)")) == {"d": cron}


def test_a_long_elif_ladder_that_cannot_be_decided_affects_only_what_it_sets(read):
    text = f"{ladder('outside.N', 300)}a = DAG('a', schedule=S)\nb = DAG('b', schedule='@daily')"
    a, b = read(text)
    assert (crons([a, b]), b.assumptions) == ({"a": None, "b": "@daily"}, ())


@pytest.mark.parametrize("text", ["S = outside" + ".a()" * 900, "S = " + "not " * 900 + "1", "S = 1" + " + 1" * 50_000])
def test_deeper_code_is_refused_with_a_message(read, text):
    (spec,) = read(f"{text}\nd = DAG('d', schedule=S)")
    assert "too deeply" in spec.problem or "too complex" in spec.problem
