"""The edits that make one DAG(...) call of Airflow 2 say outright what it leaves to that release's defaults."""

import ast
from collections.abc import Iterator, Sequence

from dagwhen.engine.answers.upgrade.syntax import Yields, call_at, unused_name, yields
from dagwhen.engine.answers.upgrade.text import Edit, PythonText, Unpatchable
from dagwhen.engine.lazy import lazy_pattern
from dagwhen.engine.settings.code_writer import CodeWriter
from dagwhen.engine.settings.dag_facts import Site
from dagwhen.engine.settings.kinds.named import ManualKind, OnceKind
from dagwhen.engine.settings.reading import Reading
from dagwhen.engine.settings.settings import Settings

RENAMED = {"schedule_interval": "schedule", "timetable": "schedule", "concurrency": "max_active_tasks"}
"""Airflow 2 knows these new names too."""

_SCHEDULES = ("schedule", "schedule_interval", "timetable")
_INTERVALS = "airflow.timetables.interval"
_HOLE = "\0"
_REST_OF_LINE = lazy_pattern(r"[ \t]*(,)?[ \t]*(?:#[^\r\n]*)?(\r\n|\r|\n)")


class PassedOn(Unpatchable):
    """The call only hands on what it is given through **."""


class CallRewriter:
    def __init__(self, file: PythonText, site: Site, dags: Sequence[Settings]) -> None:
        """`dags` are all that this call makes, as they run today."""
        self._file, self._dags = file, dags
        self._given = [dag.source.dag.arguments for dag in dags if dag.source.dag]
        self.call = call_at(file.tree, site)
        self._keywords = {keyword.arg: keyword for keyword in self.call.keywords}
        self._bare = [
            dag for dag in dags if dag.kind.reading is Reading.INTERVAL and "reading" not in dag.source.stated
        ]
        self.writer = CodeWriter(dags[0].release, (self._bare or dags)[0].zone)

    def edits(self) -> list[Edit]:
        """Afterwards the writer has the imports that they need."""
        if len(self.call.args) > 1:
            raise Unpatchable("it passes more than its id by position")
        for name in sorted(frozenset().union(*self._given) - set(self._keywords)):
            if name in RENAMED or (name == "schedule" and self._bare):
                raise PassedOn(f"its {name} is not written in the call itself")
        schedules = [self._keywords[name] for name in _SCHEDULES if name in self._keywords]
        if len(schedules) > 1:
            raise Unpatchable(f"it has both {schedules[0].arg} and {schedules[1].arg}")
        edits, added = list(self._renamed()), self._catchup()
        if schedules:
            edits += self._named(schedules[0].value)
        elif self._bare:
            added.insert(0, f"schedule={self._bare[0].kind.code(self.writer)}")
        return [*edits, *self._added(added, schedules[0] if schedules else None)]

    def _renamed(self) -> Iterator[Edit]:
        for name, keyword in self._keywords.items():
            if name in RENAMED:
                yield Edit(start := self._file.start(keyword), start + len(name), RENAMED[name])

    def _catchup(self) -> list[str]:
        pairs = zip(self._dags, self._given, strict=True)
        silent = [dag for dag, given in pairs if "catchup" not in given and dag.kind.on_a_clock]
        if silent and any("catchup" in given for given in self._given):
            raise Unpatchable("the same call makes DAGs that state catchup and DAGs that do not")
        return [f"catchup={silent[0].restriction.catchup}"] if silent else []

    def _named(self, value: ast.expr, *, nested: bool = False) -> Iterator[Edit]:
        """The schedule inside its class. It must still hold where another environment makes it None."""
        if isinstance(value, ast.IfExp):
            yield from (*self._named(value.body, nested=True), *self._named(value.orelse))
            return
        kinds = self._yields(value)
        if not kinds & {Yields.CRON, Yields.PERIOD} or (Yields.CRON in kinds and self._crons_are_triggers):
            return
        if Yields.OTHER in kinds or kinds >= {Yields.CRON, Yields.PERIOD}:
            raise Unpatchable("its schedule can be of several kinds")
        code = self._class(value, period=Yields.PERIOD in kinds)
        if kinds & {Yields.NONE, Yields.ONCE}:
            name, tested = self._file.of(value), _HOLE
            if not isinstance(value, ast.Name | ast.Attribute | ast.Subscript):
                name = unused_name("stated", self._file.tree)
                tested = f"({name} := {_HOLE})"
            rest = f' not in (None, "@once") else {name}' if Yields.ONCE in kinds else " else None"
            code = f"{code.replace(_HOLE, name)} if {tested}{rest}"
            code = f"({code})" if nested else code
        opening, _, closing = code.partition(_HOLE)
        yield from (Edit.insert(self._file.start(value), opening), Edit.insert(self._file.end(value), closing))

    def _yields(self, value: ast.expr) -> set[Yields]:
        """What the text cannot tell is taken from the DAGs that it makes here."""
        kinds = yields(value, self._file.tree)
        if Yields.UNSEEN not in kinds:
            return kinds
        return kinds - {Yields.UNSEEN} | set(map(self._yielded, self._dags)) if self._bare else set()

    def _yielded(self, dag: Settings) -> Yields:
        if any(dag is bare for bare in self._bare):
            return Yields.CRON if dag.kind.crons else Yields.PERIOD
        if isinstance(dag.kind, OnceKind):
            return Yields.ONCE
        return Yields.NONE if isinstance(dag.kind, ManualKind) else Yields.OTHER

    @property
    def _crons_are_triggers(self) -> bool:
        set_so = self._dags[0].source.deployment.get("reading") == Reading.TRIGGER
        return set_so and self.writer.release.reads_bare_crons_both_ways

    def _class(self, value: ast.expr, *, period: bool) -> str:
        if period:
            return self.writer.call(_INTERVALS, "DeltaDataIntervalTimetable", _HOLE)
        if len({dag.zone.name for dag in self._bare or self._dags}) > 1:
            raise Unpatchable("the same call makes DAGs in several time zones")
        zone = self.writer.zone().replace('"', "'" if self._file.of(value).endswith("'") else '"')
        return self.writer.call(_INTERVALS, "CronDataIntervalTimetable", _HOLE, timezone=zone)

    def _added(self, arguments: list[str], schedule: ast.keyword | None) -> Iterator[Edit]:
        """After the schedule, or else last: on lines of their own if that has one."""
        written: list[ast.expr | ast.keyword] = [*self.call.args, *self.call.keywords]
        anchor = schedule or max(written, key=self._file.end, default=None)
        if not arguments:
            return
        if anchor is None:
            yield Edit.insert(self._file.end(self.call) - 1, ", ".join(arguments))
            return
        end, indent = self._file.end(anchor), self._file.before(anchor)
        rest = _REST_OF_LINE.match(self._file.text, end)
        if indent.strip() or not rest or not (rest[1] or anchor is max(written, key=self._file.end)):
            yield Edit.insert(end, "".join(f", {each}" for each in arguments))
            return
        comma, newline = rest[1] or "", rest[2]
        yield Edit.insert(end, "" if comma else ",")
        yield Edit.insert(rest.end(), indent + f",{newline}{indent}".join(arguments) + comma + newline)
