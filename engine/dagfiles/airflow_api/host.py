"""Where in Airflow's terms the code is as it is followed: in which DAG, and in which group."""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache

from dagwhen.engine.dagfiles import deployment as deployed
from dagwhen.engine.dagfiles import version_hints
from dagwhen.engine.dagfiles.airflow_api.objects import Dag, Group, flattened, held
from dagwhen.engine.dagfiles.deployment import Deployment
from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.module_finder import Modules
from dagwhen.engine.interpreter.stores import Dict
from dagwhen.engine.interpreter.values import ABSENT, Library, Spot, Value
from dagwhen.engine.releases import Release
from dagwhen.engine.times.zone_names import parse_zone

Recogniser = Callable[["Scene", Call], Value | None]


@lru_cache(maxsize=8)
def _settled(zone: str, release: Release | None) -> dict[str, Value]:
    """What Airflow says of itself in this deployment."""
    settled = {"airflow.settings.TIMEZONE": Value(parse_zone(zone).tz)}
    if release:
        is_own = release.caveat or release.text.count(".") == 2
        version = Value(release.text if is_own else ".".join(map(str, release.rules)))
        settled |= dict.fromkeys(("airflow.__version__", "airflow.version.version"), version)
    return settled


class Scene:
    def __init__(
        self,
        file: str,
        deployment: Deployment,
        modules: Modules,
        recogniser_for: Callable[[str], Recogniser],
        constants: Mapping[str, Value],
    ) -> None:
        self.file = file
        self.deployment = deployment
        self.modules = modules
        self.constants: Mapping[str, Value] = {
            **constants,
            **_settled(deployment.defaults.get("tz", "UTC"), deployment.release),
        }
        self._recogniser_for = recogniser_for
        self._open: list[Dag | Group] = []
        self.bodies: list[int] = []  # How many calls lead to each @dag or @task_group body that is being followed.
        self.strangers: dict[ast.AST, Spot] = {}  # The calls of what cannot be seen, also by the node of the callee.
        self.scheduled_strangers: list[Spot] = []  # Those that were given a schedule.
        self.may_skip = True
        self.skipped: list[Dag] = []

    def call(self, call: Call) -> Value | None:
        return self._recogniser_for(call.path)(self, call)

    def lacks(self, path: str) -> bool:
        return self.deployment.release is not None and version_hints.lacks(self.deployment.release, path)

    def locate(self, path: Value) -> str | None:
        found = deployed.surely_in_project(path, deployed.folder_of(self.file))
        return str(found) if found else None

    def gave_up(self, call: Call, libraries: Iterable[str]) -> None:
        self.note_unseen(call)
        if any(path.endswith((".DAG", ".dag", "Dag")) for path in libraries):
            self.call(call.to(Value(Library("builtins.exec"))))  # Which may make any DAG, too.

    def before_init(self, call: Call, parameters: Sequence[str]) -> Call:
        """Airflow gives default_args to the __init__ of each class of an operator."""
        bases = call.args[0].data.cls.outside_bases
        if any(getattr(each, "name", "").endswith(("Operator", "Sensor")) for each in bases):
            defaults, kwargs = flattened(*self.defaults(call)), Dict(call.machine.journal)
            kwargs.restore(call.kwargs.state())
            kwargs.slots |= {name: defaults[name] for name in parameters if name in defaults and kwargs.lacks(name)}
            call.kwargs = kwargs
        return call

    @contextmanager
    def inside(self, place: Dag | Group) -> Iterator[None]:
        self._open.append(place)
        try:
            yield
        finally:
            self._open.pop()

    @contextmanager
    def in_a_body(self, call: Call) -> Iterator[None]:
        self.bodies.append(len(call.machine.callers) + 1)
        try:
            yield
        finally:
            self.bodies.pop()

    def dags(self, call: Call) -> list[Dag]:
        """The DAG that a task or a group that is made by this call belongs to."""
        given = call.kwargs.slots
        if "dag" in given and (dags := held(given["dag"], Dag)):
            return dags
        group = given.get("task_group") or given.get("parent_group")
        places = [*self._open, *held(group, Group)] if group else self._open
        return ([places[-1]] if isinstance(places[-1], Dag) else places[-1].dags) if places else []

    def group(self, call: Call) -> Group | None:
        given = call.kwargs.slots.get("task_group") or call.kwargs.slots.get("parent_group")
        if given and (groups := held(given, Group)):
            return groups[0]
        return place if self._open and isinstance(place := self._open[-1], Group) else None

    def defaults(self, call: Call) -> list[Value]:
        """The default_args that reach a task, of which the first wins."""
        group, dags = self.group(call), self.dags(call)
        own = call.kwargs.slots.get("default_args")
        of_dag = [dags[0].arguments.get("default_args")] if dags else []
        return [*([own] if own else []), *(group.defaults if group else ()), *of_dag]

    def prefixed(self, call: Call, own_id: Value) -> Value:
        if own_id.data is ABSENT or (group := self.group(call)) is None:
            return own_id
        if type(group.prefix.data) is type(own_id.data) is str:
            return Value(group.prefix.data + own_id.data, own_id.guesses)
        return call.machine.operate(ast.Add(), group.prefix, own_id, call.at, call.scope)

    def note_unseen(self, call: Call) -> None:
        for dag in self.dags(call):
            dag.unseen = dag.unseen or call.at
            dag.unseen_calls.append(call)
