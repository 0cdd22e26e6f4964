"""Imports and DAG arguments that show whether a file was written for Airflow 2 or Airflow 3."""

import ast
import re
from collections.abc import Iterable
from typing import NamedTuple

from dagwhen.engine.dagfiles.airflow_api.objects import RecordedDag
from dagwhen.engine.interpreter.merging import BranchCondition, Likelihood
from dagwhen.engine.interpreter.values import Unknown, explain_unknown
from dagwhen.engine.releases import NEWEST, Release

_ONLY_IN_2 = re.compile(
    r"airflow\.(contrib|(operators|sensors|hooks)\.\w+_(operator|sensor|hook)|operators\.(dummy|subdag|sensors)"
    r"|sensors\.sql|utils\.(dates\.days_ago|decorators\.apply_defaults|helpers\.chain))\b"
)

_GONE_IN_3_2 = re.compile(r"airflow\.(timetables\.)?datasets\b")
_VERSION_TEST = re.compile(r"(?i)version|airflow_?v?_?[23]")


def only_in_airflow_2(path: str, release: Release | None = None) -> bool:
    """Paths that early 3.x releases still had count only when the release is known to be later."""
    return bool(_ONLY_IN_2.match(path) or (release and release.rules >= (3, 2) and _GONE_IN_3_2.match(path)))


def only_in_airflow_3(path: str) -> bool:
    return path == "airflow.sdk" or path.startswith("airflow.sdk.")


def release_lacks(release: Release, path: str) -> bool:
    return only_in_airflow_3(path) if release.major == 2 else only_in_airflow_2(path, release)


class VersionSpecificImports(NamedTuple):
    """The first unconditional import that only Airflow 2 has, and the first that only Airflow 3 has."""

    airflow_2: str
    airflow_3: str

    @classmethod
    def find(cls, paths: Iterable[str], release: Release | None) -> "VersionSpecificImports":
        own = [path for path in paths if path.startswith("airflow.")]
        airflow_2 = next((path for path in own if only_in_airflow_2(path, release)), "")
        return cls(airflow_2, next(filter(only_in_airflow_3, own), ""))


def airflow_2_argument(dag: RecordedDag) -> str:
    if any(map(_is_version_guard, dag.conditions)):
        return ""
    dropped = sorted(name for name in dag.argument_names if NEWEST.dropped_argument(name) is not None)
    return f"{max(dropped, key=lambda name: name == 'schedule_interval')}=" if dropped else ""


def _is_version_guard(condition: BranchCondition) -> bool:
    if condition.problem or isinstance(condition.at.node, ast.Try):
        return True
    cause = explain_unknown(condition.test) if isinstance(condition.test.data, Unknown) else ""
    return condition.likelihood is Likelihood.UNDECIDED and bool(_VERSION_TEST.search(f"{condition.at.code} {cause}"))
