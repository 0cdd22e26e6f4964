"""Room for deep recursion."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_SLOTS = 2**16  # Half a megabyte. With the frame's own few, Python has to round that up to a whole one.


def with_room(work: Callable[[], T]) -> T:
    """CPython keeps frames in blocks of 16 kB, and asks the system for one each time a call crosses an edge.

    A frame that claims far more than it uses gets a large block, and the calls below it have the rest.
    """
    return work()


with_room.__code__ = with_room.__code__.replace(co_stacksize=_SLOTS)
