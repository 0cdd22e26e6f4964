"""What is left when two paths through the code meet again."""

import ast
import datetime as dt
from enum import IntEnum
from typing import Any, NamedTuple

from dagwhen.engine.interpreter.stores import ANY_KEY, Dict, DictState, List, ListState, Store
from dagwhen.engine.interpreter.values import (
    ABSENT,
    MISSING,
    NONE,
    Guess,
    Guesses,
    Library,
    Spot,
    Unknown,
    Value,
    holdable,
    joined,
)

MOST_OPTIONS = 12
_EQUAL_MEANS_SAME = frozenset({str, bool, int, float, bytes, Library, dt.timedelta, dt.date})


class Odds(IntEnum):
    UNLIKELY = -1  # It is not taken if the guesses are right.
    OPEN = 0
    LIKELY = 1


class Choice(NamedTuple):
    """One path at a fork."""

    at: Spot
    test: Value = NONE
    odds: Odds = Odds.OPEN
    guesses: Guesses = ()  # Those that give the odds.
    firm: bool = False  # A value is not preferred to None.
    problem: str = ""  # Why nothing that is made on this path can be relied on.

    @property
    def opposite(self) -> "Choice":
        return Choice(self.at, self.test, Odds(-self.odds), self.guesses, self.firm)

    def within(self, outer: "Choice") -> "Choice":
        """The path that takes both."""
        least = self if self.odds <= outer.odds else outer
        guesses = joined(self.guesses, outer.guesses) if least.odds is Odds.LIKELY else least.guesses
        return Choice(least.at, least.test, least.odds, guesses, self.firm or outer.firm)

    def undecided(self, *options: Value) -> Value:
        held = [inner for each in options for inner in (each.data.holds if type(each.data) is Unknown else (each,))]
        holds = tuple({id(each.data): each for each in holdable(held)}.values())
        return Value(Unknown("it depends on {}", self.at, holds, self.test), (), options)

    def one_of(self, *values: Value) -> Value:
        """Like `undecided`, and what is done with it can be done with each in turn."""
        made = self.undecided(*values)
        groups = [each.data.options if type(each.data) is Unknown else (each,) for each in values]
        if all(groups) and not self.firm and sum(map(len, groups)) <= MOST_OPTIONS:
            made.data.options = tuple(option for group in groups for option in group)
        return made


def same(first: Any, second: Any) -> bool:
    if first is second:
        return True
    if (kind := type(first)) is not type(second):
        return False
    if kind is tuple:
        return len(first) == len(second) and all(
            a.guesses == b.guesses and same(a.data, b.data) for a, b in zip(first, second, strict=True)
        )
    if isinstance(first, dt.datetime):
        return bool(first == second and first.tzinfo is second.tzinfo and first.fold == second.fold)
    return kind in _EQUAL_MEANS_SAME and bool(first == second)


def either(chosen: Value, other: Value, choice: Choice) -> Value:
    """`chosen` is what the path of `choice` gives."""
    if chosen is other:
        return chosen
    if same(chosen.data, other.data):
        return chosen.given(other.guesses)
    if choice.odds is Odds.UNLIKELY:
        chosen, other = other, chosen
    if isinstance(choice.at.node, ast.Try) and type(chosen.data) is Unknown and chosen.data.unset and other.known:
        return other.given((Guess("Took {} to be unset.", chosen.data.spot or choice.at),))
    if not choice.firm:
        some = other if chosen.data is None else chosen if other.data is None and not choice.odds else NONE
        # A schedule is for production, but an end date may well be for anywhere else.
        is_wanted = some.data is not None and not isinstance(some.data, dt.date | bool)
        if is_wanted and not any(each in choice.guesses for each in some.guesses):
            guess = Guess("Took the branch that is not None, for {}.", choice.at)
            return Value(some.data, joined((guess,), some.guesses), (chosen, other), some.spot)
    if choice.odds:
        return Value(chosen.data, joined(choice.guesses, chosen.guesses), (chosen, other), chosen.spot)
    return choice.one_of(chosen, other)


def merge(store: Store, chosen: Any, choice: Choice) -> None:
    """Make the store cover both its present state and `chosen`, its state on the path of `choice`."""
    store.guesses = joined(store.guesses, chosen.guesses)
    if isinstance(store, Dict):
        _merge_dict(store, chosen, choice)
    elif isinstance(store, List):
        _merge_list(store, chosen, choice)


def _merge_list(store: List, chosen: ListState, choice: Choice) -> None:
    if len(chosen.items) == len(store.items) and not (chosen.doubt or store.doubt):
        store.items = [either(a, b, choice) for a, b in zip(chosen.items, store.items, strict=True)]
    elif choice.odds:
        if choice.odds is Odds.LIKELY:
            store.items, store.doubt = chosen.items.copy(), chosen.doubt
        store.guesses = joined(store.guesses, choice.guesses)
    else:
        store.items = list({_identity(each): each for each in (*store.items, *chosen.items)}.values())
        store.doubt = store.doubt or chosen.doubt or choice.undecided()


def _identity(value: Value) -> object:
    if type(data := value.data) is Unknown and not data.holds:
        return Unknown
    return (type(data), data) if type(data) in _EQUAL_MEANS_SAME else id(data)


def _merge_dict(store: Dict, chosen: DictState, choice: Choice) -> None:
    other = DictState(store.slots, store.gaps, ())
    first, second = (other, chosen) if choice.odds is Odds.UNLIKELY else (chosen, other)
    slots, gaps = {}, {}
    for key in {**first.slots, **second.slots, **first.gaps, **second.gaps}:
        one, two = chosen.slots.get(key), other.slots.get(key)
        if one and two:
            slots[key] = one if one is two else either(one, two, choice)
            continue
        one, two = one or _gap(chosen, key), two or _gap(other, key)
        if one is two:
            gaps[key] = one
        elif choice.odds:
            likely, unlikely = (one, two) if choice.odds is Odds.LIKELY else (two, one)
            kept = Value(likely.data, joined(choice.guesses, likely.guesses), (likely, unlikely), likely.spot)
            (slots if key in first.slots else gaps)[key] = kept
        else:
            gaps[key] = _perhaps(one, two, choice, sure=(key in chosen.slots, key in other.slots))
    store.slots, store.gaps = slots, gaps


def _gap(state: DictState, key: object) -> Value:
    return state.gaps.get(key) or state.gaps.get(ANY_KEY, MISSING)


def _perhaps(one: Value, two: Value, choice: Choice, sure: tuple[bool, bool]) -> Value:
    """An entry that some path leaves out."""
    if one.data is ABSENT and two.data is ABSENT:
        return one.given(two.guesses)
    there = [
        value if is_sure else value.data.if_present or value
        for value, is_sure in zip((one, two), sure, strict=True)
        if value.data is not ABSENT
    ]
    gap = choice.undecided(*there)
    gap.data.if_present = there[0] if len(there) == 1 else either(there[0], there[1], choice)
    return gap


def widened(store: Store, before: Any) -> bool:
    """Whether less is known of the store than was."""
    if isinstance(store, List):
        if before.doubt:
            return _has_unknown(store.items) > _has_unknown(before.items)
        return bool(store.doubt) or any(map(_lost, before.items, store.items))
    assert isinstance(store, Dict)
    return any(_lost(value, store.slots.get(key)) for key, value in before.slots.items()) or any(
        _lost(_present(_gap(before, key)), _present(gap)) for key, gap in store.gaps.items()
    )


def _has_unknown(items: list[Value]) -> bool:
    return any(type(each.data) is Unknown for each in items)


def _present(gap: Value) -> Value:
    return (type(gap.data) is Unknown and gap.data.if_present) or gap


def _lost(before: Value, after: Value | None) -> bool:
    if after is None:
        return True
    if type(before.data) is Unknown:
        was, now = before.data, after.data
        return type(now) is Unknown and (bool(now.holds) > bool(was.holds) or bool(was.options) > bool(now.options))
    return not same(before.data, after.data)
