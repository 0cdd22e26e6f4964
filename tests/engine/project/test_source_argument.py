from pathlib import Path

import pytest

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.project import SourcePath
from dagwhen.engine.project.source_argument import parse_source_path


@pytest.mark.parametrize(
    ("typed", "place"),
    [
        ("dags", SourcePath(Path("dags"))),
        ("dags:a", SourcePath(Path("dags"), "a")),
        ("dags/a.py:b:c", SourcePath(Path("dags/a.py"), "b:c")),
        *((cron, None) for cron in ("0 6 * * *", "@daily", "None", "*", "")),
    ],
)
def test_what_a_source_names(folder, typed, place):
    folder({"dags/a.py": ""})
    assert parse_source_path(typed) == place


@pytest.mark.parametrize(
    ("typed", "cron_like"),
    [("gone", False), ("my dags/", False), ("my dag.py:a", False), (":a", False), ("0,30", True)],
)
@pytest.mark.usefixtures("folder")
def test_a_path_that_is_not_there_is_not_taken_for_a_cron(typed, cron_like):
    with pytest.raises(InputError, match="no file or folder") as refusal:
        parse_source_path(typed)
    assert ("quote it whole" in str(refusal.value)) == cron_like
