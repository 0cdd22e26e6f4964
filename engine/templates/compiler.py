"""Compiles a template so that a tag which needs a run-time value can stay as it was written.

Jinja parses the template. Each expression in the tree is then wrapped in a call to the sandbox, which gets the tag's
text and evaluates the expression itself: `{{ ds }}` becomes `{{ environment.output("{{ ds }}", lambda: ds) }}`.
"""

from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import Any

from jinja2 import Environment, nodes, pass_context
from jinja2.compiler import CodeGenerator, Frame
from jinja2.lexer import TokenStream
from jinja2.parser import Parser
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer

from dagwhen.engine.settings.template_facts import JinjaOptions, NeedsRunTime
from dagwhen.engine.templates.limits import OverLimit

GUARD_FILTER = "dagwhen_guard"
_MAX_TOKENS = 30_000
_DEFERRED = "deferred"


class _TagLine(int):
    """A line number that also has the text of its tag. Jinja's nodes keep no other trace of where they came from."""

    tag: str


def _tokens(environment: Environment, source: str) -> Iterator[tuple[int, str, str]]:
    tag: list[tuple[int, str, str]] = []
    for count, token in enumerate(environment.lex(source)):
        if count > _MAX_TOKENS:
            raise OverLimit(f"has over {_MAX_TOKENS:,} tokens")
        if not tag and token[1] not in ("variable_begin", "block_begin", "linestatement_begin"):
            yield token
            continue
        tag.append(token)
        if token[1].endswith("_end"):
            line = _TagLine(tag[0][0])
            line.tag = "".join(text for _, _, text in tag).strip()
            yield from ((line, kind, text) for _, kind, text in tag)
            tag = []
    yield from tag


def _sandbox(method: str, *args: nodes.Expr | str) -> nodes.Call:
    arguments = [nodes.Const(each) if isinstance(each, str) else each for each in args]
    return nodes.Call(nodes.EnvironmentAttribute(method), arguments, [], None, None)


def _tag(node: nodes.Node) -> str:
    return getattr(node.lineno, "tag", "")


def _for_each_name(target: nodes.Node, value: nodes.Expr) -> nodes.Expr:
    """An expression that can be assigned to the target, and gives each of its names this value."""
    if isinstance(target, nodes.Tuple):
        return nodes.List([_for_each_name(each, value) for each in target.items])
    return value


def _names(target: nodes.Node) -> nodes.Const:
    found = [target, *target.find_all(nodes.Name)]
    return nodes.Const(tuple(each.name for each in found if isinstance(each, nodes.Name | nodes.NSRef)))


class _Rewriter(NodeTransformer):
    def __init__(self) -> None:
        self._captured = 0  # Inside a block whose output the template may go on to change.

    def _deferred(self, node: nodes.Expr) -> nodes.Call:
        return _sandbox(_DEFERRED, self.visit(node))

    def _attempt(self, node: nodes.Expr) -> tuple[str, nodes.Call]:
        """The tag's text, which is empty where it cannot be kept, and its expression."""
        return "" if self._captured else _tag(node), self._deferred(node)

    def visit_Output(self, node: nodes.Output) -> nodes.Node:
        node.nodes = [
            each if isinstance(each, nodes.TemplateData) else _sandbox("output", *self._attempt(each))
            for each in node.nodes
        ]
        return node

    def visit_ExprStmt(self, node: nodes.ExprStmt) -> nodes.Node:
        assert isinstance(node.node, nodes.Expr)
        return nodes.Output([_sandbox("do", *self._attempt(node.node))])

    def visit_Assign(self, node: nodes.Assign) -> list[nodes.Node]:
        assert isinstance(node.node, nodes.Expr)
        unknown = _for_each_name(node.target, nodes.EnvironmentAttribute("run_time"))
        node.node = _sandbox("assigned", *self._attempt(node.node), _names(node.target), unknown)
        return [node, nodes.Output([_sandbox("kept_text")])]

    def visit_If(self, node: nodes.If) -> list[nodes.Node]:
        """Each clause becomes an `if` of its own, since the sandbox may enter several."""
        clauses = [(each.test, each.body) for each in (node, *node.elif_)]
        clauses += [(nodes.Const(True), node.else_)] if node.else_ else []
        rewritten: list[nodes.Node] = [nodes.ExprStmt(_sandbox("open_block"))]
        for test, body in clauses:
            assert isinstance(test, nodes.Expr)
            enters = _sandbox("enters", *self._attempt(test))
            rewritten.append(nodes.If(enters, [nodes.Output([_sandbox("kept_text")]), *self._body(body)], [], []))
        return [*rewritten, nodes.Output([_sandbox("close_block", "endif")])]

    def visit_For(self, node: nodes.For) -> list[nodes.Node]:
        assert isinstance(node.iter, nodes.Expr)
        tag, items = self._attempt(node.iter)
        unknown = _for_each_name(node.target, nodes.EnvironmentAttribute("run_time"))
        node.iter = _sandbox("items", "" if node.else_ else tag, items, _names(node.target), unknown)
        node.test = node.test and self.visit(node.test)
        node.body, node.else_ = [nodes.Output([_sandbox("kept_text")]), *self._body(node.body)], self._body(node.else_)
        return [nodes.ExprStmt(_sandbox("open_block")), node, nodes.Output([_sandbox("close_block", "endfor")])]

    def _body(self, body: list[nodes.Node]) -> list[nodes.Node]:
        return [new for each in body for new in self.visit_list(each)]

    def _capturing(self, node: nodes.Node) -> list[nodes.Node]:
        self._captured += 1
        self.generic_visit(node)
        self._captured -= 1
        return [nodes.ExprStmt(_sandbox("require_certain_block")), node]

    visit_AssignBlock = visit_FilterBlock = visit_CallBlock = _capturing

    def visit_ScopedEvalContextModifier(self, node: nodes.Node) -> None:
        raise NeedsRunTime  # {% autoescape %} would escape the kept tags too.

    def visit_Name(self, node: nodes.Name) -> nodes.Node:
        return _sandbox("looked_up", node.name, node) if node.ctx == "load" else node

    def visit_Filter(self, node: nodes.Filter) -> nodes.Node:
        self.generic_visit(node)
        node.name, node.args = GUARD_FILTER, [nodes.Const(node.name), *node.args]
        return node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        return _sandbox("concatenated", *map(self.visit, node.nodes))

    def _container(self, node: nodes.Expr) -> nodes.Node:
        self.generic_visit(node)
        return _sandbox("measured", node) if getattr(node, "ctx", "load") == "load" else node

    visit_List = visit_Tuple = visit_Dict = _container


class _Generator(CodeGenerator):
    def visit_Call(self, node: nodes.Call, frame: Frame, forward_caller: bool = False) -> None:
        """A template cannot write an EnvironmentAttribute, so such a call is one of the rewriter's."""
        if not isinstance(node.node, nodes.EnvironmentAttribute):
            super().visit_Call(node, frame, forward_caller=forward_caller)
            return
        self.write("(lambda: " if node.node.name == _DEFERRED else f"environment.{node.node.name}(")
        for index, each in enumerate(node.args):
            self.write(", " if index else "")
            self.visit(each, frame)
        self.write(")")


class _Compiler(SandboxedEnvironment):
    code_generator_class = _Generator
    intercepted_binops = frozenset(SandboxedEnvironment.default_binop_table)


def environment_options(options: JinjaOptions) -> dict[str, Any]:
    # The optimizer would evaluate constant expressions while compiling, outside the sandbox's limits.
    return {"extensions": ["jinja2.ext.do"], "optimized": False, "cache_size": 0, **dict(options)}


@lru_cache(maxsize=16)
def _compiler(options: JinjaOptions) -> _Compiler:
    compiler = _Compiler(**environment_options(options))
    compiler.filters[GUARD_FILTER] = pass_context(lambda _: None)
    return compiler


@lru_cache(maxsize=4096)
def compiled(source: str, options: JinjaOptions) -> CodeType:
    """Raises TemplateSyntaxError, OverLimit or NeedsRunTime."""
    compiler = _compiler(options)
    parser = Parser(compiler, "")
    parser.stream = TokenStream(compiler.lexer.wrap(_tokens(compiler, source)), None, None)
    try:
        tree = _Rewriter().visit(parser.parse())
        return compiler.compile(tree.set_lineno(1).set_environment(compiler))
    except (RecursionError, SyntaxError, MemoryError):  # Python limits how deeply loops and brackets nest.
        raise OverLimit("nests too deeply") from None
