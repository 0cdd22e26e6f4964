"""Notes about what a run's tasks do."""

from dagwhen.engine.lazy import lazy
from dagwhen.engine.notes.codes import Code, Note
from dagwhen.engine.notes.rule import Case, Rule
from dagwhen.engine.settings.dag_facts import TaskDates
from dagwhen.engine.times.instants import Instant


class NoTasks(Rule):
    """Airflow gives a run only the tasks whose own dates hold its logical date. With none, it succeeds at once."""

    code = Code.NO_TASKS
    for_manual_runs = True

    @lazy
    def _tasks(self) -> frozenset[TaskDates]:
        source, (start, end, _) = self.settings.source, self.settings.restriction
        own = source.dag.task_dates if source.dag and source.dag.task_dates else {TaskDates()}
        # A date that is given on top of the file's stands for the tasks' too.
        return frozenset(
            TaskDates(
                start if task.start is None or "start" in source.overridden else task.start,
                end if task.end is None or "end" in source.overridden else task.end,
            )
            for task in own
        )

    @property
    def relevant(self) -> bool:
        return TaskDates() not in self._tasks

    @staticmethod
    def _date(case: Case) -> Instant:
        return case.logical_date if case.manual else case.run.start

    def holds(self, case: Case) -> bool:
        return not any(task.hold(self._date(case)) for task in self._tasks)

    def explain(self, case: Case) -> Note:
        date, (dag_start, dag_end, _) = self._date(case), self.settings.restriction
        starts = [task.start for task in self._tasks if task.start is not None and task.start > date]
        ends = [task.end for task in self._tasks if task.end is not None and task.end < date]
        edge = min(starts) if starts else max(ends)
        own = edge not in (dag_start, dag_end)
        whose = "its tasks'" if own else "the"
        message = (
            f"The run turns green without running a task: its logical date, {self.when(date)}, is "
            f"{f'before {whose} start' if starts else f'after {whose} end'} date, {self.when(edge)}."
        )
        return self.note(case, message, self._fix(case, early=bool(starts), own=own))

    def _fix(self, case: Case, *, early: bool, own: bool) -> str:
        if case.manual:
            dateless = "" if self.settings.release.major == 2 else ", or none"
            return f"Give it {'a later' if early else 'an earlier'} logical date{dateless}."
        if early and not own:
            # Only a window that reaches back can begin before the date that the timetable starts from.
            return "If that window is wanted, backfill it: a backfill runs every task, whatever its dates."
        return f"Give the DAG, default_args and the tasks the same {'start' if early else 'end'} date."

    def steady_until(self, case: Case) -> int:
        edges = [task.start for task in self._tasks if task.start is not None]
        edges += [task.end + 1 for task in self._tasks if task.end is not None]
        coming = [edge for edge in edges if edge > case.run.start]
        return case.stretch.count_opening_before(min(coming)) if coming else case.stretch.count
