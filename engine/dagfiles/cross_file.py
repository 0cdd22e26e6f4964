"""What the files of a folder show of each other."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from dagwhen.engine.settings.spec import ScheduleSpec

_Listing = tuple[Path | None, str]  # A source's file and name.
_Function = tuple[str, int]  # By file and line.


@dataclass(eq=False)
class CrossFileFacts:
    entered: set[_Function] = field(default_factory=set)
    idle: dict[_Listing, _Function] = field(default_factory=dict)  # Listed since that was not seen to be called.
    imported: dict[_Listing, str] = field(default_factory=dict)  # Made by the import of that module.

    def add(self, other: "CrossFileFacts") -> None:
        self.entered |= other.entered
        self.idle |= other.idle
        self.imported |= other.imported

    def without_duplicates(self, specs: list[ScheduleSpec]) -> list[ScheduleSpec]:
        """Drop what was listed for one file, and turned out to be accounted for by another."""
        own = {(os.path.abspath(each.file), each.name) for each in specs if each.file} if self.imported else set()
        kept = []
        for spec in specs:
            listing = (spec.file, spec.name)
            if module := self.imported.get(listing):
                if (module, spec.name) in own:
                    continue
                own.add((module, spec.name))
            if self.idle.get(listing) not in self.entered:
                kept.append(spec)
        return kept
