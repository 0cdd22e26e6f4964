"""`dagwhen forecast`: simulates a project's coming runs with their durations, and says when each one ends."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median
from typing import Any

import click

from dagwhen.engine.forecast.project_forecast import forecast
from dagwhen.engine.forecast.runs import ForecastDag, ForecastRun
from dagwhen.engine.history.runs import Cause, Outcome
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.queries.forecast import FORECAST_FIELDS, forecast_records, what_was_assumed
from dagwhen.engine.rules.checker import TypedSpan, forecast_findings
from dagwhen.engine.rules.waivers import CheckResult
from dagwhen.engine.text import counted, listed, printable
from dagwhen.engine.times.formatting import format_day, format_duration, format_time
from dagwhen.engine.times.instants import DAY, MINUTE, Instant
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.cli import options
from dagwhen.tui.cli.messages import print_later
from dagwhen.tui.cli.reporters import findings as report
from dagwhen.tui.cli.reporters import tables
from dagwhen.tui.cli.reporters.exports import write_rows
from dagwhen.tui.cli.session import CommandSession

_MARKS = {Outcome.SUCCESS: "✓", Outcome.FAILED: "✖", Outcome.MISSED: "○"}


@click.command(
    "forecast",
    cls=options.ScheduleCommand,
    epilog="""\b
Examples:
  dagwhen forecast "0 */2 * * *" --takes 170m --max-active-runs 1
  dagwhen forecast dags/ --takes "ingest*=2h" --ready-by report=07:00
  dagwhen forecast dags:report --history https://airflow.example.com""",
)
@options.source
@options.since
@options.until
@options.history
@options.show_tz
@click.option("-v", "--verbose", is_flag=True, help="List every run of a project, not one row for each DAG.")
@options.output
@options.settings
def forecast_command(
    source: str | None,
    since: str | None,
    until: str | None,
    history: tuple[str, ...],
    show_tz: Zone | None,
    verbose: bool,
    output: str,
    **given: Any,
) -> int:
    """Show when each coming run will start and end, given how long runs take.

    Covers a week, unless --from or --to is given.
    """
    session = CommandSession(given)
    project, run_history = session.project_and_history(source, history)
    specs = [spec for spec in project.selected if session.try_open(spec)]
    simulated = forecast(ProjectLinks(project), specs, TypedSpan(since, until).of, run_history)
    dags = {simulated.dags[spec.key]: simulated.runs_of(spec) for spec in specs}
    print_later(*what_was_assumed(simulated))
    if output != "table":
        records = (row for dag, runs in dags.items() for row in forecast_records(dag, runs, show_tz))
        write_rows(output, FORECAST_FIELDS, records)
        return session.status
    findings = CheckResult.of(forecast_findings(simulated, specs), project.config).findings
    if len(dags) == 1 or verbose:
        for dag, runs in dags.items():
            _show_runs(dag, runs, show_tz or dag.prediction.zone)
    else:
        _show_summary(dags, {each.name for each in findings}, show_tz)
    report.print_by_code(findings)
    print(_totals(dags))
    return session.status


def _clock(instant: Instant | None, run: ForecastRun, zone: Zone) -> str:
    """A time of day, with its day where that is not the run's."""
    if instant is None:
        return ""
    day = "" if zone.day(instant) == zone.day(run.run_after) else f"{format_day(zone.day(instant), year=False)} "
    return day + format_time(zone.wall(instant) // MINUTE * MINUTE)


def _result(run: ForecastRun) -> str:
    if run.outcome is Outcome.MISSED:
        return "○ skipped, since max_active_runs are active"
    words = []
    if run.outcome is Outcome.FAILED:
        words.append(
            "dagrun_timeout ends it" if run.cause is Cause.TIMEOUT else f"{run.sensor and run.sensor.task} fails"
        )
    if run.lateness:
        words.append(f"{format_duration(run.lateness)} after its deadline")
    if run.started_by:
        words.append(f"started by {run.started_by.dag.name}")
    if run.queue_time:
        words.append(f"queued for {_rounded(run.queue_time)}")
    if run.sensor and run.sensor_time:
        words.append(f"waits {_rounded(run.sensor_time)} for {run.sensor.upstream}")
    mark = "✖" if run.lateness else _MARKS.get(run.outcome or Outcome.SUCCESS, "")
    return printable(f"{mark} {'; '.join(words)}")


def _show_runs(dag: ForecastDag, runs: Sequence[ForecastRun], zone: Zone) -> None:
    tables.heading(dag.prediction)
    print(f"{_takes(dag).capitalize()}, and max_active_runs is {dag.prediction.settings.max_active_runs}.\n")
    bad_day = any(run.bad_day_ended is not None for run in runs)

    def row(run: ForecastRun) -> Iterator[str]:
        yield from (
            tables.format_timestamp(run.run_after, zone),
            _clock(run.started, run, zone),
            _clock(run.ended, run, zone),
        )
        yield from [_clock(run.bad_day_ended, run, zone)] * bad_day
        yield _result(run)

    tables.table(("Due", "Starts", "Ends", *["On a bad day"] * bad_day, "Result"), (list(row(run)) for run in runs))
    print(end="\n" if runs else "")


def _rounded(length: int) -> str:
    """A measured duration has seconds, which matter only in a short one."""
    return format_duration(length if length < 5 * MINUTE else round(length / MINUTE) * MINUTE)


def _takes(dag: ForecastDag) -> str:
    if dag.takes is None:
        return "no duration is known"
    if dag.bad_day_takes is None:
        return f"a run takes {_rounded(dag.takes)}"
    return f"a run usually takes {_rounded(dag.takes)}, and {_rounded(dag.bad_day_takes)} on a bad day"


def _show_summary(dags: dict[ForecastDag, list[ForecastRun]], in_trouble: set[str], show_tz: Zone | None) -> None:
    """A row for each DAG that has runs, with the ones in trouble last, where they stay on screen."""
    bad_day = any(run.bad_day_ended is not None for runs in dags.values() for run in runs)
    zones = {(show_tz or dag.prediction.zone).name for dag in dags}

    def row(dag: ForecastDag, runs: list[ForecastRun]) -> Iterator[str]:
        zone, ready_by = show_tz or dag.prediction.zone, dag.prediction.settings.ready_by
        first = next((run for run in runs if run.ended is not None), runs[0])
        yield from (printable(dag.name), f"{len(runs):,}", "?" if dag.takes is None else _rounded(dag.takes))
        yield f"{format_day(zone.day(first.run_after), year=False)} {_clock(first.run_after, first, zone)}"
        yield _clock(first.ended, first, zone)
        yield from [_clock(first.bad_day_ended, first, zone)] * bad_day
        yield from [zone.local(first.run_after).tzname() or ""] * (len(zones) > 1)
        in_time = "" if ready_by is None else f" ready by {format_time(ready_by % DAY)}"
        if faults := _faults(runs):
            yield f"✖ {faults}"
        else:
            yield "⚠ falls behind" if dag.name in in_trouble else f"✓{in_time}{_usual_wait(runs)}"

    ordered = sorted(
        ((dag, runs) for dag, runs in dags.items() if runs),
        key=lambda each: (bool(_faults(each[1])), each[0].name in in_trouble),
    )
    header = (
        "DAG",
        "Runs",
        "Takes",
        "Next due",
        "Ends",
        *["On a bad day"] * bad_day,
        *["Zone"] * (len(zones) > 1),
        "Result",
    )
    tables.table(header, (list(row(*each)) for each in ordered))
    print(end="\n" if ordered else "")


def _usual_wait(runs: Sequence[ForecastRun]) -> str:
    waits = [run for run in runs if run.sensor and run.sensor_time]
    if len(waits) * 2 <= len(runs):
        return ""
    ((upstream, _),) = Counter(run.sensor.upstream for run in waits if run.sensor).most_common(1)
    return printable(f" after waiting {_rounded(int(median(run.sensor_time for run in waits)))} for {upstream}")


def _faults(runs: Sequence[ForecastRun]) -> str:
    outcomes = Counter(run.outcome for run in runs)
    counts = {"skipped": outcomes[Outcome.MISSED], "failed": outcomes[Outcome.FAILED]}
    counts["late"] = sum(bool(run.lateness) for run in runs)
    return listed(f"{count:,} {word}" for word, count in counts.items() if count)


def _totals(dags: dict[ForecastDag, list[ForecastRun]]) -> str:
    runs = [run for each in dags.values() for run in each]
    if not runs:
        return "No run is due in that span."
    of = f" of {counted(sum(map(bool, dags.values())), 'DAG')}" if len(dags) > 1 else ""
    return f"Forecast {counted(len(runs), 'run')}{of}: {_faults(runs) or 'none is skipped, fails or is late'}."
