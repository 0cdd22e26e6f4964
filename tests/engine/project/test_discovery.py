from pathlib import Path

import pytest

from dagwhen.engine.project.config import find_config
from dagwhen.engine.project.discovery import files_under, not_excluded


def found(opened, **syntax):
    return [file.as_posix() for file in files_under(Path(opened), **syntax)]


def test_test_folders_are_skipped_only_outside_a_dags_folder(folder, monkeypatch):
    folder(dict.fromkeys(["tests/dags/a.py", "src/unit_tests/b.py", "dags/team/tests/c.py", "dags/ab_tests/d.py"], ""))
    assert found(".") == ["dags/ab_tests/d.py", "dags/team/tests/c.py"]
    assert found("tests") == ["tests/dags/a.py"]
    monkeypatch.chdir("dags/team")
    assert found(".") == ["tests/c.py"]


def test_a_dags_folder_above_the_repository_is_not_its_own(folder):
    folder({"dags/repo/.git": "", "dags/repo/tests/a.py": "", "dags/repo/b.py": ""})
    assert found("dags/repo") == ["dags/repo/b.py"]


def test_scripts_and_templates_are_skipped_only_beside_a_dags_folder(folder):
    beside = ["setup.py", "scripts/deep/a.py", "include/template.py", "docs/s.toml", "more/b.py"]
    folder(dict.fromkeys([f"{top}/{name}" for top in ("one", "one/dags", "two") for name in beside], ""))
    assert [name for name in found("one") if "/dags/" not in name] == ["one/docs/s.toml", "one/more/b.py"]
    assert len(found("one/dags")) == len(found("two")) == len(beside)
    assert found("one/scripts") == ["one/scripts/deep/a.py"]


def test_environments_and_hidden_folders_are_skipped(folder):
    folder(dict.fromkeys(["env/pyvenv.cfg", "env/a.py", ".cache/b.py", "c.py", "d.zip", "e.toml", "f.txt"], ""))
    assert found(".") == ["c.py", "d.zip", "e.toml"]


def test_a_folder_named_like_a_tools_is_read_inside_dags(folder):
    inside = ["dags/.cache/a.py", "dags/node_modules/b.py", "dags/site-packages/c.py"]
    folder(dict.fromkeys([*inside, "node_modules/d.py", "dags/.venv/pyvenv.cfg", "dags/.venv/e.py"], ""))
    assert found(".") == inside


def test_links_are_followed_and_a_loop_ends(folder):
    root = folder({"dags/a.py": "", "elsewhere/b.py": ""})
    (root / "dags/again").symlink_to(root / "dags")
    (root / "dags/shared").symlink_to(root / "elsewhere")
    assert found("dags") == ["dags/a.py", "dags/shared/b.py"]


@pytest.mark.parametrize(
    ("rules", "regexp", "left"),
    [
        ("old", False, ["dags/bold.py", "dags/new.py"]),
        ("old", True, ["dags/new.py"]),
        ("*.py\r\n!new.py\r\n", False, ["dags/new.py"]),
        ("*.py", True, ["dags/bold.py", "dags/new.py", "dags/old/a.py"]),  # Not an expression.
        ("^(?!new)", True, ["dags/bold.py", "dags/new.py", "dags/old/a.py"]),  # Airflow 2 cannot look ahead.
    ],
)
def test_both_syntaxes(folder, rules, regexp, left):
    folder({"dags/.airflowignore": rules, "dags/old/a.py": "", "dags/bold.py": "", "dags/new.py": ""})
    assert found("dags", regexp=regexp) == left


@pytest.mark.parametrize("regexp", [False, True])
def test_rules_reach_into_a_folder_that_is_opened_alone(folder, regexp):
    folder({"dags/.airflowignore": "team/b.py\nold", "dags/team/a.py": "", "dags/team/b.py": "", "dags/old/c.py": ""})
    assert found("dags/team", regexp=regexp) == ["dags/team/a.py"]
    assert found("dags/old", regexp=regexp) == ["dags/old/c.py"]


@pytest.mark.parametrize("exclude", ['"dags/old/**"', '"old"', '"dags/old"', '"*.py", "!b.py"'])
def test_the_configuration_excludes(folder, exclude):
    root = folder({".dagwhen.toml": f"exclude = [{exclude}]", "dags/old/deep/a.py": "", "dags/b.py": ""})
    assert not_excluded(files_under(Path("dags")), find_config([root])) == [Path("dags/b.py")]
