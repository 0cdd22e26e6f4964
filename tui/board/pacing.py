"""Python runs one thread at a time, so work in the background rests while a key is being answered."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from dagwhen.tui.jobs import Job

T = TypeVar("T")

_RIGHT_OF_WAY = 0.05
_BETWEEN_KEYS = 0.35
# A key passes through several threads before it is seen here. By default each would wait 5 ms for its turn.
_TURN = 0.0002


class Pacer:
    def __init__(self) -> None:
        self._resume_at = self._typing_until = 0.0
        sys.setswitchinterval(_TURN)

    @property
    def is_typing(self) -> bool:
        return time.monotonic() < self._typing_until

    @property
    def is_answering(self) -> bool:
        return time.monotonic() < self._typing_until - _BETWEEN_KEYS + _RIGHT_OF_WAY

    def give_way(self) -> None:
        self._typing_until = time.monotonic() + _BETWEEN_KEYS
        self.rest()

    def rest(self, seconds: float = _RIGHT_OF_WAY) -> None:
        self._resume_at = time.monotonic() + seconds

    def each(self, job: Job, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            job.checkpoint(max(self._resume_at - time.monotonic(), 0))
            yield item
