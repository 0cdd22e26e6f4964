"""pydantic's models, where they neither check nor convert what they are given."""

import ast
from functools import partial

from dagwhen.engine.readers.dags.python.machine import Call
from dagwhen.engine.readers.dags.python.objects import Class, method
from dagwhen.engine.readers.dags.python.stores import Dict, List
from dagwhen.engine.readers.dags.python.syntax import last_name, walk
from dagwhen.engine.readers.dags.python.values import Library, Value, derived

_HOOKS = ("Config", "model_config", "model_post_init", "__init__")
_OF_TEXTS = {"list", "List", "dict", "Dict", "Optional", "Union", "Any", "str", "typing"}


def is_plain(cls: Class) -> bool:
    decorators = (each for base in cls.mro for node in base.node.body for each in getattr(node, "decorator_list", ()))
    hooks = (name for base in cls.mro for name in _HOOKS if name in base.scope.slots and base.fields is None)
    return not any(hooks) and all(last_name(each) in ("property", "staticmethod", "classmethod") for each in decorators)


def converter(annotation: ast.expr) -> Value:
    return method(partial(_kept, {last_name(each) for each in walk([annotation])} - {""}))


def _kept(types: set[str], call: Call) -> Value:
    """What is already of the field's type stays as it is."""
    data = (value := call.args[0]).data
    own = {each.__name__ for each in type(data).__mro__}
    fits = types <= _OF_TEXTS if isinstance(data, List | Dict) else data is None or own & types or "Any" in types
    is_changed = any(name.endswith(("Validator", "Constraints")) for name in types)
    if not fits or is_changed:
        return derived(call.at, value)
    if isinstance(data, List | Dict) and types != {"Any"}:  # It keeps a copy.
        kind = Library("builtins.list" if isinstance(data, List) else "builtins.dict")
        return call.machine.call(call.to(Value(kind), [value]))
    return value
