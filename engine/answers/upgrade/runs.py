"""How a running DAG's coming runs differ once its schedule is read another way."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import field
from typing import NamedTuple

from dagwhen.engine.answers.switch import taken_over
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.frozen import frozen
from dagwhen.engine.settings.date_values import Basis, DateValue
from dagwhen.engine.settings.kinds.named import OnceKind
from dagwhen.engine.timeline.timeline import Run, Timeline
from dagwhen.engine.times.instants import DAY, Instant
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.wording import ds_of, moment_words
from dagwhen.engine.times.zones import Zone

_FIRST_RUNS = 40
_MONTHS = 12


class Twins(NamedTuple):
    """The runs that the two sides create at one instant."""

    old: Run
    new: Run


class Shift(NamedTuple):
    """The first run for which a value differs."""

    run_after: Instant
    old: str
    new: str
    by: int  # Elapsed time. 0 for an id.


@frozen
class RunChanges:
    old: Forecast
    new: Forecast
    moved: str = ""  # How the instants at which runs are created differ.
    catchup: bool = False  # It flips, and there are runs to come for which that matters.
    twins: list[Twins] = field(default_factory=list)
    lost_date: Instant | None = None  # A logical date that gets no run, because the dates jump over it.

    def shift(self, value: DateValue) -> Shift | None:
        for old, new in self.twins:
            if value.basis is Basis.RUN_ID:
                if (was := self.old.run_id(old)) != (becomes := self.new.run_id(new)):
                    return Shift(old.run_after, was, becomes, 0)
            elif (before := _instant(value, old)) != (after := _instant(value, new)):
                return Shift(old.run_after, self._words(value, before), self._words(value, after), after - before)
        return None

    def _words(self, value: DateValue, instant: Instant) -> str:
        return ds_of(instant) if value.is_day else moment_words(instant, self.old.zone)


def _instant(value: DateValue, run: Run) -> Instant:
    instant = run.end if value.basis is Basis.WINDOW_END else run.start
    return instant - instant % DAY if value.is_day else instant


def run_changes(old: Forecast, new: Forecast) -> RunChanges:
    """The old side has been on since its start date, and the new one takes over from it now."""
    if not (old.settings.kind.on_a_clock or new.settings.kind.on_a_clock):
        return RunChanges(old, new)
    now = old.settings.now
    running, last_old, following = taken_over(old, new, now)
    before, after = running.timeline, following.timeline
    # One that has not run yet may have a run due at this very instant.
    first = before.position_at(now + 1) if last_old else 1
    offsets = _offsets(before, first, now)
    olds = filter(None, (before.run(first + offset) for offset in offsets))
    twins = [Twins(run, twin) for run in olds if (twin := _twin(after, run))]

    def differs(offset: int) -> bool:
        was, becomes = before.run(first + offset), after.run(1 + offset)
        return (was and was.run_after) != (becomes and becomes.run_after)

    moved = ""
    if (noticed := next(filter(differs, offsets), None)) is not None:
        offset = bisect_left(range(noticed), True, key=differs)
        was, becomes = before.run(first + offset), after.run(1 + offset)
        lost = was if was and not _twin(after, was) else None
        gained = becomes if becomes and not (lost and _twin(before, becomes)) else None
        moved = _moved(lost, gained, old.zone) if becomes or offset else "never runs again"
    flips = old.settings.restriction.catchup != new.settings.restriction.catchup
    catchup = flips and before.run(first) is not None and not isinstance(old.settings.kind, OnceKind)
    jumps = last_old and twins and twins[0].new.start > twins[0].old.start
    return RunChanges(old, new, moved, catchup, twins, twins[0].old.start if jumps else None)


def _offsets(timeline: Timeline, first: int, now: Instant) -> list[int]:
    """Which runs to look at: the next few, and in each month those about midnight in UTC, where ds turns.

    They are counted from now, so that a run gained or lost between two of them shows too.
    """

    def later() -> Iterator[int]:
        for months in range(1, _MONTHS + 1):
            then = Period(months=months).after(now)
            offset = timeline.position_at(then - then % DAY) - first
            yield from range(max(offset - 1, 0), offset + 2)

    within_a_year = timeline.position_at(Period(months=_MONTHS).after(now)) - first
    return sorted({*range(min(max(within_a_year, 0) + 2, _FIRST_RUNS)), *later()})


def _twin(timeline: Timeline, run: Run) -> Run | None:
    twin = timeline.run(timeline.position_at(run.run_after))
    return twin if twin and twin.run_after == run.run_after else None


def _moved(lost: Run | None, gained: Run | None, zone: Zone) -> str:
    before, after = (run and moment_words(run.run_after, zone) for run in (lost, gained))
    if before and after:
        return f"runs {after} in place of {before}"
    return f"loses its run of {before}" if before else f"gains a run on {after}"
