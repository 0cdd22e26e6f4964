"""Comparing two schedules, side by side or across a switch from one to the other."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from dagwhen.engine.calendars.day_selection import CalendarUnit, NthBusinessDays
from dagwhen.engine.errors import InputError
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.dag_code import schedule_argument
from dagwhen.engine.queries.runs import select_runs
from dagwhen.engine.rules.checker import change_notes, check, merge_by_code, switch_notes
from dagwhen.engine.rules.dag_files import WrongRelease
from dagwhen.engine.rules.findings import ProjectFinding, new_findings
from dagwhen.engine.rules.rule import Note, Severity
from dagwhen.engine.rules.stalls import NeverFires, Stall
from dagwhen.engine.settings.fields import Reading
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.switch_over import SwitchOver, switch_over
from dagwhen.engine.times.formatting import iso
from dagwhen.engine.times.instants import DAY, MINUTE, Instant, date_of
from dagwhen.engine.timetables.business_calendar import CalendarTicks


def other_reading(prediction: Prediction) -> ScheduleSpec:
    settings = prediction.settings
    if len(settings.kind.crons) > 1 and not settings.kind.cutoffs:
        raise InputError("Several crons have only the trigger reading.")
    if settings.kind.reading is None:
        raise InputError(f"Only a cron or a fixed period has two readings, and this is {settings.kind.label.lower()}.")
    return prediction.spec.read_as(settings.kind.reading.other)


def default_comparison(prediction: Prediction) -> ScheduleSpec:
    """What a schedule is compared with by default: its other reading, or the cron that comes nearest to it."""
    settings = prediction.settings
    if not settings.kind.cutoffs or settings.kind.reading:
        return other_reading(prediction)
    cron = _nearest_cron(settings.kind.cutoffs, settings.now)
    return prediction.spec.changed({"cron": cron, "reading": Reading.INTERVAL.value, "tz": settings.zone.name})


def _nearest_cron(cutoffs: CalendarTicks, now: Instant) -> str:
    """A cron for the times and days that the schedule most often has in the months around now."""
    zone, known = cutoffs.zone, cutoffs.days.known
    by_date = isinstance(cutoffs.selection, NthBusinessDays) and cutoffs.selection.unit is not CalendarUnit.WEEK
    reach = 366 if by_date else 60
    today = min(max(zone.day(now), known.start + reach), known.stop - reach)
    days = cutoffs.selection.among(cutoffs.days.open, range(today - reach, today + reach))
    if not days:
        return "0 18 * * 1-5"
    walls = [[zone.wall(base + time) for base, times in cutoffs.of_day(day) for time in times[:1440]] for day in days]
    ((times, _),) = Counter(sorted(tuple(wall % DAY // MINUTE for wall in each) for each in walls)).most_common(1)
    clock = f"{_cron_field(time % 60 for time in times)} {_cron_field(time // 60 for time in times)}"
    if isinstance(cutoffs.selection, NthBusinessDays) and by_date:
        dates, places = list(map(date_of, days)), cutoffs.selection.ordinals
        # Someone limited to cron would write the 4th for the fourth open day, and L for the last.
        usual = {"L" if place == -1 else str(place if 0 < place < 29 else dates[-1].day) for place in places}
        months = "*" if cutoffs.selection.unit is CalendarUnit.MONTH else _cron_field(date.month for date in dates)
        return f"{clock} {','.join(sorted(usual))} {months} *"
    weekdays = Counter((each[-1] // DAY + 4) % 7 for each in walls)  # Cron counts from Sunday.
    usual_days = (day for day, count in weekdays.items() if count * 4 > max(weekdays.values()))
    return f"{clock} * * {_cron_field(usual_days)}"


def _cron_field(values: Iterable[int]) -> str:
    row = sorted(set(values))
    return f"{row[0]}-{row[-1]}" if len(row) == row[-1] - row[0] + 1 > 1 else ",".join(map(str, row))


def with_same_now(old: Prediction, new: ScheduleSpec) -> ScheduleSpec:
    """Give the new side the old side's `now`. A time with no zone would otherwise be parsed in the new side's zone."""
    if "now" not in new.stated or new.stated["now"] != old.spec.stated.get("now"):
        return new
    return replace(new, stated={**new.stated, "now": iso(old.settings.now)})


def code_to_keep_schedule(prediction: Prediction) -> str:
    """The DAG arguments that pin today's behaviour, or an empty string if there is no code for them."""
    settings = prediction.settings
    try:
        return f"{schedule_argument(settings)}, catchup={settings.restriction.catchup}"
    except InputError:
        return ""


@dataclass(frozen=True)
class Comparison:
    old: Prediction
    old_runs: range
    new: Prediction
    new_runs: range
    findings: list[Note]
    switch: SwitchOver | None = None

    @property
    def sides(self) -> dict[str, tuple[Prediction, range]]:
        return {"old": (self.old, self.old_runs), "new": (self.new, self.new_runs)}


def compare_side_by_side(old: Prediction, new: Prediction, since: Instant | None, count: int) -> Comparison:
    old_runs, new_runs = (_runs_shown(each, since, count) for each in (old, new))
    return Comparison(old, old_runs, new, new_runs, differences(old, new))


def _runs_shown(prediction: Prediction, since: Instant | None, count: int) -> range:
    if since is None and prediction.spec.in_folder:
        # A folder's DAGs have been running, so their first runs may be years back.
        latest = max(prediction.timeline.count_due_now(), 1)
        return range(latest, latest + count)
    return select_runs(prediction, since, None, count)


def compare_across_switch(old: Prediction, new: Prediction, at: Instant, count: int) -> Comparison:
    """The findings are the switch's own, and the new warnings and errors of the year after it."""
    switch = switch_over(old, new, at)
    notes = switch_notes(switch)
    reported = {note.rule for note in notes}
    reported |= {Stall} if NeverFires in reported else set()
    later = [
        note
        for note in _new_notes(new, check(switch.before, at), check(switch.after))
        if note.severity is not Severity.INFO and note.rule not in reported
    ]
    stop = switch.last_old.position + 1 if switch.last_old else 1
    old_runs, new_runs = range(max(stop - count, 1), stop), range(1, count + 1)
    return Comparison(switch.before, old_runs, switch.after, new_runs, merge_by_code([*notes, *later]), switch)


def differences(old: Prediction, new: Prediction) -> list[Note]:
    """What `check` finds in the new schedule and not in the old, or finds worse there, and any change of ds."""
    fresh = _new_notes(new, check(old), [note.rule.adjust_for_change(note, old, new) for note in check(new)])
    return merge_by_code([*fresh, *change_notes(old, new)])


def _new_notes(new: Prediction, before: list[Note], after: list[Note]) -> list[Note]:
    olds, fresh = ([ProjectFinding(new.name, new.spec, note) for note in notes] for notes in (before, after))
    # A file that still needs porting is only a warning here, since the comparison is about its schedule.
    return [
        replace(each.note, level=Severity.WARNING) if issubclass(each.note.rule, WrongRelease) else each.note
        for each in new_findings(olds, fresh)
    ]
