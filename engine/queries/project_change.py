"""What a change to a project does: the schedules that it adds, removes and moves, and the findings that it brings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dagwhen.engine.errors import InputError
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.config import ProjectConfig
from dagwhen.engine.project.pairing import ChangeKind, ScheduleChange, SpecPair, pair_specs
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.queries.check import ProjectCheck, new_forecast_findings
from dagwhen.engine.queries.compare import Comparison
from dagwhen.engine.rules.checker import (
    TypedSpan,
    change_notes,
    link_findings,
    merge_by_code,
    project_findings,
    schedule_findings,
    switch_notes,
)
from dagwhen.engine.rules.dag_files import NO_SCHEDULE_CODES
from dagwhen.engine.rules.findings import ProjectFinding, new_findings
from dagwhen.engine.rules.sensors import SensorMisses
from dagwhen.engine.rules.templates import DatesChanged
from dagwhen.engine.rules.waivers import CheckResult, Waivers
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.switch_over import switch_over
from dagwhen.engine.templates.date_changes import date_changes
from dagwhen.engine.text import sentences
from dagwhen.engine.times.formatting import format_datetime


@dataclass(frozen=True)
class ProjectChange:
    """Two states of a project, and the pairs of their schedules that are asked about."""

    old: LoadedProject
    new: LoadedProject
    pairs: Sequence[SpecPair]

    @classmethod
    def between(cls, old: LoadedProject, new: LoadedProject) -> "ProjectChange":
        was_asked, is_asked = ({spec.key for spec in side.selected} for side in (old, new))
        pairs = pair_specs(old.specs, new.specs)
        return cls(
            old,
            new,
            [
                pair
                for pair in pairs
                if (pair.old and pair.old.key in was_asked) or (pair.new and pair.new.key in is_asked)
            ],
        )

    def changes(self) -> list[ScheduleChange]:
        return sorted(
            filter(None, map(self._change, self.pairs)), key=lambda change: list(ChangeKind).index(change.kind)
        )

    def since_base(self, check: ProjectCheck) -> list[ProjectFinding]:
        """The findings that are new since the old state, and those of deploying each changed schedule now."""
        own = [finding for pair in self.pairs for finding in self._new_own_findings(pair, check.span)]
        return [*own, *self._new_link_findings(check.links)]

    def of_comparisons(self, comparisons: Iterable[Comparison]) -> list[ProjectFinding]:
        """The findings of these comparisons of its pairs, and those of the schedules that could not be compared."""
        found = [
            ProjectFinding.of(each.new.name, each.new.spec, note, each.new.zone)
            for each in comparisons
            for note in each.findings
        ]
        for old, new in self.pairs:
            if old and not _prediction(self.old, old) and (new is None or _prediction(self.new, new)):
                found += [
                    each for each in schedule_findings(self.old, old, TypedSpan()) if each.code in NO_SCHEDULE_CODES
                ]
            if new and old is None:
                found += self._new_own_findings(SpecPair(None, new), TypedSpan())
            elif new and not _prediction(self.new, new):
                found += [
                    each for each in schedule_findings(self.new, new, TypedSpan()) if each.code in NO_SCHEDULE_CODES
                ]
        return [*found, *self._new_link_findings(ProjectLinks(self.new))]

    def _change(self, pair: SpecPair) -> ScheduleChange | None:
        old, new = pair
        was, becomes = _describe(self.old, old), _describe(self.new, new)
        if old and new:
            before, after = _prediction(self.old, old), _prediction(self.new, new)
            dates = date_changes(before, after) if before and after else []
            if was == becomes:
                return ScheduleChange(ChangeKind.OTHER_DATES, new, "", "", dates) if dates else None
            return ScheduleChange(
                ChangeKind.RESCHEDULED, new, _differing(was, becomes), _differing(becomes, was), dates
            )
        if new:
            return ScheduleChange(ChangeKind.ADDED, new, "", becomes[0])
        return ScheduleChange(ChangeKind.REMOVED, old, was[0], "") if old else None

    def _new_own_findings(self, pair: SpecPair, span: TypedSpan) -> list[ProjectFinding]:
        if pair.new is None:
            return []
        old, new = _prediction(self.old, pair.old), _prediction(self.new, pair.new)
        fresh = schedule_findings(self.new, pair.new, span)
        if new and (old or pair.old is None):
            fresh = [replace(each, note=each.note.rule.adjust_for_change(each.note, old, new)) for each in fresh]
        if pair.old:
            known = self._not_waived(schedule_findings(self.old, pair.old, span) if old or pair.old.problems else [])
            fresh = new_findings((replace(each, spec=pair.new) for each in known), fresh)
        if not (old and new):
            return fresh
        if _describe(self.old, pair.old) == _describe(self.new, pair.new):
            notes = merge_by_code(DatesChanged.check_change(old, new))
            return [*fresh, *(ProjectFinding.of(new.name, pair.new, note, new.zone) for note in notes)]
        reported = {each.code: each for each in fresh}
        switching = [*switch_notes(switch_over(old, new, new.settings.now)), *change_notes(old, new)]
        for note in merge_by_code(switching):
            if note.code not in reported or note.severity.rank < reported[note.code].severity.rank:
                reported[note.code] = ProjectFinding.of(new.name, pair.new, note, new.zone)
        return list(reported.values())

    def _new_link_findings(self, after: ProjectLinks) -> Iterator[ProjectFinding]:
        yield from new_findings(self._not_waived(project_findings(self.old)), project_findings(self.new))
        names = {spec.name for pair in self.pairs for spec in pair if spec}
        before = after.what_if(self.old)
        yield from new_findings(
            self._not_waived(link_findings(before, before.touching(names))), link_findings(after, after.touching(names))
        )
        for link in after.touching(names):
            for note, zone in SensorMisses.check_removed_upstream(before, after, link):
                yield ProjectFinding.of_link(link, note, zone)
        yield from new_forecast_findings(before, after, names, self._not_waived)

    def _not_waived(self, olds: Iterable[ProjectFinding]) -> Sequence[ProjectFinding]:
        """A finding whose waiver the change removes counts as new."""
        return CheckResult.of(olds, self._old_config).findings

    @cached_property
    def _old_config(self) -> ProjectConfig:
        try:
            Waivers(self.old.config)
        except InputError:
            return self.new.config  # A change that corrects the configuration must be able to pass.
        return self.old.config


def _prediction(project: LoadedProject, spec: ScheduleSpec | None) -> Prediction | None:
    try:
        return project.prediction(spec) if spec else None
    except InputError:
        return None


def _describe(project: LoadedProject, spec: ScheduleSpec | None) -> list[str]:
    """One sentence for each thing that determines the schedule's runs, starting with its timetable."""
    if (prediction := _prediction(project, spec)) is None:
        return ["Unresolved."]
    facts = sentences(prediction.description)
    if not prediction.settings.kind.is_time_based:
        return facts
    start, end, catchup = prediction.settings.restriction
    moving = prediction.spec.dag and prediction.spec.dag.moving_start
    starts = moving or (start is not None and format_datetime(start, prediction.zone))
    return [
        *facts,
        f"Starts {starts}." if starts else "No start date.",
        "No end date." if end is None else f"Ends {format_datetime(end, prediction.zone)}.",
        f"Catchup is {'on' if catchup else 'off'}.",
    ]


def _differing(facts: list[str], others: list[str]) -> str:
    return " ".join(fact for fact in facts if fact not in others) or facts[0]
