"""`dagwhen check`: reports the findings for a schedule or a project, with an exit status for CI."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import click

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.pairing import ScheduleChange
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.project.source_argument import requests_for
from dagwhen.engine.queries.check import ProjectCheck
from dagwhen.engine.rules.checker import TypedSpan
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.rules.waivers import CheckResult
from dagwhen.engine.text import counted, listed, printable
from dagwhen.tui.cli import options
from dagwhen.tui.cli.messages import FAILED, print_later, print_stderr
from dagwhen.tui.cli.reporters import findings as report
from dagwhen.tui.cli.reporters import tables
from dagwhen.tui.cli.reporters.ci import CI_FORMATS
from dagwhen.tui.cli.reporters.exports import FINDING_FIELDS, finding_fields, write_rows
from dagwhen.tui.cli.session import CommandSession, print_assumptions, with_progress


@click.command(
    cls=options.ScheduleCommand,
    epilog="""\b
Examples:
  dagwhen check "0 18 * * 1-5" --tz America/New_York --against XNYS
  dagwhen check dags/ --strict
  dagwhen check dags/ --base origin/main --format github""",
)
@click.argument("paths", nargs=-1, type=click.Path(readable=False), metavar="[SOURCE]...")
@click.option("--base", metavar="REF", help="Report only what differs from this git commit.")
@options.since
@options.until
@options.strict
@options.ignore
@options.verbose
@options.formats("table", "json", "csv", *CI_FORMATS)
@options.settings
def check(
    paths: tuple[str, ...],
    base: str | None,
    since: str | None,
    until: str | None,
    strict: bool,
    ignored: frozenset[str],
    verbose: bool,
    output: str,
    **given: Any,
) -> int:
    """Check a schedule or a project for problems in the coming year.

    Exits with 1 if there is an error. With no SOURCE, checks the dags folder set in the configuration.
    """
    session = CommandSession(given)
    checked = _CheckResults(base, verbose)
    span = TypedSpan(since, until)
    for request in requests_for(paths, session.request):
        checked.add(session, session.read(request), span, ignored)
    print_later(*checked.result.waiver_errors)
    if output == "table":
        checked.describe()
    elif output in CI_FORMATS:
        CI_FORMATS[output](report.visible(checked.result.findings, verbose=verbose))
        print_stderr(checked.summary)
    else:
        write_rows(output, FINDING_FIELDS, map(finding_fields, checked.result.findings))
        report.print_unresolved(checked.result.findings)
        for prediction in checked.predictions:
            print_assumptions(prediction)
        print_later(*(line for project in checked.projects for line in project.remarks))
    found_nothing = not (checked.size or checked.changes)
    return FAILED if checked.result.fails(strict=strict) or (strict and found_nothing) else 0


@dataclass(eq=False)
class _CheckResults:
    """Collects the results for all the SOURCE arguments."""

    base: str | None
    verbose: bool
    projects: list[LoadedProject] = field(default_factory=list)
    predictions: list[Prediction] = field(default_factory=list)
    changes: list[ScheduleChange] = field(default_factory=list)
    sensors: int = 0
    unchecked_sensors: int = 0
    result: CheckResult = field(default_factory=CheckResult)

    def add(self, session: CommandSession, project: LoadedProject, span: TypedSpan, ignored: Iterable[str]) -> None:
        self.projects.append(project)
        self.predictions += session.resolved(project)
        session.queue_project_remarks(project, release=False)
        check = ProjectCheck(project, span)
        if self.base is None:
            findings = check.findings(lambda specs: with_progress(specs, "Checking", len(specs)))
        else:
            from dagwhen.engine.project.git_base import project_at_commit
            from dagwhen.engine.queries.project_change import ProjectChange

            with project_at_commit(project, self.base) as old:
                project_change = ProjectChange.between(old, project)
                self.changes += project_change.changes()
                findings = project_change.since_base(check)
        self.result += CheckResult.of(map(report.add_flags_to_fix, findings), project.config, ignored)
        self.sensors += len(check.sensors)
        self.unchecked_sensors += len(check.unchecked_sensors)
        if self.base is None:
            print_later(*check.forecast_limits())

    @property
    def size(self) -> int:
        return sum(len(project.selected) for project in self.projects)

    @property
    def is_single_schedule(self) -> bool:
        """Whether a single schedule was named directly. All its findings and assumptions are then shown."""
        return len(self.predictions) == self.size == 1 and not (self.projects[0].is_folder or self.base)

    def describe(self) -> None:
        findings = self.result.findings
        if self.is_single_schedule:
            tables.heading(self.predictions[0])
            report.print_for_schedule(findings, self.predictions[0].name)
            print()
        else:
            report.print_changes(self.changes)
            report.print_by_code(report.visible(findings, verbose=self.verbose))
            if self.verbose:
                report.print_grouped_assumptions(self.predictions)
        print(self.summary)

    @property
    def summary(self) -> str:
        all_dags = all(spec.is_dag for project in self.projects for spec in project.selected)
        subject = counted(self.size, "DAG" if all_dags and self.size else "schedule") + _releases(self.projects)
        sensors = counted(self.sensors, "sensor")
        unchecked = f" {self.unchecked_sensors:,} of {sensors} could not be checked." if self.unchecked_sensors else ""
        if self.base:
            outcome = f"{report.change_totals(self.changes)}; {report.totals(self.result, 'new')}"
            return f"Checked {subject} against {printable(self.base)}: {outcome}.{unchecked}"
        assumed = len({each for prediction in self.predictions for each in prediction.assumptions})
        counts = ((self.result.count(Severity.INFO), "note"), (assumed, "assumption"))
        unseen = "" if self.verbose or self.is_single_schedule else listed(counted(*each) for each in counts if each[0])
        return f"Checked {subject}: {report.totals(self.result)}.{unchecked}" + (
            unseen and f" --verbose adds {unseen}."
        )


def _releases(projects: Sequence[LoadedProject]) -> str:
    releases = dict.fromkeys(
        f"Airflow {project.release or '2 and 3'}" + (f" ({project.origin})" if project.origin else "")
        for project in projects
        if project.release or project.origin
    )
    return f" on {listed(releases)}" if releases else ""
