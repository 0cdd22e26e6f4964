"""What was stated about a schedule, as text, with where it came from and what was assumed."""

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
from dagwhen.engine.text import printable
from dagwhen.engine.timetables.custom import CustomClass

SCHEDULE = "schedule"
"""The key of a problem that any schedule mends, whatever its kind."""

CUSTOM_CLASS = "timetable"
"""The key of a problem that running the user's own timetable class mends, as does any other schedule."""

WHOLE_FILE = "file"
"""The key of a problem that no setting mends."""


class SettingNote(NamedTuple):
    """Something to tell about one setting. It lapses when the user gives that setting."""

    key: str
    text: str


class SpecKey(NamedTuple):
    """Identifies a schedule within one loaded project. It is hashable and orderable."""

    file: str
    line: int
    name: str
    ordinal: int


@dataclass(frozen=True)
class ScheduleSpec:
    stated: Mapping[str, str] = field(default_factory=dict)
    name: str = ""
    file: Path | None = None
    line: int | None = None
    deployment: Mapping[str, str] = field(default_factory=dict)  # Defaults from airflow.cfg.
    aside: Mapping[str, str] = field(default_factory=dict)  # Values that suit another kind or reading.
    overridden: frozenset[str] = frozenset()  # The settings that were given on top of the file's.
    in_folder: bool = False
    assumptions: tuple[SettingNote, ...] = ()
    problems: tuple[SettingNote, ...] = ()
    dag: DagFacts | None = None
    custom: CustomClass | None = None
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
        """Airflow 2 runs a DAG with no schedule daily."""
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

    def changed(self, changes: Mapping[str, str], *, lenient: bool = False) -> Self:
        """With `changes` on top; an empty one takes its setting away.

        Other values that stop applying are set aside, and come back when they apply again. The
        changes themselves all stay, so that one which does not apply is refused; with `lenient`, for
        changes made to a whole folder of mixed kinds, it is set aside too.
        """
        if not changes:
            return self
        given = {key: text for key, text in changes.items() if text}
        pool = {key: text for key, text in {**self.aside, **self.stated, **changes}.items() if text}
        new_kind = kind_stated(given)
        kept = {key: text for key, text in pool.items() if key in self.stated}
        if new_kind and self.kind and self.kind.keeps_with(kept, given):
            new_kind = self.kind
        kind = new_kind or (CustomKind if self.custom else kind_stated(kept))
        reading = reading_stated(pool)
        rivals = set(kind.rivals if kind else ())
        beaten = rivals - (rivals & given.keys() or rivals & kept.keys() or rivals)

        def stays(key: str) -> bool:
            if kind is None:
                return key in kept
            return kind.takes(key, reading) and key not in beaten

        # What did not apply before the change was a mistake, and must not be hidden by it.
        mistakes = {key for key in kept if self.kind and not self._applies(key)}
        insisted = mistakes | (set() if lenient and kind else set(given))
        stated = {key: text for key, text in pool.items() if key in insisted or stays(key)}
        mended = {*changes, *([SCHEDULE, CUSTOM_CLASS, *KIND_KEYS] if new_kind else [])}
        return replace(
            self,
            stated=stated,
            overridden=self.overridden | set(changes),
            aside={key: text for key, text in pool.items() if key not in stated},
            assumptions=tuple(each for each in self.assumptions if each.key not in mended),
            problems=tuple(each for each in self.problems if each.key not in mended),
            dag=replace(self.dag, moving_start="") if self.dag and "start" in changes else self.dag,
            custom=None if new_kind else self.custom,
        )

    def _applies(self, key: str) -> bool:
        return (self.kind or ManualKind).takes(key, reading_stated(self.stated))

    def with_class(self, custom: CustomClass) -> Self:
        """With the user's own timetable class in place of the schedule, and the DAG's dates kept."""
        stated = {key: text for key, text in self.stated.items() if CustomKind.takes(key)}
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
