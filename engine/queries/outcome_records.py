"""Runs with their outcomes, as the records that JSON and CSV show for a history or a forecast."""

from collections.abc import Iterator, Sequence
from typing import Any

from dagwhen.engine.history.runs import DagRun
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.runs import RunRecord, hours, trade_date_text
from dagwhen.engine.rules.checker import run_notes
from dagwhen.engine.rules.windows import NotCaughtUp
from dagwhen.engine.times.formatting import ds_of, iso_in
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.zones import Zone

OUTCOME_FIELDS = (*RunRecord._fields, "outcome", "cause", "run_type", "started", "ended")


def outcome_records(runs: Sequence[DagRun], zone: Zone, prediction: Prediction | None) -> Iterator[dict[str, Any]]:
    """For the runs of one DAG, in order. `prediction` is its schedule, which gives their notes and trade dates."""
    notes = _notes_by_window(prediction, runs) if prediction and runs else {}

    def text(instant: Instant | None) -> str | None:
        return None if instant is None else iso_in(instant, zone)

    for run in runs:
        yield {
            "run_id": run.run_id,
            "run_after": text(run.run_after),
            "logical_date": text(run.logical_date),
            "data_interval_start": text(run.start),
            "data_interval_end": text(run.end),
            "hours": None if run.start is None or run.end is None else hours(run.end - run.start),
            "ds": None if run.logical_date is None else ds_of(run.logical_date),
            "notes": notes.get((run.start, run.end), []),
            "schedule": run.dag_id,
            "trade_date": trade_date_text(prediction, run.end) if prediction else None,
            "partition_key": prediction.settings.kind.partition_key(run.run_after)
            if prediction and run.is_scheduled
            else None,
            "outcome": run.outcome and run.outcome.value,
            "cause": run.cause and run.cause.value,
            "run_type": run.run_type,
            "started": text(run.started),
            "ended": text(run.ended),
        }


def _notes_by_window(prediction: Prediction, runs: Sequence[DagRun]) -> dict[tuple[Instant | None, ...], list[str]]:
    timeline, notes = prediction.timeline, dict[tuple[Instant | None, ...], list[str]]()
    first, stop = timeline.position_at(runs[0].run_after), timeline.position_at(runs[-1].run_after + 1)
    for batch in run_notes(prediction).batches(first, stop):
        if codes := [code for code in batch.codes if code != NotCaughtUp.code]:  # The outcome says whether it exists.
            notes.update((run.window, codes) for run in timeline.runs(batch.first, batch.stop))
    return notes
