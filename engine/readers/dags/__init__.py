"""DAG files, read from their syntax tree and never run."""

import ast
import re
from dataclasses import replace
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import read_bytes
from dagwhen.engine.readers.dags.deployment import Deployment
from dagwhen.engine.readers.dags.interpreter import Interpreter
from dagwhen.engine.readers.dags.modules import Modules, parse
from dagwhen.engine.readers.dags.sources import DagSource
from dagwhen.engine.readers.dags.syntax import TaskDates, mentions_window, task_dates
from dagwhen.engine.readers.dags.values import OTHER_KEYS, Dag, TooComplex, Unknown, Value, where
from dagwhen.engine.settings.source import SCHEDULE, WHOLE_FILE, Remark, Source
from dagwhen.engine.text import printable

_DAG_WORD = re.compile(rb"\bDAG\(|@\w*\.?dag\b")
_NOT_FOUND = "it is not seen to reach a global name or a with block, and Airflow finds only a DAG that does"

_Definition = tuple[str, int]


class DagReader:
    """Reads the files of one folder, or one file."""

    def __init__(self, opened: Path) -> None:
        self._in_folder = opened.is_dir()
        self._modules = Modules(opened if self._in_folder else opened.parent)
        self._entered: set[_Definition] = set()
        self._idle: dict[tuple[Path | None, str], _Definition] = {}

    def read(self, file: Path, deployment: Deployment) -> list[Source]:
        base = Source(name=printable(file.stem), file=file)
        try:
            content = read_bytes(file)
            # Airflow itself passes over a file without these words.
            if self._in_folder and not (b"airflow" in content.lower() and re.search(b"(?i)dag|asset", content)):
                return []
            return self._read(base, file, content, parse(content, file), deployment)
        except InputError as error:
            line = re.match(rf"{re.escape(file.name)}:(\d+)", str(error))
            return [replace(base, line=line and int(line[1]), problems=(Remark(WHOLE_FILE, str(error)),))]

    def without_called_factories(self, sources: list[Source]) -> list[Source]:
        """Drop what was listed for a function that its own file never calls, if another file does."""
        return [source for source in sources if self._idle.get((source.file, source.name)) not in self._entered]

    def _read(self, base: Source, file: Path, content: bytes, tree: ast.Module, deployment: Deployment) -> list[Source]:
        interpreter, too_complex = Interpreter(self._modules), False
        idle: dict[Dag, _Definition] = {}
        try:
            interpreter.read(file, tree)
            self._entered |= interpreter.entered
            if len(_DAG_WORD.findall(content)) > len({dag.line for dag in interpreter.dags}):
                idle = _try_uncalled_functions(interpreter)
        except (TooComplex, RecursionError):
            too_complex = True

        uses_window = b"data_interval_" in content and mentions_window(tree)
        # The walk is slow, and most files give dates to nothing but their DAGs.
        own_starts = len({dag.line for dag in interpreter.dags if "start_date" in dag.arguments})
        dated = b"end_date" in content or len(re.findall(rb"start_date\s*=", content)) > own_starts
        tasks = task_dates(tree) if dated and interpreter.dags else TaskDates()
        imports = [path for path in dict.fromkeys(interpreter.library_imports) if path.startswith("airflow.")]
        found = {each for dag in interpreter.dags if dag.registered and (each := _id(dag))}
        sources: dict[str, Source] = {}
        for dag in interpreter.dags:
            if not dag.registered and _id(dag) in found:
                continue
            if too_complex:
                dag.problem = dag.problem or f"the rest of {file.name} is too complex to read"
            elif not dag.registered:
                dag.problem = dag.problem or _NOT_FOUND
            source = DagSource(dag, deployment, imports, tasks).complete(base, uses_window)
            sources[source.name] = _merged(sources.get(source.name), source, in_branch=bool(dag.guesses))
            if dag in idle:
                self._idle[file, source.name] = idle[dag]
        if too_complex:
            problem = f"{file.name} is too complex to read: its constants are too large or too deeply nested."
            return [*sources.values(), replace(base, line=1, problems=(Remark(WHOLE_FILE, problem),))]
        return list(sources.values())


def _id(dag: Dag) -> str:
    return name.data if (name := dag.arguments.get("dag_id")) and isinstance(name.data, str) else ""


def _try_uncalled_functions(interpreter: Interpreter) -> dict[Dag, _Definition]:
    """Look into functions that no followed code calls, so that no DAG in them goes unmentioned."""
    idle = {}
    for function in list(interpreter.defined):
        site, name = (function.scope.file, function.node.lineno), function.node.name
        if site in interpreter.entered or (name.startswith("test_") and not function.dag):
            continue
        before = len(interpreter.dags)
        hidden = {OTHER_KEYS: Value(Unknown(f"it is an argument of {name} ({where(function.node, function.scope)})"))}
        interpreter.call_function(function, [], hidden, function.node, function.scope)
        for dag in interpreter.dags[before:]:
            idle[dag], dag.registered = site, False
            dag.problem = f"no call of {name}() was found, and Airflow makes the DAG only when there is one"
    return idle


def _merged(earlier: Source | None, later: Source, *, in_branch: bool) -> Source:
    """One source for a DAG id that a file makes twice, as under if and else."""
    if earlier is None:
        return later
    if earlier.problems or later.problems:
        return earlier if earlier.problems else later
    if earlier.stated == later.stated or (in_branch and later.stated.get("cron") == "none"):
        return earlier
    if in_branch and earlier.stated.get("cron") == "none":
        return later
    problem = f"The DAG is made at line {earlier.line} and again at line {later.line}, with other settings."
    return replace(earlier, problems=(Remark(SCHEDULE, problem),))
