"""The runs that the selected run waits for, and those that wait for it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dagwhen.engine.text import counted, listed
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.wording import length_words
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.ink import Ink, Span, wrapped
from dagwhen.tui.drawing.report import Section, heading, when
from dagwhen.tui.explorer.state import View

if TYPE_CHECKING:
    from dagwhen.engine.links.matching import AwaitedDate
    from dagwhen.engine.links.project_links import RunLink

_MOST_SENSORS = 12
_FINE, _MISSES, _UNKNOWN = (
    Span(f"{glyphs.FINE} ", Ink.NOW),
    Span(f"{glyphs.STALL} ", Ink.ERROR),
    Span("? ", Ink.WARNING),
)
_INDENT = Span("  ")


def sections(view: View, width: int) -> tuple[Section, list[Section]]:
    """A line to go on top if a sensor misses, and the lists."""
    if view.links is None or (run := view.run) is None:
        return [], []
    spec = view.prediction.spec
    awaited, waiting = view.links.awaited_by(spec, run), view.links.waiting_for(spec, run)
    missing = sum(bool(_missed(each)) for each in awaited)
    alarm = wrapped(f"{counted(missing, 'sensor')} will wait in vain.", width, Ink.ERROR, _MISSES) if missing else []
    return alarm, [_waits_for(awaited, run, view.zone, width), _waited_for_by(waiting, run, view.zone, width)]


def _waits_for(sensors: Sequence[RunLink], run: Run, zone: Zone, width: int) -> Section:
    """Those that miss come first."""
    lines: Section = []
    for sensor in sorted(sensors, key=lambda each: not _missed(each))[:_MOST_SENSORS]:
        link = sensor.link
        upstream = ".".join(filter(None, [link.upstream or "Another DAG", link.upstream_task]))
        bullet = _UNKNOWN if sensor.problem else _MISSES if _missed(sensor) else _FINE
        lines += wrapped(f"{upstream}, by {link.task}", width, Ink.PLAIN, bullet)
        words = sensor.problem or _awaited_words(sensor, run, zone)
        lines += wrapped(words, width, Ink.ERROR if _missed(sensor) else Ink.MUTED, _INDENT)
    return _section("Waits for", lines, len(sensors), width)


def _waited_for_by(sensors: Sequence[RunLink], run: Run, zone: Zone, width: int) -> Section:
    lines: Section = []
    for sensor in sensors[:_MOST_SENSORS]:
        bullet = _UNKNOWN if sensor.problem else Span("• ")
        lines += wrapped(f"{sensor.link.dag}, by {sensor.link.task}", width, Ink.PLAIN, bullet)
        lines += wrapped(sensor.problem or f"{_runs_words(sensor.waiting, run, zone)}.", width, Ink.MUTED, _INDENT)
    return _section("Waited for by", lines, len(sensors), width)


def _section(title: str, lines: Section, sensors: int, width: int) -> Section:
    more = wrapped(f"and {sensors - _MOST_SENSORS:,} more", width, Ink.MUTED) if sensors > _MOST_SENSORS else []
    return [*heading(title, width), *lines, *more] if lines else []


def _missed(sensor: RunLink) -> list[AwaitedDate]:
    return [each for each in sensor.awaited if each.run is None]


def _awaited_words(sensor: RunLink, run: Run, zone: Zone) -> str:
    if missed := _missed(sensor):
        others = f" and {len(missed) - 1:,} more" if len(missed) > 1 else ""
        words = f"No run has the logical date {when(missed[0].date, zone, run.run_after)}{others}."
        nearest = [when(each.start, zone, run.run_after) for each in missed[0].nearest]
        return f"{words} Nearest: {listed(nearest)}." if nearest else words
    runs = sorted((each.run for each in sensor.awaited if each.run), key=lambda each: each.run_after)
    wait = runs[-1].run_after - run.run_after
    return _runs_words(runs, run, zone) + (f", {length_words(wait)} after this one." if wait > 0 else ".")


def _runs_words(runs: Sequence[Run], beside: Run, zone: Zone) -> str:
    first, last = (when(each.run_after, zone, beside.run_after) for each in (runs[0], runs[-1]))
    if len(runs) == 1:
        return f"Its run created {first}"
    return f"Its {len(runs):,} runs created from {first} to {last}"
