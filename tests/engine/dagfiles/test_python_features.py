"""Python that must be followed to find a DAG, and what is left where it cannot be."""

import io
import random
import zipfile
from pathlib import Path

import pytest

from dagwhen.engine.dagfiles.deployment import DeployedValue, Deployment
from dagwhen.engine.dagfiles.reader import DagReader
from dagwhen.engine.releases import Release
from tests.engine.dagfiles.conftest import AIRFLOW_3, EITHER, crons
from tests.support import CLOCK, sources_in

MAKE = "def make(name='d'):\n    with DAG(name, schedule='@daily'): ...\n"


@pytest.mark.parametrize(
    "text",
    [
        "class Flow(DAG):\n  def __init__(self, n):\n    DAG.__init__(self, n, schedule='@daily')\nwith Flow('d'): ...",
        "from functools import partial\nd = partial(DAG, schedule='@daily')('d')",
        "from cosmos import DbtDag\nDbtDag(dag_id='d', schedule='@daily')",
        "from collections import namedtuple\nn, s = namedtuple('J', 'n s')('d', '@daily')\nd = DAG(n, schedule=s)",
        "import attrs\n@attrs.define\nclass J:\n  s: str = attrs.field(default='@daily')\nd = DAG('d', schedule=J().s)",
        "import enum\nclass S(str, enum.Enum):\n    A = '@daily'\nd = DAG('d', schedule=S['A'])",
        "import sys\nsetattr(sys.modules[__name__], 'd', DAG('d', schedule='@daily'))",
        "S = {'live': {'s': '@daily'}, 'test': {'s': None}}[outside.env()]['s']\nd = DAG('d', schedule=S)",
        "S = {'live': '@daily'}.get(outside.env())\nd = DAG('d', schedule=S)",
        "S = Variable.get('s', '')\nS = S if S != '' else None\nd = DAG('d', schedule=S or '@daily')",
        "C = {'s': '@daily'}\n@outside.retry\ndef work():\n    print(C['s'])\nd = DAG('d', schedule=C['s'])",
        "import collections\nC = collections.defaultdict(list)\nC[1].append('@daily')\nd = DAG('d', schedule=C[1][0])",
        "os.environ['S'] = '@daily'\nos.environ.setdefault('S', 'x')\nd = DAG('d', schedule=os.getenv('S', '@hourly'))",
        "try:\n    S = Variable.get('s')\nexcept KeyError:\n    S = '@daily'\nd = DAG('d', schedule=S)",
        "import pydantic\nclass C(pydantic.BaseModel):\n  s: str = '@hourly'\nd = DAG('d', schedule=C(s='@daily').s)",
        "import pydantic\nclass C(pydantic.BaseModel):\n  s: list = ['@daily']\nC().s.clear()\n"
        "d = DAG('d', schedule=C().s[0])",
        "d = DAG('d', schedule=outside.live() and '@daily' or None)",
        "d = DAG('d', schedule=os.environ['S'] if 'S' in os.environ else '@daily')",
        "def f(d):\n  try:\n    return Variable.get('s')\n  except:\n    return d\nd = DAG('d', schedule=f('@daily'))",
        "@dag(schedule='@daily')\n@outside.timed\ndef d(): ...\nd()",
        "import re\nd = DAG(re.sub(r'[^a-z]+', '', 'd 1'), schedule='@daily')",
        f"{MAKE}(lambda: make())()",
        f"{MAKE}def never():\n    return DAG('e')\nmake()",
    ],
)
def test_these_are_followed(read, text):
    assert crons(read(text)) == {"d": "@daily"}


@pytest.mark.parametrize(
    "text",
    [
        f"{MAKE}outside.later(make)",
        f"{MAKE}outside.later(lambda: make())",
        f"{MAKE}import asyncio\nasync def main():\n    make()\nasyncio.run(main())",
        f"{MAKE}try:\n    outside.check()\nexcept OSError:\n    make()",
        f"{MAKE}if __name__ == '__main__':\n    make()",
        "class Maker:\n    def make(self):\n        with DAG('d', schedule='@daily'): ...\noutside.use(Maker())",
        "outside.register(globals())",
        "from . import neighbour\nd = DAG('d', schedule='@daily')",
        "dag = outside.Pipeline('d').build()",
        "@outside.etl(schedule='@daily')\ndef d(): ...",
        "for each in outside.pipelines():\n    globals()[each.name] = each.build()",
        "import pydantic\nclass C(pydantic.BaseModel):\n  s: timedelta\nd = DAG('d', schedule=C(s='P1D').s)",
        "import re\nC = ['@daily']\nre.sub('a', lambda _: C.pop(), 'a')\nd = DAG('d', schedule=C[0])",
        "import sys\nd = DAG('d', schedule='@daily')\nsys.exit(1)",
        "C = {'s': '@daily'}\nkept = outside.tune([C])\nd = DAG('d', schedule=C['s'])",
        "C = {'s': '@daily'}\noutside.later(lambda: C.clear())\nd = DAG('d', schedule=C['s'])",
        "C = ['@daily']\ndef f():\n  for i in range(2000): C[0] = i\noutside.go(f)\nd = DAG('d', schedule=C[0])",
        "def big():\n    for i in range(2000): i += 1\n    with DAG('d'): ...\noutside.go(big)",
        "d = DAG('d', schedule='@daily')\n{}[1]",
        "d = DAG('d', schedule='@daily')\n(lambda: 1)(2)",
    ],
)
def test_these_are_listed_as_unresolved(read, text):
    specs = read(text)
    assert specs
    assert all(spec.problems and spec.line for spec in specs)


def test_a_dag_under_a_variable_with_an_empty_default_is_not_said_to_be_rejected(read):
    (spec,) = read("S = Variable.get('s', '')\nif S:\n    d = DAG('d', schedule=S)")
    assert "depends on Variable.get('s', '')" in spec.problem


def test_variables_that_are_given_are_not_assumptions(folder):
    text = "d = DAG('d', schedule=Variable.get('c', {}, deserialize_json=True)['when'])"
    folder({"one.py": AIRFLOW_3 + text})
    (spec,) = DagReader(Path("one.py")).read(
        Path("one.py"), Deployment(variables={"c": DeployedValue('{"when": "@daily"}')})
    )
    assert (spec.stated["cron"], spec.assumptions) == ("@daily", ())


def test_an_import_in_a_try_is_assumed_to_work_and_is_not_a_version_hint(read):
    (spec,) = read(
        "try:\n  from airflow.sdk import DAG\nexcept ImportError:\n  from airflow import DAG\nd = DAG('d')", ""
    )
    assert [each.text for each in spec.assumptions] == ["Took the try (one.py:1) to raise nothing."]
    assert not spec.dag.airflow_3_hint


@pytest.mark.parametrize(
    ("tried", "error", "on_2", "on_3"),
    [
        ("from airflow.sdk import Asset", "ImportError", "@hourly", "@daily"),
        ("from airflow.utils.dates import days_ago", "ImportError", "@daily", "@hourly"),
        ("d = DAG('d', schedule_interval=None)", "TypeError", "@daily", "@hourly"),
    ],
)
def test_what_the_release_lacks_raises_where_the_file_expects_it(folder, tried, error, on_2, on_3):
    text = f"try:\n    {tried}\n    S = '@daily'\nexcept {error}:\n    S = '@hourly'\n"
    root = folder({"one.py": f"{EITHER}{text}d = DAG('d', schedule=S, start_date=datetime(2026, 1, 1))"})
    read = [DagReader(root).read(root / "one.py", Deployment(Release.parse(each))) for each in "23"]
    assert list(map(crons, read)) == [{"d": on_2}, {"d": on_3}]


@pytest.mark.parametrize(("start", "runs"), [("datetime.min", True), ("datetime(2999, 1, 1)", False)])
def test_a_start_that_stands_for_always_or_never(settings, start, runs):
    found = settings(f"d = DAG('d', schedule='@daily', start_date={start}, catchup=False)")
    assert (found.restriction.earliest < CLOCK) is runs


def test_make_aware_takes_the_second_of_a_repeated_time(read):
    start = "timezone.make_aware(datetime(2026, 11, 1, 1, 30), pendulum.timezone('America/Chicago'))"
    (spec,) = read(f"from airflow.utils import timezone\nd = DAG('d', schedule='@daily', start_date={start})")
    assert spec.stated["start"] == "2026-11-01T01:30:00-06:00"


def test_code_under_a_version_test_is_not_a_version_hint(read):
    text = "if outside.VERSION < 3:\n  d = DAG('d', schedule_interval=None)\nelse:\n  d = DAG('d', schedule=None)"
    assert not read(text, EITHER)[0].dag.airflow_2_hint


def test_an_unused_factory_is_listed_only_when_its_file_is_opened_alone(folder):
    root = folder(
        {"idle.py": AIRFLOW_3 + "@dag(schedule='@daily')\ndef idle(): ...", "one.py": f"{AIRFLOW_3}{MAKE}make()"}
    )
    assert crons(sources_in(root)) == {"d": "@daily"}
    assert crons(sources_in(root / "idle.py")) == {"idle": None}


def test_a_dag_made_by_an_import_is_listed_once(folder):
    files = {"a.py": AIRFLOW_3 + "from b import d", "b.py": AIRFLOW_3 + "d = DAG('d', schedule='@daily')"}
    assert [spec.file.name for spec in sources_in(folder(files))] == ["b.py"]
    assert [spec.file.name for spec in sources_in(folder({".airflowignore": "b.py"}))] == ["a.py"]


def test_what_one_import_does_to_another_module_holds_for_just_the_files_that_import_it(folder):
    text = AIRFLOW_3 + "{}\nfrom shared import C\nd = DAG('{}', schedule=C['s'])"
    files = {f"{name}.py": text.format("import tuning" * (name in "bd"), name) for name in "abcd"}
    files |= {"shared.py": "C = {'s': '@daily'}", "tuning.py": "import shared\nshared.C['s'] = '@hourly'"}
    assert crons(sources_in(folder(files))) == {"a": "@daily", "b": "@hourly", "c": "@daily", "d": "@hourly"}


@pytest.mark.parametrize("seed", [17, 27, 44])
def test_imports_in_any_order_give_what_a_fresh_reader_gives(folder, seed):
    rng, names = random.Random(seed), [f"m{each}" for each in range(5)]

    def lines(among):
        forms = ["import {0}", "import {0}\n{0}.C[0] += {1}", "import {0}\nC[0] += {0}.C[0] * {1}"]
        return "".join(rng.choice(forms).format(rng.choice(among), rng.randint(1, 9)) + "\n" for _ in range(2))

    files = {f"{name}.py": "C = [1]\n" + lines(names[: at + 2]) for at, name in enumerate(names)}
    last = "import m0, m1, m2, m3, m4\nd = DAG(str(C[0]) + str(sum(m.C[0] for m in (m0, m1, m2, m3, m4))))"
    root = folder(files | {f"d{each}.py": f"{AIRFLOW_3}C = [1]\n{lines(names)}{last}" for each in range(30)})
    reader, deployment = DagReader(root), Deployment()
    for file in sorted(root.glob("d*.py")):
        assert reader.read(file, deployment)[0].name == DagReader(root).read(file, deployment)[0].name


def test_the_projects_own_settings_files_are_read_and_no_others(folder):
    text = """
import json, pathlib, yaml
for path in (pathlib.Path(__file__).parent / 'jobs').glob('*.yaml'):
    globals()[path.stem] = DAG(path.stem, schedule=yaml.safe_load(path.read_text())['when'])
for name, way in ('near', '..'), ('far', '../..'):
    with open(os.path.join(os.path.dirname(__file__), way, 'c.json')) as file:
        globals()[name] = DAG(name, schedule=json.load(file)['when'])
"""
    settings = dict.fromkeys(("c.json", "repo/c.json"), '{"when": "@weekly"}')
    root = folder({"repo/dags/one.py": AIRFLOW_3 + text, "repo/dags/jobs/a.yaml": "when: '@daily'", **settings})
    assert crons(sources_in(root / "repo/dags")) == {"a": "@daily", "near": "@weekly", "far": None}


@pytest.mark.parametrize("path", ["'/opt/airflow/dags/c.json'", "os.environ['HOME'] + '/dags/c.json'", "'dags/c.json'"])
def test_a_file_named_by_its_deployment_path_is_an_assumption(folder, read, path):
    folder({"dags/c.json": '"@daily"'})
    (spec,) = read(f"import json\nd = DAG('d', schedule=json.load(open({path})))")
    assert (spec.stated["cron"], "the project's c.json" in spec.assumptions[0].text) == ("@daily", True)


@pytest.mark.parametrize(
    "path",
    [
        "'/opt/airflow/dags/gone/c.json'",
        "'/home/airflow/gcs/data/c.json'",
        "f\"/opt/airflow/dags/{os.environ['STAGE']}/c.json\"",
        "f\"{os.environ['HOME']}/stages/{os.environ['STAGE']}/c.json\"",
    ],
)
def test_another_file_of_the_same_name_is_not_taken_for_it(folder, read, path):
    folder({"c.json": '"@daily"', "stages/live/c.json": '"@hourly"'})
    assert crons(read(f"import json\nd = DAG('d', schedule=json.load(open({path})))")) == {"d": None}


def test_a_file_that_a_loop_skips_makes_no_dag(folder, read):
    folder({"jobs/a.json": '{"on": true}', "jobs/b.json": '{"on": false}', "jobs/README.md": ""})
    text = """import json
for name in os.listdir("/opt/airflow/jobs"):
    if not name.endswith(".json") or not json.load(open(f"/opt/airflow/jobs/{name}"))["on"]:
        continue
    with DAG(name[0], schedule="@daily"): ...
"""
    assert crons(read(text)) == {"a": "@daily"}


@pytest.mark.parametrize("field", ["str = Field(alias='when')", "Annotated[str, AfterValidator(str.upper)]"])
def test_a_field_that_pydantic_may_change_leaves_the_other_dags_alone(read, field):
    text = f"""from typing import Annotated
from pydantic import AfterValidator, BaseModel, Field
class Job(BaseModel):
    cron: {field}
a, b = DAG("a", schedule=Job(cron="@daily").cron), DAG("b", schedule="@daily")
"""
    assert crons(read(text)) == {"a": None, "b": "@daily"}


def test_modules_are_found_in_src_and_where_the_file_says(folder):
    text = "import sys, near\nsys.path.append(os.path.dirname(__file__) + '/../a/b')\nimport far\n"
    files = {"src/near.py": "NAME = 'd'", "a/b/far.py": "WHEN = '@daily'"}
    root = folder({"dags/one.py": f"{AIRFLOW_3}{text}d = DAG(near.NAME, schedule=far.WHEN)", **files})
    assert crons(sources_in(root / "dags")) == {"d": "@daily"}


def test_a_copy_of_a_dag_is_another_dag(read):
    text = "import copy\na = DAG('a', schedule='@daily')\nb = copy.deepcopy(a)\nb.dag_id = 'b'"
    assert crons(read(text)) == {"a": "@daily", "b": None}


def test_zipped_dags_are_read_as_airflow_reads_them(folder):
    text = AIRFLOW_3 + "from kit.times import WHEN\nd = DAG('{}', schedule=WHEN)"
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("top.py", text.format("top"))
        archive.writestr("kit/below.py", text.format("below"))
        archive.writestr("kit/times.py", "WHEN = '@daily'")
    specs = sources_in(folder({"good.zip": packed.getvalue(), "torn.zip": packed.getvalue()[:-30]}))
    assert crons(specs) == {"top": "@daily", "torn": None}
    assert specs[0].place.endswith("good.zip/top.py:3")


@pytest.mark.parametrize(
    ("arguments", "defaults", "ignored"),
    [
        ("schedule='@daily'", "'schedule': '0 0 * * *', 'catchup': True", {}),
        (
            "schedule='@daily', catchup=True",
            "'schedule': None, 'catchup': False",
            {"schedule": "None", "catchup": "False"},
        ),
        ("tags=[]", "'schedule_interval': '@daily'", {}),
        ("tags=[]", "'schedule_interval': '@hourly'", {"schedule_interval": "'@hourly'"}),
        ("schedule=None", "'catchup': False", {}),
    ],
)
def test_default_args_that_airflow_does_not_look_at(read, arguments, defaults, ignored):
    text = f"d = DAG('d', concurrency=1, {arguments}, default_args={{'start_date': '2026-01-01', {defaults}}})"
    assert read(text, EITHER)[0].dag.ignored_arguments == ignored


@pytest.mark.parametrize(
    ("own", "default", "start", "zone"),
    [
        (
            "datetime(2026, 1, 5)",
            "pendulum.datetime(2026, 1, 1, tz='Asia/Tokyo')",
            "2026-01-05T00:00:00+00:00",
            "Asia/Tokyo",
        ),
        ("datetime(2026, 1, 5)", "'2026-01-09'", "2026-01-09T00:00:00+00:00", "UTC"),
        ("None", "datetime(2026, 1, 9)", "2026-01-09T00:00:00+00:00", None),
    ],
)
def test_airflow_2_looks_in_default_args_for_more(read, own, default, start, zone):
    text = f"d = DAG('d', schedule_interval='@daily', start_date={own}, default_args={{'start_date': {default}}})"
    (spec,) = read(text, EITHER)
    assert (spec.stated["start"], spec.stated.get("tz")) == (start, zone)


def test_airflow_2_rejects_a_schedule_with_no_start_date(read):
    scheduled, manual = read("a = DAG('a', schedule_interval='@daily')\nb = DAG('b', schedule_interval=None)", EITHER)
    assert ([each.key for each in scheduled.problems], manual.problems) == (["start"], ())
