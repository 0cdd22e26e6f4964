"""What the inspector says of the selected DAG."""

import os
from collections.abc import Sequence

from rich.cells import cell_len

from dagwhen.engine.links.graph import DagLink
from dagwhen.engine.queries.overview import Overview, OverviewEntry
from dagwhen.engine.rules.dag_files import UnresolvedSchedule
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.settings.kinds import FIELDS
from dagwhen.engine.text import printable
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.board.labels import describe_link, link_marker, schedule_text, time_until
from dagwhen.tui.board.view import worst_first
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import Section, format_instant, heading, join_sections, note_lines
from dagwhen.tui.widgets.styled_text import StyledLine, StyleName, TextSpan, side_by_side, wrapped

_MOST_LISTED = 40
_ROOM_FOR_TWO_COLUMNS = 70
_WIDE = 100
_LONGEST_LINE = 72
_GUTTER = 3
_TITLE_MARGINS = 3
_INDENT = TextSpan("  ")


def inspector_lines(overview: Overview, entry: OverviewEntry, zone: Zone, width: int) -> tuple[StyledLine, ...]:
    """Under the rows it is wide and low, and has two columns."""
    is_wide = width >= _ROOM_FOR_TWO_COLUMNS
    left = min((width - _GUTTER) * 9 // 20, _LONGEST_LINE) if is_wide else width
    right = min(width - _GUTTER - left, _LONGEST_LINE * 4 // 3) if is_wide else width
    links_go_left = width >= _WIDE and bool(entry.faults) and not entry.problem
    # The pane's title has the name, where it fits.
    name = heading(printable(entry.name), left) if cell_len(entry.name) > width - _TITLE_MARGINS else []
    about = [name, _what_if(entry, left), _schedule(overview, entry, zone, left, is_low=is_wide and width < _WIDE)]
    into, out_of = _link_sections(overview, entry, left if links_go_left else right)
    faults = _findings(f"{glyphs.BROKEN} Broken by the what-if", entry.broken, right)
    faults += _findings("Findings", [each for each in entry.faults if each not in entry.broken], right)
    notes = _findings("Worth knowing", [each for each in entry.findings or () if each.severity is Severity.INFO], right)
    assumed = _assumptions(overview, entry, left)
    if not is_wide:
        return tuple(join_sections([*about, *into, *faults, *out_of, *notes, assumed]))
    first = [*about, *into, *out_of, assumed] if links_go_left else [*about, assumed]
    second = [*faults, *notes] if links_go_left else [*into, *faults, *out_of, *notes]
    return tuple(side_by_side(join_sections(first), join_sections(second), left + _GUTTER))


def _link_sections(overview: Overview, entry: OverviewEntry, width: int) -> tuple[list[Section], list[Section]]:
    """Those of its upstreams, and of its downstreams."""

    def sections(links: list[DagLink], waiting: str, starting: str, *, upstream: bool) -> list[Section]:
        kinds = {
            waiting: [each for each in links if each.sensor],
            starting: [each for each in links if not each.sensor],
        }
        return [_links(overview, title, each, width, upstream=upstream) for title, each in kinds.items()]

    into, out_of = overview.links_into(entry), overview.links.out_of(entry.name)
    if entry.spec.dag and entry.findings is not None and not into and not out_of:
        return [], [wrapped("No link to another DAG was found.", width, StyleName.FAINT)]
    return (
        sections(into, "Waits for", "Started by", upstream=True),
        sections(out_of, "Waited for by", "Starts", upstream=False),
    )


def _what_if(entry: OverviewEntry, width: int) -> Section:
    if entry.as_read is None:
        return []
    old, new = entry.as_read.stated, entry.spec.stated
    keys = (key for key in FIELDS if old.get(key) != new.get(key))
    changes = (f"{FIELDS[key].label}: {old.get(key, 'unset')} → {new.get(key, 'unset')}" for key in keys)
    return [line for text in ("What-if", *changes) for line in wrapped(printable(text), width, StyleName.MANUAL)]


def _schedule(overview: Overview, entry: OverviewEntry, zone: Zone, width: int, *, is_low: bool) -> Section:
    """In a low pane, the facts come before the sentence that might push them out of sight."""
    prediction, now = entry.prediction, overview.now
    facts = []
    if prediction and entry.next_run is not None:
        own, *shown = (format_instant(entry.next_run, each, now) for each in dict.fromkeys((prediction.zone, zone)))
        facts += [("Next", f"{own}, {time_until(entry.next_run, now)}"), *(("", words) for words in shown)]
    if prediction and prediction.settings.kind.crons:
        facts.append(("Cron", schedule_text(entry)))
    facts.append(("File", _file_location(overview, entry)))
    lines = [
        line
        for label, text in facts
        for line in wrapped(printable(text), width, bullet=TextSpan(f"{label:5}", StyleName.MUTED))
    ]
    sentence = wrapped(printable(prediction.description if prediction else entry.problem), width)
    return lines + sentence if is_low else sentence + lines


def _file_location(overview: Overview, entry: OverviewEntry) -> str:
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
        glyph, ink, _ = link_marker(link, outcome)
        other = (link.upstream if upstream else link.dag) or "Another DAG"
        task = f".{link.upstream_task}" if upstream and link.sensor and link.upstream_task else ""
        lines += wrapped(
            printable(f"{other}{task}, by {link.task}"), width, StyleName.PLAIN, TextSpan(f"{glyph} ", ink)
        )
        lines += wrapped(
            printable(describe_link(link, outcome)), width, ink if ink is StyleName.ERROR else StyleName.MUTED, _INDENT
        )
    return [*heading(title, width), *lines, *_more(links, width)] if links else []


def _more(items: Sequence[object], width: int) -> Section:
    return wrapped(f"and {len(items) - _MOST_LISTED:,} more", width, StyleName.MUTED) if items[_MOST_LISTED:] else []


def _assumptions(overview: Overview, entry: OverviewEntry, width: int) -> Section:
    texts = entry.prediction.assumptions if entry.prediction else [each.text for each in entry.spec.assumptions]
    texts = [*texts, *(overview.remarks if entry.spec.dag else ())]
    lines = [
        line
        for text in texts
        for line in wrapped(printable(text), width, StyleName.MUTED, TextSpan("• ", StyleName.MUTED))
    ]
    return [*heading("Assumed", width), *lines] if lines else []
