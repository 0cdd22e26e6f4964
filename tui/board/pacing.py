"""Python runs one thread at a time, so work in the background rests while a key is being answered."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from dagwhen.tui.jobs import Job

T = TypeVar("T")

_RIGHT_OF_WAY = 0.05
# A key passes through several threads before it is seen here. By default each would wait 5 ms for its turn.
_TURN = 0.0002


class Pacer:
    def __init__(self) -> None:
        self._resume_at = 0.0
        sys.setswitchinterval(_TURN)

    @property
    def quiet_for(self) -> float:
        """The seconds since the work last had to rest."""
        return time.monotonic() - self._resume_at

    def give_way(self, seconds: float = _RIGHT_OF_WAY) -> None:
        self._resume_at = time.monotonic() + seconds

    def each(self, job: Job, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            job.checkpoint(max(-self.quiet_for, 0))
            yield item
