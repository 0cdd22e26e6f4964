"""The files under a folder that may hold a schedule."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from dagwhen.engine.dagfiles.airflowignore import dags_folder, glob_rules, is_ignored, walk
from dagwhen.engine.errors import InputError
from dagwhen.engine.files import read_bytes
from dagwhen.engine.limits import MAX_FOLDER_FILES
from dagwhen.engine.project.config import ProjectConfig

DAG_SUFFIXES = (".py", ".zip")
_SUFFIXES = (*DAG_SUFFIXES, ".toml")
_TEST_FOLDERS = {"test", "tests", "unit_tests", "integration_tests"}
_TEST_FILE = re.compile(r"(test_.*|.*_test|conftest)\.py")
_BESIDE_DAGS = {"bin", "docs", "include", "notebooks", "plugins", "scripts", "setup.py", "templates", "tools"}
_MAKES_A_DAG = re.compile(rb"(?:DAG|Dag|_dags?)\(|@\w*\.?(?:dag|asset)\b")


def files_under(folder: Path, *, regexp: bool = False) -> list[Path]:
    """`regexp` is the syntax of .airflowignore.

    Airflow reads all that is under its DAGs folder, whatever it is called. That is each folder named dags, or
    failing that the opened one. Elsewhere in a repository, tests and hidden folders are left out.
    """
    files: list[Path] = []
    doubtful: set[Path] = set()  # Files and folders that count only if there is no folder named dags.
    not_dags: set[Path] = set()  # Code that Airflow does not read for DAGs, and that often cannot be read as such.
    has_dags_folder = False
    for here, folders, names in walk(folder, regexp=regexp):
        in_dags, in_doubt = bool(dags_folder(Path(os.path.abspath(here)))), here in doubtful
        has_dags_folder |= in_dags and not in_doubt
        if not in_dags:
            aside = [name for name in folders if name in _TEST_FOLDERS or name.startswith(".")]
            if "dags" in folders or os.path.exists(here / ".git"):
                folders[:] = [name for name in folders if name not in aside]
            doubtful |= {here / name for name in aside}
            not_dags |= {here / name for name in _BESIDE_DAGS if "dags" in folders}
        if here in not_dags:
            not_dags |= {here / name for name in folders}
            names = [name for name in names if name.endswith(".toml")]
        elif not_dags:
            names = [name for name in names if name not in _BESIDE_DAGS or here / name not in not_dags]
        found = [here / name for name in names if name.endswith(_SUFFIXES) or _leads_outside(here, name)]
        if in_doubt:
            found = [file for file in found if not _TEST_FILE.fullmatch(file.name)]
            doubtful |= {*found, *(here / name for name in folders)}
        elif not in_dags:
            doubtful |= {file for file in found if not file.name.endswith(_SUFFIXES) and file.name != "dags"}
        files += found
        if len(files) > MAX_FOLDER_FILES:
            raise InputError(f"{folder} is over the limit of {MAX_FOLDER_FILES:,} files a folder. Name one inside it.")
    return [file for file in files if file not in doubtful] if has_dags_folder and doubtful else files


def _leads_outside(folder: Path, name: str) -> bool:
    """Whether `walk` lists it as a link to a folder outside the project, in which there may be DAGs."""
    return os.path.isdir(f"{folder}/{name}")


def not_excluded(files: list[Path], config: ProjectConfig) -> list[Path]:
    if not config.exclude:
        return files
    # From one base, a rule that names a folder covers all that is under it.
    rules = [rule._replace(base=Path()) for rule in glob_rules(config.exclude, Path())]
    return [file for file in files if not is_ignored(Path(os.path.relpath(file, config.root)), rules)]


def common_folder(opened: Sequence[Path], files: Sequence[Path]) -> Path:
    """The common folder of the files that seem to create a DAG. The search for the release pin starts there.

    The release must be known before the files are read. If some are in a folder named dags, only those count.
    """
    folders = [(Path(os.path.abspath(parent)), list(together)) for parent, together in groupby(files, os.path.dirname)]
    return (
        _common((folder, together) for folder, together in folders if dags_folder(folder))
        or _common(folders)
        or Path(os.path.commonpath([os.path.abspath(each if each.is_dir() else each.parent) for each in opened]))
    )


def _common(folders: Iterable[tuple[Path, list[Path]]]) -> Path | None:
    common: Path | None = None
    for folder, files in folders:
        if (common is None or not folder.is_relative_to(common)) and any(map(_looks_like_a_dag, files)):
            common = Path(os.path.commonpath([common, folder])) if common else folder
    return common


def _looks_like_a_dag(file: Path) -> bool:
    with suppress(InputError):
        return (
            file.suffix == ".py"
            and b"airflow" in (text := read_bytes(file)).lower()
            and bool(_MAKES_A_DAG.search(text))
        )
    return False
