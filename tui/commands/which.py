"""`which`: the runs that read an instant."""

from typing import Any

import click

from dagwhen.engine.answers.records import records
from dagwhen.engine.answers.runs import total_within_limit
from dagwhen.engine.answers.which import readers
from dagwhen.tui.commands import options
from dagwhen.tui.commands.reporters import tables
from dagwhen.tui.commands.reporters.formats import write_records
from dagwhen.tui.commands.session import Session, required_instant, tell, tell_assumptions

_READERS_EXPLAINED = 3


@click.command(
    cls=options.Command,
    epilog="""\b
Examples:
  dagwhen which --exchange XNYS --at "2026-11-26 10:15"
  dagwhen which dags/ --at "yesterday 14:30 UTC\"""",
)
@options.source
@click.option("--at", required=True, metavar="T", help="The instant, such as a trade's time.")
@options.output
@options.settings
def which(source: str | None, at: str, output: str, **given: Any) -> int:
    """Find the runs that read an instant."""
    session = Session(given)
    answers = [(each, readers(each, required_instant(each, "at", at))) for each in session.forecasts(source)]
    total_within_limit(span for _, answer in answers for span in answer.spans)
    if output != "table":
        write_records(output, (row for each, answer in answers for span in answer.spans for row in records(each, span)))
    for number, (forecast, answer) in enumerate(answers):
        if output != "table":
            tell_assumptions(forecast)
            if not answer.spans:
                tell(f"{forecast.name}: {answer.explanation}")
            continue
        print(end="\n" if number else "")
        tables.heading(forecast)
        print()
        tables.paragraph(answer.explanation)
        tables.table(tables.RUN_HEADER, (row for span in answer.spans for row in tables.run_rows(forecast, span)))
        if answer.count <= _READERS_EXPLAINED:
            for run in (run for span in answer.spans for run in forecast.timeline.runs(span.start, span.stop)):
                print(f"Run id: {forecast.run_id(run)}")
    return session.status
