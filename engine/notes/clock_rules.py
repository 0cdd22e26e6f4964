"""Notes that come from the schedule's time zone."""

from dagwhen.engine.cron.wall_ticks import wall_ticks
from dagwhen.engine.lazy import lazy
from dagwhen.engine.notes.codes import Code, Note
from dagwhen.engine.notes.rule import Case, Rule
from dagwhen.engine.settings.kinds.period import PeriodKind
from dagwhen.engine.settings.settings import Settings
from dagwhen.engine.timeline.timeline import Timeline
from dagwhen.engine.times.instants import DAY, HOUR, Instant, Wall
from dagwhen.engine.times.wording import clock_words, day_words, iso_day, length_words
from dagwhen.engine.times.zones import UTC, ClockChange

_LARGEST_SHIFT = DAY
_FEW = 100


class DsNotLocalDate(Rule):
    code = Code.DS_NOT_LOCAL_DATE
    for_manual_runs = True

    @property
    def relevant(self) -> bool:
        return self.zone is not UTC

    @property
    def _zone_argument(self) -> str:
        name = self.zone.name
        return f"{self.zone.offset(0) / HOUR}" if name[0] in "+-" else repr(name)

    def holds(self, case: Case) -> bool:
        date = case.logical_date
        return self.zone.day(date) != date // DAY

    def explain(self, case: Case) -> Note:
        date = case.logical_date
        return self.note(
            case,
            f"ds is {iso_day(date // DAY)}, the day in UTC, but the logical date is {self.when(date)}.",
            f"For the local day, template {{{{ logical_date.in_timezone({self._zone_argument}) | ds }}}}.",
        )

    @lazy
    def _times_of_day(self) -> list[int]:
        """The logical dates' times on the wall clock, where a cron keeps them to a few."""
        settings = self.settings
        back = 0 if settings.kind.named_for_fire_time else settings.kind.interval.elapsed
        times = [time for cron in settings.kind.crons for time in wall_ticks(cron).times[: _FEW + 1]]
        return [] if settings.kind.interval.months or len(times) > _FEW else [(time - back) % DAY for time in times]

    def _same_all_day(self, offset: int) -> bool:
        return len({0 <= time - offset < DAY for time in self._times_of_day}) == 1

    def steady_until(self, case: Case) -> int:
        date = case.logical_date
        offset = self.zone.offset(date)
        # A plain cron's stretch has no clock change in it.
        if not self.settings.kind.cuts and self._same_all_day(offset) and not self.zone.changes(date, case.run.end):
            return case.stretch.count
        midnight = date + DAY - max(date % DAY, (date + offset) % DAY)
        until = min([midnight, *(change.at for change in self.zone.changes(date, midnight))])
        if self.settings.kind.named_for_fire_time:
            return case.stretch.count_before(until)
        return case.stretch.count_opening_before(until)


class ClockChanges(Rule):
    code = Code.CLOCK_CHANGE
    for_manual_runs = True

    def __init__(self, settings: Settings, timeline: Timeline) -> None:
        super().__init__(settings, timeline)
        if settings.kind.cuts:
            self.zone = settings.kind.cuts.clock
        self._crons = [wall_ticks(cron) for cron in settings.kind.crons]

    @property
    def relevant(self) -> bool:
        return self.zone is not UTC

    def _changes(self, case: Case) -> list[ClockChange]:
        """Those from shortly before the previous run, or the window's start, up to this run."""
        run = case.run
        since = min(run.start, case.previous.end if case.previous else run.run_after)
        changes = self.zone.changes(since - _LARGEST_SHIFT, max(run.run_after, run.end))
        return [change for change in changes if change.at + abs(change.shift) > since]

    def _effect(self, case: Case) -> tuple[ClockChange, str] | None:
        if not (changes := self._changes(case)):
            return None
        run, zone, change = case.run, self.zone, changes[-1]
        wall = zone.wall(run.run_after)
        if self._crons and not case.manual:
            if not self._names(wall):
                return change, f"moves this run to {clock_words(wall)}, a time that the cron does not name"
            if change.at <= run.run_after < change.at - change.shift:
                return change, f"makes {clock_words(wall)} come twice, and this run takes the second"
            if case.previous and (due := self._dropped(change, case.previous.end, wall)) is not None:
                return change, f"drops the run of {day_words(due // DAY, year=False)} {clock_words(due)}"
        if shift := zone.offset(run.end) - zone.offset(run.start):
            length = run.end - run.start
            return (
                change,
                f"makes this window {length_words(length)}, where the clock shows {length_words(length + shift)}",
            )
        if (
            isinstance(self.settings.kind, PeriodKind)
            and case.previous
            and zone.offset(case.previous.end) != wall - run.run_after
        ):
            return change, "moves this and later runs on the local clock, since a period is elapsed time"
        return None

    def _dropped(self, change: ClockChange, previous: Instant, wall: Wall) -> Wall | None:
        if self.settings.kind.cuts:
            return None  # On a calendar it is closed days that drop runs.
        due, reach = self._tick_after(self.zone.wall(previous)), abs(change.shift)
        if due is None or due >= wall or change.at + reach <= previous:
            return None
        # Several crons can drop a run for a reason of their own, well before the change.
        return due if len(self._crons) == 1 or due >= self.zone.wall(change.at) - reach else None

    def _names(self, wall: Wall) -> bool:
        if self.settings.kind.cuts:
            return any(wall % DAY in cron.times for cron in self._crons)  # The day may be another.
        return self._tick_after(wall - 1) == wall

    def _tick_after(self, wall: Wall) -> Wall | None:
        return min((tick for cron in self._crons if (tick := cron.after(wall)) is not None), default=None)

    def holds(self, case: Case) -> bool:
        return self._effect(case) is not None

    def explain(self, case: Case) -> Note:
        effect = self._effect(case)
        assert effect
        change, words = effect
        moves = f"go {'forward' if change.shift > 0 else 'back'} {length_words(change.shift)}"
        day = day_words(self.zone.day(change.at))
        return self.note(case, f"The clocks in {self.zone.name} {moves} on {day}, which {words}.")

    def steady_until(self, case: Case) -> int:
        run, stretch = case.run, case.stretch
        since = case.previous.end if case.previous else run.run_after
        recent = self.zone.changes(since - _LARGEST_SHIFT, run.run_after)
        settling = [each.at + abs(each.shift) for each in recent if each.at + abs(each.shift) > since]
        if settling and (recent[-1].at > since or len(self._crons) > 1 or self.settings.kind.cuts):
            return case.at + 1
        reach = run.run_after + 366 * DAY
        ahead = min([reach, *settling, *(change.at for change in self.zone.changes(run.run_after, reach))])
        inside = self.zone.changes(run.start, run.end)
        return min(stretch.count_before(ahead), stretch.count_opening_before(inside[0].at) if inside else stretch.count)
