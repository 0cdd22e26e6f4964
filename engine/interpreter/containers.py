"""Operations on dicts, lists, sets and tuples whose contents may be only partly known."""

from __future__ import annotations

import operator
import re
from collections.abc import Hashable, Iterable, Sequence
from functools import partial, reduce
from typing import TYPE_CHECKING, overload

from dagwhen.engine.interpreter.host import ModelledObject
from dagwhen.engine.interpreter.library.safe_calls import MAX_LENGTH, PLAIN_TYPES, NotConstant, apply, key_of
from dagwhen.engine.interpreter.merging import MAX_OPTIONS, BranchCondition, Likelihood, merge_values, same_value
from dagwhen.engine.interpreter.mutables import ANY_KEY, DictValue, ListValue, Scope
from dagwhen.engine.interpreter.objects import ClassValue, EnumMember, FunctionValue, InstanceValue, contents
from dagwhen.engine.interpreter.values import (
    ABSENT,
    FALSE,
    TRUE,
    Assumptions,
    ExternalName,
    SourceNode,
    Unknown,
    Value,
    assumptions_of,
    combined_assumptions,
    unknown,
    unknown_from,
)

if TYPE_CHECKING:
    from dagwhen.engine.interpreter.interpreter import Interpreter

_PRODUCTION = ("prod", "production", "prd", "live")
_NOT_PRODUCTION = re.compile(r"(?i)dev|local|test|stag|stg|qa|uat|sandbox")
# `is` can always be decided for values of these types.
_KNOWN_IDENTITY = (type(None), bool, DictValue, ListValue, InstanceValue, ClassValue)


def key_value(key: Hashable) -> Value:
    return Value(tuple(map(key_value, key)) if type(key) is tuple else key)


def known_items(value: Value) -> Sequence[Value] | None:
    """The items of a fully known list or tuple, each carrying the container's assumptions. Otherwise None."""
    items: Sequence[Value]
    if type(data := value.data) is ListValue and not data.uncertainty and not data.is_set:
        items = data.items
    elif type(data) is InstanceValue and data.cls.is_tuple:
        items = list(data.attributes.entries.values())
    elif type(data) is tuple:
        items = data
    else:
        return None
    return [each.assuming(assumptions) for each in items] if (assumptions := shape_assumptions(value)) else items


def known_strings(value: Value) -> tuple[str, ...] | None:
    """A string or a sequence of strings. None unless all are known."""
    is_sequence = type(value.data) in (ListValue, tuple) and not getattr(value.data, "uncertainty", None)
    texts = tuple(each.data for each in (contents(value) if is_sequence else [value]))
    return texts if all(type(each) is str for each in texts) else None


def as_dict_if_mapping(interpreter: Interpreter, value: Value, at: SourceNode) -> Value:
    entries = value.data.as_dict(interpreter, at) if isinstance(value.data, ModelledObject) else None
    return entries.assuming(value.assumptions) if entries else value


def shape_assumptions(value: Value) -> Assumptions:
    """The assumptions that its length and keys depend on."""
    if isinstance(data := value.data, DictValue):
        return combined_assumptions(
            combined_assumptions(value.assumptions, data.assumptions),
            assumptions_of((*data.entries.values(), *data.uncertain.values())),
        )
    return (
        combined_assumptions(value.assumptions, data.assumptions) if isinstance(data, ListValue) else value.assumptions
    )


def unknown_item(owner: Value, at: SourceNode, *causes: Value) -> Value:
    """An unknown value that stands for any one of its items."""
    if type(data := owner.data) not in (DictValue, Scope, ListValue, tuple):
        return unknown_from(at, owner, *causes)
    uncertainty = None if type(data) is tuple else data.uncertainty
    return unknown_from(at, *causes, *([uncertainty] if uncertainty else []), *contents(owner))


def look_up(owner: Value, key: Value, at: SourceNode) -> Value:
    """A dict's entry, which may be MISSING."""
    try:
        found: Value = owner.data.get(key_of(key))
    except NotConstant:
        store = owner.data
        if store.uncertain or not 0 < store.size < MAX_OPTIONS:
            return unknown_item(owner, at, key)
        found = reduce(partial(merge_values, condition=BranchCondition(at, key)), store.entries.values()).assuming(
            store.assumptions
        )
    return found.assuming(key.assumptions).assuming(owner.assumptions)


def prefer_production_value(found: Value, owner: Value, key: Value, at: SourceNode) -> Value:
    """As with `if`, a schedule that a dict has only for production is taken, though another environment is assumed."""
    if found.data is None and key.assumptions and isinstance(key.data, str) and _NOT_PRODUCTION.match(key.data):
        wanted = (each for name, each in owner.data.entries.items() if str(name).lower() in _PRODUCTION)
        return merge_values(next(wanted, found), found, BranchCondition(at, key, Likelihood.UNLIKELY, key.assumptions))
    return found


def get_item(interpreter: Interpreter, owner: Value, key: Value, at: SourceNode) -> Value:
    if type(data := owner.data) in (DictValue, Scope):
        found = look_up(owner, key, at)
        if found.data is ABSENT:
            return interpreter.fail(KeyError, at, found.assumptions)
        return prefer_production_value(found, owner, key, at)
    if isinstance(data, PLAIN_TYPES):
        return apply(interpreter, operator.getitem, (owner, key), at)
    if (items := known_items(owner)) is None or not isinstance(key.data, int | slice):
        return unknown_item(owner, at, key)
    assumptions = combined_assumptions(shape_assumptions(owner), key.assumptions)
    try:
        picked = items[key.data]
    except (IndexError, TypeError, ValueError) as error:
        return interpreter.fail(type(error), at, assumptions)
    if isinstance(picked, Value):
        return picked.assuming(assumptions)
    interpreter.spend(len(picked) // 8)
    return Value(ListValue(interpreter.undo_log, picked) if type(data) is ListValue else tuple(picked), assumptions)


def invalidate(
    interpreter: Interpreter, store: DictValue | ListValue, why: Value, at: SourceNode, *added: Value
) -> None:
    """Forget what the container holds: any item may have been changed or removed, and `added` may be anywhere in it."""
    interpreter.before_change(store)
    interpreter.spend(store.size // 4)
    anything = unknown_from(at, why, *contents(Value(store)), *added)
    if isinstance(store, ListValue):
        store.uncertainty = store.uncertainty or why
        store.items = [*(each for each in store.items if type(each.data) is not Unknown), anything]
    elif isinstance(store, Scope):
        # A module's functions, classes and imports are assumed to stay unchanged.
        for name, value in store.entries.items():
            if isinstance(value.data, (*PLAIN_TYPES, DictValue, ListValue)) or type(value.data) is tuple:
                store.entries[name] = unknown_from(at, why, value, *added)
        store.uncertain = {**store.uncertain, ANY_KEY: unknown_from(at, why, *store.uncertain.values(), *added)}
    else:
        store.entries, store.uncertain = {}, {ANY_KEY: anything}


def put(interpreter: Interpreter, store: DictValue, key: Value, value: Value, at: SourceNode) -> None:
    try:
        name = key_of(key)
    except NotConstant:
        why = unknown_from(at, key, aliased=False)
        if isinstance(store, Scope) and not isinstance(value.data, (*PLAIN_TYPES, DictValue, ListValue)):
            interpreter.before_change(store)
            store.uncertain = {**store.uncertain, ANY_KEY: unknown_from(at, why, store.get(ANY_KEY), value)}
        else:
            invalidate(interpreter, store, why, at, key, value)
        return
    interpreter.write(store, name, value.assuming(key.assumptions))
    if not isinstance(store, Scope):
        store.assumptions = combined_assumptions(store.assumptions, key.assumptions)


def remove(interpreter: Interpreter, store: DictValue, key: Value, at: SourceNode) -> None:
    try:
        name = key_of(key)
    except NotConstant:
        invalidate(interpreter, store, unknown_from(at, key, aliased=False), at)
        return
    interpreter.before_change(store)
    store.entries.pop(name, None)
    store.assumptions = combined_assumptions(store.assumptions, key.assumptions)
    if store.uncertain:
        store.uncertain = {**store.uncertain, name: Value(ABSENT)}


def update(interpreter: Interpreter, store: DictValue, other: Value, at: SourceNode, scope: Scope) -> None:
    other = as_dict_if_mapping(interpreter, other, at)
    if not isinstance(source := other.data, DictValue) or type(source) not in (DictValue, Scope):
        if not other.known or isinstance(source, InstanceValue):
            invalidate(interpreter, store, unknown_from(at, other), at)
        else:
            interpreter.loops.iterate(other, lambda pair: _put_pair(interpreter, store, pair, at), at, scope)
        return
    interpreter.spend(source.size // 4)
    assumptions = combined_assumptions(other.assumptions, source.assumptions)
    entries, uncertain = source.entries.copy(), source.uncertain
    if ANY_KEY in uncertain and uncertain[ANY_KEY].data is not ABSENT:
        put(interpreter, store, uncertain[ANY_KEY], uncertain[ANY_KEY], at)
    interpreter.before_change(store)
    for key, maybe_value in uncertain.items():
        own = store.get(key)
        if key in store.entries:
            store.entries[key] = (
                own.assuming(maybe_value.assumptions)
                if maybe_value.data is ABSENT
                else unknown_from(at, maybe_value, own)
            )
        else:
            merged = (
                maybe_value
                if own.data is ABSENT
                else own
                if maybe_value.data is ABSENT
                else unknown_from(at, maybe_value, own)
            )
            store.uncertain = {**store.uncertain, key: merged}
    if assumptions or store.uncertain:
        for key, value in entries.items():
            interpreter.write(store, key, value.assuming(assumptions))
    else:
        store.entries |= entries
    if not isinstance(store, Scope):
        store.assumptions = combined_assumptions(store.assumptions, assumptions)


def _put_pair(interpreter: Interpreter, store: DictValue, pair: Value, at: SourceNode) -> None:
    items = known_items(pair)
    key, value = items if items and len(items) == 2 else [unknown_item(pair, at)] * 2
    put(interpreter, store, key, value, at)


@overload
def copy_of(interpreter: Interpreter, store: DictValue) -> DictValue: ...
@overload
def copy_of(interpreter: Interpreter, store: ListValue) -> ListValue: ...
def copy_of(interpreter: Interpreter, store: DictValue | ListValue) -> DictValue | ListValue:
    interpreter.spend(store.size // 8)
    if isinstance(store, ListValue):
        members = ListValue(interpreter.undo_log, is_set=store.is_set)
        members.restore(store.state())
        return members
    copied = DictValue(interpreter.undo_log)
    copied.restore(store.state())
    copied.factory = store.factory
    return copied


def extend(interpreter: Interpreter, store: ListValue, members: ListValue, at: SourceNode) -> None:
    interpreter.before_change(store)
    interpreter.spend(members.size // 8)
    store.assumptions = combined_assumptions(store.assumptions, members.assumptions)
    store.uncertainty = store.uncertainty or members.uncertainty
    if store.is_set:
        for member in members.items.copy():
            add(interpreter, store, member, at)
    elif store.size + members.size > MAX_LENGTH:
        invalidate(interpreter, store, unknown(at, "is too large to be worked out"), at, *members.items)
    else:
        store.items += members.items


def add(interpreter: Interpreter, store: ListValue, member: Value, at: SourceNode) -> None:
    """Add a member to a set."""
    there = is_among(interpreter, member, store.items, at)
    interpreter.before_change(store)
    store.assumptions = combined_assumptions(store.assumptions, there.assumptions)
    if there.data is not True:
        store.items.append(member)
    if not there.known:
        store.uncertainty = store.uncertainty or there


def filter_set(
    interpreter: Interpreter, members: ListValue, others: ListValue, at: SourceNode, *, keep_shared: bool
) -> ListValue:
    """The intersection of two sets if `keep_shared`, else their difference."""
    created = ListValue(interpreter.undo_log, is_set=True)
    created.uncertainty, created.assumptions = (
        members.uncertainty or others.uncertainty,
        combined_assumptions(members.assumptions, others.assumptions),
    )
    for member in members.items:
        shared = is_among(interpreter, member, others.items, at)
        created.assumptions = combined_assumptions(created.assumptions, shared.assumptions)
        created.uncertainty = created.uncertainty or (None if shared.known else shared)
        if shared.data is keep_shared or not shared.known or others.uncertainty:
            created.items.append(member)
    return created


def equal(interpreter: Interpreter, left: Value, right: Value, at: SourceNode) -> Value:
    first, second = left.data, right.data
    if type(first) is str and type(second) is str:
        return Value(first == second, combined_assumptions(left.assumptions, right.assumptions))
    if _has_identity_only(first) or _has_identity_only(second):
        if not left.known or not right.known or InstanceValue in (type(first), type(second)):
            return unknown_from(at, left, right, aliased=False)
        return Value(first is second, combined_assumptions(left.assumptions, right.assumptions))
    if type(first) is ExternalName and first == second:
        return TRUE.assuming(combined_assumptions(left.assumptions, right.assumptions))
    return apply(interpreter, operator.eq, (left, right), at)


def _has_identity_only(data: object) -> bool:
    return isinstance(data, FunctionValue | ClassValue) or (isinstance(data, EnumMember) and not data.cls.mixin)


def identical(left: Value, right: Value, at: SourceNode) -> Value:
    first, second = left.data, right.data
    singular = isinstance(second, _KNOWN_IDENTITY) or isinstance(first, _KNOWN_IDENTITY)
    if (
        left.known
        and right.known
        and (singular or first is second or not (same_value(first, second) or first == second))
    ):
        return Value(first is second, combined_assumptions(left.assumptions, right.assumptions))
    return unknown_from(at, left, right, aliased=False)


def is_among(interpreter: Interpreter, member: Value, items: Iterable[Value], at: SourceNode) -> Value:
    verdict = FALSE.assuming(member.assumptions)
    for item in items:
        interpreter.spend(1)
        matches = equal(interpreter, member, item, at)
        if matches.data is True:
            return matches
        if verdict.known:
            verdict = verdict.assuming(matches.assumptions) if matches.known else matches
    return verdict


def contains(interpreter: Interpreter, owner: Value, member: Value, at: SourceNode, scope: Scope) -> Value:
    owner = as_dict_if_mapping(interpreter, owner, at)
    if type(data := owner.data) in (DictValue, Scope):
        try:
            key = key_of(member)
        except NotConstant:
            return unknown_from(at, member, aliased=False)
        found = look_up(owner, member, at)
        sure = key in data.entries or found.data is ABSENT
        return Value(key in data.entries, found.assumptions) if sure else unknown_from(at, found, aliased=False)
    if isinstance(data, PLAIN_TYPES) or not owner.known or isinstance(data, InstanceValue):
        return apply(interpreter, operator.contains, (owner, member), at)
    members = data if type(data) is ListValue else interpreter.loops.collect(owner, at, scope)
    verdict = is_among(interpreter, member, members.items, at)
    if members.uncertainty and verdict.data is not False:
        return unknown_from(at, members.uncertainty, aliased=False)
    return verdict.assuming(combined_assumptions(owner.assumptions, members.assumptions))
