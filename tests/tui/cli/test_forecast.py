import pytest

from tests.projects import dag, git, reads, sensor
from tests.support import run_command

NOW = ("--now", "2026-12-25T00:00Z")


@pytest.fixture(autouse=True)
def dags(folder):
    return folder(
        {
            ".dagwhen.toml": 'airflow = "2.10"\ntakes = { "*" = "10m", ingest = "2h" }\n'
            "ready-by = { report = 07:00:00 }",
            "dags/a.py": dag("ingest", "'0 1 * * *'", "catchup=False", reads("ds")),
            "dags/b.py": dag("report", "'0 2 * * *'", "catchup=False", sensor("ingest", 1)),
        }
    )


def ends(*arguments):
    runs = run_command("forecast", *arguments, *NOW, "--to", "2026-12-25", "--format", "json").json
    return {run["schedule"]: run["ended"][11:16] for run in runs}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("dags", {"ingest": "03:00", "report": "03:10"}),
        ("dags --takes 1h", {"ingest": "02:00", "report": "03:00"}),
        ("dags --takes ingest=3h --takes *=1h", {"ingest": "04:00", "report": "05:00"}),
        ("dags:report --takes 1h", {"report": "04:00"}),
        ("dags:report --takes in*=5h", {"report": "06:10"}),
    ],
)
def test_which_duration_counts(arguments, expected):
    assert ends(*arguments.split()) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("dags --takes raport=1h", "--takes: No schedule's name matches 'raport'. Did you mean report?"),
        ("dags --takes report=soon", "--takes: 'soon' is not a length of time."),
        ("dags --takes 1mo", "--takes: '1mo' is not the length of a run."),
        ("dags --ready-by report=25:00", "--ready-by: '25:00'"),
        ("dags --max-active-runs 0", "--max-active-runs: '0' is not a number of runs."),
        ("@daily --takes a=1h", "--takes: GLOB= chooses among"),
        ("dags --from 2027-01-02 --to 2027-01-01", "before"),
    ],
)
def test_bad_input(arguments, message):
    result = run_command("forecast", *arguments.split())
    assert (result.status, result.out, message in result.err) == (2, "", True), result


def test_faults_in_the_configuration(folder):
    folder({".dagwhen.toml": 'ready-by = { raport = "07:00" }'})
    assert "in ready-by: No schedule's name matches 'raport'" in run_command("check", "dags").err
    assert "raport" not in run_command("check", "dags/a.py").err
    folder({".dagwhen.toml": 'takes = { report = "soon" }'})
    assert ".dagwhen.toml: in takes, for 'report': 'soon' is not" in run_command("check", "dags").err


def test_the_tables():
    project = run_command("forecast", "dags", "--takes", "ingest=6h", *NOW).out
    assert "✖ 7 late" in project
    assert "ingest 01:00–07:00, report until 07:10." in project
    one = run_command("forecast", "0 */2 * * *", "--takes", "170m", "--max-active-runs", "1", *NOW, "--to", "+6h").out
    assert "02:50   05:40  ✓ queued for 50 min" in one
    assert one.endswith("Forecast 4 runs: 1 skipped.\n")


def test_a_dag_with_no_duration_is_named(folder):
    folder({".dagwhen.toml": 'airflow = "2.10"'})
    assert "No duration is known for report," in run_command("forecast", "dags", "--takes", "ingest=1h").err


def test_a_pull_request_that_makes_the_report_late_hears_of_it(folder):
    for line in ("init -q", "add .", "commit -qm base"):
        git(line)
    assert run_command("check", "dags", "--base", "HEAD", *NOW).status == 0
    folder(
        {
            "dags/a.py": dag("ingest", "'0 5 * * *'", "catchup=False"),
            "dags/b.py": dag("report", "'0 2 * * *'", "catchup=False", sensor("ingest", -3)),
        }
    )
    result = run_command("check", "dags", "--base", "HEAD", *NOW, "--format", "json")
    assert [(each["schedule"], each["code"]) for each in result.json if each["severity"] == "error"] == [
        ("report", "late")
    ]


def test_compare_takes_a_duration_as_a_what_if():
    result = run_command("compare", "dags:ingest", "--with", "takes=6h", *NOW, "--format", "json")
    assert [(each["schedule"], each["code"]) for each in result.json["findings"]] == [("report", "late")]


@pytest.mark.parametrize(("takes", "shown"), [("599s", "takes 10 min,"), ("90s", "takes 1 min 30 s,")])
def test_seconds_are_shown_only_in_a_short_duration(takes, shown):
    assert shown in run_command("forecast", "@daily", "--takes", takes, *NOW).out
