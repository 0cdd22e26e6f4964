"""Reading a project, checking it, and doing both again when its files change. All of it is on threads."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

from textual.message import Message

from dagwhen.engine.answers.overview.entry import Entry
from dagwhen.engine.answers.overview.overview import Overview
from dagwhen.engine.errors import InputError
from dagwhen.engine.project.opening import read_project
from dagwhen.engine.project.project import Project, Request
from dagwhen.engine.settings.source import Source
from dagwhen.engine.text import listed
from dagwhen.engine.times.instants import Instant
from dagwhen.tui.board.watching import Files
from dagwhen.tui.board.what_ifs import WhatIfs
from dagwhen.tui.clock import real_time
from dagwhen.tui.jobs import Job, Jobs

T = TypeVar("T")

_FIRST_ROWS = 0.02  # Seconds from the first entry to showing it,
_MORE_ROWS = 0.4  # between one showing and the next,
_STALE_ROWS = 2.0  # and before an overview that is whole gives way to one that is not.
_RIGHT_OF_WAY = 0.05
_CHECKED_TOGETHER = 50
_FEW_FILES = 30


class Follower:
    @dataclass
    class Changed(Message, bubble=False):
        overview: Overview

    @dataclass
    class Failed(Message, bubble=False):
        error: InputError

    def __init__(self, request: Request, jobs: Jobs, post: Callable[[Message], object], call: Callable[..., object]):
        """`call` runs a function on the screen's own thread."""
        self._request, self._jobs, self._post, self._call = request, jobs, post, call
        self.as_read = Overview.of(Project(request, (), ()), ())
        self.is_read = False  # Until then, the overview has only some of the project.
        self.trouble = ""  # Why the latest reading failed.
        self.what_ifs = WhatIfs()
        self._files = Files(request)
        self._resume_at = 0.0

    def give_way(self) -> None:
        """Python runs one thread at a time, so the work rests while a key is being answered."""
        self._resume_at = time.monotonic() + _RIGHT_OF_WAY

    def paced(self, job: Job, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            job.checkpoint(max(self._resume_at - time.monotonic(), 0))
            yield item

    def read(self) -> None:
        request = replace(self._request, clock=real_time()) if self.is_read else self._request
        self._jobs.start("read", "Reading", lambda job: _Reading(self, job, request).run(self._files), self._finish)

    @property
    def is_time_to_watch(self) -> bool:
        return self._files.is_due

    def watch(self) -> None:
        if not {"read", "watch"} & self._jobs.running.keys():
            self._jobs.start(
                "watch", "", lambda job: self._files.have_changed(), lambda yes: self._read_if(yes is True)
            )

    def _read_if(self, changed: bool) -> None:
        if changed:
            self.read()

    def keep_time(self, clock: Instant) -> None:
        if not self._jobs.running:
            self._adopt(self.as_read.at(clock))

    def apply_what_ifs(self) -> None:
        self._jobs.drop("what-if")
        self._adopt(self.as_read)

    def offer(self, job: Job, overview: Overview, *, is_read: bool) -> None:
        """From the reading's thread: how far it has come."""

        def adopt() -> None:
            if self._jobs.running.get("read") is job:
                self.is_read = is_read
                self._adopt(overview)

        self._call(adopt)

    def _finish(self, outcome: Overview | InputError) -> None:
        if isinstance(outcome, InputError):
            self.trouble = ("This is the earlier version. " if self.is_read else "") + str(outcome)
            self._post(self.Failed(outcome))
        else:
            self.is_read, self.trouble = True, ""
            self._adopt(outcome)

    def _adopt(self, overview: Overview) -> None:
        self.as_read, edits = overview, dict(self.what_ifs.changes)

        def work(job: Job) -> Overview:
            return overview.what_if(edits, lambda entries: self.paced(job, entries)).at(overview.clock)

        def done(outcome: Overview | InputError) -> None:
            if isinstance(outcome, InputError):
                self.trouble, outcome = f"The what-if does not apply. {outcome}", overview
            else:
                self.what_ifs.forget_those_come_true(outcome)
            self._post(self.Changed(outcome))
            if self.as_read is not overview:
                self._adopt(self.as_read)

        if not edits:
            self._post(self.Changed(overview))
        elif "what-if" not in self._jobs.running:
            self._jobs.start("what-if", "Checking sensors", work, done)


class _Reading:
    """One pass over the files."""

    def __init__(self, follower: Follower, job: Job, request: Request) -> None:
        self._follower, self._job, self._request = follower, job, request
        self._is_first = not follower.is_read
        self._due = None if self._is_first else time.monotonic() + _STALE_ROWS
        self._early: list[Entry] = []
        self._unsettled = Project(request, (), ())

    def run(self, files: Files) -> Overview:
        with files.noting():
            project = read_project(self._request, self._each_file, self._seen if self._is_first else None)
            if not project.selected:
                raise InputError(
                    f"There is no DAG or schedule in {listed(each.path for each in project.request.places)}."
                )
            sources = self._follower.paced(self._job, project.sources)
            overview = Overview.of(project, [Entry.of(project, source) for source in sources])
            unchecked = list(dict.fromkeys([*overview.selected, *overview.entries]))
            self._due = 0 if self._is_first and unchecked[_CHECKED_TOGETHER:] else self._due
            for first in range(0, len(unchecked), _CHECKED_TOGETHER):
                self._job.label = f"Checking {first:,} of {len(unchecked):,}"
                if self._is_due():
                    self._follower.offer(self._job, overview, is_read=True)
                entries = unchecked[first : first + _CHECKED_TOGETHER]
                overview = overview.checked(entries, lambda each: self._follower.paced(self._job, each))
        return overview

    def _each_file(self, files: list[Path]) -> Iterator[Path]:
        if self._is_first and len(files) <= _FEW_FILES:
            self._due = time.monotonic() + _MORE_ROWS  # So soon done that its first picture can be whole.
        for done, file in enumerate(self._follower.paced(self._job, files)):
            self._job.label = f"Reading {done:,} of {len(files):,} files"
            self._offer_early()
            yield file
        self._offer_early()

    def _seen(self, sources: list[Source]) -> None:
        request = self._request
        for source in self._follower.paced(self._job, sources):
            if not request.only or any(fnmatchcase(source.name, glob) for glob in request.only):
                self._early.append(Entry.of(self._unsettled, source.changed(request.settings, lenient=True)))
                self._offer_early()

    def _offer_early(self) -> None:
        if self._early and self._is_due():
            sources = tuple(entry.source for entry in self._early)
            project = replace(self._unsettled, sources=sources, selected=sources)
            self._follower.offer(self._job, Overview.of(project, self._early), is_read=False)

    def _is_due(self) -> bool:
        now = time.monotonic()
        self._due = now + _FIRST_ROWS if self._due is None else self._due
        if is_due := now >= self._due:
            self._due = now + _MORE_ROWS
        return is_due
