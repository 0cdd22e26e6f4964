"""Frozen dataclasses that are quick to import.

`dataclass(frozen=True)` compiles six methods for each class, which came to a tenth of the app's start-up. These
compile only `__init__`. It is mypy that refuses an assignment, so the public classes in api.py do not use them.
"""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def frozen_entity(cls: type[T]) -> type[T]:
    """An instance equals only itself."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # Or dataclass makes one up from the signature.
    made: Any = dataclass(eq=False, repr=False)(cls)
    made.__repr__ = _repr
    return cls


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """Instances of one class are equal, and hash alike, where their fields are."""
    made: Any = frozen_entity(cls)
    values = attrgetter(*(each.name for each in fields(made) if each.compare))
    made.__eq__ = lambda self, other: values(self) == values(other) if type(other) is type(self) else NotImplemented
    made.__hash__ = lambda self: hash(values(self))
    return cls


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
