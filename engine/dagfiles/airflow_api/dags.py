"""Models of `DAG(...)`, `@dag` and Cosmos's `DbtDag`."""

from collections.abc import Iterable
from dataclasses import dataclass

from dagwhen.engine.dagfiles.airflow_api.host import AirflowHost
from dagwhen.engine.dagfiles.airflow_api.objects import RecordedDag
from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.calls import bind_arguments
from dagwhen.engine.interpreter.host import Call, ModelledObject, Visitor
from dagwhen.engine.interpreter.interpreter import Interpreter
from dagwhen.engine.interpreter.mutables import ANY_KEY, DictValue
from dagwhen.engine.interpreter.objects import FunctionValue, contents, modelled_function, truth
from dagwhen.engine.interpreter.values import ABSENT, TRUE, Assumption, ExternalName, SourceNode, Value, unknown

_POSITIONAL = ("dag_id", "description", "schedule_interval")


def host_of(interpreter: Interpreter) -> AirflowHost:
    """Values in an imported module are reused by later files, so they must look the host up and never store it."""
    assert isinstance(interpreter.host, AirflowHost)
    return interpreter.host


class _OpenableDag(RecordedDag):
    def attribute(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value | None:
        if name == "task":
            decorator = Value(ExternalName("airflow.decorators.task"))
            return modelled_function(
                lambda call: interpreter.calls.invoke(_with_dag(call.forwarded_to(decorator), self))
            )
        return super().attribute(interpreter, name, at)

    def copy(self, call: Call) -> Value:
        copy = new_dag(host_of(call.interpreter), call.nested(call.callee, (), self.arguments))
        copy.problem = f"{call.at} makes it as a copy of another DAG"
        return Value(copy)

    def run_with_block(self, interpreter: Interpreter, instance: Value, block: Visitor, at: SourceNode) -> bool:
        self.registered = self.registered or truth(self.arguments.entries.get("auto_register", TRUE))[0] is not False
        with host_of(interpreter).inside(self):
            block(instance)
        return True


def _with_dag(call: Call, dag: RecordedDag) -> Call:
    return call.nested(call.callee, call.args, {**call.kwargs.entries, "dag": Value(dag)})


def new_dag(host: AirflowHost, call: Call, **fixed: Value) -> RecordedDag:
    arguments = containers.copy_of(call.interpreter, call.kwargs)
    arguments.entries |= dict(zip(_POSITIONAL, call.args, strict=False)) | fixed
    if call.unknown_args and not call.args and "dag_id" not in arguments.entries:
        arguments.entries["dag_id"] = call.unknown_args
    if call.unknown_args and "dag_id" not in call.kwargs.entries:
        arguments.uncertain = {ANY_KEY: call.unknown_args, **arguments.uncertain}
    dag = _OpenableDag(call, arguments, host.file)
    dag.imported_from = call.interpreter.imports.module_being_imported
    call.interpreter.recorded.append(dag)
    return dag


def dag_class(host: AirflowHost, call: Call) -> Value:
    release = host.deployment.release
    if release and "TypeError" in call.interpreter.expected_errors:
        dropped = (release.dropped_argument(name) for name in call.kwargs.entries)
        if any(each is not None for each in dropped):
            return call.interpreter.fail(TypeError, call.at)
    return Value(new_dag(host, call))


def dbt_dag(host: AirflowHost, call: Call) -> Value:
    """A `DbtDag` enters itself to add its tasks, which also registers it with Airflow."""
    dag = new_dag(host, call)
    dag.registered, dag.hidden_tasks_at, dag.hidden_task_calls = True, call.at, [call]
    dag.may_have_more_tasks = True
    return Value(dag)


@dataclass(eq=False)
class DagFunction(ModelledObject):
    """A function decorated with `@dag`. Each call creates a DAG."""

    options: Call
    function: Value

    def attribute(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value | None:
        return interpreter.attributes.get(self.function, name, at, self.options.scope) if name == "__name__" else None

    def reachable_values(self) -> Iterable[Value]:
        return (self.options.callee,)

    def escape(self, interpreter: Interpreter, at: SourceNode) -> None:
        created = self.call(Call(interpreter, Value(self), (), DictValue(interpreter.undo_log), at, self.options.scope))
        created.data.problem = f"it is made by code that only {at} can call"

    def call(self, call: Call) -> Value:
        host, interpreter, options = host_of(call.interpreter), call.interpreter, self.options
        named = options.argument(0, "dag_id")
        if named.data is ABSENT or truth(named)[0] is False:
            named = interpreter.attributes.get(self.function, "__name__", options.at, options.scope).assuming(
                named.assumptions
            )
            names = (each.data.name for each in contents(self.function) if isinstance(each.data, FunctionValue))
            if not self.function.known and (name := next(names, None)):
                named = Value(
                    name, (Assumption("Took the decorators under {} to keep the function's name.", options.at),)
                )
        interpreter.call_stack.append(call.at)
        dag = new_dag(host, Call(interpreter, options.callee, (), options.kwargs, options.at, call.scope), dag_id=named)
        interpreter.call_stack.pop()
        # Airflow turns the function's arguments into DAG params, which a run can override.
        given = bind_arguments(self.function.data, call) if isinstance(self.function.data, FunctionValue) else None
        dag.function_params = unknown(call.at) if given is None else Value(DictValue(interpreter.undo_log, given))
        inner = call.with_unknown_arguments(
            self.function, unknown(call.at, "is given as one of the DAG's params", call.inputs)
        )

        def body(_: Value) -> None:
            with host.inside_decorated_function(call):
                interpreter.step_budget.follow(inner.run, (), options.at, call.scope, self.function)

        dag.run_with_block(interpreter, Value(dag), body, call.at)
        return Value(dag)


def dag_decorator(host: AirflowHost, call: Call) -> Value:
    if call.args and isinstance(call.args[0].data, FunctionValue):
        return Value(DagFunction(call.nested(call.callee, (), call.kwargs), call.args[0]))
    return modelled_function(lambda applied: Value(DagFunction(call, applied.argument(0))))
