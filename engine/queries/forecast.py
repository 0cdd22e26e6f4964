"""A forecast as the records that JSON and CSV show, and what it had to assume."""

from collections.abc import Iterator, Sequence
from typing import Any

from dagwhen.engine.forecast.project_forecast import Forecast
from dagwhen.engine.forecast.runs import ForecastDag, ForecastRun
from dagwhen.engine.queries.outcome_records import OUTCOME_FIELDS, outcome_records
from dagwhen.engine.text import counted, listed_briefly
from dagwhen.engine.times.formatting import iso_in
from dagwhen.engine.times.zones import Zone

FORECAST_FIELDS = (*OUTCOME_FIELDS, "waited_for", "bad_day_ended", "deadline")


def forecast_records(
    dag: ForecastDag, runs: Sequence[ForecastRun], zone: Zone | None = None
) -> Iterator[dict[str, Any]]:
    zone = zone or dag.prediction.zone
    records = outcome_records([run.as_dag_run for run in runs], zone, dag.prediction)
    for run, record in zip(runs, records, strict=True):
        bad_day, deadline = (None if at is None else iso_in(at, zone) for at in (run.bad_day_ended, run.deadline))
        yield record | {"waited_for": run.waited_for, "bad_day_ended": bad_day, "deadline": deadline}


def what_was_assumed(forecast: Forecast) -> Iterator[str]:
    if names := [dag.name for dag in forecast.without_duration]:
        yield f"No duration is known for {listed_briefly(names)}, so none is assumed. Give --takes or --history."
    if paused := [dag.name for dag in forecast.dags.values() if dag.known and dag.known.is_paused]:
        yield f"No run is forecast for the DAGs that are paused: {listed_briefly(paused)}."
    if drifted := [dag.name for dag in forecast.dags.values() if dag.known and dag.known.has_other_schedule]:
        yield f"For {listed_briefly(drifted)}, the file's schedule is forecast, though Airflow runs another."
    if ignored := forecast.ignored_sensors:
        names = list(dict.fromkeys(link.owner.name for link in ignored))
        yield (
            f"{counted(len(ignored), 'sensor')} in {listed_briefly(names)} cannot be predicted, "
            "so no wait is forecast there. `dagwhen links` says why."
        )
    if stuck := [key.name for key, runs in forecast.runs.items() if any(run.waits_in_vain for run in runs)]:
        yield f"A sensor in {listed_briefly(stuck)} waits for something that does not exist. `dagwhen check` says what."
    yield from forecast.cycles
