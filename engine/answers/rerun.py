"""How to read a run's window again. dagwhen prints this, and never sends it."""

import json
import shlex
from dataclasses import dataclass
from urllib.parse import quote

from dagwhen.engine.forecast import Forecast
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import DAY, SECOND
from dagwhen.engine.times.wording import iso

PLACEHOLDER_DAG_ID = "my_dag"


@dataclass(frozen=True)
class Rerun:
    run_id: str
    clear_command: str
    endpoint: str
    body: dict[str, str]
    caveats: tuple[str, ...]

    @property
    def advice(self) -> str:
        return "".join(f"{caveat}\n" for caveat in self.caveats) + (
            f"To read this window again, clear {self.run_id}, in the web UI or with:\n"
            f"  {self.clear_command}\n"
            "Do not trigger a run with its logical date: Airflow refuses that if the run exists, and otherwise "
            "infers a window of its own. For a separate run, send the window with a date that no scheduled run has:\n"
            f"  POST {self.endpoint}\n{json.dumps(self.body, indent=2)}"
        )


def rerun(forecast: Forecast, run: Run) -> Rerun:
    # Just after the run's own date, so that ds stays the same.
    date = next(
        date
        for date in (run.start + SECOND, *range(run.start + 1, run.start + 1000))
        if (date // DAY == run.start // DAY or date < run.start + SECOND)
        and forecast.timeline.with_stored_date(date) is None
    )
    dag_id = forecast.source.name or PLACEHOLDER_DAG_ID
    caveats = [] if forecast.source.name else [f"Put your DAG's id in place of {dag_id}."]
    if run.run_after > forecast.settings.now:
        caveats.append("This run is still to come. For a day just gone, write 'last friday', say.")
    stored = iso(run.start)
    return Rerun(
        forecast.run_id(run),
        shlex.join(["airflow", "tasks", "clear", "--start-date", stored, "--end-date", stored, dag_id]),
        f"/api/v{1 if forecast.settings.release.major == 2 else 2}/dags/{quote(dag_id, safe='')}/dagRuns",
        {"logical_date": iso(date), "data_interval_start": stored, "data_interval_end": iso(run.end)},
        tuple(caveats),
    )
