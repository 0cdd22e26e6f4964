import pytest

from dagwhen.engine.queries.check import check_project
from dagwhen.engine.rules.checker import TypedSpan
from tests.projects import dag, project, sensor
from tests.support import run_command


@pytest.fixture
def notes(folder):
    def of(text, **settings):
        folder({"dags/a.py": text})
        return {each.code: each.note for each in check_project(project(**settings), TypedSpan())}

    return of


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (dag("a", "'0 0 0 3 *'"), "import-error"),
        (dag("a b"), "import-error"),
        (dag("a", start="'2026-01-01'"), "import-error"),
        (dag("a", body="undefined"), "import-error"),
        (dag("a", body="("), "import-error"),
        (dag("a", more="allowed_run_types=['manual']"), "import-error"),
        (dag("a", "None", more="allowed_run_types='scheduled'"), "import-error"),
        (dag("a", more="allowed_run_types=['manual', 'scheduled']"), None),
        (dag("a", "DAG.elsewhere()"), "unresolved"),
        ("import os\n" + dag("a", "os.getenv('CRON', 'to do')"), "unresolved"),
    ],
)
def test_what_airflow_rejects_is_told_from_what_cannot_be_read(notes, text, code):
    assert list(notes(text).keys() & {"import-error", "unresolved"}) == [code] * bool(code)


def test_other_commands_report_an_import_error_and_fail(folder):
    folder({"dags/a.py": dag("a", "'0 0 0 3 *'")})
    status, _, err = run_command("runs", "dags")
    assert (status, "has an import error" in err, "Complete it" in err) == (1, True, False)


@pytest.mark.parametrize(
    ("schedule", "advice"),
    [
        ("company.OwnTimetable()", "--timetable"),
        ("Variable.get('cron')", "--variables"),
        ("os.environ['CRON']", "compose file"),
        ("company.cron()", "without running the file"),
    ],
)
def test_the_advice_for_an_unresolved_dag_fits_its_cause(notes, schedule, advice):
    fix = notes("import os, company; from airflow.sdk import Variable\n" + dag("a", schedule))["unresolved"].fix
    assert advice in fix
    assert ("Variable" in fix) == (advice == "--variables")


NOW, MIDNIGHT = "datetime.now()", "datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)"


@pytest.mark.parametrize(
    ("schedule", "start", "airflow", "fires"),
    [
        ("'0 3 * * 1'", f"{NOW} - timedelta(days=1)", "2", False),
        ("'0 3 * * 1'", f"{NOW} - timedelta(days=1)", "3", True),  # A trigger's run is due at its own tick.
        ("'0 3 * * 1'", f"{NOW} - timedelta(days=7)", "2", True),
        ("'0 3 * * 1'", f"{MIDNIGHT} - timedelta(days=5)", "2", False),
        ("'0 3 * * 1'", f"{MIDNIGHT} - timedelta(days=6)", "2", True),  # Just before midnight it is a week behind.
        ("'0 3 * * 1,2'", f"{NOW} - timedelta(days=2)", "2", True),  # One of its windows is short enough.
        ("'@monthly'", f"{NOW} - timedelta(days=29)", "2", True),  # February.
        ("'@hourly'", NOW, "2", False),
        ("'* * * * *'", NOW, "2", True),  # The file may not be parsed again in time.
        ("timedelta(days=2)", f"{NOW} - timedelta(days=1)", "2", False),
        ("'@daily'", f"{NOW} + timedelta(days=1)", "3", False),
        ("'@once'", NOW, "2", True),
    ],
)
def test_a_moving_start_that_outruns_every_window(notes, schedule, start, airflow, fires):
    assert ("never-fires" not in notes(dag("a", schedule, start=start), airflow=airflow)) == fires
    assert bool(run_command("runs", "dags", "--airflow", airflow, "--format", "json").json) == fires


def test_a_fixed_start_given_on_top_brings_the_runs_back(notes):
    assert "never-fires" not in notes(dag("a", start=NOW), airflow="2", start="2026-12-01")


@pytest.mark.parametrize(
    ("defaults", "own", "severity"),
    [
        ("'max_active_runs': 1", "", "warning"),
        ("'max_active_runs': 1", "max_active_runs=1", None),
        ("'max_active_runs': 1", "max_active_runs=3", "warning"),
        ("'max_active_runs': 1", "max_active_runs=DAG.elsewhere()", None),
        ("'max_active_runs': 16, 'dagrun_timeout': None, 'tags': []", "", None),
        ("'dagrun_timeout': timedelta(hours=1)", "", "warning"),
        ("'concurrency': 4", "max_active_tasks=4", None),
        ("'user_defined_macros': {'f': len}", "", "warning"),
        ("'tags': ['a'], 'description': 'x'", "", "info"),
        ("'retries': 3, 'params': {'a': 1}, 'doc_md': 'x'", "", None),
    ],
)
def test_an_argument_of_dag_in_default_args(notes, defaults, own, severity):
    note = notes(dag("a", more=f"default_args={{{defaults}}}, {own}")).get("ignored-argument")
    assert (note and note.severity) == severity


@pytest.mark.parametrize(
    "body",
    [
        "import company; company.JobOperator(task_id='t')",
        "class Own(BashOperator):\n        def __init__(self, tags, **more): super().__init__(**more)\n"
        "    Own(task_id='t')",
    ],
)
def test_a_default_that_an_operator_may_take_is_not_ignored(notes, body):
    assert "ignored-argument" not in notes(dag("a", more="default_args={'tags': ['a']}", body=body))


def test_the_advice_for_a_flood_fits_a_dag_that_may_be_running(notes):
    fixes = [
        notes(dag("a", more=f"catchup=True, {more}", start="datetime(2020, 1, 1)"))["catchup-flood"].fix
        for more in ("", "max_active_runs=1")
    ]
    assert all(fix.startswith("If it has been running, nothing is overdue.") for fix in fixes)
    assert ["max_active_runs" in fix for fix in fixes] == [True, False]


def test_a_sensor_under_an_undecided_condition_is_checked(notes):
    text = "import outside\n" + dag("up") + dag("down", body=f"if outside.live(): {sensor('up', 1)}")
    assert notes(text)["sensor-misses"].severity == "error"
