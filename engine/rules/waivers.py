"""Waivers from the configuration and from comments, and the result of a check once they are applied."""

import io
import re
import tokenize
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Self

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.config import ProjectConfig
from dagwhen.engine.project.config_dirs import display_path, text_or_empty
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.rules.registry import parse_code
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.settings.dag_facts import Location

_WAIVER = re.compile(r"#\s*dagwhen\s*:\s*ignore\b\s*(?:\[([^\]]*)\])?")


class Waivers:
    def __init__(self, config: ProjectConfig, ignored: Iterable[str] = ()) -> None:
        """Raises InputError where the configuration names a code that no rule has."""
        try:
            self._ignored = {*map(parse_code, config.ignore), *ignored}
            self._per_dag = {glob: set(map(parse_code, codes)) for glob, codes in config.per_dag_ignore.items()}
        except InputError as error:
            raise InputError(f"{display_path(config.file or config.root)}: {error}") from None
        self._inline: dict[Path, dict[int, set[str]]] = {}
        self.waiver_errors: list[str] = []  # About comments that waive nothing.

    def waives(self, finding: ProjectFinding) -> bool:
        per_dag = self._per_dag.items()
        return (
            finding.code in self._ignored
            or any(finding.code in codes and fnmatchcase(finding.name, glob) for glob, codes in per_dag)
            or any(self._covered_at(location, finding.code) for location in _waiver_locations(finding))
        )

    def _covered_at(self, location: Location, code: str) -> bool:
        if location.file not in self._inline:
            self._inline[location.file] = self._read(location.file)
        return any(
            code in codes and location.line <= line <= location.last_line
            for line, codes in self._inline[location.file].items()
        )

    def _read(self, file: Path) -> dict[int, set[str]]:
        waived: dict[int, set[str]] = {}
        for line, comment in _comments(file):
            for found in _WAIVER.finditer(comment):
                if not (names := (found[1] or "").replace(",", " ").split()):
                    self.waiver_errors.append(f"{file}:{line}: This waives nothing. Name the codes, as in ignore[gap].")
                for name in names:
                    try:
                        waived.setdefault(line, set()).add(parse_code(name))
                    except InputError as error:
                        self.waiver_errors.append(f"{file}:{line}: {error}")
        return waived


def _waiver_locations(finding: ProjectFinding) -> list[Location]:
    spec = finding.spec
    if spec.dag:
        return [*finding.locations, spec.dag.location, *filter(None, [spec.dag.made_at])]
    return [Location(spec.file, spec.line, spec.line)] if spec.file and spec.line else []


def _comments(file: Path) -> list[tuple[int, str]]:
    if "dagwhen" not in (text := text_or_empty(file)):
        return []
    if file.suffix == ".py":
        with suppress(tokenize.TokenError, SyntaxError):
            tokens = tokenize.generate_tokens(io.StringIO(text).readline)
            return [(token.start[0], token.string) for token in tokens if token.type == tokenize.COMMENT]
    return list(enumerate(text.split("\n"), 1))


@dataclass(frozen=True)
class CheckResult:
    findings: tuple[ProjectFinding, ...] = ()  # Worst first.
    waived: tuple[ProjectFinding, ...] = ()
    waiver_errors: tuple[str, ...] = ()  # About comments that waive nothing.

    @classmethod
    def of(cls, findings: Iterable[ProjectFinding], config: ProjectConfig, ignored: Iterable[str] = ()) -> Self:
        waivers = Waivers(config, ignored)
        kept: list[ProjectFinding] = []
        waived: list[ProjectFinding] = []
        for finding in sorted(findings, key=lambda finding: finding.order):
            (waived if waivers.waives(finding) else kept).append(finding)
        return cls(tuple(kept), tuple(waived), tuple(waivers.waiver_errors))

    def __add__(self, other: "CheckResult") -> "CheckResult":
        findings = sorted(self.findings + other.findings, key=lambda finding: finding.order)
        return CheckResult(tuple(findings), self.waived + other.waived, self.waiver_errors + other.waiver_errors)

    def count(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.findings)

    def fails(self, *, strict: bool = False) -> bool:
        return bool(self.count(Severity.ERROR) or (strict and self.count(Severity.WARNING)))
