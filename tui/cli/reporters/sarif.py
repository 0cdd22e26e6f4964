"""SARIF 2.1.0, which code-scanning services take."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from dagwhen.engine.project.config_dirs import path_in_repository
from dagwhen.engine.rules.findings import FindingIdentity, ProjectFinding
from dagwhen.engine.rules.registry import RULES_BY_CODE
from dagwhen.engine.rules.rule import Severity

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}
# Braces would be placeholders, and brackets a link.
_IN_A_MESSAGE = str.maketrans({"{": "{{", "}": "}}", "[": "\\[", "]": "\\]"})


def write(findings: Sequence[ProjectFinding]) -> None:
    codes = list(dict.fromkeys(finding.code for finding in findings))
    seen: Counter[FindingIdentity] = Counter()
    results = []
    for finding in findings:
        seen[finding.identity] += 1
        results.append(_result(finding, codes.index(finding.code), seen[finding.identity]))
    driver = {"name": "dagwhen", "version": version("dagwhen"), "rules": [_rule(code) for code in codes]}
    schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
    log = {"$schema": schema, "version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]}
    print(json.dumps(log, indent=2))


def _rule(code: str) -> dict[str, Any]:
    rule = RULES_BY_CODE[code]
    level = {"level": _LEVELS[rule.severity]}
    return {"id": code, "shortDescription": {"text": f"{rule.summary}."}, "defaultConfiguration": level}


def _result(finding: ProjectFinding, rule: int, occurrence: int) -> dict[str, Any]:
    note, identity = finding.note, finding.identity
    text = f"{finding.subject}: {note.message}" + (f" Fix: {note.fix}" if note.fix else "")
    lasting = json.dumps([*identity[:3], sorted(identity.causes), occurrence])
    location: dict[str, Any] = {"logicalLocations": [{"name": finding.name}]}
    if finding.file:
        region = {"startLine": finding.line or 1}
        location["physicalLocation"] = {"artifactLocation": {"uri": _uri(finding.file)}, "region": region}
    return {
        "ruleId": finding.code,
        "ruleIndex": rule,
        "level": _LEVELS[finding.severity],
        "message": {"text": text.translate(_IN_A_MESSAGE)},
        "locations": [location],
        "partialFingerprints": {"dagwhenIdentity/v1": hashlib.sha256(lasting.encode()).hexdigest()},
    }


def _uri(file: Path) -> str:
    path = path_in_repository(file)
    return Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))
