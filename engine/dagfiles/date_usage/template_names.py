"""Finds the names that one Jinja template reads, with Jinja's parser."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from dagwhen.engine.settings.date_values import DATE_VALUES

if TYPE_CHECKING:
    from jinja2 import Environment, nodes

RUN_OBJECTS = frozenset({"dag_run", "ti", "task_instance"})
"""Context values that have date attributes."""

RUN_DATES = frozenset({"logical_date", "execution_date", "data_interval_start", "data_interval_end", "run_id"})

START_AS_A_TIME = "data_interval_start as a time"
"""Listed among the date values where the window's start is used for more than its day."""

_VARIABLES = {"EXECUTION_DATE": "execution_date", "LOGICAL_DATE": "logical_date", "DAG_RUN_ID": "run_id"}
_VARIABLE = re.compile(rf"AIRFLOW_CTX_({'|'.join(_VARIABLES)})\b")
_OPENING = re.compile(r"\{[{%#]")
_LITERAL_ARGUMENT = r"""(?:\w+=)?(?:'[^'{}\\]*'|"[^"{}\\]*")"""
_RUN_TIME_LOOKUP = rf"(?:\.[a-zA-Z]\w*)+|\.xcom_pull\({_LITERAL_ARGUMENT}(?:, *{_LITERAL_ARGUMENT})?\)"
_PLAIN_TAG = re.compile(
    rf"\{{\{{ *(?:([a-z_]\w*)|(var|conn|ti(?=\.xcom_)|task_instance(?=\.xcom_))(?:{_RUN_TIME_LOOKUP})) *\}}\}}",
    re.ASCII,
)
_LITERALS = {"true", "false", "none"}
_FRAGMENT_TAG = re.compile(r"\{[{%]([^{}]*)")
_FRAGMENT_NAME = re.compile(r"""(?<![\w.|'"])(?<!\| )(?:(?:dag_run|ti|task_instance)\.)?(\w+)""")
_MAX_PARSED_TAGS = 10_000

_DAY_PARTS = {"ds", "ds_nodash", "date", "to_date_string", "year", "month", "day", "weekday", "isoweekday"}
_DAY_PARTS |= {"isocalendar", "quarter", "week_of_year", "day_of_week", "day_of_year"}
_STILL_A_TIME = {"in_timezone", "in_tz", "astimezone", "add", "subtract", "start_of", "end_of", "replace"}
_TIME_CODES = {"strftime": re.compile(r"%-?[HIMSTRXcfprsklz+]"), "format": re.compile(r"[HhmsSXx]|LT|LLL")}


@dataclass(eq=False)
class TemplateSummary:
    """What one template refers to."""

    dates: dict[str, int] = field(default_factory=dict)  # Each date value, with the line of its first use.
    names: set[str] = field(default_factory=set)  # Other variables and filters, which may be the DAG's macros.
    files: list[str] = field(default_factory=list)  # The files that it includes, imports or extends.
    hides_reads: bool = False  # It passes the run to a function, or includes a file whose name it computes.


def may_be_template(text: str) -> bool:
    return "{{" in text or "{%" in text or "AIRFLOW_CTX_" in text


def exported_dates(text: str) -> dict[str, int]:
    """Airflow also passes a few values to a task as environment variables."""
    return {_VARIABLES[found[1]]: _line_of(found) for found in _VARIABLE.finditer(text)}


def gives_only_the_day(steps: Iterable[tuple[str, object]]) -> bool:
    """Whether these attributes and filters, each with its first argument, drop a date's time when applied in turn."""
    for name, argument in steps:
        if name in _TIME_CODES:
            return isinstance(argument, str) and not _TIME_CODES[name].search(argument)
        if name not in _STILL_A_TIME:
            return name in _DAY_PARTS
    return False


@lru_cache(maxsize=4096)
def plain_names(text: str) -> frozenset[str] | None:
    """The names in a template whose every tag only looks up a name, a Variable or an XCom. It needs no parser."""
    tags = _PLAIN_TAG.findall(text)
    if len(tags) != len(_OPENING.findall(text)) or "{{{" in text:
        return None
    return frozenset(name or owner for name, owner in tags) - _LITERALS


def summarise_template(text: str) -> TemplateSummary:
    summary = TemplateSummary(exported_dates(text))
    if plain_names(text) is not None:
        for found in _PLAIN_TAG.finditer(text):
            _note_text(summary, found[1] or found[2], found)
        return summary
    from jinja2 import TemplateSyntaxError

    try:
        if text.count("{") <= _MAX_PARSED_TAGS:
            _TreeSearch(summary).visit(_parser().parse(text), set(), ())
            return summary
    except (TemplateSyntaxError, RecursionError, ValueError):
        pass
    # A piece of a string that is built by code need not be a whole template.
    for tag in _FRAGMENT_TAG.finditer(text):
        for name in _FRAGMENT_NAME.findall(tag[1]):
            _note_text(summary, name, tag)
    return summary


def _line_of(found: re.Match[str]) -> int:
    return found.string.count("\n", 0, found.start()) + 1


def _note_text(summary: TemplateSummary, name: str, found: re.Match[str]) -> None:
    if name not in DATE_VALUES:
        summary.names.add(name)
    elif name not in summary.dates:
        summary.dates |= dict.fromkeys([name, *[START_AS_A_TIME] * (name == "data_interval_start")], _line_of(found))


@lru_cache(maxsize=1)
def _parser() -> Environment:
    from jinja2 import Environment

    return Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])


_Steps = tuple[tuple[str, object], ...]


class _TreeSearch:
    """Jinja's own search for free names gives no lines or attributes, and fails on a filter that it does not know."""

    def __init__(self, summary: TemplateSummary) -> None:
        from jinja2 import nodes

        self._nodes = nodes
        self._summary = summary

    def visit(self, node: nodes.Node, bound: set[str], steps: _Steps) -> None:
        """`bound` has the names that the template has set. `steps` are what is then done with the node's value."""
        kinds, summary = self._nodes, self._summary
        if isinstance(node, kinds.Name):
            if node.ctx != "load":
                bound.add(node.name)
            elif node.name not in bound:
                self._note(node.name, node, steps)
                summary.hides_reads |= node.name in RUN_OBJECTS and steps[:1] == (("()", None),)
        elif isinstance(node, kinds.Getattr | kinds.Getitem):
            self._member(node, bound, steps)
        elif isinstance(node, kinds.Call):
            self._call(node, bound, steps)
        elif isinstance(node, kinds.Filter):
            summary.names.add(node.name)
            for each in node.iter_child_nodes():
                self.visit(each, bound, ((node.name, None),) if each is node.node else ())
        elif isinstance(node, kinds.Add | kinds.Sub):
            self.visit(node.left, bound, steps)
            self.visit(node.right, bound, ())
        elif not isinstance(node, kinds.TemplateData):
            self._statement(node, bound)

    def _note(self, name: str, node: nodes.Node, steps: _Steps) -> None:
        if name not in DATE_VALUES:
            self._summary.names.add(name)
            return
        self._summary.dates.setdefault(name, node.lineno)
        if name == "data_interval_start" and not gives_only_the_day(steps):
            self._summary.dates.setdefault(START_AS_A_TIME, node.lineno)

    def _member(
        self, node: nodes.Getattr | nodes.Getitem, bound: set[str], steps: _Steps, given: object = None
    ) -> None:
        key = node.attr if isinstance(node, self._nodes.Getattr) else str(getattr(node.arg, "value", ""))
        owner = node.node
        from_get_dagrun = getattr(getattr(owner, "node", None), "attr", "") == "get_dagrun"
        is_a_run = isinstance(owner, self._nodes.Name) and owner.name in RUN_OBJECTS and owner.name not in bound
        if key in RUN_DATES and (is_a_run or from_get_dagrun or getattr(owner, "attr", "") == "dag_run"):
            self._note(key, node, steps)
        for each in node.iter_child_nodes():
            self.visit(each, bound, ((key, given), *steps) if each is owner else ())

    def _call(self, node: nodes.Call, bound: set[str], steps: _Steps) -> None:
        for each in node.iter_child_nodes():
            if each is not node.node:
                self.visit(each.value if isinstance(each, self._nodes.Keyword) else each, bound, (("()", None),))
            elif isinstance(each, self._nodes.Getattr):
                self._member(each, bound, steps, getattr(node.args[0], "value", None) if node.args else None)
            else:
                self.visit(each, bound, ())

    def _statement(self, node: nodes.Node, bound: set[str]) -> None:
        kinds = self._nodes
        if isinstance(node, kinds.Include | kinds.Import | kinds.FromImport | kinds.Extends):
            names = [
                each.value for each in (node.template, *node.template.find_all(kinds.Const)) if hasattr(each, "value")
            ]
            self._summary.files += [each for each in names if isinstance(each, str)]
            self._summary.hides_reads |= not isinstance(node.template, kinds.Const | kinds.List)
        # Values are read before the names that they are given to are set. A block's names end with it.
        for each in node.iter_child_nodes(only=("node", "iter", "values", "defaults")):
            self.visit(each, bound, ())
        is_block = isinstance(node, kinds.For | kinds.With | kinds.Macro | kinds.CallBlock | kinds.If | kinds.Block)
        inner = set(bound) if is_block else bound
        for each in node.iter_child_nodes(exclude=("node", "iter", "values", "defaults", "elif_", "else_")):
            self.visit(each, inner, ())
        for branch in ("elif_", "else_"):
            inner = set(bound) if is_block else bound
            for each in node.iter_child_nodes(only=(branch,)):
                self.visit(each, inner, ())
