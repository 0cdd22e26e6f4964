"""Moves a cron earlier or later by whole hours."""

from collections.abc import Iterable
from itertools import pairwise

from dagwhen.engine.cron.expression import (
    DAY_FIELD,
    HOUR_FIELD,
    MONTH_FIELD,
    WEEKDAY_FIELD,
    YEAR_FIELD,
    Cron,
    parse_cron,
)
from dagwhen.engine.errors import InputError
from dagwhen.engine.text import quoted


def shifted_cron(cron: Cron, hours: int) -> Cron:
    """Every tick moves on the wall clock. Raises InputError if no single cron has those ticks."""
    fields = list(cron.fields) if cron.text.startswith("@") else cron.text.split()
    moved = [divmod(hour + hours, 24) for hour in cron.values(HOUR_FIELD)]
    days = {day for day, _ in moved}
    by_date = bool(cron.nth_weekdays) or any(map(cron.restricts, (DAY_FIELD, MONTH_FIELD, YEAR_FIELD)))
    by_weekday = cron.restricts(WEEKDAY_FIELD)
    if days != {0} and (by_date or (by_weekday and len(days) > 1)):
        raise InputError(f"That would move a run of {quoted(cron.text)} to another day, which one cron cannot say.")
    if len(moved) == 24:
        raise InputError(f"{quoted(cron.text)} runs in every hour, so an hour's shift changes nothing.")
    fields[HOUR_FIELD] = _field_text(hour for _, hour in moved)
    if by_weekday and (shift := min(days)):
        fields[WEEKDAY_FIELD] = _field_text((weekday + shift) % 7 for weekday in cron.values(WEEKDAY_FIELD))
    return parse_cron(" ".join(fields))


def _field_text(numbers: Iterable[int]) -> str:
    values = sorted(set(numbers))
    steps = {later - earlier for earlier, later in pairwise(values)}
    if len(values) < 3 or len(steps) > 1:
        return ",".join(map(str, values))
    return f"{values[0]}-{values[-1]}" + ("" if steps == {1} else f"/{steps.pop()}")
