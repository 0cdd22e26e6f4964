"""The fix to offer for a sensor that misses, or waits too long. Each suggestion is tried against every run first."""

from dagwhen.engine.links.graph import DagLink
from dagwhen.engine.links.matching import LONG_WAIT, SensorMatch, SensorMiss, SensorPair, SensorRunGroup, SensorWait
from dagwhen.engine.links.suggest_delta import (
    SMALL_SHIFT,
    DeltaSuggestion,
    days_older,
    fitting_shifts,
    likely_shifts,
    period_text,
    shift_without_wait,
    timedelta_code,
    wall_clock_function,
)
from dagwhen.engine.rules.dag_files import is_yaml
from dagwhen.engine.text import counted
from dagwhen.engine.times.formatting import format_datetime, format_duration
from dagwhen.engine.times.instants import MINUTE, SECOND, WEEK, Instant, clamp_instant
from dagwhen.engine.times.zones import Zone

_NONE_FITS = "No execution_delta fits every run:"


class SensorFixes:
    def __init__(self, link: DagLink, pair: SensorPair, match: SensorMatch) -> None:
        self._pair, self._match, self._sensor, self._upstream = pair, match, pair.sensor, pair.upstream
        self._limit = link.time_limit
        self._name = pair.upstream_spec.name
        self._zone = pair.waiting.zone
        self._in_gusty = link.owner.file is not None and link.owner.file.name == "METADATA.yml"
        self._in_yaml = self._in_gusty or is_yaml(pair.sensor.location.file)

    def _date(self, date: Instant) -> str:
        return format_datetime(date, self._upstream.zone)

    def for_long_wait(self, wait: SensorWait) -> str:
        match = self._match
        if self._limit.length < wait.length <= LONG_WAIT:
            fix = f"If the wait is meant, {self._raise_the_limit(wait.length)}."
        else:
            fix = f"If it needs that very run, schedule this DAG after {self._name}."
        asked = wait.date - min(
            next(run_group for run_group in match.run_groups if wait.date in run_group.progression.dates).deltas
        )
        if no_wait := shift_without_wait(match, asked, wait.length):
            fix += f" If older data will do, {self._code(no_wait)} asks for the latest run that exists by then."
        return fix

    def _raise_the_limit(self, wait: int) -> str:
        in_seconds = self._limit.name not in ("execution_timeout", "dagrun_timeout")
        name, length = (
            ("timeout", f"{-(-wait // SECOND)} seconds") if in_seconds else (self._limit.name, format_duration(wait))
        )
        return f"set {name} to {length} plus the time that {self._name} takes"

    def _code(self, suggestion: DeltaSuggestion) -> str:
        if (delta := suggestion.delta) is not None:
            instead = ", instead of execution_date_fn," * self._sensor.by_function
            if not self._in_yaml:
                return f"execution_delta={timedelta_code(delta)}{instead}"
            if self._in_gusty:
                return f"execution_delta: !timedelta 'minutes: {delta / MINUTE:g}'{instead}"
            if period := period_text(delta):
                return f"execution_delta: {period}{instead}"
            return f"An execution_date_fn that returns its date + {timedelta_code(-delta)}"
        moving = "Subtracting {} from" if suggestion.shift > 0 else "Adding {} to"
        return f"{moving.format(timedelta_code(abs(suggestion.shift)))} each date that execution_date_fn returns"

    def for_misses(self) -> str:
        beyond, match = self._outside_upstream_dates()
        if (miss := match.first_miss) is None:
            return beyond
        shifts = likely_shifts(self._pair, miss)
        best = next(fitting_shifts(match, shifts), None)
        if best and (best.shift == shifts[0] or abs(best.shift) <= SMALL_SHIFT):
            fix = self._fitting(best, miss)
        elif self._is_summer_time(match, shifts):
            fix = self._for_summer_time(match, miss, shifts, best)
        else:
            fix = self._fitting(best, miss) if best else f"{_NONE_FITS} {self._why_none_fits(match)}"
        return f"{beyond} As for the other runs: {fix}" if beyond else fix

    def _fitting(self, suggestion: DeltaSuggestion, miss: SensorMiss) -> str:
        fix = f"{self._code(suggestion)} fits every run"
        if (older := days_older(self._pair, miss, suggestion.shift)) > 0:
            fix += f", but awaits data that is {counted(older, 'day')} older"
        if not suggestion.wait:
            return f"{fix}."
        fix += f", with a wait of up to {format_duration(suggestion.wait)}."
        if self._limit.length < suggestion.wait:
            fix += f" For that, also {self._raise_the_limit(suggestion.wait)}."
        if no_wait := shift_without_wait(suggestion.match, miss.asked - suggestion.shift, suggestion.wait):
            no_wait = no_wait._replace(shift=suggestion.shift + no_wait.shift)
            fix += f" {self._code(no_wait)} has no wait, but awaits an earlier run, and so older data."
        return fix

    def _for_summer_time(
        self, match: SensorMatch, miss: SensorMiss, shifts: list[int], other_day: DeltaSuggestion | None
    ) -> str:
        """`other_day` is a delta that fits only because it asks for another day's run."""
        opening = "No execution_delta always finds the same run:" if other_day else _NONE_FITS
        fix = f"{opening} {self._summer_time(match)}."
        if function := next(filter(None, (wall_clock_function(match, miss, shift) for shift in shifts[:2])), ""):
            named = "an execution_date_fn that names the function " if self._in_yaml else "execution_date_fn="
            fix += f" Use {named}{function} instead."
        else:
            together = "UTC" if self._zone.name == self._upstream.zone.name else "one zone"
            fix += f" Schedule both DAGs in {together}, or have execution_date_fn work in local time."
        return f"{fix} If another run will do, {self._fitting(other_day, miss)}" if other_day else fix

    def _outside_upstream_dates(self) -> tuple[str, SensorMatch]:
        """Advice for the runs that ask for dates outside the upstream's, and the match of the other runs."""
        match, upstream, (start, end) = self._match, self._upstream, self._pair.task_dates
        low, high = match.asked_between
        if not upstream.around(low):
            return f"{self._name} never runs, so fix its schedule first.", match.with_run_groups([])
        begins, sentences = max(upstream.restriction.earliest or 0, start or 0), []
        if low < begins and (first := upstream.first_from(start or 0)):
            begins = min(begins, first.start)  # A window may reach back beyond the start date.
            advice = "move its start date back, or give the sensor a later start_date"
            sentences += [f"{self._name} has nothing before {self._date(first.start)}: {advice}."] * (low < begins)
        if end is not None and end < high:
            last = upstream.last_before(end + 1)
        else:
            last = None if upstream.first_from(high) else upstream.last_before(high)
        if last:
            advice = "keep it running, have execution_date_fn return that date, or remove the sensor"
            sentences.append(f"{self._name} has nothing after {self._date(last.start)}: {advice}.")
        run_groups = (
            SensorRunGroup(
                progression.between(begins + max(deltas), last.start + min(deltas) if last else None), deltas
            )
            for progression, deltas in match.run_groups
            if deltas
        )
        return " ".join(sentences), match.with_run_groups(
            [run_group for run_group in run_groups if run_group.progression.size]
        ) if sentences else match

    def _why_none_fits(self, match: SensorMatch) -> str:
        low, high = match.asked_between
        theirs = sum(
            progression.between(low, high).size for progression in self._upstream.covering(low, high).progressions
        )
        if theirs + 1 < match.runs:
            return (
                f"{self._name} has {counted(theirs, 'run')} to this DAG's {match.runs:,}. "
                f"Have execution_date_fn return the latest date that {self._name} has, or run both as often."
            )
        return (
            f"this DAG's dates and those of {self._name} are not always the same distance apart. "
            f"Have execution_date_fn return a date that {self._name} has, or give both the same schedule."
        )

    def _is_summer_time(self, match: SensorMatch, shifts: list[int]) -> bool:
        """Whether some delta matches part of the runs, and its first miss is off by the size of a clock change."""
        zones = (self._zone, self._upstream.zone)
        changes = {each for zone in zones for each in _clock_shifts(zone, *match.asked_between)}
        for moved in map(match.shifted, [0, *shifts[:2]] if changes else []):
            miss = moved.first_miss if moved.misses < moved.runs else None
            if miss and changes & {abs(run.start - miss.asked) for run in self._upstream.around(miss.asked)}:
                return True
        return False

    def _summer_time(self, match: SensorMatch) -> str:
        low, high = match.asked_between
        ours, theirs = self._zone, self._upstream.zone
        if ours.name == theirs.name:
            return f"a delta is elapsed time, and the clocks of {ours.name} change between the two dates"
        moving, still = sorted((ours, theirs), key=lambda zone: not _clock_shifts(zone, low, high))
        if _clock_shifts(still, low, high):
            return f"{ours.name} and {theirs.name} do not change their clocks together"
        return f"{moving.name} has summer time, and {still.name} has none"


def _clock_shifts(zone: Zone, low: Instant, high: Instant) -> set[int]:
    return {abs(change.shift) for change in zone.changes(clamp_instant(low - WEEK), clamp_instant(high + WEEK))}
