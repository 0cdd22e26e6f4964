"""The schedule that the explorer has open, as it is in its file, and reloading it when the file changes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from textual.message import Message

from dagwhen.engine.errors import InputError
from dagwhen.engine.history.runs import RunHistory
from dagwhen.engine.project.project import LoadedProject, LoadRequest, SourcePath
from dagwhen.engine.project.source_argument import read_project
from dagwhen.engine.settings.spec import WHOLE_FILE, ScheduleSpec
from dagwhen.tui.clock import real_time
from dagwhen.tui.widgets.jobs import BackgroundJob, JobRunner


class OpenFile:
    class Reloaded(Message, bubble=False):
        def __init__(self, notice: str) -> None:
            super().__init__()
            self.notice = notice

    class ReloadFailed(Message, bubble=False):
        def __init__(self, notice: str) -> None:
            super().__init__()
            self.notice = notice

    class HistoryApplied(Message, bubble=False):
        def __init__(self, *, has_changed: bool) -> None:
            super().__init__()
            self.has_changed = has_changed  # The history has settled the schedule's release, reading or cron.

    def __init__(
        self, spec: ScheduleSpec, project: LoadedProject | None, jobs: JobRunner, post: Callable[[Message], object]
    ) -> None:
        self.spec, self.project = spec, project
        self._jobs, self._post = jobs, post
        self.history: RunHistory | None = None  # The one that `project` has been completed from.
        self._latest_history: RunHistory | None = None
        self.seen = _in_schedule_file(spec)  # The schedules that saving may replace without asking.

    @property
    def template_files(self) -> list[Path]:
        """The other files in which the open DAG's templates are written."""
        values = self.spec.dag.templates.values if self.spec.dag else ()
        return sorted({each.file for each in values if each.file != self.spec.file})

    def mark_saved(self, saved: list[ScheduleSpec]) -> None:
        """The first saved schedule becomes the open one, unless what is open is a DAG."""
        self.seen = saved
        if (file := saved[0].file) and not self.spec.is_dag:
            self._jobs.cancel("read", "complete")
            self.spec = saved[0]
            self.project = LoadedProject(
                LoadRequest(real_time(), (SourcePath(file, saved[0].name),)), (saved[0],), (saved[0],)
            )

    def reload(self, changed: list[Path]) -> None:
        """`changed` may include holiday files, which are read again whenever the schedule is resolved."""
        if self.project and any(each in changed for each in (self.spec.file, *self.template_files)):
            self._jobs.cancel("complete")
            work = partial(_read, self.project.request, self.spec, self._latest_history)
            self._jobs.start("read", "Reading", work, partial(self._finish_reload, self._latest_history))
        else:
            self._post(self.Reloaded(f"Reloaded {changed[0]}."))

    def apply_history(self, history: RunHistory) -> None:
        """Complete the project from it. If the file is being read, that is done afterwards."""
        self._latest_history, project, spec = history, self.project, self.spec

        def work(job: BackgroundJob) -> tuple[LoadedProject, ScheduleSpec]:
            assert project
            completed = _completed(project, history, job)
            return completed, next((each for each in completed.specs if each.key == spec.key), spec)

        def done(result: tuple[LoadedProject, ScheduleSpec] | InputError) -> None:
            if isinstance(result, InputError):
                self._post(self.ReloadFailed(f"The history cannot be used. {result}"))
            else:
                (self.project, self.spec), self.history = result, history
                self._post(self.HistoryApplied(has_changed=self.spec is not spec))

        if project and "read" not in self._jobs.running:
            self._jobs.start("complete", "", work, done)

    def _finish_reload(
        self, history: RunHistory | None, result: tuple[LoadedProject, ScheduleSpec] | InputError
    ) -> None:
        file = self.spec.file
        if isinstance(result, InputError):
            self._post(
                self.ReloadFailed(f"{file} could not be reloaded, so this is still the earlier version. {result}")
            )
        else:
            (self.project, self.spec), self.history = result, history
            if not self.spec.is_dag:
                self.seen = [*_in_schedule_file(self.spec), *self.seen[1:]]
            self._post(self.Reloaded(f"Reloaded {file}."))
        if self._latest_history and self._latest_history is not self.history:
            self.apply_history(self._latest_history)


def _completed(project: LoadedProject, history: RunHistory, job: BackgroundJob) -> LoadedProject:
    from dagwhen.engine.history.schedules import completed_project  # The first frame does not need it.

    return completed_project(project, history, lambda request: read_project(request, job.each))


def _read(
    request: LoadRequest, old: ScheduleSpec, history: RunHistory | None, job: BackgroundJob
) -> tuple[LoadedProject, ScheduleSpec]:
    project = read_project(request, job.each)
    project = _completed(project, history, job) if history else project
    in_file = [each for each in project.selected if each.file == old.file]
    found = [each for each in in_file if each.name == old.name] or in_file
    if len(found) != 1:
        raise InputError(f"{old.name} is not in the file.")
    if _is_broken(found[0]) and not _is_broken(old):
        raise InputError(found[0].problem)
    return project, found[0]


def _in_schedule_file(spec: ScheduleSpec) -> list[ScheduleSpec]:
    """The schedule as its schedule file has it, without any flags. Empty if it is not from a schedule file."""
    if spec.file is None or spec.is_dag:
        return []
    from dagwhen.engine.settings.schedule_file import read_schedule_file  # Few sessions use schedule files.

    try:
        return [each for each in read_schedule_file(spec.file) if each.name == spec.name]
    except InputError:
        return []


def _is_broken(spec: ScheduleSpec) -> bool:
    return any(problem.key == WHOLE_FILE for problem in spec.problems)
