"""The notes of each run, worked out for many alike runs at a time."""

from collections.abc import Iterator
from typing import NamedTuple

from dagwhen.engine.notes.clock_rules import ClockChanges, DsNotLocalDate
from dagwhen.engine.notes.codes import Code, Note
from dagwhen.engine.notes.loudness import as_loud_as_due
from dagwhen.engine.notes.rule import Case, Rule
from dagwhen.engine.notes.task_rules import NoTasks
from dagwhen.engine.notes.window_rules import DataEnds, EmptyWindow, Gap, NotCaughtUp, Overlap, Stall
from dagwhen.engine.settings.settings import Settings
from dagwhen.engine.timeline.timeline import Run, Timeline
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.timetables.protocol import RunInfo
from dagwhen.engine.timetables.stretches import Lone


def _rules_for(settings: Settings) -> list[type[Rule]]:
    """In the order of a run's notes."""
    of_days: list[type[Rule]] = []
    of_hours: list[type[Rule]] = []
    if settings.kind.cuts or settings.against:
        from dagwhen.engine.notes import trading_rules as trading

        of_days = [DataEnds, trading.HolidayStretch, trading.WeekendStretch, trading.Moved, trading.EarlyClose]
        of_hours = [trading.MidSession, trading.ClosedDay]
    return [Stall, Gap, Overlap, *of_days, ClockChanges, *of_hours, DsNotLocalDate, EmptyWindow, NoTasks, NotCaughtUp]


class Batch(NamedTuple):
    """The runs from position `first` up to `stop`, which all have just these notes."""

    first: int
    stop: int
    codes: tuple[Code, ...]


class RunNotes:
    def __init__(self, settings: Settings, timeline: Timeline) -> None:
        self._settings = settings
        self._timeline = timeline
        self._rules = [rule for kind in _rules_for(settings) if (rule := kind(settings, timeline)).relevant]

    def codes(self, run: Run) -> tuple[Code, ...]:
        case = self._case(run.position)
        return tuple(rule.code for rule in self._rules if case and rule.holds(case))

    def explain(self, run: Run) -> list[Note]:
        case = self._case(run.position)
        return [self._explained(rule, case) for rule in self._rules if case and rule.holds(case)]

    def explain_manual(self, info: RunInfo, logical_date: Instant) -> list[Note]:
        case = Case(Run(0, info.run_after, *info.window), None, Lone(info), 0, logical_date, manual=True)
        return [self._explained(rule, case) for rule in self._rules if rule.for_manual_runs and rule.holds(case)]

    def _explained(self, rule: Rule, case: Case) -> Note:
        return as_loud_as_due(rule.explain(case), self._settings.source.dag)

    def batches(self, first: int, stop: int, only: frozenset[Code] | None = None) -> Iterator[Batch]:
        rules = [rule for rule in self._rules if only is None or rule.code in only]
        while first < stop and (case := self._case(first)):
            size = min(self._timeline.left_in(case.stretch, case.at, first), stop - first)
            # A stretch's first run may follow anything, so it speaks for no other.
            for rule in rules if case.at else ():
                if size > 1:
                    size = min(size, rule.steady_until(case) - case.at)
            size = max(size, 1) if case.at else 1
            yield Batch(first, first + size, tuple(rule.code for rule in rules if rule.holds(case)))
            first += size

    def _case(self, position: int) -> Case | None:
        if (place := self._timeline.locate(position)) is None:
            return None
        stretch, at = place
        run_after, window = stretch.info(at)
        run = Run(position, run_after, *window)
        previous = stretch.info(at - 1).window if at else self._timeline.window_before(run)
        return Case(run, previous, stretch, at, self._settings.logical_date(run_after, window.start))
