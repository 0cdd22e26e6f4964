"""Follows the deployment's `dag_policy` and `task_policy`, which Airflow applies to each DAG that it has imported."""

import sys
from collections.abc import Sequence

from dagwhen.engine.dagfiles.airflow_api.objects import RecordedDag
from dagwhen.engine.files import may_read
from dagwhen.engine.interpreter.branches import RaisedException
from dagwhen.engine.interpreter.interpreter import Interpreter
from dagwhen.engine.interpreter.objects import FunctionValue
from dagwhen.engine.interpreter.values import ABSENT, Assumption, ExternalName, SourceNode, Unknown, Value

_WITHOUT_POLICIES = sys.stdlib_module_names | {"airflow"}


def apply_policies(interpreter: Interpreter, files: Sequence[str], dags: list[RecordedDag]) -> list[RecordedDag]:
    """Returns the DAGs that no policy skips."""
    for file in filter(may_read, files) if dags else ():
        dag_policy, task_policy = _policies_in(interpreter, file)
        dags = [dag for dag in dags if _apply(interpreter, dag, dag_policy, task_policy, file)]
    return dags


def _policies_in(interpreter: Interpreter, file: str) -> tuple[Value, Value]:
    try:
        names = interpreter.imports.import_file(file, SourceNode.of_lines(file, 1, 1)).data.scope
    except RaisedException:  # Airflow would not start with it, so it cannot be the one that is deployed.
        return Value(ABSENT), Value(ABSENT)
    dag_policy, task_policy = (_undecorated(names.get(name)) for name in ("dag_policy", "task_policy"))
    # `from company_policies import *` may bring in a dag_policy that cannot be seen.
    outside = [each for each in names.star_imports if each.partition(".")[0] not in _WITHOUT_POLICIES]
    if outside and dag_policy.data is ABSENT:
        dag_policy = Value(ExternalName(f"{outside[-1]}.dag_policy"))
    return dag_policy, task_policy


def _undecorated(policy: Value) -> Value:
    """A decorator from outside the project presumably calls the function that it wraps."""
    inside = policy.data.may_contain if isinstance(policy.data, Unknown) else ()
    functions = [each for each in inside if isinstance(each.data, FunctionValue)]
    return functions[0] if len(functions) == 1 else policy


def _apply(interpreter: Interpreter, dag: RecordedDag, dag_policy: Value, task_policy: Value, file: str) -> bool:
    calls = [(dag_policy, dag.as_value)] + [(task_policy, task.as_value) for task in dag.tasks]
    for policy, argument in (each for each in calls if each[0].data is not ABSENT):
        at = policy.data.at if isinstance(policy.data, FunctionValue) else SourceNode.of_lines(file, 1, 1)
        if policy is dag_policy and isinstance(policy.data, ExternalName):
            text = "The cluster policy is outside the project. Took {} to leave the DAG's schedule as it is."
            dag.assumptions.append(Assumption(text, at))
        before = dag.arguments.entries | dag.later_attributes.entries
        try:
            with interpreter.raising_errors():
                interpreter.calls.call_with(policy, [argument], at, interpreter.main.scope)
        except RaisedException as raised:
            if raised.class_names[:1] == ("AirflowClusterPolicyViolation",) and not raised.assumptions:
                dag.rejection = f"the cluster policy rejects it at {raised.at.where}"
            else:
                dag.problem = f"in the cluster policy, {raised}"
            return raised.class_names[:1] != ("AirflowClusterPolicySkipDag",)
        after = dag.arguments.entries | dag.later_attributes.entries
        if any(before.get(name) is not after.get(name) for name in ("dag_id", "catchup", "max_active_runs")):
            dag.assumptions.append(Assumption("Took the cluster policy {} to be deployed.", at))
    return True
