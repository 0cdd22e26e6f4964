"""A DAG's start date, end date and catchup."""

from typing import NamedTuple

from dagwhen.engine.times.instants import Instant


class Restriction(NamedTuple):
    earliest: Instant | None = None
    latest: Instant | None = None
    catchup: bool = False

    def ends_before(self, instant: Instant) -> bool:
        return self.latest is not None and self.latest < instant
