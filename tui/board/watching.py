"""Noticing that a project's files have been saved, added or removed."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import recording_reads
from dagwhen.engine.project.discovery import files_under
from dagwhen.engine.project.project import LoadRequest
from dagwhen.tui.screens.watching import Stamp, stamp_of

_REST = 40  # Times as long as a look took, before the next,
_LEAST_REST, _MOST_REST = 0.4, 3.0  # within these seconds.


class Files:
    """Those in the folders that were opened, and whatever else was read for them, such as helpers and pins."""

    def __init__(self, request: LoadRequest) -> None:
        self._places = [place.path for place in request.paths]
        self._read: set[Path] = set()
        self._stamps: dict[Path, Stamp | None] = {}
        self._was_overtaken = False
        self._next_look = 0.0

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._next_look

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Around a reading. Stamping its files first would delay its first rows."""
        began = time.time_ns()
        try:
            with recording_reads(self._read):
                yield
        finally:
            self._stamps, ended = self._look(), time.time_ns()
            self._was_overtaken = any(began < stamp[0] <= ended for stamp in self._stamps.values() if stamp)

    def have_changed(self) -> bool:
        began = time.thread_time()
        changed = self._was_overtaken or self._look() != self._stamps
        self._next_look = time.monotonic() + min(max(_REST * (time.thread_time() - began), _LEAST_REST), _MOST_REST)
        return changed

    def _look(self) -> dict[Path, Stamp | None]:
        files = {*self._read, *(path for path in self._places if not path.is_dir())}
        for folder in filter(Path.is_dir, self._places):
            with suppress(InputError):  # The reading says what is wrong.
                files.update(files_under(folder))
        return {file: stamp_of(file) for file in files}
