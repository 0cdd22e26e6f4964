"""What Airflow's own operators do with their arguments."""

from collections.abc import Mapping
from functools import lru_cache

from dagwhen.engine.interpreter.values import Value

RUN_METHODS = ("pre_execute", "execute", "poke", "choose_branch", "execute_complete", "post_execute")
"""Airflow calls these with the context."""

RENDERS_ITS_RESULT = ("bash", "sql")
"""The @task decorators whose function returns a template."""

_NOT_RENDERED = {
    *("task_id", "task_display_name", "dag", "task_group", "default_args", "owner", "email", "pool", "queue"),
    *("doc", "doc_md", "doc_json", "doc_yaml", "doc_rst", "description", "params", "inlets", "outlets"),
    *("executor_config", "templates_exts"),
}
_TIME_DELTA_SENSORS = ("TimeDeltaSensor", "TimeDeltaSensorAsync")
_READ_THE_WINDOW = ("GCSTimeSpanFileTransformOperator", "GCSObjectUpdateSensor")
_BY_TASK_DATE = ("use_task_logical_date", "use_task_execution_date", "use_task_execution_day")


@lru_cache(maxsize=4096)
def may_be_rendered(argument: object) -> bool:
    """False for docs, callbacks and other arguments that Airflow never renders."""
    return argument not in _NOT_RENDERED and "callback" not in str(argument)


def implicit_date(operator: str, arguments: Mapping[str, Value]) -> str | None:
    """The date value that the operator reads without being given a template."""
    if operator in _TIME_DELTA_SENSORS or operator in _READ_THE_WINDOW:
        return "data_interval_end"
    if operator.endswith("IntervalCheckOperator") or (
        operator == "HivePartitionSensor" and "partition" not in arguments
    ):
        return "ds"
    if operator in ("CloudComposerDAGRunSensor", "CloudComposerExternalTaskSensor"):
        return "logical_date"
    if any(name in arguments and arguments[name].data is True for name in _BY_TASK_DATE):
        return "logical_date"
    return None
