"""`dagwhen slots`: names the times of day at which the fewest DAGs run."""

from typing import Any

import click

from dagwhen.engine.queries.overview import Overview, OverviewEntry
from dagwhen.engine.queries.quiet_slots import (
    DAYS_SEARCHED,
    QuietSlot,
    load_by_time_of_day,
    parse_job_length,
    quiet_slots,
)
from dagwhen.engine.queries.run_bars import project_bars
from dagwhen.engine.text import counted, listed_briefly
from dagwhen.engine.times.formatting import format_duration, format_time
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.cli import options
from dagwhen.tui.cli.messages import print_later
from dagwhen.tui.cli.reporters import tables
from dagwhen.tui.cli.reporters.exports import write_rows
from dagwhen.tui.cli.session import CommandSession, errors_for_flag

SLOT_FIELDS = ("from", "to", "start", "cron", "zone", "usually_running", "most_running")


@click.command(
    cls=options.ScheduleCommand,
    epilog="""\b
Examples:
  dagwhen slots dags/ --length 45m
  dagwhen slots dags/ --history https://airflow.example.com --show-tz Europe/Zurich""",
)
@options.source
@click.option("--length", metavar="DURATION", default="1h", help="How long the new job takes. Default: 1h.")
@click.option("-n", "count", type=click.IntRange(1), default=5, metavar="N", help="At most this many. Default: 5.")
@options.history
@options.show_tz
@options.output
@options.settings
def slots(
    source: str | None,
    length: str,
    count: int,
    history: tuple[str, ...],
    show_tz: Zone | None,
    output: str,
    **given: Any,
) -> int:
    """Find the quietest times of day for a new daily job."""
    with errors_for_flag("length"):
        takes = parse_job_length(length)
    session = CommandSession(given)
    project, run_history = session.project_and_history(source, history, required=True)
    specs = [spec for spec in project.selected if session.try_open(spec)]
    overview = Overview.of(project, [OverviewEntry.of(project, spec) for spec in project.specs])
    overview = overview.with_bars(project_bars(project, run_history))
    zone = show_tz or overview.zone
    found = quiet_slots(load_by_time_of_day(overview, map(overview.entry, specs), zone), takes, count)
    untimed = [each for each in specs if overview.runs.of(each).takes is None and overview.entry(each).next_run]
    if names := [spec.name for spec in untimed]:
        print_later(
            f"No duration is known for {listed_briefly(names)}, so only the start of each run counts. "
            "Give --takes or --history."
        )
    if output != "table":
        write_rows(output, SLOT_FIELDS, (_record(slot, zone) for slot in found))
        return session.status
    rows = ([each.period, format_time(each.start), each.cron, str(each.usual), str(each.most)] for each in found)
    tables.table(("Quiet", "Start at", "Cron", "DAGs running, usually", "At most"), rows)
    print()
    tables.paragraph(
        f"For a job of {format_duration(takes)} beside {counted(len(specs), 'DAG')}, "
        f"over the next {DAYS_SEARCHED} days. Times are in {zone.name}."
    )
    return session.status


def _record(slot: QuietSlot, zone: Zone) -> dict[str, object]:
    values = (*map(format_time, (slot.since, slot.until, slot.start)), slot.cron, zone.name, slot.usual, slot.most)
    return dict(zip(SLOT_FIELDS, values, strict=True))
