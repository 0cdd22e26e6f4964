"""Builds a DAG's `TaskGraph`, by replaying its recorded tasks, groups and dependencies in order as Airflow would."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from dagwhen.engine.dagfiles.airflow_api.objects import (
    GraphNode,
    RecordedDag,
    RecordedGroup,
    RecordedLink,
    RecordedTask,
    depends_on_deployment,
)
from dagwhen.engine.dagfiles.facts.arguments import FileContext
from dagwhen.engine.dagfiles.facts.plain_values import ValueConverter
from dagwhen.engine.interpreter.merging import BranchCondition, Likelihood
from dagwhen.engine.interpreter.values import SourceNode
from dagwhen.engine.settings.dag_facts import Task, TaskGraph

_NUMBER = re.compile(r"__(\d{1,9})$")
_SKIPS_DOWNSTREAM = re.compile(r"Branch|ShortCircuit|LatestOnly|SkipMixin|^(branch(_\w+)?|short_circuit)$")


def call_path(task: RecordedTask, dag: RecordedDag) -> list[SourceNode]:
    """The call in the DAG's body that creates the task, then the helper calls down to the operator's own."""
    if not task.at.file.endswith(".py"):
        return [task.at]
    pairs = enumerate(zip(task.callers, dag.callers, strict=False))
    shared = next((at for at, (one, other) in pairs if one is not other), min(len(task.callers), len(dag.callers)))
    return [*task.callers[max(shared, task.depth) :], task.at]


class TaskGraphs:
    """Sorts what the interpreter recorded for one file by DAG."""

    def __init__(self, recorded: Sequence[object], context: FileContext) -> None:
        self._context = context
        self._converter = ValueConverter()
        self._by_dag: defaultdict[RecordedDag, list[GraphNode | RecordedLink]] = defaultdict(list)
        self.recorded_tasks: dict[RecordedDag, list[RecordedTask]] = {}  # In the order of each graph's tasks.
        self._has_stray_task = self._has_stray_link = False  # These could belong to any of the file's DAGs.
        for each in recorded:
            if isinstance(each, GraphNode):
                dags = each.dags
                self._has_stray_task |= not dags and (each.has_uncertain_identity or each.has_escaped)
            elif isinstance(each, RecordedLink):
                dags = list({dag: None for node in (*each.upstream, *each.downstream) for dag in node.dags})
                self._has_stray_link |= not dags and not each.is_exact
            else:
                continue
            for dag in dags:
                self._by_dag[dag].append(each)

    def of(self, dag: RecordedDag) -> TaskGraph:
        graph = _GraphBuilder(dag)
        for each in self._by_dag[dag]:
            if isinstance(each, RecordedLink):
                graph.add_link(each)
            elif isinstance(each, RecordedTask):
                graph.add_task(each)
            elif isinstance(each, RecordedGroup):
                graph.add_group(each)
        self.recorded_tasks[dag] = list(graph.tasks)
        all_ids_known = graph.all_ids_known and not self._has_stray_task
        return TaskGraph(
            tuple(self._task(each, graph, dag) for each in graph.tasks),
            frozenset(filter(None, graph.group_ids.values())),
            all_ids_known,
            all_ids_known and graph.all_links_exact and not self._has_stray_link,
        )

    def _task(self, task: RecordedTask, graph: "_GraphBuilder", dag: RecordedDag) -> Task:
        own_classes = task.instance.cls.all_bases if task.instance else ()
        class_names = [task.operator.rpartition(".")[2], *(getattr(each, "name", "") for each in own_classes)]
        return Task(
            graph.tasks[task],
            task.operator,
            self._context.location(call_path(task, dag)[0]),
            self._converter.task_arguments(task),
            frozenset(filter(None, map(graph.tasks.get, graph.upstream[task]))),
            tuple(filter(None, (graph.group_ids.get(each) for each in _groups_around(task))))[::-1],
            subclass=task.instance.cls.name if task.instance else "",
            can_skip_downstream=any(map(_SKIPS_DOWNSTREAM.search, class_names)),
            is_conditional=task in graph.conditional,
        )


def _groups_around(node: GraphNode) -> Iterator[RecordedGroup]:
    """Innermost first."""
    group = node.group
    while group:
        yield group
        group = group.group


class _GraphBuilder:
    def __init__(self, dag: RecordedDag) -> None:
        self.tasks: dict[RecordedTask, str | None] = {}  # Each with its id.
        self.group_ids: dict[RecordedGroup, str | None] = {}
        self.conditional: set[RecordedTask] = set()
        self.upstream: defaultdict[RecordedTask, set[RecordedTask]] = defaultdict(set)
        self.all_ids_known = not (dag.may_have_more_tasks or dag.problem)
        self.all_links_exact = True
        self._dag_conditions = {each.at.node for each in dag.conditions}
        self._downstream: defaultdict[RecordedTask, set[RecordedTask]] = defaultdict(set)
        self._members: defaultdict[RecordedGroup, set[RecordedTask]] = defaultdict(set)  # At any depth.
        self._before_group: defaultdict[RecordedGroup, list[RecordedTask]] = defaultdict(list)
        self._by_id: dict[str, RecordedTask] = {}
        self._same_id: dict[RecordedTask, RecordedTask] = {}  # A task that repeats an id, and the first with that id.
        self._highest_number: defaultdict[str, int] = defaultdict(int)  # By id without its number.
        self._uncertain_stems: set[str] = set()  # Ids without their number, for which a task may or may not exist.

    def add_group(self, group: RecordedGroup) -> None:
        self.group_ids[group] = None if group.has_uncertain_number else self._written_id(group)
        self.all_ids_known &= self.group_ids[group] is not None

    def add_task(self, task: RecordedTask) -> None:
        task_id, is_conditional = self._written_id(task), bool(self._undecided(task.conditions))
        if task_id is not None and task.is_numbered:
            task_id = self._numbered(task_id)
        self.all_ids_known &= task_id is not None
        self.all_links_exact &= not is_conditional
        kept = self._by_id.setdefault(task_id, task) if task_id is not None else task
        if kept is task:
            self.tasks[task] = task_id
        else:  # The same id on two branches, as in `if` and `else`.
            self._same_id[task] = kept
        if is_conditional:
            self.conditional.add(kept)
        for group in _groups_around(task):
            self._members[group].add(kept)
        if task_id is not None:
            stem, number = _split_number(task_id)
            self._highest_number[stem] = max(self._highest_number[stem], number)
            if is_conditional:
                self._uncertain_stems.add(stem)

    def add_link(self, link: RecordedLink) -> None:
        # Airflow moves a labelled edge that crosses the border of a group onto the group itself.
        crosses_groups = link.is_labelled and len({each.group for each in (*link.upstream, *link.downstream)}) > 1
        self.all_links_exact &= link.is_exact and not crosses_groups and not self._undecided(link.conditions)
        before = [task for node in link.upstream for task in self._tasks_of(node, last=True)]
        after = [task for node in link.downstream for task in self._tasks_of(node, last=False)]
        for group in link.downstream:
            if isinstance(group, RecordedGroup):
                self._before_group[group] = list(dict.fromkeys((*self._before_group[group], *before)))
        for task in after:
            self.upstream[task].update(before)
            self.upstream[task].discard(task)
        for task in before:
            self._downstream[task].update(after)
            self._downstream[task].discard(task)

    def _undecided(self, conditions: list[BranchCondition]) -> list[BranchCondition]:
        """The conditions that may be false although the DAG exists."""
        return [
            each
            for each in conditions
            if each.at.node not in self._dag_conditions
            and (each.likelihood is not Likelihood.LIKELY or depends_on_deployment(each.assumptions))
        ]

    def _written_id(self, node: GraphNode) -> str | None:
        """The id before Airflow numbers it. An id that depends on an assumption is returned, but not relied on."""
        self.all_links_exact &= not node.has_escaped
        undecided = self._undecided(node.conditions)
        # A loop over a Variable's default may have more rounds in the deployment.
        may_repeat = any(each.repeats or each.likelihood is Likelihood.LIKELY for each in undecided)
        if node.has_uncertain_identity or len(node.dags) > 1 or depends_on_deployment(node.id.assumptions):
            self.all_ids_known = False
        if node.is_numbered and may_repeat:
            self.all_ids_known = False
        prefix_is_unknown = node.group and node.group.prefix.data != "" and self.group_ids.get(node.group) is None
        return node.id.data if isinstance(node.id.data, str) and not prefix_is_unknown else None

    def _numbered(self, task_id: str) -> str | None:
        """Each further call of a `@task` function gets the next number: load, load__1, load__2."""
        if task_id not in self._by_id:
            return task_id
        stem, _ = _split_number(task_id)
        return None if stem in self._uncertain_stems else f"{stem}__{self._highest_number[stem] + 1}"

    def _tasks_of(self, node: GraphNode, *, last: bool) -> list[RecordedTask]:
        """A group stands for its first or its last tasks, as they are when the dependency is set."""
        if isinstance(node, RecordedTask):
            task = self._same_id.get(node, node)
            return [task] if task in self.tasks else []
        assert isinstance(node, RecordedGroup)
        members = self._members[node]
        if not last:
            return [each for each in members if members.isdisjoint(self.upstream[each])]
        if not members:  # Whether an empty group passes its upstream on depends on the release and on the spelling.
            self.all_links_exact = False
            return self._before_group[node]
        leaves = [each for each in members if members.isdisjoint(self._downstream[each])]
        return [
            task for each in leaves for task in (self._before_teardown(each, members) if each.is_teardown else [each])
        ]

    def _before_teardown(self, leaf: RecordedTask, members: set[RecordedTask]) -> Iterator[RecordedTask]:
        """What follows a group does not wait for the group's teardowns, but for the last work before them."""
        teardowns = [leaf]
        for teardown in teardowns:
            for task in self.upstream[teardown] & members:
                if task.is_teardown:
                    teardowns += [] if task in teardowns else [task]
                elif not task.is_setup and all(each.is_teardown for each in self._downstream[task] & members):
                    yield task


def _split_number(task_id: str) -> tuple[str, int]:
    found = _NUMBER.search(task_id)
    return (task_id[: found.start()], int(found[1])) if found else (task_id, 0)
