"""What to tell the owner of a sensor that misses, or waits too long, and how to mend it."""

from collections.abc import Iterator
from typing import NamedTuple

from dagwhen.engine.notes.codes import Code, Note
from dagwhen.engine.project.links.matching import Asking, Match, Miss
from dagwhen.engine.project.links.pairs import Pair
from dagwhen.engine.settings.dag_facts import Sensor
from dagwhen.engine.text import counted, listed
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import DAY, HOUR, SECOND, Instant
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.wording import length_words, moment_words
from dagwhen.engine.times.zones import Zone

LONG_WAIT = 24 * HOUR
_DATES_TRIED = 7  # On each side of the one asked for.
_A_SLIP = 3 * HOUR


class Mend(NamedTuple):
    """Asking for dates that are `shift` earlier makes every run find them."""

    shift: int
    match: Match

    @property
    def wait(self) -> int:
        return self.match.longest_wait.length if self.match.longest_wait else 0


def patience(sensor: Sensor) -> int:
    """The longest wait that is no finding."""
    return min(sensor.timeout, LONG_WAIT)


def timedelta_code(delta: int) -> str:
    sign = "-" * (delta < 0)
    parts = [f"{word}s={sign}{amount}" for amount, _, word in Period(abs(delta)).parts()]
    parts += [f"microseconds={sign}{abs(delta) % SECOND}"] if delta % SECOND else []
    return f"timedelta({', '.join(parts) or 0})"


class Advice:
    def __init__(self, pair: Pair, match: Match) -> None:
        self._pair, self._match, self._sensor = pair, match, pair.sensor
        self._name = pair.upstream_source.name
        self._zone = pair.waiting.zone
        # Dates of both DAGs are told in one zone, so that they can be compared by eye.
        self._dates_zone = pair.upstream.zone

    def notes(self) -> Iterator[Note]:
        if miss := self._match.first_miss:
            yield self._misses(miss)
        if self._match.waiting_over(patience(self._sensor)):
            yield self._waits()

    def _note(self, code: Code, message: str, fix: str, date: Instant, count: int) -> Note:
        run = self._pair.waiting.holding(date)
        start, end = run.window if run else (date, date)
        assumed = "".join(f" Assumed: {each}" for each in self._sensor.assumptions)
        return Note(code, message + assumed, fix, start, end, count=count, causes=frozenset({self._name}))

    def _misses(self, miss: Miss) -> Note:
        match, created = self._match, moment_words(miss.run_after, self._zone)
        share = "every run" if match.misses == match.runs else f"{match.misses:,} of {counted(match.runs, 'run')}"
        message = (
            f"{self._sensor.task} waits in vain for {self._name} in {share}. The run created {created} "
            f"asks for the logical date {self._date(miss.asked)}, and {self._what_there_is(miss.asked)}."
        )
        return self._note(Code.SENSOR_MISSES, message, self._fix_for(miss), miss.date, match.misses)

    def _what_there_is(self, asked: Instant) -> str:
        if self._pair.upstream.holding(asked):
            return f"that run of {self._name} has no tasks"
        nearest = [self._date(run.start) for run in self._pair.upstream.around(asked)]
        if not nearest:
            return f"{self._name} has no runs"
        return f"the nearest that {self._name} has {'are' if len(nearest) > 1 else 'is'} {listed(nearest)}"

    def _waits(self) -> Note:
        match, sensor, wait = self._match, self._sensor, self._match.longest_wait
        assert wait
        times_out = wait.length > sensor.timeout
        message = (
            f"{sensor.task} waits up to {length_words(wait.length)} for {self._name}"
            + (f", and times out after {length_words(sensor.timeout)}" if times_out else "")
            + f". The run created {moment_words(wait.run_after, self._zone)} asks for one that is created "
            f"{moment_words(wait.run_after + wait.length, self._zone)}."
        )
        fixes = []
        # Shifts from here on ask for runs that exist by the time that the waiting one is created.
        ask = next(ask for ask in match.asks if wait.date in ask.pace.dates)
        asked = wait.date - min(ask.deltas)
        earlier = self._pair.upstream.around(asked - wait.length + 1, _DATES_TRIED)
        shifts = [asked - run.start for run in reversed(earlier) if run.start <= asked - wait.length]
        if mend := next((each for each in self._mends(shifts, match) if each.wait <= patience(sensor)), None):
            fixes.append(f"{self._code(mend)} asks for the latest run that exists by then.")
        if times_out:
            seconds = -(-wait.length // SECOND)
            fixes.append(f"If the wait is meant, raise timeout above {seconds} by the time that {self._name} takes.")
        else:
            fixes.append(f"If it needs that very run, schedule this DAG after {self._name}.")
        return self._note(Code.SENSOR_WAITS, message, " ".join(fixes), wait.date, match.waiting_over(patience(sensor)))

    def _fix_for(self, miss: Miss) -> str:
        beyond, within = self._beyond_its_life()
        if beyond and within.first_miss is None:
            return beyond
        miss = within.first_miss or miss
        shifts = self._likely_shifts(miss)
        mends = self._mends(shifts, within)
        if (best := next(mends, None)) is None:
            return f"No execution_delta fits every run: {self._why_none_fits(miss, within, shifts)} {beyond}".strip()
        fix = f"{self._code(best)} fits every {'other ' * bool(beyond)}run"
        if best.wait:
            fix += f", with a wait of up to {length_words(best.wait)}"
            if prompt := min((each for each in mends if not each.wait), key=lambda each: each.shift, default=None):
                fix += f". {self._code(prompt)} takes an earlier run, with no wait"
        return f"{beyond} {fix}.".strip()

    def _likely_shifts(self, miss: Miss) -> list[int]:
        """The likeliest meaning first: the wrong sign, a slip of an hour or so, the same day's run, the nearest."""
        delta, day = miss.date - miss.asked, miss.asked // DAY
        shifts = {miss.asked - run.start for run in self._pair.upstream.around(miss.asked, _DATES_TRIED)}
        ranked = sorted(shifts, key=lambda by: (abs(by) > _A_SLIP, (miss.asked - by) // DAY != day, abs(by), -by))
        flipped = delta and self._pair.upstream.holding(miss.date + delta) and not self._sensor.by_function
        return list(dict.fromkeys([-2 * delta, *ranked])) if flipped else ranked

    def _mends(self, shifts: list[int], match: Match) -> Iterator[Mend]:
        for shift in shifts:
            if (moved := match.shifted(shift)).fits():
                yield Mend(shift, moved)

    def _code(self, mend: Mend) -> str:
        deltas = {ask.deltas for ask in mend.match.asks}
        if len(deltas) == 1 and len(only := deltas.pop()) == 1:
            instead = ", in place of execution_date_fn," * self._sensor.by_function
            return f"execution_delta={timedelta_code(only[0])}{instead}"
        sign = "Subtracting {} from" if mend.shift > 0 else "Adding {} to"
        return f"{sign.format(timedelta_code(abs(mend.shift)))} each date that execution_date_fn returns"

    def _beyond_its_life(self) -> tuple[str, Match]:
        """What to say of the runs that ask for dates before or after all of the upstream's, and the other runs."""
        match, history, (start, end) = self._match, self._pair.upstream, self._pair.task_dates
        first = history.timeline.run(1 if start is None else history.position(start))
        if first is None:
            return f"{self._name} never runs, so mend its schedule first.", match.with_asks([])
        latest = max(ask.pace.last - min(ask.deltas, default=0) for ask in match.asks)
        last = self._last_run(latest, end)
        begins = max(history.timeline.restriction.earliest or 0, start or 0)
        early = any(ask.pace.first - delta < begins for ask in match.asks for delta in ask.deltas)
        sentences = []
        if early:
            sentences.append(
                f"{self._name} has nothing before {self._date(first.start)}: "
                "move its start date back, or give the sensor a later start_date."
            )
        if last:
            sentences.append(
                f"{self._name} has nothing after {self._date(last.start)}: keep it running, or remove the sensor."
            )
        asks = []
        for pace, deltas in match.asks:
            low = begins + max(deltas, default=0) if early else None
            asks.append(Asking(pace.between(low, last.start + min(deltas, default=0) if last else None), deltas))
        return " ".join(sentences), match.with_asks([ask for ask in asks if ask.pace.size])

    def _last_run(self, asked: Instant, end: Instant | None) -> Run | None:
        """The upstream's last run with tasks, if that is before the date."""
        history = self._pair.upstream
        if end is not None and end < asked:
            return history.timeline.run(history.position(end + 1) - 1)
        position = history.position(asked)
        return None if history.timeline.run(position) else history.timeline.run(position - 1)

    def _why_none_fits(self, miss: Miss, match: Match, shifts: list[int]) -> str:
        upstream = self._pair.upstream
        low, high = match.asks[0].pace.first, match.asks[-1].pace.last
        if self._is_summer_time(match, shifts):
            return self._summer_time(low, high)
        delta = miss.date - miss.asked
        theirs = upstream.position(high - delta + 1) - upstream.position(low - delta)
        if theirs + 1 < match.runs:
            return (
                f"{self._name} has {counted(theirs, 'run')} to this DAG's {match.runs:,}. "
                f"Have execution_date_fn return the latest date that {self._name} has, or run both on the same days."
            )
        return (
            f"this DAG's dates and those of {self._name} are not always the same distance apart. "
            f"Have execution_date_fn return a date that {self._name} has, or give both the same schedule."
        )

    def _is_summer_time(self, match: Match, shifts: list[int]) -> bool:
        """Whether some delta finds runs, and first fails by just as much as a clock is changed."""
        low, high = match.asks[0].pace.first, match.asks[-1].pace.last
        zones = (self._zone, self._dates_zone)
        changes = {abs(change.shift) for zone in zones for change in zone.changes(low - 7 * DAY, high + 7 * DAY)}
        for shift in [0, *shifts[:2]] if changes else []:
            moved = match.shifted(shift)
            if moved.misses < moved.runs and (first := moved.first_miss):
                off = {abs(run.start - first.asked) for run in self._pair.upstream.around(first.asked)}
                if off & changes:
                    return True
        return False

    def _summer_time(self, low: Instant, high: Instant) -> str:
        def changes(zone: Zone) -> bool:
            return bool(zone.changes(low - 7 * DAY, high + 7 * DAY))

        ours, theirs = self._zone, self._dates_zone
        if ours.name == theirs.name:
            return (
                f"a delta is elapsed time, and the clocks of {ours.name} change between the two dates. "
                "Have execution_date_fn work in local time, or schedule both DAGs in UTC."
            )
        if changes(ours) and changes(theirs):
            why = f"{ours.name} and {theirs.name} do not change their clocks together"
        else:
            moving, still = (ours, theirs) if changes(ours) else (theirs, ours)
            why = f"{moving.name} has summer time, and {still.name} has none"
        return f"{why}. Schedule both DAGs in one zone, or have execution_date_fn set the time in {theirs.name}."

    def _date(self, date: Instant) -> str:
        return moment_words(date, self._dates_zone)
