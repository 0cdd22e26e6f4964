"""The examples of what a DAG reads, run by real Airflow with a context whose values are their own names."""

import copy
import re
import sys
from types import SimpleNamespace

import pytest
from airflow.dag_processing.importers.python_importer import PythonDagImporter
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import macros
from airflow.sdk.execution_time.context import set_current_context

from dagwhen.engine.settings.date_values import DATE_VALUES
from tests.engine.dagfiles.date_usage.examples import BODIES, TEAM, dag_file

pytestmark = pytest.mark.filterwarnings("ignore")

NEED_A_WORKER = {"taskflow, mapped", "returned command", "unknown piece in a tag"}


@pytest.mark.parametrize("name", [name for name in BODIES if name not in NEED_A_WORKER])
def test_airflow_reads_the_same(name, folder, monkeypatch, capsys):
    dags = folder({**TEAM, "dags/one.py": dag_file(name)}) / "dags"
    monkeypatch.syspath_prepend(dags)
    (dag,) = PythonDagImporter().import_file(dags / "one.py", bundle_path=dags).dags
    values = {name: f"<{name}>" for name in DATE_VALUES}
    run = SimpleNamespace(**values, conf={})
    for task in dag.tasks:
        context = values | {"dag_run": run, "ti": run, "task": copy.copy(task), "macros": macros, "params": task.params}
        context["outlet_events"] = {}
        with set_current_context(context):
            task.render_template_fields(context)
            print([getattr(task, field) for field in task.template_fields])
            if not isinstance(task, BashOperator):
                print(getattr(task, "poke", task.execute)(context))
    for module in [each for each in sys.modules if each.partition(".")[0] == "kit"]:
        del sys.modules[module]
    assert sorted(set(re.findall(r"<(\w+)>", capsys.readouterr().out)) & set(values)) == BODIES[name][1].split()
