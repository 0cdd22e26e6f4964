"""The pendulum part of the allowlist. It is separate because pendulum is slow to import."""

import datetime as dt
from collections.abc import Callable
from typing import Any

import pendulum

from dagwhen.engine.interpreter.library.safe_calls import (
    Allowlist,
    NotConstant,
    requiring_full_date,
    without_local_zone,
)
from dagwhen.engine.interpreter.moving_dates import PARSE_TIME

_NOW = pendulum.instance(PARSE_TIME)


def _midnight(days: int) -> Callable[..., dt.datetime]:
    return without_local_zone(lambda tz="UTC": _NOW.in_timezone(tz).start_of("day").add(days=days))


def _from_format(text: str, pattern: str, **options: Any) -> dt.datetime:
    if not all(part in pattern for part in ("YYYY", "M", "D")):
        raise NotConstant  # pendulum would fill in the rest from today's date.
    return pendulum.from_format(text, pattern, **options)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(
        ("pendulum.timezone", "pendulum.tz.timezone", "pendulum.Timezone", "pendulum.tz.timezone.Timezone"),
        without_local_zone(pendulum.timezone),
    ),
    "pendulum.DateTime": pendulum.DateTime,
    "pendulum.Duration": pendulum.duration,
    "pendulum.FixedTimezone": pendulum.FixedTimezone,
    "pendulum.duration": pendulum.duration,
    "pendulum.datetime": without_local_zone(pendulum.datetime),
    "pendulum.from_format": without_local_zone(_from_format),
    "pendulum.from_timestamp": without_local_zone(pendulum.from_timestamp),
    "pendulum.instance": without_local_zone(pendulum.instance),
    "pendulum.naive": pendulum.naive,
    "pendulum.parse": requiring_full_date(pendulum.parse),
}
ALLOWLIST = Allowlist(
    _FUNCTIONS,
    clocks={
        "pendulum.now": ("now", without_local_zone(lambda tz="UTC": _NOW.in_timezone(tz))),
        "pendulum.today": ("today", _midnight(0)),
        "pendulum.yesterday": ("today", _midnight(-1)),
    },
    constants={
        **dict.fromkeys(("pendulum.UTC", "pendulum.tz.UTC"), pendulum.UTC),
        **{f"pendulum.{day.name}": day for day in pendulum.WeekDay},
    },
)
