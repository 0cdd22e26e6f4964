"""The inspector's sections about runs: those at the time cursor, and the chain that decides a deadline."""

from collections.abc import Sequence

from dagwhen.engine.history.runs import Outcome
from dagwhen.engine.queries.overview import Overview, OverviewEntry
from dagwhen.engine.queries.run_bars import Edges, RunBar
from dagwhen.engine.text import counted, printable
from dagwhen.engine.times.formatting import format_day, format_duration, format_span
from dagwhen.engine.times.instants import MINUTE, Instant
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.board.bars import run_marker
from dagwhen.tui.board.labels import format_relative_to
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import Section, heading
from dagwhen.tui.widgets.styled_text import StyleName, TextSpan, wrapped

_MAX_AT_CURSOR = 60
_INDENT = TextSpan("  ")


def deciding_chain(overview: Overview, entry: OverviewEntry | None, edges: Edges) -> list[RunBar]:
    """For the run in view that has the least time to spare before its deadline. Empty if none has a deadline."""
    bars = overview.runs.of(entry.spec).overlapping(edges[0], edges[-1]) if entry else []
    timed = [bar for bar in bars if bar.deadline is not None and bar.outcome not in (Outcome.MISSED, Outcome.FAILED)]
    return overview.runs.chain(max(timed, key=lambda bar: bar.ended - (bar.deadline or 0))) if timed else []


def deadline_section(chain: Sequence[RunBar], zone: Zone, width: int) -> Section:
    if not chain or (deadline := chain[-1].deadline) is None:
        return []
    last = chain[-1]

    def when(instant: Instant) -> str:
        return _clock(instant, zone, deadline)

    margin = format_duration(max(abs(last.ended - deadline) // MINUTE, 1) * MINUTE)
    verb = "Ended" if last.is_over else "Will end"
    words = f"{verb} at {when(last.ended)}, {margin} {'late' if last.lateness else 'early'}."
    if last.bad_day_ended is not None and last.bad_day_ended >= last.ended + MINUTE:
        words += f" On a bad day: {when(last.bad_day_ended)}{', which is late' * (last.bad_day_ended > deadline)}."
    glyph, style, _ = run_marker(last) if last.lateness else TextSpan(glyphs.OK, StyleName.SUCCESS)
    lines = heading(f"Ready by {when(deadline)} on {format_day(zone.day(deadline), year=False)}", width)
    lines += wrapped(words, width, style if last.lateness else StyleName.PLAIN, TextSpan(f"{glyph} ", style))
    for bar in chain if chain[1:] else ():
        step = printable(f"{when(bar.work_started)}–{when(bar.ended)} {bar.dag_id}")
        lines += wrapped(step, width, StyleName.MANUAL, _INDENT)
    return lines


def cursor_section(bars: Sequence[RunBar], since: Instant, until: Instant, zone: Zone, width: int) -> Section:
    """Faults come first, then the runs that start, and then those that go on."""
    by_dag: dict[str, list[RunBar]] = {}
    for bar in sorted(bars, key=lambda bar: (not bar.why, bar.started < since, bar.started, bar.dag_id)):
        by_dag.setdefault(bar.dag_id, []).append(bar)
    lines = heading(format_span(since, until, zone), width, StyleName.MANUAL)
    for name, own in list(by_dag.items())[:_MAX_AT_CURSOR]:
        glyph, style, _ = run_marker(own[0])
        count = sum(bar.runs for bar in own)
        words = _describe(own[0], since, until, zone) + f" ({counted(count, 'run')})" * (count > 1)
        lines += wrapped(printable(f"{name} {words}"), width, bullet=TextSpan(f"{glyph} ", style))
        lines += wrapped(printable(own[0].why), width, StyleName.MUTED, _INDENT)
    if (more := len(by_dag) - _MAX_AT_CURSOR) > 0:
        lines += wrapped(f"and {more:,} more", width, StyleName.MUTED)
    return lines if by_dag else lines + wrapped("Nothing starts or runs.", width, StyleName.MUTED)


def _describe(bar: RunBar, since: Instant, until: Instant, zone: Zone) -> str:
    def when(instant: Instant) -> str:
        return _clock(instant, zone, since)

    superseded = ", and superseded since" * bar.is_superseded
    if bar.outcome is Outcome.MISSED:
        return f"{'missed' if bar.is_real else 'is skipped'} at {when(bar.due)}{superseded}"
    if bar.outcome is Outcome.QUEUED:
        return f"is queued since {when(bar.due)}"
    if bar.started >= until:
        return f"due {when(bar.due)}, {'started' if bar.is_real else 'starts'} {when(bar.started)}"
    times = when(bar.started) + (f"–{when(bar.ended)}" if bar.ended // MINUTE > bar.started // MINUTE else "")
    if bar.outcome is Outcome.FAILED:
        return f"{times}, {'failed' if bar.is_real else 'fails'}{superseded}"
    if bar.waits_for and bar.work_started > max(since, bar.started):
        return f"{times}, {'waited' if bar.is_over else 'waits'} for {bar.waits_for} until {when(bar.work_started)}"
    return times


def _clock(instant: Instant, zone: Zone, beside: Instant) -> str:
    return format_relative_to(instant // MINUTE * MINUTE, zone, beside)
