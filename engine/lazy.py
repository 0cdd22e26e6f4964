"""What is worked out once, when it is first wanted."""

import re
from collections.abc import Callable
from typing import Any, AnyStr, Generic, TypeVar, cast

T = TypeVar("T")


class lazy(Generic[T]):
    """Before Python 3.12, functools.cached_property has one lock for all instances, so a slow schedule
    on one thread would hold up every other. Here threads may race, and the first to finish wins."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        value: T = vars(instance).setdefault(self._compute.__name__, self._compute(instance))
        return value


class _Pattern:
    def __init__(self, source: Any, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, getattr(re.compile(self._source, self._flags), name))


def lazy_pattern(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """It is compiled when one of its methods is first wanted. The functions of `re` do not take it."""
    return cast("re.Pattern[AnyStr]", _Pattern(source, flags))
