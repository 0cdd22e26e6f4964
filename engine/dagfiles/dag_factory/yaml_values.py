"""A YAML file as values that know their lines. Nothing that it names is imported or run."""

import ast
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, read_bytes
from dagwhen.engine.interpreter.branches import Raised
from dagwhen.engine.interpreter.host import Call, Machine
from dagwhen.engine.interpreter.stores import Dict, List
from dagwhen.engine.interpreter.values import Spot, Unknown, Value, derived
from dagwhen.engine.text import printable

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_DEEPEST = 60
_MOST_NODES = 500_000
_TAG = "tag:yaml.org,2002:"
_NAME_TAG = f"{_TAG}python/name:"
_PLAIN_COLLECTIONS = {f"{_TAG}{name}" for name in ("map", "seq", "python/tuple", "python/list", "python/dict")}
_SIGNS = {"join": "", "and": " & ", "or": " | "}
_VARIABLE = re.compile(r"\$(\w+|\{\w+\})", re.ASCII)


class BadDocument(InputError):
    def __init__(self, file: Path, line: int, cause: str) -> None:
        super().__init__(f"{file.name}:{line} is not YAML that dag-factory reads: {printable(cause)}.")
        self.line = line


@contextmanager
def catching(machine: Machine) -> Iterator[None]:
    """An error is raised, as in a try, where it would otherwise fail the loader and all its DAGs."""
    machine.trying += 1
    try:
        yield
    finally:
        machine.trying -= 1


def read_document(file: Path, call: Call) -> Value:
    text = decode(read_bytes(file))
    try:
        _check_size(text)
        node = yaml.compose(text, _LOADER)
        with catching(call.machine):
            return _Builder(str(file), call).value(node) if node else Value(None)
    except Raised as raised:
        raise BadDocument(file, raised.at.line if raised.at.file == str(file) else 1, str(raised)) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadDocument(file, line, " ".join(filter(None, (error.context, error.problem)))) from None
    except yaml.YAMLError:
        raise BadDocument(file, 1, "it has characters that are not text") from None


def _fault(problem: str, at: yaml.Node | yaml.Event) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=at.start_mark)  # type: ignore[arg-type]


def _check_size(text: str) -> None:
    """Aliases multiply what they name, so a few lines can stand for more than fits in memory."""
    count, deepest = 0, 0
    opened: list[tuple[str | None, int, int]] = []
    anchored: dict[str | None, tuple[int, int]] = {}  # Each one's size and depth.
    for event in yaml.parse(text, _LOADER):
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _, _ in opened):
                raise _fault("an alias is inside what it names", event)
            size, depth = anchored.get(event.anchor, (1, 0))
            count, deepest = count + size, max(deepest, len(opened) + depth)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count, deepest))
            deepest = len(opened)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before, outside = opened.pop()
            anchored[anchor] = (count - before + 1, deepest - len(opened))
            deepest = max(deepest, outside)
        else:
            count += 1
        if count > _MOST_NODES or deepest > _DEEPEST:
            raise _fault("it is too large or too deeply nested, once its aliases are written out", event)


class _Builder:
    def __init__(self, file: str, call: Call) -> None:
        self._file = file
        self._call = call
        self._constructor = yaml.constructor.SafeConstructor()

    def value(self, node: yaml.Node, key: yaml.Node | None = None) -> Value:
        at = self._spot(node, key)
        if node.tag.startswith(_NAME_TAG):
            return self._call.machine.import_path(node.tag.removeprefix(_NAME_TAG), self._call)
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node, at)
        if isinstance(node, yaml.SequenceNode) and node.tag in ("!join", "!and", "!or"):
            return self._combined(node.tag[1:], [self.value(each) for each in node.value], at)
        if node.tag not in _PLAIN_COLLECTIONS:
            raise _fault(f"the tag {node.tag} is not known", node)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, at)
        return Value(List(self._call.machine.journal, map(self.value, node.value)), spot=at)

    def _spot(self, node: yaml.Node, key: yaml.Node | None) -> Spot:
        last = node
        while isinstance(last, yaml.CollectionNode) and last.value and not last.flow_style:
            last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
        name = str(key.value) if key else "it"
        if isinstance(node, yaml.ScalarNode):
            line, code = node.start_mark.line + 1 + (node.style in ("|", ">")), f"{name}: {node.value[:80]}"
        else:
            line, code = (key or node).start_mark.line + 1, name
        return Spot(ast.Name(code, lineno=line, end_lineno=max(line, last.end_mark.line + 1)), self._file)

    def _plain(self, node: yaml.Node) -> Any:
        if not isinstance(node, yaml.ScalarNode):
            raise _fault("a key is not plain. A template must be in quotes", node)
        try:
            return self._constructor.construct_object(node)
        except (ValueError, LookupError, AttributeError, OverflowError):
            raise _fault(f"{node.value[:40]} is not a valid {node.tag.removeprefix(_TAG)}", node) from None

    def _scalar(self, node: yaml.ScalarNode, at: Spot) -> Value:
        value = Value(data := self._plain(node), spot=at)
        # An asset's address is the same on both sides of a link, whatever is filled in.
        if isinstance(data, str) and "://" not in data and (found := _VARIABLE.search(data)):
            return Value(Unknown(f"depends on the environment variable {found[1].strip('{}')}", at), (), (value,), at)
        return value

    def _mapping(self, node: yaml.MappingNode, at: Spot) -> Value:
        self._constructor.flatten_mapping(node)
        slots = {self._plain(key): self.value(value, key) for key, value in node.value}
        if "__type__" in slots:
            return self._typed(slots, at)
        for word in _SIGNS:
            if (operands := slots.get(f"__{word}__")) and isinstance(operands.data, List):
                return self._combined(word, operands.data.items, at)
        return Value(Dict(self._call.machine.journal, slots), spot=at)

    def _typed(self, slots: dict[Any, Value], at: Spot) -> Value:
        name, args = slots.pop("__type__"), slots.pop("__args__", None)
        if name.data == "builtins.list" and "items" in slots:
            return slots["items"]
        if not isinstance(name.data, str) or (args and not isinstance(args.data, List)):
            return derived(at, name, *slots.values())
        callee = self._call.machine.import_path(name.data, self._call)
        keywords = {str(key): value for key, value in slots.items()}
        return self._call.machine.call(self._call.to(callee, args.data.items if args else (), keywords, at))

    def _combined(self, word: str, operands: list[Value], at: Spot) -> Value:
        if all(isinstance(each.data, str | int | float) for each in operands):
            return Value(_SIGNS[word].join(str(each.data) for each in operands), (), tuple(operands), at)
        if word == "join":
            return derived(at, *operands)
        sign = ast.BitAnd() if word == "and" else ast.BitOr()
        return reduce(lambda left, right: self._call.machine.operate(sign, left, right, at, self._call.scope), operands)
