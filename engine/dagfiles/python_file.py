"""Reads one Python file: runs the interpreter on it, and builds a `ScheduleSpec` for each DAG."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from dagwhen.engine import limits
from dagwhen.engine.dagfiles.airflow_api.host import AirflowHost
from dagwhen.engine.dagfiles.airflow_api.objects import RecordedDag, RecordedTask
from dagwhen.engine.dagfiles.airflow_api.registry import CONSTANTS, model_for
from dagwhen.engine.dagfiles.cluster_policies import apply_policies
from dagwhen.engine.dagfiles.date_usage.finder import DateUsageFinder
from dagwhen.engine.dagfiles.deployment import Deployment
from dagwhen.engine.dagfiles.facts.arguments import FileContext
from dagwhen.engine.dagfiles.facts.dag_spec import DagSpecBuilder
from dagwhen.engine.dagfiles.facts.task_graph import TaskGraphs
from dagwhen.engine.dagfiles.facts.templates import TemplateCollector
from dagwhen.engine.dagfiles.possible_dags import UncalledFactory, possible_dag_call, uncalled_factories
from dagwhen.engine.dagfiles.version_hints import VersionSpecificImports
from dagwhen.engine.interpreter.host import LibraryPatch
from dagwhen.engine.interpreter.interpreter import Interpreter
from dagwhen.engine.interpreter.module_finder import ModuleFinder
from dagwhen.engine.interpreter.objects import FunctionValue, ModuleValue, modelled_object
from dagwhen.engine.interpreter.values import ABSENT, ExternalName, SourceNode, TooComplex, Unknown, Value
from dagwhen.engine.settings.dag_facts import DagFacts
from dagwhen.engine.settings.spec import SCHEDULE, WHOLE_FILE, ImportProblem, ScheduleSpec, SettingNote
from dagwhen.engine.text import printable

_DAG_CALL = re.compile(rb"(?:DAG|Dag|_dags?)\(|@\w*\.?dag\b")


@dataclass(eq=False)
class PythonFileResult:
    specs: list[ScheduleSpec]
    entered_functions: set[tuple[str, int]]  # The functions that were followed, in any file.
    uncalled_factories: list[UncalledFactory]
    # For a DAG that an import created, that module, by DAG name.
    imported: dict[str, str] = field(default_factory=dict)


class PythonFileReader:
    def __init__(self, file: Path, deployment: Deployment, modules: ModuleFinder, finder: DateUsageFinder) -> None:
        self._file = file
        self._absolute = os.path.abspath(file)
        self._deployment = deployment
        self._modules = modules
        self._finder = finder

    def read(self) -> PythonFileResult:
        """Raises InputError if the file is not Python."""
        host = self._new_host()
        interpreter = Interpreter(host, self._modules)
        try:
            return self._read(interpreter, host)
        finally:
            interpreter.close()

    @property
    def _too_complex(self) -> str:
        limit = f"it nests too deeply, or takes over {limits.MAX_STEPS_PER_FILE:,} steps"
        return f"{self._file.name} is too complex to read: {limit}"

    def _new_host(self) -> AirflowHost:
        return AirflowHost(self._absolute, self._deployment, self._modules, model_for, CONSTANTS)

    def _read(self, interpreter: Interpreter, host: AirflowHost) -> PythonFileResult:
        too_complex = ""
        try:
            interpreter.run_file(self._absolute)
        except (TooComplex, RecursionError):
            too_complex = self._too_complex
        scope = interpreter.main.scope
        _register([*scope.entries.values(), *scope.uncertain.values()])
        dags = [each for each in interpreter.recorded if isinstance(each, RecordedDag) and not each.is_subdag]
        # A circular import, such as its package's __init__.py makes, runs the file a second time.
        dags = [each for each in dags if each.imported_from != self._absolute] or dags
        for dag in dags:
            dag.imported_from = "" if dag.imported_from == self._absolute else dag.imported_from
        for task in interpreter.recorded:
            for dag in task.dags if isinstance(task, RecordedTask) else ():
                dag.tasks.append(task)
        context = FileContext(
            self._file,
            self._absolute,
            self._deployment,
            VersionSpecificImports.find(interpreter.main.external_imports, self._deployment.release),
            lambda: interpreter.after_import(self._new_host()),
            tuple(
                each.path
                for each in interpreter.recorded
                if isinstance(each, LibraryPatch) and each.path.startswith("airflow.")
            ),
        )
        try:
            dags = dags if too_complex else apply_policies(interpreter, self._deployment.policy_files, dags)
        except (TooComplex, RecursionError):
            too_complex = self._too_complex
        for dag in dags:
            dag.problem = dag.problem or too_complex
        found = self._specs(interpreter, dags, context)
        result = PythonFileResult([spec for spec, _ in found], interpreter.entered_functions, [])
        own = [dag.arguments.get("dag_id").data for dag in dags if not dag.imported_from]
        result.imported = {
            spec.name: dag.imported_from for spec, dag in found if dag.imported_from and spec.name not in own
        }

        tree, content = self._modules.parsed(self._absolute)
        failure = interpreter.failure
        lacks_its_dags = not found and _DAG_CALL.search(content)
        if too_complex or (lacks_its_dags and interpreter.step_budget.abandoned):
            result.specs.append(self._unreadable_file(SettingNote(WHOLE_FILE, printable(f"{self._too_complex}.")), 1))
            return result
        if failure and lacks_its_dags:
            problem = ImportProblem(WHOLE_FILE, printable(f"Airflow cannot import the file: {failure}."))
            line = failure.at.line if failure.at.file == self._absolute else 1
            result.specs.append(self._unreadable_file(problem, line))
            return result
        reached = {each.at.node for each in interpreter.recorded}
        result.uncalled_factories = uncalled_factories(tree, content, scope, reached, interpreter.entered_functions)
        is_reported = any(each.problems for each in result.specs)
        if not is_reported and (at := possible_dag_call(interpreter, host, has_dags=bool(dags))):
            result.specs.append(self._possible_dag(at, context))
        return result

    def _specs(
        self, interpreter: Interpreter, dags: list[RecordedDag], context: FileContext
    ) -> list[tuple[ScheduleSpec, RecordedDag]]:
        """One for each DAG id."""
        graphs = TaskGraphs(interpreter.recorded, context)
        by_name: dict[str, tuple[ScheduleSpec, RecordedDag]] = {}
        for dag in dags:
            if dag.imported_from and not dag.registered:
                continue
            import_error = interpreter.failure or interpreter.fails_after.get(dag) or _relative_import(interpreter)
            spec = DagSpecBuilder(dag, context).build(graphs.of(dag), str(import_error or ""))
            spec = self._with_task_inputs(spec, dag, graphs, context)
            if earlier := by_name.get(spec.name):
                chosen, dag = _choose_between(earlier, (spec, dag))
                spec = chosen if _has_same_tasks(earlier[0], spec) else _with_uncertain_tasks(chosen)
            by_name[spec.name] = spec, dag
        return list(by_name.values())

    def _with_task_inputs(
        self, spec: ScheduleSpec, dag: RecordedDag, graphs: TaskGraphs, context: FileContext
    ) -> ScheduleSpec:
        """With its tasks' templates, and the date values that they read."""
        assert spec.dag
        usage, collector = self._finder.usage(dag, context), TemplateCollector(dag, context, self._modules.boundary)
        facts = replace(
            spec.dag,
            templates=collector.collect(zip(graphs.recorded_tasks[dag], spec.dag.task_graph.tasks, strict=True)),
            uses=usage.uses,
            start_time_use=usage.start_time_use,
            has_unread_code=usage.has_unread_code or collector.has_unread_code or dag.may_have_more_tasks,
        )
        return replace(spec, dag=facts)

    def _unreadable_file(self, problem: SettingNote, line: int) -> ScheduleSpec:
        return ScheduleSpec(name=printable(self._file.stem), file=self._file, line=line, problems=(problem,))

    def _possible_dag(self, at: SourceNode, context: FileContext) -> ScheduleSpec:
        problem = f"The schedule cannot be resolved: {at} may make a DAG that cannot be seen."
        return ScheduleSpec(
            name=printable(f"{self._file.stem}@{at.line}"),
            file=self._file,
            line=at.line,
            problems=(SettingNote(SCHEDULE, printable(problem)),),
            dag=DagFacts(context.location(at)),
        )


def _relative_import(interpreter: Interpreter) -> str:
    """Outside a dags folder a relative import is fine, since the file may only be imported as part of a package."""
    at = interpreter.imports.relative_import
    return f"{at} is a relative import, and a DAG file is not part of a package" if at and "/dags/" in at.file else ""


def _register(values: Iterable[Value]) -> None:
    """Airflow finds every DAG that is bound to a global name, on any branch."""
    pending, seen = list(values), set()
    while pending:
        if type((value := pending.pop()).data) in (ExternalName, FunctionValue, ModuleValue) or id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(dag := modelled_object(value), RecordedDag):
            dag.registered = True
        if isinstance(value.data, Unknown):
            pending += value.data.may_contain
        if value.assumptions and (dag or value.data is None or value.data is ABSENT):
            pending += value.parts


def _has_same_tasks(first: ScheduleSpec, second: ScheduleSpec) -> bool:
    graphs = [each.dag.task_graph for each in (first, second) if each.dag]
    shapes = {frozenset((task.id, task.upstream) for task in graph.tasks) for graph in graphs}
    return len(shapes) == 1 and all(graph.all_dependencies_known for graph in graphs)


def _with_uncertain_tasks(spec: ScheduleSpec) -> ScheduleSpec:
    assert spec.dag
    graph = replace(spec.dag.task_graph, all_ids_known=False, all_dependencies_known=False)
    return replace(spec, dag=replace(spec.dag, task_graph=graph))


def _choose_between(
    earlier: tuple[ScheduleSpec, RecordedDag], later: tuple[ScheduleSpec, RecordedDag]
) -> tuple[ScheduleSpec, RecordedDag]:
    """Pick one spec for a DAG id that a file creates twice, for example in `if` and `else`."""
    (first, first_dag), (second, second_dag) = earlier, later
    likelihood = [(dag.registered, not any(each.problem for each in dag.conditions)) for dag in (first_dag, second_dag)]
    if likelihood[0] != likelihood[1] and "@" not in first.name:
        return earlier if likelihood[0] > likelihood[1] else later
    in_a_branch = bool(first_dag.conditions or second_dag.conditions)
    manual = [each.stated.get("cron") == "none" for each in (first, second)]
    if in_a_branch and manual[0] != manual[1]:
        return later if manual[0] else earlier
    likely = [min((each.likelihood for each in dag.conditions), default=1) for dag in (first_dag, second_dag)]
    if sorted(likely) == [-1, 1] and first_dag.conditions and second_dag.conditions:
        return earlier if likely[0] > likely[1] else later
    if first.problems or second.problems:
        return earlier if first.problems else later
    if first.stated == second.stated:
        return earlier
    problem = f"The DAG is made at line {first.line} and again at line {second.line}, with other settings."
    return replace(first, problems=(SettingNote(SCHEDULE, problem),)), first_dag
