import pkgutil
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest

import dagwhen.engine
from dagwhen.engine import InputError, load, load_project
from tests.projects import dag, sensor

NOW = datetime(2026, 12, 25, tzinfo=UTC)


def test_the_public_names_are_pinned():
    assert dagwhen.engine.__all__ == [
        "Finding",
        "History",
        "HistoryRun",
        "InputError",
        "Link",
        "PlannedRun",
        "Project",
        "RenderedTemplate",
        "Run",
        "Schedule",
        "load",
        "load_history",
        "load_project",
    ]
    assert all(getattr(dagwhen.engine, name) for name in dagwhen.engine.__all__)


def test_the_engine_imports_no_ui_and_no_airflow():
    modules = [module.name for module in pkgutil.walk_packages(dagwhen.engine.__path__, "dagwhen.engine.")]
    modules.remove("dagwhen.engine.plugin")
    modules.remove("dagwhen.engine.history.client")  # httpx imports click and rich for its own command.
    banned = {"textual", "rich", "click", "airflow", "dagwhen.tui"}
    script = f"import sys, {', '.join(modules)}; print(sorted({banned} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_every_question_can_be_asked():
    (desk,) = load(now=NOW, holidays=[date(2026, 11, 26)], start=date(2026, 11, 23), catchup=True)
    third = list(desk.runs(count=3))[-1]
    assert (third.run_after, third.ds) == (datetime(2026, 11, 27, 23, tzinfo=UTC), "2026-11-25")
    assert desk.which("2026-11-26 10:15") == list(desk.runs("2026-11-26", "2026-11-27")) == [third]
    assert desk.manual(datetime(2026, 11, 28, 15, tzinfo=UTC)).data_interval_start == third.data_interval_start
    assert desk.manual("2026-11-28 10:00", via="cli").data_interval_start is None
    assert (desk.check()[0].code, desk.check()[0].severity) == ("calendar-ends", "warning")


def test_it_opens_files(folder):
    path = folder({"two.toml": '[[schedule]]\ncron = "@daily"\n[[schedule]]\nevery = "6h"\n'}) / "two.toml"
    assert [(each.name, len(list(each.runs()))) for each in load(path, now=NOW)] == [("two-1", 10), ("two-2", 10)]


def test_a_project_has_its_schedules_links_and_located_findings(folder):
    waits = f"{sensor('a', 1, 'wrong')}\n    {sensor('a', -24, 'ahead')}"
    files = {
        "a": dag("a"),
        "b": dag("b", body=waits),
        "c": dag("c", "DAG.elsewhere()"),
        "d": dag("d", "'*/45 * * * *'"),
    }
    folder({f"dags/{name}.py": text for name, text in files.items()})
    folder({".dagwhen.toml": 'airflow = "3.1"\ndags = ["dags"]\nignore = ["cron-surprise"]'})
    project = load_project(now=NOW)
    assert (project.release, [each.name for each in project.schedules]) == ("3.1", ["a", "b", "d"])
    loud = [
        (each.code, each.schedule, each.task, each.file.name, each.line)
        for each in project.check()
        if each.severity != "info"
    ]
    assert loud == [("unresolved", "c", None, "c.py", 5), ("sensor-misses", "b", "wrong", "b.py", 6)]
    wrong, ahead = project.links("2027-01-01", datetime(2027, 1, 3, tzinfo=UTC))
    assert (wrong.status, wrong.misses, wrong.first_miss) == ("misses", 3, datetime(2027, 1, 1, tzinfo=UTC))
    assert (ahead.status, ahead.upstream, ahead.longest_wait) == ("ok", "a", timedelta(days=1))
    with pytest.raises(InputError, match="elsewhere"):
        load("dags", now=NOW)


@pytest.mark.parametrize(
    "arguments", [{"now": NOW, "tzz": "UTC"}, {"now": datetime(2026, 1, 1)}, {"now": NOW, "close": "6pm"}]
)
def test_bad_input_raises_one_kind_of_error(arguments):
    with pytest.raises(InputError):
        load("@daily", **arguments)


def test_a_forecast_and_its_findings():
    now = datetime.fromisoformat("2026-06-01T00:00Z")
    (schedule,) = load("0 */2 * * *", now=now, takes=timedelta(minutes=170), max_active_runs=1)
    runs = schedule.forecast(until="+6h")
    assert [run.outcome for run in runs] == ["success", "success", "success", "missed"]
    assert (runs[1].started - now, runs[1].waited_for, runs[3].ended) == (timedelta(minutes=170), schedule.name, None)
    assert schedule.check()[0].code == "overrun"
    project = load_project(Path(__file__).parents[2] / "docs/examples/deployment", now=now, takes={"orders": "5h"})
    assert {run.waited_for for run in project.forecast() if run.schedule == "sales_mart"} == {"orders"}
