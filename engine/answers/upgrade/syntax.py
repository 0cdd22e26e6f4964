"""What the text of a file alone says: where a DAG's call is, what its schedule can be, and where an import goes."""

import ast
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import lru_cache

from dagwhen.engine.answers.upgrade.text import Edit, PythonText, Unpatchable
from dagwhen.engine.settings.dag_facts import Site

_LENGTHS = ("timedelta", "relativedelta", "duration")
_DAG_ARGUMENTS = {"dag_id", "schedule", "schedule_interval", "timetable", "start_date", "default_args", None}


class Yields(Enum):
    """What an expression may give as a schedule, in any environment."""

    CRON = auto()
    PERIOD = auto()
    NONE = auto()
    ONCE = auto()
    OTHER = auto()
    UNSEEN = auto()


def call_at(tree: ast.Module, site: Site) -> ast.Call:
    """A line can hold several calls, such as the start date's, or one that takes the DAG."""
    calls = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and (node.lineno, node.end_lineno) == (site.line, site.last_line)
    ]
    takers = [call for call in calls if any(keyword.arg in _DAG_ARGUMENTS for keyword in call.keywords)]
    likely = [call for call in calls if _called(call).lower() == "dag"] or takers or calls
    if len(likely) != 1:
        raise Unpatchable("its line has several calls that may be the DAG's" if likely else "it has no call of its own")
    return likely[0]


def _called(call: ast.Call) -> str:
    return getattr(call.func, "id", None) or getattr(call.func, "attr", "")


def yields(value: ast.expr, tree: ast.Module, followed: frozenset[str] = frozenset()) -> set[Yields]:
    match value:
        case ast.Constant(None):
            return {Yields.NONE}
        case ast.Constant(text):
            return {{"@once": Yields.ONCE, "@continuous": Yields.OTHER}.get(str(text), Yields.CRON)}
        case ast.JoinedStr():
            return {Yields.CRON}
        case ast.List() | ast.Tuple():
            return {Yields.OTHER}
        case ast.IfExp(_, body, orelse):
            return yields(body, tree, followed) | yields(orelse, tree, followed)
        case ast.Name(name) if name not in followed and (bound := _bindings(tree).get(name)):
            return {kind for each in bound for kind in yields(each, tree, followed | {name})}
        case ast.Call() if _called(value) in _LENGTHS:
            return {Yields.PERIOD}
        case ast.Call() if _called(value).endswith(("Timetable", "OrTimeSchedule")):
            return {Yields.OTHER}
        case ast.Call(_, args, keywords) if _called(value) in ("get", "getenv") and len(args) + len(keywords) == 2:
            return {Yields.UNSEEN} | yields([*args, *(each.value for each in keywords)][1], tree, followed)
        case ast.BoolOp(ast.Or(), [*_, last]):
            return {Yields.UNSEEN} | yields(last, tree, followed)
        case ast.BinOp() | ast.Call(ast.Attribute(attr="format")):
            return {Yields.UNSEEN}
    return {Yields.UNSEEN, Yields.NONE}


@lru_cache(maxsize=1)
def _bindings(tree: ast.Module) -> dict[str, list[ast.expr]]:
    """All that is given to each name, in any scope. What is not a plain assignment stands as the name itself."""
    assigned: dict[int, ast.expr] = {}
    bound: dict[str, list[ast.expr]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            assigned |= dict.fromkeys(
                map(id, node.targets if isinstance(node, ast.Assign) else [node.target]), node.value
            )
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.setdefault(node.id, []).append(assigned.get(id(node), node))
        elif isinstance(node, ast.arg | ast.alias | ast.FunctionDef | ast.ClassDef):
            name = node.arg if isinstance(node, ast.arg) else getattr(node, "asname", None) or node.name
            bound.setdefault(name, []).append(ast.Name(name))
    return bound


def unused_name(wanted: str, tree: ast.Module) -> str:
    return wanted if wanted not in _bindings(tree) else unused_name(f"{wanted}_", tree)


def import_edits(file: PythonText, imports: Iterable[str], first_use: int) -> Iterator[Edit]:
    """Each goes among the imports above that line, where sorted imports would have it."""
    above = [node for node in file.tree.body if (node.end_lineno or 0) < first_use]
    present = [node for node in above if isinstance(node, ast.Import | ast.ImportFrom)]
    for line in sorted(imports):
        if any(line in _one_by_one(node) for node in present):
            continue
        if (name := line.rpartition(" ")[2]) in _bindings(file.tree) and not _imported(line, file.tree):
            raise Unpatchable(f"its file has another meaning for {name}")
        at = _place_for(line, present) if present else _first_statement(file.tree)
        yield Edit.insert(file.line_start(at), line + file.newline(min(at, first_use)))


def _imported(line: str, tree: ast.Module) -> bool:
    return any(line in _one_by_one(node) for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom))


def _one_by_one(node: ast.Import | ast.ImportFrom) -> list[str]:
    opening = "import" if isinstance(node, ast.Import) else f"from {'.' * node.level}{node.module} import"
    return [f"{opening} {alias.name}" for alias in node.names if alias.asname is None]


def _place_for(line: str, present: list[ast.Import | ast.ImportFrom]) -> int:
    """The number of the line that it goes before."""
    module = line.split()[1]
    kin = [node for node in present if _module(node).partition(".")[0] == module.partition(".")[0]]
    others = [node for node in present if _module(node) != "__future__"]
    if earlier := [node for node in kin if _module(node) <= module]:
        return (earlier[-1].end_lineno or 0) + 1
    if kin or (others and not module.startswith("airflow")):
        return (kin or others)[0].lineno
    return (present[-1].end_lineno or 0) + 1


def _module(node: ast.Import | ast.ImportFrom) -> str:
    return node.names[0].name if isinstance(node, ast.Import) else node.module or ""


def _first_statement(tree: ast.Module) -> int:
    first = tree.body[ast.get_docstring(tree) is not None]
    return min(node.lineno for node in (first, *getattr(first, "decorator_list", ())))
