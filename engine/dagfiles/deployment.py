"""The Airflow deployment that DAG files are read for, and how its paths map to the project's files."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from dagwhen.engine.dagfiles.airflowignore import dags_folder
from dagwhen.engine.files import may_read
from dagwhen.engine.interpreter.values import Unknown, Value
from dagwhen.engine.releases import Release

_MAX_DEPTH = 6


class DeployedValue(NamedTuple):
    """A Variable or an environment variable. Secrets are already masked."""

    text: str
    file: str = ""  # The project's file that sets it, unless the user stated it. Production may have another value.


@dataclass(frozen=True)
class Deployment:
    release: Release | None = None  # If None, each file's release is inferred from the file.
    defaults: Mapping[str, str] = field(default_factory=dict)  # Keyed by setting, such as reading, catchup and tz.
    assumptions: Mapping[str, str] = field(default_factory=dict)  # For each setting, where its default came from.
    variables: Mapping[str, DeployedValue] = field(default_factory=dict)  # As the text that Airflow stores.
    variables_in_environment: Mapping[str, DeployedValue] = field(default_factory=dict)  # AIRFLOW_VAR_NAME, by NAME.
    environment: Mapping[str, DeployedValue] = field(default_factory=dict)
    policy_files: tuple[str, ...] = ()  # The modules that may define cluster policies.

    def variable(self, name: str) -> DeployedValue | None:
        """As in Airflow, the environment wins. But what the user states wins over the project's files."""
        found = filter(None, (self.variables_in_environment.get(name.upper()), self.variables.get(name)))
        return min(found, key=lambda each: bool(each.file), default=None)


def path_text(path: Value, depth: int = _MAX_DEPTH) -> str:
    """A path as text, with "?" for unknown parts such as $AIRFLOW_HOME."""
    if isinstance(path.data, str | PurePosixPath):
        return str(path.data)
    if isinstance(path.data, Unknown) and path.parts and depth:
        return "/".join(path_text(part, depth - 1) for part in path.parts)
    return "?"


@lru_cache(maxsize=16)
def folder_of(file: str) -> Path:
    return Path(file).parent


@lru_cache(maxsize=256)
def project_folders(folder: Path) -> tuple[Path, ...]:
    """This absolute folder, and its parents up to the project's root."""
    chain = (folder, *folder.parents)
    root = next((each for each in chain if os.path.exists(each / ".git")), (dags_folder(folder) or folder).parent)
    return chain[: chain.index(root) + 1]


def find_in_project(path: str, folder: Path) -> Path | None:
    """Map a path in the deployment to the project: its longest suffix that exists in `folder` or a parent of it."""
    above = project_folders(folder)
    whole = Path(os.path.normpath(path))
    if whole.is_relative_to(above[-1]):
        return whole if _is_in_project(whole) else None
    parts = [part for part in whole.parts[-20:] if part not in (whole.anchor, "..")]
    ends = (home.joinpath(*parts[start:]) for start in range(len(parts)) for home in above)
    return next(filter(_is_in_project, ends), folder if parts[-1:] == ["dags"] else None)


def _is_in_project(path: Path) -> bool:
    return os.path.exists(path) and may_read(path)


def find_exactly_in_project(path: Value, folder: Path) -> Path | None:
    """Like `find_in_project`, but only the deployment's own folders may be dropped: a matching name is not enough."""
    if (found := find_in_project(text := path_text(path), folder)) is None:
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
    # An unknown part may stand for the root, but not for a folder inside the project.
    is_below = any(
        (home / part).is_dir() for part in dropped if part.isidentifier() for home in project_folders(folder)
    )
    return None if is_below else found
