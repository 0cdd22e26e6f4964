"""Crons that are valid but do not mean what they seem to."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dagwhen.engine.cron.english import describe_cron
from dagwhen.engine.cron.expression import (
    DAY_FIELD,
    FIELD_NAMES,
    FIELD_VALUES,
    MINUTE_FIELD,
    SECOND_FIELD,
    YEAR_FIELD,
    Cron,
)
from dagwhen.engine.text import quoted


class Surprise(NamedTuple):
    cause: str  # Short, and the same for as long as the mistake is.
    meaning: str
    fix: str


def surprises(cron: Cron) -> Iterator[Surprise]:
    really = f"{quoted(cron.text)} runs {describe_cron(cron)}."
    if cron.ors_days:
        yield Surprise(
            "ored-days",
            f"The day of month and the weekday are ORed, not ANDed: {really}",
            "Leave one of the two as *. For the first Monday of a month, write MON#1.",
        )
    if cron.has_seconds:
        yield Surprise(
            "sixth-field",
            f"The sixth field is seconds, and Quartz's seconds-first order is not used: {really}",
            f"Write five fields, unless {quoted(cron.fields[SECOND_FIELD])} is meant as the second.",
        )
    for index, field in enumerate(cron.fields[:YEAR_FIELD]):
        name = FIELD_NAMES[index]
        for part in field.split(","):
            if "/" in part and _steps_unevenly(part, index):
                yield Surprise(
                    f"uneven {name} step",
                    f"The step {quoted(part)} starts afresh each time the {name} field wraps round, "
                    f"so the runs are unevenly spaced: {really}",
                    "For an even pace, use a fixed period (a timedelta) or a step that divides the field.",
                )
            if "-" in part and (same := re.fullmatch(r"0*(\w+)-0*\1(/\d+)?", part)):
                yield Surprise(
                    f"whole {name} range",
                    f"The range {quoted(part)} means the whole {name} field: {really}",
                    f"Write {same[1].upper()} alone.",
                )


def _steps_unevenly(part: str, index: int) -> bool:
    values = FIELD_VALUES[index]
    # A step over part of the field, as in 9-17/2, is not a promise of an even pace.
    stepped = re.fullmatch(rf"(?:\*|(\d+)|{values[0]}-{values[-1]})/(\d+)", part)
    if not stepped:
        return False
    step = int(stepped[2])
    if index == MINUTE_FIELD and int(stepped[1] or 0) >= step:
        return True  # 20/15 leaves out minute 5.
    return step > 1 if index == DAY_FIELD else len(values) % step != 0
