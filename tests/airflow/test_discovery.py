"""Which files of a folder are read, compared with Airflow's own search."""

import random
from pathlib import Path

import pytest

from dagwhen.engine.project.discovery import files_under

FOLDERS = ("", "old", "team", "team/old", "team/tests", "team/old/keep", "my jobs", ".team")
NAMES = ("x1.py", "x2.py", "old.py", "keep.py", "a_test.py", "bundle.zip")
RULES = (
    *("old", "old/", "/old", "old/*", "old/**", "**/old", "team/old", "team/*.py", "team/**/x1.py", "^old", "old$"),
    *("*.py", "*", "!keep", "!keep/", "!keep.py", "!*/", "!team/old", "!/x1.py", "!**/keep/**", "x[^1].py", "x[!1].py"),
    *(
        "x?.py",
        r".*_test\.py",
        "_test",
        "keep  # why",
        "# old",
        " old",
        "old ",
        " ",
        "/",
        "(",
        "[",
        "*.zip",
        "team|keep",
    ),
)


def write_tree(dags, seed):
    pick = random.Random(seed)
    for folder in FOLDERS:
        (dags / folder).mkdir(parents=True, exist_ok=True)
        for name in NAMES:
            (dags / folder / name).touch()
        if not folder or pick.random() < 0.3:
            (dags / folder / ".airflowignore").write_text("\n".join(pick.sample(RULES, pick.randint(1, 3))))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("syntax", ["glob", "regexp"])
@pytest.mark.slow
def test_the_same_files_are_hidden(tmp_path, syntax):
    from airflow._shared.module_loading.file_discovery import find_path_from_directory

    for seed in range(60):
        write_tree(dags := tmp_path / str(seed) / "dags", seed)
        real = {Path(each) for each in find_path_from_directory(dags, ".airflowignore", syntax)}
        assert set(files_under(dags, regexp=syntax == "regexp")) == real, seed
        assert set(files_under(dags.parent, regexp=syntax == "regexp")) == real, seed
