"""The templates of one DAG: in its tasks' strings, and in the files that those name."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, read_bytes
from dagwhen.engine.readers.dags.deployed import in_project
from dagwhen.engine.readers.dags.python.objects import contents
from dagwhen.engine.readers.dags.python.values import Spot, Value
from dagwhen.engine.readers.dags.uses.templates import Template, may_read, scan
from dagwhen.engine.settings.dag_facts import Site

USUAL_ENDINGS: tuple[str, ...] = (
    *(".sql", ".hql", ".pig", ".sh", ".bash"),
    *(".json", ".yaml", ".yml", ".html", ".j2", ".jinja", ".jinja2"),
)
"""Those of the files that Airflow's operators load as templates."""

_LONGEST_PATH = 500
_MOST_PARTS = 2_000

Locate = Callable[[str], Site]
"""Where the text's use of this name is written."""


class Templates:
    """Scans each string and file once."""

    def __init__(self) -> None:
        self._texts: dict[str, Template] = {}
        self._files: dict[Path, tuple[Template, dict[str, Site]]] = {}

    def of_text(self, text: str) -> Template:
        if text not in self._texts:
            self._texts[text] = scan(text)
        return self._texts[text]

    def of_file(self, file: Path) -> tuple[Template, dict[str, Site]]:
        if file not in self._files:
            text = ""
            with suppress(InputError):
                text = decode(read_bytes(file))
            template = scan(text)
            lines = {name: text.count("\n", 0, offset) + 1 for name, offset in template.dates.items()}
            self._files[file] = template, {name: Site(file, line, line) for name, line in lines.items()}
        return self._files[file]


class Rendering:
    def __init__(self, templates: Templates, folder: Path, search_path: list[str]) -> None:
        """Airflow looks for a template in the folder of the DAG's file, and then along its search path."""
        self.dates: dict[str, Site] = {}
        self.names: set[str] = set()  # The other names that the templates use.
        self._templates = templates
        self._folder = folder
        self._search_path = [folder, *filter(None, (in_project(each, folder) for each in search_path))]
        self._loaded: set[str] = set()

    def render(self, text: str, locate: Locate, endings: tuple[str, ...] = USUAL_ENDINGS) -> None:
        if may_read(text):
            self._take(self._templates.of_text(text), locate)
        elif text.endswith(endings) and len(text) < _LONGEST_PATH:
            self._load(text)

    def read_by_the_dag(self, path: str) -> None:
        """A file whose text, and not its name, may have been given to a task."""
        if path.endswith(USUAL_ENDINGS) and len(path) < _LONGEST_PATH and path not in self._loaded:
            self._loaded.add(path)
            self._take_file(in_project(path, self._folder))

    def _load(self, name: str) -> None:
        if name not in self._loaded and ".." not in name.split("/"):
            self._loaded.add(name)
            found = next(filter(os.path.isfile, (f"{each}/{name}" for each in self._search_path)), None)
            self._take_file(Path(found) if found else None)

    def _take_file(self, file: Path | None) -> None:
        if file:
            template, sites = self._templates.of_file(file)
            self._take(template, sites.__getitem__)

    def _take(self, template: Template, locate: Locate) -> None:
        self.dates |= {name: locate(name) for name in template.dates if name not in self.dates}
        self.names |= template.names
        for name in template.files:
            self._load(name)


def written_at(spot: Spot, text: str, name: str) -> Site:
    """The line of a string that has the name, where the string's lines are the file's."""
    found = re.search(rf"\{{[{{%][^}}]*?\b{name}\b", text)
    spans_its_lines = text.count("\n") == spot.last_line - spot.line
    line = spot.line + (text.count("\n", 0, found.end()) if found and spans_its_lines else 0)
    return Site(Path(spot.file), line, line if spans_its_lines else spot.last_line)


def origin(value: Value, name: str, otherwise: Spot) -> Site:
    """The literal that brought a name into a string which was put together."""
    word, pending = re.compile(rf"\b{name}\b"), [value]
    site = Site(Path(otherwise.file), otherwise.line, otherwise.last_line)
    for _ in range(_MOST_PARTS):
        if not pending:
            break
        each = pending.pop()
        if not isinstance(each.data, str):
            pending += reversed([*each.parts, *contents(each)])
        elif word.search(each.data):
            site, pending = written_at(each.spot, each.data, name) if each.spot else site, [*reversed(each.parts)]
    return site
