"""Which files a call of dag-factory loads, and the defaults that their DAGs get."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dagwhen.engine.dagfiles.airflow_api.dags import scene_of
from dagwhen.engine.dagfiles.airflow_api.objects import Dag, held
from dagwhen.engine.dagfiles.airflowignore import dags_folder, uses_regexp_syntax, walk
from dagwhen.engine.dagfiles.dag_factory.builder import Line, Maker
from dagwhen.engine.dagfiles.dag_factory.conversions import Entries, Names, entries, items
from dagwhen.engine.dagfiles.dag_factory.find_loader import YAML_SUFFIXES, possible_loaders
from dagwhen.engine.dagfiles.dag_factory.yaml_values import BadDocument, catching, read_document
from dagwhen.engine.dagfiles.deployment import homes, in_project, spelled
from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, read_bytes
from dagwhen.engine.interpreter.branches import Raised
from dagwhen.engine.interpreter.host import Call, Machine, Native
from dagwhen.engine.interpreter.objects import method
from dagwhen.engine.interpreter.stores import ANY_KEY, Dict
from dagwhen.engine.interpreter.values import NONE, Guess, Spot, Value, reason, unknown

_DISCOUNT = 20  # One loader may make all of a deployment's DAGs, which is more than a file's steps allow.
_NOT_DAGS = ("default", "task_groups")
_DEFAULTS_FILES = ("defaults.yml", "defaults.yaml")
_MAY_HAVE_A_DAG = re.compile(r"""\b(tasks|schedule|schedule_interval|timetable)["']?\s*:""")
_ONLY_NEW = re.compile(rb"load_yaml_dags\((?:[^()]|\([^()]*\))*?\b(config|defaults)_\w+\s*=")
_PIN_FILES = ("requirements.txt", "pyproject.toml", "Dockerfile")
_PIN = re.compile(
    rb"(?im)^[^#\n]*\bdag[-_]factory(?:\[[^]\n]*\])?[\s\"']*(?:==|~=|=[\s\"'^~]*|>=\s*(?=1)|<\s*(?=0))\s*([01])\."
)


def load_yaml_dags(call: Call) -> Value:
    folder, config = call.argument(1, "dags_folder", NONE), call.argument(4, "config_dict", NONE)
    file, suffixes = call.argument(None, "config_filepath", NONE), call.argument(6, "suffix", NONE)
    named = call.kwargs.slots.keys()
    is_new = any(name.startswith(("config_", "defaults_")) for name in named)
    line = Line.NEW if is_new else Line.OLD if "default_args_config_path" in named else None
    if len(call.args) > 2 and spelled(call.args[2]).endswith(YAML_SUFFIXES):
        file, line = call.args[2], Line.NEW
    loader = _Loader(call, line)
    if file.data is not None or config.data is not None:
        made = loader.one(file, config)
    else:
        endings = tuple(each.data for each in items(suffixes) if isinstance(each.data, str))
        made = loader.all_under(folder, endings or YAML_SUFFIXES)
    _register(made)
    return NONE


def dag_factory(call: Call) -> Value:
    loader = _Loader(call, Line.NEW if call.name.startswith("_") else Line.OLD)
    config = call.argument(1, "config" if call.name == "DagFactory" else "config_dict", NONE)
    return Value(_Factory(loader, call.argument(0, "config_filepath", NONE), config))


def _register(dags: Entries) -> Value:
    for dag in (each for value in dags.values() for each in held(value, Dag)):
        dag.registered = True
    return NONE


@dataclass(eq=False)
class _Factory(Native):
    loader: "_Loader"
    file: Value
    config: Value

    def attribute(self, machine: Machine, name: str, at: Spot) -> Value | None:
        if name in ("generate_dags", "_generate_dags"):
            return method(lambda _: _register(self.loader.one(self.file, self.config)))
        if name == "build_dags":
            return method(lambda _: Value(Dict(machine.journal, self.loader.one(self.file, self.config))))
        if name == "register_dags":
            return method(lambda call: _register(entries(call.argument(0, "dags"))))
        if name == "clean_dags":
            return method(lambda _: NONE)
        self.config = unknown(at, "may change the configuration")
        return None


class _Loader:
    def __init__(self, call: Call, line: Line | None) -> None:
        """`line` is None where the call suits both."""
        self._call = call
        self._deployment = (scene := scene_of(call.machine)).deployment
        self._home = Path(scene.file).parent
        self._top = dags_folder(self._home) or self._home
        self._names = Names(call, self._home)
        self._line = line or _pinned_line(self._home)
        self._defaults_in: dict[Path, Entries] = {}
        self._guesses: list[Guess] = []

    def one(self, file: Value, config: Value) -> dict[object, Value]:
        if config.data is not None:
            return self._dags(config, None, self._call.at)
        found = self._found(file)
        return self._file(found) if found and found.is_file() else self._not_found(file)

    def all_under(self, folder: Value, endings: tuple[str, ...]) -> dict[object, Value]:
        top = self._top if folder.data is None else self._found(folder)
        if top is None or not top.is_dir():
            return self._not_found(folder)
        if self._line is Line.OLD:
            files = sorted(each for each in top.rglob("*") if each.name.endswith(endings))
        else:
            regexp = uses_regexp_syntax(self._deployment.release, self._deployment.defaults.get("ignore_syntax"))
            listed = walk(top, regexp=regexp)
            files = [here / name for here, _, names in listed for name in names if name.endswith(endings)]
        return {(file, name): dag for file in files for name, dag in self._file(file, among_others=True).items()}

    def _found(self, path: Value) -> Path | None:
        found = in_project(spelled(path), self._home)
        self._guesses += path.guesses
        if found and str(found) != os.path.normpath(spelled(path)):
            wording = f"Took {found.name.replace('{', '{{').replace('}', '}}')} in the project for what {{}} loads."
            self._guesses.append(Guess(wording, self._call.at))
        return found

    def _not_found(self, path: Value) -> dict[object, Value]:
        why = f"{spelled(path)} is not in the project" if path.known else reason(path)
        return self._unresolved(unknown(self._call.at), self._call.at, f"its YAML cannot be found, since {why}")

    def _unresolved(self, name: Value, at: Spot, problem: str) -> dict[object, Value]:
        dag = self._names.made("airflow.DAG", {"dag_id": name}, at)
        dag.data.problem = problem
        return {name.data: dag}

    def _file(self, file: Path, *, among_others: bool = False) -> dict[object, Value]:
        """dag-factory passes over a folder's other YAML, such as dbt's."""
        at, machine, steps = Spot.of_lines(str(file), 1, 1), self._call.machine, self._call.machine.steps
        try:
            if among_others and (file.name in _DEFAULTS_FILES or not _MAY_HAVE_A_DAG.search(decode(read_bytes(file)))):
                return {}
            return self._dags(read_document(file, self._call), file, at, among_others=among_others)
        except InputError as error:
            if isinstance(error, BadDocument):
                at = Spot.of_lines(str(file), error.line, error.line)
            return self._unresolved(unknown(at, "cannot be read"), at, str(error).rstrip("."))
        finally:
            machine.steps = steps + (machine.steps - steps) // _DISCOUNT

    def _dags(self, document: Value, file: Path | None, at: Spot, *, among_others: bool = False) -> dict[object, Value]:
        configs = entries(document)
        block = entries(configs.get("default"))
        looks_old = any(_looks_old(entries(each)) for each in configs.values())
        line = self._line or (self._line_of_the_others() if looks_old else Line.NEW)
        maker = Maker(self._names, line, release.major if (release := self._deployment.release) else None)
        shared = self._shared_defaults(file, line)
        block["default_args"] = self._names.mapping(
            entries(shared.pop("default_args", None)) | entries(block.get("default_args"))
        )
        made: dict[object, Value] = {}
        for name, value in configs.items():
            # Beside default_args, a defaults.yml wins over the file's own `default`.
            config, spot = self._merged(shared | entries(value), block), _heading(value) or at
            if name in _NOT_DAGS or (among_others and value.known and "tasks" not in config):
                continue
            dag_id = Value(str(name)) if name is not ANY_KEY and "$" not in str(name) else unknown(spot)
            if unseen := config.get(ANY_KEY) or entries(config["default_args"]).get(ANY_KEY):
                made |= self._unresolved(dag_id, spot, reason(unseen))
            elif isinstance(value.data, Dict):
                made |= self._dag(maker, dag_id, config, spot)
        return made

    def _line_of_the_others(self) -> Line:
        """A project has one dag-factory, so a loader that only 1.x can run speaks for all."""
        texts = [read_bytes(each) for each in possible_loaders(self._home)]
        self._line = Line.NEW if any(map(_ONLY_NEW.search, texts)) else Line.OLD
        return self._line

    def _dag(self, maker: Maker, name: Value, config: Entries, at: Spot) -> dict[object, Value]:
        machine, before = self._call.machine, len(self._call.machine.made)
        try:
            with catching(machine):
                dag = maker.make(name, config, at)
        except Raised as raised:
            del machine.made[before:]
            return self._unresolved(name, at, f"dag-factory cannot make it, since {raised}")
        dag.data.guesses += self._guesses
        return {name.data: dag}

    def _merged(self, own: Entries, defaults: Entries) -> Entries:
        merged = {**defaults, **own}
        for key in own.keys() & defaults.keys():
            if isinstance(own[key].data, Dict) and isinstance(defaults[key].data, Dict):
                self._call.machine.spend(len(merged))
                merged[key] = self._names.mapping(self._merged(entries(own[key]), entries(defaults[key])))
        return merged

    def _shared_defaults(self, file: Path | None, line: Line) -> dict[object, Value]:
        prefix = "defaults" if line is Line.NEW else "default_args"
        given = self._call.argument(None, f"{prefix}_config_dict", NONE)
        root = self._call.argument(None, f"{prefix}_config_path", NONE)
        if given.data is not None:
            layers = [entries(given)]
        elif (top := self._top if root.data is None else self._found(root)) is None:
            return {ANY_KEY: unknown(self._call.at, "takes its defaults from a folder that is not in the project")}
        elif line is Line.OLD or file is None:
            layers = [dict(self._defaults(top))]
        else:
            folders = (
                file.parents[: len(file.parts) - len(top.parts)] if file.is_relative_to(top) else [file.parent, top]
            )
            layers = [dict(self._defaults(each)) for each in reversed(folders)]
        merged = {key: value for layer in layers for key, value in layer.items() if line is Line.NEW or key is ANY_KEY}
        arguments = {key: value for layer in layers for key, value in entries(layer.get("default_args")).items()}
        return merged | {"default_args": self._names.mapping(arguments)}

    def _defaults(self, folder: Path) -> Entries:
        if folder not in self._defaults_in:
            file = next(filter(os.path.isfile, (folder / name for name in _DEFAULTS_FILES)), None)
            try:
                self._defaults_in[folder] = entries(read_document(file, self._call)) if file else {}
            except InputError as error:
                self._defaults_in[folder] = {ANY_KEY: unknown(self._call.at, f"needs {str(error).rstrip('.')}")}
        return self._defaults_in[folder]


def _heading(dag: Value) -> Spot | None:
    """Its lines above its tasks, so that a waiver on one task is not taken for the whole DAG's."""
    whole, tasks = dag.spot, entries(dag).get("tasks", NONE).spot
    if whole and tasks and whole.line < tasks.line <= whole.last_line:
        return Spot.of_lines(whole.file, whole.line, tasks.line - 1)
    return whole


def _looks_old(config: Entries) -> bool:
    return "schedule_interval" in config or "callable" in entries(config.get("timetable"))


def _pinned_line(folder: Path) -> Line | None:
    for file in (home / name for home in homes(folder) for name in _PIN_FILES):
        with suppress(InputError):
            if found := _PIN.search(read_bytes(file)):
                return Line(found[1].decode())
    return None
