"""Reads and checks a project on a thread, shows its rows as they arrive, and gives way to key presses."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import TypeVar

from dagwhen.engine.errors import InputError
from dagwhen.engine.history.runs import RunHistory
from dagwhen.engine.history.schedules import completed_project, project_from_history
from dagwhen.engine.project.project import LoadedProject, LoadRequest
from dagwhen.engine.project.source_argument import read_project
from dagwhen.engine.queries.overview import Overview, OverviewEntry, check_entries
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import listed
from dagwhen.tui.widgets.jobs import BackgroundJob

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

    def checkpoint(self, job: BackgroundJob) -> None:
        job.checkpoint(max(self._paused_until - time.monotonic(), 0))

    def each(self, job: BackgroundJob, items: Iterable[T]) -> Iterator[T]:
        """Like `job.each`, but waits out any pause before each item."""
        for item in items:
            self.checkpoint(job)
            yield item


class ProgressiveRead:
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

    def read_files(self) -> LoadedProject:
        return read_project(self._request, self._each_file, None if self._is_reload else self._add_provisional)

    def complete(self, project: LoadedProject, history: RunHistory) -> LoadedProject:
        """With the release and the schedules that the history shows. A project with no files gets all its DAGs so."""
        project = project if self._request.paths else project_from_history(history, self._request)
        return completed_project(project, history, lambda request: read_project(request, self._each_file))

    def check(self, project: LoadedProject) -> Overview:
        throttled = partial(self._throttle.each, self._job)
        if not project.selected:
            places = listed(each.path for each in self._request.paths) or "Airflow"
            raise InputError(f"There is no DAG or schedule in {places}.")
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
