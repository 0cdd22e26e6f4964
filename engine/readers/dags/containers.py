"""Dicts and lists, which can change after they are made and be reached by several names."""

import ast
from dataclasses import replace
from typing import Any

from dagwhen.engine.readers.dags.expressions import Expressions
from dagwhen.engine.readers.dags.values import NONE, OTHER_KEYS, Scope, Value, depending_on, either, entry, unknown

_SCHEDULE_KEYS = ("schedule", "schedule_interval", "timetable")


class Containers(Expressions):
    def store(self, mapping: dict[Any, Value], key: Any, value: Value) -> None:
        if doubt := self.doubt:
            if key in mapping or key in _SCHEDULE_KEYS:
                value = either(entry(mapping, key) or NONE, value, doubt.test, doubt.code)
            else:
                value = depending_on(doubt.test, doubt.code)
        mapping[key] = value.given(*(each.test for each in self.conditions))

    def spoil(self, container: Value, node: ast.AST, scope: Scope, why: str = "changes it") -> None:
        """Forget what a dict or a list holds, after a change that cannot be followed."""
        if isinstance(container.data, dict):
            self.update(container.data, unknown(node, scope, why))
        elif isinstance(container.data, list):
            container.data[:] = [Value(OTHER_KEYS)]

    def call_builtin(self, path: str, args: list[Value], kwargs: dict[Any, Value]) -> Value | None:
        if path == "builtins.dict":
            made: dict[Any, Value] = {}
            for part in (*args, Value(kwargs)):
                self.update(made, part)
            return Value(made)
        if path in ("copy.copy", "copy.deepcopy") and len(args) == 1:
            return self._copy(args[0], deep=path == "copy.deepcopy")
        if path == "builtins.enumerate" and args:
            first = (args[1:] or [entry(kwargs, "start") or Value(0)])[0]
            if (members := self.members(args[0])) is not None and isinstance(first.data, int):
                return Value([Value((Value(at).given(first), each)) for at, each in enumerate(members, first.data)])
        if path in ("builtins.list", "builtins.tuple", "builtins.zip") and args:
            columns = [members for each in args if (members := self.members(each)) is not None]
            if len(columns) == len(args):
                rows = [Value(row) for row in zip(*columns, strict=False)] if path == "builtins.zip" else columns[0]
                return Value(tuple(rows) if path == "builtins.tuple" else rows).given(*args)
        return None

    def _copy(self, value: Value, *, deep: bool) -> Value:
        def part(each: Value) -> Value:
            self.spend()
            return self._copy(each, deep=True) if deep else each

        if isinstance(value.data, dict):
            return replace(value, data={key: part(each) for key, each in value.data.items()})
        if isinstance(value.data, list | tuple):
            return replace(value, data=type(value.data)(map(part, value.data)))
        return value

    def call_on_list(self, owner: Value, name: str, args: list[Value], node: ast.AST, scope: Scope) -> Value:
        if name == "copy":
            return self._copy(owner, deep=False)
        added = args if name == "append" else self.members(args[0]) if name == "extend" and args else None
        if added is not None and not self.doubt:
            owner.data.extend(each.given(*(condition.test for condition in self.conditions)) for each in added)
        elif name not in ("count", "index"):
            self.spoil(owner, node, scope)
        return unknown(node, scope)

    def call_on_dict(
        self, owner: Value, name: str, args: list[Value], kwargs: dict[Any, Value], node: ast.AST, scope: Scope
    ) -> Value:
        mapping, parts = owner.data, [*args, Value(kwargs)]
        if name in ("get", "setdefault", "pop") and args and isinstance(key := args[0].data, str | int):
            found = (entry(mapping, key) or (args[1] if len(args) > 1 else NONE)).given(owner, args[0])
            if name == "setdefault" and key not in mapping:
                self.store(mapping, key, found)
            elif name == "pop" and key in mapping:
                mapping.pop(key)
                if self.doubt:
                    mapping[key] = unknown(node, scope, "may remove it")
            return found
        if name == "copy":
            return self._copy(owner, deep=False)
        if name in ("items", "keys", "values") and (keys := self.members(owner)) is not None:
            pairs = [(key, mapping[key.data].given(owner)) for key in keys]
            return Value([Value(pair) if name == "items" else pair[name == "values"] for pair in pairs]).given(owner)
        if name == "update" and all(isinstance(each.data, dict) and OTHER_KEYS not in each.data for each in parts):
            for part in parts:
                self.spend(len(part.data))
                for key, value in list(part.data.items()):
                    self.store(mapping, key, value.given(part))
        elif name not in ("get", "items", "keys", "values"):
            self.spoil(owner, node, scope)
        return unknown(node, scope)
