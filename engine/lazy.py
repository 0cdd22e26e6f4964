"""A property that is worked out once, when it is first wanted."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):
    """Before Python 3.12, functools.cached_property has one lock for all instances, so a slow schedule
    on one thread would hold up every other. Here threads may race, and the first to finish wins."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        value: T = vars(instance).setdefault(self._compute.__name__, self._compute(instance))
        return value
