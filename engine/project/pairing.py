"""Pairs the schedules of two versions of a project."""

import re
from collections.abc import Callable, Hashable, Sequence
from enum import StrEnum
from typing import NamedTuple

from dagwhen.engine.files import ProjectBoundary
from dagwhen.engine.project.config_dirs import text_or_empty
from dagwhen.engine.settings.spec import ScheduleSpec, SpecKey
from dagwhen.engine.templates.date_changes import DateChange


class SpecPair(NamedTuple):
    old: ScheduleSpec | None
    new: ScheduleSpec | None


class ChangeKind(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    RESCHEDULED = "rescheduled"
    OTHER_DATES = "given other dates"  # By its templates, for the same run.


class ScheduleChange(NamedTuple):
    kind: ChangeKind
    spec: ScheduleSpec  # The new one, unless it is removed.
    was: str  # An English description of the old schedule, limited to what differs from `becomes`.
    becomes: str
    dates: Sequence[DateChange] = ()


def pair_specs(olds: Sequence[ScheduleSpec], news: Sequence[ScheduleSpec]) -> list[SpecPair]:
    """Pair schedules by id, even if their file has moved. Every schedule is in exactly one pair, even if ids repeat."""
    partners: dict[SpecKey, ScheduleSpec] = {}
    taken: set[SpecKey] = set()
    for match_key in _MATCH_KEYS:
        free: dict[Hashable, list[ScheduleSpec]] = {}
        for new in (each for each in news if each.key not in taken):
            free.setdefault(match_key(new), []).append(new)
        free.pop(None, None)
        for old in (each for each in olds if each.key not in partners):
            if free and (alike := free.get(match_key(old))):
                partners[old.key] = alike.pop(0)
                taken.add(partners[old.key].key)
    added = [SpecPair(None, new) for new in news if new.key not in taken]
    return [*(SpecPair(old, partners.get(old.key)) for old in olds), *added]


def stable_name(spec: ScheduleSpec) -> str:
    """A DAG whose id is not known is named for its file and line. This leaves out the line, which may move."""
    return re.sub(r"@\d+$", "@", spec.name) if spec.dag else spec.name


def has_unknown_id(spec: ScheduleSpec) -> bool:
    """A DAG whose id is not known, or a file that cannot be read, is named for its file."""
    if spec.dag:
        return stable_name(spec) != spec.name
    return bool(spec.problems and spec.file and spec.name.partition("@")[0] == spec.file.stem)


def _code_if_unknown_id(spec: ScheduleSpec) -> str | None:
    """The source code of a DAG whose id is unknown, which identifies it even if its file has been renamed."""
    if not (spec.file and has_unknown_id(spec) and ProjectBoundary.around(spec.file.parent).contains(spec.file)):
        return None
    lines = text_or_empty(spec.file).split("\n")
    last = spec.dag.location.last_line if spec.dag else len(lines)
    return "".join("".join(lines[(spec.line or 1) - 1 : last]).split()) or None


_MATCH_KEYS: tuple[Callable[[ScheduleSpec], Hashable], ...] = (
    lambda spec: (stable_name(spec), frozenset(spec.stated.items()), bool(spec.problems)),
    lambda spec: (stable_name(spec), spec.file and spec.file.name),
    stable_name,
    _code_if_unknown_id,
)
