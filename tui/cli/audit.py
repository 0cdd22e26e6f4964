"""`dagwhen audit`: reports the runs that Airflow missed or that failed, and the commands that repair them."""

from typing import Any

import click

from dagwhen.engine.errors import InputError
from dagwhen.engine.history.project_history import ProjectHistory
from dagwhen.engine.history.rerun_script import script_lines
from dagwhen.engine.queries.audit import audit_project, audit_span, history_limits, repair_steps
from dagwhen.engine.rules.checker import TypedSpan
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.rules.waivers import CheckResult
from dagwhen.engine.text import counted
from dagwhen.engine.times.formatting import format_span
from dagwhen.engine.times.instants import HOUR
from dagwhen.engine.times.zones import UTC
from dagwhen.tui.cli import options
from dagwhen.tui.cli.messages import FAILED, print_later, print_stderr
from dagwhen.tui.cli.reporters import findings as report
from dagwhen.tui.cli.reporters.ci import CI_FORMATS
from dagwhen.tui.cli.reporters.exports import FINDING_FIELDS, finding_fields, write_rows
from dagwhen.tui.cli.reporters.history import print_audit
from dagwhen.tui.cli.reporters.tables import paragraph
from dagwhen.tui.cli.session import CommandSession, print_assumptions, with_progress

AUDIT_FIELDS = (*FINDING_FIELDS, "cause")


@click.command(
    cls=options.ScheduleCommand,
    epilog="""\b
Examples:
  dagwhen audit dags/ --history https://airflow.example.com
  dagwhen audit dags/ --history dag_run.csv --from yesterday --commands""",
)
@options.source
@options.history
@click.option("--from", "since", metavar="T", help="Only runs due at or after this time. Default: the last 30 days.")
@options.until
@click.option("--commands", is_flag=True, help="Print only a shell script that repairs the runs, upstream first.")
@options.strict
@options.ignore
@options.verbose
@options.formats("table", "json", "csv", *CI_FORMATS)
@options.settings
def audit(
    source: str | None,
    history: tuple[str, ...],
    since: str | None,
    until: str | None,
    commands: bool,
    strict: bool,
    ignored: frozenset[str],
    verbose: bool,
    output: str,
    **given: Any,
) -> int:
    """Find the runs that Airflow missed or that failed, and say why.

    Exits with 1 if there is an error. DAGWHEN_TOKEN, or DAGWHEN_USER and DAGWHEN_PASSWORD, sign in to Airflow.
    """
    if commands and output != "table":
        raise InputError("It prints a shell script, which has no other format.", "commands")
    session, span = CommandSession(given), TypedSpan(since, until)
    project, run_history = session.project_and_history(source, history, span, needs_history=True)
    assert run_history
    predictions = session.resolved(project)
    findings = audit_project(run_history, span, lambda specs: with_progress(specs, "Auditing", len(specs)))
    result = CheckResult.of(findings, project.config, ignored)
    shown = report.visible(result.findings, verbose=verbose)
    print_later(*result.waiver_errors, *history_limits(run_history))

    summary = _summary(run_history, span, result, verbose=verbose)
    if commands:
        print(*script_lines(repair_steps(run_history, shown)), sep="\n")
        print_stderr(summary)
    elif output == "table":
        print_audit(shown, repair_steps(run_history, shown))
        if verbose:
            report.print_grouped_assumptions(predictions)
        paragraph(summary)
    elif output in CI_FORMATS:
        CI_FORMATS[output](shown)
        print_stderr(summary)
    else:
        write_rows(
            output, AUDIT_FIELDS, (finding_fields(each) | {"cause": each.note.cause} for each in result.findings)
        )
        report.print_unresolved(result.findings)
        for prediction in predictions:
            print_assumptions(prediction)
    return FAILED if result.fails(strict=strict) or (strict and not project.selected) else 0


def _summary(history: ProjectHistory, span: TypedSpan, result: CheckResult, *, verbose: bool) -> str:
    dags = [history.of(spec) for spec in history.project.selected]
    if not dags:
        return "Audited no DAG."
    spans = [audit_span(dag, history, span) for dag in dags]
    runs = sum(not run.is_missed for dag, own in zip(dags, spans, strict=True) for run in dag.between(*own))
    zone = dags[0].zone if len({dag.zone.name for dag in dags}) == 1 else UTC
    since, until = min(since for since, _ in spans), max(until for _, until in spans)
    covered = format_span(min(max(since, history.history.begins), until), min(until, history.history.until), zone)
    ends = ", where the history ends" if history.history.until < until - HOUR else ""
    notes = 0 if verbose else result.count(Severity.INFO)
    subject = f"{counted(runs, 'run')} of {counted(len(dags), 'DAG')}"
    more = f" --verbose adds {counted(notes, 'note')}." if notes else ""
    return f"Audited {subject}, from {covered}{ends}: {report.totals(result)}.{more}"
