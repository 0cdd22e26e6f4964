"""The schedule as it was read, the project around it, and noticing when its files are saved."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from textual.message import Message

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.project import LoadedProject, LoadRequest, SourcePath
from dagwhen.engine.project.source_argument import read_project
from dagwhen.engine.settings.spec import WHOLE_FILE, ScheduleSpec
from dagwhen.tui.clock import real_time
from dagwhen.tui.widgets.file_watcher import Watcher
from dagwhen.tui.widgets.jobs import BackgroundJob, JobRunner


class OpenFile:
    class Reread(Message, bubble=False):
        def __init__(self, notice: str) -> None:
            super().__init__()
            self.notice = notice

    class Unreadable(Message, bubble=False):
        def __init__(self, notice: str) -> None:
            super().__init__()
            self.notice = notice

    def __init__(
        self, spec: ScheduleSpec, project: LoadedProject | None, jobs: JobRunner, post: Callable[[Message], object]
    ) -> None:
        self.spec, self.project = spec, project
        self._jobs, self._post = jobs, post
        self._watcher = Watcher()
        self.seen = _in_schedule_file(spec)  # What saving may replace without asking.

    def adopt(self, saved: list[ScheduleSpec]) -> None:
        """The lanes have been saved. The first is the open schedule from here on, unless it is a copy of a DAG."""
        self.seen = saved
        if (file := saved[0].file) and not self.spec.is_dag:
            self._jobs.drop("read")
            self.spec, self._watcher = saved[0], Watcher()
            self._watcher.changed([file])
            self.project = LoadedProject(
                LoadRequest(real_time(), (SourcePath(file, saved[0].name),)), (saved[0],), (saved[0],)
            )

    def watch(self, lists: list[Path]) -> None:
        """`lists` are the files of days that the schedule names."""
        file = self.spec.file
        changed = self._watcher.changed([*filter(None, [file]), *lists])
        if self.project and file in changed:
            self._jobs.start("read", "Reading", partial(_read, self.project.request, self.spec), self._adopt_read)
        elif changed:
            self._post(self.Reread(f"Read {changed[0]} again."))

    def _adopt_read(self, outcome: tuple[LoadedProject, ScheduleSpec] | InputError) -> None:
        file = self.spec.file
        if isinstance(outcome, InputError):
            self._post(self.Unreadable(f"{file} has changed, but this is still the earlier version. {outcome}"))
        else:
            self.project, self.spec = outcome
            if not self.spec.is_dag:
                self.seen = [*_in_schedule_file(self.spec), *self.seen[1:]]
            self._post(self.Reread(f"Read {file} again."))


def _read(request: LoadRequest, old: ScheduleSpec, job: BackgroundJob) -> tuple[LoadedProject, ScheduleSpec]:
    project = read_project(request, job.each)
    in_file = [each for each in project.selected if each.file == old.file]
    found = [each for each in in_file if each.name == old.name] or in_file
    if len(found) != 1:
        raise InputError(f"{old.name} is gone.")
    if _is_broken(found[0]) and not _is_broken(old):
        raise InputError(found[0].problem)
    return project, found[0]


def _in_schedule_file(spec: ScheduleSpec) -> list[ScheduleSpec]:
    """The schedule without the flags on top of it. Nothing where it is from elsewhere."""
    if spec.file is None or spec.is_dag:
        return []
    from dagwhen.engine.settings.schedule_file import read_schedule_file

    try:
        return [each for each in read_schedule_file(spec.file) if each.name == spec.name]
    except InputError:
        return []


def _is_broken(spec: ScheduleSpec) -> bool:
    return any(problem.key == WHOLE_FILE for problem in spec.problems)
