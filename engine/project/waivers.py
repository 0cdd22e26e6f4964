"""The findings that a team has chosen to live with."""

import io
import tokenize
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.lazy import lazy_pattern
from dagwhen.engine.notes.codes import Code, code_named
from dagwhen.engine.project.config import Config
from dagwhen.engine.project.findings import Finding
from dagwhen.engine.project.surroundings import text_of
from dagwhen.engine.settings.dag_facts import Site

_WAIVER = lazy_pattern(r"#\s*dagwhen\s*:\s*ignore\b\s*(?:\[([^\]]*)\])?")


class Waivers:
    def __init__(self, config: Config, ignored: Iterable[Code] = ()) -> None:
        self._config = config
        self._ignored = config.ignore | frozenset(ignored)
        self._inline: dict[Path, dict[int, set[Code]]] = {}
        self.complaints: list[str] = []  # About comments that waive nothing.

    def cover(self, finding: Finding) -> bool:
        per_dag = self._config.per_dag_ignore.items()
        return (
            finding.code in self._ignored
            or any(finding.code in codes and fnmatchcase(finding.name, glob) for glob, codes in per_dag)
            or any(self._covered_at(site, finding.code) for site in _sites(finding))
        )

    def _covered_at(self, site: Site, code: Code) -> bool:
        if site.file not in self._inline:
            self._inline[site.file] = self._read(site.file)
        return any(
            code in codes and site.line <= line <= site.last_line for line, codes in self._inline[site.file].items()
        )

    def _read(self, file: Path) -> dict[int, set[Code]]:
        waived: dict[int, set[Code]] = {}
        for line, comment in _comments(file):
            for found in _WAIVER.finditer(comment):
                if not (names := (found[1] or "").replace(",", " ").split()):
                    self.complaints.append(f"{file}:{line}: This waives nothing. Name the codes, as in ignore[gap].")
                for name in names:
                    try:
                        waived.setdefault(line, set()).add(code_named(name))
                    except InputError as error:
                        self.complaints.append(f"{file}:{line}: {error}")
        return waived


def _sites(finding: Finding) -> list[Site]:
    source = finding.source
    if source.dag:
        return [*finding.sites, source.dag.site, *filter(None, [source.dag.made_at])]
    return [Site(source.file, source.line, source.line)] if source.file and source.line else []


def _comments(file: Path) -> list[tuple[int, str]]:
    if "dagwhen" not in (text := text_of(file)):
        return []
    if file.suffix == ".py":
        with suppress(tokenize.TokenError, SyntaxError):
            tokens = tokenize.generate_tokens(io.StringIO(text).readline)
            return [(token.start[0], token.string) for token in tokens if token.type == tokenize.COMMENT]
    return list(enumerate(text.split("\n"), 1))
