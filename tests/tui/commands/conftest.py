import pytest

from tests.tui.commands.lines import dag


@pytest.fixture
def dags(folder):
    folder(
        {
            "dags/a.py": dag("named_by_ds"),
            "dags/b.py": dag("loads", body="print('{{ data_interval_start }}')"),
            "dags/c.py": dag("by_hand", "schedule=None"),
            "hard/d.py": dag("computed", "schedule=elsewhere()"),
            "hard/e.py": dag("hourly", "schedule='@hourly'"),
        }
    )
