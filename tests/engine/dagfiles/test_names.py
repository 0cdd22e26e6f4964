"""Name resolution, in the cases that are easy to get wrong."""

from textwrap import indent

import pytest

from tests.engine.dagfiles.conftest import crons


@pytest.mark.parametrize(
    ("body", "cron"),
    [
        ("if False: S = '@hourly'", None),
        ("S = S.lower()", None),
        ("for S in []: ...", None),
        ("list = list('a')", None),
        ("(S): str", "@daily"),
        ("S: str", None),
        ("if True: S = '@hourly'", "@hourly"),
        ("global S; S = S.lower()", "@daily"),
        ("T = [S for S in 'ab']", "@daily"),
        ("def inner(): S = 1", "@daily"),
        ("T = {}; T[S] = 1", "@daily"),
    ],
)
def test_a_local_name_hides_a_global_one_even_before_it_is_set(read, body, cron):
    (spec,) = read(f"S = '@daily'\ndef make():\n    {body}\n    return DAG('d', schedule=S)\nd = make()")
    assert crons([spec]) == {"d": cron}
    assert ("UnboundLocalError" in spec.problem) == (cron is None)


@pytest.mark.parametrize(
    "body",
    [
        "class C:\n S = S\nS = C.S\nreturn S",
        "S = '@hourly'\nclass C:\n S = S\nreturn C.S",
        "S = '@hourly'\nclass C:\n T = S\nreturn C.T",
        "def g():\n global S\n return [S for _ in 'a'][0]\nS = '@hourly'\nreturn g()",
        "def g():\n global S\n return (lambda: S)()\nS = g()\nreturn S",
        "def g():\n global max\n return max('@daily', '@hourly')\nmax = g()\nreturn max",
        "def g():\n try: return S\n except UnboundLocalError: return '@hourly'\n except NameError: return '@weekly'\n"
        "S = g()\nreturn S",
        "S = '@hourly'\ndef g():\n S: str\n def h():\n  nonlocal S\n  S = '@weekly'\n h()\ng()\nreturn S",
        "def g(a, /, b='@hourly', **more): return more['a']\nreturn g(1, a='@weekly')",
        "def g(a='@hourly', /, **more): return a\nreturn g(a='@weekly')",
    ],
)
def test_a_name_is_looked_up_where_python_looks(read, body):
    text, names = f"S = '@daily'\ndef schedule():\n{indent(body, ' ')}\n", {}
    exec(text, names)
    assert crons(read(f"{text}d = DAG('d', schedule=schedule())")) == {"d": names["schedule"]()}


@pytest.mark.parametrize("call", ["json.loads('{}', object_hook=note)", "json.dumps(C, default=note)"])
def test_a_callback_that_json_gets_may_be_called(read, call):
    text = f"import json\nC = {{'s': '@daily'}}\ndef note(_): C['s'] = '@hourly'\n{call}\n"
    assert crons(read(f"{text}a, b = DAG('a', schedule=C['s']), DAG('b', schedule='@daily')")) == {
        "a": None,
        "b": "@daily",
    }


def test_a_pytz_zone_as_text_is_its_name(read):
    assert crons(read("d = DAG(f'{pytz.timezone(\"Japan\")}', schedule='@daily')")) == {"Japan": "@daily"}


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
def test_an_assumption_that_picks_what_is_changed_applies_to_the_unchanged_object_too(read, made, change, reading):
    specs = read(f"""
        from types import SimpleNamespace
        A, B, apart = {made}, {made}, {made}
        C = A if Variable.get('live', 'yes') else B
        {change}
        a, b = DAG('a', schedule=A{reading}), DAG('b', schedule=B{reading})
        c = DAG('c', schedule=apart{reading})
        """)
    assert crons(specs) == {"a": "@hourly", "b": "@daily", "c": "@daily"}
    assert [any("'live'" in each.text for each in spec.assumptions) for spec in specs] == [True, True, False]
