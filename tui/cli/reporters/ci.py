"""Output formats for editors and CI systems: one line per finding, GitHub annotations and SARIF."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from dagwhen.engine.project.config_dirs import path_in_repository
from dagwhen.engine.rules.findings import FindingIdentity, ProjectFinding
from dagwhen.engine.rules.registry import RULES_BY_CODE
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.text import printable


def write_concise(findings: Sequence[ProjectFinding]) -> None:
    """One finding per line, in the compiler format that editors understand."""
    for finding in findings:
        subject = f"{finding.subject}: " if finding.place else ""
        place = f"{finding.place}{'' if finding.line else ':1'}" if finding.place else finding.subject
        print(f"{place}: {finding.severity} {finding.code} {subject}{finding.note.message}")


_GITHUB_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "notice"}
_GITHUB_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_GITHUB_PROPERTY_ESCAPES = _GITHUB_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def write_github(findings: Sequence[ProjectFinding]) -> None:
    """Workflow commands, which GitHub Actions shows as annotations on a pull request."""
    for finding in findings:
        properties = {"file": path_in_repository(finding.file), "line": str(finding.line or 1)} if finding.file else {}
        properties["title"] = f"dagwhen {finding.code}"
        given = ",".join(
            f"{name}={printable(text).translate(_GITHUB_PROPERTY_ESCAPES)}" for name, text in properties.items()
        )
        note = finding.note
        message = f"{finding.subject}: {note.message}" + (f"\nFix: {note.fix}" if note.fix else "")
        print(f"::{_GITHUB_LEVELS[finding.severity]} {given}::{message.translate(_GITHUB_ESCAPES)}")


_SARIF_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}
# SARIF treats braces as placeholders, and brackets as links.
_SARIF_ESCAPES = str.maketrans({"{": "{{", "}": "}}", "[": "\\[", "]": "\\]"})


def write_sarif(findings: Sequence[ProjectFinding]) -> None:
    """SARIF 2.1.0, for code-scanning services."""
    from importlib.metadata import version  # It is slow to import.

    codes = list(dict.fromkeys(finding.code for finding in findings))
    seen: Counter[FindingIdentity] = Counter()
    results = []
    for finding in findings:
        seen[finding.identity] += 1
        results.append(_sarif_result(finding, codes.index(finding.code), seen[finding.identity]))
    driver = {"name": "dagwhen", "version": version("dagwhen"), "rules": [_sarif_rule(code) for code in codes]}
    schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
    log = {"$schema": schema, "version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]}
    print(json.dumps(log, indent=2))


def _sarif_rule(code: str) -> dict[str, Any]:
    rule = RULES_BY_CODE[code]
    level = {"level": _SARIF_LEVELS[rule.severity]}
    return {"id": code, "shortDescription": {"text": f"{rule.summary}."}, "defaultConfiguration": level}


def _sarif_result(finding: ProjectFinding, rule: int, occurrence: int) -> dict[str, Any]:
    note, identity = finding.note, finding.identity
    text = f"{finding.subject}: {note.message}" + (f" Fix: {note.fix}" if note.fix else "")
    fingerprint = json.dumps([*identity[:3], sorted(identity.causes), occurrence])
    location: dict[str, Any] = {"logicalLocations": [{"name": finding.name}]}
    if finding.file:
        region = {"startLine": finding.line or 1}
        location["physicalLocation"] = {"artifactLocation": {"uri": _uri(finding.file)}, "region": region}
    return {
        "ruleId": finding.code,
        "ruleIndex": rule,
        "level": _SARIF_LEVELS[finding.severity],
        "message": {"text": text.translate(_SARIF_ESCAPES)},
        "locations": [location],
        "partialFingerprints": {"dagwhenIdentity/v1": hashlib.sha256(fingerprint.encode()).hexdigest()},
    }


def _uri(file: Path) -> str:
    path = path_in_repository(file)
    return Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))


CI_FORMATS: dict[str, Callable[[Sequence[ProjectFinding]], None]] = {
    "concise": write_concise,
    "github": write_github,
    "sarif": write_sarif,
}
