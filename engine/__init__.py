"""When an Airflow schedule runs, what each run is called and which data it reads.

Only the names in `__all__`, and `dagwhen.engine.plugin`, are public.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from dagwhen.engine.errors import InputError

if TYPE_CHECKING:
    from dagwhen.engine.api import (
        Finding,
        History,
        HistoryRun,
        Link,
        PlannedRun,
        Project,
        RenderedTemplate,
        Run,
        Schedule,
        load,
        load_history,
        load_project,
    )

__all__ = [
    "Finding",
    "History",
    "HistoryRun",
    "InputError",
    "Link",
    "PlannedRun",
    "Project",
    "RenderedTemplate",
    "Run",
    "Schedule",
    "load",
    "load_history",
    "load_project",
]


def __getattr__(name: str) -> object:
    # The API needs every reader, which the plugin and the explorer's first frame do without.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("dagwhen.engine.api"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
