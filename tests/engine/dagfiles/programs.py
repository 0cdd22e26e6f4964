"""Small random programs that make DAGs, and what they make when they are run for real."""

import builtins
import os
import random
import re
from types import SimpleNamespace

HELPER = """
count = 1
table = {"a": 4, "b": 5}
def bump(by):
    global count
    count += by
    table["a"] = count
    return count
"""

HEAD = """
import contextlib, copy, dataclasses, enum, functools, os, outside, helper
from airflow.sdk import DAG
from helper import table
x, y, z = 1, 2, 3
d, e = {"a": 6, "b": 7}, {"a": 8, "b": 9}
l, m = [d, {"a": 10, "b": 11}], [12, 13, 14]
class Box:
    shared = 15
    def __init__(self, v=16):
        self.v, self.d = v, {"a": v, "b": 0}
    def set(self, v):
        self.v = v
        return self
    @property
    def twice(self):
        return self.v * 2
    @classmethod
    def share(cls, v):
        cls.shared = v
    def __enter__(self):
        self.v += 1
        return self
    def __exit__(self, *error):
        self.v += 2
class Crate(Box):
    def set(self, v):
        return super().set(v + 1)
@dataclasses.dataclass
class Job:
    v: int = 17
    d: dict = dataclasses.field(default_factory=lambda: {"a": 18, "b": 19})
class Hour(enum.Enum):
    EARLY = 4
    LATE = 20
class Team(DAG):
    def __init__(self, name, hour):
        super().__init__(name, schedule=f"0 {hour % 24} * * *")
@contextlib.contextmanager
def shifted(by):
    e["a"] += by
    try:
        yield e["a"]
    finally:
        e["b"] += by
o, p = Box(), Crate(21)
def f(a=0, *rest, **more):
    return a
g = h = f
"""

# Each capital that stands alone is filled in: Number, Dict, List of dicts, nuMbers, Test, Object, Key, Function.
FORMS = {
    "N": [
        *("x", "y", "z", "x", "y", "3", "7", "D[K]", "D[K]", "o.v", "O.v", "O.twice", "Box.shared", "helper.count"),
        *("(N + N)", "(N if T else N)", "(N or N)", "(N and N)", "len(M)", "sum(M)", "max(M, default=0)", "len(D)"),
        *("D.get(K, N)", "D.get('c', N)", "D.setdefault('c', N)", "D.pop('c', N)", "F(N)", "F(a=N)", "F(*M[:1])"),
        *("F(**D)", "[*M, 0][0]", "[0, *M][-1]", "helper.bump(N)", "Hour.LATE.value", "Job(N).v", "(lambda: N)()"),
        *("next((i for i in M if T), N)", "getattr(O, 'w', N)", "functools.partial(F, N)()", "int(str(N))"),
        *(
            "next(iter(D.values()), 0)",
            "functools.reduce(lambda a, b: a + b, M, N)",
            "dataclasses.replace(Job(), v=N).v",
        ),
    ],
    "D": [
        *("d", "e", "d", "e", "table", "o.d", "O.d", "L[0]", "L[-1]", "{'a': N, 'b': N}", "{**D, K: N}", "dict(D)"),
        *("D.copy()", "(D | D)", "(D if T else D)", "copy.deepcopy(D)", "{k: N for k in D}", "Job().d", "dict(D, b=N)"),
        *("min(L, key=lambda i: i['a'])", "{'p': D, 'q': D}['p' if T else 'q']"),
    ],
    "L": [
        *("l", "l", "[D, D]", "L[:1]", "L[::-1]", "sorted(L, key=lambda i: i['b'])", "(L + L)", "list(reversed(L))"),
        *("[i for i in L]", "(L * 2)", "copy.copy(L)", "[*filter(lambda i: T, L), D]", "list(map(dict, L))"),
    ],
    "M": [
        *("m", "m", "[N, N]", "list(D.values())", "[i + N for i in M if T]", "list(range(N % 3))", "sorted(M)"),
        *(
            "list(map(F, M))",
            "[a + b for a, b in zip(M, M)]",
            "[i for i, _ in enumerate(M)]",
            "M[1:]",
            "sorted({N, N})",
        ),
    ],
    "T": [
        *("N > N", "N % 2", "N == N", "'c' in D", "N in M", "not (T)", "(T and T)", "(T or T)", "D is D", "bool(M)"),
        *("any(i > N for i in M)", "isinstance(O, Crate)", "N < N < N", "hasattr(O, 'w')"),
    ],
    "O": ["o", "p", "o", "p", "Box(N)", "Crate(N)", "O.set(N)", "(O if T else O)", "copy.copy(O)"],
    "K": ["'a'", "'b'", "'a'", "'b'", "('a' if T else 'b')"],
    "F": ["f", "g", "h", "(lambda a=0, **more: N)", "(F if T else F)", "{'p': F, 'q': F}['p' if T else 'q']"],
    "V": ["x", "y", "z"],
}
UNSEEN = {
    "T": [*["outside.flag()"] * 6, *["os.getenv('MODE', 'a') == 'b'", "os.getenv('MODE', 'a') == 'a'"] * 2],
    "N": ["outside.number()", "int(os.getenv('HOUR', '5'))", "outside.call(F, N)"],
    "M": ["outside.numbers()"],
    "D": ["outside.pick(D, D)"],
}
SIMPLE = [
    *("V = N", "V = N", "V += N", "V, V = N, N", "D[K] = N", "D[K] = N", "D['c'] = N", "D[K] += N", "d = D", "e = D"),
    *("D.update(a=N)", "D.update(D)", "d |= D", "m.append(N)", "m += [N]", "m = M", "l = L", "l.append(D)", "l[0] = D"),
    *("m.reverse()", "m.sort()", "m.insert(0, N)", "m[:1] = [N]", "O.v = N", "O.w = N", "O.set(N)", "O.d = D", "o = O"),
    *(
        "Box.share(N)",
        "setattr(O, 'v', N)",
        "F(N)",
        "g = F",
        "globals()['x'] = N",
        "globals().update(y=N)",
        "V = (V := N) + 1",
    ),
    *("[(V := i) for i in M]", "helper.count = N", "vars(O)['v'] = N", "V, *m = [N, N, N]"),
    *["globals()[NAME] = DAG(NAME, schedule=CRON)", "with DAG(NAME, schedule=CRON): pass", "with Team(NAME, N): pass"]
    * 2,
]
UNSEEN_SIMPLE = ["outside.tune(D)", "outside.tune(L)", "outside.tune(O)", "outside.call(F, N)", "outside.risk()"]
COMPOUND = [
    *(
        "if T:|B",
        "if T:|B|else:|B",
        "if T:|B|elif T:|B|else:|B",
        "for V in M[:3]:|LOOP",
        "for d in L[:3]:|LOOP|else:|B",
    ),
    *("for k, V in list(D.items()):|LOOP", "try:|B|except KeyError:|B", "try:|B|finally:|B", "with O as p:|B"),
    *("try:|B| V = D['c']|B|except KeyError:|B|else:|B", "with shifted(N) as V:|B", "while T and outside_fuel():|LOOP"),
    *("with contextlib.suppress(KeyError):|B| V = D['c']|B", "match N % 3:| case 0:|BB| case V if T:|BB"),
    *("match D:| case {'c': V}:|BB| case _:|BB", "def g(a=N, *rest, **more):|GLOBAL|BODY| return N"),
    *(
        "def h(a=0, b=D, **more):|GLOBAL| a = N|BODY| return a",
        "def turns():|GLOBAL|B| yield N|B| yield N|for V in turns():|LOOP",
    ),
    "def counter():| c = N| def step(a=0, **more):|  nonlocal c|  c += a + 1|  return c| return step|h = counter()",
]
_HOLE = re.compile(r"\b([NDLMTOKFV]|CRON)\b")


class Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.is_closed = seed % 3 == 0  # Nothing in it hangs on the outside.
        self.dags = 0

    def fill(self, text, depth):
        def one(series):
            if series[1] == "CRON":
                return self.fill("'0 %d * * *' % (N % 24)", depth)
            forms = FORMS[series[1]] + ([] if self.is_closed else UNSEEN.get(series[1], []))
            if depth <= 0:
                forms = [each for each in forms if not _HOLE.search(each)] or ["x > 1"]
            return self.fill(self.rng.choice(forms), depth - 1)

        return _HOLE.sub(one, text)

    def block(self, depth, jumps, count):
        for _ in range(count):
            if depth and self.rng.random() < 0.35:
                yield from self.compound(depth - 1, jumps)
            elif jumps and self.rng.random() < 0.25:
                yield self.fill(f"if T: {self.rng.choice(jumps)}", 2)
            else:
                self.dags += 1
                form = self.rng.choice(SIMPLE + ([] if self.is_closed else UNSEEN_SIMPLE))
                yield self.fill(form.replace("NAME", f"'dag_{self.dags}'"), self.rng.choice([1, 2]))

    def compound(self, depth, jumps):
        form = self.rng.choice(COMPOUND)
        inner = {"B": [] if form.startswith("def") else jumps, "BB": jumps, "BODY": ["return N"]}
        inner["LOOP"] = [*jumps, "break", "continue"]
        for line in form.split("|"):
            if line == "GLOBAL":
                yield " global x, y, z, d, e, l, m, o, p, g, h"
            elif line in inner:
                indent = "  " if line == "BB" else " "
                yield from (indent + each for each in self.block(depth, inner[line], self.rng.randint(1, 2)))
            else:
                yield self.fill(line.replace("outside_fuel()", "fuel.pop()"), 2)

    def program(self):
        lines = list(self.block(2, [], self.rng.randint(2, 6)))
        shown = ["x", "y", "z", "d['a']", "e['b']", "o.v", "sum(m)", "l[0]['a']", "table['a']"]
        last = [f"with Team('last_{at}', {each}): pass" for at, each in enumerate(shown)]
        return "\n".join([HEAD, "fuel = [0] * 200 + [1, 1]", *lines, *last, ""])


class Outside:
    """A library that the reader cannot see."""

    def __init__(self, rng, raises):
        self.rng, self.raises = rng, raises

    def flag(self):
        return self.rng.random() < 0.5

    def number(self):
        return self.rng.randrange(24)

    def numbers(self):
        return [self.number() for _ in range(self.rng.randrange(4))]

    def pick(self, *options):
        return self.rng.choice(options)

    def call(self, function, argument):
        return sum(function(argument + self.number()) for _ in range(self.rng.randrange(3)))

    def tune(self, thing):
        thing = thing[0] if isinstance(thing, list) else thing
        if isinstance(thing, dict):
            thing[self.rng.choice("abc")] = self.number()
        else:
            thing.v = thing.d["a"] = self.number()

    def risk(self):
        if self.raises and self.flag():
            raise KeyError


def really_made(program, seed, *, raises=False):
    """The schedules of each DAG that Airflow would find, or None if the program raises."""
    rng, found = random.Random(seed), []

    class DAG:
        def __init__(self, dag_id, schedule):
            self.dag_id, self.schedule = dag_id, schedule

        def __enter__(self):
            found.append(self)

        def __exit__(self, *error):
            pass

    helper = type(os)("helper")
    exec(HELPER, vars(helper))
    modules = {
        "airflow.sdk": SimpleNamespace(DAG=DAG),
        "helper": helper,
        "os": SimpleNamespace(getenv={}.get),
        "outside": Outside(rng, raises),
    }

    def importing(name, *rest):
        return modules.get(name) or __import__(name, *rest)

    names = {"__builtins__": {**vars(builtins), "__import__": importing}, "__name__": __name__}
    try:
        exec(program, names)
    except RecursionError:
        return {}
    except Exception:
        return None
    made = {}
    for dag in [*found, *(each for each in names.values() if isinstance(each, DAG))]:
        made.setdefault(dag.dag_id, set()).add(dag.schedule)
    return made
