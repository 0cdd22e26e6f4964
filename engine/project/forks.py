"""Sharing work among copies of this process. It only ever saves time: what a copy does not hand back is left to do."""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import BinaryIO, NoReturn, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MOST_PROCESSES = 4  # Each reads the shared helpers for itself, so more gain little.
_FEWEST_A_PROCESS = 12
_NEIGHBOURS = 4  # Files that lie together import the same helpers.


def processes_for(count: int) -> int:
    """One, unless a fork is safe: on Linux, with no other thread."""
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    return max(min(len(os.sched_getaffinity(0)), _MOST_PROCESSES, count // _FEWEST_A_PROCESS), 1)


def shares(items: Sequence[T], count: int) -> list[list[T]]:
    return [[item for at, item in enumerate(items) if at // _NEIGHBOURS % count == turn] for turn in range(count)]


@contextmanager
def forked(work: Callable[[T], R], jobs: Sequence[T]) -> Iterator[Iterator[R]]:
    """Begins each job in a copy. The iterator waits for their results, and leaves out any that failed."""
    children: list[tuple[int, BinaryIO]] = []
    try:
        with suppress(OSError):
            for job in jobs:
                reading, writing = os.pipe()
                pipe: BinaryIO = os.fdopen(reading, "rb")
                with os.fdopen(writing, "wb") as answer:
                    if (child := os.fork()) == 0:
                        pipe.close()
                        _work_and_exit(work, job, answer)
                children.append((child, pipe))
        yield _results(children)
    finally:
        for child, pipe in children:
            pipe.close()
            with suppress(OSError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def _work_and_exit(work: Callable[[T], R], job: T, answer: BinaryIO) -> NoReturn:
    try:
        answer.write(pickle.dumps(work(job)))
        answer.flush()
    finally:
        os._exit(0)  # The parent's buffers and exit handlers are its own.


def _results(children: list[tuple[int, BinaryIO]]) -> Iterator[R]:
    for _, pipe in children:
        with suppress(EOFError, pickle.UnpicklingError):
            yield pickle.load(pipe)
