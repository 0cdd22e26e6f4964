"""The interpreter's view of Airflow: it passes calls to their models, and tracks the current DAG and task group."""

import ast
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from dagwhen.engine.dagfiles import version_hints
from dagwhen.engine.dagfiles.airflow_api.objects import (
    RecordedDag,
    RecordedGroup,
    link_by_operator,
    merged_entries,
    recorded_in,
)
from dagwhen.engine.dagfiles.deployment import DeployedValue, Deployment, find_exactly_in_project, folder_of
from dagwhen.engine.dagfiles.template_fields import template_fields_of
from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.interpreter import Interpreter
from dagwhen.engine.interpreter.library.safe_calls import masked_value
from dagwhen.engine.interpreter.module_finder import ModuleFinder
from dagwhen.engine.interpreter.mutables import DictValue
from dagwhen.engine.interpreter.syntax import last_name
from dagwhen.engine.interpreter.values import ABSENT, Assumption, ExternalName, SourceNode, Unknown, Value
from dagwhen.engine.masking import MASKED
from dagwhen.engine.releases import Release
from dagwhen.engine.times.zone_names import parse_zone

AirflowModel = Callable[["AirflowHost", Call], Value | None]

# Callbacks that a library is given are followed. These run no other code of the project's, and know nothing of Airflow.
_CREATE_NO_TASKS = sys.stdlib_module_names - {"builtins", "importlib", "pickle", "pkgutil", "runpy"} | {
    *("azure", "boto3", "botocore", "dateutil", "google", "httpx", "jinja2", "kubernetes", "more_itertools", "numpy"),
    *("pandas", "pendulum", "pydantic", "pytz", "requests", "sqlalchemy", "yaml"),
}
_METHODS_OF_DATA = {*dir(list), *dir(dict)} - set(dir(object))
_MAX_ORIGINS = 50


@lru_cache(maxsize=8)
def _deployment_constants(zone: str, release: Release | None) -> dict[str, Value]:
    """The values of Airflow's own constants in this deployment."""
    settled = {"airflow.settings.TIMEZONE": Value(parse_zone(zone).tz)}
    if release:
        is_own = release.caveat or release.text.count(".") == 2
        version = Value(release.text if is_own else ".".join(map(str, release.rules)))
        settled |= dict.fromkeys(("airflow.__version__", "airflow.version.version"), version)
    return settled


def deployed_value(found: DeployedValue, at: SourceNode) -> Value:
    if found.text == MASKED:
        return masked_value()
    file = found.file.replace("{", "{{").replace("}", "}}")
    # A path in the deployment stands for one of the project's files, wherever exactly production keeps it.
    assumption = Assumption(f"Took {{}} from {file}.", at, is_about_files=found.text.startswith("/"))
    return Value(found.text, (assumption,) if file else ())


class _Constants(dict[str, Value]):
    """With the template_fields and template_ext of Airflow's operators, which subclasses often extend."""

    def get(self, path: str, default: Any = None) -> Any:
        if path.endswith((".template_fields", ".template_ext")) and (
            known := template_fields_of(path.rpartition(".")[0])
        ):
            return Value(tuple(map(Value, known.fields if path.endswith("s") else known.extensions)))
        return super().get(path, default)


class AirflowHost:
    """The `LibraryHost` for one DAG file."""

    def __init__(
        self,
        file: str,
        deployment: Deployment,
        modules: ModuleFinder,
        model_for: Callable[[str], AirflowModel],
        constants: Mapping[str, Value],
    ) -> None:
        self.file = file
        self.deployment = deployment
        self.modules = modules
        self.constants: Mapping[str, Value] = _Constants(
            constants, **_deployment_constants(deployment.defaults.get("tz", "UTC"), deployment.release)
        )
        self._model_for = model_for
        self._open: list[RecordedDag | RecordedGroup] = []
        # The depth of the call stack at each `@dag` or `@task_group` function that is being followed.
        self.body_depths: list[int] = []
        # Calls to code outside the project, keyed by both the call's node and the callee's.
        self.unknown_calls: dict[ast.AST, SourceNode] = {}
        self.calls_with_schedule: list[SourceNode] = []  # The unknown calls that were given a schedule.

    def call(self, call: Call) -> Value | None:
        return self._model_for(call.path)(self, call)

    def is_missing(self, path: str) -> bool:
        return self.deployment.release is not None and version_hints.release_lacks(self.deployment.release, path)

    def getenv(self, name: str, at: SourceNode) -> Value | None:
        found = self.deployment.environment.get(name)
        return found and deployed_value(found, at)

    def locate_file(self, path: Value) -> str | None:
        found = find_exactly_in_project(path, folder_of(self.file))
        return str(found) if found else None

    def note_unfollowed_call(self, call: Call, libraries: Iterable[str]) -> None:
        self.note_hidden_tasks(call)
        if any(path.endswith((".DAG", ".dag", "Dag")) for path in libraries):
            # Treat it like `exec`, which may create any DAG.
            self.call(call.nested(Value(ExternalName("builtins.exec"))))
            if isinstance(dag := call.interpreter.recorded[-1], RecordedDag):
                dag.problem = f"{call.at} may make DAGs that cannot be seen, as it is too complex to follow"

    def note_unknown_operation(
        self, interpreter: Interpreter, operator: ast.AST, left: Value, right: Value, at: SourceNode
    ) -> None:
        if not (isinstance(left.data, int) or isinstance(right.data, int)):  # With a number, `>>` is a bit shift.
            link_by_operator(interpreter, operator, left, right, at)

    def before_init(self, call: Call, parameters: Sequence[str]) -> Call:
        """Airflow passes default_args to the `__init__` of every class in an operator's hierarchy."""
        bases = call.args[0].data.cls.external_bases
        if any(getattr(each, "name", "").endswith(("Operator", "Sensor")) for each in bases):
            defaults, kwargs = merged_entries(*self.default_args(call)), DictValue(call.interpreter.undo_log)
            kwargs.restore(call.kwargs.state())
            kwargs.entries |= {name: defaults[name] for name in parameters if name in defaults and kwargs.lacks(name)}
            call.kwargs = kwargs
            for dag in self.dags(call):
                dag.defaults_in_use.update(parameters)
        return call

    @contextmanager
    def inside(self, container: RecordedDag | RecordedGroup) -> Iterator[None]:
        self._open.append(container)
        try:
            yield
        finally:
            self._open.pop()

    @contextmanager
    def inside_decorated_function(self, call: Call) -> Iterator[None]:
        self.body_depths.append(len(call.interpreter.call_stack) + 1)
        try:
            yield
        finally:
            self.body_depths.pop()

    def dags(self, call: Call) -> list[RecordedDag]:
        """The DAG of a task or group that this call creates. If there are several, it is not known which."""
        given = call.kwargs.entries
        if "dag" in given and (dags := recorded_in(given["dag"], RecordedDag)):
            return dags
        group = given.get("task_group") or given.get("parent_group")
        if not (around := [*self._open, *recorded_in(group, RecordedGroup)] if group else self._open):
            return []
        return [innermost] if isinstance(innermost := around[-1], RecordedDag) else innermost.dags

    def group(self, call: Call) -> RecordedGroup | None:
        given = call.kwargs.entries.get("task_group") or call.kwargs.entries.get("parent_group")
        if given and (groups := recorded_in(given, RecordedGroup)):
            return groups[0]
        return container if self._open and isinstance(container := self._open[-1], RecordedGroup) else None

    def default_args(self, call: Call) -> list[Value]:
        """The default_args dicts that apply to a task, highest priority first."""
        group, dags = self.group(call), self.dags(call)
        own = call.kwargs.entries.get("default_args")
        of_dag = [dags[0].arguments.get("default_args")] if dags else []
        return [*([own] if own else []), *(group.defaults if group else ()), *of_dag]

    def with_group_prefix(self, call: Call, own_id: Value) -> Value:
        if own_id.data is ABSENT or (group := self.group(call)) is None:
            return own_id
        if type(group.prefix.data) is type(own_id.data) is str:
            return Value(group.prefix.data + own_id.data, own_id.assumptions)
        return call.interpreter.operators.binary(ast.Add(), group.prefix, own_id, call.at, call.scope)

    def note_hidden_tasks(self, call: Call) -> None:
        for dag in self.dags(call):
            dag.hidden_tasks_at = dag.hidden_tasks_at or call.at
            dag.hidden_task_calls.append(call)
            dag.may_have_more_tasks |= _may_create_tasks(call)


def _may_create_tasks(call: Call) -> bool:
    """A method of plain data, or of what a library that creates no tasks has returned, creates none either."""
    if not call.path and last_name(getattr(call.at.node, "func", call.at.node)) in _METHODS_OF_DATA:
        return False
    origins = [call.callee]
    for value in origins:
        if isinstance(data := value.data, Unknown) and value.parts and len(origins) < _MAX_ORIGINS:
            origins += value.parts if data.cause else value.parts[:1]  # Each side of a branch, or what was called.
        elif isinstance(data, ExternalName):
            if data.path.partition(".")[0] not in _CREATE_NO_TASKS:
                return True
        elif not (isinstance(data, str | PurePath) or (isinstance(data, Unknown) and data.unset)):
            return True
    return False
