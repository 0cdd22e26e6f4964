"""Searching for an execution_delta or execution_date_fn with which every run of a sensor finds its upstream run."""

import json
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from dagwhen.engine.links.matching import SensorMatch, SensorMiss, SensorPair, SensorRunGroup
from dagwhen.engine.links.progressions import RunProgression
from dagwhen.engine.times.instants import DAY, HOUR, MINUTE, SECOND, Instant
from dagwhen.engine.times.periods import Period

_DATES_TRIED = 7  # On each side of the one asked for.
SMALL_SHIFT = 3 * HOUR
_MOST_RUNS_FOR_A_FUNCTION = 4_000


class DeltaSuggestion(NamedTuple):
    """A fix for a sensor: if it asks for dates that are `shift` earlier, none of its runs misses."""

    shift: int
    match: SensorMatch

    @property
    def wait(self) -> int:
        return self.match.longest_wait.length if self.match.longest_wait else 0

    @property
    def delta(self) -> int | None:
        """The equivalent execution_delta, if every run asks for one date at the same distance from its own."""
        deltas = {run_group.deltas for run_group in self.match.run_groups}
        return only[0] if len(deltas) == 1 and len(only := deltas.pop()) == 1 else None


def timedelta_code(delta: int) -> str:
    sign = "-" * (delta < 0)
    parts = [f"{word}s={sign}{amount}" for amount, _, word in Period(abs(delta)).parts()]
    parts += [f"microseconds={sign}{abs(delta) % SECOND}"] if delta % SECOND else []
    return f"timedelta({', '.join(parts) or 0})"


def period_text(delta: int) -> str | None:
    """The delta in dag-factory's notation, which allows only a positive whole number of one unit."""
    units = ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute"), (SECOND, "second"))
    return next((f"{delta // size} {word}s" for size, word in units if delta >= 0 and not delta % size), None)


def fitting_shifts(match: SensorMatch, shifts: Iterable[int]) -> Iterator[DeltaSuggestion]:
    return (DeltaSuggestion(shift, moved) for shift in shifts if (moved := match.shifted(shift)).fits())


def days_older(pair: SensorPair, miss: SensorMiss, shift: int) -> int:
    """How many days older the data of a shifted date is than the data that the sensor is meant to wait for.

    That is its own run's day, less the whole days in its delta. An upstream that runs many times a day has no such day.
    """
    dates = [run.start for run in pair.upstream.around(miss.asked, 2)]
    if any(later - earlier < DAY - SMALL_SHIFT for earlier, later in pairwise(dates)):
        return 0
    zone = pair.waiting.zone
    return zone.day(miss.date) - int((miss.date - miss.asked) / DAY) - zone.day(miss.asked - shift)


def likely_shifts(pair: SensorPair, miss: SensorMiss) -> list[int]:
    """The shifts to try, most likely first: the same day's data, the same delta with the opposite sign, and then the
    nearest dates.
    """
    other_sign = 2 * (miss.asked - miss.date)
    shifts = {miss.asked - run.start for run in pair.upstream.around(miss.asked, _DATES_TRIED)}
    shifts |= {other_sign} if other_sign and pair.upstream.run_dated(miss.asked - other_sign) else set()
    return sorted(shifts, key=lambda by: (days_older(pair, miss, by) != 0, by != other_sign, abs(by), -by))


def shift_without_wait(match: SensorMatch, asked: Instant, wait: int) -> DeltaSuggestion | None:
    """The smallest shift to an earlier upstream run with which no run has to wait.

    `wait` is how long the sensor now waits for the date `asked`.
    """
    runs = match.upstream.around(asked - wait + 1, _DATES_TRIED)
    shifts = [asked - run.start for run in reversed(runs) if run.start <= asked - wait]
    return next((each for each in fitting_shifts(match, shifts) if not each.wait), None)


def wall_clock_function(match: SensorMatch, miss: SensorMiss, shift: int) -> str:
    """An execution_date_fn that asks for one time on the upstream's wall clock, if that fits every run."""
    zone, wall = match.upstream.zone, match.upstream.zone.wall(miss.asked - shift)
    days, time = zone.day(miss.date) - wall // DAY, wall % DAY
    if (
        time % MINUTE
        or match.runs > _MOST_RUNS_FOR_A_FUNCTION
        or any(len(run_group.deltas) != 1 for run_group in match.run_groups)
    ):
        return ""
    run_groups = []
    for progression, _ in match.run_groups:
        for date in progression.dates:
            first, second = zone.candidate_instants((zone.day(date) - days) * DAY + time)
            # A time that is skipped or repeated depends on pendulum's release. Several runs a day mean another delta.
            if first != second or abs(date - first - (miss.date - miss.asked + shift)) > SMALL_SHIFT:
                return ""
            run_groups.append(SensorRunGroup(RunProgression(date, 1, 1, progression.lag), (date - first,)))
    if not match.with_run_groups(run_groups).fits():
        return ""
    moved = f".{'subtract' if days > 0 else 'add'}(days={abs(days)})" if days else ""
    clock = f"hour={time // HOUR}, minute={time % HOUR // MINUTE}" + ", second=0" * bool(miss.date % MINUTE)
    return f"lambda date: date.in_timezone({json.dumps(zone.name)}){moved}.replace({clock})"
