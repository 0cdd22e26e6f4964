"""A DAG's Jinja templates as its file gives them, and the stand-ins for values that exist only at run time."""

import dataclasses
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, Self


class NeedsRunTime(Exception):
    """A template has used a value that dagwhen cannot know."""


class TaskRaises(Exception):
    """The project's own code certainly raises. The message says where and what."""


class OpaqueObject:
    """An object of which a template may at most read some attributes. Any other use raises NeedsRunTime."""

    def attribute(self, name: str) -> object:
        """Raises AttributeError if the real object certainly lacks it."""
        return RUN_TIME

    def call(self, args: Sequence[object], kwargs: Mapping[str, object]) -> object:
        return RUN_TIME

    def _unknown(self, *_: object) -> NoReturn:
        raise NeedsRunTime

    __str__ = __repr__ = __bool__ = __iter__ = __len__ = __eq__ = __lt__ = __le__ = __gt__ = __ge__ = _unknown
    __format__ = __getitem__ = __index__ = __neg__ = __pos__ = _unknown
    __hash__ = object.__hash__

    def __deepcopy__(self, _: object) -> Self:
        return self


RUN_TIME = OpaqueObject()
"""A value of which nothing is known."""


class PartlyKnown(OpaqueObject):
    """An object or a dict with these known entries. Any other is known only at run time, unless it `lacks` it."""

    def __init__(self, name: str, values: Mapping[str, object], lacks: Collection[str] = ()) -> None:
        self.name, self.values, self.lacks = name, values, lacks

    def attribute(self, name: str) -> object:
        if name in self.lacks:
            raise AttributeError(f"'{self.name}' has no attribute '{name}'")
        return self.values.get(name, RUN_TIME)


def placeholder(index: int) -> str:
    """Stands for a piece of a template's text that is not known. It is a name, so that Jinja can parse it anywhere."""
    return f"{PLACEHOLDER_PREFIX}{index}__"


PLACEHOLDER_PREFIX = "__dagwhen_unknown_"


class TemplateFile(NamedTuple):
    path: Path
    text: str


@dataclass(frozen=True)
class TemplatedValue:
    """One string in one of a task's template fields."""

    task: str
    field: str  # With its path inside dicts and lists, as in env.DAY or args.0.
    file: Path  # Where `source` is written: the DAG's code, or a template file.
    line: int
    source: str  # It has a `placeholder` for each of `unknown_pieces`.
    unknown_pieces: tuple[str, ...] = ()  # The code of each.
    is_missing_file: bool = False  # `source` is the name of a template file that the project does not have.
    doubt: str = ""  # Why Airflow may not render this text, as a sentence.
    is_fragment: bool = False  # It is one of the strings that an unknown value is built from.
    is_exact: bool = True  # False if some of the text is unknown or assumed.
    # Set if each of its tags only looks up one of these names, so that it cannot fail in a run that has them all.
    plain_names: frozenset[str] | None = None
    params: Any = dataclasses.field(default=None, compare=False)  # The task's: a dict, or a PartlyKnown.

    def with_code(self, text: str) -> str:
        """Replace the placeholders by the code that they stand for, in braces as in an f-string."""
        for index, code in enumerate(self.unknown_pieces):
            text = text.replace(placeholder(index), f"{{{code}}}")
        return text

    @property
    def text(self) -> str:
        return self.with_code(self.source)


class CallableSignature(NamedTuple):
    """The parameters of a task's python_callable whose names Airflow also uses for its context."""

    task: str
    function: str
    positional: tuple[str, ...]  # Those that the task fills by position.
    required: tuple[str, ...]  # Those with no default, which only the context can fill.


JinjaOptions = tuple[tuple[str, Any], ...]
"""Keyword arguments for Jinja's Environment."""


@dataclass(frozen=True)
class DagTemplates:
    """A DAG's templated values, and what it gives to Jinja."""

    values: tuple[TemplatedValue, ...] = ()
    signatures: tuple[CallableSignature, ...] = ()
    options: JinjaOptions | None = ()  # None if jinja_environment_kwargs has what is not known or not supported.
    undefined: str = "StrictUndefined"  # The name of Jinja's class. Empty if it is another.
    is_native: bool = False  # render_template_as_native_obj may be set.
    macros: Mapping[str, object] = field(default_factory=dict, compare=False)
    filters: Mapping[str, object] = field(default_factory=dict, compare=False)
    has_unknown_macros: bool = False
    has_unknown_filters: bool = False
    # The sources that have proved too slow or too large, each with its message, so that none is tried twice.
    over_limit: dict[str, str] = field(default_factory=dict, compare=False)
    # Finds a file along the DAG's search path. It raises InputError for one that may not be read.
    find_file: Callable[[str], TemplateFile | None] = field(default=lambda _: None, compare=False)
