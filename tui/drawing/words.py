"""Times, lengths and counts in the few cells that a picture has for them."""

from dagwhen.engine.times.instants import DAY, HOUR, WEEK, Day, Instant
from dagwhen.engine.times.wording import clock_words, day_words, length_words
from dagwhen.engine.times.zones import Zone

FULL_MOMENT = "{weekday} {day:>2} {month} {clock}"


def moment(instant: Instant, zone: Zone, form: str = FULL_MOMENT) -> str:
    """Fri  4 Dec 18:00, which lines up in a column."""
    wall = zone.wall(instant)
    weekday, day, month = day_words(wall // DAY, year=False).split()
    return form.format(weekday=weekday, day=day, month=month, clock=clock_words(wall))


def span_words(start: Instant, end: Instant, zone: Zone) -> str:
    return f"{clock_words(zone.wall(start))}–{clock_words(zone.wall(end))}"


def clock_shift(zone: Zone, day: Day) -> str:
    """+1h on a day when the clocks go forward. Empty on most days."""
    shift = DAY - (zone.day_start(day + 1) - zone.day_start(day))
    return ("+" if shift > 0 else "−") + brief_length(shift) if shift else ""


def brief_length(length: int) -> str:
    """48h, 1h30m. From a week up it is in whole days, since the hour of a clock change is noise there."""
    if abs(length) >= WEEK - HOUR:
        return f"{round(abs(length) / DAY)}d"
    return length_words(length).replace(" ", "").replace("min", "m")


def count_texts(count: int) -> list[str]:
    """Ways to write a count, each shorter than the last."""
    size, unit = (1_000_000, "M") if count >= 1_000_000 else (1000, "k")
    rounded = [f"{count / size:.1f}{unit}", f"{round(count / size)}{unit}"] if count >= size else []
    return [f"{count:,}", str(count), *rounded]
