"""Walks a folder as Airflow does, skipping whatever its .airflowignore files exclude."""

import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, may_read, read_bytes
from dagwhen.engine.releases import Release

_FILE_NAME = ".airflowignore"
_WITHOUT_CODE = {"__pycache__", ".git", ".hg", ".svn", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
# Inside a dags folder Airflow reads these like any other.
_OF_TOOLS = {"node_modules", "site-packages", ".tox", ".nox", ".venv", ".terraform", ".cache"}
_COMMENT = re.compile(r"\s*#.*")
# Airflow 2 matches with RE2, and drops any rule that uses syntax which RE2 lacks.
_NOT_IN_RE2 = re.compile(r"(?<!\\)(?:\(\?<?[=!]|\\[1-9])")


class IgnoreRule(NamedTuple):
    # Takes a path relative to `base`. For a glob, a folder's path must end in a slash.
    matches: Callable[[str], object]
    hides: bool = True
    base: Path | None = None  # None means that the rule matches a name at any depth.
    is_glob: bool = True

    def applies_to(self, path: Path, *, is_folder: bool) -> bool:
        relative = path.relative_to(self.base).as_posix() if self.base else path.name
        return bool(self.matches(relative + "/" * (is_folder and self.is_glob)))


def uses_regexp_syntax(release: Release | None, syntax: str | None) -> bool:
    """Whether the rules are regular expressions rather than globs. `syntax` is the deployment's setting, if any."""
    return syntax == "regexp" if syntax else release is not None and release.major == 2


def glob_rules(lines: Iterable[str], folder: Path) -> list[IgnoreRule]:
    """Rules in .gitignore syntax. Invalid ones are skipped."""
    from pathspec import GitIgnoreSpec

    rules = []
    for line in lines:
        with suppress(ValueError, re.error), warnings.catch_warnings(action="ignore"):
            for pattern in GitIgnoreSpec.from_lines([line]).patterns:
                if pattern.include is not None and line.strip() != "/":
                    rules.append(
                        IgnoreRule(pattern.match_file, pattern.include, folder if "/" in line.rstrip("/") else None)
                    )
    return rules


def _regexp_rules(lines: Iterable[str], top: Path) -> list[IgnoreRule]:
    rules = []
    for line in lines:
        with suppress(re.error, OverflowError, RecursionError), warnings.catch_warnings(action="ignore"):
            if not _NOT_IN_RE2.search(line):
                rules.append(IgnoreRule(re.compile(line).search, base=top, is_glob=False))
    return rules


def is_ignored(path: Path, rules: Sequence[IgnoreRule], *, is_folder: bool = False) -> bool:
    return next((rule.hides for rule in reversed(rules) if rule.applies_to(path, is_folder=is_folder)), False)


def dags_folder(path: Path) -> Path | None:
    """The outermost folder named dags at or above this absolute path, within its repository."""
    found = None
    for folder in (path, *path.parents) if "dags" in path.parts else ():
        found = folder if folder.name == "dags" else found
        if os.path.exists(f"{folder}/.git"):
            break
    return found


def walk(folder: Path, *, regexp: bool) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Like os.walk, sorted by name. A folder that several symlinks lead to is visited once.

    A link to a folder outside the project is not followed. It is listed among the files, where reading it fails.
    """
    opened = Path(os.path.abspath(folder))
    rules_at = {os.fspath(folder): _rules_above(opened, regexp)}
    seen: set[object] = set()
    for root, folders, names in os.walk(folder, followlinks=True):
        if (real := _identity(root)) in seen or (seen and "pyvenv.cfg" in names):
            folders.clear()
            continue
        seen.add(real)
        rules = rules_at.pop(root)
        here = Path(os.path.abspath(root)) if rules or _FILE_NAME in names else opened
        rules = rules + _rules_in(here, opened, regexp) if _FILE_NAME in names else rules
        folders[:] = sorted(
            name
            for name in folders
            if name not in _WITHOUT_CODE
            if name not in _OF_TOOLS or dags_folder(Path(os.path.abspath(root)))
            if not (rules and is_ignored(here / name, rules, is_folder=True))
        )
        outside = [name for name in folders if os.path.islink(path := f"{root}/{name}") and not may_read(path)]
        folders[:], names = [name for name in folders if name not in outside], names + outside
        rules_at |= {os.path.join(root, name): rules for name in folders}
        yield (
            Path(root),
            folders,
            sorted([name for name in names if not is_ignored(here / name, rules)] if rules else names),
        )


def _identity(folder: str) -> object:
    found = os.stat(folder)
    return (found.st_dev, found.st_ino) if found.st_ino else os.path.realpath(folder)


def _rules_above(opened: Path, regexp: bool) -> list[IgnoreRule]:
    """The rules inherited from parent folders. If they exclude the opened folder itself, it is read anyway."""
    top = dags_folder(opened) or opened
    rules: list[IgnoreRule] = []
    for folder in reversed([each for each in (opened, *opened.parents) if top in each.parents]):
        rules += _rules_in(folder.parent, top, regexp)
        if is_ignored(folder, rules, is_folder=True):
            return []
    return rules


def _rules_in(folder: Path, opened: Path, regexp: bool) -> list[IgnoreRule]:
    """A glob is relative to its .airflowignore file.

    A regular expression is matched from the top of the dags folder.
    """
    try:
        text = decode(read_bytes(folder / _FILE_NAME))
    except InputError:
        return []
    lines = [rule for line in text.splitlines() if (rule := _COMMENT.sub("", line[:1000]))]
    if not lines:
        return []
    return _regexp_rules(lines, dags_folder(folder) or opened) if regexp else glob_rules(lines, folder)
