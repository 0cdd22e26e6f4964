"""Loads a project for the board in the background, and keeps it up to date with the files, the clock and what-ifs."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import TypeVar

from textual.message import Message
from textual.message_pump import MessagePump

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import recording_reads
from dagwhen.engine.project.project import LoadedProject, LoadRequest
from dagwhen.engine.project.source_argument import read_project
from dagwhen.engine.queries.overview import Overview, OverviewEntry, apply_what_ifs, check_entries
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import listed
from dagwhen.engine.times.instants import MINUTE
from dagwhen.tui.board.what_ifs import WhatIfs
from dagwhen.tui.clock import real_time
from dagwhen.tui.widgets.file_watcher import FileWatcher
from dagwhen.tui.widgets.jobs import BackgroundJob, JobRunner
from dagwhen.tui.widgets.main_screen import InputRejected

T = TypeVar("T")

# In seconds.
_PAUSE_AFTER_KEY = 0.05
_PAUSE_FOR_FIRST_PAINT = 0.15
_NAVIGATION_TIMEOUT = 0.35  # The user counts as navigating for this long after a key.
_UPDATE_INTERVAL = 0.5  # Between partial results.
_UPDATE_POSTPONEMENT = 2.0  # Extra delay for a partial result during a reload, or while the user navigates.

_CHECK_BATCH_SIZE = 50
_SMALL_PROJECT_FILES = 30


class Throttle:
    """Pauses the board's background work after a key press, so that it does not compete with the repaint."""

    def __init__(self) -> None:
        self._paused_until = self._navigating_until = 0.0

    @property
    def is_user_navigating(self) -> bool:
        return time.monotonic() < self._navigating_until

    def key_pressed(self) -> None:
        self._navigating_until = time.monotonic() + _NAVIGATION_TIMEOUT
        self.pause(_PAUSE_AFTER_KEY)

    def pause(self, seconds: float) -> None:
        self._paused_until = time.monotonic() + seconds

    def each(self, job: BackgroundJob, items: Iterable[T]) -> Iterator[T]:
        """Like `job.each`, but waits out any pause before each item."""
        for item in items:
            job.checkpoint(max(self._paused_until - time.monotonic(), 0))
            yield item


class _ProgressiveRead:
    """Reads and checks a project once, on a thread, and reports partial results on the way."""

    def __init__(
        self,
        request: LoadRequest,
        job: BackgroundJob,
        throttle: Throttle,
        report: Callable[[Overview, bool], object],
        *,
        is_reload: bool,
    ) -> None:
        """`report` takes a partial overview, and whether it has all of the project's schedules."""
        self._request, self._job, self._throttle, self._report = request, job, throttle, report
        self._is_reload = is_reload
        self._next_update = time.monotonic() + (_UPDATE_POSTPONEMENT if is_reload else 0)
        self._provisional: list[OverviewEntry] = []
        self._reported_count = 0

    def run(self) -> Overview:
        throttled = partial(self._throttle.each, self._job)
        project = read_project(self._request, self._each_file, None if self._is_reload else self._add_provisional)
        if not project.selected:
            raise InputError(f"There is no DAG or schedule in {listed(each.path for each in self._request.paths)}.")
        self._report_provisional()
        self._provisional.clear()
        overview = Overview.of(project, [OverviewEntry.of(project, spec) for spec in throttled(project.specs)])
        unchecked = list(dict.fromkeys([*overview.selected, *overview.entries]))
        for first in range(0, len(unchecked), _CHECK_BATCH_SIZE):
            self._job.label = f"Checking {first:,} of {len(unchecked):,}"
            if self._is_update_due():
                self._report(overview, True)
            overview = check_entries(overview, unchecked[first : first + _CHECK_BATCH_SIZE], throttled)
        return overview

    def _each_file(self, files: list[Path]) -> Iterator[Path]:
        if len(files) <= _SMALL_PROJECT_FILES:  # It will probably be complete by the first update.
            self._next_update = max(self._next_update, time.monotonic() + _UPDATE_INTERVAL)
        for done, file in enumerate(self._throttle.each(self._job, files)):
            self._job.label = f"Reading {done:,} of {len(files):,} files"
            self._report_provisional()
            yield file

    def _add_provisional(self, specs: list[ScheduleSpec]) -> None:
        """These entries are provisional, because the project's Airflow version is not known until all is read."""
        request = self._request
        for spec in self._throttle.each(self._job, specs):
            if not request.only or any(fnmatchcase(spec.name, glob) for glob in request.only):
                given = replace(spec.changed(request.settings, lenient=True), ordinal=len(self._provisional))
                self._provisional.append(OverviewEntry.of(LoadedProject(request, (given,), (given,)), given))
                self._report_provisional()

    def _report_provisional(self) -> None:
        if len(self._provisional) > self._reported_count and self._is_update_due():
            specs = tuple(entry.spec for entry in self._provisional)
            self._report(Overview.of(LoadedProject(self._request, specs, specs), self._provisional), False)
            if not self._reported_count:
                self._throttle.pause(_PAUSE_FOR_FIRST_PAINT)
                self._next_update = time.monotonic() + 2 * _PAUSE_FOR_FIRST_PAINT
            self._reported_count = len(specs)

    def _is_update_due(self) -> bool:
        """An update can reorder the rows, so there are fewer of them while the user is navigating."""
        now = time.monotonic()
        is_due = now >= self._next_update + (_UPDATE_POSTPONEMENT if self._throttle.is_user_navigating else 0)
        if is_due:
            self._next_update = now + _UPDATE_INTERVAL
        return is_due


class ProjectLoader:
    """Owns the board's overview, and posts `Changed` to the screen whenever there is a new one."""

    class Changed(Message, bubble=False):
        def __init__(self, overview: Overview, error_message: str) -> None:
            super().__init__()
            self.overview = overview  # With the what-ifs applied.
            self.error_message = error_message

    def __init__(
        self, request: LoadRequest, jobs: JobRunner, watcher: FileWatcher, throttle: Throttle, screen: MessagePump
    ) -> None:
        self._request, self._jobs, self._watcher, self._throttle = request, jobs, watcher, throttle
        self._screen = screen
        self.original = Overview.of(LoadedProject(request, (), ()), ())  # Without the what-ifs.
        self.is_loaded = False  # Until then, the overview has only some of the project's schedules.
        self.is_stale = False  # A file has changed since it was read.
        self.what_ifs = WhatIfs()
        self._files_read: set[Path] = set()  # Includes helper modules and other files outside the opened folders.
        self._error_message = ""  # Why the latest read failed.

    def read(self) -> None:
        is_reload, started, files_read = self.is_loaded, time.time_ns(), set[Path]()
        request = replace(self._request, clock=real_time()) if is_reload else self._request

        def work(job: BackgroundJob) -> Overview:
            report = partial(self._screen.call_later, self._use_partial_result, job)
            with recording_reads(files_read):
                return _ProgressiveRead(request, job, self._throttle, report, is_reload=is_reload).run()

        def done(result: Overview | InputError) -> None:
            self._files_read |= files_read
            specs = result.project.specs if isinstance(result, Overview) else ()
            existed = {spec.file for spec in specs if spec.file and spec.file in files_read}
            self._watcher.watch({*self._files_read, *(each.path for each in request.paths)}, started, existed)
            self._use_final_result(result)

        self._watcher.stop()
        self.is_stale = False
        self._jobs.start("read", "Reading", work, done)

    def tick(self) -> None:
        if self._jobs.running:
            return
        if self.is_stale:
            self.read()
        elif (now := real_time()) // MINUTE > self.original.clock // MINUTE:
            self._publish(self.original.at(now))

    def apply_what_ifs(self) -> None:
        self._jobs.cancel("what-if")
        self._publish(self.original)

    def _use_partial_result(self, job: BackgroundJob, overview: Overview, is_loaded: bool) -> None:
        if self._jobs.running.get("read") is job:
            self.is_loaded = is_loaded
            self._publish(overview)

    def _use_final_result(self, result: Overview | InputError) -> None:
        if isinstance(result, Overview):
            self.is_loaded, self._error_message = True, ""
            self._publish(result)
            return
        if self.is_loaded:
            self._error_message = f"Reloading failed, so this is the earlier version. {result}"
        else:
            self._error_message = str(result)
            self._screen.post_message(InputRejected(result))
        self._publish(self.original)

    def _publish(self, overview: Overview) -> None:
        """Apply the what-ifs to a new overview, and send the result to the screen."""
        self.original, edits = overview, dict(self.what_ifs.changes)

        def work(job: BackgroundJob) -> Overview:
            return apply_what_ifs(overview, edits, partial(self._throttle.each, job)).at(overview.clock)

        def done(result: Overview | InputError) -> None:
            if isinstance(result, InputError):
                self._screen.post_message(self.Changed(overview, f"The what-if cannot be applied. {result}"))
            else:
                self.what_ifs.drop_already_applied(result)
                self._screen.post_message(self.Changed(result, self._error_message))
            if self.original is not overview:
                self._publish(self.original)

        if not edits:
            self._screen.post_message(self.Changed(overview, self._error_message))
        elif "what-if" not in self._jobs.running:
            self._jobs.start("what-if", "Checking sensors", work, done)
