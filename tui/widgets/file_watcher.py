"""Noticing that files have been saved."""

from collections.abc import Iterable
from pathlib import Path

Stamp = tuple[int, int]
"""When a file was last written, and its size."""


class Watcher:
    def __init__(self) -> None:
        self._seen: dict[Path, Stamp] = {}

    def changed(self, files: Iterable[Path]) -> list[Path]:
        """Those that differ from the last look. A file that is looked at for the first time does not."""
        stamps = {file: stamp for file in files if (stamp := stamp_of(file))}
        changed = [file for file, stamp in stamps.items() if self._seen.get(file, stamp) != stamp]
        self._seen |= stamps
        return changed


def stamp_of(file: Path) -> Stamp | None:
    try:
        status = file.stat()
    except OSError:
        return None  # An editor may be half-way through replacing it.
    return status.st_mtime_ns, status.st_size
