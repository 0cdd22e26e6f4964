"""The inspector's lists of the sensors in a run, and of those that wait for it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dagwhen.engine.history.runs import DagRun
from dagwhen.engine.links.matching import AwaitedDate
from dagwhen.engine.links.project_links import RunLink
from dagwhen.engine.text import counted, listed
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.formatting import format_duration
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.explorer.view import ExplorerView
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import Section, format_instant, heading
from dagwhen.tui.widgets.styled_text import StyleName, TextSpan, wrapped

if TYPE_CHECKING:
    from dagwhen.engine.queries.dag_outcomes import DagOutcomes


_MAX_SENSORS = 12
_FINE, _MISSES, _UNKNOWN = (
    TextSpan(f"{glyphs.OK} ", StyleName.NOW),
    TextSpan(f"{glyphs.STALL} ", StyleName.ERROR),
    TextSpan("? ", StyleName.WARNING),
)
_INDENT = TextSpan("  ")


def sensor_sections(view: ExplorerView, width: int) -> tuple[Section, list[Section]]:
    """A warning to show first if a sensor misses, and the lists of sensors in both directions."""
    if view.links is None or (run := view.run) is None:
        return [], []
    spec = view.prediction.spec
    awaited, waiting = view.links.awaited_by(spec, run), view.links.waiting_for(spec, run)
    missing = sum(bool(_missed(each)) for each in awaited)
    alarm = (
        wrapped(f"{counted(missing, 'sensor')} will not find an upstream run.", width, StyleName.ERROR, _MISSES)
        if missing
        else []
    )
    return alarm, [_waits_for(view, awaited, run, width), _waited_for_by(waiting, run, view.zone, width)]


def _waits_for(view: ExplorerView, sensors: Sequence[RunLink], run: ScheduledRun, width: int) -> Section:
    """Sensors that miss are listed first."""
    lines: Section = []
    zone = view.zone
    for sensor in sorted(sensors, key=lambda each: not _missed(each))[:_MAX_SENSORS]:
        link = sensor.link
        upstream = ".".join(filter(None, [link.upstream or "Another DAG", link.upstream_task]))
        fault = None if _missed(sensor) else _real_fault(view.outcomes, sensor)
        bullet = _UNKNOWN if sensor.problem else _MISSES if _missed(sensor) or fault else _FINE
        lines += wrapped(f"{upstream}, by {link.task}", width, StyleName.PLAIN, bullet)
        words = sensor.problem or _awaited_words(sensor, run, zone)
        if fault:
            due = format_instant(fault.run_after, zone, run.run_after)
            words = f"Its run due {due} {'was missed' if fault.is_missed else 'failed'}."
        lines += wrapped(words, width, StyleName.ERROR if bullet is _MISSES else StyleName.MUTED, _INDENT)
    return _sensor_section("Waits for", lines, len(sensors), width)


def _real_fault(outcomes: DagOutcomes | None, sensor: RunLink) -> DagRun | None:
    if outcomes is None or (upstream := sensor.link.upstream) is None:
        return None
    return next(filter(None, (outcomes.upstream_fault(upstream, each.date) for each in sensor.awaited)), None)


def _waited_for_by(sensors: Sequence[RunLink], run: ScheduledRun, zone: Zone, width: int) -> Section:
    lines: Section = []
    for sensor in sensors[:_MAX_SENSORS]:
        bullet = _UNKNOWN if sensor.problem else TextSpan("• ")
        lines += wrapped(f"{sensor.link.dag}, by {sensor.link.task}", width, StyleName.PLAIN, bullet)
        lines += wrapped(
            sensor.problem or f"{_runs_words(sensor.waiting, run, zone)}.", width, StyleName.MUTED, _INDENT
        )
    return _sensor_section("Waited for by", lines, len(sensors), width)


def _sensor_section(title: str, lines: Section, sensors: int, width: int) -> Section:
    more = wrapped(f"and {sensors - _MAX_SENSORS:,} more", width, StyleName.MUTED) if sensors > _MAX_SENSORS else []
    return [*heading(title, width), *lines, *more] if lines else []


def _missed(sensor: RunLink) -> list[AwaitedDate]:
    return [each for each in sensor.awaited if each.run is None]


def _awaited_words(sensor: RunLink, run: ScheduledRun, zone: Zone) -> str:
    if missed := _missed(sensor):
        others = f" and {len(missed) - 1:,} more" if len(missed) > 1 else ""
        words = f"No run has the logical date {format_instant(missed[0].date, zone, run.run_after)}{others}."
        nearest = [format_instant(each.start, zone, run.run_after) for each in missed[0].nearest]
        return f"{words} Nearest: {listed(nearest)}." if nearest else words
    runs = sorted((each.run for each in sensor.awaited if each.run), key=lambda each: each.run_after)
    wait = runs[-1].run_after - run.run_after
    return _runs_words(runs, run, zone) + (f", {format_duration(wait)} after this one." if wait > 0 else ".")


def _runs_words(runs: Sequence[ScheduledRun], beside: ScheduledRun, zone: Zone) -> str:
    first, last = (format_instant(each.run_after, zone, beside.run_after) for each in (runs[0], runs[-1]))
    if len(runs) == 1:
        return f"Its run created {first}"
    return f"Its {len(runs):,} runs created from {first} to {last}"
