"""Which schedule of one project became which of another."""

from collections.abc import Callable, Hashable, Sequence
from enum import StrEnum
from typing import NamedTuple

from dagwhen.engine.project.findings import lasting_name
from dagwhen.engine.project.surroundings import text_of
from dagwhen.engine.settings.source import Source


class Pair(NamedTuple):
    old: Source | None
    new: Source | None


class Verb(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    RESCHEDULED = "rescheduled"


class Change(NamedTuple):
    verb: Verb
    source: Source  # The new one, unless it is removed.
    was: str  # In English, and only as much as tells it from `becomes`.
    becomes: str


def paired(olds: Sequence[Source], news: Sequence[Source]) -> list[Pair]:
    """By id, wherever the file has moved to. Every schedule is in exactly one pair, even one that shares its id."""
    partners: dict[int, Source] = {}
    taken: set[int] = set()
    for likeness in _LIKENESSES:
        free: dict[Hashable, list[Source]] = {}
        for new in (each for each in news if id(each) not in taken):
            free.setdefault(likeness(new), []).append(new)
        free.pop(None, None)
        for old in (each for each in olds if id(each) not in partners):
            if free and (alike := free.get(likeness(old))):
                partners[id(old)] = alike.pop(0)
                taken.add(id(partners[id(old)]))
    added = [Pair(None, new) for new in news if id(new) not in taken]
    return [*(Pair(old, partners.get(id(old))) for old in olds), *added]


def is_nameless(source: Source) -> bool:
    """What has no known id is named for its file."""
    if source.dag:
        return lasting_name(source) != source.name
    return bool(source.problems and source.file and source.name.partition("@")[0] == source.file.stem)


def _code_if_nameless(source: Source) -> str | None:
    """Its file may have been renamed."""
    if not (source.file and is_nameless(source)):
        return None
    lines = text_of(source.file).split("\n")
    last = source.dag.site.last_line if source.dag else len(lines)
    return "".join("".join(lines[(source.line or 1) - 1 : last]).split()) or None


_LIKENESSES: tuple[Callable[[Source], Hashable], ...] = (
    lambda source: (lasting_name(source), frozenset(source.stated.items()), bool(source.problems)),
    lambda source: (lasting_name(source), source.file and source.file.name),
    lasting_name,
    _code_if_nameless,
)
