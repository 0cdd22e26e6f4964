"""`manual`: what a manual trigger reads."""

from typing import Any

import click

from dagwhen.engine.answers.manual import ManualRun, Route, manual_record, manual_run, parse_trigger
from dagwhen.engine.answers.records import trade_date_text
from dagwhen.engine.answers.rerun import rerun
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.times.wording import ds_of, length_words, moment_words
from dagwhen.tui.commands import options, trigger_options
from dagwhen.tui.commands.reporters import tables
from dagwhen.tui.commands.reporters.formats import write_json, write_rows
from dagwhen.tui.commands.session import Session, blaming, required_instant, tell_assumptions


@click.command(
    cls=options.Command,
    epilog="""\b
Examples:
  dagwhen manual --exchange XNYS --at "2026-11-28 10:00"
  dagwhen manual @daily --reading interval --at now --via cli --logical-date yesterday""",
)
@options.source
@click.option("--at", required=True, metavar="T", help="When the run is triggered.")
@trigger_options.via
@trigger_options.logical_date
@options.output
@options.settings
def manual(source: str | None, at: str, via: str, logical_date: str | None, output: str, **given: Any) -> int:
    """Show what a manual trigger would read."""
    session = Session(given)
    if (forecast := session.only_forecast(source)) is None:
        return session.status
    instant = required_instant(forecast, "at", at)
    with blaming("logical_date"):
        trigger = parse_trigger(forecast.settings, instant, Route(via), logical_date)
    run = manual_run(forecast, trigger)
    if output == "table":
        _describe(forecast, run)
        return session.status
    twin = run.same_window_as
    fields = manual_record(forecast, run)._asdict() | {"same_window_as": twin and forecast.run_id(twin)}
    fields["trade_date"] = fields.pop("trade_date")  # Last, since programs count a CSV's columns.
    if output == "json":
        write_json(fields)
    else:
        write_rows(output, list(fields), [fields])
    tell_assumptions(forecast)
    return session.status


def _describe(forecast: Forecast, run: ManualRun) -> None:
    zone, window, date = forecast.zone, run.window, run.logical_date
    rows = [("Triggered", moment_words(run.trigger.at, zone))]
    if window and date is not None:
        twin = run.same_window_as
        rows += [
            ("Reads from", moment_words(window.start, zone)),
            ("up to", f"{moment_words(window.end, zone)} ({length_words(window.end - window.start)})"),
            ("Logical date", moment_words(date, zone)),
            ("ds", ds_of(date)),
            *([("Trade date", day)] if (day := trade_date_text(forecast, window.end)) else []),
            ("Same window as", forecast.run_id(twin) if twin else "no scheduled run"),
        ]
    tables.heading(forecast)
    print()
    tables.table(("", ""), [*rows, ("Run id", run.run_id)])
    print()
    tables.paragraph(run.explanation)
    tables.findings(run.notes)
    if run.date_holder:
        print()
        print(rerun(forecast, run.date_holder).advice)
