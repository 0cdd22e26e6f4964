"""The orders in which to list a project's schedules."""

from collections.abc import Iterable
from enum import StrEnum

from dagwhen.engine.answers.overview.entry import Entry
from dagwhen.engine.rules.registry import worst_first
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.times.instants import HORIZON

_HARMLESS = (len(Severity), 0)


class Order(StrEnum):
    NEXT_RUN = "next run"
    NAME = "name"
    WORST_FINDING = "worst finding"

    def sorted(self, entries: Iterable[Entry]) -> list[Entry]:
        """Those that are level go by name."""
        by_name = sorted(entries, key=lambda entry: entry.name.casefold())
        if self is Order.NAME:
            return by_name
        return sorted(by_name, key=_soonest if self is Order.NEXT_RUN else _worst)


def _soonest(entry: Entry) -> tuple[int, int]:
    """After those with a next run come those that wait for an asset, then the rest, and last the unresolved."""
    if entry.next_run is not None:
        return entry.next_run, 0
    return HORIZON, 2 if entry.problem else 0 if entry.spec.dag and entry.spec.dag.assets else 1


def _worst(entry: Entry) -> tuple[bool, tuple[int, int], int]:
    """What a what-if breaks is the worst of all. Information does not count."""
    faults = entry.faults
    return not entry.broken, faults[0].note.harm if faults else _HARMLESS, -len(faults)
