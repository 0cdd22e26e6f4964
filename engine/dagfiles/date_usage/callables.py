"""What a function reads from the context when a task runs it, there and in the helpers that it calls."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dagwhen.engine.dagfiles.date_usage.symbols import (
    Access,
    Body,
    Context,
    Import,
    Meaning,
    Object,
    Rest,
    Run,
    Target,
    access,
    any_function_in,
    bound,
    gather,
    member,
    targets,
)
from dagwhen.engine.dagfiles.date_usage.templates import RUN_DATES, RUN_OBJECTS, exported_dates
from dagwhen.engine.interpreter.objects import Class, Definition, Function
from dagwhen.engine.interpreter.stores import Scope
from dagwhen.engine.interpreter.values import Library, Value
from dagwhen.engine.settings.dag_facts import Location
from dagwhen.engine.settings.date_values import DATE_VALUES

_DEEPEST = 20
_PASSING = ""  # In place of a file, for what is of no use beyond one DAG file.
_CONTEXT_GETTERS = {"get_current_context", "get_template_context"}
_CALLERS = {"partial", "submit", "to_thread"}  # They call their first argument with the rest.
_COPIERS = {"copy", "deepcopy", "dict", "cast"}
_RENDERERS = {"render", "render_template", "render_templates", "render_template_fields"}
_FORMAT_FIELD = re.compile(r"(?<!\{)\{(\w+)(?:\.(\w+))?")


@dataclass(eq=False)
class Reads:
    dates: dict[str, Location] = field(default_factory=dict)
    rendered: dict[str, Location] = field(default_factory=dict)  # Strings that it may give to Jinja with the context.
    renders: bool = False
    result: Meaning = None
    me: Meaning = None  # Its first argument, as it left it.

    def add(self, other: "Reads") -> None:
        if other.dates or other.renders:
            self.dates = other.dates | self.dates
            self.rendered = other.rendered | self.rendered
            self.renders |= other.renders


class Callables:
    def __init__(self, load: Callable[[Import, Scope], Value]) -> None:
        self.load = load
        self._open: list[Hashable] = []
        # Where helpers call each other in a circle, what is found on the way holds only for the outermost call.
        self._unfinished: dict[Hashable, Reads] = {}
        self._is_partial = False
        self._bodies: defaultdict[str, dict[Definition, Body]] = defaultdict(dict)
        self._reads: defaultdict[str, dict[Hashable, Reads]] = defaultdict(dict)

    def forget(self, file: str) -> None:
        """What is kept for a file keeps its syntax tree in memory."""
        self._bodies.pop(file, None)
        self._reads.pop(file, None)
        self._reads.pop(_PASSING, None)

    def body(self, function: Function) -> Body:
        kept = self._bodies[function.scope.file]
        if function.node not in kept:
            kept[function.node] = gather(function.node)
        return kept[function.node]

    def texts(self, function: Function) -> dict[str, Location]:
        """The strings that it spells or names."""
        return _Frame(self, function, {}).texts()

    def call(self, target: Target, args: Sequence[Meaning], keywords: Mapping[str, Meaning], stars: Meaning) -> Reads:
        """`stars` is what is passed with **."""
        function, keywords = target.function, dict.fromkeys(target.keywords) | dict(keywords)
        names, taken = _bind(function.node, [*target.args, *args], keywords, stars)
        # What a closure calls depends on the call that made it.
        is_closure = function.scope.frame is not None
        is_passing = is_closure or any(isinstance(each, Value) for each in names.values())
        kept = self._reads[_PASSING if is_passing else function.scope.file]
        key: Hashable = (function if is_closure else function.node, *names.items(), *taken)
        if key in kept:
            return kept[key]
        if key in self._unfinished or len(self._open) >= _DEEPEST:
            self._is_partial |= self._open[-1:] != [key]
            return self._unfinished.get(key) or Reads()
        self._unfinished[key] = Reads()  # What a call from inside itself adds.
        self._open.append(key)
        try:
            reads = _Frame(self, function, names).follow(taken)
            (self._unfinished if self._is_partial else kept)[key] = reads
        finally:
            self._open.pop()
            if not self._open:
                self._unfinished, self._is_partial = {}, False
        return reads


def _bind(
    node: Definition, args: list[Meaning], keywords: Mapping[str, Meaning], stars: Meaning
) -> tuple[dict[str, Meaning], list[tuple[str, int]]]:
    """What each parameter stands for, and those that take a date value by their name, with their lines."""
    signature = node.args
    positional = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    given = dict(zip(positional, args, strict=False)) | dict(keywords)
    names: dict[str, Meaning] = {}
    taken = []
    for each in (*signature.posonlyargs, *signature.args, *signature.kwonlyargs):
        if (name := each.arg) in given:
            names[name] = given[name] and _worth_passing(given[name])
        else:
            names[name] = member(stars, name) if name in RUN_OBJECTS else None
            if name in DATE_VALUES and _has(stars, name):
                taken.append((name, each.lineno))
    if signature.vararg:
        names[signature.vararg.arg] = Rest(max(len(args) - len(positional), 0))
    if signature.kwarg:
        lacks = DATE_VALUES.keys() & {*names, *keywords}
        names[signature.kwarg.arg] = Context(stars.lacks | lacks) if isinstance(stars, Context) else None
    return names, taken


def _worth_passing(meaning: Meaning) -> Meaning:
    """The fewer calls differ, the fewer have to be followed."""
    return None if isinstance(meaning, Value) and not isinstance(meaning.data, Class | Function) else meaning


def _has(owner: Meaning, name: str) -> bool:
    if isinstance(owner, Context):
        return name in DATE_VALUES and name not in owner.lacks
    return owner is Run.OBJECT and name in RUN_DATES


class _Frame:
    """One call. The order of its statements is not heeded: a name is whatever of interest it is ever given."""

    def __init__(self, callables: Callables, function: Function, names: dict[str, Meaning]) -> None:
        self._callables = callables
        self._function = function
        self._body = callables.body(function)
        self._names = dict(names)
        self._first = next(iter(names), "")
        self._reads = Reads()
        self._results: dict[ast.Call, Meaning] = {}

    def follow(self, taken: list[tuple[str, int]]) -> Reads:
        body = self._body
        for name, line in taken:
            # Asking for a value that a later release lacks breaks the task, read or not.
            if not body.loaded or not body.loaded.isdisjoint((name, "locals")) or DATE_VALUES[name].successor:
                self._note(name, line)
        self._bind_names()
        if body.inner:
            self._bind_inner_functions()
        for call in body.calls:
            self._meaning(call)
        for read, line in body.reads:
            self._read(read, line)
        for text, line in body.texts.items():
            for name in exported_dates(text) if text.startswith("AIRFLOW_CTX_") else ():
                self._note(name, line)
        results = (self._meaning(each) for each in body.results)
        self._reads.result = next((each for each in results if isinstance(each, Context | Run | Object)), None)
        self._reads.me = self._names.get(self._first)
        return self._reads

    def _bind_names(self) -> None:
        for target, node in self._body.bindings:
            if (meaning := self._meaning(node)) is None:
                continue
            match target, meaning:
                case ast.Name(name), _:
                    self._names[name] = meaning
                case ast.Attribute(ast.Name(name), attribute), Context() | Run():
                    if isinstance(me := self._names.get(name), Object) and isinstance(meaning, Context | Run):
                        self._names[name] = Object(me.cls, me.attributes | {(attribute, meaning)})

    def _bind_inner_functions(self) -> None:
        for call in self._body.calls:
            if isinstance(call.func, ast.Name) and (inner := self._body.inner.get(call.func.id)):
                names, taken = _bind(inner, *self._arguments(call))
                self._names |= {name: each for name, each in names.items() if isinstance(each, Context | Run)}
                for name, line in taken:
                    self._note(name, line)
        self._results.clear()
        self._bind_names()

    def _read(self, read: Access, line: int) -> None:
        if not isinstance(owner := self._meaning(read.owner), Context | Run):
            return
        key = read.key if isinstance(read.key, str) else self._meaning(read.key)
        key = key.data if isinstance(key, Value) else key
        # A key that is worked out is taken to be one of those that the function spells.
        for name in [key] if isinstance(key, str) else self._body.texts:
            if _has(owner, name):
                self._note(name, line)

    def _note(self, name: str, line: int) -> None:
        self._reads.dates.setdefault(name, self._site(line))

    def _site(self, line: int) -> Location:
        return Location(Path(self._function.scope.file), line, line)

    def _meaning(self, node: ast.expr) -> Meaning:
        if type(node) is ast.Name:
            return self._look_up(node.id)
        if type(node) is ast.Attribute:
            return member(self._meaning(node.value), node.attr) if type(node.ctx) is ast.Load else None
        match node:
            case ast.Constant():
                return node.value if type(node.value) is str and node.value in DATE_VALUES else None
            case ast.Call():
                if node not in self._results:
                    self._results[node] = self._call(node)
                return self._results[node]
            case ast.BoolOp(_, options) | ast.Dict([None, *_], options):
                return next(filter(None, map(self._meaning, options)), None)
            case ast.IfExp(_, first, second) | ast.BinOp(first, ast.BitOr(), second):
                return self._meaning(first) or self._meaning(second)
            case ast.NamedExpr(_, inner) | ast.Await(inner):
                return self._meaning(inner)
        return self._accessed(found) if (found := access(node)) else None

    def _accessed(self, found: Access) -> Meaning:
        owner = self._meaning(found.owner)
        return member(owner, found.key) if isinstance(found.key, str) else any_function_in(owner)

    def _look_up(self, name: str) -> Meaning:
        if name in self._names:
            return self._names[name]
        if name in self._body.imports:
            return self._names.setdefault(name, self._callables.load(self._body.imports[name], self._function.scope))
        return None if name in self._body.stored else self._function.scope.find(name)

    def _call(self, node: ast.Call) -> Meaning:
        callee = self._meaning(node.func)
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        if isinstance(callee, Value) and isinstance(callee.data, Library):
            name = callee.data.name
        if name in _CONTEXT_GETTERS:
            return Context()
        if isinstance(node.func, ast.Attribute) and name == "get_dagrun":
            return Run.OBJECT if self._meaning(node.func.value) is Run.OBJECT else None
        if isinstance(callee, Value) and isinstance(callee.data, Class):
            made = Object(callee.data)
            built = self._enter(member(made, "__init__"), node)
            return built.me if built and isinstance(built.me, Object) else made
        if reads := self._enter(self._inherited(node.func) or callee, node):
            return reads.result
        return self._call_library(name, node)

    def _inherited(self, func: ast.expr) -> Meaning:
        if isinstance(me := self._names.get(self._first), Object):
            match func:
                case ast.Attribute(ast.Call(ast.Name("super")), name):
                    return bound(me.cls.find(name, after=self._function.owner), me)
        return None

    def _enter(self, callee: Meaning, node: ast.Call) -> Reads | None:
        reads = None
        for target in targets(callee):
            reads = self._callables.call(target, *self._arguments(node))
            self._reads.add(reads)
        return reads

    def _arguments(self, node: ast.Call) -> tuple[list[Meaning], dict[str, Meaning], Meaning]:
        args: list[Meaning] = []
        for each in node.args:
            if not isinstance(each, ast.Starred):
                args.append(self._meaning(each))
            elif isinstance(rest := self._meaning(each.value), Rest):
                args += [None] * rest.length
        stars = (self._meaning(each.value) for each in node.keywords if not each.arg)
        keywords = {each.arg: self._meaning(each.value) for each in node.keywords if each.arg}
        return args, keywords, next((each for each in stars if isinstance(each, Context)), None)

    def _call_library(self, name: str, node: ast.Call) -> Meaning:
        if found := access(node):
            return self._accessed(found)
        if name in _CALLERS and node.args:
            self._enter(self._meaning(node.args[0]), ast.Call(node.args[0], node.args[1:], node.keywords))
        if name not in _COPIERS and name not in _RENDERERS and name not in ("format", "format_map"):
            return None
        args, keywords, stars = self._arguments(node)
        owner = node.func.value if isinstance(node.func, ast.Attribute) else None
        given = (*args, stars, *keywords.values(), self._meaning(owner) if owner else None)
        context = next((each for each in given if isinstance(each, Context)), None)
        if name in _COPIERS:
            return context or (Run.OBJECT if Run.OBJECT in given else None)
        if context and name in _RENDERERS:
            self._reads.renders = True
            self._reads.rendered |= self.texts()
        elif context and owner:
            self._format(owner, context, node.lineno)
        return None

    def texts(self) -> dict[str, Location]:
        texts = {text: self._site(line) for text, line in self._body.texts.items()}
        for name in sorted(self._body.loaded):
            if isinstance(value := self._look_up(name), Value) and isinstance(value.data, str):
                line = (spot := value.spot or self._function.spot).line
                texts.setdefault(value.data, Location(Path(spot.file), line, line))
        return texts

    def _format(self, owner: ast.expr, context: Context, line: int) -> None:
        for text in [str(owner.value)] if isinstance(owner, ast.Constant) else self.texts():
            for name, attribute in _FORMAT_FIELD.findall(text):
                if _has(context, name):
                    self._note(name, line)
                elif _has(member(context, name), attribute):
                    self._note(attribute, line)
