"""A DAG run with its outcome and times. It may have really run, have been missed, or be forecast."""

from enum import StrEnum
from typing import NamedTuple

from dagwhen.engine.times.instants import Instant


class Outcome(StrEnum):
    SUCCESS = "success"
    FAILED = "failed"
    RUNNING = "running"
    QUEUED = "queued"
    MISSED = "missed"


class Cause(StrEnum):
    """Why a run was missed, or failed."""

    BUSY = "busy"
    OUTAGE = "outage"
    PAUSED = "paused"
    UNKNOWN = "unknown"
    UPSTREAM = "upstream"
    TIMEOUT = "timeout"


class DagRun(NamedTuple):
    """Whatever is not known, or does not apply, is None."""

    dag_id: str
    run_id: str | None
    run_type: str | None  # As Airflow names it: scheduled, manual, backfill, asset_triggered and so on.
    run_after: Instant
    logical_date: Instant | None
    start: Instant | None  # Of its window.
    end: Instant | None
    outcome: Outcome | None = None
    cause: Cause | None = None
    queued: Instant | None = None
    started: Instant | None = None
    ended: Instant | None = None

    @property
    def is_scheduled(self) -> bool:
        return self.run_type == "scheduled"
