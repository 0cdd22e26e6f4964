"""Runs in any release's Python: renders the tasks of DAG files with Airflow's own context. Dates are ISO strings."""

import json
import logging
import runpy
import sys
import uuid
import warnings
from datetime import datetime
from pathlib import Path

import airflow


def date(text):
    return text and datetime.fromisoformat(text)


def contexts_on_airflow_2(dag, run):
    from airflow.models import DagRun, TaskInstance
    from airflow.utils.session import create_session
    from airflow.utils.types import DagRunType

    with create_session() as session:
        session.query(TaskInstance).delete()
        session.query(DagRun).delete()
        dag.create_dagrun(
            state="running",
            run_id=run["run_id"],
            run_type=DagRunType(run["run_type"].replace("asset", "dataset")),
            execution_date=date(run["logical_date"]),
            data_interval=(date(run["data_interval_start"]), date(run["data_interval_end"])),
            external_trigger=run["run_type"] == "manual",
            session=session,
        )
    with create_session() as session:  # As a worker does, read the run back from the database.
        for instance in session.query(TaskInstance).all():
            instance.task = dag.get_task(instance.task_id)
            yield instance.task, instance.get_template_context(session=session)


def contexts_on_airflow_3(dag, run):
    from airflow.sdk.api.datamodels._generated import DagRun, TIRunContext
    from airflow.sdk.execution_time.task_runner import RuntimeTaskInstance

    fields = {"start_date": run["run_after"], "end_date": None, "state": "running", "consumed_asset_events": []}
    fields = {name: each for name, each in (fields | run).items() if name in DagRun.model_fields}
    dag_run = DagRun.model_validate_json(json.dumps(fields | {"dag_id": dag.dag_id}))
    for task in dag.tasks:
        instance = RuntimeTaskInstance.model_construct(
            id=uuid.uuid4(), task_id=task.task_id, dag_id=dag.dag_id, run_id=run["run_id"], try_number=1, task=task
        )
        instance._ti_context_from_server = TIRunContext.model_construct(dag_run=dag_run, max_tries=0)
        yield task, instance.get_template_context()


def leaves(value, path):
    if isinstance(value, dict | list | tuple):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, f"{path}.{key}")
    elif isinstance(value, str):
        yield path, value


def rendered(question):
    """For each task, the strings in its template fields, or the name of the error. And the names in the context."""
    from airflow.utils.operator_helpers import make_kwargs_callable

    dag = runpy.run_path(question["file"])["dag"]
    dag.fileloc = question["file"]
    contexts = contexts_on_airflow_2 if airflow.__version__.startswith("2.") else contexts_on_airflow_3
    tasks, context = {}, {}
    for task, context in contexts(dag, question["run"]):
        try:
            task.resolve_template_files()
            task.render_template_fields(context)
            if getattr(task, "execution_date_fn", None):
                task._handle_execution_date_fn(context)
            elif type(task).__name__ == "PythonOperator":
                make_kwargs_callable(task.python_callable)(*task.op_args, **{**context, **task.op_kwargs})
            fields = (leaf for name in task.template_fields for leaf in leaves(getattr(task, name), name))
            tasks[task.task_id] = dict(fields)
        except Exception as error:
            tasks[task.task_id] = type(error).__name__
    return {"tasks": tasks, "names": sorted(context)}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    file = Path(sys.argv[1])
    file.write_text(json.dumps([rendered(question) for question in json.loads(file.read_text())]))
