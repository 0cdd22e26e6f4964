"""The inspector's account of what became of a run or what will, and of the history and the forecast as a whole."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dagwhen.engine.history.runs import Cause, DagRun, DagStatus, Outcome
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.rules.forecasts import describe_chain
from dagwhen.engine.text import printable
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.formatting import format_day, format_duration, format_minute, format_span
from dagwhen.engine.times.instants import MINUTE, SECOND, Instant
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.explorer.calendar.outcome_marks import outcome_mark
from dagwhen.tui.explorer.view import ExplorerView
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import Section, format_moment, heading, note_lines
from dagwhen.tui.widgets.styled_text import StyleName, TextSpan, wrapped

if TYPE_CHECKING:
    from dagwhen.engine.forecast.runs import ForecastRun
    from dagwhen.engine.queries.dag_outcomes import DagOutcomes, RunOutcome

_LABEL_WIDTH = 10
_PAST_TENSE = {Outcome.SUCCESS: "succeeded"}


def rounded_duration(length: int) -> str:
    unit = MINUTE if length >= MINUTE else SECOND
    return format_duration(max(round(length / unit), 1) * unit)


def outcome_words(run: RunOutcome) -> str:
    """Such as `missed (busy)` or `ends 30 min late`. Empty for a run that is forecast to go well."""
    late = f"{rounded_duration(run.lateness)} late" if run.lateness else ""
    if real := run.real:
        words = _PAST_TENSE.get(real.outcome, real.outcome) if real.outcome else "in the history"
        words += f" ({real.cause})" if real.cause and real.cause is not Cause.UNKNOWN else ""
        return words + (", superseded" if run.superseded_by else f", {'ends ' * real.is_active}{late}" if late else "")
    if run.outcome is Outcome.MISSED:
        return "will be skipped"
    return "will fail" if run.outcome is Outcome.FAILED else late and f"will end {late}"


def scheduled_outcome_lines(
    prediction: Prediction, outcomes: DagOutcomes | None, run: ScheduledRun, zone: Zone, width: int
) -> Section:
    if outcomes is None:
        return []
    if outcome := outcomes.of(run):
        return outcome_lines(outcomes, outcome, zone, width, is_predicted=True)
    return wrapped(_why_no_outcome(prediction, outcomes, run, zone), width, StyleName.MUTED)


def _why_no_outcome(prediction: Prediction, outcomes: DagOutcomes, run: ScheduledRun, zone: Zone) -> str:
    known, simulated, due = outcomes.known, outcomes.forecast, run.run_after
    if due > outcomes.now and not outcomes.lacks(prediction.timeline, run):
        return f"The forecast ends {format_day(zone.day(simulated.until))}, before this run." if simulated else ""
    if due <= outcomes.now:
        if known is None:
            return ""
        if outcomes.is_edited:
            return "This run is only predicted. The history is of the schedule without your changes."
        if due > known.until:
            return f"The history ends {format_minute(known.until, zone)}, before this run."
        if due < known.since or known.status is DagStatus.NOT_DEPLOYED:
            return "The history has no run of this DAG from that time."
    if known and known.status is DagStatus.PAUSED and not known.between(due, None):
        return "There is no such run, since the DAG is paused."
    if prediction.settings.kind.every:
        return "There is no run at just this time, since a fixed period restarts from each run. See the line below."
    if due > outcomes.now:
        return "The forecast has no such run, since it goes on from the last real one."
    return "The history has no such run. It is no miss, as nothing shows that Airflow ran this schedule then."


def outcome_lines(outcomes: DagOutcomes, run: RunOutcome, zone: Zone, width: int, *, is_predicted: bool) -> Section:
    glyph, style, _ = outcome_mark(run)
    words = outcome_words(run)
    style = StyleName.STRONG if style is StyleName.MUTED else style
    lines = wrapped(words[:1].upper() + words[1:], width, style, TextSpan(f"{glyph} ", style))
    if run.real:
        lines += _real_lines(outcomes, run, run.real, zone, width, is_predicted=is_predicted)
    if run.forecast:
        lines += _forecast_lines(outcomes, run, run.forecast, zone, width)
    return lines


def _clock(instant: Instant | None, zone: Zone, beside: Instant) -> str:
    if instant is None:
        return ""
    days = abs(zone.day(instant) - zone.day(beside))
    form = "{clock}" if not days else "{weekday} {clock}" if days < 6 else "{day} {month} {clock}"
    return format_moment(instant // MINUTE * MINUTE, zone, form)


def _real_lines(
    outcomes: DagOutcomes, run: RunOutcome, real: DagRun, zone: Zone, width: int, *, is_predicted: bool
) -> Section:
    evidence = outcomes.known.evidence.get(real) if outcomes.known else None
    lines = wrapped(printable(evidence.text), width) if evidence else []
    if other := run.superseded_by:
        when = format_minute(other.ended or other.run_after, zone)
        words = f"A {other.run_type or 'later'} run for the same dates succeeded {when}: {other.run_id or 'no id'}"
        lines += wrapped(printable(words), width, StyleName.PLAIN, TextSpan(f"{glyphs.OK} ", StyleName.SUCCESS))
    elif series := outcomes.series_with(run):
        period = format_span(series[0].run_after, series[-1].run_after, zone)
        lines += wrapped(f"It is one of {len(series):,} in a row, due {period}." if series[1:] else "", width)
        harmless = "Its tasks read no date. " if outcomes.known and not outcomes.known.may_read_dates else ""
        purpose = "create it" if real.is_missed else "rerun it"
        lines += wrapped(f"{harmless}Press y for the commands that {purpose}.", width, StyleName.MUTED)
    if real.is_missed:
        return lines
    lines += _predicted_and_real(outcomes, run, real, zone, width, is_predicted=is_predicted)
    if awaited := outcomes.last_awaited(real):
        words = f"It waited for {awaited.dag_id} until {_clock(awaited.ended, zone, run.due)}."
        lines += wrapped(printable(words), width, StyleName.MUTED)
    return lines


def _predicted_and_real(
    outcomes: DagOutcomes, run: RunOutcome, real: DagRun, zone: Zone, width: int, *, is_predicted: bool
) -> Section:
    def clock(instant: Instant | None) -> str:
        return _clock(instant, zone, run.due)

    takes = outcomes.forecast.takes if outcomes.forecast else None
    may_wait = outcomes.spec.dag is not None and bool(outcomes.spec.dag.sensors)
    ends = "" if takes is None or may_wait else clock(run.due + takes)
    took = "" if real.started is None or real.ended is None else rounded_duration(real.ended - real.started)
    rows = [
        ("Started", clock(run.due), clock(real.started)),
        ("Ended", ends if run.deadline is None else f"by {clock(run.deadline)}", clock(real.ended)),
        ("Took", "" if takes is None else rounded_duration(takes) + " + wait" * may_wait, took),
        ("Run type", "scheduled", printable(real.run_type or "")),
    ]
    if not is_predicted:
        return _table([(label, actual) for label, _, actual in rows if actual], width)
    return _table([("", "Predicted", "Happened"), *(row for row in rows if any(row[1:]))], width)


def _table(rows: Sequence[tuple[str, ...]], width: int) -> Section:
    """A row has a label and one or two values. What does not fit goes on to a further line."""
    column = max((len(row[1]) for row in rows if row[2:]), default=0) + 2
    lines: Section = []
    for label, *values in rows:
        start = TextSpan(label.ljust(_LABEL_WIDTH) + (values[0].ljust(column) if values[1:] else ""), StyleName.MUTED)
        style = StyleName.PLAIN if label else StyleName.MUTED
        lines += wrapped(values[-1] or "–", width, style, start)
    return lines


def _forecast_lines(outcomes: DagOutcomes, run: RunOutcome, simulated: ForecastRun, zone: Zone, width: int) -> Section:
    def clock(instant: Instant | None) -> str:
        return _clock(instant, zone, run.due)

    limit = simulated.dag.prediction.settings.max_active_runs
    if simulated.outcome is Outcome.MISSED:
        words = f"max_active_runs is {limit}, and "
        if limit == 1 and (active := outcomes.active_at(run.due)):
            words += f"the run due {clock(active.run_after)} lasts until {clock(active.ended)}."
        else:
            words += "that many are active until a later run is due."
        return wrapped(f"{words} With catchup off, Airflow then creates only the latest run that is due.", width)
    if simulated.started is None or simulated.ended is None:
        return wrapped("It does not start while the DAG is paused.", width)
    if simulated.ended == run.due and run.deadline is None and simulated.outcome is Outcome.SUCCESS:
        return []  # Nothing that bears on it takes any time.

    rows: list[tuple[str, ...]] = []
    if not (run.real and run.real.started):
        queued = f", after {rounded_duration(simulated.queue_time)} at max_active_runs" if simulated.queue_time else ""
        rows.append(("Starts", clock(simulated.started) + queued))
    if simulated.sensor and simulated.sensor_time:
        until = "in vain" if simulated.work_started is None else f"until {clock(simulated.work_started)}"
        rows.append(("Waits for", printable(f"{simulated.sensor.upstream} {until}")))
    bad_day = simulated.bad_day_ended
    slower = f", or {clock(bad_day)} on a bad day" if bad_day and bad_day >= simulated.ended + MINUTE else ""
    rows.append(("Ends", clock(simulated.ended) + slower))
    if run.deadline is not None:
        spare = run.deadline - simulated.ended
        is_in_time = spare >= MINUTE and simulated.outcome is Outcome.SUCCESS
        rows.append(("Ready by", clock(run.deadline) + f", with {rounded_duration(spare)} to spare" * is_in_time))
    chain = f"Decided by {describe_chain(simulated, zone)}." if run.lateness and simulated.chain[1:] else ""
    return [
        *wrapped(printable(_why_it_ends_early(simulated)), width),
        *_table(rows, width),
        *wrapped(printable(chain), width, StyleName.MUTED),
    ]


def _why_it_ends_early(run: ForecastRun) -> str:
    if run.cause is Cause.TIMEOUT:
        return f"dagrun_timeout ends it after {format_duration(run.dag.run_timeout or 0)}."
    if run.sensor and run.work_started is None:
        skipped = " With soft_fail, the run then succeeds and does no work." * run.is_skipped
        return f"Its sensor {run.sensor.task} gives up on {run.sensor.upstream}.{skipped}"
    return ""


def history_section(view: ExplorerView, width: int) -> Section:
    if view.outcomes is None or (known := view.outcomes.known) is None:
        return []
    outcomes, real = view.outcomes, known.runs
    words = "It has no run of this DAG."
    if real:
        words = f"It covers {format_span(min(known.since, real[0].run_after), known.until, view.zone)}."
    if outcomes.is_edited:
        words += " It is of the schedule without your changes, so its runs are on a line of their own."
    elif faults := outcomes.audited_faults:
        missed = sum(run.is_missed for run in faults)
        counts = {"missed": missed, "failed": len(faults) - missed}
        found = " and ".join(f"{count:,} {word}" for word, count in counts.items() if count)
        words += f" In the last 30 days: {found}. Press f to list them."
    notes = () if outcomes.is_edited else outcomes.status_notes
    return [*heading("The history", width), *wrapped(words, width, StyleName.MUTED), *note_lines(notes, width)]


def forecast_section(view: ExplorerView, width: int) -> Section:
    lines: Section = []
    for side, outcomes in (("A", view.outcomes), ("B", view.second_outcomes)):
        if (
            outcomes
            and (simulated := outcomes.forecast)
            and (simulated.takes is not None or outcomes.forecast_findings)
        ):
            words = "No duration is known for this DAG, so none is assumed."
            if simulated.takes is not None:
                measured = ", which is the median in the history" * (simulated.bad_day_takes is not None)
                words = f"A run works for {rounded_duration(simulated.takes)}{measured}."
            lines += heading(f"The forecast{f' of {side}' * bool(view.second)}", width)
            lines += note_lines((each.note for each in outcomes.forecast_findings), width)
            lines += wrapped(words, width, StyleName.MUTED)
    return lines


def downstream_section(view: ExplorerView, width: int) -> Section:
    lines: Section = []
    for subject, findings in (("A" if view.second else "this edit", view.downstream), ("B", view.second_downstream)):
        for finding in findings:
            lines += heading(printable(f"What {subject} does to {finding.name}"), width)
            lines += note_lines([finding.note], width)
    return lines
