"""What was stated about a schedule, as text, with where it came from and what was assumed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

from dagwhen.engine.settings.fields import FIELDS, KIND_KEYS, Kind, Reading, kind_stated, reading_stated
from dagwhen.engine.timetables.custom_class import CustomClass

SCHEDULE = "schedule"
"""The key of a problem that any schedule mends, whatever its kind."""

WHOLE_FILE = "file"
"""The key of a problem that no setting mends."""


class Remark(NamedTuple):
    """Something to tell about one setting. It lapses when the user gives that setting."""

    key: str
    text: str


@dataclass(frozen=True)
class Source:
    stated: Mapping[str, str] = field(default_factory=dict)
    name: str = ""
    file: Path | None = None
    line: int | None = None
    deployment: Mapping[str, str] = field(default_factory=dict)  # Defaults from airflow.cfg.
    aside: Mapping[str, str] = field(default_factory=dict)  # Values that suit another kind or reading.
    overridden: frozenset[str] = frozenset()  # The settings that were given on top of the file's.
    in_folder: bool = False
    assumptions: tuple[Remark, ...] = ()
    problems: tuple[Remark, ...] = ()
    moving_start: str = ""  # The code, where the start date depends on when the file is parsed.
    airflow_2_sign: str = ""  # Something in its file that Airflow 3 does not have.
    uses_window: bool = False  # Its file mentions data_interval_start or data_interval_end.
    custom: CustomClass | None = None

    @property
    def kind(self) -> Kind | None:
        return Kind.CUSTOM if self.custom else kind_stated(self.stated)

    @property
    def is_dag(self) -> bool:
        return self.file is not None and self.file.suffix == ".py"

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else str(self.file or "")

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
        kind = new_kind or (Kind.CUSTOM if self.custom else kind_stated(kept))
        reading = reading_stated(pool)

        def stays(key: str) -> bool:
            if kind is None:
                return key in kept
            return FIELDS[key].applies(kind, reading)

        # What did not apply before the change was a mistake, and must not be hidden by it.
        mistakes = {key for key in kept if self.kind and not self._applies(key)}
        insisted = mistakes | (set() if lenient and kind else set(given))
        stated = {key: text for key, text in pool.items() if key in insisted or stays(key)}
        mended = {*changes, *([SCHEDULE, *KIND_KEYS] if new_kind else [])}
        return replace(
            self,
            stated=stated,
            overridden=self.overridden | set(changes),
            aside={key: text for key, text in pool.items() if key not in stated},
            assumptions=tuple(each for each in self.assumptions if each.key not in mended),
            problems=tuple(each for each in self.problems if each.key not in mended),
            moving_start="" if "start" in changes else self.moving_start,
            custom=None if new_kind else self.custom,
        )

    def _applies(self, key: str) -> bool:
        return FIELDS[key].applies(self.kind or Kind.NONE, reading_stated(self.stated))

    def with_class(self, custom: CustomClass) -> Self:
        """With the user's own timetable class in place of the schedule, and the DAG's dates kept."""
        stated = {key: text for key, text in self.stated.items() if Kind.CUSTOM in FIELDS[key].kinds}
        problems = tuple(each for each in self.problems if each.key != SCHEDULE)
        return replace(self, stated=stated, problems=problems, custom=custom)

    def read_as(self, reading: Reading) -> Self:
        return self.changed({"reading": reading.value})
