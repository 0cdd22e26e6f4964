"""`dagwhen manual`: shows the window, logical date and id that a manually triggered run would get."""

from typing import Any

import click

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.manual_trigger import ManualRun, TriggerVia, manual_record, manual_run, parse_trigger
from dagwhen.engine.queries.rerun import rerun
from dagwhen.engine.queries.runs import trade_date_text
from dagwhen.engine.times.formatting import ds_of, format_datetime, format_duration
from dagwhen.tui.cli import options
from dagwhen.tui.cli.reporters import tables
from dagwhen.tui.cli.reporters.exports import write_json, write_rows
from dagwhen.tui.cli.session import CommandSession, errors_for_flag, print_assumptions, required_instant


@click.command(
    cls=options.ScheduleCommand,
    epilog="""\b
Examples:
  dagwhen manual --exchange XNYS --at "2026-11-28 10:00"
  dagwhen manual @daily --reading interval --at now --via cli --logical-date yesterday""",
)
@options.source
@click.option("--at", required=True, metavar="T", help="When the run is triggered.")
@options.via
@options.logical_date
@options.output
@options.settings
def manual(source: str | None, at: str, via: str, logical_date: str | None, output: str, **given: Any) -> int:
    """Show the window and the id that a manual run would get."""
    session = CommandSession(given)
    if (prediction := session.only_prediction(source)) is None:
        return session.status
    instant = required_instant(prediction, "at", at)
    with errors_for_flag("logical_date"):
        trigger = parse_trigger(prediction.settings, instant, TriggerVia(via), logical_date)
    run = manual_run(prediction, trigger)
    if output == "table":
        _describe(prediction, run)
        return session.status
    same_window = run.same_window_as
    fields = manual_record(prediction, run)._asdict() | {
        "same_window_as": same_window and prediction.run_id(same_window)
    }
    for name in ("trade_date", "partition_key"):  # Keep them last: programs read CSV columns by position.
        fields[name] = fields.pop(name)
    if output == "json":
        write_json(fields)
    else:
        write_rows(output, list(fields), [fields])
    print_assumptions(prediction)
    return session.status


def _describe(prediction: Prediction, run: ManualRun) -> None:
    zone, window, date = prediction.zone, run.window, run.logical_date
    rows = [("Triggered", format_datetime(run.trigger.at, zone))]
    if window and date is not None:
        same_window = run.same_window_as
        rows += [
            ("Reads from", format_datetime(window.start, zone)),
            ("up to", f"{format_datetime(window.end, zone)} ({format_duration(window.end - window.start)})"),
            ("Logical date", format_datetime(date, zone)),
            ("ds", ds_of(date)),
            *([(prediction.settings.kind.date_label, day)] if (day := trade_date_text(prediction, window.end)) else []),
            ("Same window as", prediction.run_id(same_window) if same_window else "no scheduled run"),
        ]
    tables.heading(prediction)
    print()
    tables.table(("", ""), [*rows, ("Run id", run.run_id)])
    print()
    tables.paragraph(run.explanation)
    tables.findings(run.notes)
    if run.same_date_as:
        print()
        print(rerun(prediction, run.same_date_as).advice)
