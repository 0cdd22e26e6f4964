import os
from pathlib import Path

import pytest

from dagwhen.engine.errors import InputError
from dagwhen.engine.project import git_base
from dagwhen.engine.project.git_base import project_at_commit
from tests import projects
from tests.projects import dag, project


@pytest.fixture
def commit(folder):
    def commit(files):
        folder({f"repo/{name}": text for name, text in {"dags/a.py": dag("a"), **files}.items()})
        for line in ("init -q -b main", "add -A", "commit -qm change"):
            projects.git(line, "repo")

    return commit


def copied():
    with project_at_commit(project("repo/dags"), "main") as old:
        root = old.request.paths[0].path.parent
        return {each.relative_to(root).as_posix(): each.read_bytes() for each in root.rglob("*") if each.is_file()}


def test_each_file_is_copied_exactly_but_for_those_that_are_never_read(commit, monkeypatch):
    monkeypatch.setattr(git_base, "MAX_FILE_BYTES", 1000)
    monkeypatch.setattr(git_base, "BLOBS_PER_CALL", 2)
    wanted = {"empty": b"", "deep/er/a b.txt": b"\n\0 7\n", "full": b"x" * 1000, "ignored": b"y" * 1000}
    wanted |= {".gitignore": b"ignored*", "dags/a.py": dag("a").encode()}
    commit(wanted | {"large": b"x" * 1001, "ignored too": b"y" * 1001, "logo.PNG": b"z"})
    assert copied() == wanted


def test_a_link_stays_in_the_copy_unless_it_leads_out_of_the_repository(commit, folder):
    folder({"outside.txt": "outside", "repo/.keep": ""})
    Path("repo/inner").symlink_to("file.txt")
    Path("repo/outer").symlink_to("../outside.txt")
    commit({"file.txt": "old"})
    folder({"repo/file.txt": "new"})
    assert [copied()[name] for name in ("inner", "outer")] == [b"old", b"outside"]


@pytest.mark.parametrize(("moved", "to"), [("dags/a.py", "dags/z.py"), ("dags/one", "dags/two")])
def test_a_renamed_place_is_what_it_was_and_no_more(commit, moved, to):
    commit({"dags/one/b.py": dag("b")})
    projects.git(f"mv {moved} {to}", "repo")
    with project_at_commit(project(f"repo/{to}"), "main") as old:
        assert old.request.paths[0].path.as_posix().endswith(f"/repo/{moved}")


def test_an_airflow_cfg_above_the_repository_holds_for_the_base_too(commit, folder):
    commit({})
    folder({"airflow.cfg": "[core]\ndefault_timezone = Asia/Tokyo"})
    with project_at_commit(project("repo/dags"), "main") as old:
        assert old.prediction(old.specs[0]).zone.name == "Asia/Tokyo"


def test_a_hooks_own_repository_is_not_taken_for_the_dags(commit, monkeypatch):
    commit({})
    monkeypatch.setenv("GIT_DIR", os.devnull)
    assert list(copied()) == ["dags/a.py"]


def test_without_git_it_says_so(commit, monkeypatch, tmp_path):
    commit({})
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="needs git"):
        copied()
