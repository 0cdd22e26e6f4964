"""Finds what a task's function reads from Airflow's context, directly or through the helpers that it calls."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dagwhen.engine.dagfiles.date_usage import operators
from dagwhen.engine.dagfiles.date_usage.symbols import (
    BodySummary,
    CallTarget,
    ContextSymbol,
    ExtraArguments,
    KeyAccess,
    LocalImport,
    ObjectSymbol,
    RunSymbol,
    Symbol,
    any_function_in,
    as_key_access,
    bind_attribute,
    call_targets,
    look_up_member,
    summarise_body,
    uses_start_as_a_time,
)
from dagwhen.engine.dagfiles.date_usage.template_names import RUN_DATES, RUN_OBJECTS, START_AS_A_TIME, exported_dates
from dagwhen.engine.interpreter.mutables import Scope
from dagwhen.engine.interpreter.objects import ClassValue, FunctionNode, FunctionValue
from dagwhen.engine.interpreter.syntax import last_name
from dagwhen.engine.interpreter.values import ExternalName, Value
from dagwhen.engine.settings.dag_facts import Location
from dagwhen.engine.settings.date_values import DATE_VALUES

_MAX_CALL_DEPTH = 20
_TEMPORARY = ""  # A cache key in place of a file, for results that are valid for one DAG file only.
_CONTEXT_GETTERS = {"get_current_context", "get_template_context"}
_CALLERS = {"partial", "submit", "to_thread"}  # These call their first argument with the others.
_COPIERS = {"copy", "deepcopy", "dict", "cast"}
_RENDERERS = {"render", "render_template", "render_templates", "render_template_fields"}
_READ_NO_DATES = {"print", "pprint", "debug", "info", "warning", "error", "len", "isinstance", "hasattr", "__init__"}
_READ_NO_DATES |= {"xcom_push", "xcom_pull", *_CALLERS}
_FORMAT_FIELD = re.compile(r"(?<!\{)\{(\w+)(?:\.(\w+))?")


@dataclass(eq=False)
class ContextReads:
    """What one call of a function reads from the context."""

    dates: dict[str, Location] = field(default_factory=dict)
    rendered: dict[str, Location] = field(default_factory=dict)  # Strings that it may render with Jinja.
    renders: bool = False
    passes_context_on: bool = False  # To code that cannot be seen.
    result: Symbol = None
    first_argument: Symbol = None  # What its first argument (`self`) stands for on return.

    def add(self, other: "ContextReads") -> None:
        self.passes_context_on |= other.passes_context_on
        if other.dates or other.renders:
            self.dates = other.dates | self.dates
            self.rendered = other.rendered | self.rendered
            self.renders |= other.renders


class CallableAnalyser:
    """Analyses calls, and caches the result for each function and set of relevant arguments."""

    def __init__(self, load: Callable[[LocalImport, Scope], Value]) -> None:
        self.load = load
        self._open: list[Hashable] = []
        # With mutual recursion, intermediate results are incomplete. They are valid until the outermost call returns.
        self._unfinished: dict[Hashable, ContextReads] = {}
        self._is_partial = False
        self._bodies: defaultdict[str, dict[FunctionNode, BodySummary]] = defaultdict(dict)
        self._reads: defaultdict[str, dict[Hashable, ContextReads]] = defaultdict(dict)

    def forget(self, file: str) -> None:
        """Drop the cached results for a file, which would keep its syntax tree in memory."""
        self._bodies.pop(file, None)
        self._reads.pop(file, None)
        self._reads.pop(_TEMPORARY, None)

    def body(self, function: FunctionValue) -> BodySummary:
        kept = self._bodies[function.scope.file]
        if function.node not in kept:
            kept[function.node] = summarise_body(function.node)
        return kept[function.node]

    def texts(self, function: FunctionValue) -> dict[str, Location]:
        """The string literals in the function, and the string constants that it refers to."""
        return _CallAnalysis(self, function, {}).texts()

    def call(
        self, target: CallTarget, args: Sequence[Symbol], keywords: Mapping[str, Symbol], double_star: Symbol
    ) -> ContextReads:
        """`double_star` is what the call passes with `**`."""
        function, keywords = target.function, dict.fromkeys(target.keywords) | dict(keywords)
        names, taken = _bind(function.node, [*target.args, *args], keywords, double_star)
        # What a closure calls depends on the call that created it.
        is_closure = function.scope.frame is not None
        is_temporary = is_closure or any(isinstance(each, Value) for each in names.values())
        kept = self._reads[_TEMPORARY if is_temporary else function.scope.file]
        key: Hashable = (function if is_closure else function.node, *names.items(), *taken)
        if key in kept:
            return kept[key]
        if key in self._unfinished or len(self._open) >= _MAX_CALL_DEPTH:
            self._is_partial |= self._open[-1:] != [key]
            return self._unfinished.get(key) or ContextReads()
        self._unfinished[key] = ContextReads()  # A recursive call adds nothing.
        self._open.append(key)
        try:
            reads = _CallAnalysis(self, function, names).follow(taken)
            (self._unfinished if self._is_partial else kept)[key] = reads
        finally:
            self._open.pop()
            if not self._open:
                self._unfinished, self._is_partial = {}, False
        return reads


def _bind(
    node: FunctionNode, args: list[Symbol], keywords: Mapping[str, Symbol], double_star: Symbol
) -> tuple[dict[str, Symbol], list[tuple[str, int]]]:
    """Returns what each parameter stands for, and the name and line of each parameter that receives a date value."""
    signature = node.args
    positional = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    given = dict(zip(positional, args, strict=False)) | dict(keywords)
    names: dict[str, Symbol] = {}
    taken = []
    for each in (*signature.posonlyargs, *signature.args, *signature.kwonlyargs):
        if (name := each.arg) in given:
            names[name] = given[name] and _simplified(given[name])
        else:
            names[name] = look_up_member(double_star, name) if name in RUN_OBJECTS else None
            if name in DATE_VALUES and _has(double_star, name):
                taken.append((name, each.lineno))
    if signature.vararg:
        names[signature.vararg.arg] = ExtraArguments(max(len(args) - len(positional), 0))
    if signature.kwarg:
        shadowed = DATE_VALUES.keys() & {*names, *keywords}
        names[signature.kwarg.arg] = (
            ContextSymbol(double_star.shadowed | shadowed) if isinstance(double_star, ContextSymbol) else None
        )
    return names, taken


def _simplified(symbol: Symbol) -> Symbol:
    """Drop values that cannot matter, so that more calls hit the cache."""
    return None if isinstance(symbol, Value) and not isinstance(symbol.data, ClassValue | FunctionValue) else symbol


def _has(owner: Symbol, name: str) -> bool:
    if isinstance(owner, ContextSymbol):
        return name in DATE_VALUES and name not in owner.shadowed
    return owner is RunSymbol.OBJECT and name in RUN_DATES


def _is_of_super(method: ast.expr) -> bool:
    return (
        isinstance(method, ast.Attribute)
        and isinstance(method.value, ast.Call)
        and last_name(method.value.func) == "super"
    )


class _CallAnalysis:
    """Analyses one call.

    It ignores statement order: a name stands for any relevant value that is ever assigned to it.
    """

    def __init__(self, callables: CallableAnalyser, function: FunctionValue, names: dict[str, Symbol]) -> None:
        self._callables = callables
        self._function = function
        self._body = callables.body(function)
        self._names = dict(names)
        self._first = next(iter(names), "")
        self._reads = ContextReads()
        self._results: dict[ast.Call, Symbol] = {}

    def follow(self, taken: list[tuple[str, int]]) -> ContextReads:
        body = self._body
        for name, line in taken:
            # A parameter that Airflow 3 has removed breaks the task even if it is never read.
            if not body.loaded or not body.loaded.isdisjoint((name, "locals")) or DATE_VALUES[name].replacement:
                self._note(name, line)
        self._bind_names()
        if body.inner:
            self._bind_inner_functions()
        for call in body.calls:
            self._symbol(call)
        for read, line in body.reads:
            self._read(read, line)
        for text, line in body.texts.items():
            for name in exported_dates(text) if text.startswith("AIRFLOW_CTX_") else ():
                self._note(name, line)
        results = (self._symbol(each) for each in body.results)
        self._reads.result = next(
            (each for each in results if isinstance(each, ContextSymbol | RunSymbol | ObjectSymbol)), None
        )
        self._reads.first_argument = self._names.get(self._first)
        return self._reads

    def _bind_names(self) -> None:
        for target, node in self._body.bindings:
            if (symbol := self._symbol(node)) is None:
                continue
            match target, symbol:
                case ast.Name(name), _:
                    self._names[name] = symbol
                case ast.Attribute(ast.Name(name), attribute), ContextSymbol() | RunSymbol():
                    if isinstance(instance := self._names.get(name), ObjectSymbol) and isinstance(
                        symbol, ContextSymbol | RunSymbol
                    ):
                        self._names[name] = ObjectSymbol(instance.cls, instance.attributes | {(attribute, symbol)})

    def _bind_inner_functions(self) -> None:
        for call in self._body.calls:
            if isinstance(call.func, ast.Name) and (inner := self._body.inner.get(call.func.id)):
                names, taken = _bind(inner, *self._arguments(call))
                self._names |= {
                    name: each for name, each in names.items() if isinstance(each, ContextSymbol | RunSymbol)
                }
                for name, line in taken:
                    self._note(name, line)
        self._results.clear()
        self._bind_names()

    def _read(self, read: KeyAccess, line: int) -> None:
        if not isinstance(owner := self._symbol(read.owner), ContextSymbol | RunSymbol):
            return
        key = read.key if isinstance(read.key, str) else self._symbol(read.key)
        key = key.data if isinstance(key, Value) else key
        # A computed key is assumed to be one of the function's string literals.
        for name in [key] if isinstance(key, str) else self._body.texts:
            if _has(owner, name):
                self._note(name, line)

    def _note(self, name: str, line: int) -> None:
        self._reads.dates.setdefault(name, self._location(line))
        if name == "data_interval_start" and uses_start_as_a_time(self._function.node):
            self._reads.dates.setdefault(START_AS_A_TIME, self._location(line))

    def _location(self, line: int) -> Location:
        return Location(Path(self._function.scope.file), line, line)

    def _symbol(self, node: ast.expr) -> Symbol:
        if type(node) is ast.Name:
            return self._look_up(node.id)
        if type(node) is ast.Attribute:
            return look_up_member(self._symbol(node.value), node.attr) if type(node.ctx) is ast.Load else None
        match node:
            case ast.Constant():
                return node.value if type(node.value) is str and node.value in DATE_VALUES else None
            case ast.Call():
                if node not in self._results:
                    self._results[node] = self._call(node)
                return self._results[node]
            case ast.BoolOp(_, options) | ast.Dict([None, *_], options):
                return next(filter(None, map(self._symbol, options)), None)
            case ast.IfExp(_, first, second) | ast.BinOp(first, ast.BitOr(), second):
                return self._symbol(first) or self._symbol(second)
            case ast.NamedExpr(_, inner) | ast.Await(inner):
                return self._symbol(inner)
        return self._accessed(found) if (found := as_key_access(node)) else None

    def _accessed(self, found: KeyAccess) -> Symbol:
        owner = self._symbol(found.owner)
        return look_up_member(owner, found.key) if isinstance(found.key, str) else any_function_in(owner)

    def _look_up(self, name: str) -> Symbol:
        if name in self._names:
            return self._names[name]
        if name in self._body.imports:
            return self._names.setdefault(name, self._callables.load(self._body.imports[name], self._function.scope))
        return None if name in self._body.stored else self._function.scope.find(name)

    def _call(self, node: ast.Call) -> Symbol:
        callee = self._symbol(node.func)
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        if isinstance(callee, Value) and isinstance(callee.data, ExternalName):
            name = callee.data.name
        if name in _CONTEXT_GETTERS:
            return ContextSymbol()
        if isinstance(node.func, ast.Attribute) and name == "get_dagrun":
            return RunSymbol.OBJECT if self._symbol(node.func.value) is RunSymbol.OBJECT else None
        if isinstance(callee, Value) and isinstance(callee.data, ClassValue):
            created = ObjectSymbol(callee.data)
            built = self._enter(look_up_member(created, "__init__"), node)
            return built.first_argument if built and isinstance(built.first_argument, ObjectSymbol) else created
        if reads := self._enter(self._inherited(node.func) or callee, node):
            return reads.result
        return self._call_library(name, node)

    def _inherited(self, func: ast.expr) -> Symbol:
        if isinstance(instance := self._names.get(self._first), ObjectSymbol):
            match func:
                case ast.Attribute(ast.Call(ast.Name("super")), name):
                    return bind_attribute(instance.cls.find(name, after=self._function.owner), instance)
        return None

    def _enter(self, callee: Symbol, node: ast.Call) -> ContextReads | None:
        reads = None
        for target in call_targets(callee):
            reads = self._callables.call(target, *self._arguments(node))
            self._reads.add(reads)
        return reads

    def _arguments(self, node: ast.Call) -> tuple[list[Symbol], dict[str, Symbol], Symbol]:
        args: list[Symbol] = []
        for each in node.args:
            if not isinstance(each, ast.Starred):
                args.append(self._symbol(each))
            elif isinstance(rest := self._symbol(each.value), ExtraArguments):
                args += [None] * rest.length
        double_star = (self._symbol(each.value) for each in node.keywords if not each.arg)
        keywords = {each.arg: self._symbol(each.value) for each in node.keywords if each.arg}
        return args, keywords, next((each for each in double_star if isinstance(each, ContextSymbol)), None)

    def _call_library(self, name: str, node: ast.Call) -> Symbol:
        if found := as_key_access(node):
            return self._accessed(found)
        if name in _CALLERS and node.args:
            self._enter(self._symbol(node.args[0]), ast.Call(node.args[0], node.args[1:], node.keywords))
        if name not in _COPIERS and name not in _RENDERERS and name not in ("format", "format_map"):
            self._reads.passes_context_on |= name not in _READ_NO_DATES and self._is_given_the_context(node, name)
            return None
        args, keywords, double_star = self._arguments(node)
        owner = node.func.value if isinstance(node.func, ast.Attribute) else None
        given = (*args, double_star, *keywords.values(), self._symbol(owner) if owner else None)
        context = next((each for each in given if isinstance(each, ContextSymbol)), None)
        if name in _COPIERS:
            return context or (RunSymbol.OBJECT if RunSymbol.OBJECT in given else None)
        if context and name in _RENDERERS:
            self._reads.renders = True
            self._reads.rendered |= self.texts()
        elif context and owner:
            self._format(owner, context, node.lineno)
        return None

    def _is_given_the_context(self, node: ast.Call, callee: str) -> bool:
        if callee in self._body.inner or (callee in operators.RUN_METHODS and _is_of_super(node.func)):
            return False
        given = (*node.args, *(each.value for each in node.keywords))
        return any(
            type(each) is ast.Name and isinstance(self._names.get(each.id), ContextSymbol | RunSymbol) for each in given
        )

    def texts(self) -> dict[str, Location]:
        texts = {text: self._location(line) for text, line in self._body.texts.items()}
        for name in sorted(self._body.loaded):
            if isinstance(value := self._look_up(name), Value) and isinstance(value.data, str):
                line = (source_node := value.at or self._function.at).line
                texts.setdefault(value.data, Location(Path(source_node.file), line, line))
        return texts

    def _format(self, owner: ast.expr, context: ContextSymbol, line: int) -> None:
        for text in [str(owner.value)] if isinstance(owner, ast.Constant) else self.texts():
            for name, attribute in _FORMAT_FIELD.findall(text):
                if _has(context, name):
                    self._note(name, line)
                elif _has(look_up_member(context, name), attribute):
                    self._note(attribute, line)
