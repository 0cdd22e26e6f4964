"""pendulum's part of what is safe to apply. It is slow to import, and most DAG files do without it."""

import datetime as dt
from collections.abc import Callable
from typing import Any

import pendulum

from dagwhen.engine.interpreter.library.safe_calls import Listed, NotPlain, not_local, whole_date
from dagwhen.engine.interpreter.moving_dates import PARSE_TIME

_NOW = pendulum.instance(PARSE_TIME)


def _midnight(days: int) -> Callable[..., dt.datetime]:
    return not_local(lambda tz="UTC": _NOW.in_timezone(tz).start_of("day").add(days=days))


def _from_format(text: str, pattern: str, **options: Any) -> dt.datetime:
    if not all(part in pattern for part in ("YYYY", "M", "D")):
        raise NotPlain  # It would be completed from today's date.
    return pendulum.from_format(text, pattern, **options)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(
        ("pendulum.timezone", "pendulum.tz.timezone", "pendulum.Timezone", "pendulum.tz.timezone.Timezone"),
        not_local(pendulum.timezone),
    ),
    "pendulum.DateTime": pendulum.DateTime,
    "pendulum.Duration": pendulum.duration,
    "pendulum.FixedTimezone": pendulum.FixedTimezone,
    "pendulum.duration": pendulum.duration,
    "pendulum.datetime": not_local(pendulum.datetime),
    "pendulum.from_format": not_local(_from_format),
    "pendulum.from_timestamp": not_local(pendulum.from_timestamp),
    "pendulum.instance": not_local(pendulum.instance),
    "pendulum.naive": pendulum.naive,
    "pendulum.parse": whole_date(pendulum.parse),
}
LISTED = Listed(
    _FUNCTIONS,
    clocks={
        "pendulum.now": ("now", not_local(lambda tz="UTC": _NOW.in_timezone(tz))),
        "pendulum.today": ("today", _midnight(0)),
        "pendulum.yesterday": ("today", _midnight(-1)),
    },
    constants={
        **dict.fromkeys(("pendulum.UTC", "pendulum.tz.UTC"), pendulum.UTC),
        **{f"pendulum.{day.name}": day for day in pendulum.WeekDay},
    },
)
