"""Which thing a name stands for, where that is easily mistaken."""

import pytest

from tests.engine.readers.dags.conftest import crons


@pytest.mark.parametrize(
    ("body", "cron"),
    [
        ("if False: S = '@hourly'", None),
        ("S = S.lower()", None),
        ("for S in []: ...", None),
        ("list = list('a')", None),
        ("T = (lambda: S)(); S, _ = '@hourly', 2", None),
        ("S: str", None),
        ("if True: S = '@hourly'", "@hourly"),
        ("global S; S = S.lower()", "@daily"),
        ("T = [S for S in 'ab']", "@daily"),
        ("def inner(): S = 1", "@daily"),
        ("T = {}; T[S] = 1", "@daily"),
    ],
)
def test_a_local_name_hides_a_global_one_even_before_it_is_set(read, body, cron):
    (source,) = read(f"S = '@daily'\ndef make():\n    {body}\n    return DAG('d', schedule=S)\nd = make()")
    assert crons([source]) == {"d": cron}
    assert ("UnboundLocalError" in source.problem) == (cron is None)


@pytest.mark.parametrize(
    ("made", "change", "reading"),
    [
        ("{'s': '@daily'}", "C['s'] = '@hourly'", "['s']"),
        ("{'s': '@daily'}", "C.update(s='@hourly')", "['s']"),
        ("{'s': '@daily'}", "C |= {'s': '@hourly'}", "['s']"),
        ("['@daily']", "C.insert(0, '@hourly')", "[0]"),
        ("SimpleNamespace(s='@daily')", "C.s = '@hourly'", ".s"),
    ],
)
def test_a_default_that_picks_what_is_changed_is_assumed_for_what_is_spared_too(read, made, change, reading):
    sources = read(f"""
        from types import SimpleNamespace
        A, B, apart = {made}, {made}, {made}
        C = A if Variable.get('live', 'yes') else B
        {change}
        a, b = DAG('a', schedule=A{reading}), DAG('b', schedule=B{reading})
        c = DAG('c', schedule=apart{reading})
        """)
    assert crons(sources) == {"a": "@hourly", "b": "@daily", "c": "@daily"}
    assert [any("'live'" in each.text for each in source.assumptions) for source in sources] == [True, True, False]
