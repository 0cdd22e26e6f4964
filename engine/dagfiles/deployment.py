"""What DAG files are read under."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePosixPath

from dagwhen.engine.dagfiles.airflowignore import dags_folder
from dagwhen.engine.interpreter.values import Unknown, Value
from dagwhen.engine.releases import Release


@dataclass(frozen=True)
class Deployment:
    release: Release | None = None  # With none, each file is taken for what it shows.
    defaults: Mapping[str, str] = field(default_factory=dict)  # By setting: reading, catchup and tz.
    assumptions: Mapping[str, str] = field(default_factory=dict)  # By setting: where its default came from.
    variables: Mapping[str, str] = field(default_factory=dict)  # What Variable.get finds, as Airflow stores it.


_DEEPEST = 6


def spelled(path: Value, depth: int = _DEEPEST) -> str:
    """A path as text. One that is only partly known, as under $AIRFLOW_HOME, still has its right end."""
    if isinstance(path.data, str | PurePosixPath):
        return str(path.data)
    if isinstance(path.data, Unknown) and path.parts and depth:
        return "/".join(spelled(part, depth - 1) for part in path.parts)
    return "?"


@lru_cache(maxsize=16)
def folder_of(file: str) -> Path:
    return Path(file).parent


@lru_cache(maxsize=256)
def homes(folder: Path) -> tuple[Path, ...]:
    """This absolute folder, and those above it that belong to the project."""
    chain = (folder, *folder.parents)
    root = next((each for each in chain if os.path.exists(each / ".git")), (dags_folder(folder) or folder).parent)
    return chain[: chain.index(root) + 1]


def in_project(path: str, folder: Path) -> Path | None:
    """The longest end of the path that exists in `folder`, which holds a DAG's file, or above it."""
    above = homes(folder)
    whole = Path(os.path.normpath(path))
    if whole.is_relative_to(above[-1]):
        return whole if os.path.exists(whole) else None
    parts = [part for part in whole.parts[-20:] if part not in (whole.anchor, "..")]
    ends = (home.joinpath(*parts[start:]) for start in range(len(parts)) for home in above)
    return next(filter(os.path.exists, ends), folder if parts[-1:] == ["dags"] else None)


def surely_in_project(path: Value, folder: Path) -> Path | None:
    """As `in_project`, where only the deployment's own folders are left off: a file of the same name is not enough."""
    if (found := in_project(text := spelled(path), folder)) is None:
        return None
    dropped, kept = list(Path(os.path.normpath(text)).parts), list(found.parts)
    while dropped and kept and dropped[-1] == kept[-1]:
        del dropped[-1], kept[-1]
    if "dags" in dropped:
        return found if dropped[-1] == "dags" else None
    shared = found.parts[len(kept) :]
    if "dags" in shared or not dropped:
        return found
    if path.known:
        return found if len(shared) > 1 or dropped[-1] == "airflow" else None
    # What cannot be seen may stand for the root, but not for a folder between the project's.
    is_below = any((home / part).is_dir() for part in dropped if part.isidentifier() for home in homes(folder))
    return None if is_below else found
