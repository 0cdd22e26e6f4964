"""The file watcher, on real files."""

import os
import queue
import shutil
import time
from pathlib import Path

import pytest
import watchfiles

from dagwhen.tui.widgets.file_watcher import FileWatcher
from tests.driving import PATIENCE


@pytest.fixture
def reports():
    return queue.SimpleQueue()


@pytest.fixture
def watcher(folder, reports):
    folder({"dags/a.py": "1", "outside/b.py": "1"})
    watcher = FileWatcher(lambda files: reports.put(set(map(str, files))), reports.put)
    yield watcher
    watcher.stop()


def start(watcher, reports, *paths):
    """Returns once watching has begun, which is when a file that was saved during the read is reported."""
    Path("marker").write_text("1")
    for file in (*Path("dags").iterdir(), *Path("outside").iterdir()):
        os.utime(file, (1, 1))
    watcher.watch([Path("marker"), *map(Path, paths)], since_ns=time.time_ns() - 60 * 10**9)
    assert reports.get(timeout=PATIENCE) == {"marker"}


def replace(file, text):
    Path(f"{file}.tmp").write_text(text)
    os.replace(f"{file}.tmp", file)


def test_a_file_is_followed_when_an_editor_replaces_it(watcher, reports):
    start(watcher, reports, "dags/a.py")
    for text in ("22", "333"):
        replace("dags/a.py", text)
        assert reports.get(timeout=PATIENCE) == {"dags/a.py"}


def test_a_file_removed_during_the_read_is_reported_but_not_one_that_never_existed(watcher, reports):
    removed, absent = Path("dags/a.py"), Path("dags/setup.py")
    removed.unlink()
    watcher.watch([removed, absent], since_ns=time.time_ns() - 60 * 10**9, existed=[removed])
    assert reports.get(timeout=PATIENCE) == {"dags/a.py"}


def test_files_that_hold_no_dag_are_not_reported(watcher, reports):
    start(watcher, reports, "dags")
    Path("dags/.a.py.swp").write_text("")
    Path("dags/scheduler.log").write_text("")
    replace("outside/b.py", "22")
    Path("dags/a.py").unlink()
    assert reports.get(timeout=PATIENCE) == {"dags/a.py"}


def test_a_new_folder_is_watched_too(watcher, reports):
    start(watcher, reports, "dags")
    os.makedirs("dags/team/daily")
    for text in ("1", "22"):
        replace("dags/team/daily/new.py", text)
        assert reports.get(timeout=PATIENCE) == {"dags/team/daily/new.py"}


def test_a_folder_that_is_removed_and_comes_back_is_still_watched(watcher, reports):
    start(watcher, reports, "outside/b.py")
    shutil.rmtree("outside")
    assert reports.get(timeout=PATIENCE) == {"outside/b.py"}
    os.mkdir("outside")
    for text in ("22", "333"):
        replace("outside/b.py", text)
        assert reports.get(timeout=PATIENCE) == {"outside/b.py"}


def test_a_link_is_reported_when_its_target_is_saved(watcher, reports):
    os.symlink("../outside/b.py", "dags/link.py")
    start(watcher, reports, "dags")
    replace("outside/b.py", "22")
    assert reports.get(timeout=PATIENCE) == {"dags/link.py"}


def test_it_says_so_when_the_system_cannot_watch(watcher, reports, monkeypatch):
    def refuse(*folders, **options):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", refuse)
    watcher.watch([Path("dags")], time.time_ns())
    assert reports.get(timeout=PATIENCE) == "Files will not be reloaded when you save them: OS file watch limit reached"
