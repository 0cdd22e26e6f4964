"""Prints findings for people: in full for one schedule, or grouped by code for a project."""

import shlex
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.pairing import ChangeKind, ScheduleChange
from dagwhen.engine.rules.dag_files import NO_SCHEDULE_CODES
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.rules.waivers import CheckResult
from dagwhen.engine.settings.as_text import flags_for
from dagwhen.engine.settings.spec import SpecKey
from dagwhen.engine.text import counted, listed, listed_briefly, sentences
from dagwhen.tui.cli.messages import print_stderr
from dagwhen.tui.cli.reporters import tables
from dagwhen.tui.cli.reporters.tables import paragraph, styled
from dagwhen.tui.cli.session import unresolved_message
from dagwhen.tui.widgets.glyphs import SEVERITY_GLYPHS

_SIGNS = {ChangeKind.ADDED: ("+", "green"), ChangeKind.REMOVED: ("-", "red"), ChangeKind.RESCHEDULED: ("~", "yellow")}
_SIGNS[ChangeKind.OTHER_DATES] = ("~", "cyan")
_INDENT = "    "
_MAX_TASKS = 5
_MAX_NAMES = 3


def visible(findings: Iterable[ProjectFinding], *, verbose: bool) -> list[ProjectFinding]:
    """The findings to show: errors and warnings, and with `verbose` also information."""
    return [finding for finding in findings if verbose or finding.severity is not Severity.INFO]


def add_flags_to_fix(finding: ProjectFinding) -> ProjectFinding:
    """If changing some settings fixes the finding, add their flags to its fix."""
    note = finding.note
    if not note.changes or finding.spec.is_dag:
        return finding
    return replace(finding, note=replace(note, fix=f"{note.fix} Add {shlex.join(flags_for(dict(note.changes)))}."))


def print_for_schedule(findings: Sequence[ProjectFinding], name: str) -> None:
    """Print one schedule's findings. Only those about a task, or about another DAG, show a location."""
    elsewhere = [finding for finding in findings if finding.task or (finding.spec.is_dag and finding.name != name)]
    tables.findings(finding.note for finding in findings if finding not in elsewhere)
    print_by_code(elsewhere, spaced=False)


def print_by_code(findings: Sequence[ProjectFinding], *, spaced: bool = True) -> None:
    """Print findings that are sorted by severity and code. Sentences shared by a whole group are printed once."""
    for (severity, code), grouped in groupby(findings, lambda finding: (finding.severity, finding.code)):
        group = list(grouped)
        label = styled(f"{SEVERITY_GLYPHS[severity]} {severity} {code}", tables.SEVERITY_COLOURS[severity], bold=True)
        print(f"{label}  {group[0].note.rule.summary}" + (f" ({len(group):,})" if len(group) > 1 else ""))
        explanation, fix = (
            _shared_sentences([each.note.message for each in group]),
            _shared_sentences([each.note.fix for each in group]),
        )
        explanation = explanation if len(group) > 1 else []
        if explanation:
            paragraph(" ".join(explanation), _INDENT)
        _print_cases(group, explanation, fix)
        if fix:
            paragraph(f"Fix: {' '.join(fix)}", _INDENT)
        print(end="\n" if spaced else "")


def _shared_sentences(texts: list[str]) -> list[str]:
    counts = Counter(sentence for text in texts for sentence in set(sentences(text)))
    return [sentence for sentence in sentences(texts[0]) if counts[sentence] == len(texts)]


def _print_cases(group: list[ProjectFinding], explanation: list[str], shared_fix: list[str]) -> None:
    """Print the findings of one code, grouping those whose remaining text is the same."""
    alike: dict[tuple[str, str], list[ProjectFinding]] = {}
    for finding in group:
        rest = _without(finding.note.message, explanation), _without(finding.note.fix, shared_fix)
        alike.setdefault(rest, []).append(finding)
    for (message, fix), findings in alike.items():
        width = max(len(finding.place) for finding in findings)
        for finding in findings:
            times = f"  ×{finding.note.count:,}" if finding.note.count > 1 else ""
            place = f"{finding.place:{width}}  " if width else ""
            print(f"{_INDENT}{place}{styled(finding.subject, bold=True)}{times}")
        for line in filter(None, (message, fix and f"Fix: {fix}")):
            paragraph(line, _INDENT * 2)


def _without(text: str, said: list[str]) -> str:
    return " ".join(sentence for sentence in sentences(text) if sentence not in said)


def print_grouped_assumptions(predictions: Iterable[Prediction]) -> None:
    names: dict[str, list[str]] = {}
    for prediction in predictions:
        for assumption in prediction.assumptions:
            names.setdefault(assumption, []).append(prediction.name)
    if names:
        print(styled("Assumed", bold=True))
        for assumption, those in names.items():
            more = [f"{len(those) - _MAX_NAMES:,} more"] if len(those) > _MAX_NAMES else []
            paragraph(f"{listed([*those[:_MAX_NAMES], *more])}: {assumption}", _INDENT)
        print()


def print_changes(all_changes: Sequence[ScheduleChange], revert_code: Mapping[SpecKey, str] | None = None) -> None:
    """Print the changed schedules. `revert_code` has the code that restores each one's old behaviour."""
    for change in all_changes:
        sign, colour = _SIGNS[change.kind]
        place = "" if change.kind is ChangeKind.REMOVED else f"  {change.spec.place}"
        print(f"{styled(f'{sign} {change.kind}', colour, bold=True)} {styled(change.spec.name, bold=True)}{place}")
        for label, words in (("Was: ", change.was), ("Now: " if change.was else "", change.becomes)):
            if words:
                paragraph(label + words, _INDENT)
        for each in change.dates[:_MAX_TASKS]:
            print(f"{_INDENT}{each.where}, in the run created {each.created}")
            print(f"{_INDENT * 2}Was: {each.was}\n{_INDENT * 2}Now: {each.becomes}")
        if others := [each.task for each in change.dates[_MAX_TASKS:]]:
            paragraph(f"The dates also change in {listed_briefly(others)}.", _INDENT)
        if revert_code and (code := revert_code.get(change.spec.key)):
            print(f"{_INDENT}To keep it as it was: {code}")
    if all_changes:
        print()


def change_totals(all_changes: Sequence[ScheduleChange]) -> str:
    counts = Counter(change.kind for change in all_changes)
    return listed(f"{counts[verb]:,} {verb}" for verb in ChangeKind if counts[verb]) or "no schedule changed"


def totals(result: CheckResult, adjective: str = "") -> str:
    errors, warnings = (
        counted(result.count(severity), f"{adjective} {severity}".strip())
        for severity in (Severity.ERROR, Severity.WARNING)
    )
    waived = len(visible(result.waived, verbose=False))
    return f"{errors}, {warnings}" + (f", {waived:,} waived" if waived else "")


def print_unresolved(findings: Iterable[ProjectFinding]) -> None:
    """Report unresolved DAGs on stderr. With JSON or CSV, the reason for the exit status would not be seen."""
    for finding in findings:
        if finding.code in NO_SCHEDULE_CODES:
            print_stderr(unresolved_message(finding.spec, finding.note.message, sorted(finding.note.causes)))
