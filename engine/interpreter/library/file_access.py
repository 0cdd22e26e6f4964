"""Reading the project's own JSON and YAML files, and listing its folders, as its code would."""

import fnmatch
import io
import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import Any

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import read_bytes
from dagwhen.engine.interpreter.host import Call, Machine, Native, Visit
from dagwhen.engine.interpreter.objects import Module, method
from dagwhen.engine.interpreter.stores import Dict
from dagwhen.engine.interpreter.values import (
    ABSENT,
    MISSING,
    NONE,
    Guess,
    Guesses,
    Spot,
    Value,
    derived,
    guesses_of,
    unknown,
)

_SETTINGS_SUFFIXES = (".json", ".yaml", ".yml", ".toml", ".csv", ".ini", ".cfg", ".conf")
_LONGEST_SETTINGS = 500_000
_DEEPEST_YAML = 100


@dataclass(eq=False)
class _File(Native):
    text: Value

    def attribute(self, machine: Machine, name: str, at: Spot) -> Value | None:
        return method(lambda call: None if call.inputs else self.text) if name == "read" else None

    def within(self, machine: Machine, me: Value, block: Visit, at: Spot) -> bool:
        block(me)
        return True


def _in_project(call: Call, path: Value) -> Value | None:
    """The file or folder that a path names, or else the one that the project has for it."""
    text = str(path.data) if isinstance(path.data, str | PurePosixPath) else ""
    if not text.isprintable():
        return None
    if os.path.isabs(text) and call.machine.may_read(os.path.normpath(text)):
        return Value(os.path.normpath(text), path.guesses)
    if (os.path.isabs(text) and os.path.exists(text)) or (found := call.machine.host.locate(path)) is None:
        return None
    name = os.path.basename(found).replace("{", "{{").replace("}", "}}")
    guess = Guess(f"Took the project's {name} for what {{}} finds.", call.at, is_of_files=True)
    return Value(found, (guess, *path.guesses))


def text_at(call: Call, path: Value) -> Value:
    if (file := _in_project(call, path)) and file.data.endswith(_SETTINGS_SUFFIXES):
        with suppress(InputError, UnicodeDecodeError):
            if len(content := read_bytes(Path(file.data))) <= _LONGEST_SETTINGS:
                return Value(content.decode(), file.guesses)
    return unknown(call.at, "reads a file that cannot be seen", [path]) if path.known else derived(call.at, path)


def _open(call: Call, path: Value | None = None) -> Value | None:
    mode = call.argument(0 if path else 1, "mode", Value("r")).data
    return Value(_File(text_at(call, path or call.argument(0, "file")))) if mode in ("r", "rt", "rb") else None


def _load(parse: Callable[[str], Any], call: Call) -> Value:
    source = call.argument(0, "stream")
    text = source.data.text if isinstance(source.data, _File) else source
    loader = getattr(call.argument(1, "Loader").data, "name", "")
    if not isinstance(text.data, str) or (len(call.inputs) > 1 and loader not in ("SafeLoader", "FullLoader")):
        return derived(call.at, text, aliased=False)
    try:
        call.machine.spend(len(text.data) // 20)
        return call.machine.wrap(parse(text.data)).given(text.guesses)
    except (ValueError, RecursionError):
        return derived(call.at, text)


@lru_cache(maxsize=16)
def _yaml(text: str) -> Any:
    import yaml

    loader, depth = getattr(yaml, "CSafeLoader", yaml.SafeLoader), 0
    try:
        # The loader that is written in C has no guard against deep nesting.
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _DEEPEST_YAML:
                raise RecursionError
        return yaml.load(text, loader)
    except yaml.YAMLError as error:
        raise ValueError from error


def _toml(text: str) -> Any:
    import tomllib

    return tomllib.loads(text)


def _rows(text: str) -> Any:
    import csv

    try:
        return list(csv.DictReader(io.StringIO(text, newline="")))
    except csv.Error as error:
        raise ValueError from error


def _walked(call: Call, folder: Value, *, deep: bool) -> tuple[list[tuple[str, list[str], list[str]]], Guesses] | None:
    if (path := _in_project(call, folder)) is None or not os.path.isdir(path.data):
        return None
    levels = []
    for root, folders, names in os.walk(path.data):
        call.machine.spend(1 + len(folders) + len(names))
        folders.sort()
        levels.append((root, folders, sorted(names)))
        if not deep:
            break
    order = Guess(
        "Took {} to give the files that are there now, in the order of their names.", call.at, is_of_files=True
    )
    return levels, (*path.guesses, *guesses_of(call.inputs), order)


def _walk(call: Call) -> Value | None:
    found = _walked(call, call.argument(0, "top"), deep=True)
    return call.machine.wrap(found[0]).given(found[1]) if found else None


def _listed(
    call: Call, folder: Value, pattern: str, shape: Callable[[str], object], *, deep: bool = False
) -> Value | None:
    if "/" in pattern or (found := _walked(call, folder, deep=deep)) is None:
        return None
    paths = [
        f"{root}/{name}"
        for root, folders, names in found[0]
        for name in (*folders, *names)
        if fnmatch.fnmatchcase(name, pattern)
    ]
    return call.machine.wrap([shape(each) for each in sorted(paths)]).given(found[1] if paths else ())


def _glob(call: Call) -> Value | None:
    if not isinstance((pattern := call.argument(0, "pathname")).data, str):
        return None
    folder, _, name = pattern.data.rpartition("/")
    deep = folder.endswith("/**") and call.argument(None, "recursive").data is True
    return _listed(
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
    return _listed(call, folder, pattern.removeprefix("**/"), PurePosixPath, deep=deep)


def _is(test: Callable[[str], bool], call: Call, path: Value | None = None) -> Value | None:
    """What is not in the repository may still be in the deployment."""
    path = path or call.argument(0)
    found = _in_project(call, path)
    return Value(test(found.data), found.guesses) if found and os.path.exists(found.data) else None


def _put_on_the_path(call: Call) -> Value:
    if call.args and (folder := _in_project(call, call.args[-1])):
        call.machine.search_also(folder.data, first=call.name == "insert")
    return NONE


def _module_at(call: Call) -> Value | None:
    """The module stands in for its spec, and has run by the time that it is asked to."""
    file = _in_project(call, call.argument(1, "location"))
    return (
        call.machine.import_file(file.data, call.at).given(file.guesses) if file and file.data.endswith(".py") else None
    )


_TESTS = {"exists": os.path.exists, "isfile": os.path.isfile, "isdir": os.path.isdir}


def path_method(owner: Value, name: str) -> Value | None:
    if not isinstance(owner.data, PurePosixPath):
        return None
    if name in ("glob", "rglob", "iterdir"):
        return method(partial(_glob_under, owner, name))
    if test := _TESTS.get(name.replace("_", "")):
        return method(partial(_is, test, path=owner))
    if name == "open":
        return method(partial(_open, path=owner))
    return method(lambda call: text_at(call, owner)) if name == "read_text" else None


MODELS: dict[str, Callable[[Call], Value | None]] = {
    **dict.fromkeys(("yaml.safe_load", "yaml.load", "yaml.full_load"), partial(_load, _yaml)),
    **dict.fromkeys(("glob.glob", "glob.iglob"), _glob),
    **{f"os.path.{name}": partial(_is, test) for name, test in _TESTS.items()},
    **dict.fromkeys(("tomllib.load", "tomllib.loads", "toml.loads", "tomli.load"), partial(_load, _toml)),
    **dict.fromkeys(("sys.path.append", "sys.path.insert"), _put_on_the_path),
    "csv.DictReader": partial(_load, _rows),
    "importlib.util.module_from_spec": lambda call: (
        call.argument(0) if isinstance(call.argument(0).data, Module) else None
    ),
    "importlib.util.spec_from_file_location": _module_at,
    "os.walk": _walk,
    "builtins.open": _open,
    "json.load": partial(_load, json.loads),
    "os.listdir": lambda call: _listed(call, call.argument(0, "path"), "*", os.path.basename),
}


_GETTERS = ("get", "getint", "getfloat", "getboolean")


@dataclass(eq=False)
class _Parser(Native):
    state: Dict  # The text that it has read, kept where a path that is not taken can undo it.
    section: Value | None = None  # For the view of one section.

    def contents(self) -> Iterable[Value]:
        return (Value(self.state),)

    def attribute(self, machine: Machine, name: str, at: Spot) -> Value | None:
        if name == "read" and not self.section:
            return method(self._read, Value(self))
        return method(partial(self._get, name), Value(self)) if name in _GETTERS else None

    def item(self, machine: Machine, key: Value, at: Spot) -> Value:
        if self.section:
            return self._option(machine, "get", (self.section, key), MISSING, at)
        return Value(_Parser(self.state, key))

    def set_attribute(self, machine: Machine, name: str | None, value: Value, at: Spot) -> None:
        self.escape(machine, at)

    def escape(self, machine: Machine, at: Spot) -> None:
        machine.write(self.state, "text", unknown(at, "may change it"))

    def _read(self, call: Call) -> Value:
        is_first = self.state.get("text").data is ABSENT
        text = text_at(call, call.argument(0, "filenames")) if is_first else unknown(call.at)
        call.machine.write(self.state, "text", text)
        return derived(call.at)

    def _get(self, getter: str, call: Call) -> Value | None:
        if not call.is_plain or call.kwargs.slots.keys() - {"section", "option", "fallback"}:
            return None
        if self.section:
            option, fallback = call.argument(0, "option"), call.argument(1, "fallback", NONE)
        else:
            option, fallback = call.argument(1, "option"), call.argument(None, "fallback")
        section = self.section or call.argument(0, "section")
        return self._option(call.machine, getter, (section, option), fallback, call.at)

    def _option(self, machine: Machine, getter: str, place: tuple[Value, Value], fallback: Value, at: Spot) -> Value:
        import configparser

        text, section, option = given = (self.state.get("text"), *place)
        if not all(type(each.data) is str for each in given):
            return derived(at, *given)
        machine.spend(len(text.data) // 10)
        parser = configparser.RawConfigParser()
        try:
            parser.read_string(text.data)
            if not parser.has_option(section.data, option.data) and fallback.data is not ABSENT:
                return fallback.given(guesses_of(given))
            found = getattr(parser, getter)(section.data, option.data)
        except (configparser.Error, ValueError):
            return derived(at)
        return derived(at) if "%" in str(found) else Value(found, guesses_of(given))  # It may be interpolated.


def _parser(call: Call) -> Value | None:
    return None if call.inputs else Value(_Parser(Dict(call.machine.journal)))


INI_MODELS: dict[str, Callable[[Call], Value | None]] = dict.fromkeys(
    ("configparser.ConfigParser", "configparser.RawConfigParser"), _parser
)
