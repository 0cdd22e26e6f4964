import pytest

from tests import projects
from tests.tui.cli.command_lines import dag


@pytest.fixture
def dags(folder):
    folder(
        {
            "dags/a.py": projects.dag("named_by_ds", body=projects.reads("ds")),
            "dags/b.py": projects.dag("loads", body=projects.reads("data_interval_start")),
            "dags/c.py": dag("by_hand", "schedule=None"),
            "hard/d.py": dag("computed", "schedule=DAG.elsewhere()"),
            "hard/e.py": dag("hourly", "schedule='@hourly'"),
        }
    )
