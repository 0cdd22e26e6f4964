"""Describes a cron in English, and finds the valid crons that do not mean what they seem to."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from dagwhen.engine.cron.expression import (
    DAY_FIELD,
    FIELD_NAMES,
    FIELD_VALUES,
    HOUR_FIELD,
    MINUTE_FIELD,
    MONTH_FIELD,
    SECOND_FIELD,
    WEEKDAY_FIELD,
    YEAR_FIELD,
    Cron,
)
from dagwhen.engine.cron.wall_clock import wall_ticks
from dagwhen.engine.limits import FIRST_YEAR
from dagwhen.engine.text import listed, quoted
from dagwhen.engine.times.formatting import MONTHS, WEEKDAYS, format_time
from dagwhen.engine.times.instants import DAY, first_day_of_year

_MAX_TIMES_LISTED = 6
_NTH = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth", "l": "last"}


@lru_cache(maxsize=256)
def describe_cron(cron: Cron) -> str:
    """A phrase such as 'at 06:00 every day', with no capital and no full stop.

    It is built from croniter's expansion of the fields, so it says what will really happen.
    """
    if not ever_fires(cron):
        return f"never, since no date is {_describe_days(cron).removeprefix('on ')}{_months_and_years(cron)}"
    times, days = _describe_times(cron), _describe_days(cron)
    if days == "every day" and not cron.restricts(HOUR_FIELD):
        days = ""  # "Every minute" says it already.
    return f"{times} {days}".strip() + _months_and_years(cron)


def ever_fires(cron: Cron) -> bool:
    if not (cron.restricts(DAY_FIELD) or cron.restricts(YEAR_FIELD) or cron.nth_weekdays):
        return True
    years = cron.values(YEAR_FIELD) if cron.restricts(YEAR_FIELD) else [FIRST_YEAR]
    return any(wall_ticks(cron).after(first_day_of_year(year) * DAY - 1) is not None for year in years)


def _describe_times(cron: Cron) -> str:
    times = wall_ticks(cron).times
    if len(times) <= _MAX_TIMES_LISTED:
        return f"at {listed(map(format_time, times))}"
    hours, minutes, seconds = (cron.values(index) for index in (HOUR_FIELD, MINUTE_FIELD, SECOND_FIELD))
    step, unit = _even_step(minutes), "minute"
    within = _every(step, unit) if step else f"at {_numbers(unit, minutes)}"
    if seconds != [0]:
        step, unit = _even_step(seconds), "second"
        each_minute = _every(step, unit) if step else f"at {_numbers(unit, seconds)}"
        if len(minutes) < 60:
            step, within = None, f"{each_minute} of {_numbers('minute', minutes)}"
        else:
            within = each_minute if step else f"{each_minute} of every minute"
    if len(hours) == 24:
        return within if step or within.endswith("minute") else f"{within} of every hour"
    if hours[-1] - hours[0] + 1 == len(hours) and (step or len(times) == len(hours)):
        progression = within if step else "every hour"
        return f"{progression} from {format_time(times[0])} to {format_time(times[-1])}"
    if len(times) == len(hours) and len(gaps := {later - earlier for earlier, later in pairwise(hours)}) == 1:
        return f"{_every(gaps.pop(), 'hour')} from {format_time(times[0])} to {format_time(times[-1])}"
    return f"{within} in {_numbers('hour', hours)}"


def _even_step(values: list[int]) -> int | None:
    """The step between the values, if they start at 0 and divide 60 evenly."""
    step = 60 // len(values)
    return step if len(values) > 1 and values == list(range(0, 60, step)) and 60 % step == 0 else None


def _every(step: int, unit: str) -> str:
    return f"every {unit}" if step == 1 else f"every {step} {unit}s"


def _numbers(unit: str, values: list[int]) -> str:
    return f"{unit}{'s' * (len(values) > 1)} {_ranges(values, str)}"


def _ranges(values: list[int], name: Callable[[int], str]) -> str:
    parts: list[str] = []
    for _, pairs in groupby(enumerate(values), lambda pair: pair[1] - pair[0]):
        names = [name(value) for _, value in pairs]
        parts += [f"{names[0]} to {names[-1]}"] if len(names) > 2 else names
    return listed(parts)


def _describe_days(cron: Cron) -> str:
    dates, weekdays = _describe_days_of_month(cron), _describe_weekdays(cron)
    if dates and weekdays:
        if cron.ors_days:
            return f"on {dates} and also on every {weekdays}"
        return f"on {dates} when that is {'' if cron.nth_weekdays else 'one of '}{weekdays}"
    return f"on {dates or weekdays}" if dates or weekdays else "every day"


def _describe_days_of_month(cron: Cron) -> str:
    if not cron.restricts(DAY_FIELD):
        return ""
    days = cron.values(DAY_FIELD)
    if cron.nearest_weekday:
        short = " (or to the last day of a shorter month)" if days[0] > 28 else ""
        return f"the weekday nearest to day {days[0]} of the month{short}"
    parts = [_numbers("day", days)] if days else []
    if "l" in cron.expanded[DAY_FIELD]:
        parts.append("the last day")
    return f"{' and '.join(parts)} of the month"


def _describe_weekdays(cron: Cron) -> str:
    if cron.nth_weekdays:
        nths = list(dict.fromkeys(nth for _, nth in cron.nth_weekdays))
        days = sorted({(weekday - 1) % 7 for weekday, _ in cron.nth_weekdays})
        if len(cron.nth_weekdays) == len(nths) * len(days):
            named = f"{listed(_NTH[nth] for nth in nths)} {listed(WEEKDAYS[day] for day in days)}"
        else:
            named = listed(f"{_NTH[nth]} {WEEKDAYS[weekday - 1]}" for weekday, nth in cron.nth_weekdays)
        return f"the {named} of the month"
    if not cron.restricts(WEEKDAY_FIELD):
        return ""
    return _ranges(sorted((weekday - 1) % 7 for weekday in cron.values(WEEKDAY_FIELD)), WEEKDAYS.__getitem__)


def _months_and_years(cron: Cron) -> str:
    words = ""
    if cron.restricts(MONTH_FIELD):
        words += f", in {_ranges(cron.values(MONTH_FIELD), lambda month: MONTHS[month - 1])}"
    if cron.restricts(YEAR_FIELD):
        words += f", in {_ranges(cron.values(YEAR_FIELD), str)}"
    return words


class CronPitfall(NamedTuple):
    """A way in which a valid cron probably differs from what its author meant."""

    cause: str  # A short, stable identifier of the mistake.
    meaning: str
    fix: str


def cron_pitfalls(cron: Cron) -> Iterator[CronPitfall]:
    really = f"{quoted(cron.text)} runs {describe_cron(cron)}."
    if cron.ors_days:
        yield CronPitfall(
            "ored-days",
            f"The day of month and the weekday are ORed, not ANDed: {really}",
            "Leave one of the two as *. For the first Monday of a month, write MON#1.",
        )
    if cron.has_seconds:
        yield CronPitfall(
            "sixth-field",
            f"The sixth field is seconds, and Quartz's seconds-first order is not used: {really}",
            f"Write five fields, unless {quoted(cron.fields[SECOND_FIELD])} is meant as the second.",
        )
    for index, field in enumerate(cron.fields[:YEAR_FIELD]):
        name = FIELD_NAMES[index]
        for part in field.split(","):
            if "/" in part and _steps_unevenly(part, index):
                yield CronPitfall(
                    f"uneven {name} step",
                    f"The step {quoted(part)} restarts each time the {name} field wraps around, "
                    f"so the runs are unevenly spaced: {really}",
                    "For even spacing, use a fixed period (a timedelta) or a step that divides the field.",
                )
            if "-" in part and (same := re.fullmatch(r"0*(\w+)-0*\1(/\d+)?", part)):
                yield CronPitfall(
                    f"whole {name} range",
                    f"The range {quoted(part)} means the whole {name} field: {really}",
                    f"Write {same[1].upper()} alone.",
                )


def _steps_unevenly(part: str, index: int) -> bool:
    values = FIELD_VALUES[index]
    # A step over part of the field, as in 9-17/2, is not expected to be evenly spaced.
    stepped = re.fullmatch(rf"(?:\*|(\d+)|{values[0]}-{values[-1]})/(\d+)", part)
    if not stepped:
        return False
    step = int(stepped[2])
    if index == MINUTE_FIELD and int(stepped[1] or 0) >= step:
        return True  # 20/15 leaves out minute 5.
    return step > 1 if index == DAY_FIELD else len(values) % step != 0
