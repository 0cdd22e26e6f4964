"""Models of reading environment variables: with os, and with the libraries environs and decouple."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from dagwhen.engine.interpreter.host import Call, ModelledObject
from dagwhen.engine.interpreter.library.safe_calls import apply
from dagwhen.engine.interpreter.objects import modelled_function
from dagwhen.engine.interpreter.values import ABSENT, NONE, Assumption, SourceNode, Unknown, Value, unknown

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter

_AIRFLOW_FOLDER = re.compile(r"/.*\b(airflow|dags)/?")
_TRUTH = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_PARSERS: dict[str, Callable[[str], object]] = {
    "str": lambda text: text,
    "int": lambda text: int(text),
    "float": lambda text: float(text),
    "bool": lambda text: _TRUTH[text.lower()],
}
_OTHER_GETTERS = ("list", "dict", "json", "path", "url", "date", "datetime", "timedelta")


def deployment_value_or_default(default: Value, at: SourceNode) -> Value:
    """A value that is looked up in the deployment: its default is assumed, and without one it is unknown."""
    if default.data is None or default.data is ABSENT:
        return Value(Unknown("is set in the deployment", at, unset=True))
    # Wherever the deployment keeps its DAGs, the files there are the project's.
    is_a_home = isinstance(default.data, str) and bool(_AIRFLOW_FOLDER.fullmatch(default.data))
    return default.assuming((Assumption("Took the default of {}.", at, is_about_files=is_a_home),))


def _getenv(call: Call) -> Value:
    key = call.argument(0, "key")
    found = call.interpreter.getenv(key, call.at)
    if found.data is ABSENT:
        found = deployment_value_or_default(call.argument(1, "default", NONE), call.at).assuming(found.assumptions)
    if call.name == "setdefault" and isinstance(key.data, str):
        call.interpreter.write(call.interpreter.environment, key.data, found)
    return found


def _get_as(kind: str, call: Call) -> Value:
    """These libraries convert the variable's text, and a default that is text, to the type that is asked for."""
    found = call.interpreter.getenv(call.argument(0, "name"), call.at)
    if found.data is ABSENT:
        found = deployment_value_or_default(call.argument(1, "default", NONE), call.at).assuming(found.assumptions)
    if not isinstance(found.data, str):
        return found
    return apply(call.interpreter, _PARSERS[kind], [found], call.at) if kind in _PARSERS else unknown(call.at)


def _decouple_config(call: Call) -> Value:
    cast = call.argument(2, "cast")
    return _get_as("str" if cast.data is ABSENT else getattr(cast.data, "path", "").removeprefix("builtins."), call)


@dataclass(eq=False)
class _Env(ModelledObject):
    """`environs.Env()`."""

    is_known: bool = True  # False once it may have a prefix.

    def call(self, call: Call) -> Value | None:
        return _get_as("str", call) if self.is_known else None

    def attribute(self, interpreter: "Interpreter", name: str, at: SourceNode) -> Value | None:
        self.is_known &= name != "prefixed"
        if name in ("read_env", "seal"):
            return modelled_function(lambda _: NONE)
        is_getter = self.is_known and (name in _PARSERS or name in _OTHER_GETTERS)
        return modelled_function(partial(_get_as, name)) if is_getter else None


MODELS: dict[str, Callable[[Call], Value | None]] = {
    **dict.fromkeys(("os.getenv", "os.environ.get", "os.environ.setdefault"), _getenv),
    **{f"environs.env.{name}": partial(_get_as, name) for name in (*_PARSERS, *_OTHER_GETTERS)},
    "environs.env": partial(_get_as, "str"),
    "environs.Env": lambda call: Value(_Env("prefix" not in call.kwargs.entries)),
    "decouple.config": _decouple_config,
}
