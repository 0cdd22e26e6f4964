"""The explorer as a process, in a real pseudo-terminal."""

import os
import select
import subprocess
import sys

import pytest

pty = pytest.importorskip("pty")
pytestmark = pytest.mark.slow

SCRIPT = """
import sys
from dagwhen.tui.cli import main
status = main()
print("MODULES", *sys.modules)
sys.exit(status)
"""
TLS_SCRIPT = """
from dagwhen.tui.cli import main
main()
import asyncio, socket, ssl

async def start_handshake():
    ours, theirs = socket.socketpair()
    context = ssl.create_default_context()
    client = asyncio.create_task(asyncio.open_connection(sock=ours, ssl=context, server_hostname="localhost"))
    theirs.setblocking(False)
    hello = asyncio.create_task(asyncio.get_running_loop().sock_recv(theirs, 1))
    done, _ = await asyncio.wait([client, hello], return_when=asyncio.FIRST_COMPLETED)
    return done.pop().exception() or hello.result().hex()

print("MODULES", asyncio.run(start_handshake()))
"""
HEAVY_LIBRARIES = {"pandas", "exchange_calendars", "holidays", "pendulum", "openpyxl"}


def run_in_a_terminal(keys, *arguments, script=SCRIPT, stderr=None):
    """Its exit status, and what it printed after the app. The keys are sent together, on the first full screen."""
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": "120", "LINES": "36"}
    streams = dict.fromkeys(("stdin", "stdout"), theirs) | {"stderr": stderr or theirs}
    process, written = subprocess.Popen([sys.executable, "-c", script, *arguments], env=environment, **streams), b""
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


def test_the_default_screen_imports_no_heavy_library_once_its_calendar_is_cached():
    run_in_a_terminal("q")  # This may have to build the calendar.
    modules = run_in_a_terminal("q")[1].partition("MODULES")[2].split()
    assert "dagwhen.tui.app" in modules
    assert HEAVY_LIBRARIES & set(modules) == set()


def test_asyncio_can_use_tls_after_the_app_has_started():
    printed = run_in_a_terminal("q", "@daily", script=TLS_SCRIPT)[1]
    assert printed.partition("MODULES")[2].strip() == "16"  # The first byte of a TLS handshake.


def test_with_no_arguments_it_opens_what_the_configuration_names(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text('[tool]\ndagwhen.dags = ["daily.py"]\n')
    (tmp_path / "daily.py").write_text('from airflow import DAG\ndag = DAG("daily", schedule="0 7 * * *")\n')
    monkeypatch.chdir(tmp_path)
    status, printed = run_in_a_terminal("rq")
    assert status == 0
    assert "daily.py" in printed.partition("MODULES")[0]


def test_the_app_is_drawn_on_the_terminal_when_stderr_is_redirected(tmp_path):
    with open(tmp_path / "log", "w") as log:
        status, printed = run_in_a_terminal("rq", "@daily", stderr=log)
    assert (status, "--reading interval" in printed) == (0, True)
    assert (tmp_path / "log").read_text() == "To get your edits back:\n"
