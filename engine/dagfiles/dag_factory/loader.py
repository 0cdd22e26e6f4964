"""Models of dag-factory's entry points: which files they load, and which defaults their DAGs get."""

import glob
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from dagwhen.engine.dagfiles.airflow_api.dags import host_of
from dagwhen.engine.dagfiles.airflow_api.objects import RecordedDag, recorded_in
from dagwhen.engine.dagfiles.airflowignore import dags_folder, uses_regexp_syntax, walk
from dagwhen.engine.dagfiles.dag_factory.builder import DagBuilder, FactoryVersion
from dagwhen.engine.dagfiles.dag_factory.conversions import Entries, NameResolver, entries_of, items_of
from dagwhen.engine.dagfiles.dag_factory.find_loader import YAML_SUFFIXES, possible_loaders
from dagwhen.engine.dagfiles.dag_factory.yaml_values import read_document
from dagwhen.engine.dagfiles.deployment import find_in_project, path_text, project_folders
from dagwhen.engine.dagfiles.yaml_values import InvalidYaml
from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, read_bytes
from dagwhen.engine.interpreter.branches import RaisedException
from dagwhen.engine.interpreter.host import Call, ModelledObject
from dagwhen.engine.interpreter.interpreter import Interpreter
from dagwhen.engine.interpreter.mutables import ANY_KEY, DictValue
from dagwhen.engine.interpreter.objects import modelled_function
from dagwhen.engine.interpreter.values import NONE, Assumption, SourceNode, Value, explain_unknown, unknown

# One loader may build every DAG of a deployment, so its steps count for less against the limit for a file.
_STEP_DISCOUNT = 20
_NOT_DAGS = ("default", "task_groups")
_DEFAULTS_FILES = ("defaults.yml", "defaults.yaml")
_MAY_HAVE_A_DAG = re.compile(r"""\b(tasks|schedule|schedule_interval|timetable)["']?\s*:""")
_NEW_STYLE_CALL = re.compile(rb"load_yaml_dags\((?:[^()]|\([^()]*\))*?\b(config|defaults)_\w+\s*=")
_PIN_FILES = ("requirements.txt", "pyproject.toml", "Dockerfile")
_PIN = re.compile(
    rb"(?im)^[^#\n]*\bdag[-_]factory(?:\[[^]\n]*\])?[\s\"']*(?:==|~=|=[\s\"'^~]*|>=\s*(?=1)|<\s*(?=0))\s*([01])\."
)


def load_yaml_dags(call: Call) -> Value:
    folder, config = call.argument(1, "dags_folder", NONE), call.argument(4, "config_dict", NONE)
    file, suffixes = call.argument(None, "config_filepath", NONE), call.argument(6, "suffix", NONE)
    named = call.kwargs.entries.keys()
    is_new = any(name.startswith(("config_", "defaults_")) for name in named)
    version = FactoryVersion.NEW if is_new else FactoryVersion.OLD if "default_args_config_path" in named else None
    if len(call.args) > 2 and path_text(call.args[2]).endswith(YAML_SUFFIXES):
        file, version = call.args[2], FactoryVersion.NEW
    loader = _YamlLoader(call, version)
    if file.data is not None or config.data is not None:
        created = loader.one(file, config)
    else:
        endings = tuple(each.data for each in items_of(suffixes) if isinstance(each.data, str))
        created = loader.all_under(folder, endings or YAML_SUFFIXES)
    _register(created)
    return NONE


def dag_factory(call: Call) -> Value:
    loader = _YamlLoader(call, FactoryVersion.NEW if call.name.startswith("_") else FactoryVersion.OLD)
    config = call.argument(1, "config" if call.name == "DagFactory" else "config_dict", NONE)
    return Value(_DagFactoryModel(loader, call.argument(0, "config_filepath", NONE), config))


def _register(dags: Entries) -> Value:
    for dag in (each for value in dags.values() for each in recorded_in(value, RecordedDag)):
        dag.registered = True
    return NONE


@dataclass(eq=False)
class _DagFactoryModel(ModelledObject):
    loader: "_YamlLoader"
    file: Value
    config: Value

    def attribute(self, interpreter: Interpreter, name: str, at: SourceNode) -> Value | None:
        if name in ("generate_dags", "_generate_dags"):
            return modelled_function(lambda _: _register(self.loader.one(self.file, self.config)))
        if name == "build_dags":
            return modelled_function(
                lambda _: Value(DictValue(interpreter.undo_log, self.loader.one(self.file, self.config)))
            )
        if name == "register_dags":
            return modelled_function(lambda call: _register(entries_of(call.argument(0, "dags"))))
        if name == "clean_dags":
            return modelled_function(lambda _: NONE)
        self.config = unknown(at, "may change the configuration")
        return None


class _YamlLoader:
    def __init__(self, call: Call, version: FactoryVersion | None) -> None:
        """`version` is None if the call is valid in both versions."""
        self._call = call
        self._deployment = (host := host_of(call.interpreter)).deployment
        self._home = Path(host.file).parent
        self._top = dags_folder(self._home) or self._home
        self._names = NameResolver(call, self._home)
        self._version = version or _pinned_version(self._home)
        self._defaults_in: dict[Path, Entries] = {}
        self._guesses: list[Assumption] = []

    def one(self, file: Value, config: Value) -> dict[object, Value]:
        if config.data is not None:
            return self._dags(config, None, self._call.at)
        found = self._found(file)
        return self._file(found) if found and found.is_file() else self._not_found(file)

    def all_under(self, folder: Value, endings: tuple[str, ...]) -> dict[object, Value]:
        top = self._top if folder.data is None else self._found(folder)
        if top is None or not top.is_dir():
            return self._not_found(folder)
        if self._version is FactoryVersion.OLD:
            files = sorted(each for each in top.rglob("*") if each.name.endswith(endings))
        else:
            regexp = uses_regexp_syntax(self._deployment.release, self._deployment.defaults.get("ignore_syntax"))
            listed = walk(top, regexp=regexp)
            files = [here / name for here, _, names in listed for name in names if name.endswith(endings)]
        return {(file, name): dag for file in files for name, dag in self._file(file, in_folder=True).items()}

    def _found(self, path: Value) -> Path | None:
        found = find_in_project(path_text(path), self._home)
        self._guesses += path.assumptions
        if found and str(found) != os.path.normpath(path_text(path)):
            template = f"Took {found.name.replace('{', '{{').replace('}', '}}')} in the project for what {{}} loads."
            self._guesses.append(Assumption(template, self._call.at))
        return found

    def _not_found(self, path: Value) -> dict[object, Value]:
        why = f"{path_text(path)} is not in the project" if path.known else explain_unknown(path)
        return self._unresolved(unknown(self._call.at), self._call.at, f"its YAML cannot be found, since {why}")

    def _unresolved(self, name: Value, at: SourceNode, problem: str) -> dict[object, Value]:
        dag = self._names.construct("airflow.DAG", {"dag_id": name}, at)
        dag.data.problem = problem
        return {name.data: dag}

    def _file(self, file: Path, *, in_folder: bool = False) -> dict[object, Value]:
        """dag-factory skips other YAML in the folder, such as dbt's."""
        at, interpreter, steps = (
            SourceNode.of_lines(str(file), 1, 1),
            self._call.interpreter,
            self._call.interpreter.steps,
        )
        try:
            if in_folder and (file.name in _DEFAULTS_FILES or not _MAY_HAVE_A_DAG.search(decode(read_bytes(file)))):
                return {}
            return self._dags(read_document(file, self._call), file, at, in_folder=in_folder)
        except InputError as error:
            if isinstance(error, InvalidYaml):
                at = SourceNode.of_lines(str(file), error.line, error.line)
            return self._unresolved(unknown(at, "cannot be read"), at, str(error).rstrip("."))
        finally:
            interpreter.steps = steps + (interpreter.steps - steps) // _STEP_DISCOUNT

    def _dags(
        self, document: Value, file: Path | None, at: SourceNode, *, in_folder: bool = False
    ) -> dict[object, Value]:
        configs = entries_of(document)
        block = entries_of(configs.get("default"))
        looks_old = any(_looks_old(entries_of(each)) for each in configs.values())
        version = self._version or (self._version_of_other_loaders() if looks_old else FactoryVersion.NEW)
        builder = DagBuilder(self._names, version, release.major if (release := self._deployment.release) else None)
        shared = self._shared_defaults(file, version)
        block["default_args"] = self._names.mapping(
            entries_of(shared.pop("default_args", None)) | entries_of(block.get("default_args"))
        )
        created: dict[object, Value] = {}
        for name, value in configs.items():
            # Except for default_args, defaults.yml wins over the file's own `default` block.
            config, source_node = self._merged(shared | entries_of(value), block), _dag_header(value) or at
            if name in _NOT_DAGS or (in_folder and value.known and "tasks" not in config):
                continue
            dag_id = Value(str(name)) if name is not ANY_KEY and "$" not in str(name) else unknown(source_node)
            if unseen := config.get(ANY_KEY) or entries_of(config["default_args"]).get(ANY_KEY):
                created |= self._unresolved(dag_id, source_node, explain_unknown(unseen))
            elif isinstance(value.data, DictValue):
                created |= self._dag(builder, dag_id, config, source_node)
        return created

    def _version_of_other_loaders(self) -> FactoryVersion:
        """A project has one version of dag-factory, so any loader that needs 1.x settles it for all."""
        texts = [read_bytes(each) for each in possible_loaders(self._home)]
        self._version = FactoryVersion.NEW if any(map(_NEW_STYLE_CALL.search, texts)) else FactoryVersion.OLD
        return self._version

    def _dag(self, builder: DagBuilder, name: Value, config: Entries, at: SourceNode) -> dict[object, Value]:
        interpreter, before = self._call.interpreter, len(self._call.interpreter.recorded)
        try:
            with interpreter.raising_errors():
                dag = builder.make(name, config, at)
        except RaisedException as raised:
            del interpreter.recorded[before:]
            return self._unresolved(name, at, f"dag-factory cannot make it, since {raised}")
        dag.data.assumptions += self._guesses
        return {name.data: dag}

    def _merged(self, own: Entries, defaults: Entries) -> Entries:
        merged = {**defaults, **own}
        for key in own.keys() & defaults.keys():
            if isinstance(own[key].data, DictValue) and isinstance(defaults[key].data, DictValue):
                self._call.interpreter.spend(len(merged))
                merged[key] = self._names.mapping(self._merged(entries_of(own[key]), entries_of(defaults[key])))
        return merged

    def _shared_defaults(self, file: Path | None, version: FactoryVersion) -> dict[object, Value]:
        prefix = "defaults" if version is FactoryVersion.NEW else "default_args"
        given = self._call.argument(None, f"{prefix}_config_dict", NONE)
        root = self._call.argument(None, f"{prefix}_config_path", NONE)
        if given.data is not None:
            layers = [entries_of(given)]
        elif (top := self._top if root.data is None else self._found(root)) is None:
            return {ANY_KEY: unknown(self._call.at, "takes its defaults from a folder that is not in the project")}
        elif version is FactoryVersion.OLD or file is None:
            layers = [dict(self._defaults(top))]
        else:
            folders = (
                file.parents[: len(file.parts) - len(top.parts)] if file.is_relative_to(top) else [file.parent, top]
            )
            layers = [dict(self._defaults(each)) for each in reversed(folders)]
        merged = {
            key: value
            for layer in layers
            for key, value in layer.items()
            if version is FactoryVersion.NEW or key is ANY_KEY
        }
        arguments = {key: value for layer in layers for key, value in entries_of(layer.get("default_args")).items()}
        return merged | {"default_args": self._names.mapping(arguments)}

    def _defaults(self, folder: Path) -> Entries:
        if folder not in self._defaults_in:
            file = next(filter(os.path.isfile, (folder / name for name in _DEFAULTS_FILES)), None)
            try:
                self._defaults_in[folder] = entries_of(read_document(file, self._call)) if file else {}
            except InputError as error:
                self._defaults_in[folder] = {ANY_KEY: unknown(self._call.at, f"needs {str(error).rstrip('.')}")}
        return self._defaults_in[folder]


def _dag_header(dag: Value) -> SourceNode | None:
    """The DAG's lines above `tasks`, so that a waiver on one task does not apply to the whole DAG."""
    whole, tasks = dag.at, entries_of(dag).get("tasks", NONE).at
    if whole and tasks and whole.line < tasks.line <= whole.last_line:
        return SourceNode.of_lines(whole.file, whole.line, tasks.line - 1)
    return whole


def _looks_old(config: Entries) -> bool:
    return "schedule_interval" in config or "callable" in entries_of(config.get("timetable"))


def _pinned_version(folder: Path) -> FactoryVersion | None:
    homes = project_folders(folder)
    # A project may keep its deployment's files in a folder beside the DAGs', such as dev or docker.
    beside = (Path(each) for home in homes[1:] or homes for each in sorted(glob.glob(f"{glob.escape(str(home))}/*/")))
    for file in (home / name for home in chain(homes, beside) for name in _PIN_FILES):
        with suppress(InputError):
            if found := _PIN.search(read_bytes(file)):
                return FactoryVersion(found[1].decode())
    return None
