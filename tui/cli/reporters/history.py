"""Prints a run history for people: an audit's findings, and runs with their outcomes."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from dagwhen.engine.history.causes import Outage
from dagwhen.engine.history.project_history import DagHistory
from dagwhen.engine.history.rerun_script import RerunStep, as_comment, commands_of, script_line
from dagwhen.engine.history.runs import DagRun, Outcome
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.text import counted, listed_briefly, printable
from dagwhen.engine.times.formatting import format_day, format_duration, format_span, format_time
from dagwhen.engine.times.instants import MINUTE, SECOND
from dagwhen.engine.times.zones import UTC, Zone
from dagwhen.tui.cli.reporters import findings as report
from dagwhen.tui.cli.reporters import tables
from dagwhen.tui.widgets.glyphs import SEVERITY_GLYPHS

_MARKS = {Outcome.SUCCESS: "✓", Outcome.FAILED: "✖", Outcome.MISSED: "○", Outcome.RUNNING: "▶", Outcome.QUEUED: "…"}
_INDENT = "    "
_MAX_COMMANDS = 12
_MAX_DAGS_IN_OUTAGE = 60


def print_audit(findings: Sequence[ProjectFinding], steps: Sequence[RerunStep]) -> None:
    """Each outage once, then a row for each DAG and cause, then the commands."""
    outages: dict[Outage, list[ProjectFinding]] = defaultdict(list)
    rows: dict[Hashable, list[ProjectFinding]] = defaultdict(list)
    for finding in findings:
        if (series := finding.note.series) and series.evidence.outage:
            outages[series.evidence.outage].append(finding)
        elif series:
            rows[finding.spec.key, finding.code, finding.note.cause].append(finding)
    for outage in sorted(outages, key=lambda each: each.since):
        _print_outage(outage, outages[outage])
    _print_rows(sorted(rows.values(), key=lambda group: (group[0].severity.rank, group[-1].note.start or 0)))
    report.print_by_code([finding for finding in findings if not finding.note.series])
    _print_commands(steps)


def _label(text: str, findings: Sequence[ProjectFinding]) -> str:
    severity = min((each.severity for each in findings), key=lambda severity: severity.rank)
    return tables.styled(
        f"{SEVERITY_GLYPHS[severity]} {text}", "red" if severity is Severity.ERROR else "cyan", bold=True
    )


def _print_outage(outage: Outage, findings: Sequence[ProjectFinding]) -> None:
    counts: Counter[str] = Counter()
    for finding in findings:
        counts[printable(finding.name)] += finding.note.count
    zone = findings[0].zone if len({each.zone.name for each in findings}) == 1 else UTC
    print(f"{_label('outage', findings)}  {counted(counts.total(), 'run')} of {counted(len(counts), 'DAG')} missed")
    tables.paragraph(outage.describe(zone), _INDENT)
    names = [f"{name} ×{count:,}" if count > 1 else name for name, count in counts.most_common()]
    tables.paragraph(f"Missed: {listed_briefly(names, _MAX_DAGS_IN_OUTAGE)}.", _INDENT)
    print()


def _print_rows(groups: Sequence[Sequence[ProjectFinding]]) -> None:
    for group in groups:
        first, last = group[0], group[-1]
        assert last.note.series
        runs = sum(each.note.count for each in group)
        what = f"{counted(runs, 'run')} {last.note.series.runs[0].outcome}" + (
            f" ({last.note.cause})" if last.note.cause else ""
        )
        when = format_span(first.note.start or 0, last.note.end or 0, last.zone)
        times = f", on {len(group):,} occasions" if len(group) > 1 else ""
        print(f"{_label(printable(last.name), group)}  {what}, due {when}{times}")
        if evidence := printable(last.note.series.evidence.text):
            tables.paragraph(f"The last time: {evidence}" if len(group) > 1 else evidence, _INDENT)
    print(end="\n" if groups else "")


def _print_commands(steps: Sequence[RerunStep]) -> None:
    commands = [command for step in steps for command in commands_of(step)]
    if len(commands) > _MAX_COMMANDS:
        print(f"Add --commands to print the {len(commands):,} commands that repair these, upstream first.\n")
    elif commands:
        print(tables.styled("To repair these, run in this order:", bold=True))
        for command in commands:
            for line in as_comment(command.obstacle):
                print(line)
            if command.line:
                print(script_line(command.line, is_live=not command.obstacle))
        print()


def print_runs(runs: Sequence[tuple[DagHistory, DagRun]], show_tz: Zone | None, *, named: bool) -> None:
    """A table, and under it the evidence for each miss and failure."""

    def row(dag: DagHistory, run: DagRun) -> list[str]:
        zone = show_tz or dag.zone
        has_window = run.start is not None and run.end is not None
        due, start, length = tables.run_times(run.as_scheduled_run._replace(start=run.start or run.date), zone)
        started = took = ""
        if run.started is not None:
            same_day = zone.day(run.started) == zone.day(run.run_after)
            day = "" if same_day else f"{format_day(zone.day(run.started), year=False)} "
            started = day + format_time(zone.wall(run.started) // MINUTE * MINUTE)
            if run.ended is not None:
                unit = MINUTE if run.ended - run.started >= MINUTE else SECOND
                took = format_duration(round((run.ended - run.started) / unit) * unit)
        outcome = f"{_MARKS[run.outcome]} {run.outcome}" if run.outcome else "predicted"
        details = [*filter(None, [run.cause]), *([] if run.is_scheduled else [printable(run.run_type or "")])]
        return [
            due,
            *[printable(run.dag_id)] * named,
            *((start, length) if has_window else ("", "")),
            started,
            took,
            outcome + (f" ({', '.join(details)})" if details else ""),
        ]

    header = ("Due", *["DAG"] * named, "Reads from", "Length", "Started", "Took", "Outcome")
    widest = max((len(run.dag_id) for _, run in runs), default=0) if named else 0
    tables.table(header, (row(*each) for each in runs), (0, widest))
    said = dict.fromkeys(_remark(dag, run, named=named) for dag, run in runs if run in dag.evidence)
    if remarks := [remark for remark in said if remark]:
        print()
        for remark in remarks:
            tables.paragraph(remark)


def _remark(dag: DagHistory, run: DagRun, *, named: bool) -> str:
    evidence = dag.evidence[run]
    name = f"{run.dag_id}: " if named and not evidence.outage else ""
    if other := dag.superseded_by(run):
        return printable(
            f"✓ {run.dag_id + ': ' if named else ''}{other.run_id} has since succeeded with the same dates."
        )
    return printable(f"{_MARKS[run.outcome or Outcome.MISSED]} {name}{evidence.text}") if evidence.text else ""
