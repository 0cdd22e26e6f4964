"""What changes between two schedules."""

from dataclasses import dataclass, replace

from dagwhen.engine.answers.check import YEAR, check, grouped
from dagwhen.engine.answers.dag_code import schedule_argument
from dagwhen.engine.answers.runs import select
from dagwhen.engine.answers.switch import SwitchOver, switch_over
from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.notes.codes import Code, Note, Severity
from dagwhen.engine.settings.reading import Reading
from dagwhen.engine.settings.source import Source
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import DAY, MINUTE, Instant
from dagwhen.engine.times.wording import iso, iso_day, moment_words
from dagwhen.engine.timetables.ticks.closes import CloseTicks

_RUNS_PAIRED = 2000


def other_reading(forecast: Forecast) -> Source:
    settings = forecast.settings
    if len(settings.kind.crons) > 1:
        raise InputError("Several crons have only the trigger reading.")
    if settings.kind.reading is None:
        raise InputError(f"Only a cron or a fixed period has two readings, and this is {settings.kind.label.lower()}.")
    return forecast.source.read_as(settings.kind.reading.other)


def counterpart(forecast: Forecast) -> Source:
    """What a schedule is compared with by default: its other reading, or the cron that a desk would write."""
    settings = forecast.settings
    if not settings.kind.trading_days:
        return other_reading(forecast)
    closes = CloseTicks(settings.kind.trading_days, settings.kind.close, settings.zone)
    known = settings.kind.trading_days.known
    today = min(max(settings.zone.day(settings.now), known.start + 60), known.stop - 60)
    walls = [
        settings.zone.wall(closes.close_of(day))
        for day in range(today - 60, today + 60)
        if closes.days.kind(day).trades
    ] or [settings.kind.close.time]
    times = [wall % DAY // MINUTE for wall in walls]
    hour, minute = divmod(max(sorted(set(times)), key=times.count), 60)
    weekdays = [(wall // DAY + 4) % 7 for wall in walls]  # Cron counts from Sunday.
    usual = sorted(day for day in set(weekdays) if weekdays.count(day) > 4) or [1, 2, 3, 4, 5]
    days = f"{usual[0]}-{usual[-1]}" if len(usual) == usual[-1] - usual[0] + 1 > 1 else ",".join(map(str, usual))
    changes = {"cron": f"{minute} {hour} * * {days}", "reading": Reading.INTERVAL.value, "tz": settings.zone.name}
    return forecast.source.changed(changes)


def how_to_keep(forecast: Forecast) -> str:
    """The DAG arguments that pin today's behaviour, or nothing where there is no code for them."""
    settings = forecast.settings
    try:
        return f"{schedule_argument(settings)}, catchup={settings.restriction.catchup}"
    except InputError:
        return ""


def paired_run(forecast: Forecast, run: Run) -> Run | None:
    """The run of `forecast` to set beside another schedule's: the one created nearest to it."""
    timeline = forecast.timeline
    position = timeline.position_at(run.run_after)
    neighbours = [each for at in (position, position - 1) if (each := timeline.run(at))]
    return min(neighbours, key=lambda each: abs(each.run_after - run.run_after), default=None)


def on_the_same_clock(old: Forecast, new: Source) -> Source:
    """One `now` for both sides, though a wall time would read differently in the new one's zone."""
    if "now" not in new.stated or new.stated["now"] != old.source.stated.get("now"):
        return new
    return replace(new, stated={**new.stated, "now": iso(old.settings.now)})


def pair_by_name(olds: list[Source], news: list[Source]) -> list[tuple[Source | None, Source | None]]:
    if len(olds) == len(news) == 1 and not (olds[0].in_folder and news[0].in_folder):
        return [(olds[0], news[0])]
    named, old_names = {source.name: source for source in news}, {source.name for source in olds}
    return [*((old, named.get(old.name)) for old in olds), *((None, new) for new in news if new.name not in old_names)]


@dataclass(frozen=True)
class Comparison:
    old: Forecast
    old_runs: range
    new: Forecast
    new_runs: range
    findings: list[Note]
    switch: SwitchOver | None = None

    @property
    def sides(self) -> dict[str, tuple[Forecast, range]]:
        return {"old": (self.old, self.old_runs), "new": (self.new, self.new_runs)}


def side_by_side(old: Forecast, new: Forecast, since: Instant | None, count: int) -> Comparison:
    old_runs, new_runs = (select(each, since, None, count) for each in (old, new))
    return Comparison(old, old_runs, new, new_runs, differences(old, new))


def across_a_switch(old: Forecast, new: Forecast, at: Instant, count: int) -> Comparison:
    """The findings are the switch's own, and any error that the new schedule brings in the year after it."""
    switch = switch_over(old, new, at)
    told = {note.code for note in (*switch.findings, *check(switch.before, at)) if note.severity is Severity.ERROR}
    told |= {Code.STALL} if Code.NEVER_FIRES in told else set()
    later = [note for note in check(switch.after) if note.severity is Severity.ERROR and note.code not in told]
    stop = switch.last_old.position + 1 if switch.last_old else 1
    old_runs, new_runs = range(max(stop - count, 1), stop), range(1, count + 1)
    return Comparison(switch.before, old_runs, switch.after, new_runs, grouped([*switch.findings, *later]), switch)


def differences(old: Forecast, new: Forecast) -> list[Note]:
    """What `check` finds in the new schedule and not in the old, and any change of ds."""
    before = {(note.code, note.severity) for note in check(old)}
    fresh = [note for note in check(new) if (note.code, note.severity) not in before]
    return grouped([*fresh, *filter(None, [ds_shift(old, new)])])


def ds_shift(old: Forecast, new: Forecast) -> Note | None:
    """Compares the runs that both schedules create at the same instant in the coming year."""
    until = YEAR.after(new.settings.now)
    first = new.timeline.coming_position()
    shifted = [
        (twin, run)
        for run in new.timeline.runs(first, min(first + _RUNS_PAIRED, new.timeline.position_at(until + 1)))
        if (twin := paired_run(old, run)) and twin.run_after == run.run_after
        if old.logical_date(twin) // DAY != new.logical_date(run) // DAY
    ]
    if not shifted:
        return None
    twin, run = shifted[0]
    cut = new.timeline.position_at(until + 1) - first > _RUNS_PAIRED
    was, becomes = (iso_day(date // DAY) for date in (old.logical_date(twin), new.logical_date(run)))
    return Note(
        Code.DS_SHIFT,
        f"The run created {moment_words(run.run_after, new.zone)} had the ds {was}, and now has {becomes}."
        + (f" The count is of the next {_RUNS_PAIRED:,} runs only." if cut else ""),
        "Check every task that names a file or a partition by ds or by the logical date.",
        run.start,
        run.end,
        run.position,
        count=len(shifted),
    )
