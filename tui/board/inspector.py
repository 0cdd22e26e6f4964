"""What the inspector says of the selected DAG."""

import os
from collections.abc import Sequence

from rich.cells import cell_len

from dagwhen.engine.answers.overview.entry import Entry
from dagwhen.engine.answers.overview.overview import Overview
from dagwhen.engine.links.graph import DagLink
from dagwhen.engine.rules.dag_files import UnresolvedSchedule
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.settings.kinds import FIELDS
from dagwhen.engine.text import printable
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.board.listing import worst_first
from dagwhen.tui.board.words import ahead_words, link_mark, link_words, schedule_words
from dagwhen.tui.drawing import glyphs
from dagwhen.tui.drawing.ink import Ink, Line, Span, side_by_side, wrapped
from dagwhen.tui.drawing.report import Section, heading, note_lines, stacked, when

_MOST_LISTED = 40
_ROOM_FOR_TWO_COLUMNS = 70
_ROOMY = 100
_LONGEST_LINE = 72
_GUTTER = 3
_TITLE_MARGINS = 3
_INDENT = Span("  ")


def report(overview: Overview, entry: Entry, zone: Zone, width: int) -> tuple[Line, ...]:
    """Under the rows it is wide and low, and has two columns."""
    is_wide = width >= _ROOM_FOR_TWO_COLUMNS
    left = min((width - _GUTTER) * 9 // 20, _LONGEST_LINE) if is_wide else width
    right = min(width - _GUTTER - left, _LONGEST_LINE * 4 // 3) if is_wide else width
    links_go_left = width >= _ROOMY and bool(entry.faults) and not entry.problem
    # The pane's title has the name, where it fits.
    name = heading(printable(entry.name), left) if cell_len(entry.name) > width - _TITLE_MARGINS else []
    about = [name, _what_if(entry, left), _schedule(overview, entry, zone, left, is_low=is_wide and width < _ROOMY)]
    into, out_of = _link_sections(overview, entry, left if links_go_left else right)
    faults = _findings(f"{glyphs.BROKEN} Broken by the what-if", entry.broken, right)
    faults += _findings("Findings", [each for each in entry.faults if each not in entry.broken], right)
    notes = _findings("Worth knowing", [each for each in entry.findings or () if each.severity is Severity.INFO], right)
    assumed = _assumptions(overview, entry, left)
    if not is_wide:
        return tuple(stacked([*about, *into, *faults, *out_of, *notes, assumed]))
    first = [*about, *into, *out_of, assumed] if links_go_left else [*about, assumed]
    second = [*faults, *notes] if links_go_left else [*into, *faults, *out_of, *notes]
    return tuple(side_by_side(stacked(first), stacked(second), left + _GUTTER))


def _link_sections(overview: Overview, entry: Entry, width: int) -> tuple[list[Section], list[Section]]:
    """Those of its upstreams, and of its downstreams."""

    def sections(links: list[DagLink], waiting: str, starting: str, *, upstream: bool) -> list[Section]:
        kinds = {
            waiting: [each for each in links if each.sensor],
            starting: [each for each in links if not each.sensor],
        }
        return [_links(overview, title, each, width, upstream=upstream) for title, each in kinds.items()]

    into, out_of = overview.links_into(entry), overview.links.out_of(entry.name)
    if entry.spec.dag and entry.findings is not None and not into and not out_of:
        return [], [wrapped("No link to another DAG was found.", width, Ink.FAINT)]
    return (
        sections(into, "Waits for", "Started by", upstream=True),
        sections(out_of, "Waited for by", "Starts", upstream=False),
    )


def _what_if(entry: Entry, width: int) -> Section:
    if entry.as_read is None:
        return []
    old, new = entry.as_read.stated, entry.spec.stated
    keys = (key for key in FIELDS if old.get(key) != new.get(key))
    changes = (f"{FIELDS[key].label}: {old.get(key, 'unset')} → {new.get(key, 'unset')}" for key in keys)
    return [line for text in ("What-if", *changes) for line in wrapped(printable(text), width, Ink.MANUAL)]


def _schedule(overview: Overview, entry: Entry, zone: Zone, width: int, *, is_low: bool) -> Section:
    """In a low pane, the facts come before the sentence that might push them out of sight."""
    prediction, now = entry.prediction, overview.now
    facts = []
    if prediction and entry.next_run is not None:
        own, *shown = (when(entry.next_run, each, now) for each in dict.fromkeys((prediction.zone, zone)))
        facts += [("Next", f"{own}, {ahead_words(entry.next_run, now)}"), *(("", words) for words in shown)]
    if prediction and prediction.settings.kind.crons:
        facts.append(("Cron", schedule_words(entry)))
    facts.append(("File", _place(overview, entry)))
    lines = [
        line for label, text in facts for line in wrapped(printable(text), width, bullet=Span(f"{label:5}", Ink.MUTED))
    ]
    sentence = wrapped(printable(prediction.description if prediction else entry.problem), width)
    return lines + sentence if is_low else sentence + lines


def _place(overview: Overview, entry: Entry) -> str:
    """From the folder that was opened, whose name is over the board."""
    spec, opened = entry.spec, overview.project.request.paths[0].path
    if spec.file is None:
        return ""
    file = spec.file.name if spec.file == opened else os.path.relpath(spec.file, opened)
    return f"{file}:{spec.line}" if spec.line else file


def _findings(title: str, findings: Sequence[ProjectFinding], width: int) -> list[Section]:
    # An unresolved DAG's problem stands in place of its schedule.
    lines = note_lines((each.note for each in findings[:_MOST_LISTED] if each.code != UnresolvedSchedule.code), width)
    return [[*heading(title, width), *lines, *_more(findings, width)]] if lines else []


def _links(overview: Overview, title: str, links: list[DagLink], width: int, *, upstream: bool) -> Section:
    lines: Section = []
    for link in worst_first(overview, links)[:_MOST_LISTED]:
        outcome = overview.outcome(link)
        glyph, ink, _ = link_mark(link, outcome)
        other = (link.upstream if upstream else link.dag) or "Another DAG"
        task = f".{link.upstream_task}" if upstream and link.sensor and link.upstream_task else ""
        lines += wrapped(printable(f"{other}{task}, by {link.task}"), width, Ink.PLAIN, Span(f"{glyph} ", ink))
        lines += wrapped(printable(link_words(link, outcome)), width, ink if ink is Ink.ERROR else Ink.MUTED, _INDENT)
    return [*heading(title, width), *lines, *_more(links, width)] if links else []


def _more(items: Sequence[object], width: int) -> Section:
    return wrapped(f"and {len(items) - _MOST_LISTED:,} more", width, Ink.MUTED) if items[_MOST_LISTED:] else []


def _assumptions(overview: Overview, entry: Entry, width: int) -> Section:
    texts = entry.prediction.assumptions if entry.prediction else [each.text for each in entry.spec.assumptions]
    texts = [*texts, *(overview.remarks if entry.spec.dag else ())]
    lines = [line for text in texts for line in wrapped(printable(text), width, Ink.MUTED, Span("• ", Ink.MUTED))]
    return [*heading("Assumed", width), *lines] if lines else []
