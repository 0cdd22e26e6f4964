"""What to tell the owner of a sensor that misses, or waits too long."""

from collections.abc import Iterator

from dagwhen.engine.notes.codes import Code, Note
from dagwhen.engine.notes.dag_notes import is_yaml
from dagwhen.engine.project.links.matching import Asking, Match, Miss, Wait
from dagwhen.engine.project.links.mending import (
    A_SLIP,
    Mend,
    by_the_clock,
    likely_shifts,
    mends,
    period_text,
    timedelta_code,
    without_a_wait,
)
from dagwhen.engine.project.links.pairs import Pair
from dagwhen.engine.settings.dag_facts import Sensor
from dagwhen.engine.text import counted, listed
from dagwhen.engine.times.instants import HOUR, SECOND, WEEK, Instant, within_limits
from dagwhen.engine.times.wording import length_words, moment_words
from dagwhen.engine.times.zones import Zone

LONG_WAIT = 24 * HOUR
_NONE_FITS = "No execution_delta fits every run:"


def patience(sensor: Sensor) -> int:
    """The longest wait that is no finding."""
    return min(sensor.timeout, LONG_WAIT)


class Advice:
    def __init__(self, pair: Pair, match: Match) -> None:
        self._pair, self._match, self._sensor, self._upstream = pair, match, pair.sensor, pair.upstream
        self._name = pair.upstream_source.name
        self._zone = pair.waiting.zone
        self._in_yaml = is_yaml(pair.sensor.site.file)

    def notes(self) -> Iterator[Note]:
        if miss := self._match.first_miss:
            yield self._misses(miss)
        if (wait := self._match.longest_wait) and wait.length > patience(self._sensor):
            yield self._waits(wait)

    def _note(self, code: Code, message: str, fix: str, date: Instant, count: int) -> Note:
        run = self._pair.waiting.holding(date)
        start, end = run.window if run else (date, date)
        assumed = "".join(f" Assumed: {each}" for each in self._sensor.assumptions)
        return Note(code, message + assumed, fix, start, end, count=count, causes=frozenset({self._name}))

    def _date(self, date: Instant) -> str:
        """In the upstream's zone, where it can be held against that DAG's schedule by eye."""
        return moment_words(date, self._upstream.zone)

    def _misses(self, miss: Miss) -> Note:
        match, created = self._match, moment_words(miss.run_after, self._zone)
        share = "every run" if match.misses == match.runs else f"{match.misses:,} of {counted(match.runs, 'run')}"
        message = (
            f"{self._sensor.task} waits in vain for {self._name} in {share}. The run created {created} "
            f"asks for the logical date {self._date(miss.asked)}, and {self._what_there_is(miss.asked)}."
        )
        return self._note(Code.SENSOR_MISSES, message, self._fix(), miss.date, match.misses)

    def _what_there_is(self, asked: Instant) -> str:
        if self._upstream.holding(asked):
            return f"that run of {self._name} has no tasks"
        nearest = [self._date(run.start) for run in self._upstream.around(asked)]
        if not nearest:
            return f"{self._name} has no runs"
        return f"the nearest that {self._name} has {'are' if len(nearest) > 1 else 'is'} {listed(nearest)}"

    def _waits(self, wait: Wait) -> Note:
        match, sensor = self._match, self._sensor
        times_out = wait.length > sensor.timeout
        message = (
            f"{sensor.task} waits up to {length_words(wait.length)} for {self._name}"
            + (f", and times out after {length_words(sensor.timeout)}" if times_out else "")
            + f". The run created {moment_words(wait.run_after, self._zone)} asks for one that is created "
            f"{moment_words(wait.run_after + wait.length, self._zone)}."
        )
        asked = wait.date - min(next(ask for ask in match.asks if wait.date in ask.pace.dates).deltas)
        prompt = without_a_wait(match, asked, wait.length)
        fix = f"{self._code(prompt)} asks for the latest run that exists by then. " if prompt else ""
        if times_out and wait.length <= LONG_WAIT:
            seconds = -(-wait.length // SECOND)
            fix += f"If the wait is meant, set timeout to {seconds} seconds plus the time that {self._name} takes."
        else:
            fix += f"If it needs that very run, schedule this DAG after {self._name}."
        return self._note(Code.SENSOR_WAITS, message, fix, wait.date, match.waiting_over(patience(sensor)))

    def _code(self, mend: Mend) -> str:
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
        beyond, match = self._beyond_its_life()
        if (miss := match.first_miss) is None:
            return beyond
        shifts = likely_shifts(match, miss)
        best = next(mends(match, shifts), None)
        if best and abs(best.shift) <= A_SLIP:
            fix = self._fitting(best, miss)
        elif self._is_summer_time(match, shifts):
            fix = self._for_summer_time(match, miss, shifts, best)
        else:
            fix = self._fitting(best, miss) if best else f"{_NONE_FITS} {self._why_none_fits(match)}"
        return f"{beyond} As for the other runs: {fix}" if beyond else fix

    def _fitting(self, mend: Mend, miss: Miss) -> str:
        if not mend.wait:
            return f"{self._code(mend)} fits every run."
        fix = f"{self._code(mend)} fits every run, with a wait of up to {length_words(mend.wait)}."
        if prompt := without_a_wait(mend.match, miss.asked - mend.shift, mend.wait):
            prompt = prompt._replace(shift=mend.shift + prompt.shift)
            fix += f" {self._code(prompt)} takes an earlier run, with no wait."
        return fix

    def _for_summer_time(self, match: Match, miss: Miss, shifts: list[int], far: Mend | None) -> str:
        """`far` fits only by asking for another day's run."""
        fix = f"{'No execution_delta always finds the same run:' if far else _NONE_FITS} {self._summer_time(match)}."
        if function := next(filter(None, (by_the_clock(match, miss, shift) for shift in shifts[:2])), ""):
            named = "an execution_date_fn that names the function " if self._in_yaml else "execution_date_fn="
            fix += f" In its place, {named}{function} does."
        else:
            together = "UTC" if self._zone.name == self._upstream.zone.name else "one zone"
            fix += f" Schedule both DAGs in {together}, or have execution_date_fn work in local time."
        return f"{fix} If another run will do, {self._fitting(far, miss)}" if far else fix

    def _beyond_its_life(self) -> tuple[str, Match]:
        """What to say of the runs that ask for dates before or after all of the upstream's, and the other runs."""
        match, history, (start, end) = self._match, self._upstream, self._pair.task_dates
        low, high = match.asked_between
        if not history.around(low):
            return f"{self._name} never runs, so mend its schedule first.", match.with_asks([])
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
            Asking(pace.between(begins + max(deltas), last.start + min(deltas) if last else None), deltas)
            for pace, deltas in match.asks
            if deltas
        )
        return " ".join(sentences), match.with_asks([ask for ask in asks if ask.pace.size]) if sentences else match

    def _why_none_fits(self, match: Match) -> str:
        low, high = match.asked_between
        theirs = sum(pace.between(low, high).size for pace in self._upstream.covering(low, high).paces)
        if theirs + 1 < match.runs:
            return (
                f"{self._name} has {counted(theirs, 'run')} to this DAG's {match.runs:,}. "
                f"Have execution_date_fn return the latest date that {self._name} has, or run both as often."
            )
        return (
            f"this DAG's dates and those of {self._name} are not always the same distance apart. "
            f"Have execution_date_fn return a date that {self._name} has, or give both the same schedule."
        )

    def _is_summer_time(self, match: Match, shifts: list[int]) -> bool:
        """Whether some delta finds runs, and first fails by just as much as a clock is changed."""
        zones = (self._zone, self._upstream.zone)
        changes = {each for zone in zones for each in _clock_shifts(zone, *match.asked_between)}
        for moved in map(match.shifted, [0, *shifts[:2]] if changes else []):
            miss = moved.first_miss if moved.misses < moved.runs else None
            if miss and changes & {abs(run.start - miss.asked) for run in self._upstream.around(miss.asked)}:
                return True
        return False

    def _summer_time(self, match: Match) -> str:
        low, high = match.asked_between
        ours, theirs = self._zone, self._upstream.zone
        if ours.name == theirs.name:
            return f"a delta is elapsed time, and the clocks of {ours.name} change between the two dates"
        moving, still = sorted((ours, theirs), key=lambda zone: not _clock_shifts(zone, low, high))
        if _clock_shifts(still, low, high):
            return f"{ours.name} and {theirs.name} do not change their clocks together"
        return f"{moving.name} has summer time, and {still.name} has none"


def _clock_shifts(zone: Zone, low: Instant, high: Instant) -> set[int]:
    return {abs(change.shift) for change in zone.changes(within_limits(low - WEEK), within_limits(high + WEEK))}
