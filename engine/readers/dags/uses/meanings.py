"""What a name can stand for while a task runs, as far as the context is concerned."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from dagwhen.engine.readers.dags.python.objects import Class, Descriptor, Function, Instance, Module, Partial
from dagwhen.engine.readers.dags.python.stores import Dict
from dagwhen.engine.readers.dags.python.values import Library, Unknown, Value
from dagwhen.engine.readers.dags.uses.templates import RUN_OBJECTS

_MOST_WRAPPERS = 4


class Context(NamedTuple):
    """Airflow's context, or keyword arguments that were taken from it."""

    lacks: frozenset[str] = frozenset()  # The names that stand for something else in it.


class Run(Enum):
    """The DAG run or the task instance."""

    OBJECT = auto()


class Rest(NamedTuple):
    """The positional arguments that a wrapper passes on."""

    length: int


class Object(NamedTuple):
    """One of the project's own class."""

    cls: Class
    attributes: frozenset[tuple[str, Context | Run]] = frozenset()


class Target(NamedTuple):
    """A function, with the arguments that it already has."""

    function: Function
    args: tuple["Meaning", ...] = ()
    keywords: frozenset[str] = frozenset()


Meaning = Context | Run | Rest | Object | Target | Value | str | None
"""A Value is what the name held when the DAG's file had been read. None is anything of no interest."""


def member(owner: Meaning, name: str) -> Meaning:
    """An entry or an attribute."""
    match owner:
        case None:
            pass
        case Context(lacks):
            return Run.OBJECT if name in RUN_OBJECTS and name not in lacks else None
        case Run():
            return owner if name == "dag_run" else None
        case Object(cls, attributes):
            return dict(attributes).get(name) or bound(cls.find(name), owner)
        case Value(data=Instance(cls=cls)):
            return member(Object(cls), name)
        case Value(data=Class() as cls):
            return bound(cls.find(name), owner)
        case Value(data=Module(scope=scope)):
            return scope.find(name)
        case Value(data=Dict(slots=slots)):
            return slots.get(name)
        case Value(data=Library(path)):
            return Value(Library(f"{path}.{name}"))
    return None


def any_function_in(table: Meaning) -> Meaning:
    """What a dict gives for a key that is worked out as the task runs."""
    entries = table.data.slots.values() if isinstance(table, Value) and isinstance(table.data, Dict) else ()
    functions = tuple(each for each in entries if isinstance(each.data, Function | Partial))
    return Value(Unknown("is one of several", holds=functions)) if functions else None


def bound(found: Value, me: Object | Value) -> Meaning:
    """What was found in a class, as an object or the class itself sees it."""
    match found.data:
        case Function() as function if isinstance(me, Object):
            return Target(function, (me,))
        case Descriptor(kind, Value(data=Function() as function)):
            return Target(function, () if kind == "staticmethod" else (me,))
    return found


def targets(callee: Meaning, depth: int = _MOST_WRAPPERS) -> Iterator[Target]:
    """The functions that calling it may start."""
    match callee:
        case None:
            pass
        case Target():
            yield callee
        case Object() | Value(data=Instance()) if depth:
            yield from targets(member(callee, "__call__"), 0)
        case Value(data=Function() as function):
            yield Target(function)
        case Value(data=Partial(inner, args, kwargs)) if depth:
            given = tuple(Object(each.data.cls) if isinstance(each.data, Instance) else each for each in args)
            for each in targets(inner, depth - 1):
                yield Target(each.function, each.args + given, each.keywords.union(kwargs.slots if kwargs else ()))
        case Value(data=Unknown(holds=holds)) if depth:
            for held in holds:  # A library's decorator is taken to call what it wraps.
                yield from targets(held, depth - 1)
