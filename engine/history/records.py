"""Converts Airflow's records of runs and DAGs, from any release's API, CLI or database, to values and back."""

import re
import sys
from collections.abc import Callable, Container, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from dagwhen.engine.errors import InputError
from dagwhen.engine.history.runs import DagRun, Outcome, ReportedDag
from dagwhen.engine.limits import FIRST_YEAR, LAST_YEAR
from dagwhen.engine.text import listed, quoted
from dagwhen.engine.times.formatting import iso
from dagwhen.engine.times.instants import EPOCH, HORIZON, MICROSECOND, Instant
from dagwhen.engine.timetables.run_info import RunInfo, Window

Record = Mapping[str, Any]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_STATES = {outcome.value: outcome for outcome in Outcome if outcome is not Outcome.MISSED}
_DATED_BY_TIMETABLE = ("scheduled", "backfill")


def parse_iso(text: str) -> Instant:
    """A time with no offset is in UTC, as Airflow's database has it."""
    value = datetime.fromisoformat(text)
    instant = ((value if value.tzinfo else value.replace(tzinfo=UTC)) - _EPOCH) // MICROSECOND
    if not EPOCH <= instant < HORIZON:
        raise ValueError(f"{quoted(text)} is outside the years {FIRST_YEAR} to {LAST_YEAR}")
    return instant


def run_from(record: Record, parse: Callable[[str], Instant] = parse_iso) -> DagRun:
    """Raises InputError, with a clause that says what is wrong with the record."""
    get = record.get
    try:
        dag_id, run_id = sys.intern(record["dag_id"]), get("dag_run_id") or get("run_id") or None
        if (outcome := _STATES.get((state := get("state") or "").lower())) is None:
            raise ValueError(f"its state is {quoted(state)}, and not {listed(_STATES, 'or')}")
        if not dag_id:
            raise KeyError
        prefix, has_prefix, _ = (run_id or "").partition("__")
        run_type = sys.intern((get("run_type") or (prefix if has_prefix else "manual")).strip().lower())

        date = parse(text) if (text := get("logical_date") or get("execution_date")) else None
        start = parse(text) if (text := get("data_interval_start")) else None
        end = parse(text) if (text := get("data_interval_end")) else None
        queued = parse(text) if (text := get("queued_at")) else None
        started = parse(text) if (text := get("start_date")) else None
        ended = parse(text) if (text := get("end_date")) else None
        if date is None and "logical_date" not in record and "execution_date" not in record:
            date = start

        # Airflow 2 has no run_after.
        if text := get("run_after"):
            run_after: Instant | None = parse(text)
        else:
            run_after = (end if run_type in _DATED_BY_TIMETABLE or prefix == "scheduled" else queued or started) or date
        if run_after is None:
            raise ValueError("it has neither a run_after nor a logical date")
    except KeyError:
        raise InputError("a run has no dag_id") from None
    except (TypeError, AttributeError):
        raise InputError(f"{_name(record)} has a field that is not text") from None
    except (ValueError, OverflowError) as error:
        raise InputError(f"{_name(record)} cannot be read: {error}") from None
    return DagRun(dag_id, run_id, run_type, run_after, date, start, end, outcome, None, queued, started, ended)


def _name(record: Record) -> str:
    run_id = record.get("dag_run_id") or record.get("run_id")
    return f"{f'the run {quoted(str(run_id))}' if run_id else 'a run'} of {quoted(str(record.get('dag_id')))}"


def major_of(fields: Container[str]) -> str | None:
    """The major release whose runs have these fields."""
    return "3" if "run_after" in fields else "2" if "execution_date" in fields else None


def dag_from(record: Record) -> ReportedDag:
    def instant(*names: str) -> Instant | None:
        return next((parse_iso(record[name]) for name in names if record.get(name)), None)

    def typed(name: str, kind: type) -> Any:
        return value if isinstance(value := record.get(name), kind) else None

    try:
        due = instant("next_dagrun_run_after", "next_dagrun_create_after")
        start, end = instant("next_dagrun_data_interval_start"), instant("next_dagrun_data_interval_end")
        # Airflow 2 may give a zone's repr, as in Timezone('Europe/Zurich').
        zone = re.sub(r"^\w+\('(.*)'\)$", r"\1", typed("timezone", str) or "")
        return ReportedDag(
            sys.intern(record["dag_id"]),
            is_paused=bool(record.get("is_paused")),
            is_stale=bool(record.get("is_stale")) or record.get("is_active") is False,
            has_import_errors=bool(record.get("has_import_errors")),
            schedule=_schedule(record),
            max_active_runs=typed("max_active_runs", int),
            next_run=None if due is None or start is None or end is None else RunInfo(due, Window(start, end)),
            timezone=zone or None,
            catchup=typed("catchup", bool),
            start_date=instant("start_date"),
            end_date=instant("end_date"),
        )
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        raise InputError(f"the DAG {quoted(str(record.get('dag_id')))} is not as Airflow's API lists one") from None


def _schedule(record: Record) -> str | None:
    """The schedule, in the form of Airflow 3's timetable_summary."""
    if "timetable_summary" in record:
        return ("Partitioned " if record.get("timetable_partitioned") else "") + str(record["timetable_summary"])
    if "schedule_interval" not in record:
        return None
    match record["schedule_interval"]:
        case {"__type": "TimeDelta", "days": days, "seconds": seconds}:
            return str(timedelta(days, seconds))
        case {"__type": "RelativeDelta", **parts}:
            return f"relativedelta({', '.join(f'{name}={value:+}' for name, value in parts.items() if value)})"
        case {"value": value} | value:
            return str(value)
    return None


def _text(instant: Instant | None) -> str | None:
    return None if instant is None else iso(instant)


def run_record(run: DagRun) -> dict[str, Any]:
    """With the names of REST v2, so that `run_from` reads it back."""
    times = {
        "run_after": run.run_after,
        "logical_date": run.logical_date,
        "data_interval_start": run.start,
        "data_interval_end": run.end,
        "queued_at": run.queued,
        "start_date": run.started,
        "end_date": run.ended,
    }
    names = {"dag_id": run.dag_id, "dag_run_id": run.run_id, "run_type": run.run_type, "state": run.outcome}
    return names | {name: _text(instant) for name, instant in times.items()}


def dag_record(dag: ReportedDag) -> dict[str, Any]:
    """With the names of REST v2, so that `dag_from` reads it back."""
    due, (start, end) = dag.next_run or (None, (None, None))
    return {
        "dag_id": dag.dag_id,
        "is_paused": dag.is_paused,
        "is_stale": dag.is_stale,
        "has_import_errors": dag.has_import_errors,
        **({} if dag.schedule is None else {"timetable_summary": dag.schedule}),
        "max_active_runs": dag.max_active_runs,
        "next_dagrun_run_after": _text(due),
        "next_dagrun_data_interval_start": _text(start),
        "next_dagrun_data_interval_end": _text(end),
        "timezone": dag.timezone,
        "catchup": dag.catchup,
        "start_date": _text(dag.start_date),
        "end_date": _text(dag.end_date),
    }
