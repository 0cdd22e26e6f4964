"""`dagwhen compare`: compares two schedules or two versions of a project, or simulates a change of schedule."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import click

from dagwhen.engine.errors import InputError
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.pairing import ChangeKind, SpecPair
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.queries.compare import (
    Comparison,
    code_to_keep_schedule,
    compare_across_switch,
    compare_side_by_side,
    default_comparison,
    with_same_now,
)
from dagwhen.engine.queries.project_change import ProjectChange
from dagwhen.engine.queries.runs import DEFAULT_COUNT, RunRecord, records, require_within_limit
from dagwhen.engine.rules.dag_files import NO_SCHEDULE_CODES
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.rules.templates import DatesChanged
from dagwhen.engine.rules.waivers import CheckResult
from dagwhen.engine.settings.spec import ScheduleSpec, SpecKey
from dagwhen.engine.text import counted, listed
from dagwhen.tui.cli import options
from dagwhen.tui.cli.messages import FAILED, print_later, print_stderr
from dagwhen.tui.cli.reporters import findings as report
from dagwhen.tui.cli.reporters import tables
from dagwhen.tui.cli.reporters.exports import finding_fields, write_json_list, write_rows
from dagwhen.tui.cli.session import CommandSession, errors_for_flag, instant, print_assumptions, with_progress


@click.command(
    cls=options.ScheduleCommand,
    epilog="""\b
Examples:
  dagwhen compare "0 6 * * *"                              its two readings
  dagwhen compare @hourly --reading interval --with cron=@daily --switch-at "tomorrow 01:30"
  dagwhen compare dags:ingest --with cron="0 2 * * *"      the sensors that a move breaks
  dagwhen compare old/ new/                                DAGs paired by id""",
)
@options.sources
@options.changes
@click.option("--switch-at", metavar="T", help="Simulate deploying the new schedule at this time.")
@options.since
@options.count
@options.strict
@options.ignore
@options.verbose
@options.output
@options.settings
def compare(
    sources: tuple[str, ...],
    changes: tuple[str, ...],
    switch_at: str | None,
    since: str | None,
    count: int | None,
    strict: bool,
    ignored: frozenset[str],
    verbose: bool,
    output: str,
    **given: Any,
) -> int:
    """Show what changes between two schedules, or two folders.

    With one source and no --with, compares its two readings. Exits with 1 if the change causes an error.
    """
    if len(sources) > 2:
        raise InputError(f"compare takes one or two sources, not {len(sources)}. If one is a cron, put it in quotes.")
    if since and switch_at:
        raise InputError("It does not apply with --switch-at, where the runs are those around the switch.", "from")
    session, settings = CommandSession(given), options.parse_changes(changes)
    project_change = _project_change(session, sources, settings)
    opened = [
        (session.if_resolved(project_change.old, old), session.if_resolved(project_change.new, new, settings))
        for old, new in project_change.pairs
    ]
    most = DEFAULT_COUNT if count is None else count
    comparisons = [
        _compare(old, new, since, switch_at, most)
        for old, new in with_progress(opened, "Comparing", len(opened))
        if old and new
    ]
    require_within_limit(runs for each in comparisons for _, runs in each.sides.values())
    result = CheckResult.of(
        map(report.add_flags_to_fix, project_change.of_comparisons(comparisons)), project_change.new.config, ignored
    )
    print_later(*result.waiver_errors)
    if output != "table":
        _export(comparisons, result, output)
        _report_unpaired(project_change, sources)
    elif len(comparisons) == len(project_change.pairs) == 1 and not project_change.old.is_folder:
        _describe_one(comparisons[0], result)
    else:
        _describe_many(project_change, comparisons, result, verbose=verbose)
    return FAILED if result.fails(strict=strict) else 0


def _project_change(session: CommandSession, typed: tuple[str, ...], changes: dict[str, str]) -> ProjectChange:
    old = session.project(typed[0] if typed else None)
    new = session.project(typed[1]) if len(typed) == 2 else old
    if changes.get("airflow") and new.request.paths:
        # What a file means, and whether it imports, depends on the release.
        with errors_for_flag("with"):
            new = session.read(replace(new.request, settings={**new.request.settings, "airflow": changes["airflow"]}))
    pairs = _pairs(old, new)
    swaps: dict[SpecKey, tuple[ScheduleSpec, ScheduleSpec]] = {}
    for before, after in pairs:
        if after:
            changed = after.changed(changes, lenient=len(pairs) > 1)
            if prediction := session.if_resolved(old, before):
                changed = changed if len(typed) == 2 or changes else _other_side(prediction, alone=len(pairs) == 1)
                changed = with_same_now(prediction, changed)
            swaps[after.key] = after, changed
    for key in filter(changes.get, changes):
        if swaps and not any(key in changed.stated for _, changed in swaps.values()):
            raise InputError(f"{key} applies to none of these schedules. Leave it out.", "with")
    pairs = [SpecPair(before, after and swaps[after.key][1]) for before, after in pairs]
    return ProjectChange(old, new.with_specs(list(swaps.values())), pairs)


def _pairs(old: LoadedProject, new: LoadedProject) -> list[SpecPair]:
    if len(old.selected) == len(new.selected) == 1 and not (old.is_folder and new.is_folder):
        return [SpecPair(old.selected[0], new.selected[0])]
    return list(ProjectChange.between(old, new).pairs)


def _other_side(prediction: Prediction, *, alone: bool) -> ScheduleSpec:
    try:
        return default_comparison(prediction)
    except InputError as error:
        if alone:
            raise InputError(f"{error} Give a second source, or --with KEY=VALUE.") from None
        return prediction.spec


def _compare(old: Prediction, new: Prediction, since: str | None, switch_at: str | None, count: int) -> Comparison:
    if (at := instant(old, "switch_at", switch_at)) is None:
        return compare_side_by_side(old, new, instant(old, "from", since), count)
    return compare_across_switch(old, new, at, count)


def _export(comparisons: list[Comparison], result: CheckResult, output: str) -> None:
    def runs(side: str) -> Iterator[dict[str, Any]]:
        return (record._asdict() for each in comparisons for record in records(*each.sides[side]))

    if output == "json":
        for opening, rows in (
            ('{\n  "old": ', runs("old")),
            (',\n  "new": ', runs("new")),
            (',\n  "findings": ', map(finding_fields, result.findings)),
        ):
            print(opening, end="")
            write_json_list(rows, "  ", end="")
        print("\n}")
    else:
        write_rows(
            output,
            ("side", *RunRecord._fields),
            (row | {"side": side} for side in ("old", "new") for row in runs(side)),
        )
        for finding in result.findings:
            if finding.code not in NO_SCHEDULE_CODES:
                print_stderr(f"{finding.subject}: {finding.severity} {finding.code}: {finding.note.message}")
    report.print_unresolved(result.findings)
    for each in comparisons:
        print_assumptions(each.old)


def _report_unpaired(project_change: ProjectChange, typed: tuple[str, ...]) -> None:
    changes = project_change.changes()
    for name, verb in zip(typed, (ChangeKind.REMOVED, ChangeKind.ADDED), strict=False):
        if alone := [change.spec.name or name for change in changes if change.kind is verb]:
            print_stderr(f"Only in {name}: {listed(alone)}.")


def _describe_one(comparison: Comparison, result: CheckResult) -> None:
    for side, (prediction, positions) in comparison.sides.items():
        tables.heading(prediction, f"{side.title()}: ")
        # A running schedule with no start date has no first run to number from.
        numbered = not (comparison.switch and side == "old" and prediction.settings.restriction.earliest is None)
        tables.runs(prediction, [positions], numbered=numbered)
        print()
    if comparison.switch:
        tables.paragraph(comparison.switch.summary)
    if not result.findings:
        waived = f", apart from {len(result.waived):,} waived" if result.waived else ""
        print(f"The change causes no findings{waived}.")
        return
    report.print_for_schedule(result.findings, comparison.new.name)
    if (line := code_to_keep_schedule(comparison.old)) and line != code_to_keep_schedule(comparison.new):
        print(f"To keep the old behaviour, write:\n    {line}")


def _describe_many(
    project_change: ProjectChange, comparisons: list[Comparison], result: CheckResult, *, verbose: bool
) -> None:
    changes = project_change.changes()
    report.print_changes(changes, _code_to_revert(comparisons, report.visible(result.findings, verbose=verbose)))
    report.print_by_code(report.visible(result.findings, verbose=verbose))
    if verbose:
        report.print_grouped_assumptions([each.new for each in comparisons])
    outcome = f"{report.change_totals(changes)}; {report.totals(result, 'new')}"
    print(f"Compared {counted(len(project_change.pairs), 'schedule')}: {outcome}.")


def _code_to_revert(comparisons: list[Comparison], findings: list[ProjectFinding]) -> dict[SpecKey, str]:
    affected = {finding.spec.key for finding in findings if finding.code != DatesChanged.code}
    return {each.new.spec.key: code_to_keep_schedule(each.old) for each in comparisons if each.new.spec.key in affected}
