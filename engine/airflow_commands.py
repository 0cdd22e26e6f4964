"""Airflow's own command lines for a schedule's release, and what makes Airflow refuse them. dagwhen never runs one."""

import shlex
from collections.abc import Mapping
from urllib.parse import quote

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.timeline import ScheduledRun, Timeline
from dagwhen.engine.times.formatting import iso
from dagwhen.engine.times.instants import HORIZON, Instant
from dagwhen.engine.timetables.run_info import Restriction

PLACEHOLDER_DAG_ID = "my_dag"


def dag_id(spec: ScheduleSpec) -> str:
    return spec.name or PLACEHOLDER_DAG_ID


def placeholder_caveats(spec: ScheduleSpec) -> list[str]:
    return [] if spec.name else [f"Replace {PLACEHOLDER_DAG_ID} with your DAG's id."]


def runs_endpoint(spec: ScheduleSpec) -> str:
    return f"/api/v{1 if spec.release.major == 2 else 2}/dags/{quote(dag_id(spec), safe='')}/dagRuns"


def clear_command(spec: ScheduleSpec, first: Instant, last: Instant, *, confirm: bool = True) -> str:
    """For the runs with logical dates from `first` to `last`. A piped script needs `confirm=False`."""
    flags = [] if confirm else ["--yes"]
    return _with_id(spec, "tasks", "clear", *flags, "--start-date", iso(first), "--end-date", iso(last))


def backfill_command(spec: ScheduleSpec, since: Instant, until: Instant) -> str:
    if spec.release.major == 2:
        return _with_id(spec, "dags", "backfill", "--start-date", iso(since), "--end-date", iso(until))
    name = dag_id(spec)
    named = [f"--dag-id={name}"] if name.startswith("-") else ["--dag-id", name]
    again = ["--reprocess-behavior", "failed"] if needs_reprocess_behavior(spec) else []
    return shlex.join(
        ["airflow", "backfill", "create", *named, "--from-date", iso(since), "--to-date", iso(until), *again]
    )


def _with_id(spec: ScheduleSpec, *words: str) -> str:
    name = dag_id(spec)
    # An id may begin with a dash, and must not be taken for a flag.
    return shlex.join(["airflow", *words, *(["--"] if name.startswith("-") else []), name])


def needs_reprocess_behavior(spec: ScheduleSpec) -> bool:
    """Airflow 3 refuses to backfill without it if a task has depends_on_past, which wait_for_downstream implies."""
    if spec.dag is None or spec.release.major == 2:
        return False
    graph, defaults = spec.dag.task_graph, spec.dag.arguments.get("default_args")
    arguments = [task.arguments.values for task in graph.tasks]
    if isinstance(defaults, Mapping) and not graph.all_ids_known:
        arguments.append(defaults)
    return any(each.get(name) for each in arguments for name in ("depends_on_past", "wait_for_downstream"))


def forbids_run_type(spec: ScheduleSpec, run_type: str) -> bool:
    allowed = spec.dag.arguments.get("allowed_run_types") if spec.dag else None
    names = (allowed,) if isinstance(allowed, str) else allowed
    # DagRunType.BACKFILL_JOB has the value "backfill".
    return isinstance(names, tuple) and all(isinstance(name, str) and not name.startswith(run_type) for name in names)


def backfill_refusal(prediction: Prediction) -> str:
    """Why Airflow backfills none of this DAG's runs, or "" if it does."""
    settings = prediction.settings
    if not settings.kind.is_time_based:
        return "It has no time-based schedule, so a backfill creates no runs."
    if not settings.kind.has_logical_date:
        return "Airflow backfills a partitioned DAG by its partitions, which dagwhen does not predict."
    if settings.kind.runs_once and not settings.release.backfills_once:
        return f"Airflow {settings.release} refuses to backfill an @once DAG."
    if forbids_run_type(prediction.spec, "backfill"):
        return "Airflow refuses to backfill it, since its allowed_run_types leaves out backfill. Add that first."
    return ""


def backfill_deadlock_limit(prediction: Prediction) -> tuple[Instant, str]:
    """The last logical date that a backfill can finish, and its name. Airflow 2 starts no task of a later one."""
    settings, dag = prediction.settings, prediction.spec.dag
    if settings.release.major > 2:
        return HORIZON, ""
    limits = [(settings.now, "now"), (settings.restriction.latest, "the DAG's end date")]
    limits += [(dates.end, "a task's end date") for dates in (dag.task_dates if dag else ())]
    return min(((date, name) for date, name in limits if date is not None), key=lambda limit: limit[0])


def backfill_timeline(prediction: Prediction, since: Instant, until: Instant) -> Timeline:
    """A backfill is a replay with catchup on, whatever the DAG's own dates."""
    restriction = Restriction(since, until, catchup=True)
    return Timeline(prediction.timetable, restriction, since, release=prediction.settings.release)


def backfill_bounds(prediction: Prediction, first: ScheduledRun, last: ScheduledRun) -> tuple[Instant, Instant]:
    """The bounds of a backfill that creates exactly these runs."""
    return date_tested_by_backfill(prediction, first), date_tested_by_backfill(prediction, last, is_end=True)


def date_tested_by_backfill(prediction: Prediction, run: ScheduledRun, *, is_end: bool = False) -> Instant:
    """The date that Airflow compares with a bound: a trigger's fire time, and otherwise the window's start.

    Only a business-day schedule also compares the window's end with the upper bound.
    """
    at_its_end = prediction.settings.kind.interval or (is_end and prediction.trade_date(run.end) is not None)
    return run.end if at_its_end else run.start
