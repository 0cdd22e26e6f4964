"""The files under a folder that may hold a schedule."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import read_bytes
from dagwhen.engine.limits import FILES_A_FOLDER
from dagwhen.engine.project.config import Config
from dagwhen.engine.project.ignore import IgnoreRules, glob_matcher

DAG_SUFFIXES = (".py", ".zip")
_SUFFIXES = (*DAG_SUFFIXES, ".toml")
_SKIPPED_FOLDERS = {"__pycache__", "node_modules", "site-packages"}
_TEST_FOLDERS = {"test", "tests"}
_MAKES_A_DAG = re.compile(rb"(?:DAG|Dag|_dags?)\(|@\w*\.?(?:dag|asset)\b")


def files_under(folder: Path, *, regexp: bool = False) -> list[Path]:
    """`regexp` is the syntax of .airflowignore."""
    files: list[Path] = []
    rules, seen = IgnoreRules(folder, regexp=regexp), set()
    for root, folders, names in os.walk(folder, followlinks=True):
        here, real = Path(root), os.path.realpath(root)
        if real in seen or (here != folder and "pyvenv.cfg" in names):
            folders.clear()
            continue
        seen.add(real)
        if ".airflowignore" in names:
            rules.enter(here)
        skipped = _SKIPPED_FOLDERS if _among_dags(here, folder) else _SKIPPED_FOLDERS | _TEST_FOLDERS
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "." and name not in skipped and not rules.hide(here / name, is_folder=True)
        )
        files += [here / name for name in sorted(names) if name.endswith(_SUFFIXES) and not rules.hide(here / name)]
        if len(files) > FILES_A_FOLDER:
            raise InputError(f"{folder} is over the limit of {FILES_A_FOLDER:,} files a folder. Name one inside it.")
    return files


def _among_dags(here: Path, opened: Path) -> bool:
    """Airflow reads all that is under its DAGs' folder, tests included."""
    return "dags" in here.parts or os.path.basename(os.path.abspath(opened)) == "dags"


def not_excluded(files: list[Path], config: Config) -> list[Path]:
    if not config.exclude:
        return files
    hides = glob_matcher(config.exclude)
    return [file for file in files if not hides(Path(os.path.relpath(file, config.root)).as_posix())]


def common_folder(opened: Sequence[Path], files: Sequence[Path]) -> Path:
    """That of the files that look as if they make a DAG, since their release must be known before they are read."""
    common: Path | None = None
    for file in files:
        folder = Path(os.path.abspath(file.parent))
        if (common is None or not folder.is_relative_to(common)) and _looks_like_a_dag(file):
            common = Path(os.path.commonpath([common, folder])) if common else folder
    return common or Path(
        os.path.commonpath([os.path.abspath(each if each.is_dir() else each.parent) for each in opened])
    )


def _looks_like_a_dag(file: Path) -> bool:
    with suppress(InputError):
        return (
            file.suffix == ".py"
            and b"airflow" in (text := read_bytes(file)).lower()
            and bool(_MAKES_A_DAG.search(text))
        )
    return False
