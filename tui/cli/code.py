"""`dagwhen code`: prints a schedule as an Airflow DAG."""

from typing import Any

import click

from dagwhen.engine.queries.dag_code import dag_file
from dagwhen.tui.cli import options
from dagwhen.tui.cli.session import CommandSession, print_assumptions


@click.command(
    cls=options.ScheduleCommand, epilog='\b\nExample:\n  dagwhen code "0 6 * * *" --reading interval --tz Europe/Zurich'
)
@options.source
@options.settings
def code(source: str | None, **given: Any) -> int:
    """Print a schedule as Airflow code.

    The code names its timetable class, so it behaves the same on every deployment.
    """
    session = CommandSession(given)
    if prediction := session.only_prediction(source):
        print(dag_file(prediction.settings), end="")
        print_assumptions(prediction)
    return session.status
