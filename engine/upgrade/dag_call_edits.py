"""The edits that make a DAG(...) call state what it leaves to Airflow 2's defaults, and the imports that they need."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache

from dagwhen.engine.settings.code_writer import CodeWriter
from dagwhen.engine.settings.dag_facts import Location
from dagwhen.engine.settings.fields import Reading
from dagwhen.engine.settings.resolve import Settings
from dagwhen.engine.upgrade.python_text import PythonText, TextEdit, Unpatchable

_LENGTHS = ("timedelta", "relativedelta", "duration")
_DAG_ARGUMENTS = {"dag_id", "schedule", "schedule_interval", "timetable", "start_date", "default_args", None}


class ScheduleType(Enum):
    """What an expression may give as a schedule, in any environment."""

    CRON = auto()
    PERIOD = auto()
    NONE = auto()
    ONCE = auto()
    OTHER = auto()
    UNSEEN = auto()


def call_at(tree: ast.Module, location: Location) -> ast.Call:
    """Find the call that creates the DAG. Its line may have other calls, such as the one for the start date."""
    calls = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and (node.lineno, node.end_lineno) == (location.line, location.last_line)
    ]
    with_dag_arguments = [call for call in calls if any(keyword.arg in _DAG_ARGUMENTS for keyword in call.keywords)]
    likely = [call for call in calls if _called_name(call).lower() == "dag"] or with_dag_arguments or calls
    if len(likely) != 1:
        raise Unpatchable("its line has several calls that may be the DAG's" if likely else "it has no call of its own")
    return likely[0]


def _called_name(call: ast.Call) -> str:
    return getattr(call.func, "id", None) or getattr(call.func, "attr", "")


def schedule_types(value: ast.expr, tree: ast.Module, followed: frozenset[str] = frozenset()) -> set[ScheduleType]:
    match value:
        case ast.Constant(None):
            return {ScheduleType.NONE}
        case ast.Constant(text):
            return {{"@once": ScheduleType.ONCE, "@continuous": ScheduleType.OTHER}.get(str(text), ScheduleType.CRON)}
        case ast.JoinedStr():
            return {ScheduleType.CRON}
        case ast.List() | ast.Tuple():
            return {ScheduleType.OTHER}
        case ast.IfExp(_, body, orelse):
            return schedule_types(body, tree, followed) | schedule_types(orelse, tree, followed)
        case ast.Name(name) if name not in followed and (bound := _bindings(tree).get(name)):
            return {kind for each in bound for kind in schedule_types(each, tree, followed | {name})}
        case ast.Call() if _called_name(value) in _LENGTHS:
            return {ScheduleType.PERIOD}
        case ast.Call() if _called_name(value).endswith(("Timetable", "OrTimeSchedule")):
            return {ScheduleType.OTHER}
        case ast.Call(_, args, keywords) if _called_name(value) in ("get", "getenv") and len(args) + len(keywords) == 2:
            return {ScheduleType.UNSEEN} | schedule_types(
                [*args, *(each.value for each in keywords)][1], tree, followed
            )
        case ast.BoolOp(ast.Or(), [*_, last]):
            return {ScheduleType.UNSEEN} | schedule_types(last, tree, followed)
        case ast.BinOp() | ast.Call(ast.Attribute(attr="format")):
            return {ScheduleType.UNSEEN}
    return {ScheduleType.UNSEEN, ScheduleType.NONE}


@lru_cache(maxsize=1)
def _bindings(tree: ast.Module) -> dict[str, list[ast.expr]]:
    """The values assigned to each name, in any scope.

    A binding that is not a plain assignment is listed as the name itself.
    """
    assigned: dict[ast.expr, ast.expr] = {}
    bound: dict[str, list[ast.expr]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            assigned |= dict.fromkeys(node.targets if isinstance(node, ast.Assign) else [node.target], node.value)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.setdefault(node.id, []).append(assigned.get(node, node))
        elif isinstance(node, ast.arg | ast.alias | ast.FunctionDef | ast.ClassDef):
            name = node.arg if isinstance(node, ast.arg) else getattr(node, "asname", None) or node.name
            bound.setdefault(name, []).append(ast.Name(name))
    return bound


def unused_name(wanted: str, tree: ast.Module) -> str:
    return wanted if wanted not in _bindings(tree) else unused_name(f"{wanted}_", tree)


def import_edits(file: PythonText, imports: Iterable[str], first_use: int) -> Iterator[TextEdit]:
    """The edits that add these imports. Each goes in sorted order among the existing imports above `first_use`."""
    above = [node for node in file.tree.body if (node.end_lineno or 0) < first_use]
    present = [node for node in above if isinstance(node, ast.Import | ast.ImportFrom)]
    for line in sorted(imports):
        if any(line in _single_imports(node) for node in present):
            continue
        if (name := line.rpartition(" ")[2]) in _bindings(file.tree) and not _imported(line, file.tree):
            raise Unpatchable(f"its file has another meaning for {name}")
        at = _line_for_import(line, present) if present else _first_statement(file.tree)
        yield TextEdit.insert(file.line_start(at), line + file.newline(min(at, first_use)))


def _imported(line: str, tree: ast.Module) -> bool:
    return any(
        line in _single_imports(node) for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)
    )


def _single_imports(node: ast.Import | ast.ImportFrom) -> list[str]:
    opening = "import" if isinstance(node, ast.Import) else f"from {'.' * node.level}{node.module} import"
    return [f"{opening} {alias.name}" for alias in node.names if alias.asname is None]


def _line_for_import(line: str, present: list[ast.Import | ast.ImportFrom]) -> int:
    """The number of the line before which to insert this import."""
    module = line.split()[1]
    same_package = [node for node in present if _module(node).partition(".")[0] == module.partition(".")[0]]
    others = [node for node in present if _module(node) != "__future__"]
    if earlier := [node for node in same_package if _module(node) <= module]:
        return (earlier[-1].end_lineno or 0) + 1
    if same_package or (others and not module.startswith("airflow")):
        return (same_package or others)[0].lineno
    return (present[-1].end_lineno or 0) + 1


def _module(node: ast.Import | ast.ImportFrom) -> str:
    return node.names[0].name if isinstance(node, ast.Import) else node.module or ""


def _first_statement(tree: ast.Module) -> int:
    first = tree.body[ast.get_docstring(tree) is not None]
    return min(node.lineno for node in (first, *getattr(first, "decorator_list", ())))


RENAMED = {"schedule_interval": "schedule", "timetable": "schedule", "concurrency": "max_active_tasks"}
"""The arguments that Airflow 3 removed, with their new names. Airflow 2 accepts the new names too."""

_SCHEDULES = ("schedule", "schedule_interval", "timetable")
_INTERVALS = "airflow.timetables.interval"
_HOLE = "\0"
_REST_OF_LINE = re.compile(r"[ \t]*(,)?[ \t]*(?:#[^\r\n]*)?(\r\n|\r|\n)")


class ArgumentsForwarded(Unpatchable):
    """The call gets the argument through **, so it has to be edited in the caller."""


class CallRewriter:
    def __init__(self, file: PythonText, location: Location, dags: Sequence[Settings]) -> None:
        """`dags` are the current settings of every DAG that this call creates."""
        self._file, self._dags = file, dags
        self._given = [dag.spec.dag.argument_names for dag in dags if dag.spec.dag]
        self.call = call_at(file.tree, location)
        self._keywords = {keyword.arg: keyword for keyword in self.call.keywords}
        self._bare = [dag for dag in dags if dag.kind.reading is Reading.INTERVAL and "reading" not in dag.spec.stated]
        self.writer = CodeWriter(dags[0].release, (self._bare or dags)[0].zone)

    def edits(self) -> list[TextEdit]:
        """The edits for this call. Afterwards, `writer.imports` has the imports that they need."""
        if len(self.call.args) > 1:
            raise Unpatchable("it passes more than its id by position")
        for name in sorted(frozenset().union(*self._given) - set(self._keywords)):
            if name in RENAMED or (name == "schedule" and self._bare):
                raise ArgumentsForwarded(f"its {name} is not written in the call itself")
        schedules = [self._keywords[name] for name in _SCHEDULES if name in self._keywords]
        if len(schedules) > 1:
            raise Unpatchable(f"it has both {schedules[0].arg} and {schedules[1].arg}")
        edits, added = list(self._renamed()), self._catchup()
        if schedules:
            edits += self._named(schedules[0].value)
        elif self._bare:
            added.insert(0, f"schedule={self._bare[0].kind.code(self.writer)}")
        return [*edits, *self._added(added, schedules[0] if schedules else None)]

    def _renamed(self) -> Iterator[TextEdit]:
        for name, keyword in self._keywords.items():
            if name in RENAMED:
                yield TextEdit(start := self._file.start(keyword), start + len(name), RENAMED[name])

    def _catchup(self) -> list[str]:
        pairs = zip(self._dags, self._given, strict=True)
        unstated = [dag for dag, given in pairs if "catchup" not in given and dag.kind.is_time_based]
        if unstated and any("catchup" in given for given in self._given):
            raise Unpatchable("the same call makes DAGs that state catchup and DAGs that do not")
        return [f"catchup={unstated[0].restriction.catchup}"] if unstated else []

    def _named(self, value: ast.expr, *, nested: bool = False) -> Iterator[TextEdit]:
        """The edits that wrap the schedule in its timetable class.

        The code must still work in an environment where the schedule is None.
        """
        if isinstance(value, ast.IfExp):
            yield from (*self._named(value.body, nested=True), *self._named(value.orelse))
            return
        kinds = self._schedule_types(value)
        if not kinds & {ScheduleType.CRON, ScheduleType.PERIOD} or (
            ScheduleType.CRON in kinds and self._crons_are_triggers
        ):
            return
        if ScheduleType.OTHER in kinds or kinds >= {ScheduleType.CRON, ScheduleType.PERIOD}:
            raise Unpatchable("its schedule can be of several kinds")
        code = self._class(value, period=ScheduleType.PERIOD in kinds)
        if kinds & {ScheduleType.NONE, ScheduleType.ONCE}:
            name, tested = self._file.of(value), _HOLE
            if not isinstance(value, ast.Name | ast.Attribute | ast.Subscript):
                name = unused_name("stated", self._file.tree)
                tested = f"({name} := {_HOLE})"
            rest = f' not in (None, "@once") else {name}' if ScheduleType.ONCE in kinds else " else None"
            code = f"{code.replace(_HOLE, name)} if {tested}{rest}"
            code = f"({code})" if nested else code
        opening, _, closing = code.partition(_HOLE)
        yield from (TextEdit.insert(self._file.start(value), opening), TextEdit.insert(self._file.end(value), closing))

    def _schedule_types(self, value: ast.expr) -> set[ScheduleType]:
        """The types that the schedule may have.

        If the code does not show them, they are those of the DAGs that it creates.
        """
        kinds = schedule_types(value, self._file.tree)
        if ScheduleType.UNSEEN not in kinds:
            return kinds
        return kinds - {ScheduleType.UNSEEN} | set(map(self._schedule_type_of, self._dags)) if self._bare else set()

    def _schedule_type_of(self, dag: Settings) -> ScheduleType:
        if any(dag is bare for bare in self._bare):
            return ScheduleType.CRON if dag.kind.crons else ScheduleType.PERIOD
        if dag.kind.runs_once:
            return ScheduleType.ONCE
        return ScheduleType.NONE if dag.kind.is_manual_only else ScheduleType.OTHER

    @property
    def _crons_are_triggers(self) -> bool:
        set_so = self._dags[0].spec.deployment.get("reading") == Reading.TRIGGER
        return set_so and self.writer.release.reads_bare_crons_both_ways

    def _class(self, value: ast.expr, *, period: bool) -> str:
        if period:
            return self.writer.call(_INTERVALS, "DeltaDataIntervalTimetable", _HOLE)
        if len({dag.zone.name for dag in self._bare or self._dags}) > 1:
            raise Unpatchable("the same call makes DAGs in several time zones")
        zone = self.writer.zone().replace('"', "'" if self._file.of(value).endswith("'") else '"')
        return self.writer.call(_INTERVALS, "CronDataIntervalTimetable", _HOLE, timezone=zone)

    def _added(self, arguments: list[str], schedule: ast.keyword | None) -> Iterator[TextEdit]:
        """The edits that insert arguments after the schedule, or else at the end.

        If that argument is on its own line, so is each new one.
        """
        written: list[ast.expr | ast.keyword] = [*self.call.args, *self.call.keywords]
        anchor = schedule or max(written, key=self._file.end, default=None)
        if not arguments:
            return
        if anchor is None:
            yield TextEdit.insert(self._file.end(self.call) - 1, ", ".join(arguments))
            return
        end, indent = self._file.end(anchor), self._file.before(anchor)
        rest = _REST_OF_LINE.match(self._file.text, end)
        if indent.strip() or not rest or not (rest[1] or anchor is max(written, key=self._file.end)):
            yield TextEdit.insert(end, "".join(f", {each}" for each in arguments))
            return
        comma, newline = rest[1] or "", rest[2]
        yield TextEdit.insert(end, "" if comma else ",")
        yield TextEdit.insert(rest.end(), indent + f",{newline}{indent}".join(arguments) + comma + newline)
