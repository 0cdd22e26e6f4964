"""`upgrade`: what another release of Airflow does to DAGs that are already running."""

from typing import Any

import click

from dagwhen.engine.releases import NEWEST, Release
from dagwhen.engine.upgrade.impact import RECORD_FIELDS, UpgradeVerdict
from dagwhen.engine.upgrade.project_upgrade import Upgrade
from dagwhen.tui.cli import options
from dagwhen.tui.cli.messages import FAILED, say_last, tell
from dagwhen.tui.cli.reporters import upgrade as report
from dagwhen.tui.cli.reporters.exports import write_rows
from dagwhen.tui.cli.session import CommandSession, blaming, with_progress


@click.command(
    cls=options.ScheduleCommand,
    epilog="""\b
Examples:
  dagwhen upgrade dags/
  dagwhen upgrade dags/ --to 3.1 --diff | git apply""",
)
@options.source
@click.option("--to", metavar="RELEASE", default=NEWEST.text, help=f"The release to move to. Default: {NEWEST}.")
@click.option("--diff", is_flag=True, help="Print a patch that keeps today's runs, for git apply. It writes nothing.")
@click.option("--verbose", "-v", is_flag=True, help="Give every DAG that differs a row, however many there are.")
@options.output
@options.settings
def upgrade(source: str | None, to: str, diff: bool, verbose: bool, output: str, **given: Any) -> int:
    """Say what a later Airflow does to running DAGs.

    It exits with 1 unless they all stay the same. Today's release is the project's, or --airflow.
    """
    session = CommandSession(given)
    with blaming("to"):
        release = Release.parse(to)
    project = session.project(source, required=True)
    session.resolved(project)  # Refuses a bad setting by its flag.
    answer = Upgrade(project, release, session.read, lambda sources: with_progress(sources, "Comparing", len(sources)))
    say_last(*filter(None, [release.caveat]))
    if answer.is_already_upgraded:
        say_last(f"Today's release is taken to be {release} already. If it is another, give it with --airflow.")
    if diff:
        from dagwhen.engine.upgrade.patch import patch_for

        report.write_patch(answer, patch_for(answer))
    elif output == "table":
        report.describe(answer, verbose=verbose)
    else:
        write_rows(output, RECORD_FIELDS, (impact.record for impact in answer.impacts))
        for impact in answer.having(UpgradeVerdict.UNKNOWN):
            tell(f"{impact.spec.place}: {impact.name} is unresolved. {impact.problem}")
    return 0 if len(answer.having(UpgradeVerdict.SAME)) == len(answer.impacts) else FAILED
