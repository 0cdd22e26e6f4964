"""Dataclasses that are quick to import.

`dataclass` compiles up to six methods for each class, which came to a tenth of a command's start-up. These compile
only `__init__`, when it is first called, and once for all classes of a shape. It is mypy that refuses an assignment to
a frozen one, or a field without a default after one with. So the public classes in api.py do not use them.
"""

from dataclasses import MISSING, Field, dataclass, field, fields
from functools import cache
from operator import attrgetter
from types import CodeType, FunctionType
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def entity(cls: type[T]) -> type[T]:
    """An instance can be changed, and equals only itself."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # Or dataclass makes one up from the signature.
    made: Any = dataclass(init=False, eq=False, repr=False)(cls)

    def first_init(self: Any, *args: Any, **kwargs: Any) -> None:
        made.__init__ = _init(made)
        made.__init__(self, *args, **kwargs)

    made.__init__, made.__repr__ = first_init, _repr
    return cls


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def frozen_entity(cls: type[T]) -> type[T]:
    """An instance equals only itself."""
    return entity(cls)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """Instances of one class are equal, and hash alike, where their fields are."""
    made: Any = entity(cls)
    values = attrgetter(*(each.name for each in fields(made) if each.compare))
    made.__eq__ = lambda self, other: values(self) == values(other) if type(other) is type(self) else NotImplemented
    made.__hash__ = lambda self: hash(values(self))
    return cls


def _init(cls: Any) -> FunctionType:
    every = sorted(fields(cls), key=lambda each: bool(each.kw_only))
    names = {f"_{at}": each.name for at, each in enumerate(every)}
    by_position = sum(not each.kw_only for each in every)
    shared = _init_code(tuple(each.default_factory is not MISSING for each in every), by_position)
    code = shared.replace(
        co_varnames=("self", *names.values()),
        co_names=tuple(names.get(name, name) for name in shared.co_names),
        co_qualname=f"{cls.__qualname__}.__init__",
    )
    defaults = [each.default if each.default_factory is MISSING else each for each in every]
    optional = tuple(each for each in defaults[:by_position] if each is not MISSING)
    init = FunctionType(code, {"Field": Field}, argdefs=optional)
    init.__kwdefaults__ = {a.name: b for a, b in zip(every, defaults, strict=True) if a.kw_only and b is not MISSING}
    return init


@cache
def _init_code(has_factory: tuple[bool, ...], by_position: int) -> CodeType:
    """Its fields are named by number. One with a factory has its own Field for a default."""
    names = [f"_{at}" for at in range(len(has_factory))]
    signature = ", ".join([*names[:by_position], *(["*", *names[by_position:]] if names[by_position:] else [])])
    lines = ("self.{0} = {0}", "self.{0} = {0}.default_factory() if type({0}) is Field else {0}")
    body = "; ".join(lines[is_made].format(name) for name, is_made in zip(names, has_factory, strict=True))
    code: CodeType = compile(f"def __init__(self, {signature}): {body or 'pass'}", "<fields>", "exec").co_consts[0]
    return code


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
