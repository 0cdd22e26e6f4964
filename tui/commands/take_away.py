"""`rerun` and `code`: things to paste elsewhere. dagwhen prints them and never sends them."""

from dataclasses import asdict
from typing import Any

import click

from dagwhen.engine.answers import rerun as reruns
from dagwhen.engine.answers.dag_code import dag_file
from dagwhen.engine.answers.which import run_meant
from dagwhen.tui.commands import options, tables
from dagwhen.tui.commands.formats import write_json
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


@click.command(
    cls=options.Command, epilog='\b\nExample:\n  dagwhen code "0 6 * * *" --reading interval --tz Europe/Zurich'
)
@options.source
@options.settings
def code(source: str | None, **given: Any) -> int:
    """Print a schedule as Airflow code.

    It names its timetable class, so it means the same on every deployment.
    """
    session = Session(given)
    if forecast := session.only_forecast(source):
        print(dag_file(forecast.settings), end="")
        tell_assumptions(forecast)
    return session.status
