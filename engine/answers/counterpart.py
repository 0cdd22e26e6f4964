"""What a schedule is compared with when no second one is given."""

from collections import Counter
from collections.abc import Iterable

from dagwhen.engine.calendars.places import Places, Unit
from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.settings.reading import Reading
from dagwhen.engine.settings.source import Source
from dagwhen.engine.times.instants import DAY, MINUTE, Instant, date_of
from dagwhen.engine.timetables.ticks.cuts import CutTicks


def other_reading(forecast: Forecast) -> Source:
    settings = forecast.settings
    if len(settings.kind.crons) > 1 and not settings.kind.cuts:
        raise InputError("Several crons have only the trigger reading.")
    if settings.kind.reading is None:
        raise InputError(f"Only a cron or a fixed period has two readings, and this is {settings.kind.label.lower()}.")
    return forecast.source.read_as(settings.kind.reading.other)


def counterpart(forecast: Forecast) -> Source:
    """What a schedule is compared with by default: its other reading, or the cron that a desk would write."""
    settings = forecast.settings
    if not settings.kind.cuts or settings.kind.reading:
        return other_reading(forecast)
    cron = _nearest_cron(settings.kind.cuts, settings.now)
    return forecast.source.changed({"cron": cron, "reading": Reading.INTERVAL.value, "tz": settings.zone.name})


def _nearest_cron(cuts: CutTicks, now: Instant) -> str:
    """The times and days that the schedule most often has, about now."""
    zone, known = cuts.zone, cuts.days.known
    by_date = isinstance(cuts.pick, Places) and cuts.pick.unit is not Unit.WEEK
    reach = 366 if by_date else 60
    today = min(max(zone.day(now), known.start + reach), known.stop - reach)
    days = cuts.pick.among(cuts.days.open, range(today - reach, today + reach))
    if not days:
        return "0 18 * * 1-5"
    walls = [[zone.wall(base + time) for base, times in cuts.of_day(day) for time in times[:1440]] for day in days]
    ((times, _),) = Counter(sorted(tuple(wall % DAY // MINUTE for wall in each) for each in walls)).most_common(1)
    clock = f"{_field(time % 60 for time in times)} {_field(time // 60 for time in times)}"
    if isinstance(cuts.pick, Places) and by_date:
        dates, places = list(map(date_of, days)), cuts.pick.places
        # A desk would write the 4th for the fourth open day, and L for the last.
        usual = {"L" if place == -1 else str(place if 0 < place < 29 else dates[-1].day) for place in places}
        months = "*" if cuts.pick.unit is Unit.MONTH else _field(date.month for date in dates)
        return f"{clock} {','.join(sorted(usual))} {months} *"
    weekdays = Counter((each[-1] // DAY + 4) % 7 for each in walls)  # Cron counts from Sunday.
    return f"{clock} * * {_field(day for day, count in weekdays.items() if count * 4 > weekdays.most_common(1)[0][1])}"


def _field(values: Iterable[int]) -> str:
    row = sorted(set(values))
    return f"{row[0]}-{row[-1]}" if len(row) == row[-1] - row[0] + 1 > 1 else ",".join(map(str, row))
