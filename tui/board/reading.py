"""One pass over a project's files, on a thread, which shows how far it has come as it goes."""

import time
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from dagwhen.engine.answers.overview.entry import Entry
from dagwhen.engine.answers.overview.overview import Overview
from dagwhen.engine.errors import InputError
from dagwhen.engine.project.project import LoadedProject, LoadRequest
from dagwhen.engine.project.source_argument import read_project
from dagwhen.engine.settings.source import Source
from dagwhen.engine.text import listed
from dagwhen.tui.board.pacing import Pacer
from dagwhen.tui.jobs import Job

_MORE_ROWS = 0.5  # Seconds between one showing and the next.
_STALE_ROWS = 2.0  # Before an overview that is whole gives way to a newer one that is not all checked.
_FIRST_PAINT = 0.15
_CHECKED_TOGETHER = 50
_FEW_FILES = 30

Show = Callable[[Overview, bool], object]
"""Takes an overview, and whether it has all the project's schedules."""


class Reading:
    def __init__(self, request: LoadRequest, job: Job, pacer: Pacer, show: Show, *, is_first: bool) -> None:
        self._request, self._job, self._pacer, self._show, self._is_first = request, job, pacer, show, is_first
        self._due = time.monotonic() + (0 if is_first else _STALE_ROWS)
        self._early: list[Entry] = []
        self._shown = 0

    def run(self) -> Overview:
        paced = partial(self._pacer.each, self._job)
        project = read_project(self._request, self._each_file, self._seen if self._is_first else None)
        if not project.selected:
            raise InputError(f"There is no DAG or schedule in {listed(each.path for each in self._request.paths)}.")
        self._show_early()
        self._early.clear()
        from dagwhen.engine.answers.overview.checking import checked  # The first rows need not wait for it.

        overview = Overview.of(project, [Entry.of(project, spec) for spec in paced(project.specs)])
        unchecked = list(dict.fromkeys([*overview.selected, *overview.entries]))
        for first in range(0, len(unchecked), _CHECKED_TOGETHER):
            self._job.label = f"Checking {first:,} of {len(unchecked):,}"
            if self._is_due():
                self._show(overview, True)
            overview = checked(overview, unchecked[first : first + _CHECKED_TOGETHER], paced)
        return overview

    def _each_file(self, files: list[Path]) -> Iterator[Path]:
        if len(files) <= _FEW_FILES:
            self._due = max(self._due, time.monotonic() + _MORE_ROWS)  # The first picture may as well be whole.
        for done, file in enumerate(self._pacer.each(self._job, files)):
            self._job.label = f"Reading {done:,} of {len(files):,} files"
            self._show_early()
            yield file

    def _seen(self, specs: list[Source]) -> None:
        """These stand in until the project has settled its release."""
        request = self._request
        for spec in self._pacer.each(self._job, specs):
            if not request.only or any(fnmatchcase(spec.name, glob) for glob in request.only):
                given = spec.changed(request.settings, lenient=True)
                self._early.append(Entry.of(LoadedProject(request, (given,), (given,)), given))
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
