"""What changes between two schedules."""

from dagwhen.engine.answers.check import YEAR, check, grouped
from dagwhen.engine.answers.dag_code import schedule_argument
from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.notes.codes import Code, Note
from dagwhen.engine.sources.fields import Kind, Reading
from dagwhen.engine.sources.source import Source
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import DAY, MINUTE
from dagwhen.engine.times.wording import iso_day, moment_words
from dagwhen.engine.timetables.ticks.closes import CloseTicks

_RUNS_PAIRED = 2000


def other_reading(forecast: Forecast) -> Source:
    settings = forecast.settings
    if len(settings.crons) > 1:
        raise InputError("Several crons have only the trigger reading.")
    if settings.reading is None:
        raise InputError(f"Only a cron or a fixed period has two readings, and this is {settings.kind.lower()}.")
    return forecast.source.read_as(settings.reading.other)


def counterpart(forecast: Forecast) -> Source:
    """What a schedule is compared with by default: its other reading, or the cron that a desk would write."""
    settings = forecast.settings
    if not settings.trading_days:
        return other_reading(forecast)
    closes = CloseTicks(settings.trading_days, settings.close, settings.zone)
    known = settings.trading_days.known
    today = min(max(settings.zone.day(settings.now), known.start + 60), known.stop - 60)
    walls = [
        settings.zone.wall(closes.close_of(day))
        for day in range(today - 60, today + 60)
        if closes.days.kind(day).trades
    ] or [settings.close.time]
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
    if settings.kind in (Kind.CUSTOM, Kind.OUTSIDE):
        return ""
    return f"{schedule_argument(settings)}, catchup={settings.restriction.catchup}"


def paired_run(forecast: Forecast, run: Run) -> Run | None:
    """The run of `forecast` to set beside another schedule's: the one created nearest to it."""
    timeline = forecast.timeline
    position = timeline.position_at(run.run_after)
    neighbours = [each for at in (position, position - 1) if (each := timeline.run(at))]
    return min(neighbours, key=lambda each: abs(each.run_after - run.run_after), default=None)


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
    was, becomes = (iso_day(date // DAY) for date in (old.logical_date(twin), new.logical_date(run)))
    return Note(
        Code.DS_SHIFT,
        f"The run created {moment_words(run.run_after, new.zone)} had the ds {was}, and now has {becomes}.",
        "Check every task that names a file or a partition by ds or by the logical date.",
        run.start,
        run.end,
        run.position,
        count=len(shifted),
    )
