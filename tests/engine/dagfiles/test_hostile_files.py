"""Files that try to run code, blow up or make no sense."""

import random

import pytest

from dagwhen.engine.errors import InputError
from dagwhen.engine.prediction import Prediction
from tests.engine.dagfiles.conftest import AIRFLOW_3, crons
from tests.support import CLOCK, ROUNDS


def test_no_code_is_run(folder, read, capsys):
    root = folder({"dags/helper.py": "open('ran', 'w')\nWHEN = '@daily'"})
    specs = read("""
        import pathlib, helper
        print('ran'); open('ran', 'w'); os.mkdir('ran'); pathlib.Path('ran').touch()
        a = DAG('a', schedule=helper.WHEN)
        b = DAG('b', schedule=eval("'@daily'"))
        c = DAG('c', schedule='{0.__class__}'.format(1))
        d = DAG('d', schedule=sorted(['ran'], key=os.mkdir)[0])
        exec("open('ran', 'w')")
    """)
    assert crons(specs) == {"a": "@daily", "b": None, "c": None, "d": None, "one@8": None}
    assert sorted(each.name for each in root.rglob("*")) == ["dags", "helper.py", "one.py"]
    assert not capsys.readouterr().out


BLOW_UPS = {
    "power": "S = 9 ** 9 ** 9 ** 9",
    "repeat": "S = 'a' * 10 ** 12",
    "width": "S = f'{1:999999999999}' + '%999999999999d' % 1",
    "range": "S = list(range(10 ** 12))",
    "long number": f"S = 0x{'f' * 100_000}\n" + "S = S * S\n" * 30,
    "doubled text": "S = 'ab'\n" + "S = S + S\n" * 80,
    "doubled list": "S = [1]\n" + "S += S\n" * 80,
    "doubled path": "from pathlib import Path\nS = Path('a')\n" + "S = S / S\n" * 80,
    "replaced": "S = 'a' * 9000\n" + "S = S.replace('a', S)\n" * 9,
    "tree": "S = {}\n" + "S = {1: S, 2: S}\n" * 80,
    "copied tree": "import copy\nS = []\n" + "S = [S, S]\n" * 80 + "S = str(copy.deepcopy(S))",
    "holds itself": "S = []\nS.append(S)\nS = str(S)",
    "loops": "for a in range(2000):\n for b in range(2000):\n  for c in range(2000):\n   S = a",
    "comprehension": "R = range(2000)\nS = [a for a in R for b in R for c in R]",
    "calls": "def f0(): return 1\n"
    + "".join(f"def f{n + 1}(): return {'+'.join([f'f{n}()'] * 9)}\n" for n in range(11))
    + "S = f11()",
    "recursion": "def f(): return f() + f()\nS = f()",
    "pattern": "import re\nS = re.sub('(a+)+b', '', 'a' * 200)",
    "brackets": "S = " + "[" * 5000 + "]" * 5000,
    "long sum": "S = " + "+".join(["1"] * 1500),
    "attributes": "S = outside" + ".a" * 1500,
}


@pytest.mark.parametrize("name", BLOW_UPS)
def test_a_file_built_to_blow_up_is_refused(read, name):
    specs = read(f"{BLOW_UPS[name]}\nd = DAG('d', schedule=S)")
    assert specs
    assert all(0 < len(spec.problem) < 1000 for spec in specs)


def test_a_large_constant_affects_only_what_uses_it(read):
    assert crons(read("Q = 'select ' * 9000\nN = 2 ** 70\nd = DAG('d', schedule='@daily')")) == {"d": "@daily"}


ATOMS = [
    *("a", "b", "f", "d", "C", "None", "True", "0", "-1", "7", "1e400", "2j", "b'x'", "...", "''", "'@daily'", "'x;y'"),
    *(
        "'0 6 * * *'",
        "'2026-01-01'",
        "'UTC'",
        "'America'",
        "'\\x1b\\ud800'",
        "'start_date'",
        "'%s{}'",
        "[]",
        "{}",
        "os",
    ),
    *("outside.x", "datetime(2026, 1, 1)", "datetime(1, 1, 1)", "datetime.now()", "timedelta(1)", "timedelta(10**8)"),
    *("pytz.timezone('Asia/Tokyo')", "pendulum.today()", "globals()", "DAG", "dag", "date(2026, 1, 1)", "f(a)"),
]
CALLEES = [
    *("f", "C", "DAG", "dag", "dict", "str", "int", "list", "zip", "enumerate", "range", "sorted", "setattr", "min"),
    *("datetime", "timedelta", "timezone", "datetime.combine", "datetime.strptime", "pendulum.datetime", "os.getenv"),
    *("pendulum.parse", "pendulum.timezone", "pendulum.now", "pendulum.instance", "pytz.timezone", "Variable.get"),
    *("CronTriggerTimetable", "MultipleCronTriggerTimetable", "DeltaTriggerTimetable", "EventsTimetable", "Close"),
    *("CronDataIntervalTimetable", "AssetOrTimeSchedule", "Asset", "relativedelta", "deepcopy", "ZoneInfo", "Path"),
]
METHODS = [
    *("get", "pop", "update", "append", "extend", "items", "copy", "format", "join", "replace", "add", "localize"),
    *("astimezone", "start_of", "date"),
]
KEYWORDS = [
    *("schedule", "start_date", "end_date", "default_args", "catchup", "timezone", "tz", "tzinfo", "interval"),
    *("days", "holidays", "timetable"),
]
SHAPES = [
    *("(# + #)", "(# * #)", "(# % #)", "(# ** #)", "(# | #)", "(# - #)", "(# in #)", "(# is #)", "(# or #)", "(not #)"),
    *("(# if # else #)", "[#, *#]", "{#: #, **#}", "(#)[#]", "(#)[#:#]", "[# for a in # if #]", "{#: # for a, b in #}"),
    *("(#).year", "{'start_date': #}", "(#, #)"),
]
STATEMENTS = [
    *("a = #", "b = #", "a, *b = #", "a += #", "(#)[#] = #", "(#).catchup = #", "del a", "#", "from outside import *"),
    *("if #:\n@\nelse:\n@", "for a in #:\n@\n@", "while #:\n@", "try:\n@\nexcept E:\n@", "with # as b:\n@", "raise"),
    *("def f(a=#, *b, **c):\n@\n return #", "class C(#):\n@", "return #", "continue", "break", "global a", "yield #"),
    *("d = DAG('d', schedule=#, start_date=#)", "with DAG(#, default_args=#, catchup=#, schedule='@daily'):\n@"),
]
JUNK_HEAD = AIRFLOW_3 + (
    "from airflow.sdk import *; from airflow.sdk import Asset, AssetOrTimeSchedule; from copy import deepcopy\n"
    "from dagwhen.engine.plugin import TradingCloseTimetable as Close; from zoneinfo import ZoneInfo\n"
    "from dateutil.relativedelta import relativedelta; from pathlib import Path; a = {}; b = [1]\n"
)


def junk_expression(rng, depth):
    if depth == 0 or rng.random() < 0.3:
        return rng.choice(ATOMS)
    shape = rng.choice(SHAPES)
    if rng.random() < 0.6:
        arguments = ["#"] * rng.randrange(3) + [f"{each}=#" for each in rng.sample(KEYWORDS, rng.choice([0, 0, 1, 2]))]
        shape = f"{rng.choice([rng.choice(CALLEES), '(#).' + rng.choice(METHODS)])}({', '.join(arguments)})"
    first, *rest = shape.split("#")
    return first + "".join(junk_expression(rng, depth - 1) + each for each in rest)


def junk_lines(rng, depth):
    for line in rng.choice([each for each in STATEMENTS if depth or "@\n" not in each + "\n"]).split("\n"):
        if line == "@":
            yield from (f" {each}" for each in junk_lines(rng, depth - 1))
        else:
            first, *rest = line.split("#")
            yield first + "".join(junk_expression(rng, 2) + each for each in rest)


@pytest.mark.slow
@pytest.mark.parametrize("block", range(2 * ROUNDS))
def test_junk_gives_a_value_or_a_clear_refusal(read, block):
    for seed in range(block * 150, (block + 1) * 150):
        rng = random.Random(seed)
        lines = [line for _ in range(rng.randrange(6)) for line in junk_lines(rng, 2)]
        arguments = {"schedule": "'@daily'"} | {each: junk_expression(rng, 2) for each in rng.sample(KEYWORDS[:5], 2)}
        text = "\n".join([*lines, f"z = DAG('z', {', '.join(f'{key}={code}' for key, code in arguments.items())})"])
        if seed % 10 == 0:
            cutoff = rng.randrange(len(text))
            text = text[:cutoff] + chr(rng.randrange(256)) + text[cutoff + 1 :]
        for spec in read(text, JUNK_HEAD):
            try:
                words = " ".join(Prediction.of(spec, CLOCK).assumptions)
            except InputError as refusal:
                words = str(refusal)
                assert words.endswith((".", "?")), text
            assert not any(each in spec.name + words for each in "\x1b\ud800\n"), text


def test_a_million_short_lines_are_refused_before_they_are_parsed(read):
    (spec,) = read("x=1\n" * 1_000_000)
    assert "limit of 250,000 tokens" in spec.problem


def test_long_text_and_comments_do_not_count_towards_that_limit(read):
    filler = f"# {'word ' * 100}\nQ = '{'word ' * 100}'\n" * 1500
    assert crons(read(f"{filler}d = DAG('d', schedule='@daily')")) == {"d": "@daily"}
