"""One Python file, from its text to the sources of its DAGs."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from dagwhen.engine.dagfiles.airflow_api.host import Scene
from dagwhen.engine.dagfiles.airflow_api.objects import Dag, Task
from dagwhen.engine.dagfiles.airflow_api.registry import CONSTANTS, recogniser_for
from dagwhen.engine.dagfiles.date_usage.finder import UseFinder
from dagwhen.engine.dagfiles.deployment import Deployment
from dagwhen.engine.dagfiles.facts.arguments import FileContext
from dagwhen.engine.dagfiles.facts.dag_spec import DagSource
from dagwhen.engine.dagfiles.possible_dags import Unreached, suspect, unreached
from dagwhen.engine.dagfiles.version_hints import Imports
from dagwhen.engine.interpreter import limits
from dagwhen.engine.interpreter.imports import Interpreter
from dagwhen.engine.interpreter.module_finder import Modules
from dagwhen.engine.interpreter.objects import Function, Module, native_of
from dagwhen.engine.interpreter.values import ABSENT, Library, TooComplex, Unknown, Value
from dagwhen.engine.settings.dag_facts import DagFacts
from dagwhen.engine.settings.spec import SCHEDULE, WHOLE_FILE, ScheduleSpec, SettingNote
from dagwhen.engine.text import printable


@dataclass(eq=False)
class Followed:
    specs: list[ScheduleSpec]
    entered: set[tuple[str, int]]  # The functions that were followed, in any file.
    unreached: list[Unreached]
    imported: dict[str, str] = field(default_factory=dict)  # By a DAG's name, the module whose import made it.


class Follower:
    def __init__(self, file: Path, deployment: Deployment, modules: Modules, finder: UseFinder) -> None:
        self._file = file
        self._absolute = os.path.abspath(file)
        self._deployment = deployment
        self._modules = modules
        self._finder = finder

    def follow(self, *, may_skip: bool = True) -> Followed:
        """Raises InputError where the file is not Python."""
        scene = self._scene()
        scene.may_skip = may_skip
        interpreter = Interpreter(scene, self._modules)
        try:
            followed, dags = self._follow(interpreter, scene)
        finally:
            interpreter.close()
        # What comes after a body that was only searched may hang on what that body did.
        later_doubts = bool(scene.skipped) and scene.skipped[0] not in dags[-1:] and any(map(_in_doubt, followed.specs))
        falls_short = any(each.needs_following or followed.unreached for each in scene.skipped)
        return self.follow(may_skip=False) if later_doubts or falls_short else followed

    def _scene(self) -> Scene:
        return Scene(self._absolute, self._deployment, self._modules, recogniser_for, CONSTANTS)

    def _follow(self, interpreter: Interpreter, scene: Scene) -> tuple[Followed, list[Dag]]:
        too_complex = ""
        try:
            interpreter.read(self._absolute)
        except (TooComplex, RecursionError):
            limit = f"it nests too deeply, or takes over {limits.STEPS_A_FILE:,} steps"
            too_complex = f"{self._file.name} is too complex to read: {limit}"
        main = interpreter.main
        _register([*main.scope.slots.values(), *main.scope.gaps.values()])
        dags = [each for each in interpreter.made if isinstance(each, Dag) and not each.is_a_child]
        for task in interpreter.made:
            for dag in task.dags if isinstance(task, Task) else ():
                dag.tasks.append(task)
        context = FileContext(
            self._file,
            self._absolute,
            self._deployment,
            Imports.among(main.library_imports, self._deployment.release),
            lambda: interpreter.afterwards(self._scene()),
        )
        followed = Followed([], interpreter.entered, [])
        specs: dict[str, tuple[ScheduleSpec, Dag]] = {}
        for dag in dags:
            if dag.imported_from and not dag.registered:
                continue
            dag.problem = dag.problem or too_complex
            stops_it = interpreter.failure or interpreter.doomed.get(dag) or _relative_import(interpreter)
            spec = DagSource(dag, context).complete(self._finder.uses(dag, context), str(stops_it or ""))
            specs[spec.name] = _merged(specs[spec.name], (spec, dag)) if spec.name in specs else (spec, dag)
        followed.specs = [spec for spec, _ in specs.values()]
        followed.imported = {name: dag.imported_from for name, (_, dag) in specs.items() if dag.imported_from}
        tree, content = self._modules.parsed(self._absolute)
        reached = {each.spot.node for each in interpreter.made}
        left = [] if too_complex else unreached(tree, content, main.scope, reached, interpreter.entered)
        failure = interpreter.failure
        if too_complex or (failure and not specs and _MAKES_A_DAG.search(content)):
            problem = f"{too_complex}." if too_complex else f"Airflow cannot import the file: {failure}."
            line = failure.at.line if failure and failure.at.file == self._absolute else 1
            remarks = (SettingNote(WHOLE_FILE, printable(problem)),)
            followed.specs.append(
                ScheduleSpec(name=printable(self._file.stem), file=self._file, line=line, problems=remarks)
            )
        else:
            followed.unreached = left
            is_reported = any(each.problems for each in followed.specs)
            if not is_reported and (at := suspect(interpreter, scene, has_dags=bool(dags))):
                remarks = (
                    SettingNote(
                        SCHEDULE,
                        printable(f"The schedule cannot be resolved: {at} may make a DAG that cannot be seen."),
                    ),
                )
                name, facts = printable(f"{self._file.stem}@{at.line}"), DagFacts(context.site(at))
                followed.specs.append(
                    ScheduleSpec(name=name, file=self._file, line=at.line, problems=remarks, dag=facts)
                )
        return followed, dags


_MAKES_A_DAG = re.compile(rb"(?:DAG|Dag|_dags?)\(|@\w*\.?dag\b")


def _relative_import(interpreter: Interpreter) -> str:
    """Outside a dags folder, the file may be one that is only ever imported as part of its package."""
    at = interpreter.relative_import
    return f"{at} is a relative import, and a DAG file is in no package" if at and "/dags/" in at.file else ""


def _in_doubt(spec: ScheduleSpec) -> bool:
    sensors = spec.dag.sensors if spec.dag else ()
    return bool(spec.problems) or "@" in spec.name or any(each.problem for each in sensors)


def _register(values: Iterable[Value]) -> None:
    """Airflow finds the DAGs that have a global name, on whichever path gives them one."""
    left, seen = list(values), set()
    while left:
        if type((value := left.pop()).data) in (Library, Function, Module) or id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(dag := native_of(value), Dag):
            dag.registered = True
        if isinstance(value.data, Unknown):
            left += value.data.holds
        if value.guesses and (dag or value.data is None or value.data is ABSENT):
            left += value.parts


def _merged(earlier: tuple[ScheduleSpec, Dag], later: tuple[ScheduleSpec, Dag]) -> tuple[ScheduleSpec, Dag]:
    """One source for a DAG id that a file makes twice, as under if and else."""
    (first, first_dag), (second, second_dag) = earlier, later
    odds = [(dag.registered, not any(each.problem for each in dag.conditions)) for dag in (first_dag, second_dag)]
    if odds[0] != odds[1] and "@" not in first.name:
        return earlier if odds[0] > odds[1] else later
    in_a_branch = bool(first_dag.conditions or second_dag.conditions)
    manual = [each.stated.get("cron") == "none" for each in (first, second)]
    if in_a_branch and manual[0] != manual[1]:
        return later if manual[0] else earlier
    likely = [min((each.odds for each in dag.conditions), default=1) for dag in (first_dag, second_dag)]
    if sorted(likely) == [-1, 1] and first_dag.conditions and second_dag.conditions:
        return earlier if likely[0] > likely[1] else later
    if first.problems or second.problems:
        return earlier if first.problems else later
    if first.stated == second.stated:
        return earlier
    problem = f"The DAG is made at line {first.line} and again at line {second.line}, with other settings."
    return replace(first, problems=(SettingNote(SCHEDULE, problem),)), first_dag
