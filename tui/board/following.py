"""Keeping an overview up with the project's files, the clock and the what-ifs."""

from dataclasses import replace
from functools import partial

from textual.message import Message
from textual.message_pump import MessagePump

from dagwhen.engine.answers.overview.overview import Overview
from dagwhen.engine.errors import InputError
from dagwhen.engine.project.project import LoadedProject, LoadRequest
from dagwhen.engine.times.instants import MINUTE
from dagwhen.tui.board.pacing import Pacer
from dagwhen.tui.board.reading import Reading
from dagwhen.tui.board.watching import Files
from dagwhen.tui.board.what_ifs import WhatIfs
from dagwhen.tui.clock import real_time
from dagwhen.tui.jobs import Job, Jobs
from dagwhen.tui.screens.main import Refused


class Follower:
    class Changed(Message, bubble=False):
        def __init__(self, overview: Overview, trouble: str) -> None:
            super().__init__()
            self.overview = overview  # With the what-ifs applied.
            self.trouble = trouble

    def __init__(self, request: LoadRequest, jobs: Jobs, pacer: Pacer, listener: MessagePump) -> None:
        self._request, self._jobs, self._pacer, self._listener = request, jobs, pacer, listener
        self.as_read = Overview.of(LoadedProject(request, (), ()), ())
        self.is_read = False  # Until then, the overview has only some of the project.
        self.what_ifs = WhatIfs()
        self._files = Files(request)
        self._trouble = ""  # Why the latest reading failed.

    def read(self) -> None:
        is_first = not self.is_read
        request = self._request if is_first else replace(self._request, clock=real_time())

        def work(job: Job) -> Overview:
            show = partial(self._listener.call_later, self._adopt_part, job)
            with self._files.noting():
                return Reading(request, job, self._pacer, show, is_first=is_first).run()

        self._jobs.start("read", "Reading", work, self._adopt_whole)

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

    def _adopt_part(self, job: Job, overview: Overview, is_read: bool) -> None:
        if self._jobs.running.get("read") is job:
            self.is_read = is_read
            self._adopt(overview)

    def _adopt_whole(self, outcome: Overview | InputError) -> None:
        if isinstance(outcome, Overview):
            self.is_read, self._trouble = True, ""
            self._adopt(outcome)
            return
        if not self.is_read:
            self._listener.post_message(Refused(outcome))
        self._trouble = "This is the earlier version. " * self.is_read + str(outcome)
        self._adopt(self.as_read)

    def _adopt(self, overview: Overview) -> None:
        self.as_read, edits = overview, dict(self.what_ifs.changes)

        def work(job: Job) -> Overview:
            from dagwhen.engine.answers.overview.checking import what_if

            return what_if(overview, edits, partial(self._pacer.each, job)).at(overview.clock)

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
