"""`dagwhen links`: lists the sensors, triggers and assets that connect a project's DAGs."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import click

from dagwhen.engine.errors import InputError
from dagwhen.engine.links.graph import DagLink, LinkKind, LinkResult, LinkStatus
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.runs import hours
from dagwhen.engine.rules.checker import link_findings
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.rules.sensors import SensorUnchecked
from dagwhen.engine.text import counted, listed, printable
from dagwhen.engine.times.formatting import format_duration, iso_in
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.parsing import check_span_order
from dagwhen.engine.times.zones import UTC
from dagwhen.tui.cli import options
from dagwhen.tui.cli.messages import print_later
from dagwhen.tui.cli.reporters import tables
from dagwhen.tui.cli.reporters.exports import write_rows
from dagwhen.tui.cli.session import CommandSession, instant
from dagwhen.tui.widgets.glyphs import SEVERITY_GLYPHS, UNKNOWN

FIELDS = (
    *("kind", "dag", "upstream", "upstream_task", "task", "file", "line"),
    *("status", "problem", "runs", "misses", "first_miss", "longest_wait_hours"),
)
_MATCHES, _STARTS = "✓", "→"
_HEADER = ("Upstream", "Result", "Task")
_MAX_COLUMN_WIDTH = 40


@click.command(
    cls=options.ScheduleCommand,
    epilog="""\b
Examples:
  dagwhen links dags/
  dagwhen links dags:orders --from 2026-03-01 --to 2026-03-31""",
)
@options.source
@options.since
@options.until
@options.output
@options.settings
def links(source: str | None, since: str | None, until: str | None, output: str, **given: Any) -> int:
    """List the links between DAGs, and whether each sensor finds its run.

    Covers the coming year, unless --from or --to is given.
    """
    session = CommandSession(given)
    project = session.project(source)

    def span(prediction: Prediction) -> tuple[Instant | None, Instant | None]:
        return instant(prediction, "from", since), instant(prediction, "to", until)

    # Reject invalid dates and settings even if there are no sensors.
    for prediction in session.resolved(project):
        first, last = span(prediction)
        if last is not None:
            check_span_order(prediction.settings.now if first is None else first, last, prediction.zone)
    found = ProjectLinks(project, span)
    selected = found.selected
    if output == "table":
        _show(found, selected)
    else:
        write_rows(output, FIELDS, [_fields(link, found.result_of(link)) for link in selected])
    if unread := {each.file for each in project.specs if each.problems and not each.dag}:
        print_later(
            f"Links may be missing, as {counted(len(unread), 'file')} could not be read. `dagwhen list` says why."
        )
    return 0


def _fields(link: DagLink, result: LinkResult) -> dict[str, Any]:
    miss, wait = result.first_miss, result.longest_wait
    values = (
        *(
            link.kind.value,
            link.dag,
            link.upstream,
            link.upstream_task,
            link.task,
            str(link.location.file),
            link.location.line,
        ),
        *(result.status.value, result.problem or None, result.runs, result.misses),
        iso_in(miss.run_after, result.zone) if miss else None,
        None if wait is None else hours(wait),
    )
    return dict(zip(FIELDS, values, strict=True))


def _show(found: ProjectLinks, selected: list[DagLink]) -> None:
    if not selected:
        print("No DAG waits for another, or starts one.")
        return

    def severity_rank(name: str) -> int:
        results = [found.result_of(link) for link in found.into(name)]
        return max((2 if each.misses else each.waits_too_long for each in results), default=0)

    # The worst come last, so that they are on screen when the output ends.
    effects = {link.dag: severity_rank(link.dag or "") for link in selected}
    ordered = sorted(selected, key=lambda link: (effects[link.dag], link.dag or ""))
    rows = {link: (printable(link.upstream or UNKNOWN), _result(found, link), _task(link)) for link in ordered}
    widths = [min(max(map(len, column)), _MAX_COLUMN_WIDTH) for column in zip(_HEADER, *rows.values(), strict=True)]

    def line(row: tuple[str, ...]) -> str:
        return "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()

    print(tables.styled(f"    {line(_HEADER)}", bold=True))
    for name, group in groupby(ordered, lambda link: link.dag):
        print(tables.styled(printable(name or "A DAG whose id is unknown"), bold=True) + _about(found, name))
        for link in group:
            glyph, colour = _mark(found, link)
            print(tables.styled(f"  {glyph} {line(rows[link])}", colour))
            for detail in _details(found, link):
                tables.paragraph(printable(detail), "      ")
        print()
    tables.paragraph(_totals([(link, found.result_of(link)) for link in selected]))


def _about(found: ProjectLinks, name: str | None) -> str:
    if not (named := found.project.named(name or "")):
        return "  not among the DAGs that were read" if name else ""
    try:
        prediction = found.project.prediction(named[0])
    except InputError:
        return f"  unresolved  {named[0].place}"
    zone = "" if prediction.zone is UTC else f", {prediction.zone.name}"
    return f"  {printable(prediction.summary)}{zone}  {named[0].place}"


def _mark(found: ProjectLinks, link: DagLink) -> tuple[str, str | None]:
    if link.sensor is None:
        return _STARTS, None
    severities = {finding.severity for finding in link_findings(found, [link])}
    for severity, colour in ((Severity.ERROR, "red"), (Severity.WARNING, "yellow")):
        if severity in severities:
            return SEVERITY_GLYPHS[severity], colour
    if found.is_unchecked(link):
        return UNKNOWN, "cyan"
    return (SEVERITY_GLYPHS[Severity.INFO], "cyan") if severities else (_MATCHES, None)


def _task(link: DagLink) -> str:
    return printable(f"{link.task}: {link.asset}" if link.asset else link.task)


def _is_elsewhere(found: ProjectLinks, link: DagLink) -> bool:
    return link.upstream is not None and not found.project.named(link.upstream)


def _result(found: ProjectLinks, link: DagLink) -> str:
    result = found.result_of(link)
    if link.sensor is None:
        return "triggers it" if link.kind is LinkKind.TRIGGER else "updates its asset"
    if result.runs is None:
        return "is elsewhere" if _is_elsewhere(found, link) else "unknown"
    if result.misses:
        return "every run misses" if result.misses == result.runs else f"{result.misses:,} of {result.runs:,} miss"
    if not result.runs:
        return "no runs wait"
    return f"wait of {format_duration(result.longest_wait)}" if result.longest_wait else "no wait"


def _details(found: ProjectLinks, link: DagLink) -> Iterator[str]:
    for finding in link_findings(found, [link]):
        if finding.code != SensorUnchecked.code or not _is_elsewhere(found, link):
            yield f"{link.location}: {finding.note.message}"
            yield from [f"Fix: {finding.note.fix}"] * bool(finding.note.fix)


def _totals(results: list[tuple[DagLink, LinkResult]]) -> str:
    kinds = Counter(link.kind for link, _ in results)
    sensors = [result for link, result in results if link.sensor]
    statuses = Counter(each.status for each in sensors)
    slow = sum(each.waits_too_long and each.status is LinkStatus.OK for each in sensors)
    counts = {
        "fine": statuses[LinkStatus.OK] - slow,
        "with misses": statuses[LinkStatus.MISSES],
        "with a long wait": slow,
        "unknown": statuses[LinkStatus.UNKNOWN],
    }
    parts = listed(f"{count:,} {words}" for words, count in counts.items() if count)
    sentences = [f"{counted(len(sensors), 'sensor')}: {parts}."] if sensors else []
    names = {LinkKind.TRIGGER: "trigger", LinkKind.ASSET: "asset link"}
    if others := [counted(kinds[kind], noun) for kind, noun in names.items() if kinds[kind]]:
        sentences.append(f"{listed(others)}: `dagwhen forecast` predicts those runs.")
    return " ".join(sentences)
