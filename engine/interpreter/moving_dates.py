"""Dates that hang on when the file is parsed, such as `now() - timedelta(days=2)`."""

import datetime as dt
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dateutil.relativedelta import relativedelta

from dagwhen.engine.interpreter.values import Spot

PARSE_TIME = dt.datetime(2001, 1, 20, 12, 34, 56, 789012, dt.UTC)
"""Stands in for the moment at which the file is parsed. Only distances from it are used."""

_ABSOLUTE_PARTS = ("year", "month", "day", "weekday", "hour", "minute", "second", "microsecond")
_DAY_PARTS = {"weeks", "days"}
_TIME_PARTS = {"hours", "minutes", "seconds", "microseconds"}
_CLOCK_PARTS = {"hour", "minute", "second", "microsecond"}


@dataclass(frozen=True, eq=False)
class Moving:
    moment: Any  # What it would be at PARSE_TIME.
    anchor: str  # What it hangs on: "today", "now", or "shifted" from now by part of a day.
    made: Spot  # The call that read the clock.


def anchor_after(function: Callable[..., Any], anchor: str, others: Sequence[Any], kwargs: Mapping[str, Any]) -> str:
    """What a moving date hangs on after this call, or nothing where that is no fixed distance from now."""
    name = getattr(function, "__name__", "")
    part_of_a_day_on = "shifted" if anchor == "now" else anchor
    if function in (operator.add, operator.sub):
        step = others[0]
        if isinstance(step, dt.timedelta) and not getattr(step, "months", 0) + getattr(step, "years", 0):
            return part_of_a_day_on if step.seconds else anchor
        if isinstance(step, relativedelta) and not (step.months or step.years or has_absolute_parts(step)):
            return anchor if step == relativedelta(days=step.days) else part_of_a_day_on
        return ""
    if name in ("add", "subtract") and not others and set(kwargs) <= _DAY_PARTS | _TIME_PARTS:
        return anchor if set(kwargs) <= _DAY_PARTS else part_of_a_day_on
    if name == "replace" and not others and set(kwargs) == {"tzinfo"}:
        return anchor if anchor == "today" else ""
    sets_the_clock = (
        name in ("date", "combine")
        or (name == "replace" and not others and {"hour", "minute"} <= set(kwargs) <= _CLOCK_PARTS)
        or (name == "start_of" and list(others) == ["day"])
    )
    # Which day it was five hours ago depends on the time of day.
    return "today" if sets_the_clock and anchor != "shifted" else ""


def has_absolute_parts(step: relativedelta) -> bool:
    return bool(step.leapdays) or any(getattr(step, part) is not None for part in _ABSOLUTE_PARTS)
