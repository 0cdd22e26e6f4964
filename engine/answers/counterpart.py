"""What a schedule is compared with when no second one is given."""

from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.settings.reading import Reading
from dagwhen.engine.settings.source import Source
from dagwhen.engine.times.instants import DAY, MINUTE
from dagwhen.engine.timetables.ticks.closes import CloseTicks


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
