"""Pins in requirements files, project files and lock files."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from dagwhen.engine.lazy import lazy_pattern
from dagwhen.engine.project.pins.pin import constrained_in, specifiers_in, without_comments
from dagwhen.engine.project.surroundings import text_of

_NAME = lazy_pattern(r"(?i)apache[-_.]airflow([-_.]core)?(\[.*\])?")
_INCLUDED = lazy_pattern(r"(?m)^(?:-[rc]|--requirement|--constraint)[ =]*([\w./-]+)[ \t]*$")
_LOCKED = lazy_pattern(r'(?m)^name = "apache-airflow"\nversion = "([^"]+)"')


def is_requirements(file: Path) -> bool:
    named = re.search("(?i)requirements|constraints", file.name) or file.parent.name == "requirements"
    return bool(named) and file.suffix in (".txt", ".in", ".pip", ".lock")


def in_requirements(file: Path) -> Iterator[str]:
    return specifiers_in(_with_included(file))


def in_constraints_url(file: Path) -> Iterator[str]:
    return constrained_in(_with_included(file))


def _with_included(file: Path) -> str:
    text = without_comments(text_of(file))
    return "\n".join([text, *(without_comments(text_of(file.parent / name)) for name in _INCLUDED.findall(text)[:20])])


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
    if "airflow" not in (text := text_of(file)).lower():
        return
    import tomllib

    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError):
        return
    poetry = _at(document, "tool", "poetry")
    groups = _at(poetry, "group")
    yield from _in_list(_at(document, "project", "dependencies"))
    yield from _in_table(_at(poetry, "dependencies") or _at(document, "packages"))
    yield from _in_list(_at(document, "tool", "uv", "constraint-dependencies"))
    yield from _in_list([_at(document, "project", "optional-dependencies"), _at(document, "dependency-groups")])
    for group in groups.values() if isinstance(groups, dict) else ():
        yield from _in_table(_at(group, "dependencies"))
    yield from _in_table(_at(poetry, "dev-dependencies") or _at(document, "dev-packages"))
    yield from _in_list(_at(document, "tool", "uv", "dev-dependencies"))
    yield from _in_list([_at(document, "tool", "pdm", "dev-dependencies"), _at(document, "tool", "hatch", "envs")])


def _at(table: Any, *keys: str) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


def _in_list(items: object) -> Iterator[str]:
    for item in items.values() if isinstance(items, dict) else items if isinstance(items, list) else ():
        yield from specifiers_in(item) if isinstance(item, str) else _in_list(item)


def _in_table(table: object) -> Iterator[str]:
    """Poetry's and Pipenv's form, where a bare version is exact, and ^ and ~ are ranges."""
    for name in filter(_NAME.fullmatch, table if isinstance(table, dict) else ()):
        given = _at(table, name)
        given = given[-1] if isinstance(given, list) and given else given  # One for each Python.
        if isinstance(given := _at(given, "version") if isinstance(given, dict) else given, str) and given != "*":
            given = given.replace(" ", "")
            if found := re.fullmatch(r"([~^])((\d+)(\.\d+)?[.\d]*)", given):
                yield f">={found[2]},=={found[3]}{found[4] if found[1] == '~' and found[4] else ''}.*"
            else:
                yield f"=={given}" if given[:1].isdigit() else given
