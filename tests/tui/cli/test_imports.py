"""Checking plain DAGs does not import the heavy libraries."""

import subprocess
import sys

from tests.projects import dag, reads

SCRIPT = "import sys; from dagwhen.tui.cli import main; main(); print(*sys.modules)"
SLOW = {"pendulum", "exchange_calendars", "holidays", "icalendar", "openpyxl", "textual", "jinja2"}
SLOW |= {"importlib.metadata", "dagwhen.engine.calendars.holiday_lists", "dagwhen.engine.history.sources"}


def test_a_check_of_plain_dags_imports_nothing_large_that_they_do_not_use(folder):
    folder(
        {
            "dags/a.py": "import pendulum\n" + dag("a", "'*/15 6-9 * * MON'"),
            "dags/b.py": dag("b", "'0 0 1 * *'", body=reads("ds")),
        }
    )
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT, "check", "dags"], text=True)
    assert "Checked 2 DAGs" in printed
    assert SLOW & set(printed.split()) == set()
