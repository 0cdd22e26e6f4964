"""Which of Airflow's date values the tasks of a DAG read."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath

from dagwhen.engine.dagfiles.airflow_api.objects import Dag, Task, held
from dagwhen.engine.dagfiles.date_usage import operators
from dagwhen.engine.dagfiles.date_usage.callables import Callables, Reads
from dagwhen.engine.dagfiles.date_usage.symbols import Context, Import, Object, Run, Target, member, targets
from dagwhen.engine.dagfiles.date_usage.templates import (
    RUN_OBJECTS,
    USUAL_ENDINGS,
    Rendering,
    Templates,
    may_read,
    origin,
    written_at,
)
from dagwhen.engine.dagfiles.date_usage.unfollowed import Given, Outline, Outlines, Sign, together
from dagwhen.engine.dagfiles.deployment import folder_of, spelled
from dagwhen.engine.dagfiles.facts.arguments import FileContext
from dagwhen.engine.interpreter.branches import Raised
from dagwhen.engine.interpreter.module_finder import Modules
from dagwhen.engine.interpreter.objects import Class, Code, Function, Instance, Partial, contents
from dagwhen.engine.interpreter.stores import Dict, List, Scope
from dagwhen.engine.interpreter.values import ABSENT, NONE, Library, Spot, TooComplex, Unknown, Value
from dagwhen.engine.settings.dag_facts import Location
from dagwhen.engine.settings.date_values import DATE_VALUES


class UseFinder:
    """One serves a whole project, so that each helper, string and file is looked at once."""

    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._templates = Templates()
        self._callables = Callables(self._load)
        self._outlines = Outlines(modules)
        self._context: FileContext | None = None
        self._file = ""

    def uses(self, dag: Dag, context: FileContext) -> dict[str, Location]:
        if dag.file != self._file or context is not self._context:  # A file may be followed twice.
            self._callables.forget(self._file)
            self._outlines.forget(self._file)
        self._file, self._context = dag.file, context
        search = Search(dag, self._templates, self._callables, self._outlines)
        with suppress(RecursionError):
            search.run()
        return {name: site._replace(file=context.path(str(site.file))) for name, site in search.dates.items()}

    def _load(self, wanted: Import, scope: Scope) -> Value:
        """What a function imports only when it runs."""
        if (file := self._modules.find(wanted.module, scope.file, wanted.level)) is None:
            return Value(Library(f"{wanted.module}.{wanted.name}".rstrip(".")))
        assert self._context
        at = Spot.of_lines(scope.file, 1, 1)
        with suppress(Raised, TooComplex), self._context.afterwards() as machine:
            module = machine.import_file(str(file), at)
            return machine.attribute(module, wanted.name, at, scope) if wanted.name else module
        return NONE


_NO_TEXT_IN = frozenset({bool, int, float, type(None), Library, Function})
_MACROS = ("user_defined_macros", "user_defined_filters")
_BARE_BASES = ("BaseOperator", "BaseSensorOperator", "BaseBranchOperator")


class Search:
    def __init__(self, dag: Dag, templates: Templates, callables: Callables, outlines: Outlines) -> None:
        self._dag = dag
        self._callables = callables
        self._outlines = outlines
        folders = dag.arguments.slots.get("template_searchpath")
        search_path = [spelled(each) for each in _members(folders) or filter(None, [folders])]
        self._rendering = Rendering(templates, folder_of(dag.file), search_path)
        self._seen: set[tuple[int, tuple[str, ...]]] = set()
        self._classes: set[Class] = set()
        self.dates = self._rendering.dates

    def run(self) -> None:
        self._tasks_of(self._dag)
        for key in _MACROS:
            macros = _entries(self._dag.arguments.slots.get(key))
            self._hooks(macro for name, macro in macros.items() if name in self._rendering.names)

    def _tasks_of(self, dag: Dag) -> None:
        for task in dag.tasks:
            self._task(task)
            for child in held(task.argument("subdag"), Dag):
                self._tasks_of(child)
        for call in dag.unseen_calls:
            # Other classes from outside are settings or notifiers, which count only if a task is given them.
            if call.name.startswith("Dbt") or not call.name[:1].isupper():
                named = (value for name, value in call.kwargs.slots.items() if operators.may_count(name))
                self._render((*call.args, *named), call.at, ())
        if dag.unfollowed:
            self._searched_body(dag)

    def _searched_body(self, dag: Dag) -> None:
        """The search stands only if it accounts for every date value that the code names."""
        outlines = self._by_syntax(dag.unfollowed)
        defaults = _entries(dag.arguments.slots.get("default_args"))
        self._render((value for name, value in defaults.items() if operators.may_count(name)), dag.spot)
        self._render(dag.unfollowed_values, dag.spot, whole=True)
        texts = {each.data for value in dag.unfollowed_values for each in (value, *_members(value)) if _is_text(each)}
        named = (texts & DATE_VALUES.keys()).union(*(each.date_names for each in outlines))
        dag.needs_following = (
            not named <= self.dates.keys()
            or any(each.may_read_a_template for each in outlines)
            or any(key in dag.arguments.slots for key in _MACROS)
        )

    def _task(self, task: Task) -> None:
        arguments = {name: value for name, value in task.arguments.items() if operators.may_count(name)}
        operator, endings = task.operator.rpartition(".")[2], USUAL_ENDINGS
        if name := operators.read_by(operator, arguments):
            self.dates.setdefault(name, Location(Path(task.spot.file), task.spot.line, task.spot.last_line))
        if function := arguments.pop("python_callable", None):
            given = _members(arguments.get("op_args")), _entries(arguments.get("op_kwargs"))
            endings = _texts(task.arguments.get("templates_exts")) or ()
            for target in targets(function):
                self._take(reads := self._callables.call(target, *given, Context()))
                if operator in operators.RENDERS_ITS_RESULT:
                    self._take(reads := Reads(rendered=self._callables.texts(target.function), renders=True))
                endings = USUAL_ENDINGS if reads.renders else endings
        if task.instance:
            self._own_operator(task.instance, task.spot)
        self._hooks(arguments.values())
        self._render(arguments.values(), task.spot, endings)

    def _own_operator(self, instance: Instance, at: Spot) -> None:
        is_bare = any(getattr(each, "name", "") in _BARE_BASES for each in instance.cls.outside_bases)
        if instance.cls not in self._classes:
            self._classes.add(instance.cls)
            self._methods(instance.cls, is_bare=is_bare)
        attributes = {name: each for name, each in instance.attributes.slots.items() if operators.may_count(name)}
        fields = _texts(listed := _attribute(instance, "template_fields"))
        if fields is None and not (listed.data is ABSENT and is_bare):
            fields = tuple(attributes)  # Those of a library's class cannot be seen.
        endings = _texts(_attribute(instance, "template_ext")) or USUAL_ENDINGS
        self._render([_attribute(instance, name) for name in fields or ()], at, endings)
        self._hooks(value for name, value in attributes.items() if name != "python_callable")

    def _methods(self, own: Class, *, is_bare: bool) -> None:
        # A library's own operator may call any method that is overridden.
        overridden = () if is_bare else (name for cls in own.mro for name in cls.scope.slots)
        for name in dict.fromkeys((*operators.RUN_METHODS, *filter(operators.may_count, overridden))):
            for target in targets(member(Object(own), name)):
                if name in operators.RUN_METHODS or isinstance(_first_argument(target), Context):
                    self._take(self._callables.call(target, [Context()], {}, None))

    def _hooks(self, values: Iterable[Value]) -> None:
        """As execution_date_fn, response_check and their kin: one argument of their own, and the context by name."""
        for value in values:
            if type(value.data) is Function or type(value.data) is Partial:
                for target in targets(value):
                    self._take(self._callables.call(target, [_first_argument(target)], {}, Context()))

    def _take(self, reads: Reads) -> None:
        for name, site in reads.dates.items():
            self.dates.setdefault(name, site)
        for text, site in reads.rendered.items():
            self._rendering.read_by_the_dag(text)
            self._rendering.render(text, partial(written_at, Spot.of_lines(str(site.file), *site[1:]), text))

    def _render(
        self, values: Iterable[Value], at: Spot, endings: tuple[str, ...] = USUAL_ENDINGS, *, whole: bool = False
    ) -> None:
        """`whole` is for what went into something unknown, which may show any part of it."""
        levels = [(iter(values), whole)]
        while levels:
            left, whole = levels[-1]
            for value in left:
                if (kind := type(data := value.data)) is str:
                    if whole and data.startswith("/"):
                        self._rendering.read_by_the_dag(data)
                    if may_read(data) or data.endswith(endings):
                        self._rendering.render(data, partial(origin, value, otherwise=at), endings)
                elif kind not in _NO_TEXT_IN and (key := (id(data), endings)) not in self._seen:
                    self._seen.add(key)
                    if inner := self._rendered_in(value, whole=whole):
                        levels.append((iter(inner), whole or kind is Unknown))
                        break
            else:
                levels.pop()

    def _rendered_in(self, value: Value, *, whole: bool) -> Iterable[Value]:
        if type(data := value.data) is Unknown:
            if value.parts and type(last := value.parts[-1].data) is str and last.endswith(USUAL_ENDINGS):
                self._rendering.read_by_the_dag(spelled(value))
            return (*value.parts, *data.holds, *data.options)
        if isinstance(data, Instance) and not (whole or data.cls.is_tuple):
            return [_attribute(data, name) for name in _texts(_attribute(data, "template_fields")) or ()]
        if whole and isinstance(data, PurePosixPath):
            self._rendering.read_by_the_dag(str(data))
        return contents(value) if isinstance(data, (Instance, Dict, List)) or type(data) is tuple else ()

    def _by_syntax(self, pieces: list[Code]) -> list[Outline]:
        signs = [self._outlines.sign(node, scope.file) for node, scope in pieces]
        if Sign.DATE not in signs:
            return []
        outlines = [(self._outlines.of(each), each.scope) for each, sign in zip(pieces, signs, strict=True) if sign]
        named = {name for found, _ in outlines for name in found.callables}
        for found, scope in outlines:
            for literal in found.texts:
                text = str(literal.value)
                self._rendering.render(text, partial(written_at, Spot(literal, scope.file), text))
            for node in (*found.tasks, *found.methods, *found.functions):
                if not self._outlines.sign(node, scope.file):
                    continue
                target = Target(Function(node, scope, {}, scope))
                if node in found.tasks or target.function.name in named:
                    count, keywords = self._given(target.function, pieces)
                    self._take(self._callables.call(target, [None] * count, dict.fromkeys(keywords), Context()))
                else:
                    self._take(self._callables.call(target, [None, Context()] * (node in found.methods), {}, None))
        return [found for found, _ in outlines]

    def _given(self, function: Function, pieces: list[Code]) -> Given:
        """What its calls pass matters only where it has a parameter with a date value's name."""
        signature = function.node.args
        if DATE_VALUES.keys().isdisjoint(each.arg for each in (*signature.args, *signature.kwonlyargs)):
            return together(())
        return together(given for each in pieces for given in self._outlines.of(each).calls.get(function.name, ()))


def _first_argument(target: Target) -> Context | Run | None:
    """By its name, since whoever passes it cannot be seen."""
    name = next((each.arg for each in target.function.node.args.args[len(target.args) :]), "")
    return Context() if name in ("context", "ctx") else Run.OBJECT if name in RUN_OBJECTS else None


def _is_text(value: Value) -> bool:
    return type(value.data) is str


def _members(value: Value | None) -> list[Value]:
    return list(contents(value)) if value and (isinstance(value.data, List) or type(value.data) is tuple) else []


def _entries(value: Value | None) -> Mapping[str, Value]:
    return value.data.slots if value and isinstance(value.data, Dict) else {}


def _texts(value: Value | None) -> tuple[str, ...] | None:
    """None where they are not all known."""
    if value is None or not isinstance(value.data, str | List | tuple) or getattr(value.data, "doubt", None):
        return None
    texts = tuple(each.data for each in ([value] if isinstance(value.data, str) else contents(value)))
    return texts if all(isinstance(each, str) for each in texts) else None


def _attribute(instance: Instance, name: str) -> Value:
    return instance.attributes.slots.get(name) or instance.cls.find(name)
