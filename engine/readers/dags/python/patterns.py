"""Whether a value matches a pattern of a match statement."""

import ast
from collections.abc import Iterable

from dagwhen.engine.readers.dags.python import containers
from dagwhen.engine.readers.dags.python.machine import Machine
from dagwhen.engine.readers.dags.python.plain import PLAIN
from dagwhen.engine.readers.dags.python.stores import Dict, List, Scope
from dagwhen.engine.readers.dags.python.syntax import walk
from dagwhen.engine.readers.dags.python.values import FALSE, TRUE, Spot, Value, derived


class Matcher:
    def __init__(self, machine: Machine, scope: Scope) -> None:
        self._machine = machine
        self._scope = scope
        self.captured: dict[str, Value] = {}

    def matches(self, pattern: ast.pattern, subject: Value) -> Value:
        machine, at = self._machine, Spot(pattern, self._scope.file)
        match pattern:
            case ast.MatchValue():
                return machine.operate(ast.Eq(), subject, machine.evaluate(pattern.value, self._scope), at, self._scope)
            case ast.MatchSingleton():
                return containers.identical(subject, Value(pattern.value), at)
            case ast.MatchAs():
                if pattern.name:
                    self.captured[pattern.name] = subject
                return self.matches(pattern.pattern, subject) if pattern.pattern else TRUE
            case ast.MatchOr() if not _captures(pattern):
                return _settled((self.matches(each, subject) for each in pattern.patterns), by=True)
            case ast.MatchSequence() | ast.MatchMapping() if isinstance(subject.data, PLAIN):
                return FALSE.given(subject.guesses)
            case ast.MatchSequence() if not any(isinstance(each, ast.MatchStar) for each in pattern.patterns):
                if (items := containers.exact_items(subject)) is not None:
                    fits = Value(len(items) == len(pattern.patterns), containers.all_guesses(subject))
                    return _settled([fits, *map(self.matches, pattern.patterns, items)], by=False)
            case ast.MatchMapping() if type(subject.data) is Dict and not pattern.rest:
                return _settled(
                    map(self._entry, [subject] * len(pattern.keys), pattern.keys, pattern.patterns), by=False
                )
        doubt = subject.data.doubt if isinstance(subject.data, List | Dict) else None
        self.captured |= dict.fromkeys(_captures(pattern), derived(at, subject))
        return derived(at, doubt or subject, aliased=False)

    def _entry(self, subject: Value, key: ast.expr, pattern: ast.pattern) -> Value:
        at, name = Spot(key, self._scope.file), self._machine.evaluate(key, self._scope)
        there = containers.contains(self._machine, subject, name, at, self._scope)
        if there.data is False:
            return there
        return _settled([there, self.matches(pattern, containers.look_up(subject, name, at))], by=False)


def _captures(pattern: ast.pattern) -> list[str]:
    named = (getattr(each, "name", None) or getattr(each, "rest", None) for each in walk([pattern]))
    return [name for name in named if name]


def _settled(verdicts: Iterable[Value], *, by: bool) -> Value:
    """`by` is the verdict that settles them all."""
    result = Value(not by)
    for verdict in verdicts:
        if verdict.data is by:
            return verdict
        if result.known:
            result = result.given(verdict.guesses) if verdict.data is (not by) else verdict
    return result
