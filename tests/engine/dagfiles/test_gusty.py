import pytest

from dagwhen.engine.queries.check import check_project
from dagwhen.engine.rules.checker import TypedSpan
from dagwhen.engine.times.instants import HOUR
from tests.projects import project

LOADER = """
import os, airflow
from gusty import create_dags
create_dags(os.path.dirname(__file__), globals(), latest_only=False, default_args={"retries": 2}, catchup=False)
"""
BASH = "operator: airflow.operators.bash.BashOperator\nbash_command: run\n"
START = "default_args:\n  start_date: !datetime [2026, 1, 1]\n"
FILES = {
    ".dagwhen.toml": "airflow = '2.10'",
    "dags/load.py": LOADER,
    "dags/orders/METADATA.yml": f"schedule_interval: '0 2 * * *'\ndagrun_timeout: !timedelta 'hours: 2'\n{START}",
    "dags/orders/Extract.yml": BASH,
    "dags/orders/_draft.yml": BASH,
    "dags/orders/sum.sql": "---\noperator: db.QueryOperator\ndependencies: [extract, gone]\n---\nselect '{{ ds }}'",
    "dags/orders/tell.py": "# ---\n# python_callable: main\n# dependencies:\n#   - checks\n# ---\ndef main(): pass",
    "dags/orders/checks/METADATA.yml": "dependencies: [sum]\nsuffix_group_id: true",
    "dags/orders/checks/rows.yml": BASH + "multi_task_spec: {few: {bash_command: a}, many: {}}",
    "dags/report/METADATA.yml": f"schedule_interval: '0 5 * * *'\nlatest_only: true\n{START}",
    "dags/report/send.yml": BASH + "external_dependencies:\n  - orders: all",
    "dags/report/keep.yml": BASH
    + "external_dependencies:\n  orders: {tasks: [sum], execution_delta: !timedelta {hours: 3}}",
}
UPSTREAMS = {
    "orders": {
        "extract": set(),
        "sum": {"extract"},
        "few_checks": {"sum"},
        "many_checks": {"sum"},
        "tell": {"few_checks", "many_checks"},
    },
    "report": {
        "latest_only": set(),
        "wait_for_DAG_orders": {"latest_only"},
        "wait_for_orders_sum": {"latest_only"},
        "send": {"wait_for_DAG_orders"},
        "keep": {"wait_for_orders_sum"},
    },
}


def test_each_folder_is_a_dag_with_its_tasks(folder):
    folder(FILES)
    orders, report = specs = project().specs
    assert {spec.name: {task.id: task.upstream for task in spec.dag.task_graph.tasks} for spec in specs} == UPSTREAMS
    assert (orders.stated["cron"], orders.stated["catchup"], orders.stated["start"][:10]) == (
        "0 2 * * *",
        "false",
        "2026-01-01",
    )
    assert (orders.place, orders.dag.run_timeout, list(orders.dag.uses)) == (
        "dags/orders/METADATA.yml:1",
        2 * HOUR,
        ["ds"],
    )
    assert orders.dag.task_graph.by_id["extract"].arguments.get("retries") == 2
    assert report.dag.task_graph.all_dependencies_known


def test_external_dependencies_are_checked_as_sensors(folder):
    folder(FILES)
    (finding,) = [each for each in check_project(project(), TypedSpan()) if each.severity != "info"]
    assert (finding.code, finding.task, finding.file.name) == ("sensor-misses", "wait_for_DAG_orders", "send.yml")
    assert "execution_delta: !timedelta 'minutes: 180'" in finding.note.fix


def test_airflow_3_gets_no_schedule_from_schedule_interval(folder):
    folder(FILES)
    assert [spec.kind for spec in project(airflow="3").specs] == [None, None]


@pytest.mark.parametrize(
    "text", ["schedule: [", "schedule_interval: !unheard_of x", "schedule_interval: '{{ cron() }}'"]
)
def test_metadata_that_cannot_be_read_leaves_its_dag_unresolved(folder, text):
    folder(FILES | {"dags/orders/METADATA.yml": f"{START}{text}"})
    assert [(spec.name, bool(spec.problems)) for spec in project().specs] == [("orders", True), ("report", False)]


def test_a_linked_file_outside_the_project_is_not_read(folder):
    top = folder({f"repo/{name}": text for name, text in FILES.items()} | {"out.yml": "schedule_interval: leaked_text"})
    (metadata := top / "repo/dags/orders/METADATA.yml").unlink()
    metadata.symlink_to(top / "out.yml")
    orders, _ = project("repo/dags").specs
    assert "outside the project" in orders.problem
    assert "leaked_text" not in repr(orders)
