"""A model of `configparser`, for the project's own INI files."""

import configparser
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.host import Call, ModelledObject
from dagwhen.engine.interpreter.library.file_access import read_project_file, text_of
from dagwhen.engine.interpreter.library.safe_calls import apply
from dagwhen.engine.interpreter.mutables import ListValue
from dagwhen.engine.interpreter.objects import modelled_function
from dagwhen.engine.interpreter.values import SourceNode, Value, unknown, unknown_from

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter

_GETTERS = ("get", "getint", "getfloat", "getboolean")
_PARSER_QUERIES = (*_GETTERS, "sections", "has_section", "has_option", "options", "items")
_READERS = ("read", "read_file", "read_string")


class _NoExpansion(configparser.Interpolation):
    """Real interpolation can make a few lines expand without bound, so a value that needs it is not known."""

    def before_get(self, parser: Any, section: str, option: str, value: str, defaults: Any) -> str:
        if "%" in value:
            raise ValueError(value)
        return value


@lru_cache(maxsize=8)
def _parsed(texts: tuple[str, ...], interpolates: bool) -> configparser.ConfigParser:
    parser = configparser.ConfigParser(interpolation=_NoExpansion() if interpolates else None)
    for text in texts:
        parser.read_string(text)
    return parser


@dataclass(eq=False)
class _ConfigParser(ModelledObject):
    texts: ListValue  # Those that were read, in a list so that the undo log covers them.
    interpolates: bool
    section: Value | None = None  # Set for a view of one section.

    def contents(self) -> Iterable[Value]:
        return (Value(self.texts),)

    def attribute(self, interpreter: "Interpreter", name: str, at: SourceNode) -> Value | None:
        if name in (_GETTERS if self.section else _PARSER_QUERIES):
            return modelled_function(partial(self._query, name), Value(self))
        if name in _READERS and not self.section:
            return modelled_function(partial(self._read, name), Value(self))
        if name in ("items", "keys", "values"):
            return modelled_function(partial(self._view, name), Value(self))
        return self.section if name == "name" else None

    def item(self, interpreter: "Interpreter", key: Value, at: SourceNode) -> Value:
        if self.section:
            return self._ask(interpreter, lambda view, name: view[name], [key], at)
        return Value(replace(self, section=key))

    def as_dict(self, interpreter: "Interpreter", at: SourceNode) -> Value:
        found = self._ask(interpreter, dict if self.section else dict.fromkeys, [], at)
        if found.known and not self.section:
            found.data.entries = {name: self.item(interpreter, Value(name), at) for name in found.data.entries}
        return found

    def set_attribute(self, interpreter: "Interpreter", name: str | None, value: Value, at: SourceNode) -> None:
        self.escape(interpreter, at)

    def escape(self, interpreter: "Interpreter", at: SourceNode) -> None:
        interpreter.append(self.texts, unknown(at, "may change it"))

    def _read(self, name: str, call: Call) -> Value:
        given = call.argument(0, "filenames")
        if name == "read":
            texts = [read_project_file(call, each) for each in containers.known_items(given) or [given]]
        else:
            texts = [text_of(given)]
        for text in texts:
            call.interpreter.append(self.texts, text)
        return unknown_from(call.at)

    def _view(self, name: str, call: Call) -> Value:
        return call.interpreter.calls.call_method(
            self.as_dict(call.interpreter, call.at), name, (), call.at, call.scope
        )

    def _query(self, name: str, call: Call) -> Value | None:
        if not call.has_known_arguments or call.kwargs.entries.keys() - {"section", "option", "fallback"}:
            return None
        if name == "items" and not call.inputs:
            return self._view(name, call)
        keywords = list(call.kwargs.entries)

        def ask(target: Any, *values: Any) -> Any:
            named = dict(zip(keywords, values[len(call.args) :], strict=True))
            return getattr(target, name)(*values[: len(call.args)], **named)

        return self._ask(call.interpreter, ask, call.inputs, call.at)

    def _ask(self, interpreter: "Interpreter", ask: Callable[..., Any], given: list[Value], at: SourceNode) -> Value:
        """`ask` gets the real parser or section, and the plain data of what is `given`."""

        def answer(texts: list[str], section: str | None, *values: Any) -> Any:
            interpreter.spend(sum(map(len, texts)) // 200)
            try:
                parser = _parsed(tuple(texts), self.interpolates)
                return ask(parser if section is None else parser[section], *values)
            except configparser.Error as error:
                raise ValueError from error

        return apply(interpreter, answer, [Value(self.texts), self.section or Value(None), *given], at)


def new_parser(call: Call) -> Value | None:
    is_plain = call.argument(None, "interpolation").data is None
    if len(call.inputs) > is_plain:
        return None
    return Value(_ConfigParser(ListValue(call.interpreter.undo_log), call.name == "ConfigParser" and not is_plain))
