"""The `dagwhen` command."""

import atexit
import gc
import os
import sys

_INTERRUPTED = 130
_OBJECTS_A_COLLECTION = 500_000  # Imports and syntax trees make many that are no garbage.


def program() -> int:
    """`main`, for a process that ends with it. Taking each module apart on the way out would add 10 ms."""
    ended: list[int] = []
    atexit.register(_leave, ended)  # It is the first, so threads and other handlers have had their turn.
    ended.append(main())
    return ended[0]


def _leave(ended: list[int]) -> None:
    if ended:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(ended[0])


def main() -> int:
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    atexit.register(gc.freeze)  # Or Python would take every syntax tree apart on its way out.
    # The imports are in here, so that Ctrl+C is quiet from the first moment.
    try:
        from dagwhen.engine.stack import with_room
        from dagwhen.tui.commands.process import run

        return with_room(run)
    except KeyboardInterrupt:
        return _INTERRUPTED
