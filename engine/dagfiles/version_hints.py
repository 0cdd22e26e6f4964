"""The import paths that only one major release of Airflow has."""

import ast
import re
from collections.abc import Iterable
from typing import NamedTuple

from dagwhen.engine.dagfiles.airflow_api.objects import Dag
from dagwhen.engine.interpreter.merging import Choice, Odds
from dagwhen.engine.interpreter.values import Unknown, reason
from dagwhen.engine.releases import NEWEST, Release

_ONLY_IN_2 = re.compile(
    r"airflow\.(contrib|(operators|sensors|hooks)\.\w+_(operator|sensor|hook)|operators\.(dummy|subdag|sensors)"
    r"|sensors\.sql|utils\.(dates\.days_ago|decorators\.apply_defaults|helpers\.chain))\b"
)

_GONE_IN_3_2 = re.compile(r"airflow\.(timetables\.)?datasets\b")


def only_in_2(path: str, release: Release | None = None) -> bool:
    """What the first releases of 3 kept counts only for a release that is known to be later."""
    return bool(_ONLY_IN_2.match(path) or (release and release.rules >= (3, 2) and _GONE_IN_3_2.match(path)))


def only_in_3(path: str) -> bool:
    return path == "airflow.sdk" or path.startswith("airflow.sdk.")


def lacks(release: Release, path: str) -> bool:
    return only_in_3(path) if release.major == 2 else only_in_2(path, release)


_VERSION_TEST = re.compile(r"(?i)version|airflow_?v?_?[23]")


class Imports(NamedTuple):
    """The first that each release alone has, among those that run whatever happens."""

    of_2: str
    of_3: str

    @classmethod
    def among(cls, paths: Iterable[str], release: Release | None) -> "Imports":
        own = [path for path in paths if path.startswith("airflow.")]
        of_2 = next((path for path in own if only_in_2(path, release)), "")
        return cls(of_2, next(filter(only_in_3, own), ""))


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
