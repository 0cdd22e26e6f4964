"""`dagwhen upgrade`: shows how a later Airflow release affects DAGs that are already running."""

from typing import Any

import click

from dagwhen.engine.releases import NEWEST, Release
from dagwhen.engine.upgrade.impact import RECORD_FIELDS, UpgradeVerdict
from dagwhen.engine.upgrade.project_upgrade import Upgrade
from dagwhen.tui.cli import options
from dagwhen.tui.cli.messages import FAILED, print_later, print_stderr
from dagwhen.tui.cli.reporters import upgrade as report
from dagwhen.tui.cli.reporters.exports import write_rows
from dagwhen.tui.cli.session import CommandSession, errors_for_flag, with_progress


@click.command(
    cls=options.ScheduleCommand,
    epilog="""\b
Examples:
  dagwhen upgrade dags/
  dagwhen upgrade dags/ --to 3.1 --diff | git apply""",
)
@options.source
@click.option("--to", metavar="RELEASE", default=NEWEST.text, help=f"The release to move to. Default: {NEWEST}.")
@click.option("--diff", is_flag=True, help="Print a patch for git apply that keeps the current runs. Changes no file.")
@click.option("--verbose", "-v", is_flag=True, help="Show a row for every DAG that differs, however many there are.")
@options.output
@options.settings
def upgrade(source: str | None, to: str, diff: bool, verbose: bool, output: str, **given: Any) -> int:
    """Show how a later Airflow release affects running DAGs.

    Exits with 1 unless they all stay the same. The current release is the project's, or --airflow.
    """
    session = CommandSession(given)
    with errors_for_flag("to"):
        release = Release.parse(to)
    project = session.project(source, required=True)
    session.resolved(project)  # Rejects an invalid setting, naming its flag.
    answer = Upgrade(project, release, session.read, lambda specs: with_progress(specs, "Comparing", len(specs)))
    print_later(*filter(None, [release.caveat]))
    if answer.is_already_upgraded:
        print_later(
            f"The project seems to be on Airflow {release} already. If it is not, give its release with --airflow."
        )
    if diff:
        from dagwhen.engine.upgrade.patch import patch_for

        report.write_patch(answer, patch_for(answer))
    elif output == "table":
        report.describe(answer, verbose=verbose)
    else:
        write_rows(output, RECORD_FIELDS, (impact.record for impact in answer.impacts))
        for impact in answer.having(UpgradeVerdict.UNKNOWN):
            print_stderr(f"{impact.spec.place}: {impact.name} is unresolved. {impact.problem}")
    return 0 if len(answer.having(UpgradeVerdict.SAME)) == len(answer.impacts) else FAILED
