"""What the upgrade does to one DAG."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from enum import IntEnum, StrEnum, auto
from typing import Any, NamedTuple

from dagwhen.engine.answers.upgrade.runs import RunChanges, Shift, run_changes
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.frozen import frozen
from dagwhen.engine.project.findings import Finding
from dagwhen.engine.settings.dag_facts import Site
from dagwhen.engine.settings.date_values import DATE_VALUES, Basis
from dagwhen.engine.settings.source import Source

RECORD_FIELDS = ("name", "file", "line", "uses", "removed", "changed", "verdict")

USUAL_VALUES = ("ds", "logical_date", "data_interval_start", "data_interval_end", "run_id")
"""What a schedule is taken to use where there are no tasks to look at."""


class Verdict(StrEnum):
    DIFFERS = "differs"
    UNKNOWN = "unknown"
    SAME = "same"


class Harm(IntEnum):
    """Worst first. What goes wrong without a word is worse than what fails."""

    RUNS = auto()
    DATA = auto()
    SENSORS = auto()
    FAILS = auto()
    IDS = auto()
    CATCHUP = auto()
    ARGUMENTS = auto()


class Use(NamedTuple):
    """A date value that the tasks read, and what becomes of it."""

    name: str
    site: Site | None
    removed: bool = False
    shift: Shift | None = None  # For a removed value, that of what takes its place.
    undefined: bool = False  # A run that assets start no longer has it.

    @property
    def changed(self) -> bool:
        return not self.removed and bool(self.shift or self.undefined)

    @property
    def harm(self) -> Harm | None:
        if self.changed and DATE_VALUES[self.name].basis is Basis.RUN_ID:
            return Harm.IDS
        if self.changed and self.shift:
            return Harm.DATA
        return Harm.FAILS if self.removed or self.undefined else None


@frozen
class Impact:
    source: Source  # As it is today.
    name: str
    uses: tuple[Use, ...]
    runs: RunChanges | None = None  # None where it is unresolved, and `problem` says why.
    arguments: Mapping[str, str] = field(default_factory=dict)  # Those that are gone, each with its new name if any.
    sensors: Sequence[Finding] = ()  # Its own, that newly miss or wait.
    problem: str = ""

    @classmethod
    def of(cls, old: Forecast, new: Forecast, sensors: Sequence[Finding]) -> "Impact":
        dag, release, runs = old.source.dag, new.settings.release, run_changes(old, new)
        on_assets = bool(dag and (dag.assets or dag.assets_code)) or old.source.stated.get("cron") == "@assets"
        dateless = on_assets and old.settings.release.dates_asset_runs and not release.dates_asset_runs
        uses = tuple(
            Use(name, site, not DATE_VALUES[name].exists_on(release), runs.shift(DATE_VALUES[name]), dateless)
            for name, site in uses_of(old.source).items()
        )
        given = new.source.dag.arguments if new.source.dag else ()
        dropped = {name: release.dropped_argument(name) for name in sorted(given)}
        arguments = {name: successor for name, successor in dropped.items() if successor is not None}
        return cls(old.source, old.name, uses, runs, arguments, sensors)

    @classmethod
    def unresolved(cls, source: Source, problem: str) -> "Impact":
        uses = uses_of(source) if source.dag else {}
        return cls(source, source.name, tuple(Use(*each) for each in uses.items()), problem=problem)

    @property
    def removed(self) -> list[str]:
        return [*(use.name for use in self.uses if use.removed), *self.arguments]

    @property
    def changed(self) -> list[str]:
        others = {"runs": self.runs and self.runs.moved, "catchup": self.runs and self.runs.catchup}
        others |= {"sensors": bool(self.sensors)}
        return [*(use.name for use in self.uses if use.changed), *(name for name in others if others[name])]

    @property
    def harms(self) -> set[Harm]:
        found = {
            Harm.RUNS: bool(self.runs and self.runs.moved),
            Harm.SENSORS: bool(self.sensors),
            Harm.CATCHUP: bool(self.runs and self.runs.catchup),
            Harm.ARGUMENTS: bool(self.arguments),
        }
        return {harm for harm in found if found[harm]} | {use.harm for use in self.uses if use.harm}

    @property
    def verdict(self) -> Verdict:
        return Verdict.DIFFERS if self.harms else Verdict.SAME if self.runs else Verdict.UNKNOWN

    @property
    def record(self) -> dict[str, Any]:
        file, uses = self.source.file and str(self.source.file), [use.name for use in self.uses]
        values = (self.name, file, self.source.line, uses, self.removed, self.changed, self.verdict.value)
        return dict(zip(RECORD_FIELDS, values, strict=True))


def uses_of(source: Source) -> Mapping[str, Site | None]:
    return dict(sorted(source.dag.uses.items())) if source.dag else dict.fromkeys(sorted(USUAL_VALUES))
