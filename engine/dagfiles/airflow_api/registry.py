"""Maps import paths to their models.

Airflow has moved its classes between modules, so modules are matched by pattern.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from dagwhen.engine.dagfiles.airflow_api import dags, schedules, tasks, unknown_calls, utilities
from dagwhen.engine.dagfiles.airflow_api import tasks as groups
from dagwhen.engine.dagfiles.airflow_api.host import AirflowHost, AirflowModel
from dagwhen.engine.dagfiles.dag_factory import factory_call
from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.values import Value

LIBRARIES = ("airflow", "cosmos", "dagfactory", "dagwhen", "gusty")
CONSTANTS = utilities.CONSTANTS

# A project may have its own folder named airflow, so the prefix alone is not enough.
_CORE = re.compile(r"airflow\.((datasets|decorators|models|sdk|timetables|utils|providers\.common\.compat)\.(\w+\.)*)?")
_UTILS = re.compile(r"airflow\.utils\.")
_MACROS = re.compile(r"airflow\.(sdk\.(execution_time\.)?)?macros\.")
_POLICIES = re.compile(r"airflow\.policies\.")
_COSMOS = re.compile(r"cosmos\.(\w+\.)*")
_FACTORY = re.compile(r"dagfactory\.(dagfactory\.)?")
_GUSTY = re.compile(r"gusty\.(multi\.)?")
_PLUGIN = "dagwhen.engine.plugin."
_PROJECT_PACKAGES = ("airflow.dags.", "airflow.plugins.", "airflow.include.")
_ASSETS = ("Asset", "Dataset")


def _gusty_call(host: AirflowHost, call: Call) -> Value:
    from dagwhen.engine.dagfiles import gusty  # Imported here because few projects need the YAML parser.

    return gusty.create_dag(call) if call.name == "create_dag" else gusty.create_dags(call)


# Each row: a pattern for the modules, the names in those modules, and their model.
_BY_NAME: list[tuple[re.Pattern[str], Sequence[str], AirflowModel]] = [
    (_CORE, ["DAG"], dags.dag_class),
    (_CORE, ["dag"], dags.dag_decorator),
    (_COSMOS, ["DbtDag"], dags.dbt_dag),
    (_FACTORY, ["load_yaml_dags", "DagFactory", "_DagFactory"], factory_call),
    (_GUSTY, ["create_dag", "create_dags"], _gusty_call),
    (_CORE, ["TaskGroup"], groups.task_group),
    (_COSMOS, ["DbtTaskGroup"], groups.task_group),
    (_CORE, ["task_group"], groups.group_decorator),
    (_CORE, ["task", "task.*", "setup", "teardown"], tasks.task_decorator),
    (_CORE, ["chain", "chain_linear"], tasks.chain),
    (_CORE, ["cross_downstream"], tasks.cross_downstream),
    (_CORE, ["Label", "EdgeModifier"], tasks.edge_label),
    (_CORE, ["XComArg"], tasks.xcom_arg),
    (_CORE, [name + end for name in _ASSETS for end in ("", "Alias", ".ref")], schedules.asset),
    (_CORE, [name + end for name in _ASSETS for end in ("All", "Any")], schedules.asset_condition),
    (_CORE, ["asset", "asset.multi"], schedules.asset_decorator),
    (_MACROS, ["ds_add", "ds_format"], utilities.day_macro),
    (_CORE, ["Param"], utilities.param),
    (_CORE, ["Variable.get"], utilities.variable),
    (_UTILS, ["dates.days_ago"], utilities.days_ago),
    (_CORE, ["timezone.utcnow"], utilities.utc_now),
    (_CORE, ["timezone.datetime"], utilities.datetime),
    (_CORE, ["timezone.make_aware"], utilities.make_aware),
    (_CORE, ["timezone.parse"], utilities.parse),
    (_CORE, ["import_string"], unknown_calls.import_string),
    (_POLICIES, ["hookimpl"], unknown_calls.hook_decorator),
    (_CORE, ["apply_defaults", "provide_session"], unknown_calls.identity_decorator),
]
_NAMED = {name: (modules, each) for modules, names, each in _BY_NAME for name in names}


@lru_cache(maxsize=4096)
def model_for(path: str) -> AirflowModel:
    *_, owner, name = ("", "", *path.split("."))
    for ending, key in ((name, name), (f"{owner}.{name}", f"{owner}.{name}"), (f"{owner}.{name}", f"{owner}.*")):
        if key in _NAMED and _NAMED[key][0].fullmatch(path.removesuffix(ending)):
            return _NAMED[key][1]
    return _model_by_suffix(path, name)


def _model_by_suffix(path: str, name: str) -> AirflowModel:
    is_airflow, module = path.startswith("airflow."), path.removesuffix(name)
    if path.endswith(("Operator.partial", "Sensor.partial")):
        return tasks.mapped_operator
    if is_airflow and name.endswith(("Operator", "Sensor", "Marker")):
        return tasks.operator
    if name[1:].endswith(("Timetable", "Schedule", "AtRuntime")) and (_CORE.fullmatch(module) or module == _PLUGIN):
        return schedules.timetable
    if path.startswith("cosmos.") or (is_airflow and name != "DAG" and not path.startswith(_PROJECT_PACKAGES)):
        return unknown_calls.other_airflow_call
    return unknown_calls.unknown_call
