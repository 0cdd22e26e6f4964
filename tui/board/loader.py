"""Loads a project for the board in the background, and keeps it up to date with the files, the clock and what-ifs."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import TypeVar

from textual.message import Message
from textual.message_pump import MessagePump

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import recording_reads
from dagwhen.engine.project.discovery import files_under
from dagwhen.engine.project.project import LoadedProject, LoadRequest
from dagwhen.engine.project.source_argument import read_project
from dagwhen.engine.queries.overview import Overview, OverviewEntry
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import listed
from dagwhen.engine.times.instants import MINUTE
from dagwhen.tui.board.what_ifs import WhatIfs
from dagwhen.tui.clock import real_time
from dagwhen.tui.widgets.file_watcher import Stamp, stamp_of
from dagwhen.tui.widgets.jobs import BackgroundJob, JobRunner
from dagwhen.tui.widgets.main_screen import InputRejected

T = TypeVar("T")

_RIGHT_OF_WAY = 0.05
_BETWEEN_KEYS = 0.35
# A key passes through several threads before it is seen here. By default each would wait 5 ms for its turn.
_TURN = 0.0002


class Pacer:
    def __init__(self) -> None:
        self._resume_at = self._typing_until = 0.0
        sys.setswitchinterval(_TURN)

    @property
    def is_typing(self) -> bool:
        return time.monotonic() < self._typing_until

    @property
    def is_answering(self) -> bool:
        return time.monotonic() < self._typing_until - _BETWEEN_KEYS + _RIGHT_OF_WAY

    def give_way(self) -> None:
        self._typing_until = time.monotonic() + _BETWEEN_KEYS
        self.rest()

    def rest(self, seconds: float = _RIGHT_OF_WAY) -> None:
        self._resume_at = time.monotonic() + seconds

    def each(self, job: BackgroundJob, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            job.checkpoint(max(self._resume_at - time.monotonic(), 0))
            yield item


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


_MORE_ROWS = 0.5  # Seconds between one showing and the next.
_STALE_ROWS = 2.0  # Before an overview that is whole gives way to a newer one that is not all checked.
_FIRST_PAINT = 0.15
_CHECKED_TOGETHER = 50
_FEW_FILES = 30

Show = Callable[[Overview, bool], object]
"""Takes an overview, and whether it has all the project's schedules."""


class ProgressiveRead:
    def __init__(self, request: LoadRequest, job: BackgroundJob, pacer: Pacer, show: Show, *, is_first: bool) -> None:
        self._request, self._job, self._pacer, self._show, self._is_first = request, job, pacer, show, is_first
        self._due = time.monotonic() + (0 if is_first else _STALE_ROWS)
        self._early: list[OverviewEntry] = []
        self._shown = 0

    def run(self) -> Overview:
        paced = partial(self._pacer.each, self._job)
        project = read_project(self._request, self._each_file, self._seen if self._is_first else None)
        if not project.selected:
            raise InputError(f"There is no DAG or schedule in {listed(each.path for each in self._request.paths)}.")
        self._show_early()
        self._early.clear()
        from dagwhen.engine.queries.overview import check_entries  # The first rows need not wait for it.

        overview = Overview.of(project, [OverviewEntry.of(project, spec) for spec in paced(project.specs)])
        unchecked = list(dict.fromkeys([*overview.selected, *overview.entries]))
        for first in range(0, len(unchecked), _CHECKED_TOGETHER):
            self._job.label = f"Checking {first:,} of {len(unchecked):,}"
            if self._is_due():
                self._show(overview, True)
            overview = check_entries(overview, unchecked[first : first + _CHECKED_TOGETHER], paced)
        return overview

    def _each_file(self, files: list[Path]) -> Iterator[Path]:
        if len(files) <= _FEW_FILES:
            self._due = max(self._due, time.monotonic() + _MORE_ROWS)  # The first picture may as well be whole.
        for done, file in enumerate(self._pacer.each(self._job, files)):
            self._job.label = f"Reading {done:,} of {len(files):,} files"
            self._show_early()
            yield file

    def _seen(self, specs: list[ScheduleSpec]) -> None:
        """These stand in until the project has settled its release."""
        request = self._request
        for spec in self._pacer.each(self._job, specs):
            if not request.only or any(fnmatchcase(spec.name, glob) for glob in request.only):
                given = spec.changed(request.settings, lenient=True)
                self._early.append(OverviewEntry.of(LoadedProject(request, (given,), (given,)), given))
                self._show_early()

    def _show_early(self) -> None:
        if len(self._early) > self._shown and self._is_due():
            specs = tuple(entry.spec for entry in self._early)
            self._show(Overview.of(LoadedProject(self._request, specs, specs), self._early), False)
            if not self._shown:
                self._pacer.rest(_FIRST_PAINT)
                self._due = time.monotonic() + 2 * _FIRST_PAINT
            self._shown = len(specs)

    def _is_due(self) -> bool:
        """Rows are seldom moved under the user's fingers."""
        if is_due := (now := time.monotonic()) >= self._due + _STALE_ROWS * self._pacer.is_typing:
            self._due = now + _MORE_ROWS
        return is_due


class ProjectLoader:
    class Changed(Message, bubble=False):
        def __init__(self, overview: Overview, trouble: str) -> None:
            super().__init__()
            self.overview = overview  # With the what-ifs applied.
            self.trouble = trouble

    def __init__(self, request: LoadRequest, jobs: JobRunner, pacer: Pacer, listener: MessagePump) -> None:
        self._request, self._jobs, self._pacer, self._listener = request, jobs, pacer, listener
        self.as_read = Overview.of(LoadedProject(request, (), ()), ())
        self.is_read = False  # Until then, the overview has only some of the project.
        self.what_ifs = WhatIfs()
        self._files = Files(request)
        self._trouble = ""  # Why the latest reading failed.

    def read(self) -> None:
        is_first = not self.is_read
        request = self._request if is_first else replace(self._request, clock=real_time())

        def work(job: BackgroundJob) -> Overview:
            show = partial(self._listener.call_later, self._adopt_part, job)
            with self._files.noting():
                return ProgressiveRead(request, job, self._pacer, show, is_first=is_first).run()

        self._jobs.start("read", "ProgressiveRead", work, self._adopt_whole)

    def beat(self) -> None:
        if not self._jobs.running:
            if (now := real_time()) // MINUTE > self.as_read.clock // MINUTE:
                self._adopt(self.as_read.at(now))
            if self._files.is_due:
                self.look_at_files()

    def look_at_files(self) -> None:
        def done(changed: bool | InputError) -> None:
            if changed:
                self.read()

        self._jobs.start("watch", "", lambda _: self._files.have_changed(), done)

    def apply_what_ifs(self) -> None:
        self._jobs.drop("what-if")
        self._adopt(self.as_read)

    def _adopt_part(self, job: BackgroundJob, overview: Overview, is_read: bool) -> None:
        if self._jobs.running.get("read") is job:
            self.is_read = is_read
            self._adopt(overview)

    def _adopt_whole(self, outcome: Overview | InputError) -> None:
        if isinstance(outcome, Overview):
            self.is_read, self._trouble = True, ""
            self._adopt(outcome)
            return
        if not self.is_read:
            self._listener.post_message(InputRejected(outcome))
        self._trouble = "This is the earlier version. " * self.is_read + str(outcome)
        self._adopt(self.as_read)

    def _adopt(self, overview: Overview) -> None:
        self.as_read, edits = overview, dict(self.what_ifs.changes)

        def work(job: BackgroundJob) -> Overview:
            from dagwhen.engine.queries.overview import apply_what_ifs

            return apply_what_ifs(overview, edits, partial(self._pacer.each, job)).at(overview.clock)

        def done(outcome: Overview | InputError) -> None:
            if isinstance(outcome, InputError):
                self._listener.post_message(self.Changed(overview, f"The what-if does not apply. {outcome}"))
            else:
                self.what_ifs.forget_those_come_true(outcome)
                self._listener.post_message(self.Changed(outcome, self._trouble))
            if self.as_read is not overview:
                self._adopt(self.as_read)

        if not edits:
            self._listener.post_message(self.Changed(overview, self._trouble))
        elif "what-if" not in self._jobs.running:
            self._jobs.start("what-if", "Checking sensors", work, done)
