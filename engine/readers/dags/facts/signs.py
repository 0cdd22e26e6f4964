"""What in a DAG's file only one major release of Airflow has."""

import ast
import re
from collections.abc import Iterable
from typing import NamedTuple

from dagwhen.engine.readers.dags.python.choices import Choice, Odds
from dagwhen.engine.readers.dags.python.values import Unknown, reason
from dagwhen.engine.readers.dags.recognisers import moved
from dagwhen.engine.readers.dags.recognisers.records import Dag
from dagwhen.engine.releases import NEWEST, Release

_VERSION_TEST = re.compile(r"(?i)version|airflow_?v?_?[23]")


class Imports(NamedTuple):
    """The first that each release alone has, among those that run whatever happens."""

    of_2: str
    of_3: str

    @classmethod
    def among(cls, paths: Iterable[str], release: Release | None) -> "Imports":
        own = [path for path in paths if path.startswith("airflow.")]
        of_2 = next((path for path in own if moved.only_in_2(path, release)), "")
        return cls(of_2, next(filter(moved.only_in_3, own), ""))


def argument_of_2(dag: Dag) -> str:
    if any(map(_guards, dag.conditions)):
        return ""
    dropped = sorted(name for name in dag.given if NEWEST.dropped_argument(name) is not None)
    return f"{max(dropped, key=lambda name: name == 'schedule_interval')}=" if dropped else ""


def _guards(choice: Choice) -> bool:
    if choice.problem or isinstance(choice.at.node, ast.Try):
        return True
    cause = reason(choice.test) if isinstance(choice.test.data, Unknown) else ""
    return choice.odds is Odds.OPEN and bool(_VERSION_TEST.search(f"{choice.at.code} {cause}"))
