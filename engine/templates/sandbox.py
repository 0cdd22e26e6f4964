"""Jinja's sandbox, with limits, and with the methods that a template from `compiler` calls."""

import copy
import datetime as dt
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jinja2
from jinja2.environment import TemplateModule
from jinja2.exceptions import SecurityError
from jinja2.runtime import Context, LoopContext, Macro
from jinja2.sandbox import SandboxedEnvironment
from jinja2.utils import Cycler, Namespace

from dagwhen.engine.errors import InputError
from dagwhen.engine.settings.date_values import DATE_VALUES
from dagwhen.engine.settings.template_facts import (
    PLACEHOLDER_PREFIX,
    RUN_TIME,
    DagTemplates,
    NeedsRunTime,
    OpaqueObject,
    PartlyKnown,
    TaskRaises,
    TemplatedValue,
)
from dagwhen.engine.templates.compiler import GUARD_FILTER, compiled, environment_options
from dagwhen.engine.templates.context import FILTERS
from dagwhen.engine.templates.limits import MAX_CHARACTERS, OverLimit, RenderBudget, is_readable, too_large
from dagwhen.engine.templates.output import Piece, PieceKind, RenderedValue, RenderError

_Deferred = Callable[[], Any]
_JINJA_OBJECTS = (LoopContext, Namespace, Cycler, TemplateModule)
_MUTATORS = {"append", "extend", "insert", "pop", "popitem", "remove", "clear", "sort", "reverse"}
_MUTATORS |= {"update", "setdefault", "add", "discard"}
_DATE_NAMES = frozenset({*DATE_VALUES, "run_after", "partition_key", "partition_date"})


class _Chunk(str):
    """Output that says where it came from. Jinja passes it on unchanged."""

    kind: PieceKind

    def __str__(self) -> "_Chunk":
        return self


def _chunk(text: str, kind: PieceKind) -> _Chunk:
    chunk = _Chunk(text)
    chunk.kind = kind
    return chunk


@dataclass
class _Block:
    """An open `if` or `for`."""

    is_kept: bool = False  # It depends on a run-time value, so its tags stay and all its branches are rendered.
    is_decided: bool = False  # A clause was certainly true, so no later one is entered.


class _NotInProject(jinja2.TemplateNotFound):
    pass


class Sandbox(SandboxedEnvironment):
    """Renders one value once."""

    run_time = RUN_TIME

    def __init__(self, dag: DagTemplates, *, has_pendulum_2: bool) -> None:
        undefined = getattr(jinja2, dag.undefined or "StrictUndefined")
        super().__init__(undefined=undefined, **environment_options(dag.options or ()))
        self.loader = _Loader(dag)
        self.globals |= {"lipsum": RUN_TIME, **copy.deepcopy(dict(dag.macros))}
        self.filters |= {**FILTERS, GUARD_FILTER: _guarded_filter}
        self._dag = dag
        self._has_pendulum_2 = has_pendulum_2
        self._budget = RenderBudget()
        self._blocks: list[_Block] = []
        self._depth = 0  # Of tags being evaluated. One that calls a macro has the macro's tags inside it.
        self._pending_tag = ""  # A statement that stays as written, until `kept_text` outputs it.
        self._dated_names = set(_DATE_NAMES)  # With the template's own variables that were worked out from those.
        self._has_read_a_date = self._has_kept_a_tag = self._has_mutated = False
        self._missing = ""  # The last name or attribute that was not found.

    def render(self, value: TemplatedValue, context: Mapping[str, object]) -> RenderedValue:
        as_written = RenderedValue(value, (Piece(value.text, PieceKind.RUN_TIME),))
        try:
            pieces = tuple(self._pieces(value, context))
        except NeedsRunTime:
            return as_written
        except Exception as error:
            return as_written if self._has_lost_track else RenderedValue(value, error=self._explained(error))
        return as_written if self._has_lost_track else RenderedValue(value, pieces)

    @property
    def _has_lost_track(self) -> bool:
        """A list or a dict may have been changed in a way that depends on a run-time value."""
        return self._has_mutated and self._has_kept_a_tag

    def _pieces(self, value: TemplatedValue, context: Mapping[str, object]) -> Iterator[Piece]:
        template = _template(self, value.source, self._dag)
        self._budget, size = RenderBudget(), 0
        for chunk in template.root_render_func(template.new_context(dict(context))):
            if (size := size + len(chunk)) > MAX_CHARACTERS:
                raise too_large()
            if chunk:
                yield from _with_unknown_pieces(chunk, value)

    def _explained(self, error: Exception) -> RenderError:
        if isinstance(error, OverLimit | RecursionError | MemoryError) or "Range too big" in str(error):
            why = error if isinstance(error, OverLimit) else "recurses or loops too far"
            return RenderError(f"Not rendered: the template {why}, which is over dagwhen's limit.", is_over_limit=True)
        if isinstance(error, _NotInProject):
            return RenderError(f"TemplateNotFound: '{error.name}' is not in the project.")
        if isinstance(error, InputError):
            return RenderError(f"Not rendered: {error}")
        if isinstance(error, TaskRaises):
            return RenderError(str(error), is_certain=not self._is_in_kept_block)
        message = f"{type(error).__name__}: {error!s:.300}"
        if isinstance(error, jinja2.TemplateSyntaxError):
            message = f"TemplateSyntaxError: {error.message} (line {error.lineno:d} of the template)"
        # Airflow's native environment has no sandbox, and pendulum's releases differ in what they accept.
        is_certain = not isinstance(error, SecurityError) and not type(error).__module__.startswith("pendulum")
        is_certain &= not self._is_in_kept_block
        return RenderError(message, is_certain, self._missing if isinstance(error, jinja2.UndefinedError) else "")

    # What the rewritten template calls. An empty `tag` cannot stay as written, so the one around it does.

    def output(self, tag: str, expression: _Deferred) -> str:
        text = self._attempt(tag, lambda: self._text(expression()))
        if text is RUN_TIME:
            return _chunk(tag, PieceKind.RUN_TIME)
        return _chunk(text, PieceKind.DATE if self._has_read_a_date else PieceKind.VALUE)

    def do(self, tag: str, expression: _Deferred) -> str:
        return _chunk(tag if self._attempt(tag, expression) is RUN_TIME else "", PieceKind.RUN_TIME)

    def assigned(self, tag: str, expression: _Deferred, names: Sequence[str], unknown: object) -> object:
        value = self._attempt(tag, self._unknown if self._is_in_kept_block and not self._depth else expression)
        if value is RUN_TIME:
            self._pending_tag = tag
            return unknown
        self._dated_names.update(names if self._has_read_a_date else ())
        return value

    def open_block(self) -> None:
        self._blocks.append(_Block())

    def enters(self, tag: str, test: _Deferred) -> bool:
        if (block := self._blocks[-1]).is_decided:
            return False
        holds = self._attempt(tag, lambda: bool(test()))
        if holds is RUN_TIME:
            self._pending_tag = tag if block.is_kept else tag.replace("elif", "if", "elif" in tag[:12])
            block.is_kept = True
        elif holds:
            self._pending_tag = self._statement("else") if block.is_kept else ""
            block.is_decided = True
        return holds is not False

    def items(self, tag: str, expression: _Deferred, names: Sequence[str], unknown: object) -> Iterable[object]:
        items = self._attempt(tag, lambda: self.measured(list(self._counted(expression()))))
        if items is RUN_TIME:
            self._pending_tag, self._blocks[-1].is_kept = tag, True
            return [unknown]
        self._dated_names.update(names if self._has_read_a_date else ())
        return list(items)

    def close_block(self, keyword: str) -> str:
        return _chunk(self._statement(keyword) if self._blocks.pop().is_kept else "", PieceKind.RUN_TIME)

    def kept_text(self) -> str:
        self._budget.step()
        tag, self._pending_tag = self._pending_tag, ""
        return _chunk(tag, PieceKind.RUN_TIME)

    def require_certain_block(self) -> None:
        if self._is_in_kept_block:
            raise NeedsRunTime

    def looked_up(self, name: str, value: object) -> object:
        if isinstance(value, jinja2.Undefined):
            self._missing = name
            if self._dag.has_unknown_macros or not self._dag.undefined:
                raise NeedsRunTime
        self._has_read_a_date |= name in self._dated_names
        return _known(value)

    def concatenated(self, *values: object) -> str:
        self._budget.measure(values)
        return "".join(map(self._text, values))

    def measured(self, value: Any) -> Any:
        self._budget.measure(_known(value))
        return self._counted(value) if isinstance(value, Iterator) and not isinstance(value, LoopContext) else value

    def _attempt(self, tag: str, expression: _Deferred) -> Any:
        """The expression's value, or RUN_TIME if its tag is to stay as written."""
        can_stay, open_blocks = bool(tag) and not self._depth, len(self._blocks)
        self._has_read_a_date &= bool(self._depth)
        self._depth += 1
        try:
            return self._unknown() if PLACEHOLDER_PREFIX in tag else self.measured(expression())
        except OverLimit:
            raise
        except Exception as error:
            # An error in a branch that may never be taken is not certain.
            if not can_stay or not (isinstance(error, NeedsRunTime) or self._is_in_kept_block):
                raise
            del self._blocks[open_blocks:]
            self._has_kept_a_tag = True
            return RUN_TIME
        finally:
            self._depth -= 1

    @staticmethod
    def _unknown() -> None:
        raise NeedsRunTime

    @property
    def _is_in_kept_block(self) -> bool:
        return any(block.is_kept for block in self._blocks)

    def _statement(self, keyword: str) -> str:
        return f"{self.block_start_string} {keyword} {self.block_end_string}"

    def _text(self, value: object) -> str:
        self._budget.measure(value, must_be_known=True)
        if callable(value) and not isinstance(value, jinja2.Undefined):
            return f"<{'class' if isinstance(value, type) else 'method'} {getattr(value, '__name__', '')}>"
        if self._has_pendulum_2 and isinstance(value, dt.datetime) and hasattr(value, "in_timezone"):
            return value.isoformat()
        return str(value)

    def _counted(self, items: Iterable[object]) -> Iterator[object]:
        for item in items:
            self._budget.measure(item)
            yield item

    # Jinja's own hooks.

    def getattr(self, obj: Any, attribute: str) -> Any:
        return self._member(obj, attribute, super().getattr)

    def getitem(self, obj: Any, argument: Any) -> Any:
        return self._member(obj, argument, super().getitem)

    def _member(self, owner: object, key: Any, find: Callable[[Any, Any], Any]) -> Any:
        if isinstance(owner, OpaqueObject) and isinstance(key, str):
            try:
                found = owner.attribute(key)
            except AttributeError as error:
                found = self.undefined(hint=str(error))
            self._has_read_a_date |= isinstance(owner, PartlyKnown) and key in _DATE_NAMES
        else:
            found = find(owner, key)
        if isinstance(found, jinja2.Undefined):
            self._missing = str(key)
            if not self._dag.undefined:
                raise NeedsRunTime
        return _known(found)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        if attr.startswith("__"):
            return False
        if isinstance(obj, LoopContext) and self._is_in_kept_block:
            raise NeedsRunTime
        if not (is_readable(obj, attr) or (isinstance(obj, _JINJA_OBJECTS) and not attr.startswith("_"))):
            raise NeedsRunTime
        self._has_mutated |= attr in _MUTATORS and isinstance(obj, list | dict | set)
        return super().is_safe_attribute(obj, attr, value)

    def call(__self, __context: Context, __obj: Any, *args: Any, **kwargs: Any) -> Any:
        given = {name: each for name, each in kwargs.items() if name not in ("_loop_vars", "_block_vars")}
        if isinstance(__obj, OpaqueObject):
            return __self._call_opaque(__obj, args, given)
        if isinstance(__obj, Macro | LoopContext):
            __self._budget.step()
        elif not isinstance(__obj, jinja2.Undefined):
            # The sandbox replaces str.format by a wrapper.
            owner = getattr(getattr(__obj, "__wrapped__", __obj), "__self__", None)
            __self._budget.check_call(getattr(__obj, "__name__", ""), owner, args, given)
        return __self.measured(super().call(__context, __obj, *args, **kwargs))

    def _call_opaque(self, callee: OpaqueObject, args: Sequence[object], kwargs: Mapping[str, object]) -> Any:
        self._budget.measure((args, kwargs))
        self._has_read_a_date |= any(isinstance(each, PartlyKnown) for each in (*args, *kwargs.values()))
        self._budget.step(100)
        return self.measured(callee.call(args, kwargs))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        self._budget.check_operator(operator, left, right)
        return self.measured(super().call_binop(context, operator, left, right))

    def call_filter(
        self,
        name: str,
        value: Any,
        args: Sequence[Any] | None = None,
        kwargs: Mapping[str, Any] | None = None,
        context: Context | None = None,
        eval_ctx: Any = None,
    ) -> Any:
        args, kwargs = args or (), kwargs or {}
        if name in self._dag.filters:
            own = self._dag.filters[name]
            return self._call_opaque(own if isinstance(own, OpaqueObject) else RUN_TIME, [value, *args], kwargs)
        if name == GUARD_FILTER or (name not in self.filters and self._dag.has_unknown_filters):
            raise NeedsRunTime
        value = list(value) if isinstance(value, Iterator) and not isinstance(value, LoopContext) else value
        self._budget.measure(value, must_be_known=True)
        self._budget.check_call(name, value, args, kwargs)
        return self.measured(super().call_filter(name, value, args, kwargs, context, eval_ctx))


@jinja2.pass_context
def _guarded_filter(context: Context, value: object, name: str, /, *args: object, **kwargs: object) -> Any:
    return context.environment.call_filter(name, value, args, kwargs, context=context)


def _known(value: Any) -> Any:
    if value is RUN_TIME:
        raise NeedsRunTime
    return value


def _template(environment: jinja2.Environment, source: str, dag: DagTemplates) -> jinja2.Template:
    if dag.options is None:
        raise NeedsRunTime
    return jinja2.Template.from_code(environment, compiled(source, dag.options), environment.make_globals(None))


class _Loader(jinja2.BaseLoader):
    def __init__(self, dag: DagTemplates) -> None:
        self._dag = dag

    def load(self, environment: jinja2.Environment, name: str, globals: Any = None) -> jinja2.Template:
        assert isinstance(environment, Sandbox)
        environment.concatenated(name)  # Each include is a step.
        if PLACEHOLDER_PREFIX in name:
            raise NeedsRunTime
        if (file := self._dag.find_file(name)) is None:
            raise _NotInProject(name)
        return _template(environment, file.text, self._dag)


def _with_unknown_pieces(chunk: str, value: TemplatedValue) -> Iterator[Piece]:
    kind = chunk.kind if isinstance(chunk, _Chunk) else PieceKind.TEXT
    first, *others = chunk.split(PLACEHOLDER_PREFIX) if value.unknown_pieces else [chunk]
    yield Piece(first, kind)
    for each in others:
        index, _, rest = each.partition("__")
        yield Piece(value.with_code(f"{PLACEHOLDER_PREFIX}{index}__"), PieceKind.RUN_TIME)
        yield Piece(rest, kind)
