"""`dagwhen history`: saves Airflow's run history, for a machine that cannot reach Airflow."""

import click

from dagwhen.engine.errors import InputError
from dagwhen.engine.history.files import history_file_lines
from dagwhen.engine.history.sources import DEFAULT_SPAN, read_history
from dagwhen.engine.project.source_argument import is_url
from dagwhen.engine.text import counted
from dagwhen.engine.times.parsing import check_span_order, parse_instant
from dagwhen.engine.times.zones import UTC
from dagwhen.tui.cli.messages import print_stderr
from dagwhen.tui.cli.options import ExamplesCommand
from dagwhen.tui.cli.session import errors_for_flag, fetch_progress
from dagwhen.tui.clock import real_time


@click.command(
    cls=ExamplesCommand,
    epilog="""\b
Example:
  dagwhen history https://airflow.example.com --from "90 days ago" > history.jsonl""",
)
@click.argument("url")
@click.option("--from", "since", metavar="T", help="The runs from this time on, in UTC. Default: the last 30 days.")
def history(url: str, since: str | None) -> int:
    """Print Airflow's runs and DAGs as a file for --history.

    DAGWHEN_TOKEN, or DAGWHEN_USER and DAGWHEN_PASSWORD, sign in. The file has no conf and no notes.
    """
    if not is_url(url):
        raise InputError("Give Airflow's URL, such as https://airflow.example.com.")
    clock = real_time()
    with errors_for_flag("from"):
        begins = clock - DEFAULT_SPAN if since is None else parse_instant(since, UTC, clock)
        check_span_order(begins, clock, UTC)
    with fetch_progress() as progress:
        fetched = read_history([url], begins, clock, details=True, progress=progress)
    for line in history_file_lines(fetched):
        print(line)
    dags = counted(len(fetched.dags or ()), "DAG")
    print_stderr(f"Saved {counted(fetched.count, 'run')} and {dags} from Airflow {fetched.airflow}.")
    return 0
