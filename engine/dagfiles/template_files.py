"""Finds a DAG's template files as Airflow does: in the folder of the DAG's file, and then along its search path."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from dagwhen.engine.dagfiles.airflow_api.objects import RecordedDag
from dagwhen.engine.dagfiles.deployment import find_in_project, folder_of, path_text
from dagwhen.engine.interpreter.mutables import ListValue
from dagwhen.engine.interpreter.objects import contents

TEMPLATE_EXTENSIONS: tuple[str, ...] = (
    *(".sql", ".hql", ".pig", ".sh", ".bash"),
    *(".json", ".yaml", ".yml", ".html", ".j2", ".jinja", ".jinja2"),
)
"""The extensions of the files that Airflow's operators load as templates."""

MAX_PATH_LENGTH = 500


class SearchPath:
    def __init__(self, folder: Path, deployed_folders: Iterable[str]) -> None:
        self.folder = folder
        self._deployed_folders = tuple(deployed_folders)

    @classmethod
    def of(cls, dag: RecordedDag) -> "SearchPath":
        given = dag.arguments.entries.get("template_searchpath")
        folders = contents(given) if given and type(given.data) in (ListValue, tuple) else filter(None, [given])
        return cls(folder_of(dag.file), map(path_text, folders))

    @cached_property
    def _folders(self) -> list[Path]:
        return [self.folder, *filter(None, (find_in_project(each, self.folder) for each in self._deployed_folders))]

    def find(self, name: str) -> Path | None:
        if len(name) > MAX_PATH_LENGTH or ".." in name.split("/"):
            return None
        if "/" in self._deployed_folders and name.startswith("/"):  # Templates are then named by their whole paths.
            return found if (found := find_in_project(name, self.folder)) and found.is_file() else None
        return next((Path(path) for each in self._folders if os.path.isfile(path := f"{each}/{name}")), None)
