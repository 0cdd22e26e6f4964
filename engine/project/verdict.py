"""What a check comes to, once the waivers have been applied."""

from collections.abc import Iterable
from typing import Self

from dagwhen.engine.frozen import frozen
from dagwhen.engine.notes.codes import Code, Severity
from dagwhen.engine.project.config import Config
from dagwhen.engine.project.findings import Finding
from dagwhen.engine.project.waivers import Waivers


@frozen
class Verdict:
    findings: tuple[Finding, ...] = ()  # Worst first.
    waived: tuple[Finding, ...] = ()
    complaints: tuple[str, ...] = ()  # About comments that waive nothing.

    @classmethod
    def on(cls, findings: Iterable[Finding], config: Config, ignored: Iterable[Code] = ()) -> Self:
        waivers = Waivers(config, ignored)
        kept: list[Finding] = []
        waived: list[Finding] = []
        for finding in sorted(findings, key=lambda finding: finding.order):
            (waived if waivers.cover(finding) else kept).append(finding)
        return cls(tuple(kept), tuple(waived), tuple(waivers.complaints))

    def __add__(self, other: "Verdict") -> "Verdict":
        findings = sorted(self.findings + other.findings, key=lambda finding: finding.order)
        return Verdict(tuple(findings), self.waived + other.waived, self.complaints + other.complaints)

    def count(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.findings)

    def fails(self, *, strict: bool = False) -> bool:
        return bool(self.count(Severity.ERROR) or (strict and self.count(Severity.WARNING)))
