"""Workflow commands, which GitHub Actions shows as annotations on a pull request."""

from collections.abc import Sequence

from dagwhen.engine.project.config_dirs import path_in_repository
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.text import printable

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "notice"}
_IN_A_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_A_PROPERTY = _IN_A_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def write(findings: Sequence[ProjectFinding]) -> None:
    for finding in findings:
        properties = {"file": path_in_repository(finding.file), "line": str(finding.line or 1)} if finding.file else {}
        properties["title"] = f"dagwhen {finding.code}"
        given = ",".join(f"{name}={printable(text).translate(_IN_A_PROPERTY)}" for name, text in properties.items())
        note = finding.note
        message = f"{finding.subject}: {note.message}" + (f"\nFix: {note.fix}" if note.fix else "")
        print(f"::{_COMMANDS[finding.severity]} {given}::{message.translate(_IN_A_MESSAGE)}")
