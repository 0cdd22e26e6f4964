"""Which arguments Airflow's operators render, and which endings make a string the name of a file."""

from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

_DECORATOR_MODULES = ("airflow.decorators", "airflow.sdk", "airflow.providers.common.compat")
_RENAMED = {"DummyOperator": "EmptyOperator", "BaseOperator": "EmptyOperator"}
# What `@task.NAME` adds to the function's arguments.
_DECORATED = {
    **dict.fromkeys(("task", "python", "branch", "short_circuit", "setup", "teardown", "asset"), "PythonOperator"),
    **dict.fromkeys(("virtualenv", "branch_virtualenv"), "PythonVirtualenvOperator"),
    **dict.fromkeys(("external_python", "branch_external_python"), "ExternalPythonOperator"),
    "bash": "BashOperator",
    "sql": "SQLExecuteQueryOperator",
    "sensor": "EmptyOperator",
    "docker": "DockerOperator",
    "kubernetes": "KubernetesPodOperator",
}


class TemplateFields(NamedTuple):
    fields: tuple[str, ...]
    extensions: tuple[str, ...]
    doubtful: frozenset[str] = frozenset()  # Those of both that only some releases of the operator have.


@cache
def _table() -> dict[str, str]:
    lines = files(__package__).joinpath("template_fields.txt").read_text(encoding="utf-8").splitlines()
    return dict(line.partition(" ")[::2] for line in lines)


def is_decorator(path: str) -> bool:
    return path.startswith(_DECORATOR_MODULES) and path.rpartition(".")[2] in _DECORATED


@lru_cache(maxsize=1024)
def template_fields_of(path: str) -> TemplateFields | None:
    """For the import path of one of Airflow's operators or task decorators. None for any other."""
    name, words = path.rpartition(".")[2], []
    if is_decorator(path):
        name, words = _DECORATED[name], ["op_args", "op_kwargs"]
    if not path.startswith("airflow.") or (row := _table().get(_RENAMED.get(name, name))) is None:
        return None
    if name in ("DockerOperator", "KubernetesPodOperator") and words:
        row = " ".join(f"{word.rstrip('?')}?" for word in row.split())  # Their decorators have only some of these.
    words = list(dict.fromkeys([*words, *row.split()]))
    names = [word.rstrip("?") for word in words]
    return TemplateFields(
        tuple(each for each in names if each[0] != "."),
        tuple(each for each in names if each[0] == "."),
        frozenset(word[:-1] for word in words if word[-1] == "?"),
    )
