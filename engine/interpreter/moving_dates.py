"""Dates that depend on when the file is parsed, such as `now() - timedelta(days=2)`."""

import datetime as dt
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dateutil.relativedelta import relativedelta

from dagwhen.engine.interpreter.values import SourceNode

PARSE_TIME = dt.datetime(2001, 1, 20, 12, 34, 56, 789012, dt.UTC)
"""Stands in for the time at which the file is parsed. Only offsets from it are used."""

_ABSOLUTE_PARTS = ("year", "month", "day", "weekday", "hour", "minute", "second", "microsecond")
_DAY_PARTS = {"weeks", "days"}
_TIME_PARTS = {"hours", "minutes", "seconds", "microseconds"}
_TIME_OF_DAY_PARTS = {"hour", "minute", "second", "microsecond"}


@dataclass(frozen=True, eq=False)
class MovingDate:
    """A date at a fixed offset from the time at which the file is parsed."""

    moment: Any  # Its value at PARSE_TIME.
    anchor: str  # What it is relative to: "today", "now", or "shifted" (now, moved by part of a day).
    read_at: SourceNode  # The call that read the clock.


def anchor_after(function: Callable[..., Any], anchor: str, others: Sequence[Any], kwargs: Mapping[str, Any]) -> str:
    """The anchor of a moving date after this call, or "" if the result is not a fixed offset from any anchor."""
    name = getattr(function, "__name__", "")
    after_partial_day = "shifted" if anchor == "now" else anchor
    if function in (operator.add, operator.sub):
        step = others[0]
        if isinstance(step, dt.timedelta) and not getattr(step, "months", 0) + getattr(step, "years", 0):
            return after_partial_day if step.seconds else anchor
        if isinstance(step, relativedelta) and not (step.months or step.years or has_absolute_parts(step)):
            return anchor if step == relativedelta(days=step.days) else after_partial_day
        return ""
    if name in ("add", "subtract") and not others and set(kwargs) <= _DAY_PARTS | _TIME_PARTS:
        return anchor if set(kwargs) <= _DAY_PARTS else after_partial_day
    if name == "replace" and not others and set(kwargs) == {"tzinfo"}:
        return anchor if anchor == "today" else ""
    sets_time_of_day = (
        name in ("date", "combine")
        or (name == "replace" and not others and {"hour", "minute"} <= set(kwargs) <= _TIME_OF_DAY_PARTS)
        or (name == "start_of" and list(others) == ["day"])
    )
    # Which day it was five hours ago depends on the time of day.
    return "today" if sets_time_of_day and anchor != "shifted" else ""


def has_absolute_parts(step: relativedelta) -> bool:
    return bool(step.leapdays) or any(getattr(step, part) is not None for part in _ABSOLUTE_PARTS)
