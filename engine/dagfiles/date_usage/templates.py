"""Finds the date values in a DAG's Jinja templates, both strings and files, and where each is written."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from dagwhen.engine.dagfiles.date_usage.template_names import TemplateSummary, may_be_template, summarise_template
from dagwhen.engine.dagfiles.deployment import find_in_project
from dagwhen.engine.dagfiles.template_files import MAX_PATH_LENGTH, TEMPLATE_EXTENSIONS, SearchPath
from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, read_bytes
from dagwhen.engine.interpreter.objects import contents
from dagwhen.engine.interpreter.values import SourceNode, Value
from dagwhen.engine.settings.dag_facts import Location

_MAX_PARTS = 2_000
Locate = Callable[[str], Location]
"""Given a name, returns where the template uses it."""


class TemplateCache:
    """Scans each string and file once."""

    def __init__(self) -> None:
        self._texts: dict[str, TemplateSummary] = {}
        self._files: dict[Path, tuple[TemplateSummary, dict[str, Location]]] = {}

    def of_text(self, text: str) -> TemplateSummary:
        if text not in self._texts:
            self._texts[text] = summarise_template(text)
        return self._texts[text]

    def of_file(self, file: Path) -> tuple[TemplateSummary, dict[str, Location]]:
        if file not in self._files:
            text = ""
            with suppress(InputError):
                text = decode(read_bytes(file))
            template = summarise_template(text)
            self._files[file] = template, {name: Location(file, line, line) for name, line in template.dates.items()}
        return self._files[file]


class DagTemplateSearch:
    """Collects what all the templates of one DAG refer to."""

    def __init__(self, templates: TemplateCache, search_path: SearchPath) -> None:
        self.dates: dict[str, Location] = {}
        self.names: set[str] = set()  # The other names that the templates use.
        self.hides_reads = False  # One of them may read dates in a way that cannot be seen.
        self._templates = templates
        self._search_path = search_path
        self._loaded: set[str] = set()

    def render(self, text: str, locate: Locate, extensions: tuple[str, ...] = TEMPLATE_EXTENSIONS) -> None:
        if may_be_template(text):
            self._add(self._templates.of_text(text), locate)
        elif text.endswith(extensions) and len(text) < MAX_PATH_LENGTH:
            self._load(text)

    def scan_opened_file(self, path: str) -> None:
        """Scan a file that the DAG's code opens, since its contents may be passed to a task."""
        if path.endswith(TEMPLATE_EXTENSIONS) and len(path) < MAX_PATH_LENGTH and path not in self._loaded:
            self._loaded.add(path)
            self._add_file(find_in_project(path, self._search_path.folder))

    def _load(self, name: str) -> None:
        if name not in self._loaded:
            self._loaded.add(name)
            self._add_file(self._search_path.find(name))

    def _add_file(self, file: Path | None) -> None:
        if file:
            template, locations = self._templates.of_file(file)
            self._add(template, locations.__getitem__)

    def _add(self, template: TemplateSummary, locate: Locate) -> None:
        self.dates |= {name: locate(name) for name in template.dates if name not in self.dates}
        self.names |= template.names
        self.hides_reads |= template.hides_reads
        for name in template.files:
            self.hides_reads |= self._search_path.find(name) is None
            self._load(name)


def location_in_literal(source_node: SourceNode, text: str, name: str) -> Location:
    """The line on which a string literal uses a name, or the whole literal if its lines do not match the file's."""
    found = re.search(rf"\{{[{{%][^}}]*?\b{name.split()[0]}\b", text)
    spans_its_lines = text.count("\n") == source_node.last_line - source_node.line
    line = source_node.line + (text.count("\n", 0, found.end()) if found and spans_its_lines else 0)
    return Location(Path(source_node.file), line, line if spans_its_lines else source_node.last_line)


def location_in_pieces(value: Value, name: str, otherwise: SourceNode) -> Location:
    """For a string that was built from pieces, the literal that contains the name."""
    word, pending = re.compile(rf"\b{name.split()[0]}\b"), [value]
    location = Location(Path(otherwise.file), otherwise.line, otherwise.last_line)
    for _ in range(_MAX_PARTS):
        if not pending:
            break
        each = pending.pop()
        if not isinstance(each.data, str):
            pending += reversed([*each.parts, *contents(each)])
        elif word.search(each.data):
            location, pending = (
                location_in_literal(each.at, each.data, name) if each.at else location,
                [*reversed(each.parts)],
            )
    return location
