"""What an upgrade of Airflow does to one running DAG's coming runs, and to the date values that its tasks read."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum, auto
from itertools import chain
from typing import Any, NamedTuple

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.settings.dag_facts import Location
from dagwhen.engine.settings.date_values import DATE_VALUES, DateBasis, DateValue
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.switch_over import switch_over
from dagwhen.engine.templates.context import RunValues
from dagwhen.engine.templates.date_changes import BeforeAndAfter, example_of_change
from dagwhen.engine.templates.rendering import is_started_by_assets
from dagwhen.engine.timeline import ScheduledRun, Timeline
from dagwhen.engine.times.formatting import ds_of, format_datetime
from dagwhen.engine.times.instants import DAY, Instant
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.zones import Zone

_FIRST_RUNS = 40
_MONTHS = 12


class RunPair(NamedTuple):
    """The runs that the two sides create at one instant."""

    old: ScheduledRun
    new: ScheduledRun


class ValueChange(NamedTuple):
    """The first run for which a value differs."""

    run_after: Instant
    old: str
    new: str
    by: int  # Elapsed time. 0 for an id.


@dataclass(frozen=True)
class RunChanges:
    old: Prediction
    new: Prediction
    moved: str = ""  # How the instants at which runs are created differ.
    catchup: bool = False  # The default for catchup changes, and the DAG has future runs that this affects.
    pairs: list[RunPair] = field(default_factory=list)
    lost_date: Instant | None = None  # A logical date that gets no run, because the dates jump over it.

    def shift(self, value: DateValue) -> ValueChange | None:
        for old, new in self.pairs:
            if value.basis is DateBasis.RUN_ID:
                if (was := self.old.run_id(old)) != (becomes := self.new.run_id(new)):
                    return ValueChange(old.run_after, was, becomes, 0)
            elif (before := _instant(value, old)) != (after := _instant(value, new)):
                return ValueChange(old.run_after, self._words(value, before), self._words(value, after), after - before)
        return None

    def _words(self, value: DateValue, instant: Instant) -> str:
        return ds_of(instant) if value.is_day else format_datetime(instant, self.old.zone)


def _instant(value: DateValue, run: ScheduledRun) -> Instant:
    instant = run.end if value.basis is DateBasis.WINDOW_END else run.start
    return instant - instant % DAY if value.is_day else instant


def run_changes(old: Prediction, new: Prediction) -> RunChanges:
    """Compare the runs, assuming that the old schedule has run since its start date and the new one replaces it now."""
    if not (old.settings.kind.is_time_based or new.settings.kind.is_time_based):
        return RunChanges(old, new)
    now = old.settings.now
    switch = switch_over(old, new, now)
    before, last_old, after = switch.before.timeline, switch.last_old, switch.after.timeline
    # A DAG that has not run yet may have a run due at this very instant.
    first = before.position_at(now + 1) if last_old else 1
    offsets = _sampled_offsets(before, first, now)
    olds = filter(None, (before.run(first + offset) for offset in offsets))
    pairs = [RunPair(run, other) for run in olds if (other := _run_at_same_instant(after, run))]

    def differs(offset: int) -> bool:
        was, becomes = before.run(first + offset), after.run(1 + offset)
        return (was and was.run_after) != (becomes and becomes.run_after)

    moved = ""
    if (noticed := next(filter(differs, offsets), None)) is not None:
        offset = bisect_left(range(noticed), True, key=differs)
        was, becomes = before.run(first + offset), after.run(1 + offset)
        lost = was if was and not _run_at_same_instant(after, was) else None
        gained = becomes if becomes and not (lost and _run_at_same_instant(before, becomes)) else None
        moved = _describe_move(lost, gained, old.zone) if becomes or offset else "never runs again"
    flips = old.settings.restriction.catchup != new.settings.restriction.catchup
    catchup = flips and before.run(first) is not None and not old.settings.kind.runs_once
    jumps = last_old and pairs and pairs[0].new.start > pairs[0].old.start
    return RunChanges(old, new, moved, catchup, pairs, pairs[0].old.start if jumps else None)


def _sampled_offsets(timeline: Timeline, first: int, now: Instant) -> list[int]:
    """Which runs to look at: the next few, and in each month those around midnight in UTC, where ds changes.

    They are counted from now, so that a run gained or lost between two of them shows too.
    """

    def later() -> Iterator[int]:
        for months in range(1, _MONTHS + 1):
            then = Period(months=months).after(now)
            offset = timeline.position_at(then - then % DAY) - first
            yield from range(max(offset - 1, 0), offset + 2)

    within_a_year = timeline.position_at(Period(months=_MONTHS).after(now)) - first
    return sorted({*range(min(max(within_a_year, 0) + 2, _FIRST_RUNS)), *later()})


def _run_at_same_instant(timeline: Timeline, run: ScheduledRun) -> ScheduledRun | None:
    other = timeline.run(timeline.position_at(run.run_after))
    return other if other and other.run_after == run.run_after else None


def _describe_move(lost: ScheduledRun | None, gained: ScheduledRun | None, zone: Zone) -> str:
    before, after = (run and format_datetime(run.run_after, zone) for run in (lost, gained))
    if before and after:
        return f"runs {after} in place of {before}"
    return f"loses its run of {before}" if before else f"gains a run on {after}"


RECORD_FIELDS = ("name", "file", "line", "uses", "removed", "changed", "verdict", "before", "after")

USUAL_VALUES = ("ds", "logical_date", "data_interval_start", "data_interval_end", "run_id")
"""The values that a schedule is assumed to use if it has no DAG file."""


class UpgradeVerdict(StrEnum):
    DIFFERS = "differs"
    UNKNOWN = "unknown"
    SAME = "same"


class UpgradeEffect(IntEnum):
    """Worst first. Wrong data with no error is worse than a failure."""

    RUNS = auto()
    DATA = auto()
    SENSORS = auto()
    FAILS = auto()
    IDS = auto()
    CATCHUP = auto()
    ARGUMENTS = auto()


class DateUse(NamedTuple):
    """A date value that the tasks read, and what becomes of it."""

    name: str
    location: Location | None
    removed: bool = False
    shift: ValueChange | None = None  # For a removed value, that of its replacement.
    undefined: bool = False  # Under the new release, a run that assets start lacks it.

    @property
    def changed(self) -> bool:
        return not self.removed and bool(self.shift or self.undefined)

    @property
    def effect(self) -> UpgradeEffect | None:
        if self.changed and DATE_VALUES[self.name].basis is DateBasis.RUN_ID:
            return UpgradeEffect.IDS
        if self.changed and self.shift:
            return UpgradeEffect.DATA
        return UpgradeEffect.FAILS if self.removed or self.undefined else None


@dataclass(frozen=True)
class Impact:
    spec: ScheduleSpec  # As it is today.
    name: str
    uses: tuple[DateUse, ...]
    runs: RunChanges | None = None  # None where it is unresolved, and `problem` says why.
    # The removed DAG arguments, each with its new name if it has one.
    arguments: Mapping[str, str] = field(default_factory=dict)
    sensors: Sequence[ProjectFinding] = ()  # Findings for its sensors that start to miss or to wait too long.
    problem: str = ""

    @classmethod
    def of(cls, old: Prediction, new: Prediction, sensors: Sequence[ProjectFinding]) -> "Impact":
        dag, release, runs = old.spec.dag, new.settings.release, run_changes(old, new)
        on_assets = bool(dag and (dag.assets or dag.assets_code)) or old.spec.stated.get("cron") == "@assets"
        dateless = on_assets and old.settings.release.dates_asset_runs and not release.dates_asset_runs
        uses = tuple(
            DateUse(name, location, not DATE_VALUES[name].exists_on(release), runs.shift(DATE_VALUES[name]), dateless)
            for name, location in uses_of(old.spec).items()
        )
        given = new.spec.dag.argument_names if new.spec.dag else ()
        dropped = {name: release.dropped_argument(name) for name in sorted(given)}
        arguments = {name: replacement for name, replacement in dropped.items() if replacement is not None}
        return cls(old.spec, old.name, uses, runs, arguments, sensors)

    @classmethod
    def unresolved(cls, spec: ScheduleSpec, problem: str) -> "Impact":
        uses = uses_of(spec) if spec.dag else {}
        return cls(spec, spec.name, tuple(DateUse(*each) for each in uses.items()), problem=problem)

    @property
    def example(self) -> BeforeAndAfter | None:
        """What a task is given today and after the upgrade: a line of a template, or else a value that it reads."""
        if not (runs := self.runs):
            return None
        old, new = runs.old, runs.new
        shifted = {use.shift.run_after for use in self.uses if use.shift}
        pairs = [
            (RunValues.scheduled(old, pair.old), RunValues.scheduled(new, pair.new))
            for at, pair in enumerate(runs.pairs)
            if not at or pair.old.run_after in shifted
        ]
        if is_started_by_assets(old):
            was, becomes = (RunValues.started_by_assets(each.settings.release, old.settings.now) for each in (old, new))
            pairs.append((was, becomes))
        elif not pairs:
            pairs.append((RunValues.triggered_at(old.settings.now),) * 2)
        lines = (example_of_change(old, was, new, becomes) for was, becomes in pairs)
        values = (
            BeforeAndAfter("", f"{use.name} = {use.shift.old}", f"{use.name} = {use.shift.new}")
            for use in self.uses
            if use.shift and use.changed and old.spec.dag
        )
        return next(filter(None, chain(lines, values)), None)

    @property
    def removed(self) -> list[str]:
        return [*(use.name for use in self.uses if use.removed), *self.arguments]

    @property
    def changed(self) -> list[str]:
        others = {"runs": self.runs and self.runs.moved, "catchup": self.runs and self.runs.catchup}
        others |= {"sensors": bool(self.sensors)}
        return [*(use.name for use in self.uses if use.changed), *(name for name in others if others[name])]

    @property
    def effects(self) -> set[UpgradeEffect]:
        found = {
            UpgradeEffect.RUNS: bool(self.runs and self.runs.moved),
            UpgradeEffect.SENSORS: bool(self.sensors),
            UpgradeEffect.CATCHUP: bool(self.runs and self.runs.catchup),
            UpgradeEffect.ARGUMENTS: bool(self.arguments),
        }
        return {effect for effect in found if found[effect]} | {use.effect for use in self.uses if use.effect}

    @property
    def verdict(self) -> UpgradeVerdict:
        return UpgradeVerdict.DIFFERS if self.effects else UpgradeVerdict.SAME if self.runs else UpgradeVerdict.UNKNOWN

    @property
    def record(self) -> dict[str, Any]:
        file, uses = self.spec.file and str(self.spec.file), [use.name for use in self.uses]
        values = (self.name, file, self.spec.line, uses, self.removed, self.changed, self.verdict.value)
        example = self.example if self.effects else None
        lines = (example.was, example.becomes) if example else (None, None)
        return dict(zip(RECORD_FIELDS, (*values, *lines), strict=True))


def uses_of(spec: ScheduleSpec) -> Mapping[str, Location | None]:
    return dict(sorted(spec.dag.uses.items())) if spec.dag else dict.fromkeys(sorted(USUAL_VALUES))
