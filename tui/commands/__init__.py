"""The `dagwhen` command."""

import atexit
import gc

_INTERRUPTED = 130
_OBJECTS_A_COLLECTION = 500_000  # Imports and syntax trees make many that are no garbage.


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
