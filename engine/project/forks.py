"""Sharing work among copies of this process. It only ever saves time: what a copy does not hand back is done here."""

import mmap
import os
import pickle
import select
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Generic, NoReturn, TypeVar

from dagwhen.engine.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

_MOST_PROCESSES = 4  # Each reads the shared helpers for itself, so more gain little.
_FEWEST_A_PROCESS = 6
_LENGTH = 8  # The bytes that say how long a message is.


def processes_for(count: int) -> int:
    """One, unless a fork is safe: on Linux, with no other thread."""
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    return max(min(len(os.sched_getaffinity(0)), _MOST_PROCESSES, count // _FEWEST_A_PROCESS), 1)


def shared_out(
    work: Callable[[T], R], jobs: Sequence[T], processes: int, size: Callable[[T], int], can_travel: Callable[[R], bool]
) -> Generator[tuple[T, R], None, None]:
    """Each job once, with its result, in no fixed order."""
    done: set[int] = set()
    if processes > 1 and jobs:
        # Neighbours need the same helpers. Within a share the small jobs come last, so that all finish together.
        cuts = [len(jobs) * at // processes for at in range(processes + 1)]
        shares = [sorted(range(*each), key=lambda index: -size(jobs[index])) for each in pairwise(cuts)]
        with suppress(InputError):  # It is met again below, so which of several comes first is not left to chance.
            for index, result in _Team(work, jobs, shares, can_travel).results():
                if index not in done:
                    done.add(index)
                    yield jobs[index], result
    yield from ((job, work(job)) for index, job in enumerate(jobs) if index not in done)


class _Team(Generic[T, R]):
    def __init__(
        self, work: Callable[[T], R], jobs: Sequence[T], shares: list[list[int]], can_travel: Callable[[R], bool]
    ) -> None:
        self._work, self._jobs, self._shares, self._can_travel = work, jobs, shares, can_travel
        self._taken = mmap.mmap(-1, len(jobs))  # It has no lock, since a job that two take is only done twice.
        self._children: list[int] = []
        self._unread: dict[int, bytearray] = {}  # By the pipe of each copy that is still at work.
        self._poll = select.poll()

    def results(self) -> Iterator[tuple[int, R]]:
        try:
            with suppress(OSError):
                for number in range(1, len(self._shares)):
                    self._start(number)
            for index in self._turns(0):
                yield index, self._work(self._jobs[index])
                yield from self._received(wait=False)
            while self._unread:
                yield from self._received(wait=True)
        finally:
            for pipe in self._unread:
                os.close(pipe)
            for child in self._children:
                with suppress(OSError):
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)

    def _turns(self, number: int) -> Iterator[int]:
        """Its own share, and then the others' from their far ends."""
        own, *others = self._shares[number:] + self._shares[:number]
        for share in (own, *map(reversed, others)):
            for index in share:
                if not self._taken[index]:
                    self._taken[index] = 1
                    yield index

    def _start(self, number: int) -> None:
        reading, writing = os.pipe()
        self._unread[reading] = bytearray()
        self._poll.register(reading, select.POLLIN)
        try:
            if (child := os.fork()) == 0:
                self._work_and_exit(number, writing)
            self._children.append(child)
        finally:
            os.close(writing)

    def _work_and_exit(self, number: int, pipe: int) -> NoReturn:
        try:
            for inherited in self._unread:  # So that a write fails, and ends it, if the parent has gone.
                os.close(inherited)
            with open(pipe, "wb") as answers:
                for index in self._turns(number):
                    result = self._work(self._jobs[index])
                    message = pickle.dumps((index, [result] if self._can_travel(result) else []))
                    answers.write(len(message).to_bytes(_LENGTH) + message)
                    answers.flush()
        finally:
            os._exit(0)  # The parent's buffers and exit handlers are its own.

    def _received(self, *, wait: bool) -> Iterator[tuple[int, R]]:
        for pipe, _ in self._poll.poll(None if wait else 0):
            unread = self._unread[pipe]
            unread += (more := os.read(pipe, 2**16))
            if not more:
                self._poll.unregister(pipe)
                del self._unread[pipe]
                os.close(pipe)
            while len(unread) >= (end := _LENGTH + int.from_bytes(unread[:_LENGTH])):
                index, results = pickle.loads(unread[_LENGTH:end])
                del unread[:end]
                yield index, results[0] if results else self._work(self._jobs[index])
