"""Parses a YAML file into interpreter values that keep their line numbers. Nothing that it names is imported or run."""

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
from dagwhen.engine.interpreter.branches import RaisedException
from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.interpreter import Interpreter
from dagwhen.engine.interpreter.stores import DictValue, ListValue
from dagwhen.engine.interpreter.values import SourceNode, Unknown, Value, unknown_from
from dagwhen.engine.text import printable

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_MAX_DEPTH = 60
_MAX_NODES = 500_000
_TAG = "tag:yaml.org,2002:"
_NAME_TAG = f"{_TAG}python/name:"
_PLAIN_COLLECTIONS = {f"{_TAG}{name}" for name in ("map", "seq", "python/tuple", "python/list", "python/dict")}
_OPERATOR_WORDS = {"join": "", "and": " & ", "or": " | "}
_VARIABLE = re.compile(r"\$(\w+|\{\w+\})", re.ASCII)


class InvalidYaml(InputError):
    def __init__(self, file: Path, line: int, cause: str) -> None:
        super().__init__(f"{file.name}:{line} is not YAML that dag-factory reads: {printable(cause)}.")
        self.line = line


@contextmanager
def raising_errors(interpreter: Interpreter) -> Iterator[None]:
    """Make errors propagate as they do inside `try`, so that one bad DAG does not fail all of the loader's DAGs."""
    interpreter.try_depth += 1
    try:
        yield
    finally:
        interpreter.try_depth -= 1


def read_document(file: Path, call: Call) -> Value:
    text = decode(read_bytes(file))
    try:
        _check_size(text)
        node = yaml.compose(text, _LOADER)
        with raising_errors(call.interpreter):
            return _ValueBuilder(str(file), call).value(node) if node else Value(None)
    except RaisedException as raised:
        raise InvalidYaml(file, raised.at.line if raised.at.file == str(file) else 1, str(raised)) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InvalidYaml(file, line, " ".join(filter(None, (error.context, error.problem)))) from None
    except yaml.YAMLError:
        raise InvalidYaml(file, 1, "it has characters that are not text") from None


def _yaml_error(problem: str, at: yaml.Node | yaml.Event) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=at.start_mark)  # type: ignore[arg-type]


def _check_size(text: str) -> None:
    """Nested aliases grow exponentially, so a few lines can expand to more than fits in memory."""
    count, deepest = 0, 0
    opened: list[tuple[str | None, int, int]] = []
    anchored: dict[str | None, tuple[int, int]] = {}  # The size and depth of each anchor.
    for event in yaml.parse(text, _LOADER):
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _, _ in opened):
                raise _yaml_error("an alias is inside what it names", event)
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
        if count > _MAX_NODES or deepest > _MAX_DEPTH:
            raise _yaml_error("it is too large or too deeply nested, once its aliases are written out", event)


class _ValueBuilder:
    def __init__(self, file: str, call: Call) -> None:
        self._file = file
        self._call = call
        self._constructor = yaml.constructor.SafeConstructor()

    def value(self, node: yaml.Node, key: yaml.Node | None = None) -> Value:
        at = self._source_node(node, key)
        if node.tag.startswith(_NAME_TAG):
            return self._call.interpreter.imports.import_path(node.tag.removeprefix(_NAME_TAG), self._call)
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node, at)
        if isinstance(node, yaml.SequenceNode) and node.tag in ("!join", "!and", "!or"):
            return self._combined(node.tag[1:], [self.value(each) for each in node.value], at)
        if node.tag not in _PLAIN_COLLECTIONS:
            raise _yaml_error(f"the tag {node.tag} is not known", node)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, at)
        return Value(ListValue(self._call.interpreter.undo_log, map(self.value, node.value)), at=at)

    def _source_node(self, node: yaml.Node, key: yaml.Node | None) -> SourceNode:
        last = node
        while isinstance(last, yaml.CollectionNode) and last.value and not last.flow_style:
            last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
        name = str(key.value) if key else "it"
        if isinstance(node, yaml.ScalarNode):
            line, code = node.start_mark.line + 1 + (node.style in ("|", ">")), f"{name}: {node.value[:80]}"
        else:
            line, code = (key or node).start_mark.line + 1, name
        return SourceNode(ast.Name(code, lineno=line, end_lineno=max(line, last.end_mark.line + 1)), self._file)

    def _plain(self, node: yaml.Node) -> Any:
        if not isinstance(node, yaml.ScalarNode):
            raise _yaml_error("a key is not plain. A template must be in quotes", node)
        try:
            return self._constructor.construct_object(node)
        except (ValueError, LookupError, AttributeError, OverflowError):
            raise _yaml_error(f"{node.value[:40]} is not a valid {node.tag.removeprefix(_TAG)}", node) from None

    def _scalar(self, node: yaml.ScalarNode, at: SourceNode) -> Value:
        value = Value(data := self._plain(node), at=at)
        # URIs are kept as written: producer and consumer get the same value, so they still match.
        if isinstance(data, str) and "://" not in data and (found := _VARIABLE.search(data)):
            return Value(Unknown(f"depends on the environment variable {found[1].strip('{}')}", at), (), (value,), at)
        return value

    def _mapping(self, node: yaml.MappingNode, at: SourceNode) -> Value:
        self._constructor.flatten_mapping(node)
        entries = {self._plain(key): self.value(value, key) for key, value in node.value}
        if "__type__" in entries:
            return self._typed(entries, at)
        for word in _OPERATOR_WORDS:
            if (operands := entries.get(f"__{word}__")) and isinstance(operands.data, ListValue):
                return self._combined(word, operands.data.items, at)
        return Value(DictValue(self._call.interpreter.undo_log, entries), at=at)

    def _typed(self, entries: dict[Any, Value], at: SourceNode) -> Value:
        name, args = entries.pop("__type__"), entries.pop("__args__", None)
        if name.data == "builtins.list" and "items" in entries:
            return entries["items"]
        if not isinstance(name.data, str) or (args and not isinstance(args.data, ListValue)):
            return unknown_from(at, name, *entries.values())
        callee = self._call.interpreter.imports.import_path(name.data, self._call)
        keywords = {str(key): value for key, value in entries.items()}
        return self._call.nested(callee, args.data.items if args else (), keywords, at).run()

    def _combined(self, word: str, operands: list[Value], at: SourceNode) -> Value:
        if all(isinstance(each.data, str | int | float) for each in operands):
            return Value(_OPERATOR_WORDS[word].join(str(each.data) for each in operands), (), tuple(operands), at)
        if word == "join":
            return unknown_from(at, *operands)
        sign = ast.BitAnd() if word == "and" else ast.BitOr()
        return reduce(
            lambda left, right: self._call.interpreter.operators.binary(sign, left, right, at, self._call.scope),
            operands,
        )
