"""The list of all rules."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from dagwhen.engine.errors import InputError
from dagwhen.engine.rules import (
    calendars,
    changes,
    clocks,
    dag_files,
    forecasts,
    history,
    schedules,
    sensors,
    stalls,
    templates,
    windows,
)
from dagwhen.engine.rules.rule import Note, Rule, RunRule
from dagwhen.engine.text import did_you_mean, listed, quoted, tidy

R = TypeVar("R", bound=Rule)

# Findings of one severity are listed in this order, so the more harmful come first.
RULES: tuple[type[Rule], ...] = (
    dag_files.RejectedDag,
    dag_files.UnresolvedSchedule,
    dag_files.DuplicateId,
    dag_files.NeedsAirflow2,
    dag_files.NeedsAirflow3,
    history.MissedRun,
    history.FailedRun,
    history.ScheduleDrift,
    templates.TaskFails,
    sensors.UpstreamMissing,
    sensors.SensorMisses,
    forecasts.TimesOut,
    forecasts.Overrun,
    forecasts.Late,
    windows.EmptyWindow,
    stalls.NeverFires,
    stalls.Stall,
    windows.Gap,
    windows.Overlap,
    stalls.NaiveTime,
    schedules.IgnoresStart,
    schedules.Serialization,
    changes.DsShift,
    changes.LostRun,
    changes.DsRepeated,
    dag_files.NoTasks,
    sensors.SensorWaits,
    dag_files.IgnoredArgument,
    changes.SkippedDate,
    changes.DateTaken,
    stalls.CalendarDataEnds,
    schedules.CronSurprise,
    dag_files.MovingStart,
    schedules.CatchupFlood,
    calendars.MidSession,
    calendars.ClosedDay,
    clocks.DsNotLocalDate,
    history.Paused,
    history.NotDeployed,
    templates.DatesChanged,
    sensors.SensorUnchecked,
    calendars.HolidayStretch,
    calendars.MovedRun,
    calendars.EarlyClose,
    clocks.ClockChangeInRun,
    calendars.WeekendStretch,
    windows.NotCaughtUp,
)
RULES_BY_CODE = {rule.code: rule for rule in RULES}
_ORDER = {rule: index for index, rule in enumerate(RULES)}


def rules_of(kind: Callable[..., R]) -> list[type[R]]:
    """The rules that inherit from one of the abstract classes in rule.py."""
    return _subclasses(kind)


@cache
def _subclasses(kind: type) -> list[Any]:
    return [rule for rule in RULES if issubclass(rule, kind)]


UNUSUAL = frozenset(rule.code for rule in rules_of(RunRule) if rule.marks_unusual_run)


def worst_first(note: Note) -> tuple[int, int]:
    """A key to sort notes by."""
    return note.severity.rank, _ORDER[note.rule]


def parse_code(typed: str) -> str:
    code = tidy(typed).lower().replace("_", "-")
    if code not in RULES_BY_CODE:
        advice = did_you_mean(typed, RULES_BY_CODE, cutoff=0.5) or f" The codes are {listed(sorted(RULES_BY_CODE))}."
        raise InputError(f"{quoted(typed)} is not a finding's code.{advice}")
    return code
