"""Facts that need several files of a folder: whether another file calls a DAG factory, or owns an imported DAG."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from dagwhen.engine.settings.spec import ScheduleSpec

_Listing = tuple[Path | None, str]  # A schedule's file and name.
_Function = tuple[str, int]  # A function's file and line.


@dataclass(eq=False)
class CrossFileFacts:
    entered_functions: set[_Function] = field(default_factory=set)
    # Listed because its factory function was not called.
    uncalled: dict[_Listing, _Function] = field(default_factory=dict)
    imported: dict[_Listing, str] = field(default_factory=dict)  # Created by importing this module.

    def add(self, other: "CrossFileFacts") -> None:
        self.entered_functions |= other.entered_functions
        self.uncalled |= other.uncalled
        self.imported |= other.imported

    def without_duplicates(self, specs: list[ScheduleSpec]) -> list[ScheduleSpec]:
        """Drop the schedules that were listed for one file but are accounted for by another."""
        own = {(os.path.abspath(each.file), each.name) for each in specs if each.file} if self.imported else set()
        kept = []
        for spec in specs:
            listing = (spec.file, spec.name)
            if module := self.imported.get(listing):
                if (module, spec.name) in own:
                    continue
                own.add((module, spec.name))
            if self.uncalled.get(listing) not in self.entered_functions:
                kept.append(spec)
        return kept
