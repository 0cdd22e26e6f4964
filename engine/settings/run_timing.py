"""The settings that a forecast needs: how long a run takes, how many run at once, and when they must be done."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.text import quoted, tidy
from dagwhen.engine.times.instants import DAY
from dagwhen.engine.times.parsing import parse_duration, parse_time_of_day

DEFAULT_MAX_ACTIVE_RUNS = 16
_LONGEST_RUN = 366 * DAY


def parse_takes(typed: str) -> int:
    period = parse_duration(typed)
    if period.months or period.elapsed > _LONGEST_RUN:
        raise InputError(f"{quoted(typed)} is not the length of a run. Give minutes, hours or days, as in 90m.")
    return period.elapsed


def parse_max_active_runs(typed: str) -> int:
    text = tidy(typed)
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text)):
        raise InputError(f"{quoted(typed)} is not a number of runs. Give 1 or more.")
    return int(text)


PER_DAG_PARSERS: dict[str, Callable[[str], int]] = {"takes": parse_takes, "ready_by": parse_time_of_day}
"""These settings may be given for some DAGs only, as GLOB=VALUE, with semicolons between several."""

TIMING_KEYS = frozenset({*PER_DAG_PARSERS, "max_active_runs"})


class PerDagValue(NamedTuple):
    glob: str | None  # None for a value that is for every schedule asked about.
    text: str

    def __str__(self) -> str:
        return self.text if self.glob is None else f"{self.glob}={self.text}"


def per_dag_values(typed: str) -> list[PerDagValue]:
    items = (item.rpartition("=") for item in typed.split(";") if item.strip())
    return [PerDagValue(tidy(glob) if equals else None, text.strip()) for glob, equals, text in items]


def value_for(name: str, typed: str) -> str | None:
    """A DAG's own id wins, then the last glob that matches it, then the last value that has no glob."""
    values = per_dag_values(typed)
    matching = [
        *(each for each in values if each.glob is None),
        *(each for each in values if each.glob is not None and fnmatchcase(name, each.glob)),
        *(each for each in values if each.glob == name),
    ]
    return matching[-1].text if matching else None
