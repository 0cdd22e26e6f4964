"""The explorer as a process, in a real pseudo-terminal."""

import os
import select
import subprocess
import sys

import pytest

pty = pytest.importorskip("pty")

SCRIPT = """
import sys
from dagwhen.tui.cli import main
status = main()
print("MODULES", *sys.modules)
sys.exit(status)
"""
NOT_AT_START_UP = (
    *("click", "pandas", "pendulum", "croniter", "dateutil", "holidays", "tomlkit"),
    *("ssl", "textual.types"),
    *("dagwhen.engine.readers", "dagwhen.engine.links.project_links", "dagwhen.engine.queries.manual_trigger"),
    *("dagwhen.engine.queries.compare", "dagwhen.engine.rules.checker", "dagwhen.tui.dialogs", "dagwhen.tui.board"),
)


def run_in_a_terminal(keys, *arguments):
    """Its exit status, and what it printed after the app. The keys are sent together, on the first full screen."""
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": "120", "LINES": "36"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process, written = subprocess.Popen([sys.executable, "-c", SCRIPT, *arguments], env=environment, **streams), b""
    try:
        while not (b"MODULES" in written and written.endswith(b"\n")):
            assert select.select([ours], [], [], 60)[0], written[-2000:]
            written += os.read(ours, 1 << 16)
            if keys and b"Logical date" in written:
                os.write(ours, keys.encode())
                keys = ""
        return process.wait(), written.rpartition(b"\x1b[?1049l")[2].decode()
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)


def test_a_burst_of_keys_is_worked_through_and_quitting_prints_the_way_back():
    status, printed = run_in_a_terminal("gfriday\r\re0 7 * * *\rrq", "@daily", "--now", "2026-11-03")
    assert status == 0
    assert "dagwhen --cron '0 7 * * *' --reading interval --now 2026-11-03 --at 2026-11-06" in printed


def test_start_up_imports_nothing_that_the_first_screen_does_without():
    run_in_a_terminal("q")  # It may have to build the calendar.
    modules = run_in_a_terminal("q")[1].partition("MODULES")[2].split()
    assert "dagwhen.tui.app" in modules
    assert [name for name in modules if f"{name}.".startswith(tuple(f"{each}." for each in NOT_AT_START_UP))] == []


def test_with_no_arguments_it_opens_what_the_configuration_names(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text('[tool]\ndagwhen.dags = ["daily.py"]\n')
    (tmp_path / "daily.py").write_text('from airflow import DAG\ndag = DAG("daily", schedule="0 7 * * *")\n')
    monkeypatch.chdir(tmp_path)
    status, printed = run_in_a_terminal("rq")
    assert status == 0
    assert "daily.py" in printed.partition("MODULES")[0]
