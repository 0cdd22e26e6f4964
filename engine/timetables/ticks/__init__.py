"""The kinds of ticks. A new kind is one new module, named in `_KINDS`."""

from typing import Any

from dagwhen.engine.timetables.ticks.base import Ticks
from dagwhen.engine.timetables.ticks.cron import CronTicks
from dagwhen.engine.timetables.ticks.cuts import CutTicks
from dagwhen.engine.timetables.ticks.period import PeriodTicks

_KINDS: tuple[type[Ticks], ...] = (CronTicks, PeriodTicks, CutTicks)


def serialize_ticks(ticks: Ticks) -> dict[str, Any]:
    return {ticks.kind: ticks.serialize()}


def deserialize_ticks(data: dict[str, Any]) -> Ticks:
    return next(ticks.deserialize(data[ticks.kind]) for ticks in _KINDS if ticks.kind in data)
