"""Rules about what really ran: missed and failed runs, and DAGs that Airflow does not run as their files say."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar

from dagwhen.engine.history.runs import DagRun, DagStatus, Outcome
from dagwhen.engine.rules.rule import HistoryRule, Note, Severity
from dagwhen.engine.text import listed, printable, quoted
from dagwhen.engine.times.formatting import format_minute, format_span
from dagwhen.engine.times.instants import Instant

if TYPE_CHECKING:
    from dagwhen.engine.history.project_history import DagHistory, ProjectHistory


class _FaultRule(HistoryRule):
    """One note for each unbroken series with one cause."""

    severity = Severity.ERROR
    outcome: ClassVar[Outcome]
    verbs: ClassVar[tuple[str, str]]

    @classmethod
    def check_history(cls, history: ProjectHistory, dag: DagHistory, since: Instant, until: Instant) -> Iterator[Note]:
        for series in dag.faults(since, until):
            runs, evidence = series
            if runs[0].outcome is not cls.outcome:
                continue
            first, last = runs[0].run_after, runs[-1].run_after
            subject = "The run" if len(runs) == 1 else f"{len(runs):,} runs"
            sentences = (
                f"{subject} due {format_span(first, last, dag.zone)} {cls.verbs[len(runs) > 1]}.",
                evidence.text,
                cls._consequence(dag, runs),
            )
            yield Note(
                cls,
                printable(" ".join(filter(None, sentences))),
                cls._fix(history, dag, runs),
                first,
                last,
                count=len(runs),
                level=None if dag.may_read_dates else Severity.INFO,
                causes=frozenset({evidence.cause or ""}),
                series=series,
            )

    @classmethod
    def _consequence(cls, dag: DagHistory, runs: Sequence[DagRun]) -> str:
        if not dag.may_read_dates:
            return "Its tasks read no date."
        start, end = runs[0].start, runs[-1].end
        if cls.outcome is Outcome.MISSED and start is not None and end is not None and start != runs[0].end:
            return f"Nothing ran for the data of {format_span(start, end, dag.zone)}."
        return ""

    @staticmethod
    def _fix(history: ProjectHistory, dag: DagHistory, runs: Sequence[DagRun]) -> str:
        from dagwhen.engine.history.rerun_script import commands_of, steps_to_repair  # Only `audit` needs these.

        commands = [
            each for step in steps_to_repair(history, ((dag, run) for run in runs)) for each in commands_of(step)
        ]
        if not any(each.obstacle for each in commands):
            return printable(" && ".join(each.line for each in commands))
        return printable(" Then: ".join(f"{each.obstacle} {each.line}".strip() for each in commands))


class MissedRun(_FaultRule):
    code = "missed-run"
    summary = "Airflow never created a run that was due"
    outcome = Outcome.MISSED
    verbs = "was never created", "were never created"


class FailedRun(_FaultRule):
    code = "failed-run"
    summary = "A run failed, and no later run has succeeded with its dates"
    outcome = Outcome.FAILED
    verbs = "failed", "failed"


class ScheduleDrift(HistoryRule):
    code = "schedule-drift"
    severity = Severity.ERROR
    summary = "Airflow runs another schedule than the file's"

    @classmethod
    def check_history(cls, history: ProjectHistory, dag: DagHistory, since: Instant, until: Instant) -> Iterator[Note]:
        if not (dag.drift and dag.prediction) or dag.status is not DagStatus.ACTIVE:
            return
        runs, is_deployed, reported = dag.drift
        own = f"the file's schedule ({dag.prediction.summary}, {dag.zone.name})"
        if not runs:
            message = f"Airflow reports the schedule {quoted(reported or '')}, and not {own}. No run shows it yet."
            yield Note(cls, message, "Deploy the file, or audit the version that is deployed.", level=Severity.INFO)
            return
        times = listed(format_minute(run.run_after, dag.zone) for run in runs[-2:])
        latest = f"Its latest {'run, due ' + times + ', does' if len(runs) == 1 else 'runs, due ' + times + ', do'}"
        message = f"{latest} not follow {own}."
        if is_deployed:
            message, fix = f"{message} Airflow already has that schedule, so its next run will.", ""
        elif reported:
            message += f" Airflow reports {quoted(reported)}."
            fix = "Deploy the file, or audit the version that is deployed."
        else:
            fix = "Check that this file is deployed, and that Airflow gives it the same zone and Variables."
        level = Severity.INFO if is_deployed else None
        yield Note(cls, message, fix, runs[0].run_after, runs[-1].run_after, count=len(runs), level=level)


def _last_run(dag: DagHistory) -> str:
    real = [run for run in dag.runs if not run.is_missed]
    return f" Its last run was due {format_minute(real[-1].run_after, dag.zone)}." if real else ""


class Paused(HistoryRule):
    code = "paused"
    severity = Severity.INFO
    summary = "The DAG is paused in Airflow"

    @classmethod
    def check_history(cls, history: ProjectHistory, dag: DagHistory, since: Instant, until: Instant) -> Iterator[Note]:
        if dag.status is DagStatus.PAUSED:
            yield Note(cls, f"It is paused, so no run after its last counts as missed.{_last_run(dag)}")


class NotDeployed(HistoryRule):
    code = "not-deployed"
    severity = Severity.INFO
    summary = "Airflow does not have the DAG"

    @classmethod
    def check_history(cls, history: ProjectHistory, dag: DagHistory, since: Instant, until: Instant) -> Iterator[Note]:
        if dag.status is not DagStatus.NOT_DEPLOYED:
            return
        if dag.reported:
            why = "its file fails to import" if dag.reported.has_import_errors else "it is gone from the deployed files"
            yield Note(cls, f"Airflow has it as stale, since {why}.{_last_run(dag)}")
        elif dag.has_dag_list:
            yield Note(cls, f"Airflow does not list it, or does not show it to this user.{_last_run(dag)}")
        elif dag.prediction and dag.prediction.settings.kind.is_time_based:
            yield Note(cls, "The history has no run of it, and does not say whether it is deployed or paused.")
