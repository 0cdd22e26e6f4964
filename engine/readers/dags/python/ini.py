"""configparser, where it reads one of the project's files and is then only asked."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from dagwhen.engine.readers.dags.python.disk import text_at
from dagwhen.engine.readers.dags.python.machine import Call, Machine, Native
from dagwhen.engine.readers.dags.python.objects import method
from dagwhen.engine.readers.dags.python.stores import Dict
from dagwhen.engine.readers.dags.python.values import ABSENT, MISSING, NONE, Spot, Value, derived, guesses_of, unknown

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


MODELS: dict[str, Callable[[Call], Value | None]] = dict.fromkeys(
    ("configparser.ConfigParser", "configparser.RawConfigParser"), _parser
)
