"""Rules about ExternalTaskSensors that wait for a run that never comes, or wait too long."""

from collections.abc import Iterator
from contextlib import suppress

from dagwhen.engine.errors import InputError
from dagwhen.engine.links.graph import DagLink, LinkKind, LinkStatus
from dagwhen.engine.links.matching import (
    LONG_WAIT,
    SensorMatch,
    SensorMiss,
    SensorPair,
    SensorRuns,
    SensorWait,
    longest_acceptable_wait,
)
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.links.suggest_delta import (
    SMALL_SHIFT,
    DeltaSuggestion,
    fitting_shifts,
    likely_shifts,
    period_text,
    timedelta_code,
    wall_clock_function,
    without_a_wait,
)
from dagwhen.engine.project.pairing import has_unknown_id
from dagwhen.engine.rules.dag_files import is_yaml
from dagwhen.engine.rules.rule import LinkRule, Note, Rule, Severity
from dagwhen.engine.text import counted, listed
from dagwhen.engine.times.formatting import format_datetime, format_duration
from dagwhen.engine.times.instants import SECOND, WEEK, Instant, clamp_instant
from dagwhen.engine.times.zones import Zone

_NONE_FITS = "No execution_delta fits every run:"


class SensorMisses(LinkRule):
    code = "sensor-misses"
    severity = Severity.ERROR
    summary = "A sensor waits for a run that never comes"
    worse_when_more_frequent = True

    @classmethod
    def check_link(cls, links: ProjectLinks, link: DagLink) -> Iterator[Note]:
        if miss := links.outcome(link).first_miss:
            yield _Advice(links.pair(link), links.match(link)).misses(miss)

    @classmethod
    def check_lost_upstream(
        cls, before: ProjectLinks, after: ProjectLinks, link: DagLink
    ) -> Iterator[tuple[Note, Zone]]:
        """For a sensor that worked, and whose upstream a change removes or leaves with no schedule."""
        if not (link.sensor and (name := link.upstream)) or not (loss := cls._loss(after, name)):
            return
        same = (before.outcome(each) for each in before.out_of(name) if (each.dag, each.task) == (link.dag, link.task))
        worked = next((each for each in same if each.status is LinkStatus.OK), None)
        with suppress(InputError):
            if worked and worked.runs and (waiting := after.project.prediction(link.owner)).settings.kind.is_time_based:
                fix = f"Take the sensor out, or keep {name} running."
                yield Note(cls, f"It waits for {name}, which {loss}.", fix, count=worked.runs), waiting.zone

    @staticmethod
    def _loss(links: ProjectLinks, name: str) -> str:
        if not (specs := links.project.named(name)):
            # It may still be there, in a file that cannot be read or under an id that cannot be worked out.
            return "" if any(map(has_unknown_id, links.project.specs)) else "this change removes"
        triggered = any(link.kind is LinkKind.TRIGGER for link in links.into(name))
        by_hand = all(not spec.problems and spec.kind_or_default.is_manual_only for spec in specs)
        return "this change leaves with no schedule" if by_hand and not triggered else ""


class SensorWaits(LinkRule):
    code = "sensor-waits"
    severity = Severity.WARNING
    summary = "A sensor waits too long"

    @classmethod
    def check_link(cls, links: ProjectLinks, link: DagLink) -> Iterator[Note]:
        if links.outcome(link).waits_too_long and (wait := (match := links.match(link)).longest_wait):
            yield _Advice(links.pair(link), match).waits(wait)


class _Advice:
    """The message and the fix for one sensor."""

    def __init__(self, pair: SensorPair, match: SensorMatch) -> None:
        self._pair, self._match, self._sensor, self._upstream = pair, match, pair.sensor, pair.upstream
        self._name = pair.upstream_spec.name
        self._zone = pair.waiting.zone
        self._in_yaml = is_yaml(pair.sensor.location.file)

    def _note(self, rule: type[Rule], message: str, fix: str, date: Instant, count: int) -> Note:
        run = self._pair.waiting.holding(date)
        start, end = run.window if run else (date, date)
        assumed = "".join(f" Assumed: {each}" for each in self._sensor.assumptions)
        return Note(rule, message + assumed, fix, start, end, count=count, causes=frozenset({self._name}))

    def _date(self, date: Instant) -> str:
        """In the upstream's zone, where it can be held against that DAG's schedule by eye."""
        return format_datetime(date, self._upstream.zone)

    def misses(self, miss: SensorMiss) -> Note:
        match, created = self._match, format_datetime(miss.run_after, self._zone)
        share = "every run" if match.misses == match.runs else f"{match.misses:,} of {counted(match.runs, 'run')}"
        message = (
            f"{self._sensor.task} waits in vain for {self._name} in {share}. The run created {created} "
            f"asks for the logical date {self._date(miss.asked)}, and {self._what_there_is(miss.asked)}."
        )
        return self._note(SensorMisses, message, self._fix(), miss.date, match.misses)

    def _what_there_is(self, asked: Instant) -> str:
        if self._upstream.holding(asked):
            return f"that run of {self._name} has no tasks"
        nearest = [self._date(run.start) for run in self._upstream.around(asked)]
        if not nearest:
            return f"{self._name} has no runs"
        return f"the nearest that {self._name} has {'are' if len(nearest) > 1 else 'is'} {listed(nearest)}"

    def waits(self, wait: SensorWait) -> Note:
        match, sensor = self._match, self._sensor
        times_out = wait.length > sensor.timeout
        message = (
            f"{sensor.task} waits up to {format_duration(wait.length)} for {self._name}"
            + (f", and times out after {format_duration(sensor.timeout)}" if times_out else "")
            + f". The run created {format_datetime(wait.run_after, self._zone)} asks for one that is created "
            f"{format_datetime(wait.run_after + wait.length, self._zone)}."
        )
        asked = wait.date - min(next(ask for ask in match.asks if wait.date in ask.progression.dates).deltas)
        prompt = without_a_wait(match, asked, wait.length)
        fix = f"{self._code(prompt)} asks for the latest run that exists by then. " if prompt else ""
        if times_out and wait.length <= LONG_WAIT:
            seconds = -(-wait.length // SECOND)
            fix += f"If the wait is meant, set timeout to {seconds} seconds plus the time that {self._name} takes."
        else:
            fix += f"If it needs that very run, schedule this DAG after {self._name}."
        return self._note(SensorWaits, message, fix, wait.date, match.waiting_over(longest_acceptable_wait(sensor)))

    def _code(self, mend: DeltaSuggestion) -> str:
        if (delta := mend.delta) is not None:
            instead = ", in place of execution_date_fn," * self._sensor.by_function
            if not self._in_yaml:
                return f"execution_delta={timedelta_code(delta)}{instead}"
            if period := period_text(delta):
                return f"execution_delta: {period}{instead}"
            return f"An execution_date_fn that returns its date + {timedelta_code(-delta)}"
        moving = "Subtracting {} from" if mend.shift > 0 else "Adding {} to"
        return f"{moving.format(timedelta_code(abs(mend.shift)))} each date that execution_date_fn returns"

    def _fix(self) -> str:
        beyond, match = self._outside_upstream_dates()
        if (miss := match.first_miss) is None:
            return beyond
        shifts = likely_shifts(match, miss)
        best = next(fitting_shifts(match, shifts), None)
        if best and abs(best.shift) <= SMALL_SHIFT:
            fix = self._fitting(best, miss)
        elif self._is_summer_time(match, shifts):
            fix = self._for_summer_time(match, miss, shifts, best)
        else:
            fix = self._fitting(best, miss) if best else f"{_NONE_FITS} {self._why_none_fits(match)}"
        return f"{beyond} As for the other runs: {fix}" if beyond else fix

    def _fitting(self, mend: DeltaSuggestion, miss: SensorMiss) -> str:
        if not mend.wait:
            return f"{self._code(mend)} fits every run."
        fix = f"{self._code(mend)} fits every run, with a wait of up to {format_duration(mend.wait)}."
        if prompt := without_a_wait(mend.match, miss.asked - mend.shift, mend.wait):
            prompt = prompt._replace(shift=mend.shift + prompt.shift)
            fix += f" {self._code(prompt)} takes an earlier run, with no wait."
        return fix

    def _for_summer_time(
        self, match: SensorMatch, miss: SensorMiss, shifts: list[int], far: DeltaSuggestion | None
    ) -> str:
        """`far` fits only by asking for another day's run."""
        fix = f"{'No execution_delta always finds the same run:' if far else _NONE_FITS} {self._summer_time(match)}."
        if function := next(filter(None, (wall_clock_function(match, miss, shift) for shift in shifts[:2])), ""):
            named = "an execution_date_fn that names the function " if self._in_yaml else "execution_date_fn="
            fix += f" Use {named}{function} instead."
        else:
            together = "UTC" if self._zone.name == self._upstream.zone.name else "one zone"
            fix += f" Schedule both DAGs in {together}, or have execution_date_fn work in local time."
        return f"{fix} If another run will do, {self._fitting(far, miss)}" if far else fix

    def _outside_upstream_dates(self) -> tuple[str, SensorMatch]:
        """What to say of the runs that ask for dates before or after all of the upstream's, and the other runs."""
        match, history, (start, end) = self._match, self._upstream, self._pair.task_dates
        low, high = match.asked_between
        if not history.around(low):
            return f"{self._name} never runs, so fix its schedule first.", match.with_asks([])
        begins, sentences = max(history.restriction.earliest or 0, start or 0), []
        if low < begins and (first := history.first_from(start or 0)):
            begins = min(begins, first.start)  # A window may reach back beyond the start date.
            advice = "move its start date back, or give the sensor a later start_date"
            sentences += [f"{self._name} has nothing before {self._date(first.start)}: {advice}."] * (low < begins)
        if end is not None and end < high:
            last = history.last_before(end + 1)
        else:
            last = None if history.first_from(high) else history.last_before(high)
        if last:
            advice = "keep it running, have execution_date_fn return that date, or remove the sensor"
            sentences.append(f"{self._name} has nothing after {self._date(last.start)}: {advice}.")
        asks = (
            SensorRuns(progression.between(begins + max(deltas), last.start + min(deltas) if last else None), deltas)
            for progression, deltas in match.asks
            if deltas
        )
        return " ".join(sentences), match.with_asks(
            [ask for ask in asks if ask.progression.size]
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
        """Whether some delta finds runs, and first fails by just as much as a clock is changed."""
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
