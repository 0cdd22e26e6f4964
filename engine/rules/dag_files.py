"""Rules about what a DAG's file says, apart from its timetable."""

import os
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from dagwhen.engine.errors import Unresolved
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.pairing import has_unknown_id
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.rules.rule import Note, ProjectRule, RunContext, RunRule, ScheduleRule, Severity, UnresolvedRule
from dagwhen.engine.settings.code_writer import CodeWriter
from dagwhen.engine.settings.dag_facts import DagFacts, TaskDates
from dagwhen.engine.settings.resolve import Settings
from dagwhen.engine.settings.spec import CUSTOM_CLASS, WHOLE_FILE, ScheduleSpec
from dagwhen.engine.text import listed, quoted
from dagwhen.engine.times.formatting import format_time, iso_day, iso_in
from dagwhen.engine.times.instants import DAY, MINUTE, Instant

_DUPLICATES_NAMED = 3
_RUNS_SAMPLED = 50
_ONLY_FOR_DISPLAY = {"description", "tags", "default_view", "orientation", "owner_links", "dag_display_name"}


def is_yaml(file: Path | None) -> bool:
    """Whether a fix for this file must be written as dag-factory reads it."""
    return file is not None and file.suffix.lower() in (".yml", ".yaml")


def _problem_keys(spec: ScheduleSpec, error: Unresolved) -> frozenset[str]:
    return frozenset(key for key, _ in spec.problems) or frozenset([error.key or WHOLE_FILE])


class RejectedDag(UnresolvedRule):
    code = "import-error"
    severity = Severity.ERROR
    summary = "Airflow would not load the DAG"

    @classmethod
    def check_unresolved(cls, spec: ScheduleSpec, error: Unresolved) -> Iterator[Note]:
        if spec.is_rejected:
            yield Note(cls, str(error), causes=_problem_keys(spec, error))


class UnresolvedSchedule(UnresolvedRule):
    code = "unresolved"
    severity = Severity.ERROR
    summary = "A schedule cannot be worked out from its file"

    @classmethod
    def check_unresolved(cls, spec: ScheduleSpec, error: Unresolved) -> Iterator[Note]:
        if not spec.is_rejected:
            yield Note(cls, str(error), cls._fix(spec), causes=_problem_keys(spec, error))

    @staticmethod
    def _fix(spec: ScheduleSpec) -> str:
        if not (spec.dag and spec.problems):
            return ""
        if any(key == CUSTOM_CLASS for key, _ in spec.problems):
            return "Check this DAG on its own with --timetable FILE:Class, which runs the class. Then waive this."
        if "masks as a secret" in spec.problem:
            return "If it is no secret, give it a name that Airflow does not mask. Or waive this."
        if "Variable.get" in spec.problem:
            return "Give the Variable a value, with --variables or `variables` in the configuration. Or waive this."
        if "is set in the deployment" in spec.problem:
            return "Give it a default in the code, or set it in the project's compose file or .env. Or waive this."
        return "State it so that it can be read without running the file. Or waive this."


NO_SCHEDULE_CODES = (RejectedDag.code, UnresolvedSchedule.code)
"""A DAG whose runs cannot be predicted has a finding with one of these."""


class DuplicateId(ProjectRule):
    code = "duplicate-id"
    severity = Severity.ERROR
    summary = "Two DAGs have one id"

    @classmethod
    def check_project(cls, project: LoadedProject) -> Iterator[tuple[ScheduleSpec, Note]]:
        """One note for each DAG whose id is already taken, or for the first if it alone was asked about."""
        asked = {spec.key for spec in project.selected}
        deployments: dict[tuple[str, Path | None], list[ScheduleSpec]] = {}
        for spec in project.specs:
            if spec.dag and not (spec.problems or has_unknown_id(spec)) and len(project.named(spec.name)) > 1:
                deployments.setdefault((spec.name, _dags_folder(spec.dag.location.file)), []).append(spec)
        for alike in (each for each in deployments.values() if len(each) > 1):
            wanted = [each for each in alike if each.key in asked]
            for spec in [each for each in wanted if each is not alike[0]] or wanted:
                places = [other.place for other in alike if other is not spec]
                others = listed([*places[:_DUPLICATES_NAMED], *(["elsewhere"] if places[_DUPLICATES_NAMED:] else [])])
                message = f"The DAG at {others} has this id too. Airflow keeps only one, and which one can change."
                yield spec, Note(cls, message, "Rename one, or delete it.")


def _dags_folder(file: Path) -> Path | None:
    """A repository may hold several deployments, each with a folder of this name."""
    return next((each for each in reversed(Path(os.path.abspath(file)).parents) if each.name == "dags"), None)


class WrongRelease(ScheduleRule, UnresolvedRule):
    """The file uses something that the project's major release of Airflow does not have."""

    severity = Severity.ERROR
    fails_on: int
    fix: str

    @staticmethod
    def _missing_feature(dag: DagFacts, major: int) -> str:
        return dag.airflow_2_hint if major == 3 else dag.airflow_3_hint

    @classmethod
    def _check(cls, spec: ScheduleSpec) -> Iterator[Note]:
        if (
            spec.dag
            and (feature := cls._missing_feature(spec.dag, cls.fails_on))
            and spec.release.major == cls.fails_on
        ):
            message = f"The file uses {feature}, which Airflow {spec.release} does not have, so it does not import."
            yield Note(cls, message, cls.fix)

    @classmethod
    def check_schedule(cls, prediction: Prediction) -> Iterator[Note]:
        return cls._check(prediction.spec)

    @classmethod
    def check_unresolved(cls, spec: ScheduleSpec, error: Unresolved) -> Iterator[Note]:
        return cls._check(spec)


class NeedsAirflow2(WrongRelease):
    code = "needs-airflow-2"
    summary = "The file does not import on Airflow 3"
    fails_on = 3
    fix = "Port the file to Airflow 3. If it runs on Airflow 2, set that release for the project."


class NeedsAirflow3(WrongRelease):
    code = "needs-airflow-3"
    summary = "The file does not import on Airflow 2"
    fails_on = 2
    fix = "Write the file for Airflow 2. If it runs on Airflow 3, set that release for the project."


class MovingStart(ScheduleRule):
    code = "moving-start"
    severity = Severity.WARNING
    summary = "The start date moves"

    @classmethod
    def check_schedule(cls, prediction: Prediction) -> Iterator[Note]:
        settings, dag = prediction.settings, prediction.spec.dag
        if not (dag and dag.moving_start and settings.kind.is_time_based):
            return
        zone, start = settings.zone, settings.restriction.earliest
        start = settings.now if start is None else start
        # A fixed period counts from the start's time of day. A cron takes only its zone.
        fixed = start - start % MINUTE if settings.kind.every else zone.day_start(zone.day(start))
        yield Note(
            cls,
            f"The start date, {quoted(dag.moving_start)}, moves each time the file is parsed, so runs can be lost.",
            f"Write a fixed date in the same zone, so that the runs stay where they are: {cls._code(settings, fixed)}.",
            level=Severity.INFO if cls._is_safe_in_yaml(prediction) else None,
        )

    @staticmethod
    def _code(settings: Settings, start: Instant) -> str:
        if not is_yaml(settings.spec.file):
            return f"start_date={CodeWriter(settings.release, settings.zone).moment(start)}"
        wall = settings.zone.wall(start)  # dag-factory takes the zone from the `timezone` beside it.
        if settings.spec.file and settings.spec.file.name == "METADATA.yml":  # gusty passes text on, but no dates.
            return f'start_date: "{iso_in(start, settings.zone)}" in default_args'
        return f"start_date: {iso_day(wall // DAY)}" + (f" {format_time(wall)}:00" if wall % DAY else "")

    @staticmethod
    def _is_safe_in_yaml(prediction: Prediction) -> bool:
        """`start_date: 2 days` is dag-factory's usual spelling, and loses no run if it is far enough back."""
        settings, timeline = prediction.settings, prediction.timeline
        if not is_yaml(settings.spec.file) or (start := settings.restriction.earliest) is None:
            return False
        first = timeline.upcoming_position()
        coming = [run.run_after for run in timeline.runs(first, first + _RUNS_SAMPLED)]
        longest = max((later - earlier for earlier, later in pairwise(coming)), default=None)
        return longest is not None and settings.now - start >= 2 * longest


class IgnoredArgument(ScheduleRule):
    code = "ignored-argument"
    severity = Severity.WARNING
    summary = "An argument in default_args has no effect"

    @classmethod
    def check_schedule(cls, prediction: Prediction) -> Iterator[Note]:
        settings, dag = prediction.settings, prediction.spec.dag
        if not (dag and dag.ignored_arguments):
            return
        given = listed(f"{name}={code}" for name, code in dag.ignored_arguments.items())
        effects = {
            "catchup": f"catchup is {'on' if settings.restriction.catchup else 'off'}",
            "max_active_runs": f"up to {settings.max_active_runs} runs can be active at once",
            **dict.fromkeys(("schedule", "schedule_interval"), f"the schedule is {settings.kind.summary}"),
        }
        results = dict.fromkeys(effects[name] for name in dag.ignored_arguments if name in effects)
        yield Note(
            cls,
            f"default_args has {given}, but Airflow does not look there{f', so {listed(results)}' if results else ''}.",
            cls._fix(dag),
            count=len(dag.ignored_arguments),
            level=Severity.INFO if dag.ignored_arguments.keys() <= _ONLY_FOR_DISPLAY else None,
            causes=frozenset(dag.ignored_arguments),
        )

    @staticmethod
    def _fix(dag: DagFacts) -> str:
        if dag.ignored_arguments.keys() <= dag.argument_names:
            return "The DAG has a value of its own, so take this one out of default_args."
        fix = "Pass it to the DAG itself, or take it out of default_args."
        catches_up = dag.ignored_arguments.get("catchup") == "True"
        return fix + " With catchup on, Airflow creates every run since the DAG's last one." * catches_up


class NoTasks(RunRule):
    """Airflow gives a run only the tasks whose start and end dates include its logical date.

    With none, it succeeds at once.
    """

    code = "no-tasks"
    severity = Severity.WARNING
    needs_logical_date = True
    summary = "A run turns green with no task in it"
    order_in_run = 14
    worse_when_more_frequent = True
    for_manual_runs = True

    @cached_property
    def _tasks(self) -> frozenset[TaskDates]:
        spec, (start, end, _) = self.settings.spec, self.settings.restriction
        own = spec.dag.task_dates if spec.dag and spec.dag.task_dates else {TaskDates()}
        # A start or end date that overrides the file's also overrides those of the tasks.
        return frozenset(
            TaskDates(
                start if task.start is None or "start" in spec.overridden else task.start,
                end if task.end is None or "end" in spec.overridden else task.end,
            )
            for task in own
        )

    @property
    def is_relevant(self) -> bool:
        return TaskDates() not in self._tasks

    @staticmethod
    def _date(context: RunContext) -> Instant:
        return context.logical_date if context.manual else context.run.start

    def is_triggered(self, context: RunContext) -> bool:
        return not any(task.includes(self._date(context)) for task in self._tasks)

    def explain(self, context: RunContext) -> Note:
        date, (dag_start, dag_end, _) = self._date(context), self.settings.restriction
        starts = [task.start for task in self._tasks if task.start is not None and task.start > date]
        ends = [task.end for task in self._tasks if task.end is not None and task.end < date]
        edge = min(starts) if starts else max(ends)
        own = edge not in (dag_start, dag_end)
        whose = "its tasks'" if own else "the"
        message = (
            f"The run turns green without running a task: its logical date, {self.when(date)}, is "
            f"{f'before {whose} start' if starts else f'after {whose} end'} date, {self.when(edge)}."
        )
        return self.note(context, message, self._fix(context, early=bool(starts), own=own))

    def _fix(self, context: RunContext, *, early: bool, own: bool) -> str:
        if context.manual:
            dateless = "" if self.settings.release.major == 2 else ", or none"
            return f"Give it {'a later' if early else 'an earlier'} logical date{dateless}."
        if early and not own:
            # Only a window that reaches back can begin before the date that the timetable starts from.
            return "If that window is wanted, backfill it: a backfill runs every task, whatever its dates."
        return f"Give the DAG, default_args and the tasks the same {'start' if early else 'end'} date."

    def same_result_until(self, context: RunContext) -> int:
        edges = [task.start for task in self._tasks if task.start is not None]
        edges += [task.end + 1 for task in self._tasks if task.end is not None]
        coming = [edge for edge in edges if edge > context.run.start]
        return context.batch.count_starting_before(min(coming)) if coming else context.batch.count
