"""`links`, and incidents that cross DAGs, on the example deployment."""

import csv
import io
import shutil
from pathlib import Path

import pytest

from tests.tui.cli.command_lines import run

EXAMPLE = Path(__file__).parents[3] / "docs/examples/deployment"
NOW = "--now 2026-01-01"
INCIDENT = "dags:orders --at '2026-01-11 10:00' --until '2026-01-11 14:00' --downstream --now 2026-01-16"


@pytest.fixture(autouse=True)
def deployment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(EXAMPLE, tmp_path / "dags")


def test_a_link_has_just_these_fields():
    assert run(f"links dags:zurich_report {NOW} --format json").json == [
        {
            "kind": "sensor",
            "dag": "zurich_report",
            "upstream": "sales_mart",
            "upstream_task": "build",
            "task": "wait_for_sales_mart",
            "file": str(Path("dags/reports.py")),
            "line": 15,
            "status": "misses",
            "problem": None,
            "runs": 365,
            "misses": 210,
            "first_miss": "2026-03-30T08:00:00+02:00",
            "longest_wait_hours": 0,
        }
    ]


def test_every_kind_is_listed_and_only_one_misses():
    result = run(f"links dags {NOW} --format csv")
    rows = [(row["kind"], row["status"]) for row in csv.DictReader(io.StringIO(result.out))]
    expected = [("asset", "unknown"), ("sensor", "misses"), *[("sensor", "ok")] * 5, ("trigger", "unknown")]
    assert (sorted(rows), result.status) == (expected, 0)


def test_the_span_is_of_the_waiting_runs():
    (link,) = run(f"links dags:zurich_report {NOW} --from 2026-02-01 --to 2026-02-28 --format json").json
    assert (link["status"], link["runs"]) == ("ok", 28)


@pytest.mark.parametrize("span", ["--from soon", "--from 2026-02-02 --to 2026-02-01"])
def test_a_bad_span_is_refused(span):
    assert run(f"links dags {span}").status == 2


def test_the_table_ends_with_the_fault_and_the_totals():
    *_, fault, totals = run(f"links dags {NOW}").out.split("\n\n")
    assert "✖ sales_mart  210 of 365 miss    wait_for_sales_mart" in fault
    assert (
        totals
        == "6 sensors: 5 fine and 1 with misses. 1 trigger and 1 asset link: `dagwhen forecast` predicts those runs.\n"
    )


def test_the_fix_can_be_pasted_into_the_file(deployment):
    (finding,) = [each for each in run(f"check dags {NOW} --format json").json if each["severity"] != "info"]
    code = finding["fix"][finding["fix"].index("execution_date_fn=") :].removesuffix(" instead.")
    reports = deployment / "reports.py"
    reports.write_text(reports.read_text().replace("execution_delta=timedelta(hours=3)", code))
    (link,) = run(f"links dags:zurich_report {NOW} --format json").json
    assert (link["status"], run(f"check dags {NOW} --strict").status) == ("ok", 0)


def test_a_file_that_cannot_be_read_may_hide_links(deployment):
    (deployment / "broken.py").write_text("from airflow import DAG\nDAG(")
    result = run(f"links dags {NOW}")
    assert (result.status, "Links may be missing" in result.err) == (0, True)


def test_downstream_runs_come_after_those_that_they_wait_for():
    assert [(each["schedule"], each["run_after"][5:16]) for each in run(f"which {INCIDENT} --format json").json] == [
        ("orders", "01-12T01:00"),
        ("sales_mart", "01-12T04:00"),
        ("zurich_report", "01-12T08:00"),
        ("weekly_kpis", "01-12T09:00"),
    ]
    assert "4 runs of 4 schedules, upstream first." in run(f"which {INCIDENT}").out


def test_rerun_is_a_script_in_that_order():
    commands = [line for line in run(f"rerun {INCIDENT}").out.splitlines() if line and not line.startswith("#")]
    assert commands == [
        each["clear_command"].replace("clear", "clear --yes") for each in run(f"rerun {INCIDENT} --format json").json
    ]
    assert [line.split()[-1] for line in commands] == ["orders", "sales_mart", "zurich_report", "weekly_kpis"]


def test_a_whole_folder_is_rerun_upstream_first():
    steps = run("rerun dags --at 2026-01-11T10:00Z --until 2026-01-11T11:00Z --now 2026-02-16 --format json").json
    names = [each["schedule"] for each in steps]
    assert names.index("clicks") < names.index("visits") < names.index("sales_mart") < names.index("zurich_report")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("dags:catalogue --downstream", "Not followed: catalogue starts search_index"),
        ("dags/sources.py:orders --downstream", "Only the DAGs of this file"),
        ("dags", "in its own zone"),
    ],
)
def test_which_says_what_it_may_have_missed(arguments, words):
    assert words in run(f"which {arguments} --at '2026-01-11 10:00' --now 2026-01-16").err
