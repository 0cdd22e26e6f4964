"""Parses a YAML file into interpreter values that keep their line numbers. Nothing that it names is imported or run."""

import ast
from pathlib import Path
from typing import Any

import yaml

from dagwhen.engine.errors import InputError
from dagwhen.engine.interpreter.branches import RaisedException
from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.mutables import DictValue, ListValue
from dagwhen.engine.interpreter.values import SourceNode, Value

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_MAX_DEPTH = 60
_MAX_NODES = 500_000
_TAG = "tag:yaml.org,2002:"
_PLAIN_COLLECTIONS = {f"{_TAG}{name}" for name in ("map", "seq", "python/tuple", "python/list", "python/dict")}


class InvalidYaml(InputError):
    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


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


class YamlValueBuilder:
    """Reads plain YAML. A subclass adds the tags and keys that one library gives a meaning to."""

    library = "its loader"

    def __init__(self, file: str, call: Call) -> None:
        self._file = file
        self.call = call
        self._constructor = yaml.constructor.SafeConstructor()

    def document(self, text: str) -> Value:
        """Raises InvalidYaml."""
        try:
            _check_size(text)
            node = yaml.compose(text, _LOADER)
            with self.call.interpreter.raising_errors():
                return self.value(node) if node else Value(None)
        except RaisedException as raised:
            line, cause = raised.at.line if raised.at.file == self._file else 1, str(raised)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            cause = " ".join(filter(None, (error.context, error.problem)))
        except yaml.YAMLError:
            line, cause = 1, "it has characters that are not text"
        raise InvalidYaml(f"{Path(self._file).name}:{line} is not YAML that {self.library} reads: {cause}.", line)

    def value(self, node: yaml.Node, key: yaml.Node | None = None) -> Value:
        at = self.source_node(node, key)
        if isinstance(node, yaml.ScalarNode):
            return self.scalar(node, at)
        if node.tag not in _PLAIN_COLLECTIONS:
            raise _yaml_error(f"the tag {node.tag} is not known", node)
        return self.mapping(node, at) if isinstance(node, yaml.MappingNode) else self.sequence(node, at)

    def source_node(self, node: yaml.Node, key: yaml.Node | None) -> SourceNode:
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

    def scalar(self, node: yaml.ScalarNode, at: SourceNode) -> Value:
        return Value(self._plain(node), at=at)

    def sequence(self, node: yaml.Node, at: SourceNode) -> Value:
        return Value(ListValue(self.call.interpreter.undo_log, map(self.value, node.value)), at=at)

    def mapping(self, node: yaml.MappingNode, at: SourceNode) -> Value:
        self._constructor.flatten_mapping(node)
        entries = {self._plain(key): self.value(value, key) for key, value in node.value}
        return Value(DictValue(self.call.interpreter.undo_log, entries), at=at)
