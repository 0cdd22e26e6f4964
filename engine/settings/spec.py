"""ScheduleSpec: a schedule's settings as text, with where they came from and what was assumed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

from dagwhen.engine.releases import NEWEST, Release
from dagwhen.engine.settings.dag_facts import DagFacts
from dagwhen.engine.settings.fields import Reading, StatedValues, reading_stated
from dagwhen.engine.settings.kinds import KIND_KEYS, kind_stated
from dagwhen.engine.settings.kinds.base import ScheduleKind
from dagwhen.engine.settings.kinds.periodic import FixedPeriodKind
from dagwhen.engine.settings.kinds.simple import CustomKind, ManualKind
from dagwhen.engine.settings.run_timing import PER_DAG_PARSERS, value_for
from dagwhen.engine.text import printable
from dagwhen.engine.timetables.custom import CustomClass

SCHEDULE = "schedule"
"""The key of a problem that giving any schedule solves."""

CUSTOM_CLASS = "timetable"
"""The key of a problem that running the user's timetable class, or giving another schedule, solves."""

WHOLE_FILE = "file"
"""The key of a problem that no setting can solve."""


class SettingNote(NamedTuple):
    """An assumption or a problem about one setting. It is dropped when the user gives that setting."""

    key: str
    text: str


class ImportProblem(SettingNote):
    """A problem for which Airflow would reject the DAG. Any other problem is only something that cannot be read."""


class SpecKey(NamedTuple):
    """Identifies a schedule within one loaded project. It is hashable and orderable."""

    file: str
    line: int
    name: str
    ordinal: int


@dataclass(frozen=True)
class ScheduleSpec:
    """One schedule as a DAG file, a schedule file or flags state it. `resolve` parses it into Settings."""

    stated: Mapping[str, str] = field(default_factory=dict)
    name: str = ""
    file: Path | None = None
    line: int | None = None
    deployment: Mapping[str, str] = field(default_factory=dict)  # Defaults from airflow.cfg.
    # Values kept for later, which apply only to another kind or reading.
    inactive: Mapping[str, str] = field(default_factory=dict)
    overridden: frozenset[str] = frozenset()  # The settings that override those in the file.
    in_folder: bool = False
    assumptions: tuple[SettingNote, ...] = ()
    problems: tuple[SettingNote, ...] = ()
    dag: DagFacts | None = None
    custom: CustomClass | None = None
    is_context: bool = False  # It is from another repository, and is read only as an upstream.
    ordinal: int = 0  # Tells apart specs with the same file, line and name, as a loop can make.

    @property
    def key(self) -> SpecKey:
        """Changing the spec's settings does not change its key, and neither does reading its file again."""
        return SpecKey(str(self.file or ""), self.line or 0, self.name, self.ordinal)

    @property
    def kind(self) -> type[ScheduleKind] | None:
        return CustomKind if self.custom else kind_stated(self.stated)

    @property
    def kind_or_default(self) -> type[ScheduleKind]:
        """The kind. A DAG with no schedule runs daily on Airflow 2, and only manually on Airflow 3."""
        return self.kind or (FixedPeriodKind if self.release.major == 2 else ManualKind)

    @property
    def release(self) -> Release:
        return StatedValues(self.stated).read("airflow", Release.parse, NEWEST)

    @property
    def is_dag(self) -> bool:
        return self.file is not None and self.file.suffix.lower() != ".toml"

    @property
    def place(self) -> str:
        return printable(f"{self.file}:{self.line}" if self.line else str(self.file or ""))

    @property
    def problem(self) -> str:
        return " ".join(problem.text for problem in self.problems)

    @property
    def is_rejected(self) -> bool:
        """Whether Airflow would show an import error for it."""
        return any(isinstance(each, ImportProblem) for each in self.problems)

    def changed(self, changes: Mapping[str, str], *, lenient: bool = False) -> Self:
        """A copy with `changes` applied. An empty value removes its setting.

        Other values that stop applying move to `inactive`, and return when they apply again. The changes themselves are
        kept even if they do not apply, so that `resolve` rejects them. With `lenient`, which is for changes to a folder
        of mixed kinds, they move to `inactive` too.
        """
        if not (changes := self._own_changes(changes)):
            return self
        given = {key: text for key, text in changes.items() if text}
        all_values = {key: text for key, text in {**self.inactive, **self.stated, **changes}.items() if text}
        new_kind = kind_stated(given)
        kept = {key: text for key, text in all_values.items() if key in self.stated}
        if new_kind and self.kind and self.kind.survives_change(kept, given):
            new_kind = self.kind
        kind = new_kind or (CustomKind if self.custom else kind_stated(kept))
        reading = reading_stated(all_values)
        exclusive_keys = set(kind.exclusive_keys if kind else ())
        displaced = exclusive_keys - (exclusive_keys & given.keys() or exclusive_keys & kept.keys() or exclusive_keys)

        def stays(key: str) -> bool:
            if kind is None:
                return key in kept
            return kind.accepts(key, reading) and key not in displaced

        # A value that did not apply before the change was a mistake, which the change must not hide.
        mistakes = {key for key in kept if self.kind and not self._applies(key)}
        forced = mistakes | (set() if lenient and kind else set(given))
        stated = {key: text for key, text in all_values.items() if key in forced or stays(key)}
        solved = {*changes, *([SCHEDULE, CUSTOM_CLASS, *KIND_KEYS] if new_kind else [])}
        return replace(
            self,
            stated=stated,
            overridden=self.overridden | set(changes),
            inactive={key: text for key, text in all_values.items() if key not in stated},
            assumptions=tuple(each for each in self.assumptions if each.key not in solved),
            problems=tuple(each for each in self.problems if each.key not in solved),
            dag=replace(self.dag, moving_start="") if self.dag and "start" in changes else self.dag,
            custom=None if new_kind else self.custom,
        )

    def _own_changes(self, changes: Mapping[str, str]) -> dict[str, str]:
        """With each GLOB=VALUE setting reduced to the value for this schedule, if it has one."""
        own = {k: value_for(self.name, text) if text and k in PER_DAG_PARSERS else text for k, text in changes.items()}
        return {key: text for key, text in own.items() if text is not None}

    def _applies(self, key: str) -> bool:
        return (self.kind or ManualKind).accepts(key, reading_stated(self.stated))

    def with_class(self, custom: CustomClass) -> Self:
        """A copy that uses a custom timetable class as its schedule, and keeps the DAG's dates."""
        stated = {key: text for key, text in self.stated.items() if CustomKind.accepts(key)}
        problems = tuple(each for each in self.problems if each.key not in (SCHEDULE, CUSTOM_CLASS))
        return replace(self, stated=stated, problems=problems, custom=custom)

    def read_as(self, reading: Reading) -> Self:
        return self.changed({"reading": reading.value})


def with_unique_keys(specs: Iterable[ScheduleSpec], taken: set[SpecKey]) -> list[ScheduleSpec]:
    """Raise each spec's ordinal until its key is not in `taken`, and add the key to that set."""
    unique = []
    for spec in specs:
        key = spec.key
        while key in taken:
            key = key._replace(ordinal=key.ordinal + 1)
        taken.add(key)
        unique.append(spec if key.ordinal == spec.ordinal else replace(spec, ordinal=key.ordinal))
    return unique
