"""Pins in requirements files, project files and lock files."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from dagwhen.engine.project.pins.pin import specifiers_in
from dagwhen.engine.project.surroundings import text_of

_NAMES = ("apache-airflow", "apache-airflow-core")
_LOCKED = re.compile(r'(?m)^name = "apache-airflow"\nversion = "([^"]+)"')


def is_requirements(file: Path) -> bool:
    named = re.search("(?i)requirements|constraints", file.name) or file.parent.name == "requirements"
    return bool(named) and file.suffix in (".txt", ".in", ".pip", ".lock")


def in_requirements(file: Path) -> Iterator[str]:
    return specifiers_in(re.sub(r"(?m)(^|\s)#.*", "", text_of(file)))


def is_lock(file: Path) -> bool:
    return bool(re.fullmatch(r"(poetry|uv|pdm|Pipfile)\.lock|pylock(\..+)?\.toml", file.name))


def in_lock(file: Path) -> Iterator[str]:
    text = text_of(file)
    if file.name == "Pipfile.lock":
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            yield str(json.loads(text)["default"]["apache-airflow"]["version"])
    # A lock for several Pythons lists a release for each, oldest first.
    yield from (f"=={version}" for version in reversed(_LOCKED.findall(text)))


def is_project_file(file: Path) -> bool:
    return file.name in ("pyproject.toml", "Pipfile")


def in_project_file(file: Path) -> Iterator[str]:
    try:
        document = tomllib.loads(text_of(file))
    except (ValueError, RecursionError):
        return
    poetry = _at(document, "tool", "poetry")
    groups = _at(poetry, "group")
    yield from _in_list(_at(document, "project", "dependencies"))
    yield from _in_table(_at(poetry, "dependencies") or _at(document, "packages"))
    yield from _in_list(_at(document, "tool", "uv", "constraint-dependencies"))
    for lists in (_at(document, "project", "optional-dependencies"), _at(document, "dependency-groups")):
        yield from _in_list(list(lists.values()) if isinstance(lists, dict) else [])
    for group in groups.values() if isinstance(groups, dict) else ():
        yield from _in_table(_at(group, "dependencies"))
    yield from _in_table(_at(poetry, "dev-dependencies") or _at(document, "dev-packages"))


def _at(table: Any, *keys: str) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


def _in_list(items: object) -> Iterator[str]:
    for item in items if isinstance(items, list) else ():
        yield from specifiers_in(item) if isinstance(item, str) else _in_list(item)


def _in_table(table: object) -> Iterator[str]:
    """Poetry's and Pipenv's form, where a bare version is exact, and ^ and ~ are ranges."""
    for name in _NAMES:
        given = _at(table, name)
        if isinstance(given := _at(given, "version") if isinstance(given, dict) else given, str) and given != "*":
            given = given.replace(" ", "")
            if found := re.fullmatch(r"([~^])((\d+)(\.\d+)?[.\d]*)", given):
                yield f">={found[2]},=={found[3]}{found[4] if found[1] == '~' and found[4] else ''}.*"
            else:
                yield f"=={given}" if given[:1].isdigit() else given
