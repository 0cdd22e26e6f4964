"""Formats instants and durations: for people, and as ISO 8601 for programs."""

from functools import lru_cache

from dagwhen.engine.times.instants import DAY, HOUR, MINUTE, SECOND, Day, Instant, WallTime, date_of
from dagwhen.engine.times.zones import Zone

# strftime would follow the locale, but the messages around these names are always English.
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


def format_day(day: Day, *, year: bool = True) -> str:
    """Thu 26 Nov 2026"""
    date = date_of(day)
    words = f"{WEEKDAYS[date.weekday()][:3]} {date.day} {MONTHS[date.month - 1][:3]}"
    return f"{words} {date.year}" if year else words


def format_time(wall: WallTime) -> str:
    """18:00, or 18:00:30 if the seconds are not zero."""
    return _iso_time(wall % DAY // SECOND * SECOND).removesuffix(":00")


def format_datetime(instant: Instant, zone: Zone, *, year: bool = True) -> str:
    """Thu 26 Nov 2026 18:00 EST"""
    wall = zone.wall(instant)
    return f"{format_day(wall // DAY, year=year)} {format_time(wall)} {zone.local(instant).tzname()}"


def format_span(since: Instant, until: Instant, zone: Zone) -> str:
    """Sat 9 May 03:00 to 13:30 UTC, to the minute. It is a single time if they are the same."""
    first, last = (zone.wall(instant) // MINUTE * MINUTE for instant in (since, until))
    text = f"{format_day(first // DAY, year=False)} {format_time(first)}"
    if first != last:
        day = "" if first // DAY == last // DAY else f"{format_day(last // DAY, year=False)} "
        text += f" to {day}{format_time(last)}"
    return f"{text} {zone.local(until).tzname()}"


def format_minute(instant: Instant, zone: Zone) -> str:
    """Sat 9 May 03:00 UTC"""
    return format_span(instant, instant, zone)


def format_duration(length: int) -> str:
    """48 h, 1 h 30 min, 31 d. Anything under a week is given in hours, which makes windows easy to compare."""
    parts, rest = [], abs(length)
    for unit, size in (("d", DAY), ("h", HOUR), ("min", MINUTE), ("s", SECOND)):
        if rest >= size and (size != DAY or rest >= 7 * DAY - HOUR):
            amount, rest = divmod(rest, size)
            parts.append(f"{amount} {unit}")
    return " ".join(parts) or "0 s"


def iso(instant: Instant, offset: int = 0) -> str:
    """The same text as datetime.isoformat, but several times faster, which matters when exporting millions of runs."""
    day, time = divmod(instant + offset, DAY)
    return f"{iso_day(day)}T{_iso_time(time)}{iso_offset(offset)}"


def iso_in(instant: Instant, zone: Zone) -> str:
    return iso(instant, zone.offset(instant))


@lru_cache(maxsize=512)
def iso_day(day: Day) -> str:
    return date_of(day).isoformat()


@lru_cache(maxsize=2048)
def _iso_time(time: int) -> str:
    text = f"{time // HOUR:02}:{time // MINUTE % 60:02}:{time // SECOND % 60:02}"
    return f"{text}.{time % SECOND:06}" if time % SECOND else text


@lru_cache(maxsize=64)
def iso_offset(offset: int) -> str:
    return ("-" if offset < 0 else "+") + format_time(abs(offset))


def exact_text(instant: Instant, zone: Zone) -> str:
    """The shortest text that parses back to exactly this instant."""
    day = zone.day(instant)
    return iso_day(day) if instant == zone.day_start(day) else iso_in(instant, zone)


def editable_text(instant: Instant, zone: Zone) -> str:
    """Text that parses back to exactly this instant, in the form that is easiest to edit by hand."""
    wall = zone.wall(instant)
    if len(set(zone.candidate_instants(wall))) > 1 or wall % SECOND:
        return iso_in(instant, zone)
    return f"{iso_day(wall // DAY)} {format_time(wall)}"


def ds_of(logical_date: Instant) -> str:
    """Airflow's `ds`: the date of the logical date in UTC, whatever the DAG's time zone."""
    return iso_day(logical_date // DAY)
