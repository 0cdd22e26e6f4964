import codecs
import subprocess
from pathlib import Path

import pytest

from dagwhen.engine.settings.code_writer import CodeWriter
from dagwhen.engine.upgrade.impact import UpgradeVerdict
from dagwhen.engine.upgrade.patch import patch_for
from tests.upgrade_examples import STYLES, apply_patch, dag_text, texts, upgrade_of

DAGS = Path("dags")
SENSOR = "from airflow.sensors.external_task import ExternalTaskSensor\n"


@pytest.mark.parametrize("name", STYLES)
def test_each_style_is_patched_in_its_own_layout_and_then_stays_the_same(name, folder):
    before, after = texts(name)
    folder({"dags/a.py": before})
    patch = apply_patch(DAGS)
    assert (patch.refused, patch.left) == ([], [])
    assert Path("dags/a.py").read_text(encoding="utf-8") == after
    assert {impact.verdict for impact in upgrade_of(DAGS).impacts} == {UpgradeVerdict.SAME}


@pytest.mark.parametrize(
    "stored",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
        lambda text: text.replace("    ", "\t").rstrip("\n").encode(),
        lambda text: text.replace("START =", "\f\n# A \u2028 B\nSTART =").encode(),
    ],
    ids=["crlf", "bom", "latin-1", "tabs and no last newline", "other line separators"],
)
@pytest.mark.parametrize("name", ["a_line_each", "one_line"])
def test_line_endings_and_encoding_are_kept(stored, name, folder):
    before, after = texts(name)
    folder({"dags/a.py": stored(before)})
    apply_patch(DAGS)
    assert Path("dags/a.py").read_bytes() == stored(after)


@pytest.mark.parametrize("file", ["my dags/a b.py", "größe/a.py"])
def test_in_a_repository_it_applies_from_the_root_wherever_it_was_made(file, folder, monkeypatch):
    before, after = texts("one_line")
    root = folder({f"team/{file}": before})
    subprocess.run(["git", "init", "-q"], check=True)
    monkeypatch.chdir("team")
    assert apply_patch(Path(file).parent).folder == root.resolve()
    assert Path(file).read_text(encoding="utf-8") == after


def test_it_writes_nothing_and_leaves_alone_what_stays_the_same(folder):
    same = dag_text('DAG("same", schedule="@daily", start_date=START, catchup=False)\n')
    root = folder({"dags/a.py": texts("one_line")[0], "dags/same.py": same})
    files = {path: path.read_bytes() for path in root.rglob("*.*")}
    patch = patch_for(upgrade_of(DAGS))
    assert b"dags/a.py" in patch.text
    assert b"same" not in patch.text
    assert {path: path.read_bytes() for path in root.rglob("*.*")} == files


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ('ARGS = {"schedule": "@daily", "start_date": START}\na = DAG("a", **ARGS)', "not written in the call"),
        (
            'for name, when in [("a", "@daily"), ("b", timedelta(1))]:\n'
            "    globals()[name] = DAG(name, schedule=when, start_date=START)",
            "several kinds",
        ),
        (
            'for name, start in [("a", START), ("b", datetime(2026, 1, 1))]:\n'
            '    globals()[name] = DAG(name, schedule="@daily", start_date=start)',
            "several time zones",
        ),
        (
            'def make(name, **more):\n    return DAG(name, schedule="@daily", start_date=START, **more)\n'
            'a, b = make("a"), make("b", catchup=False)',
            "state catchup",
        ),
        ('CronDataIntervalTimetable = 1\na = DAG("a", schedule="@daily", start_date=START)', "another meaning"),
    ],
)
def test_what_cannot_be_patched_is_listed_and_holds_up_no_other(body, why, folder):
    folder({"dags/a.py": dag_text(body), "dags/b.py": texts("one_line")[0]})
    patch = apply_patch(DAGS)
    assert why in next(refusal.why for refusal in patch.refused if refusal.spec.name == "a")
    assert [each.spec.name for each in patch.patched] == ["one_line"]


def test_an_edit_that_would_move_the_runs_is_caught_by_reading_again(folder, monkeypatch):
    folder({"dags/a.py": texts("a_constant")[0], "dags/b.py": texts("one_line")[0]})
    right = CodeWriter.zone
    monkeypatch.setattr(CodeWriter, "zone", lambda writer: right(writer).replace("Zurich", "Kyiv"))
    patch = patch_for(upgrade_of(DAGS))
    assert [(each.spec.name, "runs would" in each.why) for each in patch.refused] == [("a_constant", True)]
    assert b"Kyiv" not in patch.text
    assert b"dags/b.py" in patch.text


def test_both_ends_of_a_sensor_are_patched_though_only_one_differs(folder):
    body = """
    up = DAG("up", schedule="0 1 * * *", start_date=START, catchup=False)
    with DAG("down", schedule="0 1 * * *", start_date=START):
        ExternalTaskSensor(task_id="wait", external_dag_id="up")
    """
    folder({"dags/a.py": SENSOR + dag_text(body)})
    assert [impact.verdict for impact in upgrade_of(DAGS).impacts] == [UpgradeVerdict.SAME, UpgradeVerdict.DIFFERS]
    patch = apply_patch(DAGS)
    assert ({each.spec.name for each in patch.patched}, patch.left) == ({"up", "down"}, [])


def test_a_helper_is_patched_only_where_all_that_use_it_were_read(folder):
    helper = dag_text('def make(name):\n    return DAG(name, schedule="@daily", start_date=START)\n')
    folder({"dags/common.py": helper, "dags/a.py": '# An airflow DAG.\nfrom common import make\ndag = make("a")\n'})
    assert "whole folder" in patch_for(upgrade_of(DAGS / "a.py")).refused[0].why
    assert b"+++ b/dags/common.py" in patch_for(upgrade_of(DAGS)).text


def test_the_import_goes_below_a_docstring_and_future_imports(folder):
    head = '"""An airflow DAG."""\nfrom __future__ import annotations\n\n'
    body = "import pendulum\nfrom airflow import DAG\n\na = DAG('a', start_date=pendulum.datetime(2026, 1, 1))\n"
    folder({"dags/a.py": head + body})
    apply_patch(DAGS)
    assert Path("dags/a.py").read_text().startswith(f"{head}from datetime import timedelta\nimport pendulum\n")
