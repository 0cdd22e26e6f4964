"""Runs in another release's Python: loads DAG files, and asks their timetables. Instants are microseconds."""

import json
import sys
import warnings
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import airflow
import pendulum
import time_machine
from airflow.serialization import serialized_objects
from airflow.timetables.base import DataInterval, TimeRestriction

EPOCH, MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
SERIALIZER = getattr(serialized_objects, "DagSerialization", None) or serialized_objects.SerializedDAG


def moment(instant):
    return pendulum.instance(EPOCH + instant * MICROSECOND).in_timezone("UTC")


def instant(moment):
    return round(moment.timestamp() * 10**6)


def loaded(question, lent):
    """The DAG as the scheduler sees it, which is after a trip through the database."""
    if own := "dagwhen" in question["code"]:
        sys.path += lent  # dagwhen and its libraries, behind this release's own. Such questions must come last.
    namespace = {}
    exec(question["code"], namespace)
    dag = namespace[question.get("name", "dag")]
    return dag if own else SERIALIZER.from_dict(json.loads(json.dumps(SERIALIZER.to_dict(dag))))


def runs(dag, now, count, last):
    """[run_after, start, end] for each run, and then "raises" if the timetable does."""
    dates = (date and moment(instant(date)) for date in (dag.start_date, dag.end_date))
    bounds, found = TimeRestriction(*dates, dag.catchup), []
    while len(found) < count:
        interval = last and DataInterval(*map(moment, last))
        with time_machine.travel(EPOCH + now * MICROSECOND, tick=False):
            try:
                info = dag.timetable.next_dagrun_info(last_automated_data_interval=interval, restriction=bounds)
            except (AssertionError, ValueError):
                return [*found, "raises"]
        if info is None:
            break
        last = list(map(instant, info.data_interval))
        found.append([instant(info.run_after), *last])
        now = max(now, found[-1][0])
    return found


def triggered(dag, at, date):
    """[run id, run_after, start, end] through REST. Airflow 2 has no request model to ask, so only the window."""
    if airflow.__version__.startswith("2."):
        return [None, None, *map(instant, dag.timetable.infer_manual_data_interval(run_after=moment(date)))]
    from airflow.api_fastapi.core_api.datamodels.dag_run import TriggerDAGRunPostBody

    body = TriggerDAGRunPostBody(run_after=EPOCH + at * MICROSECOND, logical_date=EPOCH + date * MICROSECOND)
    run = body.validate_context(SimpleNamespace(timetable=dag.timetable, validate_partition_key=lambda key: None))
    return [run["run_id"], instant(run["run_after"]), *map(instant, run["data_interval"])]


def answer(question, lent):
    try:
        dag = loaded(question, lent)
    except Exception as error:
        return {"does not load": repr(error)}
    found = {"runs": [runs(dag, question["now"], question["count"], last) for last in question["lasts"]]}
    if "trigger" in question:
        found["manual"] = triggered(dag, *question["trigger"])
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    file = Path(sys.argv[1])
    asked = json.loads(file.read_text())
    file.write_text(json.dumps([answer(question, asked["lent"]) for question in asked["all"]]))
