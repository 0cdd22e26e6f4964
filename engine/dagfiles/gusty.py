"""Reads the DAGs that gusty builds from folders: METADATA.yml holds the DAG's arguments, and each other file a task."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from dagwhen.engine.dagfiles.airflow_api.dags import host_of
from dagwhen.engine.dagfiles.airflow_api.objects import RecordedDag, link
from dagwhen.engine.dagfiles.dag_factory.conversions import Entries, NameResolver, entries_of, items_of
from dagwhen.engine.dagfiles.deployment import find_in_project, path_text
from dagwhen.engine.dagfiles.yaml_values import YamlValueBuilder
from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, may_read, read_bytes
from dagwhen.engine.interpreter.branches import RaisedException
from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.mutables import ANY_KEY, DictValue
from dagwhen.engine.interpreter.objects import FunctionValue
from dagwhen.engine.interpreter.values import NONE, TRUE, ExternalName, SourceNode, Value, explain_unknown, unknown

_METADATA = "METADATA.yml"
_TASK_SUFFIXES = (".yml", ".yaml", ".Rmd", ".py", ".ipynb", ".sql")
# gusty passes on the keys that DAG takes, and drops the rest without a word.
_DAG_ARGUMENTS = (
    *("schedule", "schedule_interval", "timetable", "start_date", "end_date", "catchup", "default_args", "params"),
    *("max_active_runs", "max_active_tasks", "concurrency", "dagrun_timeout", "description", "tags"),
    *("template_searchpath", "user_defined_macros", "user_defined_filters", "render_template_as_native_obj"),
    *("jinja_environment_kwargs", "template_undefined", "is_paused_upon_creation", "allowed_run_types"),
)
_GUSTY_KEYS = ("operator", "dependencies", "external_dependencies", "multi_task_spec", "python_callable_partials")
_SENSOR_DEFAULTS = {"poke_interval": Value(10), "timeout": Value(3600), "retries": Value(60)}
_TAGS = {
    "timedelta": "datetime.timedelta",
    "datetime": "datetime.datetime",
    "days_ago": "airflow.utils.dates.days_ago",
    "env_var": "os.getenv",
}
_FRONT_MATTER = re.compile(r"(?ms)\A(?:---+[ \t]*$(.*?)^---+[ \t]*$|/\*(.*?)\*/$)(.*)")
_PYTHON_HEADER = re.compile(r"(?ms)\A\s*?^# ---[ \t]*$.*?^# ---[ \t]*$")


def create_dag(call: Call) -> Value:
    given = call.argument(0, "dag_dir")
    return _DagFolder(call, folder).build() if (folder := _folder(call, given)) else _not_found(call, given)


def create_dags(call: Call) -> Value:
    given = call.argument(0, "dags_dir")
    if top := _folder(call, given):
        folders = (each for each in sorted(top.iterdir()) if each.is_dir() and not each.name.endswith("__"))
        dags = [_DagFolder(call, each).build() for each in folders]
    else:
        dags = [_not_found(call, given)]
    for dag in dags:
        dag.data.registered = True
    return NONE


def _folder(call: Call, path: Value) -> Path | None:
    found = find_in_project(path_text(path), Path(host_of(call.interpreter).file).parent)
    return found if found and found.is_dir() and "?" not in os.path.basename(path_text(path)) else None


def _not_found(call: Call, path: Value) -> Value:
    why = f"{path_text(path)} is not in the project" if path.known else explain_unknown(path)
    dag = call.nested(Value(ExternalName("airflow.DAG")), [unknown(call.at)]).run()
    dag.data.problem = f"its folder cannot be found, since {why}"
    return dag


class _GustyYaml(YamlValueBuilder):
    """In gusty's YAML, a tag such as `!timedelta` calls a function with the node as its arguments."""

    library = "gusty"

    def value(self, node: yaml.Node, key: yaml.Node | None = None) -> Value:
        if not node.tag.startswith("!"):
            return super().value(node, key)
        at, function = self.source_node(node, key), self._function(node.tag[1:])
        if isinstance(node, yaml.ScalarNode):
            given = self.call.interpreter.wrap(None) if not node.value else self._parsed(node.value, at)
        else:
            given = self.mapping(node, at) if isinstance(node, yaml.MappingNode) else self.sequence(node, at)
        if function is None:
            return unknown(at, "has a tag that dagwhen does not know")
        if isinstance(given.data, DictValue):
            return self.call.nested(function, (), given.data, at).run()
        return self.call.nested(function, items_of(given) or [given] * (given.data is not None), None, at).run()

    def _parsed(self, text: str, at: SourceNode) -> Value:
        return YamlValueBuilder(at.file, self.call).document(text) if len(text) < 1000 else unknown(at)

    def _function(self, name: str) -> Value | None:
        own = entries_of(self.call.kwargs.get("user_defined_macros"))
        for key, each in entries_of(given := self.call.kwargs.get("dag_constructors")).items():
            own[str(key).lstrip("!")] = each
        own |= {each.data.name: each for each in items_of(given) if isinstance(each.data, FunctionValue)}
        return own.get(name) or (Value(ExternalName(_TAGS[name])) if name in _TAGS else None)


class _DagFolder:
    def __init__(self, call: Call, folder: Path) -> None:
        self._call = call
        self._folder = folder
        self._names = NameResolver(call, folder)
        self._nodes: dict[str, Value] = {}  # Tasks and groups, by the names that `dependencies` uses.
        self._sensors: dict[str, Value] = {}
        self._top_level: list[Value] = []
        self._waiting: list[tuple[Value, Entries, list[str], SourceNode]] = []  # Each with its possible upstreams.
        self._has_upstream: set[object] = set()

    def build(self) -> Value:
        file = self._folder / _METADATA
        at = self._call.at
        try:
            if file.is_file():
                at = SourceNode.of_lines(str(file), 1, read_bytes(file).count(b"\n") + 1)
            self._metadata = self._dag_metadata(at)
        except InputError as error:
            dag = self._names.construct("airflow.DAG", {"dag_id": Value(self._folder.name)}, at)
            dag.data.problem = str(error).rstrip(".")
            return dag
        release = host_of(self._call.interpreter).deployment.release
        taken = (name for name in _DAG_ARGUMENTS if not release or release.dropped_argument(name) is None)
        arguments = {name: self._metadata[name] for name in taken if name in self._metadata}
        # gusty adds macros of its own, which depend on its release.
        macros = DictValue(self._call.interpreter.undo_log, entries_of(arguments.get("user_defined_macros")))
        macros.uncertain, arguments["user_defined_macros"] = {ANY_KEY: unknown(at)}, Value(macros)
        self._dag = self._names.construct("airflow.DAG", arguments | {"dag_id": Value(self._folder.name)}, at)
        recorded: RecordedDag = self._dag.data
        if unseen := self._metadata.get(ANY_KEY):
            recorded.problem = explain_unknown(unseen)
        if recorded.imported_from:  # The tasks are read where the loader itself is, not for each file that imports it.
            recorded.may_have_more_tasks = True
            return self._dag
        recorded.may_have_more_tasks |= bool(self._metadata.keys() & {"parse_hooks", "leaf_tasks_from_dict"})
        try:
            self._add_level(self._folder, None, {})
        except InputError as error:
            recorded.problem = str(error).rstrip(".")
        self._add_dependencies(at)
        return self._dag

    def _dag_metadata(self, at: SourceNode) -> dict[object, Value]:
        given, own = entries_of(Value(self._call.kwargs)), self._metadata_in(self._folder)
        for name in ("default_args", "wait_for_defaults"):
            if name in given and name in own:
                own[name] = self._names.mapping(entries_of(given[name]) | entries_of(own[name]))
        for name in ("schedule", "schedule_interval"):
            if name in own and "{{" in str(own[name].data):
                own[name] = unknown(own[name].at or at, "is a template, which gusty fills in")
        return given | own

    def _metadata_in(self, folder: Path) -> dict[object, Value]:
        file = folder / _METADATA
        return (
            entries_of(_GustyYaml(str(file), self._call).document(decode(read_bytes(file)))) if file.is_file() else {}
        )

    def _add_level(self, folder: Path, group: Value | None, metadata: Entries) -> None:
        is_prefixed, is_suffixed = (metadata.get(f"{end}_group_id", NONE).data is True for end in ("prefix", "suffix"))
        pattern = f"{{}}_{folder.name}" if is_suffixed else f"{folder.name}_{{}}" if is_prefixed else "{}"
        entries = [each for each in sorted(folder.iterdir()) if not each.name.startswith(("_", "."))]
        for file in (each for each in entries if each.suffix in _TASK_SUFFIXES and each.name != _METADATA):
            for name, spec, at in self._specs_in(file) if file.is_file() else ():
                task = self._nodes[pattern.replace("{}", name)] = self._task(
                    pattern.replace("{}", name), spec, group, at
                )
                wanted = [str(each.data) for each in items_of(spec.get("dependencies"))]
                self._waiting.append((task, spec, [*wanted, *(pattern.replace("{}", each) for each in wanted)], at))
                self._top_level += [] if group else [task]
        if self._metadata.get("ignore_subfolders", NONE).data:
            return
        for inner in (each for each in entries if each.is_dir() and not each.is_symlink() and may_read(each)):
            if not (inner / ".gustyignore").exists():
                self._add_group(inner, group)

    def _add_group(self, folder: Path, parent: Value | None) -> None:
        at = SourceNode.of_lines(str(folder / _METADATA), 1, 1)
        metadata = entries_of(self._metadata.get("task_group_defaults")) | self._metadata_in(folder)
        arguments = {"group_id": Value(folder.name), "prefix_group_id": Value(False), "dag": self._dag}
        arguments |= {
            name: metadata[name] for name in ("group_id", "prefix_group_id", "default_args") if name in metadata
        }
        arguments |= {"parent_group": parent} if parent else {}
        group = self._nodes[folder.name] = self._names.construct("airflow.utils.task_group.TaskGroup", arguments, at)
        self._waiting.insert(
            0, (group, metadata, [str(each.data) for each in items_of(metadata.get("dependencies"))], at)
        )
        self._top_level += [] if parent else [group]
        self._add_level(folder, group, metadata)

    def _specs_in(self, file: Path) -> Iterator[tuple[str, Entries, SourceNode]]:
        text = decode(read_bytes(file)).replace("\r\n", "\n")
        at, spec = SourceNode.of_lines(str(file), 1, text.count("\n") + 1), self._spec(file, text)
        several = dict.fromkeys(entries_of(spec.get("python_callable_partials")), NONE)
        several |= entries_of(spec.get("multi_task_spec"))
        for name, own in (several or {file.stem.lower().strip(): NONE}).items():
            yield str(name), spec | entries_of(own), at

    def _spec(self, file: Path, text: str) -> dict[object, Value]:
        parser, at = _GustyYaml(str(file), self._call), SourceNode.of_lines(str(file), 1, 1)
        if file.suffix in (".yml", ".yaml"):
            return entries_of(parser.document(text))
        if file.suffix == ".py":
            header = re.sub(r"(?m)^# ?(---)?", "", found[0]) if (found := _PYTHON_HEADER.match(text)) else ""
            spec = {"operator": Value("airflow.operators.python.PythonOperator")} | entries_of(parser.document(header))
            name = spec.get("python_callable")
            return spec | {"python_callable": self._names.function(name, Value(str(file)), at) if name else unknown(at)}
        if found := _FRONT_MATTER.match(text):
            body = Value(
                found[3].strip("\n"), at=SourceNode.of_lines(str(file), *[text.count("\n", 0, found.start(3)) + 2] * 2)
            )
            return entries_of(parser.document(found[1] or found[2] or "")) | (
                {"sql": body} if file.suffix == ".sql" else {}
            )
        return {}

    def _task(self, name: str, spec: Entries, group: Value | None, at: SourceNode) -> Value:
        interpreter, path = self._call.interpreter, spec.get("operator", NONE)
        arguments = {key: each for key, each in spec.items() if key not in _GUSTY_KEYS}
        arguments |= {"task_id": Value(name), "dag": self._dag} | ({"task_group": group} if group else {})
        if isinstance(path.data, str):
            before = len(interpreter.recorded)
            try:
                with interpreter.raising_errors():
                    return self._names.call(self._names.resolve(path), arguments, at)
            except RaisedException:  # gusty leaves out the keys that the operator does not take.
                del interpreter.recorded[before:]
        else:
            self._dag.data.may_have_more_tasks = True  # Its file could not be read, and may ask for sensors.
        return self._names.construct("gusty.UnreadOperator", arguments, at)

    def _add_dependencies(self, at: SourceNode) -> None:
        for node, spec, wanted, where in self._waiting:
            upstreams = [self._nodes[name] for name in dict.fromkeys(wanted) if name in self._nodes]
            self._link([*upstreams, *self._sensors_for(spec, where)], [node], where)
        roots = [each for each in (*self._top_level, *self._sensors.values()) if each.data not in self._has_upstream]
        self._link(shared := self._sensors_for(self._metadata, at), roots, at)
        if self._metadata.get("latest_only", TRUE).data:
            arguments = {"task_id": Value("latest_only"), "dag": self._dag}
            first = self._names.construct("airflow.operators.latest_only.LatestOnlyOperator", arguments, at)
            self._link([first], [each for each in (*roots, *shared) if each.data not in self._has_upstream], at)
        if self._metadata.keys() & {"root_tasks", "leaf_tasks"}:
            self._link([unknown(at)], self._top_level[:1], at)  # These are not worked out.

    def _link(self, upstreams: list[Value], downstreams: list[Value], at: SourceNode) -> None:
        for before, after in ((a, b) for a in upstreams for b in downstreams if a.data is not b.data):
            link(self._call.interpreter, before, after, at)
            self._has_upstream.add(after.data)

    def _sensors_for(self, spec: Entries, at: SourceNode) -> list[Value]:
        """`external_dependencies` is a list of `dag: task`, or for each DAG its `tasks` and the sensor's arguments."""
        given = spec.get("external_dependencies", NONE)
        self._dag.data.may_have_more_tasks |= not given.known
        pairs = (pair for each in items_of(given) for pair in entries_of(each).items())
        wanted: list[tuple[object, Value, Entries]] = [(dag, task, {}) for dag, task in pairs]
        for dag, options in ((dag, entries_of(each)) for dag, each in entries_of(given).items()):
            wanted += [(dag, task, options) for task in items_of(options.pop("tasks", None))]
        return [self._sensor(str(dag), task, options, task.at or at) for dag, task, options in wanted]

    def _sensor(self, dag: str, task: Value, options: Entries, at: SourceNode) -> Value:
        name = f"wait_for_DAG_{dag}" if task.data == "all" else f"wait_for_{dag}_{task.data}"
        if name not in self._sensors:
            arguments = _SENSOR_DEFAULTS | entries_of(self._metadata.get("wait_for_defaults"))
            if "execution_delta" in options:
                arguments.pop("execution_date_fn", None)
            arguments |= {**options, "task_id": Value(name), "dag": self._dag, "external_dag_id": Value(dag)}
            arguments["external_task_id"] = NONE if task.data == "all" else task
            standard = Value(ExternalName("airflow.sensors.external_task.ExternalTaskSensor"))
            self._sensors[name] = self._names.call(self._metadata.get("wait_for_class", standard), arguments, at)
        return self._sensors[name]
