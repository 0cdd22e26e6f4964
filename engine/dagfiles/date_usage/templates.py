"""Finds the date values in a DAG's Jinja templates, both strings and files.

It has its own tokeniser because Jinja's parser would take longer than all the rest of a check.
"""

import itertools
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from dagwhen.engine.dagfiles.deployment import find_in_project
from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, read_bytes
from dagwhen.engine.interpreter.objects import contents
from dagwhen.engine.interpreter.values import SourceNode, Value
from dagwhen.engine.settings.dag_facts import Location
from dagwhen.engine.settings.date_values import DATE_VALUES

RUN_OBJECTS = frozenset({"dag_run", "ti", "task_instance"})
"""Context values that have date attributes."""

RUN_DATES = frozenset({"logical_date", "execution_date", "data_interval_start", "data_interval_end", "run_id"})

_VARIABLES = {"EXECUTION_DATE": "execution_date", "LOGICAL_DATE": "logical_date", "DAG_RUN_ID": "run_id"}
_VARIABLE = re.compile(rf"AIRFLOW_CTX_({'|'.join(_VARIABLES)})\b")
_OPENING = re.compile(r"\{[{%#]")
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\w+|[=!<>]=|%\}|\S""", re.DOTALL)
_END_OF_RAW = re.compile(r"\{%[-+]?\s*endraw\s*[-+]?%\}")
_BLOCKS = {"for", "if", "macro", "call", "with", "block", "filter"}
_LOADING = {"include", "import", "from", "extends"}

_Token = tuple[str, int]
TEMPLATE_EXTENSIONS: tuple[str, ...] = (
    *(".sql", ".hql", ".pig", ".sh", ".bash"),
    *(".json", ".yaml", ".yml", ".html", ".j2", ".jinja", ".jinja2"),
)
"""The extensions of the files that Airflow's operators load as templates."""
_MAX_PATH_LENGTH = 500
_MAX_PARTS = 2_000
Locate = Callable[[str], Location]
"""Given a name, returns where the template uses it."""


@dataclass(eq=False)
class TemplateSummary:
    """What one template refers to."""

    dates: dict[str, int] = field(default_factory=dict)  # Each date value, with the offset of its first use.
    names: set[str] = field(default_factory=set)  # Other variables and filters, which may be the DAG's macros.
    files: list[str] = field(default_factory=list)  # The files that it includes, imports or extends.


def may_be_template(text: str) -> bool:
    return "{{" in text or "{%" in text or "AIRFLOW_CTX_" in text


def exported_dates(text: str) -> dict[str, int]:
    """Airflow also passes a few values to a task as environment variables."""
    return {_VARIABLES[found[1]]: found.start() for found in _VARIABLE.finditer(text)}


def scan(text: str) -> TemplateSummary:
    template = TemplateSummary(exported_dates(text))
    scopes: list[set[str]] = [set()]  # The names that the template binds itself, per block.
    for is_statement, tokens in _tags(text):
        words = [word for word, _ in tokens]
        keyword = words[0] if is_statement else ""
        if keyword.startswith("end") and keyword[3:] in _BLOCKS and len(scopes) > 1:
            scopes.pop()
        elif keyword in ("elif", "else") and len(scopes) > 1:
            scopes[-1] = set(scopes[-2])
        elif keyword in _LOADING:
            template.files += [word[1:-1] for word in words if word[0] in "'\""]
        bound, first = _binding(keyword, words)
        for at in range(first, len(words)):
            _note(template, words, at, tokens[at][1], scopes[-1])
            if keyword == "for" and words[at] == "if":
                break  # A loop's filter refers to the loop's own variables.
        if keyword in _BLOCKS:
            scopes.append(scopes[-1] | bound)
        else:
            scopes[-1] |= bound
    return template


def _tags(text: str) -> Iterator[tuple[bool, list[_Token]]]:
    """Each {{ expression }} and {% statement %} that is outside comments and raw blocks."""
    position = 0
    while opening := _OPENING.search(text, position):
        if opening[0] == "{#":
            # Without a closing `#}` it is not a comment but the shell's ${#name}.
            position = max(text.find("#}", opening.end()), opening.end())
            continue
        tokens, position = _tokens(text, opening.end(), closing="%}" if opening[0] == "{%" else "}}")
        if opening[0] == "{%" and tokens and tokens[0][0] == "raw":
            end = _END_OF_RAW.search(text, position)
            position = end.end() if end else len(text)
        elif tokens:
            yield opening[0] == "{%", tokens


def _tokens(text: str, start: int, closing: str) -> tuple[list[_Token], int]:
    tokens: list[_Token] = []
    braces = 0
    for found in _TOKEN.finditer(text, start):
        if braces <= 0 and text.startswith(closing, found.start()):
            return tokens, found.start() + 2
        braces += (found[0] == "{") - (found[0] == "}")
        if tokens or found[0] not in "-+":
            tokens.append((found[0], found.start()))
    return tokens, len(text)


def _binding(keyword: str, words: list[str]) -> tuple[set[str], int]:
    """The names that a statement binds, and the index of the first word that it reads."""
    if keyword in ("for", "set"):
        divider = "in" if keyword == "for" else "="
        end = words.index(divider) if divider in words else len(words)
        return set(words[1:end]), end + 1
    if keyword == "with":
        return {word for word, after in itertools.pairwise(words) if after == "="}, 1
    if keyword == "macro":
        return {word for before, word in itertools.pairwise(words) if before in "(,"}, len(words)
    return set(), len(words) if keyword == "block" else 0


def _note(template: TemplateSummary, words: list[str], at: int, offset: int, bound: set[str]) -> None:
    word, before = words[at], words[at - 1] if at else ""
    if before == "." or (before == "[" and word[0] in "'\""):
        owner = words[at - 2] if at > 1 else ""
        if owner == ")" and words[at - 4 : at - 2] == ["get_dagrun", "("]:
            owner = "dag_run"
        if owner in RUN_OBJECTS and owner not in bound and (name := word.strip("'\"")) in RUN_DATES:
            template.dates.setdefault(name, offset)
    elif before == "|":
        template.names.add(word)
    elif word not in bound and words[at + 1 : at + 2] != ["="]:
        if word in DATE_VALUES:
            template.dates.setdefault(word, offset)
        elif word.isidentifier():
            template.names.add(word)


class TemplateCache:
    """Scans each string and file once."""

    def __init__(self) -> None:
        self._texts: dict[str, TemplateSummary] = {}
        self._files: dict[Path, tuple[TemplateSummary, dict[str, Location]]] = {}

    def of_text(self, text: str) -> TemplateSummary:
        if text not in self._texts:
            self._texts[text] = scan(text)
        return self._texts[text]

    def of_file(self, file: Path) -> tuple[TemplateSummary, dict[str, Location]]:
        if file not in self._files:
            text = ""
            with suppress(InputError):
                text = decode(read_bytes(file))
            template = scan(text)
            lines = {name: text.count("\n", 0, offset) + 1 for name, offset in template.dates.items()}
            self._files[file] = template, {name: Location(file, line, line) for name, line in lines.items()}
        return self._files[file]


class DagTemplates:
    """Collects what all the templates of one DAG refer to."""

    def __init__(self, templates: TemplateCache, folder: Path, search_path: list[str]) -> None:
        """Airflow looks for a template in the folder of the DAG's file, and then along its search path."""
        self.dates: dict[str, Location] = {}
        self.names: set[str] = set()  # The other names that the templates use.
        self._templates = templates
        self._folder = folder
        self._search_path = [folder, *filter(None, (find_in_project(each, folder) for each in search_path))]
        self._loaded: set[str] = set()

    def render(self, text: str, locate: Locate, extensions: tuple[str, ...] = TEMPLATE_EXTENSIONS) -> None:
        if may_be_template(text):
            self._add(self._templates.of_text(text), locate)
        elif text.endswith(extensions) and len(text) < _MAX_PATH_LENGTH:
            self._load(text)

    def scan_opened_file(self, path: str) -> None:
        """Scan a file that the DAG's code opens, since its contents may be passed to a task."""
        if path.endswith(TEMPLATE_EXTENSIONS) and len(path) < _MAX_PATH_LENGTH and path not in self._loaded:
            self._loaded.add(path)
            self._add_file(find_in_project(path, self._folder))

    def _load(self, name: str) -> None:
        if name not in self._loaded and ".." not in name.split("/"):
            self._loaded.add(name)
            found = next(filter(os.path.isfile, (f"{each}/{name}" for each in self._search_path)), None)
            self._add_file(Path(found) if found else None)

    def _add_file(self, file: Path | None) -> None:
        if file:
            template, locations = self._templates.of_file(file)
            self._add(template, locations.__getitem__)

    def _add(self, template: TemplateSummary, locate: Locate) -> None:
        self.dates |= {name: locate(name) for name in template.dates if name not in self.dates}
        self.names |= template.names
        for name in template.files:
            self._load(name)


def written_at(source_node: SourceNode, text: str, name: str) -> Location:
    """The line on which a string literal uses a name, or the whole literal if its lines do not match the file's."""
    found = re.search(rf"\{{[{{%][^}}]*?\b{name}\b", text)
    spans_its_lines = text.count("\n") == source_node.last_line - source_node.line
    line = source_node.line + (text.count("\n", 0, found.end()) if found and spans_its_lines else 0)
    return Location(Path(source_node.file), line, line if spans_its_lines else source_node.last_line)


def origin(value: Value, name: str, otherwise: SourceNode) -> Location:
    """For a string that was built from pieces, the literal that contains the name."""
    word, pending = re.compile(rf"\b{name}\b"), [value]
    location = Location(Path(otherwise.file), otherwise.line, otherwise.last_line)
    for _ in range(_MAX_PARTS):
        if not pending:
            break
        each = pending.pop()
        if not isinstance(each.data, str):
            pending += reversed([*each.parts, *contents(each)])
        elif word.search(each.data):
            location, pending = written_at(each.at, each.data, name) if each.at else location, [*reversed(each.parts)]
    return location
