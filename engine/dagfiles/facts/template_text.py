"""Gets the text of a template out of a string that is only partly known, such as an f-string with a Variable in it."""

import ast
import string
import textwrap
from collections.abc import Iterator

from dagwhen.engine.interpreter.mutables import DictValue, ListValue
from dagwhen.engine.interpreter.objects import contents
from dagwhen.engine.interpreter.syntax import last_name
from dagwhen.engine.interpreter.values import SourceNode, Unknown, Value
from dagwhen.engine.settings.template_facts import placeholder

_MAX_DEPTH = 60
_MAX_PARTS = 2_000
_MAX_LENGTH = 1_000_000


class PartlyKnownText:
    def __init__(self) -> None:
        self.unknown_pieces: list[str] = []  # The code that each placeholder stands for.
        self._parts_left = _MAX_PARTS

    def of(self, value: Value, depth: int = _MAX_DEPTH) -> str | None:
        """The text, with placeholders. None if it is not a string that is put together from pieces."""
        if type(value.data) is str:
            return value.data
        self._parts_left -= 1
        if type(value.data) is not Unknown or value.at is None or not depth or self._parts_left < 0:
            return None
        text = self._built(value.at.node, value.parts, depth - 1)
        return text if text is None or len(text) < _MAX_LENGTH else None

    def _built(self, node: ast.AST, parts: tuple[Value, ...], depth: int) -> str | None:
        match node:
            case ast.JoinedStr(pieces) if len(pieces) == len(parts):
                return "".join(
                    self._piece(_formatted(part, each), getattr(each, "value", each), depth)
                    for part, each in zip(parts, pieces, strict=True)
                )
            case ast.BinOp(left, ast.Add(), right) | ast.AugAssign(left, ast.Add(), right) if len(parts) == 2:
                if all(type(each.data) is str or not each.known for each in parts):
                    return self._piece(parts[0], left, depth) + self._piece(parts[1], right, depth)
            case ast.Call(ast.Attribute(_, "format"), args, keywords) if len(parts) == 1 + len(args) + len(keywords):
                return self._format(parts, args, keywords, depth)
            case ast.Call(function) if last_name(function) == "dedent" and len(parts) == 1:
                return (text := self.of(parts[0], depth)) and textwrap.dedent(text)
        return None

    def _piece(self, value: Value, node: ast.AST, depth: int) -> str:
        if type(value.data) is int:
            return str(value.data)
        if (text := self.of(value, depth)) is not None:
            return text
        self.unknown_pieces.append(SourceNode(node, "").code)
        return placeholder(len(self.unknown_pieces) - 1)

    def _format(
        self, parts: tuple[Value, ...], args: list[ast.expr], keywords: list[ast.keyword], depth: int
    ) -> str | None:
        if type(pattern := parts[0].data) is not str:
            return None
        keys = [*map(str, range(len(args))), *(each.arg for each in keywords)]
        given = dict(zip(keys, zip(parts[1:], [*args, *(each.value for each in keywords)], strict=True), strict=True))
        text, count = "", 0
        try:
            for literal, key, options, conversion in string.Formatter().parse(pattern):
                if options or conversion or len(text) > _MAX_LENGTH:
                    return None
                text += literal if key is None else literal + self._piece(*given[key or str(count)], depth)
                count += key == ""
        except (KeyError, ValueError):
            return None
        return text


def _formatted(part: Value, node: ast.AST) -> Value:
    """An f-string wraps an unknown piece in another unknown."""
    is_plain = isinstance(node, ast.FormattedValue) and node.conversion == -1 and not node.format_spec
    return part.parts[0] if is_plain and type(part.data) is Unknown and len(part.parts) == 1 else part


def known_parts_of(value: Value) -> Iterator[Value]:
    """The known strings that went into an unknown value. Those in Airflow's `literal(...)` are left out."""
    pending, seen = [value], set[int]()
    while pending and len(seen) < _MAX_PARTS:
        if id(data := (each := pending.pop()).data) in seen:
            continue
        seen.add(id(data))
        if type(data) is str:
            yield each
        elif type(data) is Unknown:
            callee = last_name(data.at.node.func) if data.at and isinstance(data.at.node, ast.Call) else ""
            pending += reversed([] if callee in ("literal", "LiteralValue") else [*each.parts, *data.options])
        elif type(data) in (ListValue, DictValue, tuple):
            pending += reversed(list(contents(each)))
