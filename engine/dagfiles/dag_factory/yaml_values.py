"""Reads YAML with the tags and keys that dag-factory adds, such as `!and` and `__type__`."""

import ast
import re
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from dagwhen.engine.dagfiles.yaml_values import YamlValueBuilder
from dagwhen.engine.files import decode, read_bytes
from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.mutables import ListValue
from dagwhen.engine.interpreter.values import SourceNode, Unknown, Value, unknown_from

_NAME_TAG = "tag:yaml.org,2002:python/name:"
_OPERATOR_WORDS = {"join": "", "and": " & ", "or": " | "}
_VARIABLE = re.compile(r"\$(\w+|\{\w+\})", re.ASCII)


def read_document(file: Path, call: Call) -> Value:
    return _FactoryYaml(str(file), call).document(decode(read_bytes(file)))


class _FactoryYaml(YamlValueBuilder):
    library = "dag-factory"

    def value(self, node: yaml.Node, key: yaml.Node | None = None) -> Value:
        if node.tag.startswith(_NAME_TAG):
            return self.call.interpreter.imports.import_path(node.tag.removeprefix(_NAME_TAG), self.call)
        if isinstance(node, yaml.SequenceNode) and node.tag in ("!join", "!and", "!or"):
            return self._combined(node.tag[1:], [self.value(each) for each in node.value], self.source_node(node, key))
        return super().value(node, key)

    def scalar(self, node: yaml.ScalarNode, at: SourceNode) -> Value:
        data = (value := super().scalar(node, at)).data
        # URIs are kept as written: producer and consumer get the same value, so they still match.
        if isinstance(data, str) and "://" not in data and (found := _VARIABLE.search(data)):
            return Value(Unknown(f"depends on the environment variable {found[1].strip('{}')}", at), (), (value,), at)
        return value

    def mapping(self, node: yaml.MappingNode, at: SourceNode) -> Value:
        entries = (value := super().mapping(node, at)).data.entries
        if "__type__" in entries:
            return self._typed(entries, at)
        for word in _OPERATOR_WORDS:
            if (operands := entries.get(f"__{word}__")) and isinstance(operands.data, ListValue):
                return self._combined(word, operands.data.items, at)
        return value

    def _typed(self, entries: dict[Any, Value], at: SourceNode) -> Value:
        name, args = entries.pop("__type__"), entries.pop("__args__", None)
        if name.data == "builtins.list" and "items" in entries:
            return entries["items"]
        if not isinstance(name.data, str) or (args and not isinstance(args.data, ListValue)):
            return unknown_from(at, name, *entries.values())
        callee = self.call.interpreter.imports.import_path(name.data, self.call)
        keywords = {str(key): value for key, value in entries.items()}
        return self.call.nested(callee, args.data.items if args else (), keywords, at).run()

    def _combined(self, word: str, operands: list[Value], at: SourceNode) -> Value:
        if all(isinstance(each.data, str | int | float) for each in operands):
            return Value(_OPERATOR_WORDS[word].join(str(each.data) for each in operands), (), tuple(operands), at)
        if word == "join":
            return unknown_from(at, *operands)
        sign = ast.BitAnd() if word == "and" else ast.BitOr()
        return reduce(
            lambda left, right: self.call.interpreter.operators.binary(sign, left, right, at, self.call.scope), operands
        )
