"""A project's configuration, in pyproject.toml or .dagwhen.toml. It can never ask for code to be run."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import ProjectBoundary, decode, read_bytes, reading_settings_in
from dagwhen.engine.project.config_dirs import display_path, folders_up_to_root, text_or_empty
from dagwhen.engine.releases import Release
from dagwhen.engine.settings.run_timing import PER_DAG_PARSERS, PerDagValue
from dagwhen.engine.text import did_you_mean, listed, printable, quoted

_KEYS = ("airflow", "dags", "context", "exclude", "ignore", "per-dag-ignore", "variables", "takes", "ready-by")
_PLACES = ("", ".github", "docker", "requirements")
_MENTION = r"(?ms)^[ \t\[]*tool *(\. *|\].*^[ \t]*)[\"']?dagwhen[\"']? *[\].=]"  # Not a dependency of that name.


@dataclass(frozen=True)
class ProjectConfig:
    file: Path | None = None
    root: Path = Path()  # Where its paths start.
    release: Release | None = None
    dags: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()  # Findings' codes, as they were typed.
    per_dag_ignore: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    variables: Mapping[str, object] = field(default_factory=dict)
    context: tuple[str, ...] = ()
    per_dag_settings: Mapping[str, str] = field(default_factory=dict)  # By key, as GLOB=VALUE; GLOB=VALUE.


class _SpelledFloat(float):
    """Keeps its spelling, or the release 2.10 would be 2.1."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text


def find_config(folders: Iterable[Path]) -> ProjectConfig:
    for folder in folders:
        for file in (folder / side / name for side in _PLACES for name in (".dagwhen.toml", "pyproject.toml")):
            try:
                if os.path.isfile(file):
                    with reading_settings_in(folder):
                        if (table := _table_in(file)) is not None:
                            return _config(table, file, folder)
            except InputError as error:
                raise InputError(f"{display_path(file)}: {error}") from None
    return ProjectConfig()


def boundary_of(sources: Iterable[Path]) -> ProjectBoundary:
    roots: list[str] = []
    for source in sources:
        config = ProjectConfig()
        with suppress(InputError):  # An invalid configuration is reported when the project is read.
            config = find_config(folders_up_to_root(source if source.is_dir() else source.parent))
        roots += ProjectBoundary.around(source, config.root if config.file else None).roots
    return ProjectBoundary(tuple(dict.fromkeys(roots)))


def _table_in(file: Path) -> Any:
    shared = file.name == "pyproject.toml"
    if shared and not re.search(_MENTION, text_or_empty(file)):
        return None  # Errors in a file with no dagwhen section are not reported.
    try:
        document = tomllib.loads(re.sub(r"\r\n?", "\n", decode(read_bytes(file))), parse_float=_SpelledFloat)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"it is not valid TOML: {printable(str(error))[:200]}.") from None
    if not shared and "tool" in document:
        raise InputError("its keys go at the top, with no [tool.dagwhen].")
    tools = document.get("tool")
    return (tools.get("dagwhen") if isinstance(tools, dict) else None) if shared else document


def _config(table: object, file: Path, root: Path) -> ProjectConfig:
    table = _table("[tool.dagwhen]", table)
    for key in table:
        if key not in _KEYS:
            advice = did_you_mean(key, _KEYS) or f" The keys are {listed(_KEYS)}."
            raise InputError(f"{quoted(key)} is not a key of dagwhen's.{advice}")
    per_dag = _table("per-dag-ignore", table.get("per-dag-ignore", {}))
    return ProjectConfig(
        file,
        root,
        Release.parse(str(table["airflow"])) if "airflow" in table else None,
        _texts("dags", table.get("dags", [])),
        _texts("exclude", table.get("exclude", [])),
        _texts("ignore", table.get("ignore", [])),
        {glob: _texts(quoted(glob), codes) for glob, codes in per_dag.items()},
        _table("variables", table.get("variables", {})),
        _texts("context", table.get("context", [])),
        {key: text for key in PER_DAG_PARSERS if (text := _per_dag_setting(key, table))},
    )


def _per_dag_setting(key: str, table: Mapping[str, object]) -> str:
    name = key.replace("_", "-")
    values = [PerDagValue(glob, str(value)) for glob, value in _table(name, table.get(name, {})).items()]
    for glob, text in values:
        try:
            PER_DAG_PARSERS[key](text)
        except InputError as error:
            raise InputError(f"in {name}, for {quoted(str(glob))}: {error}") from None
    return "; ".join(map(str, values))


def _table(name: str, value: object) -> dict[str, object]:
    if not isinstance(value, dict):
        raise InputError(f"{name} must be a table, as in {{ name = ... }}.")
    return value


def _texts(name: str, value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise InputError(f'{name} must be a list of strings, as in ["a", "b"].')
    return tuple(map(str, items))
