"""`rerun`: how to read a window again. dagwhen prints it and never sends it."""

from dataclasses import asdict
from typing import Any

import click

from dagwhen.engine.answers import rerun as reruns
from dagwhen.engine.answers.which import run_meant
from dagwhen.tui.commands import options
from dagwhen.tui.commands.reporters import tables
from dagwhen.tui.commands.reporters.formats import write_json
from dagwhen.tui.commands.session import Session, blaming, tell_assumptions


@click.command(
    cls=options.Command,
    epilog="""\b
Examples:
  dagwhen rerun --exchange XNYS --at "2026-11-26 10:15"
  dagwhen rerun dags/orders.py --at scheduled__2026-11-04T06:00:00+00:00""",
)
@options.source
@click.option("--at", required=True, metavar="T", help="A run's id, or an instant that it reads.")
@click.option("--format", "output", type=click.Choice(["table", "json"]), default="table", help="Default: table.")
@options.settings
def rerun(source: str | None, at: str, output: str, **given: Any) -> int:
    """Say how to read a run's window again."""
    session = Session(given)
    if forecast := session.only_forecast(source):
        with blaming("at"):
            run = run_meant(forecast, at)
        advice = reruns.rerun(forecast, run)
        if output == "json":
            write_json(asdict(advice))
            tell_assumptions(forecast)
        else:
            tables.heading(forecast)
            print()
            tables.table(tables.RUN_HEADER, tables.run_rows(forecast, range(run.position, run.position + 1)))
            print(f"\n{advice.advice}")
    return session.status
