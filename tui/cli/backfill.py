"""`dagwhen backfill`: lists the runs that an Airflow backfill would create, and prints its command."""

from typing import Any

import click

from dagwhen.engine.airflow_commands import needs_reprocess_behavior, placeholder_caveats
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries import backfill as backfills
from dagwhen.engine.queries.backfill import Backfill
from dagwhen.engine.queries.runs import require_within_limit, shown_in
from dagwhen.engine.text import counted, printable
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.cli import options
from dagwhen.tui.cli.messages import print_stderr
from dagwhen.tui.cli.reporters import tables
from dagwhen.tui.cli.reporters.exports import write_records
from dagwhen.tui.cli.session import CommandSession, print_assumptions


@click.command(
    cls=options.ScheduleCommand,
    epilog="""\b
Example:
  dagwhen backfill dags:orders --from-date 2026-11-01 --to-date 2026-11-07""",
)
@options.source
@click.option(
    "--from-date", required=True, metavar="T", help="The start of the range, as you would give it to Airflow."
)
@click.option("--to-date", required=True, metavar="T", help="Its end. A date alone means midnight in the default zone.")
@options.show_tz
@options.output
@options.settings
def backfill(source: str | None, from_date: str, to_date: str, show_tz: Zone | None, output: str, **given: Any) -> int:
    """List the runs that an Airflow backfill would create."""
    session = CommandSession(given)
    plans = {each: backfills.backfill(each, from_date, to_date) for each in session.predictions(source)}
    require_within_limit(plan.positions for plan in plans.values())
    if output != "table":
        write_records(output, (row for plan in plans.values() for row in plan.records(shown_in(plan.replay, show_tz))))
    for number, (prediction, plan) in enumerate(plans.items()):
        if output == "table":
            print(end="\n" if number else "")
            _show(prediction, plan, show_tz)
            continue
        print_assumptions(prediction)
        for line in (*plan.surprises, *([plan.command] if plan.positions and plan.command else [])):
            print_stderr(f"{prediction.name}: {line}" if len(plans) > 1 else line)
    return session.status


def _show(prediction: Prediction, plan: Backfill, zone: Zone | None) -> None:
    tables.heading(prediction)
    print()
    if plan.positions:
        tables.runs(shown_in(plan.replay, zone), [plan.positions])
        print()
    for surprise in plan.surprises:
        tables.paragraph(surprise)
    if not (plan.positions and plan.command):
        return
    if plan.surprises:
        print()
    count = len(plan.positions) - plan.deadlocked
    which = (
        f"the first {counted(count, 'run')}"
        if plan.deadlocked
        else "this run"
        if count == 1
        else f"these {count:,} runs"
    )
    print(f"To create {which}:")
    print(f"  {printable(plan.command)}")
    if prediction.settings.release.major == 2:
        again = "add --reset-dagruns --yes"
    else:
        again = f"{'use' if needs_reprocess_behavior(prediction.spec) else 'add'} --reprocess-behavior completed"
    tables.paragraph(" ".join([*placeholder_caveats(prediction.spec), f"To redo runs that have succeeded, {again}."]))
