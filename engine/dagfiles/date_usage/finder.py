"""Goes through a DAG's tasks, scanning their templates and analysing their functions for date values."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from dagwhen.engine.dagfiles.airflow_api.objects import RecordedDag, RecordedTask, recorded_in
from dagwhen.engine.dagfiles.date_usage import operators
from dagwhen.engine.dagfiles.date_usage.callables import CallableAnalyser, ContextReads
from dagwhen.engine.dagfiles.date_usage.symbols import (
    CallTarget,
    ContextSymbol,
    LocalImport,
    ObjectSymbol,
    RunSymbol,
    call_targets,
    look_up_member,
)
from dagwhen.engine.dagfiles.date_usage.template_names import RUN_OBJECTS, START_AS_A_TIME, may_be_template
from dagwhen.engine.dagfiles.date_usage.templates import (
    DagTemplateSearch,
    TemplateCache,
    location_in_literal,
    location_in_pieces,
)
from dagwhen.engine.dagfiles.deployment import path_text
from dagwhen.engine.dagfiles.facts.arguments import FileContext
from dagwhen.engine.dagfiles.template_files import TEMPLATE_EXTENSIONS, SearchPath
from dagwhen.engine.interpreter.branches import RaisedException
from dagwhen.engine.interpreter.containers import known_strings
from dagwhen.engine.interpreter.module_finder import ModuleFinder
from dagwhen.engine.interpreter.mutables import DictValue, ListValue, Scope
from dagwhen.engine.interpreter.objects import ClassValue, FunctionValue, InstanceValue, PartialValue, contents
from dagwhen.engine.interpreter.values import ABSENT, NONE, ExternalName, SourceNode, TooComplex, Unknown, Value
from dagwhen.engine.settings.dag_facts import Location

_NO_TEXT_IN = frozenset({bool, int, float, type(None), ExternalName, FunctionValue})
_MACROS = ("user_defined_macros", "user_defined_filters")
_HARMLESS_CALLABLES = (ExternalName("builtins.print"), None)
_BARE_BASES = ("BaseOperator", "BaseSensorOperator", "BaseBranchOperator")


class DateUsage(NamedTuple):
    uses: dict[str, Location]
    start_time_use: Location | None
    has_unread_code: bool  # A task's function is not known, or passes the context to code that is not.


class DateUsageFinder:
    """One finder serves a whole project, so that each helper, string and file is analysed once."""

    def __init__(self, modules: ModuleFinder) -> None:
        self._modules = modules
        self._templates = TemplateCache()
        self._callables = CallableAnalyser(self._load)
        self._context: FileContext | None = None
        self._file = ""

    def usage(self, dag: RecordedDag, context: FileContext) -> DateUsage:
        # The same file may be read again, as under other settings.
        if dag.file != self._file or context is not self._context:
            self._callables.forget(self._file)
        self._file, self._context = dag.file, context
        search = _DagSearch(dag, self._templates, self._callables)
        try:
            search.run()
        except RecursionError:
            search.has_unread_code = True
        uses = {
            name: location._replace(file=context.path(str(location.file))) for name, location in search.dates.items()
        }
        return DateUsage(uses, uses.pop(START_AS_A_TIME, None), search.has_unread_code)

    def _load(self, wanted: LocalImport, scope: Scope) -> Value:
        """Resolve an import statement inside a function."""
        if (file := self._modules.find(wanted.module, scope.file, wanted.level)) is None:
            return Value(ExternalName(f"{wanted.module}.{wanted.name}".rstrip(".")))
        assert self._context
        at = SourceNode.of_lines(scope.file, 1, 1)
        with suppress(RaisedException, TooComplex), self._context.at_task_time() as interpreter:
            module = interpreter.imports.import_file(str(file), at)
            return interpreter.attributes.get(module, wanted.name, at, scope) if wanted.name else module
        return NONE


class _DagSearch:
    def __init__(self, dag: RecordedDag, templates: TemplateCache, callables: CallableAnalyser) -> None:
        self._dag = dag
        self._callables = callables
        self._templates_used = DagTemplateSearch(templates, SearchPath.of(dag))
        self._seen: set[tuple[int, tuple[str, ...]]] = set()
        self._classes: set[ClassValue] = set()
        self.dates = self._templates_used.dates
        self.has_unread_code = False

    def run(self) -> None:
        self._tasks_of(self._dag)
        for key in _MACROS:
            macros = _entries(self._dag.arguments.entries.get(key))
            self._analyse_hooks(macro for name, macro in macros.items() if name in self._templates_used.names)
        self.has_unread_code |= self._templates_used.hides_reads

    def _tasks_of(self, dag: RecordedDag) -> None:
        for task in dag.tasks:
            self._task(task)
            for child in recorded_in(task.argument("subdag"), RecordedDag):
                self._tasks_of(child)
        for call in dag.hidden_task_calls:
            # Other external classes are settings or notifiers, which count only when a task is given them.
            if call.name.startswith("Dbt") or not call.name[:1].isupper():
                named = (value for name, value in call.kwargs.entries.items() if operators.may_be_rendered(name))
                self._scan_values((*call.args, *named), call.at, ())

    def _task(self, task: RecordedTask) -> None:
        arguments = {name: value for name, value in task.arguments.items() if operators.may_be_rendered(name)}
        operator, extensions = task.operator.rpartition(".")[2], TEMPLATE_EXTENSIONS
        if name := operators.implicit_date(operator, arguments):
            self.dates.setdefault(name, Location(Path(task.at.file), task.at.line, task.at.last_line))
        if function := arguments.pop("python_callable", None):
            given = _members(arguments.get("op_args")), _entries(arguments.get("op_kwargs"))
            extensions = known_strings(task.arguments.get("templates_exts", NONE)) or ()
            self.has_unread_code |= not any(call_targets(function)) and function.data not in _HARMLESS_CALLABLES
            for target in call_targets(function):
                self._add(reads := self._callables.call(target, *given, ContextSymbol()))
                if operator in operators.RENDERS_ITS_RESULT:
                    self._add(reads := ContextReads(rendered=self._callables.texts(target.function), renders=True))
                extensions = TEMPLATE_EXTENSIONS if reads.renders else extensions
        if task.instance:
            self._own_operator(task.instance, task.at)
        self._analyse_hooks(arguments.values())
        self._scan_values(arguments.values(), task.at, extensions)

    def _own_operator(self, instance: InstanceValue, at: SourceNode) -> None:
        is_bare = any(getattr(each, "name", "") in _BARE_BASES for each in instance.cls.external_bases)
        if instance.cls not in self._classes:
            self._classes.add(instance.cls)
            self._methods(instance.cls, is_bare=is_bare)
        attributes = {
            name: each for name, each in instance.attributes.entries.items() if operators.may_be_rendered(name)
        }
        fields = known_strings(listed := _attribute(instance, "template_fields"))
        if fields is None and not (listed.data is ABSENT and is_bare):
            fields = tuple(attributes)  # The template_fields of an external base class are unknown.
        extensions = known_strings(_attribute(instance, "template_ext")) or TEMPLATE_EXTENSIONS
        self._scan_values([_attribute(instance, name) for name in fields or ()], at, extensions)
        self._analyse_hooks(value for name, value in attributes.items() if name != "python_callable")

    def _methods(self, own: ClassValue, *, is_bare: bool) -> None:
        # An external base class may call any method that is overridden.
        overridden = () if is_bare else (name for cls in own.mro for name in cls.scope.entries)
        for name in dict.fromkeys((*operators.RUN_METHODS, *filter(operators.may_be_rendered, overridden))):
            for target in call_targets(look_up_member(ObjectSymbol(own), name)):
                if name in operators.RUN_METHODS or isinstance(_first_argument(target), ContextSymbol):
                    self._add(self._callables.call(target, [ContextSymbol()], {}, None))

    def _analyse_hooks(self, values: Iterable[Value]) -> None:
        """Functions like execution_date_fn and response_check get one positional argument, and the context by name."""
        for value in values:
            if type(value.data) is FunctionValue or type(value.data) is PartialValue:
                for target in call_targets(value):
                    self._add(self._callables.call(target, [_first_argument(target)], {}, ContextSymbol()))

    def _add(self, reads: ContextReads) -> None:
        self.has_unread_code |= reads.passes_context_on
        for name, location in reads.dates.items():
            self.dates.setdefault(name, location)
        for text, location in reads.rendered.items():
            self._templates_used.scan_opened_file(text)
            self._templates_used.render(
                text, partial(location_in_literal, SourceNode.of_lines(str(location.file), *location[1:]), text)
            )

    def _scan_values(
        self,
        values: Iterable[Value],
        at: SourceNode,
        extensions: tuple[str, ...] = TEMPLATE_EXTENSIONS,
        *,
        whole: bool = False,
    ) -> None:
        """`whole` is for the inputs of an unknown value, any part of which may end up in a template."""
        levels = [(iter(values), whole)]
        while levels:
            left, whole = levels[-1]
            for value in left:
                if (kind := type(data := value.data)) is str:
                    if whole and data.startswith("/"):
                        self._templates_used.scan_opened_file(data)
                    if may_be_template(data) or data.endswith(extensions):
                        self._templates_used.render(data, partial(location_in_pieces, value, otherwise=at), extensions)
                elif kind not in _NO_TEXT_IN and (key := (id(data), extensions)) not in self._seen:
                    self._seen.add(key)
                    if inner := self._nested_values(value, whole=whole):
                        levels.append((iter(inner), whole or kind is Unknown))
                        break
            else:
                levels.pop()

    def _nested_values(self, value: Value, *, whole: bool) -> Iterable[Value]:
        if type(data := value.data) is Unknown:
            if value.parts and type(last := value.parts[-1].data) is str and last.endswith(TEMPLATE_EXTENSIONS):
                self._templates_used.scan_opened_file(path_text(value))
            return (*value.parts, *data.may_contain, *data.options)
        if isinstance(data, InstanceValue) and not (whole or data.cls.is_tuple):
            return [_attribute(data, name) for name in known_strings(_attribute(data, "template_fields")) or ()]
        if whole and isinstance(data, PurePosixPath):
            self._templates_used.scan_opened_file(str(data))
        return contents(value) if isinstance(data, (InstanceValue, DictValue, ListValue)) or type(data) is tuple else ()


def _first_argument(target: CallTarget) -> ContextSymbol | RunSymbol | None:
    """Guessed from the parameter's name, because the caller is outside the project."""
    name = next((each.arg for each in target.function.node.args.args[len(target.args) :]), "")
    return ContextSymbol() if name in ("context", "ctx") else RunSymbol.OBJECT if name in RUN_OBJECTS else None


def _members(value: Value | None) -> list[Value]:
    return list(contents(value)) if value and (isinstance(value.data, ListValue) or type(value.data) is tuple) else []


def _entries(value: Value | None) -> Mapping[str, Value]:
    return value.data.entries if value and isinstance(value.data, DictValue) else {}


def _attribute(instance: InstanceValue, name: str) -> Value:
    return instance.attributes.entries.get(name) or instance.cls.find(name)
