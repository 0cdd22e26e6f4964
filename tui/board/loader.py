"""Loads a project for the board, and keeps it up to date with files, history, clock and what-ifs."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from textual.message import Message
from textual.message_pump import MessagePump

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import recording_reads
from dagwhen.engine.history.sources import earliest_needed, empty_project, join_with_history
from dagwhen.engine.project.project import LoadedProject, LoadRequest
from dagwhen.engine.queries.overview import Identity, Overview, apply_what_ifs
from dagwhen.engine.queries.run_bars import ProjectBars, project_bars
from dagwhen.engine.times.instants import MINUTE
from dagwhen.tui.board.progressive_read import ProgressiveRead, Throttle
from dagwhen.tui.board.what_ifs import WhatIfs
from dagwhen.tui.clock import real_time
from dagwhen.tui.widgets.file_watcher import FileWatcher
from dagwhen.tui.widgets.history_loader import HistoryLoader
from dagwhen.tui.widgets.jobs import BackgroundJob, JobRunner
from dagwhen.tui.widgets.main_screen import InputRejected


class _Bars(NamedTuple):
    project: LoadedProject  # As they were computed for it.
    runs: ProjectBars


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
        self.history = HistoryLoader(request, jobs, self._use_history)
        self._is_completed = False  # The project has been completed from the history.
        self._edited = self.original  # With the what-ifs.
        self._bars = _Bars(self.original.project, ProjectBars())  # Without them.
        self._edited_bars = ProjectBars()
        self._forecast_edits: dict[Identity, dict[str, str]] = {}  # The what-ifs that those are, or will be, for.

    def start(self) -> None:
        self.history.load()
        if self._request.paths:
            self.read()

    def read(self, *, files: bool = True) -> None:
        """Without `files`, the project that was read before is only completed from the history."""
        is_reload, started, files_read = self.is_loaded, time.time_ns(), set[Path]()
        request, before = replace(self._request, clock=real_time()) if is_reload else self._request, self.original

        def work(job: BackgroundJob) -> tuple[Overview, bool]:
            report = partial(self._screen.call_later, self._use_partial_result, job)
            reader = ProgressiveRead(request, job, self._throttle, report, is_reload=is_reload)
            with recording_reads(files_read):
                project = reader.read_files() if files else before.project
                if history := self.history.history:
                    project = reader.complete(project, history)
                is_same = not files and project.specs and project.specs == before.project.specs
                return before if is_same else reader.check(project), history is not None

        def done(result: tuple[Overview, bool] | InputError) -> None:
            self._files_read |= files_read
            if files:
                specs = () if isinstance(result, InputError) else result[0].project.specs
                existed = {spec.file for spec in specs if spec.file and spec.file in files_read}
                self._watcher.watch({*self._files_read, *(each.path for each in request.paths)}, started, existed)
            if isinstance(result, InputError):
                self._report_failure(result)
                return
            overview, self._is_completed = result
            self.is_loaded, self._error_message = True, ""
            self._publish(overview)
            if self.history.history and not self._is_completed:
                self.read(files=False)
            else:
                self._compute_bars()

        if files:
            self._watcher.stop()
            self.is_stale = False
        self._jobs.start("read", "Reading", work, done)

    def tick(self) -> None:
        self.history.tick()
        if self._jobs.running.keys() - {"history"}:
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

    def _use_history(self) -> None:
        if self.history.error:
            if not (self._request.paths or self.is_loaded):
                self._screen.post_message(InputRejected(self.history.error))
            self._send()
        elif "read" in self._jobs.running:
            return  # It goes on with the history when it is done.
        elif self._is_completed and self._request.paths:
            self._compute_bars()
        elif self.is_loaded or not self._request.paths:
            self.read(files=False)

    def _report_failure(self, error: InputError) -> None:
        if self.is_loaded:
            self._error_message = f"Reloading failed, so this is the earlier version. {error}"
        else:
            self._error_message = str(error)
            self._screen.post_message(InputRejected(error))
        self._publish(self.original)

    def _publish(self, overview: Overview) -> None:
        """Apply the what-ifs to a new overview, and send the result to the screen."""
        self.original, edits = overview, dict(self.what_ifs.changes)

        def work(job: BackgroundJob) -> Overview:
            return apply_what_ifs(overview, edits, partial(self._throttle.each, job)).at(overview.clock)

        def done(result: Overview | InputError) -> None:
            if isinstance(result, InputError):
                self._edited = overview
                self._send(f"The what-if cannot be applied. {result}")
            else:
                self.what_ifs.drop_already_applied(result)
                self._use_edited(result)
            if self.original is not overview:
                self._publish(self.original)

        if not edits:
            self._use_edited(overview)
        elif "what-if" not in self._jobs.running:
            self._jobs.start("what-if", "Checking sensors", work, done)

    def _use_edited(self, overview: Overview) -> None:
        self._edited = overview
        if self.what_ifs.changes != self._forecast_edits:
            self._forecast_what_ifs()
        self._send()

    def _compute_bars(self) -> None:
        """The rows show runs as scheduled until this is done."""
        project, history = self.original.project, self.history.history

        def work(job: BackgroundJob) -> _Bars:
            # Runs count as missed only up to the clock that the schedules were predicted with.
            current = project.at(real_time()) if history else project
            laid_over = (
                join_with_history(current, history, earliest_needed(empty_project(current.request)))
                if history
                else None
            )
            return _Bars(current, project_bars(current, laid_over, partial(self._throttle.checkpoint, job)))

        def done(result: _Bars | InputError) -> None:
            if isinstance(result, InputError):
                self._send(f"The runs cannot be forecast. {result}")
                return
            self._bars = result
            self._forecast_what_ifs()
            self._send()

        self._jobs.start("bars", "" if self._bars.runs.history else "Forecasting", work, done)

    def _forecast_what_ifs(self) -> None:
        (project, runs), edited = self._bars, self._edited.edited
        self._forecast_edits = dict(self.what_ifs.changes)
        self._jobs.cancel("what-if bars")
        if not (edited and project.specs):
            self._edited_bars = runs
            return

        def work(job: BackgroundJob) -> ProjectBars:
            changed = project.with_specs([(entry.original, entry.spec) for entry in edited if entry.original])
            return runs.with_what_ifs(changed, [each.name for each in edited], partial(self._throttle.checkpoint, job))

        def done(result: ProjectBars | InputError) -> None:
            self._edited_bars = runs if isinstance(result, InputError) else result
            self._send(f"The what-if cannot be forecast. {result}" if isinstance(result, InputError) else "")

        self._jobs.start("what-if bars", "Forecasting", work, done)

    def _send(self, error_message: str = "") -> None:
        message = error_message or self._error_message or self.history.problem
        self._screen.post_message(self.Changed(self._edited.with_bars(self._edited_bars), message))
