import pytest

from dagwhen.engine.queries.check import check_project
from dagwhen.engine.rules.checker import TypedSpan
from tests.projects import dag, project, reads, sensor

NEW_YORK = "pendulum.datetime(2026, 12, 1, tz='America/New_York')"


def found(folder, files, **settings):
    folder({".git/HEAD": "", **{f"dags/{name}.py": f"import pendulum; {text}" for name, text in files.items()}})
    return check_project(project(**settings), TypedSpan())


@pytest.mark.parametrize(
    ("text", "code", "severity"),
    [
        (dag("a", body=reads("data_interval_start")), "empty-window", "error"),
        (dag("a", "'@once'", body=reads("data_interval_start")), "empty-window", "info"),
        (dag("a", body=reads("data_interval_end")), "empty-window", "info"),
        (dag("a", "'0 20 * * *'", start=NEW_YORK, body=reads("ds_nodash")), "ds-not-local-date", "warning"),
        (dag("a", "'0 20 * * *'", start=NEW_YORK, body=reads("ts")), "ds-not-local-date", "info"),
        (dag("a", "'@hourly'", "catchup=True"), "catchup-flood", "info"),
        (dag("a", start="datetime.now()"), "moving-start", "warning"),
        (dag("a", "None", start="datetime.now()"), "moving-start", None),
        (dag("a", more="default_args={'catchup': True}"), "ignored-argument", "warning"),
        (dag("a", more="default_args={'catchup': False}"), "ignored-argument", None),
        (dag("a", "DAG.elsewhere()"), "unresolved", "error"),
        (dag("a", "'61 * * * *'"), "import-error", "error"),
    ],
)
def test_a_finding_is_as_loud_as_the_dag_makes_it(folder, text, code, severity):
    findings = [each for each in found(folder, {"a": text}) if each.code == code]
    assert [(each.severity, each.file.name, each.line) for each in findings] == [(severity, "a.py", 5)] * bool(severity)


@pytest.mark.parametrize(
    ("old", "new", "release", "code"),
    [
        ("schedule=", "schedule_interval=", "3.1", "needs-airflow-2"),
        ("from airflow import", "from airflow.sdk import", "2.10", "needs-airflow-3"),
    ],
)
@pytest.mark.parametrize(("schedule", "other"), [("'0 0 30 2 *'", "never-fires"), ("DAG.elsewhere()", "unresolved")])
def test_a_file_that_does_not_import_is_an_error_and_is_read_all_the_same(
    folder, old, new, release, code, schedule, other
):
    findings = found(folder, {"a": dag("a", schedule).replace(old, new)}, airflow=release)
    assert {each.code for each in findings if each.severity == "error"} == {code, other}


def test_a_moving_starts_fix_keeps_the_zone(folder):
    findings = found(folder, {"a": dag("a", start="pendulum.today('Asia/Tokyo').add(days=-2)")})
    (fix,) = [each.note.fix for each in findings if each.code == "moving-start"]
    assert 'start_date=pendulum.datetime(2026, 12, 23, tz="Asia/Tokyo")' in fix


def test_each_later_dag_with_a_taken_id_is_an_error_that_names_the_others(folder):
    findings = found(folder, {"a": dag("same"), "b": dag("same", "'@weekly'"), "c": dag("other")})
    (twice,) = [each for each in findings if each.code == "duplicate-id"]
    assert (twice.name, twice.file.name, "a.py:5" in twice.note.message) == ("same", "b.py", True)
    assert [each for each in found(folder, {}, only=("other",)) if each.code == "duplicate-id"] == []


@pytest.mark.parametrize(("count", "more"), [(4, False), (5, True)])
def test_only_so_many_of_the_others_are_named(folder, count, more):
    findings = found(folder, {f"f{at}": dag("same") for at in range(count)})
    told = [each.note.message for each in findings if each.code == "duplicate-id"]
    assert [(each.count(".py:5"), "elsewhere" in each) for each in told] == [(3, more)] * (count - 1)


def test_schedules_that_are_no_dags_may_share_a_dags_name(folder):
    folder({"dags/s.toml": '[[schedule]]\nname = "same"\ncron = "@daily"'})
    assert "duplicate-id" not in [each.code for each in found(folder, {"a": dag("same")})]


def test_dags_whose_ids_are_unknown_are_not_taken_to_share_one(folder):
    text = "import m; " + dag("x").replace("'x'", "m.name()")
    assert "duplicate-id" not in [each.code for each in found(folder, {"east/a": text, "west/a": text})]


def test_two_deployments_in_one_repository_may_share_ids(folder):
    folder({"east/dags/a.py": dag("same"), "west/dags/a.py": dag("same")})
    assert "duplicate-id" not in [each.code for each in check_project(project("."), TypedSpan())]


def test_a_sensors_finding_is_the_waiting_dags_and_comes_before_warnings(folder):
    files = {"a": dag("a", "'*/45 * * * *'"), "b": dag("b", body=sensor("a", 0.5))}
    first, second, *_ = found(folder, files)
    assert (first.code, first.name, first.task, first.line, second.code) == (
        "sensor-misses",
        "b",
        "wait",
        6,
        "cron-surprise",
    )
    assert ["sensor-misses" in [each.code for each in found(folder, {}, name=name)] for name in "ab"] == [False, True]


def test_the_span_holds_for_sensors_too(folder):
    found(folder, {"a": dag("a"), "b": dag("b", body=sensor("a", 1))})
    (miss,) = [each for each in check_project(project(), TypedSpan("2027-01-01", "2027-01-03")) if each.task]
    assert miss.note.count == 3


@pytest.mark.parametrize(("schedule", "severity"), [("0 3 * * *", "info"), ("0 3 * * 1-5", "warning")])
def test_dag_factorys_relative_start_is_a_warning_only_where_it_can_overtake_a_run(folder, schedule, severity):
    tasks = "tasks: [{task_id: t, operator: airflow.operators.empty.EmptyOperator}]"
    folder({"dags/a.yml": f"a:\n  schedule: {schedule}\n  default_args: {{start_date: 2 days}}\n  {tasks}"})
    findings = check_project(project("dags/a.yml"), TypedSpan())
    assert [each.severity for each in findings if each.code == "moving-start"] == [severity]
