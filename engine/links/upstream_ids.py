"""Whether the tasks, the group and the DAG that a sensor or a marker names exist."""

import re
from itertools import zip_longest
from typing import NamedTuple

from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.settings.dag_facts import TaskReference
from dagwhen.engine.text import listed, quoted

_SHORTEST_MISSPELT_WORD = 4  # Shorter words that differ by a letter, such as us and uk, are different words.


class MissingIds(NamedTuple):
    dag: str
    noun: str  # "task" or "group".
    missing: list[str]
    known: set[str]

    def __str__(self) -> str:
        return f"the {self.noun} {listed(map(quoted, self.missing))} of {self.dag}, which has no such {self.noun}"


def missing_ids(project: LoadedProject, target: TaskReference) -> MissingIds | None:
    """The named tasks or group that the DAG lacks. None if it has them, or if not all of its ids are known."""
    named = project.named(target.dag)
    graphs = [
        spec.dag.task_graph for spec in named if spec.dag and spec.dag.task_graph.all_ids_known and not spec.problems
    ]
    if not named or len(graphs) < len(named):
        return None
    if target.group:
        noun, wanted, known = "group", [target.group], {group for each in graphs for group in each.group_ids}
        missing = [name for name in wanted if name not in known]
    else:
        noun, missing = "task", [name for name in target.tasks if not any(name in each.by_id for each in graphs)]
        known = {task for each in graphs for task in each.by_id} if missing else set()
    return MissingIds(target.dag, noun, missing, known) if missing else None


def is_a_typo(typed: str, name: str) -> bool:
    """Whether they differ only in case or punctuation, or by one letter that is wrong, missing, extra or swapped."""
    if abs(len(typed) - len(name)) > 2:
        return False
    ours, theirs = (re.split(r"[-_. ]+", each.lower()) for each in (typed, name))
    if "".join(ours) == "".join(theirs):
        return re.findall(r"\d+", typed) == re.findall(r"\d+", name)
    differing = [(one, other) for one, other in zip_longest(ours, theirs, fillvalue="") if one != other]
    if len(differing) != 1:
        return False
    ((one, other),) = differing
    if max(len(one), len(other)) < _SHORTEST_MISSPELT_WORD or re.findall(r"\d+", one) != re.findall(r"\d+", other):
        return False
    same = next(at for at, (a, b) in enumerate(zip_longest(one, other)) if a != b)
    one, other = one[same:], other[same:]
    swapped = one[:2] == other[1::-1] and one[2:] == other[2:]
    return swapped or one[1:] == other[1:] or one[1:] == other or one == other[1:]
