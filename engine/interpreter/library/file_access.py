"""Models of reading the project's settings files (JSON, YAML, TOML, CSV, INI) and of listing its folders."""

from __future__ import annotations

import fnmatch
import io
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import may_read, read_bytes
from dagwhen.engine.interpreter.host import Call, ModelledObject, Visitor
from dagwhen.engine.interpreter.objects import ModuleValue, modelled_function
from dagwhen.engine.interpreter.values import (
    NONE,
    Assumption,
    Assumptions,
    SourceNode,
    Value,
    assumptions_of,
    unknown,
    unknown_from,
)

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter

_SETTINGS_SUFFIXES = (".json", ".yaml", ".yml", ".toml", ".csv", ".ini", ".cfg", ".conf")
_MAX_SETTINGS_BYTES = 500_000
_MAX_YAML_DEPTH = 100
_TESTS = {"exists": os.path.exists, "isfile": os.path.isfile, "isdir": os.path.isdir}


@dataclass(eq=False)
class _OpenFile(ModelledObject):
    text: Value

    def attribute(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value | None:
        return modelled_function(lambda call: None if call.inputs else self.text) if name == "read" else None

    def run_with_block(self, interpreter: Interpreter, instance: Value, block: Visitor, at: SourceNode) -> bool:
        block(instance)
        return True


def _project_path(call: Call, path: Value) -> Value | None:
    """The file or folder that a path names, or else the project's counterpart of that deployment path."""
    text = str(path.data) if isinstance(path.data, str | PurePosixPath) else ""
    if not text.isprintable():
        return None
    if os.path.isabs(text) and may_read(os.path.normpath(text)):
        return Value(os.path.normpath(text), path.assumptions)
    if (os.path.isabs(text) and os.path.exists(text)) or (found := call.interpreter.host.locate_file(path)) is None:
        return None
    name = os.path.basename(found).replace("{", "{{").replace("}", "}}")
    assumption = Assumption(f"Took the project's {name} for what {{}} finds.", call.at, is_about_files=True)
    return Value(found, (assumption, *path.assumptions))


def read_project_file(call: Call, path: Value) -> Value:
    if (file := _project_path(call, path)) and file.data.endswith(_SETTINGS_SUFFIXES):
        with suppress(InputError, UnicodeDecodeError):
            if len(content := read_bytes(Path(file.data))) <= _MAX_SETTINGS_BYTES:
                return Value(content.decode(), file.assumptions)
    return unknown(call.at, "reads a file that cannot be seen", [path]) if path.known else unknown_from(call.at, path)


def _open(call: Call, path: Value | None = None) -> Value | None:
    mode = call.argument(0 if path else 1, "mode", Value("r")).data
    return (
        Value(_OpenFile(read_project_file(call, path or call.argument(0, "file"))))
        if mode in ("r", "rt", "rb")
        else None
    )


def text_of(source: Value) -> Value:
    """The text of an open file, or the value itself."""
    return source.data.text if isinstance(source.data, _OpenFile) else source


def _load(parse: Callable[[str], Any], call: Call) -> Value:
    text = text_of(call.argument(0, "stream"))
    loader = getattr(call.argument(1, "Loader").data, "name", "")
    if not isinstance(text.data, str) or (len(call.inputs) > 1 and loader not in ("SafeLoader", "FullLoader")):
        return unknown_from(call.at, text, aliased=False)
    try:
        call.interpreter.spend(len(text.data) // 20)
        return call.interpreter.wrap(parse(text.data)).assuming(text.assumptions)
    except (ValueError, RecursionError):
        return unknown_from(call.at, text)


@lru_cache(maxsize=16)
def _yaml(text: str) -> Any:
    import yaml

    loader, depth = getattr(yaml, "CSafeLoader", yaml.SafeLoader), 0
    try:
        # PyYAML's C loader has no guard against deep nesting.
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_YAML_DEPTH:
                raise RecursionError
        return yaml.load(text, loader)
    except yaml.YAMLError as error:
        raise ValueError from error


def _toml(text: str) -> Any:
    import tomllib

    return tomllib.loads(text)


def _csv_rows(text: str) -> Any:
    import csv

    try:
        return list(csv.DictReader(io.StringIO(text, newline="")))
    except csv.Error as error:
        raise ValueError from error


def _walk_folder(
    call: Call, folder: Value, *, deep: bool
) -> tuple[list[tuple[str, list[str], list[str]]], Assumptions] | None:
    if (path := _project_path(call, folder)) is None or not os.path.isdir(path.data):
        return None
    levels = []
    for root, folders, names in os.walk(path.data):
        call.interpreter.spend(1 + len(folders) + len(names))
        folders.sort()
        levels.append((root, folders, sorted(names)))
        if not deep:
            break
    order = Assumption(
        "Took {} to give the files that are there now, in the order of their names.", call.at, is_about_files=True
    )
    return levels, (*path.assumptions, *assumptions_of(call.inputs), order)


def _walk(call: Call) -> Value | None:
    found = _walk_folder(call, call.argument(0, "top"), deep=True)
    return call.interpreter.wrap(found[0]).assuming(found[1]) if found else None


def _list_folder(
    call: Call, folder: Value, pattern: str, shape: Callable[[str], object], *, deep: bool = False
) -> Value | None:
    if "/" in pattern or (found := _walk_folder(call, folder, deep=deep)) is None:
        return None
    paths = [
        f"{root}/{name}"
        for root, folders, names in found[0]
        for name in (*folders, *names)
        if fnmatch.fnmatchcase(name, pattern)
    ]
    return call.interpreter.wrap([shape(each) for each in sorted(paths)]).assuming(found[1] if paths else ())


class _DirEntry(PurePosixPath):
    """Stands in for `os.DirEntry`, whose `name`, `is_dir` and `is_file` a path has too."""

    @property
    def path(self) -> str:
        return str(self)


def _glob(call: Call) -> Value | None:
    if not isinstance((pattern := call.argument(0, "pathname")).data, str):
        return None
    folder, _, name = pattern.data.rpartition("/")
    deep = folder.endswith("/**") and call.argument(None, "recursive").data is True
    return _list_folder(
        call,
        Value(folder.removesuffix("/**") if deep else folder),
        f"[!.]{name}" if name[:1] == "*" else name,
        str,
        deep=deep,
    )


def _glob_under(folder: Value, name: str, call: Call) -> Value | None:
    if not isinstance(pattern := call.argument(0, "pattern", Value("*")).data, str):
        return None
    deep = name == "rglob" or pattern.startswith("**/")
    return _list_folder(call, folder, pattern.removeprefix("**/"), PurePosixPath, deep=deep)


def _test_path(test: Callable[[str], bool], call: Call, path: Value | None = None) -> Value | None:
    """A path that is missing from the repository may still exist in the deployment, so that result is unknown."""
    path = path or call.argument(0)
    found = _project_path(call, path)
    return Value(test(found.data), found.assumptions) if found and os.path.exists(found.data) else None


def _add_to_sys_path(call: Call) -> Value:
    if call.args and (folder := _project_path(call, call.args[-1])):
        call.interpreter.imports.add_to_sys_path(folder.data, first=call.name == "insert")
    return NONE


def _spec_from_file(call: Call) -> Value | None:
    """The module stands in for its own spec, and has already run when `exec_module` is called."""
    file = _project_path(call, call.argument(1, "location"))
    return (
        call.interpreter.imports.import_file(file.data, call.at).assuming(file.assumptions)
        if file and file.data.endswith(".py")
        else None
    )


def path_method(owner: Value, name: str) -> Value | None:
    if not isinstance(owner.data, PurePosixPath):
        return None
    if name in ("glob", "rglob", "iterdir"):
        return modelled_function(partial(_glob_under, owner, name))
    if test := _TESTS.get(name.replace("_", "")):
        return modelled_function(partial(_test_path, test, path=owner))
    if name == "open":
        return modelled_function(partial(_open, path=owner))
    return modelled_function(lambda call: read_project_file(call, owner)) if name == "read_text" else None


MODELS: dict[str, Callable[[Call], Value | None]] = {
    **dict.fromkeys(("yaml.safe_load", "yaml.load", "yaml.full_load"), partial(_load, _yaml)),
    **dict.fromkeys(("glob.glob", "glob.iglob"), _glob),
    **{f"os.path.{name}": partial(_test_path, test) for name, test in _TESTS.items()},
    **dict.fromkeys(("tomllib.load", "tomllib.loads", "toml.loads", "tomli.load"), partial(_load, _toml)),
    **dict.fromkeys(("sys.path.append", "sys.path.insert"), _add_to_sys_path),
    "csv.DictReader": partial(_load, _csv_rows),
    "importlib.util.module_from_spec": lambda call: (
        call.argument(0) if isinstance(call.argument(0).data, ModuleValue) else None
    ),
    "importlib.util.spec_from_file_location": _spec_from_file,
    "os.scandir": lambda call: _list_folder(call, call.argument(0, "path"), "*", _DirEntry),
    "contextlib.closing": lambda call: call.argument(0) if isinstance(call.argument(0).data, _OpenFile) else None,
    "os.walk": _walk,
    "builtins.open": _open,
    "json.load": partial(_load, json.loads),
    "os.listdir": lambda call: _list_folder(call, call.argument(0, "path"), "*", os.path.basename),
}
