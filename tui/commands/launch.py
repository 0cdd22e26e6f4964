"""Running the app. A bare `dagwhen` comes straight here, since it has nothing for click to parse."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from dagwhen.engine.project.project import LoadRequest
from dagwhen.engine.project.source_argument import default_paths
from dagwhen.engine.text import printable
from dagwhen.tui.clock import real_time
from dagwhen.tui.explorer.openings import Destination, Opening, default_opening

_SECONDS_TO_START = 1


def is_on_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def launch_by_default() -> int | None:
    """None where there is more to decide, which `explore` does."""
    if "_DAGWHEN_COMPLETE" in os.environ or not is_on_a_terminal() or default_paths(LoadRequest(real_time())):
        return None
    return launch(default_opening(), Opening())


def launch(destination: Destination, look: Opening) -> int:
    gc.disable()
    _import_textual()
    from dagwhen.tui.app import Dagwhen

    app = Dagwhen(destination, look)
    app.call_later(app.set_timer, _SECONDS_TO_START, _collect_from_here_on)
    if refusal := app.run():
        raise refusal
    if app.last_words:
        print("To get your edits back:", file=sys.stderr, flush=True)
        print(*map(printable, app.last_words), sep="\n")
    return app.return_code or 0


def _import_textual() -> None:
    """Without two slow imports that the app has no use for. Whoever asks for either later gets the real one."""
    with _standing_in("ssl", None):  # asyncio goes without.
        types = import_module("textual._types")
    with _standing_in("textual.types", types):  # It would bring in four widgets, for one alias.
        import_module("textual.app")


@contextmanager
def _standing_in(name: str, module: Any) -> Iterator[None]:
    is_absent = name not in sys.modules
    sys.modules.setdefault(name, module)
    try:
        yield
    finally:
        if is_absent:
            del sys.modules[name]


def _collect_from_here_on() -> None:
    gc.freeze()  # What has been imported stays, so no collection need look through it.
    gc.enable()
