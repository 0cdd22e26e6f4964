"""Short ways to state a run history, as Airflow's API would serve it."""

import json
from datetime import datetime, timedelta
from pathlib import Path

from tests.projects import HEAD
from tests.support import run_command

NOW = "2026-05-10T12:00Z"
IMPORTS = """\
import os
import pendulum
from airflow.timetables.interval import CronDataIntervalTimetable, DeltaDataIntervalTimetable
from airflow.timetables.trigger import CronTriggerTimetable, DeltaTriggerTimetable
"""


def job(
    name, schedule="0 * * * *", reads="data_interval_end", more="catchup=False", tasks="", start="datetime(2026, 1, 1)"
):
    """A DAG's code. A plain cron gets the interval reading."""
    schedule = f"CronDataIntervalTimetable('{schedule}', 'UTC')" if schedule[0] in "0123456789*" else schedule
    command = f"load {{{{ {reads} }}}}" if reads else "tidy"
    return (
        f"with DAG('{name}', schedule={schedule}, start_date={start}, {more}):\n"
        f"    BashOperator(task_id='load', bash_command='{command}')\n    {tasks}\n"
    )


def write_jobs(*jobs):
    Path("dags").mkdir(exist_ok=True)
    Path("dags/jobs.py").write_text(HEAD + IMPORTS + "".join(jobs))


def may(hours):
    """So many hours after 1 May 2026 began, in UTC."""
    return datetime.fromisoformat("2026-05-01T00:00Z") + timedelta(hours=hours)


def run(name, due, window=1, state="success", started=None, takes=0.1, kind="scheduled", date=None, ends=None):
    """Times and lengths are in hours. Its window ends at `ends`, or else when it is due."""
    started, ends = due if started is None else started, due if ends is None else ends
    times = {
        "run_after": due,
        "logical_date": ends - window if date is None else date,
        "data_interval_start": ends - window,
        "data_interval_end": ends,
        "queued_at": started,
        "start_date": None if state == "queued" else started,
        "end_date": None if state in ("running", "queued") else started + takes,
    }
    names = {"dag_id": name, "dag_run_id": f"{kind}__{may(due).isoformat()}", "run_type": kind, "state": state}
    return names | {key: None if at is None else may(at).isoformat() for key, at in times.items()}


def runs(name, hours, window=1, but=(), **more):
    return [run(name, hour, window, **more) for hour in hours if hour not in but]


def reported(name, schedule="0 * * * *", next_run=None, **more):
    """`next_run` is the start and the end of its next window, in hours."""
    start, end = (may(at).isoformat() for at in next_run) if next_run else (None, None)
    coming = {
        "next_dagrun_data_interval_start": start,
        "next_dagrun_data_interval_end": end,
        "next_dagrun_run_after": end,
    }
    return {"dag_id": name, "is_paused": False, "is_stale": False, "timetable_summary": schedule} | coming | more


def write_history(records, dags=None, path="history.jsonl"):
    pages = [{"dag_runs": records, "total_entries": len(records)}]
    pages += [] if dags is None else [{"dags": dags, "total_entries": len(dags)}]
    Path(path).write_text("".join(f"{json.dumps(page)}\n" for page in pages))
    return path


def with_history(command, *arguments, source="dags"):
    return run_command(command, source, "--history", "history.jsonl", "--now", NOW, *arguments)


def hour_of(text):
    return round((datetime.fromisoformat(text) - may(0)) / timedelta(hours=1), 2)


def audit(name, *arguments):
    """One DAG's findings as (code, severity, cause, first hour, last hour, count)."""
    result = with_history("audit", "--format", "json", *arguments, source=f"dags:{name}")
    assert result.status < 2, result.err
    return [
        (
            each["code"],
            each["severity"],
            each["cause"],
            *(each[key] and hour_of(each[key]) for key in ("start", "end")),
            each["count"],
        )
        for each in result.json
    ]


def commands(script):
    return [line for line in script.splitlines() if line and not line.startswith("#")]
