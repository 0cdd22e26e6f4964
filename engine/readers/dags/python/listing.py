"""A list of what is safe to apply, and the guards that keep this machine's zone and date out of it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dagwhen.engine.readers.dags.python.plain import NotPlain


@dataclass(frozen=True, eq=False)
class Listed:
    """Each by its import path."""

    functions: dict[str, Callable[..., Any]]
    clocks: dict[str, tuple[str, Callable[..., Any]]]  # With what the date that it gives hangs on.
    constants: dict[str, Any]


def not_local(function: Callable[..., Any]) -> Callable[..., Any]:
    def checked(*args: Any, **kwargs: Any) -> Any:
        if "local" in (*args, *kwargs.values()):
            raise NotPlain  # It would be this machine's zone.
        return function(*args, **kwargs)

    checked.__name__ = function.__name__
    return checked


def whole_date(parse: Callable[..., Any]) -> Callable[..., Any]:
    def checked(text: str, **options: Any) -> Any:
        if not re.match(r"\s*\d{4}-?\d\d-?\d\d", text):
            raise NotPlain  # It would be completed from today's date.
        return parse(text, **options)

    return not_local(checked)
