"""DAG files, read from their syntax tree and never run."""

import ast
import re
from dataclasses import replace
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import read_bytes
from dagwhen.engine.sources.dags.deployment import Deployments
from dagwhen.engine.sources.dags.interpreter import Interpreter
from dagwhen.engine.sources.dags.modules import Modules, parse
from dagwhen.engine.sources.dags.sources import DagSource
from dagwhen.engine.sources.dags.values import OTHER_KEYS, Dag, Function, TooComplex, Unknown, Value
from dagwhen.engine.sources.source import SCHEDULE, WHOLE_FILE, Remark, Source
from dagwhen.engine.text import printable

_WINDOW = re.compile(r"\bdata_interval_(start|end)\b")
_DAG_WORD = re.compile(rb"\bDAG\(|@\w*\.?dag\b")

Site = tuple[str, int]


class DagReader:
    """Reads the files of one folder, or one file."""

    def __init__(self, opened: Path) -> None:
        self._in_folder = opened.is_dir()
        self._modules = Modules(opened if self._in_folder else opened.parent)
        self._deployments = Deployments()
        self._entered: set[Site] = set()
        self._idle: dict[tuple[Path | None, str], Site] = {}

    def read(self, file: Path) -> list[Source]:
        base = Source(name=printable(file.stem), file=file)
        try:
            content = read_bytes(file)
            # Airflow itself passes over a file without these words.
            if self._in_folder and not (b"airflow" in content.lower() and re.search(b"(?i)dag|asset", content)):
                return []
            return self._read(base, file, content, parse(content, file))
        except InputError as error:
            line = re.match(rf"{re.escape(file.name)}:(\d+)", str(error))
            return [replace(base, line=line and int(line[1]), problems=(Remark(WHOLE_FILE, str(error)),))]

    def without_called_factories(self, sources: list[Source]) -> list[Source]:
        """Drop what was listed for a function that its own file never calls, if another file does."""
        return [source for source in sources if self._idle.get((source.file, source.name)) not in self._entered]

    def _read(self, base: Source, file: Path, content: bytes, tree: ast.Module) -> list[Source]:
        interpreter, too_complex = Interpreter(self._modules), False
        idle: dict[Dag, Site] = {}
        try:
            interpreter.read(file, tree)
            self._entered |= interpreter.entered
            if len(_DAG_WORD.findall(content)) > len({dag.line for dag in interpreter.dags}):
                idle = _try_uncalled_functions(interpreter, file)
        except (TooComplex, RecursionError):
            too_complex = True

        base = replace(base, uses_window=b"data_interval_" in content and _mentions_window(tree))
        task_starts = b"start_date" in content and b"task_id" in content and _starts_on_tasks(tree)
        deployment = self._deployments.around(file.parent)
        sources: dict[str, Source] = {}
        for dag in interpreter.dags:
            source = DagSource(dag, deployment).complete(base, tasks_have_starts=task_starts)
            sources[source.name] = source = _merged(sources.get(source.name), source)
            if dag in idle:
                self._idle[file, source.name] = idle[dag]
        if too_complex:
            problem = f"{file.name} is too complex to read: its constants are too large or too deeply nested."
            return [*sources.values(), replace(base, line=1, problems=(Remark(WHOLE_FILE, problem),))]
        return list(sources.values())


def _try_uncalled_functions(interpreter: Interpreter, file: Path) -> dict[Dag, Site]:
    """Look into functions that no followed code calls, so that no DAG in them goes unmentioned."""
    idle = {}
    functions: list[Function] = list(interpreter.defined)
    for function in functions:
        site, name = (str(file.absolute()), function.node.lineno), function.node.name
        if site in interpreter.entered:
            continue
        before = len(interpreter.dags)
        hidden = {OTHER_KEYS: Value(Unknown(f"it is an argument of {name} ({file.name}:{site[1]})"))}
        interpreter.call_function(function, [], hidden, function.node, function.scope)
        for dag in interpreter.dags[before:]:
            idle[dag] = site
            if function.dag:
                dag.problem = f"nothing calls {name}(), and Airflow makes the DAG only when something does"
            else:
                dag.guesses += (f"Took {name}() to be called, though no call was found.",)
    return idle


def _merged(earlier: Source | None, later: Source) -> Source:
    """One source for a DAG id that a file makes twice, as under if and else."""
    if earlier is None or earlier.stated.get("cron") == "none":
        return later
    if later.stated == earlier.stated or later.stated.get("cron") == "none":
        return earlier
    problem = f"The DAG is made at line {earlier.line} and again at line {later.line}, with other settings."
    return replace(earlier, problems=(Remark(SCHEDULE, problem),))


def _mentions_window(tree: ast.Module) -> bool:
    """In code or a template. A comment or a docstring reads no data."""
    nodes = list(ast.walk(tree))
    docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    return any(
        isinstance(text, str) and _WINDOW.search(text)
        for node in nodes
        if id(node) not in docstrings
        for text in (getattr(node, part, None) for part in ("value", "id", "attr", "arg"))
    )


def _starts_on_tasks(tree: ast.Module) -> bool:
    return any(
        isinstance(node, ast.Call) and {"task_id", "start_date"} <= {keyword.arg for keyword in node.keywords}
        for node in ast.walk(tree)
    )
