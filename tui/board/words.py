"""A schedule, a next run and a link in the few words that a row has room for."""

from dagwhen.engine.answers.overview.entry import Entry
from dagwhen.engine.answers.overview.overview import Overview
from dagwhen.engine.links.graph import DagLink, LinkKind, LinkResult
from dagwhen.engine.settings.kinds.named import ManualKind
from dagwhen.engine.text import counted, listed, printable
from dagwhen.engine.times.instants import DAY, HOUR, MINUTE, Instant
from dagwhen.engine.times.wording import length_words
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.glyphs import SEVERITY_GLYPHS
from dagwhen.tui.drawing.ink import SEVERITY_INKS, Ink, Span
from dagwhen.tui.drawing.words import moment

_NAMES_LISTED = 3


def schedule_words(entry: Entry) -> str:
    if entry.prediction is None:
        return "unresolved"
    kind = entry.prediction.settings.kind
    if kind.crons and not kind.cuts:
        return "; ".join(cron.text for cron in kind.crons)
    if kind.every:
        return f"every {kind.every}"
    return "manual" if isinstance(kind, ManualKind) else kind.summary


def city(zone: Zone) -> str:
    return zone.name.rpartition("/")[2].replace("_", " ")


def ahead_words(instant: Instant, now: Instant) -> str:
    """In its largest unit, rounded: in 3h."""
    length = instant - now
    if length < MINUTE:
        return "now"
    units = (("y", 365 * DAY, 730 * DAY), ("d", DAY, 2 * DAY), ("h", HOUR, 90 * MINUTE), ("m", MINUTE, 0))
    return next(f"in {(length + size // 2) // size}{unit}" for unit, size, least in units if length >= least)


def near_words(instant: Instant, zone: Zone, beside: Instant) -> str:
    """With as much of its date as tells it from `beside`."""
    days = abs(zone.day(instant) - zone.day(beside))
    return moment(instant, zone, "{day} {month} {clock}" if days > 5 else "{weekday} {clock}" if days else "{clock}")


def few(names: list[str], last: str = "and") -> str:
    more = [counted(len(names) - _NAMES_LISTED + 1, "other")] if len(names) > _NAMES_LISTED else []
    return printable(listed([*names[: _NAMES_LISTED - 1], *more] if more else names, last))


def starter_words(overview: Overview, entry: Entry) -> str:
    """What starts a DAG that no clock does."""
    links, dag = [link for link in overview.links.into(entry.name) if not link.sensor], entry.spec.dag
    upstreams = list(dict.fromkeys(link.upstream for link in links if link.upstream))
    if dag and dag.assets:
        return f"after {few(upstreams)}" if upstreams else f"on updates to {few(list(dag.assets))}"
    if upstreams:
        return f"triggered by {few(upstreams, 'or')}"
    is_manual = entry.prediction and isinstance(entry.prediction.settings.kind, ManualKind)
    return "only when triggered" if is_manual else "not by the clock"


def mark(entry: Entry) -> Span:
    """The worst that there is to say of it, in one cell."""
    if entry.broken:
        return Span(glyphs.BROKEN, SEVERITY_INKS[entry.broken[0].severity])
    faults = entry.faults
    if entry.problem:
        return Span(glyphs.UNKNOWN, Ink.ERROR if faults else Ink.MUTED)
    return Span(SEVERITY_GLYPHS[faults[0].severity], SEVERITY_INKS[faults[0].severity]) if faults else Span(" ")


def link_mark(link: DagLink, outcome: LinkResult | None) -> Span:
    if link.kind is not LinkKind.SENSOR:
        return Span("→", Ink.MUTED)
    if outcome is None:
        return Span("…", Ink.MUTED)
    if outcome.problem:
        return Span(glyphs.UNKNOWN, Ink.WARNING)
    if outcome.misses:
        return Span(glyphs.STALL, Ink.ERROR)
    return Span("⚠", Ink.WARNING) if outcome.waits_too_long else Span(glyphs.FINE, Ink.NOW)


def link_words(link: DagLink, outcome: LinkResult | None) -> str:
    if link.kind is LinkKind.ASSET:
        return f"Through {link.asset}"
    if outcome is None or outcome.problem:
        return outcome.problem if outcome else ""
    if outcome.misses and outcome.misses == outcome.runs:
        return "Misses every run."
    if outcome.misses:
        return f"Misses {outcome.misses:,} of {counted(outcome.runs or 0, 'run')} in a year."
    return f"Waits up to {length_words(outcome.longest_wait)}." if outcome.longest_wait else ""
