"""Merges the values and the states of two branches where they meet again."""

import ast
import datetime as dt
from enum import IntEnum
from typing import Any, NamedTuple

from dagwhen.engine.interpreter.mutables import ANY_KEY, DictState, DictValue, ListState, ListValue, Mutable
from dagwhen.engine.interpreter.values import (
    ABSENT,
    MISSING,
    NONE,
    Assumption,
    Assumptions,
    ExternalName,
    SourceNode,
    Unknown,
    Value,
    combined_assumptions,
    escapable,
)

MAX_OPTIONS = 12
_COMPARED_BY_VALUE = frozenset({str, bool, int, float, bytes, ExternalName, dt.timedelta, dt.date})


class Likelihood(IntEnum):
    """Whether a branch is taken if the assumptions are right."""

    UNLIKELY = -1  # The branch is not taken if the assumptions are right.
    UNDECIDED = 0
    LIKELY = 1


class BranchCondition(NamedTuple):
    """The condition under which one branch is taken."""

    at: SourceNode
    test: Value = NONE
    likelihood: Likelihood = Likelihood.UNDECIDED
    assumptions: Assumptions = ()  # The assumptions behind `likelihood`.
    strict: bool = False  # If set, merging does not prefer a value to None.
    problem: str = ""  # Why nothing that is created on this branch can be relied on.
    repeats: bool = False  # The branch is the body of a loop, and may be taken any number of times.

    @property
    def opposite(self) -> "BranchCondition":
        return BranchCondition(self.at, self.test, Likelihood(-self.likelihood), self.assumptions, self.strict)

    def combined_with(self, outer: "BranchCondition") -> "BranchCondition":
        """The condition that both hold."""
        least = self if self.likelihood <= outer.likelihood else outer
        assumptions = (
            combined_assumptions(self.assumptions, outer.assumptions)
            if least.likelihood is Likelihood.LIKELY
            else least.assumptions
        )
        return BranchCondition(least.at, least.test, least.likelihood, assumptions, self.strict or outer.strict)

    def unknown_of(self, *options: Value) -> Value:
        held = {
            id(inner.data): inner
            for each in escapable(options)
            for inner in (each.data.may_contain if type(each.data) is Unknown else (each,))
        }
        return Value(Unknown("it depends on {}", self.at, tuple(held.values()), self.test), (), options)

    def one_of(self, *values: Value) -> Value:
        """Like `unknown_of`, but it keeps the options, so that an operation can be tried on each."""
        created = self.unknown_of(*values)
        groups = [each.data.options if type(each.data) is Unknown else (each,) for each in values]
        if all(groups) and not self.strict and sum(map(len, groups)) <= MAX_OPTIONS:
            created.data.options = tuple(option for group in groups for option in group)
        return created


def same_value(first: Any, second: Any) -> bool:
    if first is second:
        return True
    if (kind := type(first)) is not type(second):
        return False
    if kind is tuple:
        return len(first) == len(second) and all(
            a.assumptions == b.assumptions and same_value(a.data, b.data) for a, b in zip(first, second, strict=True)
        )
    if isinstance(first, dt.datetime):
        return bool(first == second and first.tzinfo is second.tzinfo and first.fold == second.fold)
    return kind in _COMPARED_BY_VALUE and bool(first == second)


def merge_values(chosen: Value, other: Value, condition: BranchCondition) -> Value:
    """The value after a branch. `chosen` is the value if `condition` holds, and `other` if it does not."""
    if chosen is other:
        return chosen
    if same_value(chosen.data, other.data):
        return chosen.assuming(other.assumptions)
    if condition.likelihood is Likelihood.UNLIKELY:
        chosen, other = other, chosen
    if isinstance(condition.at.node, ast.Try) and type(chosen.data) is Unknown and chosen.data.unset and other.known:
        return other.assuming((Assumption("Took {} to be unset.", chosen.data.at or condition.at),))
    if not condition.strict:
        some = other if chosen.data is None else chosen if other.data is None and not condition.likelihood else NONE
        # A schedule that is not None is probably production's. That does not hold for an end date or a flag.
        is_wanted = some.data is not None and not isinstance(some.data, dt.date | bool)
        if is_wanted and not any(each in condition.assumptions for each in some.assumptions):
            assumption = Assumption("Took the branch that is not None, for {}.", condition.at)
            return Value(some.data, combined_assumptions((assumption,), some.assumptions), (chosen, other), some.at)
    if condition.likelihood:
        return Value(
            chosen.data, combined_assumptions(condition.assumptions, chosen.assumptions), (chosen, other), chosen.at
        )
    return condition.one_of(chosen, other)


def merge_states(store: Mutable, chosen: Any, condition: BranchCondition) -> None:
    """Make the store cover both its present state and `chosen`, its state on the branch where `condition` holds."""
    store.assumptions = combined_assumptions(store.assumptions, chosen.assumptions)
    if isinstance(store, DictValue):
        _merge_dict(store, chosen, condition)
    elif isinstance(store, ListValue):
        _merge_list(store, chosen, condition)


def _merge_list(store: ListValue, chosen: ListState, condition: BranchCondition) -> None:
    if len(chosen.items) == len(store.items) and not (chosen.uncertainty or store.uncertainty):
        store.items = [merge_values(a, b, condition) for a, b in zip(chosen.items, store.items, strict=True)]
    elif condition.likelihood:
        if condition.likelihood is Likelihood.LIKELY:
            store.items, store.uncertainty = chosen.items.copy(), chosen.uncertainty
        store.assumptions = combined_assumptions(store.assumptions, condition.assumptions)
    else:
        store.items = list({_identity(each): each for each in (*store.items, *chosen.items)}.values())
        store.uncertainty = store.uncertainty or chosen.uncertainty or condition.unknown_of()


def _identity(value: Value) -> object:
    if type(data := value.data) is Unknown and not data.may_contain:
        return Unknown
    return (type(data), data) if type(data) in _COMPARED_BY_VALUE else id(data)


def _merge_dict(store: DictValue, chosen: DictState, condition: BranchCondition) -> None:
    other = DictState(store.entries, store.uncertain, ())
    first, second = (other, chosen) if condition.likelihood is Likelihood.UNLIKELY else (chosen, other)
    entries, uncertain = {}, {}
    for key in {**first.entries, **second.entries, **first.uncertain, **second.uncertain}:
        one, two = chosen.entries.get(key), other.entries.get(key)
        if one and two:
            entries[key] = one if one is two else merge_values(one, two, condition)
            continue
        one, two = one or _uncertain_entry(chosen, key), two or _uncertain_entry(other, key)
        if one is two:
            uncertain[key] = one
        elif condition.likelihood:
            likely, unlikely = (one, two) if condition.likelihood is Likelihood.LIKELY else (two, one)
            kept = Value(
                likely.data,
                combined_assumptions(condition.assumptions, likely.assumptions),
                (likely, unlikely),
                likely.at,
            )
            (entries if key in first.entries else uncertain)[key] = kept
        else:
            uncertain[key] = _merge_optional_entry(
                one, two, condition, sure=(key in chosen.entries, key in other.entries)
            )
    store.entries, store.uncertain = entries, uncertain


def _uncertain_entry(state: DictState, key: object) -> Value:
    return state.uncertain.get(key) or state.uncertain.get(ANY_KEY, MISSING)


def _merge_optional_entry(one: Value, two: Value, condition: BranchCondition, sure: tuple[bool, bool]) -> Value:
    """Merge a dict entry that may be missing on a branch."""
    if one.data is ABSENT and two.data is ABSENT:
        return one.assuming(two.assumptions)
    there = [
        value if is_sure else value.data.if_present or value
        for value, is_sure in zip((one, two), sure, strict=True)
        if value.data is not ABSENT
    ]
    maybe_value = condition.unknown_of(*there)
    maybe_value.data.if_present = there[0] if len(there) == 1 else merge_values(there[0], there[1], condition)
    return maybe_value


def became_less_known(store: Mutable, before: Any) -> bool:
    """Whether less is known about the store now than in the state `before`."""
    if isinstance(store, ListValue):
        if before.uncertainty:
            return _has_unknown(store.items) > _has_unknown(before.items)
        return bool(store.uncertainty) or any(map(_lost_knowledge, before.items, store.items))
    assert isinstance(store, DictValue)
    return any(_lost_knowledge(value, store.entries.get(key)) for key, value in before.entries.items()) or any(
        _lost_knowledge(_value_if_present(_uncertain_entry(before, key)), _value_if_present(maybe_value))
        for key, maybe_value in store.uncertain.items()
    )


def _has_unknown(items: list[Value]) -> bool:
    return any(type(each.data) is Unknown for each in items)


def _value_if_present(maybe_value: Value) -> Value:
    return (type(maybe_value.data) is Unknown and maybe_value.data.if_present) or maybe_value


def _lost_knowledge(before: Value, after: Value | None) -> bool:
    if after is None:
        return True
    if type(before.data) is Unknown:
        was, now = before.data, after.data
        return type(now) is Unknown and (
            bool(now.may_contain) > bool(was.may_contain) or bool(was.options) > bool(now.options)
        )
    return not same_value(before.data, after.data)
