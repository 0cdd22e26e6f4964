from pathlib import Path

import pytest

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.locate import Place, place_of


@pytest.mark.parametrize(
    ("typed", "place"),
    [
        ("dags", Place(Path("dags"))),
        ("dags:a", Place(Path("dags"), "a")),
        ("dags/a.py:b:c", Place(Path("dags/a.py"), "b:c")),
        *((cron, None) for cron in ("0 6 * * *", "@daily", "None", "*", "")),
    ],
)
def test_what_a_source_names(folder, typed, place):
    folder({"dags/a.py": ""})
    assert place_of(typed) == place


@pytest.mark.parametrize(
    ("typed", "cron_like"),
    [("gone", False), ("my dags/", False), ("my dag.py:a", False), (":a", False), ("0,30", True)],
)
@pytest.mark.usefixtures("folder")
def test_a_path_that_is_not_there_is_not_taken_for_a_cron(typed, cron_like):
    with pytest.raises(InputError, match="no file or folder") as refusal:
        place_of(typed)
    assert ("quote it whole" in str(refusal.value)) == cron_like
