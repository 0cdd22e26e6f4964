"""Reading and changing dicts, lists, sets and tuples."""

import operator
from collections.abc import Hashable, Iterable, Sequence
from functools import partial, reduce
from typing import overload

from dagwhen.engine.interpreter.host import Machine
from dagwhen.engine.interpreter.library.safe_calls import LONGEST, PLAIN, NotPlain, apply, key_of
from dagwhen.engine.interpreter.merging import MOST_OPTIONS, Choice, either, same
from dagwhen.engine.interpreter.objects import Class, Function, Instance, Member, contents
from dagwhen.engine.interpreter.stores import ANY_KEY, Dict, List, Scope
from dagwhen.engine.interpreter.values import (
    ABSENT,
    FALSE,
    TRUE,
    Guesses,
    Library,
    Spot,
    Unknown,
    Value,
    derived,
    guesses_of,
    joined,
    unknown,
)

_SINGULAR = (type(None), bool, Dict, List, Instance, Class)  # Whether something is one of these is never in doubt.


def key_value(key: Hashable) -> Value:
    return Value(tuple(map(key_value, key)) if type(key) is tuple else key)


def exact_items(value: Value) -> Sequence[Value] | None:
    """The members of a list or tuple that is known in full, each with all that it rests on."""
    items: Sequence[Value]
    if type(data := value.data) is List and not data.doubt and not data.is_set:
        items = data.items
    elif type(data) is Instance and data.cls.is_tuple:
        items = list(data.attributes.slots.values())
    elif type(data) is tuple:
        items = data
    else:
        return None
    return [each.given(guesses) for each in items] if (guesses := all_guesses(value)) else items


def all_guesses(value: Value) -> Guesses:
    """What its length and its keys rest on."""
    if isinstance(data := value.data, Dict):
        return joined(joined(value.guesses, data.guesses), guesses_of((*data.slots.values(), *data.gaps.values())))
    return joined(value.guesses, data.guesses) if isinstance(data, List) else value.guesses


def something_in(owner: Value, at: Spot, *causes: Value) -> Value:
    """One of its members, and it is not known which."""
    if type(data := owner.data) not in (Dict, Scope, List, tuple):
        return derived(at, owner, *causes)
    doubt = None if type(data) is tuple else data.doubt
    return derived(at, *causes, *([doubt] if doubt else []), *contents(owner))


def look_up(owner: Value, key: Value, at: Spot) -> Value:
    """A dict's entry, which may be MISSING."""
    try:
        found: Value = owner.data.get(key_of(key))
    except NotPlain:
        store = owner.data
        if store.gaps or not 0 < store.size < MOST_OPTIONS:
            return something_in(owner, at, key)
        found = reduce(partial(either, choice=Choice(at, key)), store.slots.values()).given(store.guesses)
    return found.given(key.guesses).given(owner.guesses)


def get_item(machine: Machine, owner: Value, key: Value, at: Spot) -> Value:
    if type(data := owner.data) in (Dict, Scope):
        found = look_up(owner, key, at)
        return machine.fail(KeyError, at, found.guesses) if found.data is ABSENT else found
    if isinstance(data, PLAIN):
        return apply(machine, operator.getitem, (owner, key), at)
    if (items := exact_items(owner)) is None or not isinstance(key.data, int | slice):
        return something_in(owner, at, key)
    guesses = joined(all_guesses(owner), key.guesses)
    try:
        picked = items[key.data]
    except (IndexError, TypeError, ValueError) as error:
        return machine.fail(type(error), at, guesses)
    if isinstance(picked, Value):
        return picked.given(guesses)
    machine.spend(len(picked) // 8)
    return Value(List(machine.journal, picked) if type(data) is List else tuple(picked), guesses)


def blur(machine: Machine, store: Dict | List, why: Value, at: Spot, *added: Value) -> None:
    """Anything in it may have been changed or removed, and these may have been put anywhere in it."""
    machine.changing(store)
    machine.spend(store.size // 4)
    anything = derived(at, why, *contents(Value(store)), *added)
    if isinstance(store, List):
        store.doubt = store.doubt or why
        store.items = [*(each for each in store.items if type(each.data) is not Unknown), anything]
    elif isinstance(store, Scope):
        # Its functions, classes and imports are taken to stay what they are.
        for name, value in store.slots.items():
            if isinstance(value.data, (*PLAIN, Dict, List)) or type(value.data) is tuple:
                store.slots[name] = derived(at, why, value, *added)
        store.gaps = {**store.gaps, ANY_KEY: derived(at, why, *store.gaps.values(), *added)}
    else:
        store.slots, store.gaps = {}, {ANY_KEY: anything}


def put(machine: Machine, store: Dict, key: Value, value: Value, at: Spot) -> None:
    try:
        name = key_of(key)
    except NotPlain:
        why = derived(at, key, aliased=False)
        if isinstance(store, Scope) and not isinstance(value.data, (*PLAIN, Dict, List)):
            machine.changing(store)
            store.gaps = {**store.gaps, ANY_KEY: derived(at, why, store.get(ANY_KEY), value)}
        else:
            blur(machine, store, why, at, key, value)
        return
    machine.write(store, name, value.given(key.guesses))
    if not isinstance(store, Scope):
        store.guesses = joined(store.guesses, key.guesses)


def remove(machine: Machine, store: Dict, key: Value, at: Spot) -> None:
    try:
        name = key_of(key)
    except NotPlain:
        blur(machine, store, derived(at, key, aliased=False), at)
        return
    machine.changing(store)
    store.slots.pop(name, None)
    store.guesses = joined(store.guesses, key.guesses)
    if store.gaps:
        store.gaps = {**store.gaps, name: Value(ABSENT)}


def update(machine: Machine, store: Dict, other: Value, at: Spot, scope: Scope) -> None:
    if not isinstance(source := other.data, Dict) or type(source) not in (Dict, Scope):
        if not other.known or isinstance(source, Instance):
            blur(machine, store, derived(at, other), at)
        else:
            machine.iterate(other, lambda pair: _put_pair(machine, store, pair, at), at, scope)
        return
    machine.spend(source.size // 4)
    guesses = joined(other.guesses, source.guesses)
    slots, gaps = source.slots.copy(), source.gaps
    if ANY_KEY in gaps and gaps[ANY_KEY].data is not ABSENT:
        put(machine, store, gaps[ANY_KEY], gaps[ANY_KEY], at)
    machine.changing(store)
    for key, gap in gaps.items():
        own = store.get(key)
        if key in store.slots:
            store.slots[key] = own.given(gap.guesses) if gap.data is ABSENT else derived(at, gap, own)
        else:
            merged = gap if own.data is ABSENT else own if gap.data is ABSENT else derived(at, gap, own)
            store.gaps = {**store.gaps, key: merged}
    if guesses or store.gaps:
        for key, value in slots.items():
            machine.write(store, key, value.given(guesses))
    else:
        store.slots |= slots
    if not isinstance(store, Scope):
        store.guesses = joined(store.guesses, guesses)


def _put_pair(machine: Machine, store: Dict, pair: Value, at: Spot) -> None:
    items = exact_items(pair)
    key, value = items if items and len(items) == 2 else [something_in(pair, at)] * 2
    put(machine, store, key, value, at)


@overload
def copy_of(machine: Machine, store: Dict) -> Dict: ...
@overload
def copy_of(machine: Machine, store: List) -> List: ...
def copy_of(machine: Machine, store: Dict | List) -> Dict | List:
    machine.spend(store.size // 8)
    if isinstance(store, List):
        members = List(machine.journal, is_set=store.is_set)
        members.restore(store.state())
        return members
    entries = Dict(machine.journal)
    entries.restore(store.state())
    entries.factory = store.factory
    return entries


def extend(machine: Machine, store: List, members: List, at: Spot) -> None:
    machine.changing(store)
    machine.spend(members.size // 8)
    store.guesses = joined(store.guesses, members.guesses)
    store.doubt = store.doubt or members.doubt
    if store.is_set:
        for member in members.items.copy():
            add(machine, store, member, at)
    elif store.size + members.size > LONGEST:
        blur(machine, store, unknown(at, "is too large to be worked out"), at, *members.items)
    else:
        store.items += members.items


def add(machine: Machine, store: List, member: Value, at: Spot) -> None:
    """Put it in a set."""
    there = among(machine, member, store.items, at)
    machine.changing(store)
    store.guesses = joined(store.guesses, there.guesses)
    if there.data is not True:
        store.items.append(member)
    if not there.known:
        store.doubt = store.doubt or there


def sifted(machine: Machine, members: List, others: List, at: Spot, *, keep_shared: bool) -> List:
    """The intersection of two sets, or else their difference."""
    made = List(machine.journal, is_set=True)
    made.doubt, made.guesses = members.doubt or others.doubt, joined(members.guesses, others.guesses)
    for member in members.items:
        shared = among(machine, member, others.items, at)
        made.guesses = joined(made.guesses, shared.guesses)
        made.doubt = made.doubt or (None if shared.known else shared)
        if shared.data is keep_shared or not shared.known or others.doubt:
            made.items.append(member)
    return made


def equal(machine: Machine, left: Value, right: Value, at: Spot) -> Value:
    first, second = left.data, right.data
    if type(first) is str and type(second) is str:
        return Value(first == second, joined(left.guesses, right.guesses))
    if _has_identity_only(first) or _has_identity_only(second):
        if not left.known or not right.known or Instance in (type(first), type(second)):
            return derived(at, left, right, aliased=False)
        return Value(first is second, joined(left.guesses, right.guesses))
    if type(first) is Library and first == second:
        return TRUE.given(joined(left.guesses, right.guesses))
    return apply(machine, operator.eq, (left, right), at)


def _has_identity_only(data: object) -> bool:
    return isinstance(data, Function | Class) or (isinstance(data, Member) and not data.cls.mixin)


def identical(left: Value, right: Value, at: Spot) -> Value:
    first, second = left.data, right.data
    singular = isinstance(second, _SINGULAR) or isinstance(first, _SINGULAR)
    if left.known and right.known and (singular or first is second or not (same(first, second) or first == second)):
        return Value(first is second, joined(left.guesses, right.guesses))
    return derived(at, left, right, aliased=False)


def among(machine: Machine, member: Value, items: Iterable[Value], at: Spot) -> Value:
    verdict = FALSE.given(member.guesses)
    for item in items:
        machine.spend(1)
        matches = equal(machine, member, item, at)
        if matches.data is True:
            return matches
        if verdict.known:
            verdict = verdict.given(matches.guesses) if matches.known else matches
    return verdict


def contains(machine: Machine, owner: Value, member: Value, at: Spot, scope: Scope) -> Value:
    if type(data := owner.data) in (Dict, Scope):
        try:
            key = key_of(member)
        except NotPlain:
            return derived(at, member, aliased=False)
        found = look_up(owner, member, at)
        sure = key in data.slots or found.data is ABSENT
        return Value(key in data.slots, found.guesses) if sure else derived(at, found, aliased=False)
    if isinstance(data, PLAIN) or not owner.known or isinstance(data, Instance):
        return apply(machine, operator.contains, (owner, member), at)
    members = data if type(data) is List else machine.collect(owner, at, scope)
    verdict = among(machine, member, members.items, at)
    if members.doubt and verdict.data is not False:
        return derived(at, members.doubt, aliased=False)
    return verdict.given(joined(owner.guesses, members.guesses))
