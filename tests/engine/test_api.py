import pkgutil
import subprocess
import sys
from datetime import UTC, date, datetime

import pytest

import dagwhen.engine
from dagwhen.engine import InputError, load

NOW = datetime(2026, 12, 25, tzinfo=UTC)


def test_the_public_names_are_pinned():
    assert dagwhen.engine.__all__ == ["Finding", "InputError", "Run", "Schedule", "load"]


def test_the_engine_imports_no_ui_and_no_airflow():
    modules = [module.name for module in pkgutil.walk_packages(dagwhen.engine.__path__, "dagwhen.engine.")]
    modules.remove("dagwhen.engine.plugin")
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


@pytest.mark.parametrize(
    "arguments", [{"now": NOW, "tzz": "UTC"}, {"now": datetime(2026, 1, 1)}, {"now": NOW, "close": "6pm"}]
)
def test_bad_input_raises_one_kind_of_error(arguments):
    with pytest.raises(InputError):
        load("@daily", **arguments)
