"""The schedule as it was read, the project around it, and noticing when its files are saved."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from textual.message import Message

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.locate import Place
from dagwhen.engine.project.opening import read_project
from dagwhen.engine.project.project import Project, Request
from dagwhen.engine.settings.source import WHOLE_FILE, Source
from dagwhen.tui.clock import real_time
from dagwhen.tui.jobs import Job, Jobs
from dagwhen.tui.screens.watching import Watcher


class OpenFile:
    @dataclass
    class Reread(Message, bubble=False):
        notice: str

    @dataclass
    class Unreadable(Message, bubble=False):
        notice: str

    def __init__(self, source: Source, project: Project | None, jobs: Jobs, post: Callable[[Message], object]) -> None:
        self.source, self.project = source, project
        self._jobs, self._post = jobs, post
        self._watcher = Watcher()

    def adopt(self, saved: Source) -> None:
        """The schedule has been saved, and that is the open one from here on."""
        assert saved.file
        self._jobs.drop("read")
        self.source, self._watcher = saved, Watcher()
        self.project = Project(Request(real_time(), (Place(saved.file, saved.name),)), (saved,), (saved,))

    def watch(self, lists: list[Path]) -> None:
        """`lists` are the files of days that the schedule names."""
        file = self.source.file
        changed = self._watcher.changed([*filter(None, [file]), *lists])
        if self.project and file in changed:
            self._jobs.start("read", "Reading", partial(_read, self.project.request, self.source), self._adopt_read)
        elif changed:
            self._post(self.Reread(f"Read {changed[0]} again."))

    def _adopt_read(self, outcome: tuple[Project, Source] | InputError) -> None:
        file = self.source.file
        if isinstance(outcome, InputError):
            self._post(self.Unreadable(f"{file} has changed, but this is still the earlier version. {outcome}"))
        else:
            self.project, self.source = outcome
            self._post(self.Reread(f"Read {file} again."))


def _read(request: Request, old: Source, job: Job) -> tuple[Project, Source]:
    project = read_project(request, job.each)
    in_file = [each for each in project.selected if each.file == old.file]
    found = [each for each in in_file if each.name == old.name] or in_file
    if len(found) != 1:
        raise InputError(f"{old.name} is gone.")
    if _is_broken(found[0]) and not _is_broken(old):
        raise InputError(found[0].problem)
    return project, found[0]


def _is_broken(source: Source) -> bool:
    return any(problem.key == WHOLE_FILE for problem in source.problems)
