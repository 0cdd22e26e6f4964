"""Short labels for the board: a schedule, the time to its next run, and the state of a link."""

from dagwhen.engine.links.graph import DagLink, LinkKind, LinkResult
from dagwhen.engine.queries.overview import Overview, OverviewEntry
from dagwhen.engine.text import counted, listed, printable
from dagwhen.engine.times.formatting import format_duration
from dagwhen.engine.times.instants import DAY, HOUR, MINUTE, Instant
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import format_moment
from dagwhen.tui.widgets.glyphs import SEVERITY_GLYPHS
from dagwhen.tui.widgets.styled_text import SEVERITY_STYLES, StyleName, TextSpan

_NAMES_LISTED = 3


def schedule_text(entry: OverviewEntry) -> str:
    if entry.prediction is None:
        return "unresolved"
    kind = entry.prediction.settings.kind
    if kind.crons and not kind.cutoffs:
        return "; ".join(cron.text for cron in kind.crons)
    if kind.every:
        return f"every {kind.every}"
    return "manual" if kind.is_manual_only else kind.summary


def city(zone: Zone) -> str:
    return zone.name.rpartition("/")[2].replace("_", " ")


def time_until(instant: Instant, now: Instant) -> str:
    """Rounded to its largest unit, such as `in 3h`."""
    length = instant - now
    if length < MINUTE:
        return "now"
    units = (("y", 365 * DAY, 730 * DAY), ("d", DAY, 2 * DAY), ("h", HOUR, 90 * MINUTE), ("m", MINUTE, 0))
    return next(f"in {(length + size // 2) // size}{unit}" for unit, size, least in units if length >= least)


def format_relative_to(instant: Instant, zone: Zone, beside: Instant) -> str:
    """The time, with as much of the date as is needed to distinguish it from `beside`."""
    days = abs(zone.day(instant) - zone.day(beside))
    return format_moment(
        instant, zone, "{day} {month} {clock}" if days > 5 else "{weekday} {clock}" if days else "{clock}"
    )


def list_some(names: list[str], last: str = "and") -> str:
    more = [counted(len(names) - _NAMES_LISTED + 1, "other")] if len(names) > _NAMES_LISTED else []
    return printable(listed([*names[: _NAMES_LISTED - 1], *more] if more else names, last))


def describe_trigger(overview: Overview, entry: OverviewEntry) -> str:
    """What starts a DAG that has no time-based schedule."""
    links, dag = [link for link in overview.links.into(entry.name) if not link.sensor], entry.spec.dag
    upstreams = list(dict.fromkeys(link.upstream for link in links if link.upstream))
    if dag and dag.assets:
        return f"after {list_some(upstreams)}" if upstreams else f"on updates to {list_some(list(dag.assets))}"
    if upstreams:
        return f"triggered by {list_some(upstreams, 'or')}"
    is_manual = entry.prediction and entry.prediction.settings.kind.is_manual_only
    return "only when triggered" if is_manual else "not by the clock"


def status_marker(entry: OverviewEntry) -> TextSpan:
    """One glyph for the entry's worst problem."""
    if entry.broken:
        return TextSpan(glyphs.BROKEN, SEVERITY_STYLES[entry.broken[0].severity])
    warnings_and_errors = entry.warnings_and_errors
    if entry.problem:
        return TextSpan(glyphs.UNKNOWN, StyleName.ERROR if warnings_and_errors else StyleName.MUTED)
    return (
        TextSpan(SEVERITY_GLYPHS[warnings_and_errors[0].severity], SEVERITY_STYLES[warnings_and_errors[0].severity])
        if warnings_and_errors
        else TextSpan(" ")
    )


def link_marker(link: DagLink, outcome: LinkResult | None) -> TextSpan:
    if link.kind is not LinkKind.SENSOR:
        return TextSpan("→", StyleName.MUTED)
    if outcome is None:
        return TextSpan("…", StyleName.MUTED)
    if outcome.misses:
        return TextSpan(glyphs.STALL, StyleName.ERROR)
    if outcome.problem:
        return TextSpan(glyphs.UNKNOWN, StyleName.WARNING)
    return TextSpan("⚠", StyleName.WARNING) if outcome.waits_too_long else TextSpan(glyphs.OK, StyleName.NOW)


def describe_link(link: DagLink, outcome: LinkResult | None) -> str:
    if link.kind is LinkKind.ASSET:
        return f"Through {link.asset}"
    if outcome is None or outcome.problem:
        return outcome.problem if outcome else ""
    if outcome.misses and outcome.misses == outcome.runs:
        return "Misses every run."
    if outcome.misses:
        return f"Misses {outcome.misses:,} of {counted(outcome.runs or 0, 'run')} in a year."
    return f"Waits up to {format_duration(outcome.longest_wait)}." if outcome.longest_wait else ""
