"""Collects a DAG's `DagTemplates`: the strings that Airflow renders for each task, and the DAG's Jinja settings."""

import ast
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from dagwhen.engine.dagfiles.airflow_api.objects import RecordedDag, RecordedTask, depends_on_deployment, merged_entries
from dagwhen.engine.dagfiles.date_usage.operators import RENDERS_ITS_RESULT, may_be_rendered
from dagwhen.engine.dagfiles.date_usage.template_names import plain_names
from dagwhen.engine.dagfiles.facts.arguments import FileContext
from dagwhen.engine.dagfiles.facts.template_objects import JinjaValues
from dagwhen.engine.dagfiles.facts.template_text import PartlyKnownText, known_parts_of
from dagwhen.engine.dagfiles.template_fields import TemplateFields, is_decorator, template_fields_of
from dagwhen.engine.dagfiles.template_files import TEMPLATE_EXTENSIONS, SearchPath
from dagwhen.engine.errors import InputError
from dagwhen.engine.files import ProjectBoundary, decode, read_bytes
from dagwhen.engine.interpreter.branches import Jump
from dagwhen.engine.interpreter.containers import known_items, known_strings
from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.mutables import ANY_KEY, DictValue, ListValue, Scope
from dagwhen.engine.interpreter.objects import FunctionValue, InstanceValue, contents
from dagwhen.engine.interpreter.values import (
    ABSENT,
    MISSING,
    ExternalName,
    SourceNode,
    TooComplex,
    Unknown,
    Value,
    assumptions_of,
)
from dagwhen.engine.settings.dag_facts import Task
from dagwhen.engine.settings.date_values import CONTEXT_NAMES
from dagwhen.engine.settings.template_facts import (
    CallableSignature,
    DagTemplates,
    JinjaOptions,
    PartlyKnown,
    TemplatedValue,
    TemplateFile,
)
from dagwhen.engine.text import printable

_MAX_DEPTH = 30
_MAX_STEPS_PER_FUNCTION = 20_000
_UNDEFINED = ("StrictUndefined", "Undefined", "DebugUndefined", "ChainableUndefined")
_OPENINGS = {"variable_start_string": "{{", "block_start_string": "{%", "comment_start_string": "{#"}
_OPTIONS = {
    **dict.fromkeys((*_OPENINGS, "variable_end_string", "block_end_string", "comment_end_string"), str),
    **dict.fromkeys(("trim_blocks", "lstrip_blocks", "keep_trailing_newline"), bool),
}
_WITHOUT_EFFECT = ("undefined", "cache_size", "optimized", "auto_reload")
_RENDERING_METHODS = (
    *("render_template", "render_template_fields", "_do_render_template_fields", "_render", "get_template_env"),
    *("prepare_template", "resolve_template_files", "__getattr__"),
)
_PYTHON_OPERATORS = ("PythonOperator", "BranchPythonOperator", "ShortCircuitOperator", "PythonSensor")
_PYTHON_DECORATORS = ("task", "python", "branch", "short_circuit", "bash")
_RETURNED_FIELDS = {"bash": "bash_command", "sql": "sql"}


class TemplateCollector:
    def __init__(self, dag: RecordedDag, context: FileContext, boundary: ProjectBoundary) -> None:
        self._dag, self._context = dag, context
        self._arguments = merged_entries(Value(dag.later_attributes), Value(dag.arguments))
        self._options = self._jinja_options()
        self._openings = tuple((_OPENINGS | dict(self._options or ()))[name] for name in _OPENINGS)
        self.find_file = partial(_find_file, SearchPath.of(dag), boundary)
        self._plain = JinjaValues(context, dag.at, with_code=False)
        self._values: list[TemplatedValue] = []
        self._signatures: list[CallableSignature] = []
        self.has_unread_code = False  # An operator, or a value in a template field, is not known.

    def collect(self, tasks: Iterable[tuple[RecordedTask, Task]]) -> DagTemplates:
        for recorded, task in tasks:
            self._task(recorded, task)
        if not self._values:
            return DagTemplates(signatures=tuple(self._signatures))
        code = JinjaValues(self._context, self._dag.at, with_code=True)
        macros, filters = (merged_entries(self._argument(f"user_defined_{each}")) for each in ("macros", "filters"))
        # Code outside the project that is given the DAG may add some.
        unknown = [each.pop(ANY_KEY, None) is not None or bool(self._dag.assumptions) for each in (macros, filters)]
        return DagTemplates(
            tuple(self._values),
            tuple(self._signatures),
            self._options,
            self._undefined(),
            self._argument("render_template_as_native_obj").data not in (ABSENT, False, None),
            code.entries(macros),
            code.entries(filters),
            has_unknown_macros=unknown[0],
            has_unknown_filters=unknown[1],
            find_file=self.find_file,
        )

    # The DAG's settings.

    def _argument(self, name: str) -> Value:
        return self._arguments.get(name) or self._arguments.get(ANY_KEY) or MISSING

    def _jinja_options(self) -> JinjaOptions | None:
        options: dict[str, Any] = {}
        for name, value in merged_entries(self._arguments.get("jinja_environment_kwargs", MISSING)).items():
            is_default = (name == "autoescape" and value.data is False) or (
                name == "extensions" and known_strings(value) == ("jinja2.ext.do",)
            )
            if type(value.data) is _OPTIONS.get(name) and value.data != "":
                options[name] = value.data
            elif not is_default and name not in _WITHOUT_EFFECT:
                return None
        return tuple(sorted(options.items()))

    def _undefined(self) -> str:
        options = merged_entries(self._argument("jinja_environment_kwargs"))
        given = (options.get("undefined") or self._argument("template_undefined")).data
        if given is ABSENT:
            return _UNDEFINED[0]
        return given.name if isinstance(given, ExternalName) and given.name in _UNDEFINED else ""

    def _params(self, task: RecordedTask) -> object:
        defaults = [task.arguments.get("default_args", MISSING), *(task.group.defaults if task.group else ())]
        defaults.append(self._argument("default_args"))
        entries = merged_entries(
            task.arguments.get("params") or task.unknown_arguments or MISSING,
            *((given := merged_entries(each)).get("params") or given.get(ANY_KEY, MISSING) for each in defaults),
            self._dag.function_params,
            self._argument("params"),
        )
        is_complete = entries.pop(ANY_KEY, None) is None and not (self._dag.assumptions or task.has_escaped)
        known = self._plain.entries({key: each for key, each in entries.items() if isinstance(key, str)})
        return known if is_complete else PartlyKnown("params", known)

    # The tasks.

    def _task(self, recorded: RecordedTask, task: Task) -> None:
        name = printable(task.id or f"task@{task.location.line}")
        fields, doubt = self._fields(recorded)
        if not doubt and (task.is_conditional or len(recorded.dags) > 1):
            doubt = "The task exists only under a condition that could not be decided."
        if not doubt and (recorded.unknown_arguments or ANY_KEY in self._arguments):
            doubt = "The task or its DAG is also given arguments that are not known."
        if not doubt and self._context.patches:
            doubt = f"The file changes {self._context.patches[0]}, which may change how Airflow renders templates."
        search = _FieldSearch(self, recorded, name, fields)
        for field in fields.fields:
            if (value := _attribute(recorded, field)).data is not ABSENT:
                only_some = f"Only some releases of {recorded.operator.rpartition('.')[2]} render {field}."
                search.visit(value, field, doubt or only_some * (field in fields.doubtful), _MAX_DEPTH)
        decorator = recorded.operator.rpartition(".")[2]
        if decorator in RENDERS_ITS_RESULT and (result := self._returned(recorded)):
            search.visit(result, _RETURNED_FIELDS[decorator], doubt, _MAX_DEPTH)
        if search.found:
            params = self._params(recorded)
            self._values += [replace(each, params=params) for each in search.found]
        if not doubt:
            self._note_signature(recorded, name)

    def _fields(self, task: RecordedTask) -> tuple[TemplateFields, str]:
        """Its template fields, and why Airflow may not render them as dagwhen does."""
        known, cls = template_fields_of(task.operator), task.instance.cls if task.instance else None
        name = cls.name if cls else task.operator.rpartition(".")[2]
        self.has_unread_code |= known is None
        listed, endings = (_attribute(task, each) for each in ("template_fields", "template_ext"))
        fields = known and known.fields if listed.data is ABSENT else known_strings(listed)
        extensions = known and known.extensions if endings.data is ABSENT else known_strings(endings)
        if (given := task.argument("templates_exts")).data not in (ABSENT, None):
            extensions = known_strings(given)
        doubtful = known.doubtful if known else frozenset()
        if extensions is None:
            extensions, doubtful = TEMPLATE_EXTENSIONS, doubtful | {*TEMPLATE_EXTENSIONS}
        doubt = ""
        if fields is None:
            names = {*task.arguments, *(task.instance.attributes.entries if task.instance else ())}
            fields = tuple(sorted(each for each in names if isinstance(each, str) and may_be_rendered(each)))
            doubt = f"The template fields of {name} are not known."
        elif cls and any(cls.find(each).data is not ABSENT for each in _RENDERING_METHODS):
            doubt = f"{name} renders its templates in its own way."
        elif known is None or (cls and len(cls.external_bases) > 1):
            doubt = f"{name} extends a class that is not known, which may render templates in its own way."
        return TemplateFields(fields, extensions, doubtful), doubt

    def _returned(self, task: RecordedTask) -> Value | None:
        """What the function of a `@task.bash` returns, whatever it is given."""
        function = task.argument("python_callable")
        with suppress(Jump, TooComplex, RecursionError), self._context.at_task_time() as interpreter:
            interpreter.allow_steps(_MAX_STEPS_PER_FUNCTION)
            scope, keywords = Scope(interpreter.undo_log, task.at.file), DictValue(interpreter.undo_log)
            call = Call(interpreter, function, (), keywords, task.at, scope)
            return call.with_unknown_arguments(function, Value(Unknown("is an argument of the task"))).run()
        return None

    def _note_signature(self, task: RecordedTask, name: str) -> None:
        function, operator = task.argument("python_callable").data, task.operator.rpartition(".")[2]
        is_taskflow = is_decorator(task.operator) and operator in _PYTHON_DECORATORS
        if (
            not isinstance(function, FunctionValue)
            or task.instance
            or not (is_taskflow or operator in _PYTHON_OPERATORS)
        ):
            return
        signature = function.node.args
        positional = [each.arg for each in (*signature.posonlyargs, *signature.args)]
        if CONTEXT_NAMES.isdisjoint((*positional, *(each.arg for each in signature.kwonlyargs))):
            return
        args, keywords = task.argument("op_args"), merged_entries(task.argument("op_kwargs"))
        given = () if args.data in (ABSENT, None) else known_items(args)
        if given is None or ANY_KEY in keywords or "expand_kwargs" in task.arguments or args.assumptions:
            return
        # TaskFlow gives a default to such parameters.
        rest = [] if is_taskflow else [*positional[len(given) :], *(each.arg for each in signature.kwonlyargs)]
        required = [each for each in rest if each not in function.defaults and each not in keywords]
        found = (
            tuple(each for each in names if each in CONTEXT_NAMES) for names in (positional[: len(given)], required)
        )
        self._signatures.append(CallableSignature(name, printable(function.name), *found))

    def has_tags(self, text: str) -> bool:
        return any(each in text for each in self._openings)

    def value_in(self, task: str, field: str, file: str, line: int, source: str) -> TemplatedValue:
        names = plain_names(source) if self._options == () else None
        return TemplatedValue(task, printable(field), self._context.path(file), line, source, plain_names=names)


class _FieldSearch:
    """Goes through the values of one task's template fields as Airflow does."""

    def __init__(self, collector: TemplateCollector, task: RecordedTask, name: str, fields: TemplateFields) -> None:
        self._collector, self._task, self._name, self._fields = collector, task, name, fields
        self._seen: set[int] = set()
        self.found: list[TemplatedValue] = []

    def visit(self, value: Value, path: str, doubt: str, depth: int) -> None:
        if (kind := type(data := value.data)) is str:
            self._text(value, data, path, doubt)
        elif kind is Unknown or kind is ExternalName:
            self._unknown(value, path, doubt)
        elif kind in (ListValue, DictValue, tuple, InstanceValue) and depth and id(data) not in self._seen:
            self._seen.add(id(data))
            if getattr(data, "uncertainty", None) or depends_on_deployment(value.assumptions):
                doubt = doubt or "The list or the dict that it is in may be different in the deployment."
            for key, each in _members(value):
                self.visit(each, f"{path}.{key}", doubt, depth - 1)

    def _unknown(self, value: Value, path: str, doubt: str) -> None:
        builder = PartlyKnownText()
        if (text := builder.of(value)) is not None:
            self._text(value, text, path, doubt, tuple(builder.unknown_pieces))
            return
        self._collector.has_unread_code |= not path.endswith("conn_id")
        for each in known_parts_of(value):
            if self._collector.has_tags(each.data):
                why = "It is only a part of the value, which is built by code that dagwhen cannot follow."
                before = len(self.found)
                self._text(each, each.data, path, why)
                self.found[before:] = [replace(found, is_fragment=True) for found in self.found[before:]]

    def _text(self, value: Value, text: str, path: str, doubt: str, unknown_pieces: tuple[str, ...] = ()) -> None:
        collector, extensions = self._collector, self._fields.extensions
        if not (is_file := text.endswith(extensions)) and not collector.has_tags(text):
            return
        if not doubt and _is_chosen_by_assumption(value):
            doubt = "The deployment may choose another text."
        at = _written_at(value) or self._task.at
        found = collector.value_in(self._name, path, at.file, at.line, text)
        is_certain_ending = text.endswith(tuple(set(extensions) - self._fields.doubtful))
        file = None
        with suppress(InputError):
            file = collector.find_file(text) if is_file and not unknown_pieces else None
        if file:
            found = collector.value_in(self._name, path, str(file.path), 1, file.text)
            doubt = doubt or "The operator may not take it for the name of a file." * (not is_certain_ending)
        elif is_certain_ending and not path.startswith("requirements"):
            found = replace(found, is_missing_file=True, plain_names=None)
            collector.has_unread_code |= " " not in text
        elif not collector.has_tags(text):
            return
        is_exact = not unknown_pieces and not depends_on_deployment(value.assumptions)
        self.found.append(replace(found, unknown_pieces=unknown_pieces, doubt=doubt, is_exact=is_exact))


def _find_file(search_path: SearchPath, boundary: ProjectBoundary, name: str) -> TemplateFile | None:
    with boundary.enforced():
        if (path := search_path.find(name)) is None:
            return None
        return TemplateFile(path, decode(read_bytes(path)))


def _attribute(task: RecordedTask, name: str) -> Value:
    found = task.argument(name)
    return task.instance.cls.find(name) if found.data is ABSENT and task.instance else found


def _members(value: Value) -> Iterable[tuple[object, Value]]:
    """What Airflow renders inside a value. An object has its own template_fields."""
    if isinstance(data := value.data, InstanceValue):
        names = data.attributes.entries if data.cls.is_tuple else known_strings(data.cls.find("template_fields")) or ()
        return [(name, data.attributes.get(name)) for name in names]
    if isinstance(data, DictValue):
        entries: Mapping[Any, Value] = {**data.entries, **data.uncertain}
        return [(key if isinstance(key, str | int) else "?", each) for key, each in entries.items()]
    return enumerate(contents(value))


def _is_chosen_by_assumption(value: Value, depth: int = 8) -> bool:
    """False if the assumptions are only about plain pieces of the string, such as a bucket's name."""
    if not depends_on_deployment(value.assumptions):
        return False
    is_joined = not value.at or isinstance(value.at.node, ast.JoinedStr)
    if not (depth and is_joined and value.parts and set(value.assumptions) <= set(assumptions_of(value.parts))):
        return True
    with_tags = (each for each in value.parts if type(each.data) is not str or "{" in each.data)
    return any(_is_chosen_by_assumption(each, depth - 1) for each in with_tags)


def _written_at(value: Value) -> SourceNode | None:
    """The literal that a string comes from, or its first piece with a tag."""
    for _ in range(_MAX_DEPTH):
        if value.at or not (parts := [each for each in value.parts if type(each.data) is str and "{" in each.data]):
            break
        value = parts[0]
    return value.at
