import pytest

from dagwhen.engine.queries.check import ProjectCheck
from dagwhen.engine.queries.project_change import ProjectChange
from dagwhen.engine.rules.checker import TypedSpan
from tests.projects import HEAD, dag, project, sensor

ODD = "'*/45 * * * *'"
UNKNOWN = dag("a", "DAG.elsewhere()")
WAITS = dag("b", body=sensor("a", 0))
WAITS_FOR_THREE = dag("b", body="; ".join([sensor("x", 0, "kept"), sensor("a", 1, "broken"), sensor("a", 0)]))
NAMELESS = f"{HEAD}import elsewhere\ndag = DAG(elsewhere.name(), schedule='@daily')"
STARTS_A = "from airflow.operators.trigger_dagrun import TriggerDagRunOperator as T; " + dag(
    "c", body="T(task_id='start', trigger_dag_id='a')"
)


def since_base(change):
    return change.since_base(ProjectCheck(change.new, TypedSpan()))


@pytest.fixture
def edit(folder):
    def edit(olds, news, **request):
        for side, texts in (("old", olds), ("new", news)):
            folder({f"{side}/.git": "", **{f"{side}/f{at}.py": text for at, text in enumerate(texts)}})
        return ProjectChange.between(project("old", **request), project("new", **request))

    return edit


def loud(findings):
    return [(each.name, each.code) for each in findings if each.severity != "info"]


@pytest.mark.parametrize(
    ("old", "new", "sides"),
    [
        ([dag("a")], [dag("a")], []),
        ([dag("a")], [], []),
        ([UNKNOWN], [], ["old"]),
        ([UNKNOWN], [dag("a")], ["old"]),
        ([dag("a")], [UNKNOWN], ["new"]),
        ([UNKNOWN], [UNKNOWN], ["new"]),
        ([], [UNKNOWN], ["new"]),
    ],
    ids=range(7),
)
def test_what_cannot_be_compared_is_told_once_and_hides_nothing_else(edit, old, new, sides):
    found = edit([dag("x"), *old], [dag("x", "DAG.elsewhere()"), *new]).of_comparisons([])
    assert [(each.name, each.file.parent.name, each.code) for each in found] == [
        ("x", "new", "unresolved"),
        *(("a", side, "unresolved") for side in sides),
    ]


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        (dag("a"), dag("a", more="tags=['x']"), None),
        (dag("a", "None"), dag("a", "None", "catchup=True"), None),
        (dag("a"), dag("a", more="catchup=True"), ("Catchup is off.", "Catchup is on.")),
        (dag("a"), dag("a", more="end_date=datetime(2027, 1, 1)"), ("No end date.", "Ends Fri 1 Jan 2027 00:00 UTC.")),
        (dag("a"), dag("a", start="None"), ("Starts Tue 1 Dec 2026 00:00 UTC.", "No start date.")),
        (dag("a", start="None"), dag("a", start="datetime.now()"), ("No start date.", "Starts datetime.now().")),
    ],
    ids=range(6),
)
def test_a_change_is_told_by_what_differs(edit, old, new, change):
    assert [(each.was, each.becomes) for each in edit([old], [new]).changes()] == [change] * bool(change)


def test_what_is_added_or_removed_is_told_by_when_it_runs(edit):
    changes = edit([dag("gone", "'0 1 * * *'")], [dag("fresh", "'0 2 * * *'")]).changes()
    assert [(each.kind, each.spec.name, each.was[:13], each.becomes[:13]) for each in changes] == [
        ("added", "fresh", "", "Runs at 02:00"),
        ("removed", "gone", "Runs at 01:00", ""),
    ]


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        ([dag("a"), WAITS], [WAITS], True),
        ([dag("a"), WAITS], [dag("a", "None"), WAITS], True),
        ([dag("a"), WAITS], [dag("a", "None"), WAITS, STARTS_A], False),
        ([dag("a"), WAITS], [UNKNOWN, WAITS], False),
        ([dag("a"), WAITS], [NAMELESS, WAITS], False),
        ([dag("a"), WAITS], [dag("b", "None", body=sensor("a", 0))], False),
        ([dag("a"), WAITS], [dag("b", "DAG.elsewhere()", body=sensor("a", 0))], False),
        ([dag("a", "'0 1 * * *'"), WAITS], [WAITS], False),
        ([dag("a"), dag("b", body=sensor("a", 0, "other"))], [WAITS], False),
        ([WAITS], [WAITS], False),
        ([dag("a"), dag("x"), WAITS_FOR_THREE], [dag("x"), WAITS_FOR_THREE], True),
    ],
    ids=range(11),
)
def test_a_sensor_is_cut_off_only_where_it_worked_and_its_upstream_is_surely_gone(edit, old, new, breaks):
    found = [each for each in since_base(edit(old, new)) if each.code == "sensor-misses"]
    assert [(each.name, each.task, each.line, each.note.count) for each in found] == [("b", "wait", 6, 365)] * breaks


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ([UNKNOWN], [dag("a", ODD)], [("a", "cron-surprise")]),
        ([UNKNOWN], [dag("a", "'@hourly'", "catchup=True")], []),
        ([dag("a", "'61 * * * *'")], [dag("a", "'61 * * * *'")], []),
        ([dag("a", ODD)], [dag("a", ODD), dag("a", ODD)], [("a", "cron-surprise"), ("a", "duplicate-id")]),
        ([dag("a"), dag("a")], [dag("a"), dag("a")], []),
        ([UNKNOWN], [dag("a", "DAG.other()")], []),
        ([UNKNOWN], [dag("a", "DAG.elsewhere()", start="datetime.when()")], [("a", "unresolved")]),
    ],
    ids=range(7),
)
def test_what_is_news_since_a_base(edit, old, new, expected):
    assert loud(since_base(edit(old, new))) == expected


def test_an_added_dags_flood_is_a_warning(edit):
    assert loud(edit([], [dag("a", "'@hourly'", "catchup=True")]).of_comparisons([])) == [("a", "catchup-flood")]
