from dataclasses import replace

import pytest

from dagwhen.engine.project.pairing import pair_specs
from dagwhen.engine.queries.check import check_project
from dagwhen.engine.rules.checker import TypedSpan
from dagwhen.engine.rules.findings import ProjectFinding, new_findings
from dagwhen.engine.rules.registry import RULES_BY_CODE
from dagwhen.engine.rules.rule import Note, Severity
from dagwhen.engine.rules.waivers import CheckResult
from dagwhen.engine.settings.spec import ScheduleSpec
from tests.projects import CLOCK, HEAD, dag, project, sensor

ODD = "'*/45 * * * *'"


def nameless(function):
    return f"{HEAD}import m\ndag = DAG(m.{function}(), schedule='@daily')"


def finding(code="gap", name="a", task=None, **note):
    return ProjectFinding(
        name,
        ScheduleSpec(name=name),
        Note(RULES_BY_CODE[code], "", **{"start": 0, "end": 10, "count": 2} | note),
        task=task,
    )


@pytest.mark.parametrize(
    ("old", "new", "is_news"),
    [
        (finding(), finding(start=500, end=510), False),
        (finding(), finding(count=1, end=5), False),
        (finding(), finding(count=3), True),
        (finding(), finding(end=11), True),
        (finding(), finding(name="b"), True),
        (finding(), finding("overlap"), True),
        (finding("sensor-misses", task="x"), finding("sensor-misses", task="y"), True),
        (finding("sensor-misses", task="x"), finding("sensor-misses", task="x", count=3), True),
        (finding("sensor-misses", task="x"), finding("sensor-misses", task="x", end=99), False),
        (finding("empty-window"), finding("empty-window", count=99), False),
        (finding("empty-window"), finding("empty-window", level=Severity.ERROR), True),
        (finding("empty-window", level=Severity.ERROR), finding("empty-window"), False),
        (finding(causes=frozenset("a")), finding(causes=frozenset("ab")), True),
        (finding(causes=frozenset("ab")), finding(causes=frozenset("a")), False),
    ],
)
def test_what_is_news(old, new, is_news):
    assert new_findings([old], [new]) == [new] * is_news


def test_an_old_finding_accounts_for_one_new_one():
    assert len(new_findings([finding()], [finding(), finding()])) == 1


def test_an_identity_survives_moved_lines_and_a_later_clock(folder):
    def identities(lines, now):
        files = {
            "a": dag("a", ODD),
            "b": dag("b", body=sensor("a", 0.5)),
            "c": nameless("f").replace("'@daily'", "g()"),
        }
        folder({f"dags/{name}.py": b"\n" * lines + text.encode() for name, text in files.items()})
        found = check_project(project(now=now), TypedSpan())
        return {each.identity for each in found if each.severity is not Severity.INFO}

    assert identities(0, "2026-12-25") == identities(7, "2027-06-01")
    assert {each.code for each in identities(0, "2026-12-25")} == {"cron-surprise", "sensor-misses", "import-error"}


@pytest.mark.parametrize(
    ("severities", "fails", "strictly"),
    [([], False, False), (["info"], False, False), (["info", "warning"], False, True), (["error"], True, True)],
)
def test_what_fails_a_check(severities, fails, strictly):
    verdict = CheckResult(tuple(finding(level=Severity(each)) for each in severities))
    assert (verdict.fails(), verdict.fails(strict=True)) == (fails, strictly)


def verdict_on(folder, files, ignored=()):
    folder({".git/HEAD": "", **files})
    read = project()
    verdict = CheckResult.of(check_project(read, TypedSpan()), read.config, ignored)
    kept, waived = (
        [each.subject for each in side if each.severity != "info"] for side in (verdict.findings, verdict.waived)
    )
    return kept, waived, verdict.waiver_errors


def test_a_comment_waives_on_any_line_of_the_dags_own_call(folder):
    text = f"""{HEAD}
# dagwhen: ignore[cron-surprise]
with DAG("above", schedule={ODD}):
    pass  # dagwhen: ignore[cron-surprise]
with DAG(
    "middle",
    schedule={ODD},  # noqa  # dagwhen: ignore[gap, cron_surprise]
):
    pass
with DAG("other_code", schedule={ODD}):  # dagwhen: ignore[gap]
    pass
with DAG("in_a_string", schedule={ODD}, doc_md="# dagwhen: ignore[cron-surprise]"):
    pass
"""
    assert verdict_on(folder, {"dags/a.py": text}) == (["above", "other_code", "in_a_string"], ["middle"], ())


def test_a_comment_on_a_sensor_waives_that_sensor_alone(folder):
    body = f"{sensor('a', 1, 'meant')}  # dagwhen: ignore[sensor-misses]\n    {sensor('a', 2)}"
    files = {"dags/a.py": dag("a"), "dags/b.py": dag("b", body=body)}
    assert verdict_on(folder, files) == (["b, task wait"], ["b, task meant"], ())


@pytest.mark.parametrize(("comment", "said"), [("ignore", "waives nothing"), ("ignore[cron-suprise]", "cron-surprise")])
def test_a_comment_that_waives_nothing_is_complained_of(folder, comment, said):
    kept, _, (complaint,) = verdict_on(folder, {"dags/a.py": dag("a", ODD).replace("):", f"):  # dagwhen: {comment}")})
    assert (kept, "a.py:5: " in complaint, said in complaint) == (["a"], True, True)


def test_a_schedule_files_comment_waives_on_the_line_of_its_table(folder):
    table = '[[schedule]]{}\nname = "{}"\ncron = "*/45 * * * *"\n'
    text = table.format("", "a") + table.format("  # dagwhen: ignore[cron-surprise]", "b")
    assert verdict_on(folder, {"dags/s.toml": text}) == (["a"], ["b"], ())


def test_a_sensor_that_a_helper_makes_is_found_and_waived_in_the_helpers_file(folder):
    helper = f"{HEAD}def wait():\n    {sensor('a', 1)}"
    files = {"dags/a.py": dag("a"), "dags/b.py": "from waits import wait; " + dag("b", body="wait()")}
    assert verdict_on(folder, files | {"dags/waits.py": helper})[0] == ["b, task wait"]
    (miss,) = (each for each in check_project(project(), TypedSpan()) if each.task)
    assert miss.place.replace("\\", "/") == "dags/b.py:6"
    assert verdict_on(folder, {"dags/waits.py": f"{helper}  # dagwhen: ignore[sensor-misses]"})[0] == []


def test_findings_are_in_order_of_harm_and_then_of_place(folder):
    two = f"{dag('z', ODD)}with DAG('y', schedule={ODD}):\n    pass"
    folder({"dags/a.py": b"\n" * 9 + two.encode(), "dags/b.py": dag("x", ODD), "dags/c.py": dag("w", "f()")})
    read = project()
    verdict = CheckResult.of(reversed(check_project(read, TypedSpan())), read.config)
    assert [each.name for each in verdict.findings[:4]] == ["w", "z", "y", "x"]


def test_the_configuration_and_the_caller_waive(folder):
    files = {
        "dags/a.py": dag("legacy_a", ODD),
        "dags/b.py": dag("b", ODD),
        "dags/c.py": dag("legacy_c", "'0 0 30 2 *'"),
    }
    files[".dagwhen.toml"] = 'per-dag-ignore = { "legacy_*" = ["cron-surprise"] }'
    assert verdict_on(folder, files)[:2] == (["legacy_c", "b"], ["legacy_a"])
    assert verdict_on(folder, files, ["never-fires"])[0] == ["b"]
    assert verdict_on(folder, {".dagwhen.toml": 'ignore = ["cron-surprise"]'})[0] == ["legacy_c"]


def test_dags_are_paired_by_id_then_by_likeness(folder):
    broken = f"{HEAD}dag = DAG(("
    folder(
        {"old/x.py": dag("twin"), "old/y.py": dag("twin", "'@weekly'"), "old/gone.py": dag("gone"), "old/p.py": broken}
    )
    folder(
        {
            "new/a.py": dag("twin", "'@weekly'"),
            "new/b.py": dag("twin", "f()"),
            "new/c.py": dag("twin"),
            "new/q.py": broken,
        }
    )
    pairs = pair_specs(project("old").specs, project("new").specs)
    assert [tuple(each and each.file.stem for each in pair) for pair in pairs] == [
        *(("gone", None), ("p", "q"), ("x", "c"), ("y", "a"), (None, "b"))
    ]


@pytest.mark.parametrize(
    ("old", "new", "pairs"),
    [
        ({"a": dag("x"), "b": dag("x", "'@weekly'")}, {"b": dag("x", "'@hourly'")}, ["a-", "bb"]),
        ({"a": dag("x")}, {"b": dag("x", "'@weekly'")}, ["ab"]),
        ({"a": dag("x", "f()")}, {"b": dag("y", "f()")}, ["a-", "-b"]),
        ({"a": nameless("f")}, {"a": b"\n" + nameless("g").encode()}, ["aa"]),
        ({"a": nameless("f")}, {"b": f"{nameless('f')}\nmore = 1".replace("import m", "import m\n")}, ["ab"]),
        ({"a": nameless("f")}, {"b": nameless("g")}, ["a-", "-b"]),
    ],
    ids=range(6),
)
def test_which_dag_became_which(folder, old, new, pairs):
    folder({f"{side}/{name}.py": text for side, files in (("old", old), ("new", new)) for name, text in files.items()})
    found = pair_specs(project("old").specs, project("new").specs)
    assert ["".join(each.file.stem if each else "-" for each in pair) for pair in found] == pairs


def test_a_what_if_leaves_the_project_as_it_was(folder):
    folder({"dags/a.py": dag("a"), "dags/b.py": dag("b")})
    read = project()
    a, b = read.specs
    changed = read.with_spec(a, replace(a, name="renamed"))
    assert ([each.name for each in changed.selected], read.named("a"), changed.named("a")) == (
        ["renamed", "b"],
        [a],
        [],
    )
    assert (changed.prediction(b) is read.prediction(b), read.prediction(b).settings.now) == (True, CLOCK)
