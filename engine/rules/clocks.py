"""Rules about the schedule's time zone: clock changes, and a ds that is not the local day."""

from dataclasses import replace
from functools import cached_property

from dagwhen.engine.cron.wall_clock import wall_ticks
from dagwhen.engine.rules.rule import Note, RunContext, RunRule, Severity
from dagwhen.engine.settings.resolve import Settings
from dagwhen.engine.timeline import Timeline
from dagwhen.engine.times.formatting import format_day, format_duration, format_time, iso_day
from dagwhen.engine.times.instants import DAY, HOUR, Instant, WallTime
from dagwhen.engine.times.zones import UTC, ClockChange

_LARGEST_SHIFT = DAY
_MOST_TIMES_A_DAY = 100


def _is_ds_name(name: str) -> bool:
    return name.removesuffix("_nodash").rpartition("_")[2] == "ds"


class DsNotLocalDate(RunRule):
    code = "ds-not-local-date"
    severity = Severity.WARNING
    needs_logical_date = True
    summary = "ds is not the local day"
    order_in_run = 12
    for_manual_runs = True

    @property
    def is_relevant(self) -> bool:
        return self.zone is not UTC

    @property
    def _zone_argument(self) -> str:
        name = self.zone.name
        return f"{self.zone.offset(0) / HOUR}" if name[0] in "+-" else repr(name)

    def is_triggered(self, context: RunContext) -> bool:
        date = context.logical_date
        return self.zone.day(date) != date // DAY

    def explain(self, context: RunContext) -> Note:
        date = context.logical_date
        note = self.note(
            context,
            f"ds is {iso_day(date // DAY)}, the day in UTC, but the logical date is {self.when(date)}.",
            f"For the local day, template {{{{ logical_date.in_timezone({self._zone_argument}) | ds }}}}.",
        )
        if (dag := self.settings.spec.dag) is None:
            return note
        if (name := next(filter(_is_ds_name, dag.uses), None)) is None:
            return replace(note, level=Severity.INFO)
        return replace(note, message=f"{note.message} This DAG reads {name}, at {dag.uses[name]}.")

    @cached_property
    def _times_of_day(self) -> list[int]:
        """The wall-clock times of the logical dates. Empty unless the schedule is a cron with few times a day."""
        settings = self.settings
        back = 0 if settings.kind.named_for_fire_time else settings.kind.interval.elapsed
        times = [time for cron in settings.kind.crons for time in wall_ticks(cron).times[: _MOST_TIMES_A_DAY + 1]]
        return (
            []
            if settings.kind.interval.months or len(times) > _MOST_TIMES_A_DAY
            else [(time - back) % DAY for time in times]
        )

    def _same_all_day(self, offset: int) -> bool:
        return len({0 <= time - offset < DAY for time in self._times_of_day}) == 1

    def same_result_until(self, context: RunContext) -> int:
        date = context.logical_date
        offset = self.zone.offset(date)
        # A plain cron's batch of runs has no clock change in it.
        if (
            not self.settings.kind.cutoffs
            and self._same_all_day(offset)
            and not self.zone.changes(date, context.run.end)
        ):
            return context.batch.count
        midnight = date + DAY - max(date % DAY, (date + offset) % DAY)
        # A period of whole days keeps its time of day for as long as the clocks do not change.
        every = self.settings.kind.every
        reach = date + 366 * DAY if every and every.elapsed % DAY == 0 else midnight
        until = min([reach, *(change.at for change in self.zone.changes(date, reach))])
        if self.settings.kind.named_for_fire_time:
            return context.batch.count_before(until)
        return context.batch.count_starting_before(until)


class ClockChangeInRun(RunRule):
    code = "clock-change"
    severity = Severity.INFO
    summary = "The clocks change"
    order_in_run = 9
    marks_unusual_run = True
    for_manual_runs = True

    def __init__(self, settings: Settings, timeline: Timeline) -> None:
        super().__init__(settings, timeline)
        if settings.kind.cutoffs:
            self.zone = settings.kind.cutoffs.clock
        self._crons = [wall_ticks(cron) for cron in settings.kind.crons]

    @property
    def is_relevant(self) -> bool:
        return self.zone is not UTC

    def _changes(self, context: RunContext) -> list[ClockChange]:
        """The clock changes from shortly before the previous run, or the window's start, up to this run."""
        run = context.run
        since = min(run.start, context.previous.end if context.previous else run.run_after)
        changes = self.zone.changes(since - _LARGEST_SHIFT, max(run.run_after, run.end))
        return [change for change in changes if change.at + abs(change.shift) > since]

    def _effect(self, context: RunContext) -> tuple[ClockChange, str] | None:
        if not (changes := self._changes(context)):
            return None
        run, zone, change = context.run, self.zone, changes[-1]
        wall = zone.wall(run.run_after)
        if self._crons and not context.manual:
            if not self._is_cron_time(wall):
                return change, f"moves this run to {format_time(wall)}, a time that the cron does not name"
            if change.at <= run.run_after < change.at - change.shift:
                return change, f"makes {format_time(wall)} come twice, and this run takes the second"
            if context.previous and (due := self._dropped(change, context.previous.end, wall)) is not None:
                return change, f"drops the run of {format_day(due // DAY, year=False)} {format_time(due)}"
        if shift := zone.offset(run.end) - zone.offset(run.start):
            length = run.end - run.start
            return (
                change,
                f"makes this window {format_duration(length)}, where the clock shows {format_duration(length + shift)}",
            )
        if self.settings.kind.every and context.previous and zone.offset(context.previous.end) != wall - run.run_after:
            return change, "moves this and later runs on the local clock, since a period is elapsed time"
        return None

    def _dropped(self, change: ClockChange, previous: Instant, wall: WallTime) -> WallTime | None:
        if self.settings.kind.cutoffs:
            return None  # On a calendar it is closed days that drop runs.
        due, reach = self._tick_after(self.zone.wall(previous)), abs(change.shift)
        if due is None or due >= wall or change.at + reach <= previous:
            return None
        # Several crons can drop a run for a reason of their own, well before the change.
        return due if len(self._crons) == 1 or due >= self.zone.wall(change.at) - reach else None

    def _is_cron_time(self, wall: WallTime) -> bool:
        if self.settings.kind.cutoffs:
            return any(wall % DAY in cron.times for cron in self._crons)  # The day may be another.
        return self._tick_after(wall - 1) == wall

    def _tick_after(self, wall: WallTime) -> WallTime | None:
        return min((tick for cron in self._crons if (tick := cron.after(wall)) is not None), default=None)

    def is_triggered(self, context: RunContext) -> bool:
        return self._effect(context) is not None

    def explain(self, context: RunContext) -> Note:
        effect = self._effect(context)
        assert effect
        change, words = effect
        moves = f"go {'forward' if change.shift > 0 else 'back'} {format_duration(change.shift)}"
        day = format_day(self.zone.day(change.at))
        return self.note(context, f"The clocks in {self.zone.name} {moves} on {day}, which {words}.")

    def same_result_until(self, context: RunContext) -> int:
        run, batch = context.run, context.batch
        since = context.previous.end if context.previous else run.run_after
        recent = self.zone.changes(since - _LARGEST_SHIFT, run.run_after)
        settling = [each.at + abs(each.shift) for each in recent if each.at + abs(each.shift) > since]
        if settling and (recent[-1].at > since or len(self._crons) > 1 or self.settings.kind.cutoffs):
            return context.at + 1
        reach = run.run_after + 366 * DAY
        ahead = min([reach, *settling, *(change.at for change in self.zone.changes(run.run_after, reach))])
        inside = self.zone.changes(run.start, run.end)
        return min(batch.count_before(ahead), batch.count_starting_before(inside[0].at) if inside else batch.count)
