"""One finding a line, as compilers write them and editors read them."""

from collections.abc import Sequence

from dagwhen.engine.rules.findings import ProjectFinding


def write(findings: Sequence[ProjectFinding]) -> None:
    for finding in findings:
        subject = f"{finding.subject}: " if finding.place else ""
        place = f"{finding.place}{'' if finding.line else ':1'}" if finding.place else finding.subject
        print(f"{place}: {finding.severity} {finding.code} {subject}{finding.note.message}")
