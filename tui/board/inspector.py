"""The text of the board's inspector, which describes the selected DAG."""

import os
from collections.abc import Sequence
from dataclasses import replace

from rich.cells import cell_len

from dagwhen.engine.history.runs import DagStatus
from dagwhen.engine.links.graph import DagLink
from dagwhen.engine.queries.overview import Overview, OverviewEntry
from dagwhen.engine.rules.dag_files import NO_SCHEDULE_CODES
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.settings.kinds import FIELDS
from dagwhen.engine.text import printable
from dagwhen.engine.times.formatting import format_duration
from dagwhen.engine.times.instants import MINUTE
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.board.labels import describe_link, link_marker, schedule_text, time_until
from dagwhen.tui.board.run_sections import cursor_section, deadline_section, deciding_chain
from dagwhen.tui.board.view import BoardView, worst_first
from dagwhen.tui.widgets import glyphs
from dagwhen.tui.widgets.formatting import Section, format_instant, heading, join_sections, note_lines
from dagwhen.tui.widgets.styled_text import StyledLine, StyleName, TextSpan, side_by_side, wrapped
from dagwhen.tui.widgets.time_axis import TimeAxis

_MAX_LISTED = 40
_MIN_WIDTH_FOR_TWO_COLUMNS = 70
_WIDE = 100
_LONGEST_LINE = 72
_GUTTER = 3
_TITLE_MARGINS = 3
_INDENT = TextSpan("  ")


def inspector_lines(view: BoardView, entry: OverviewEntry, axis: TimeAxis, width: int) -> tuple[StyledLine, ...]:
    """The text has two columns if the pane is wide, as it is when it is below the rows."""
    overview, zone, is_wide = view.overview, view.zone, width >= _MIN_WIDTH_FOR_TWO_COLUMNS
    left = min((width - _GUTTER) * 9 // 20, _LONGEST_LINE) if is_wide else width
    right = min(width - _GUTTER - left, _LONGEST_LINE * 4 // 3) if is_wide else width
    # The name is the pane's title, unless it is too long.
    name = heading(printable(entry.name), left) if cell_len(entry.name) > width - _TITLE_MARGINS else []
    about = [name, _what_if(entry, left), _schedule(overview, entry, zone, left, is_low=is_wide and width < _WIDE)]
    cursor = _at_cursor(view, axis, right)
    faults = _findings(f"{glyphs.BROKEN} Broken by the what-if", entry.broken, right)
    faults.append(deadline_section(deciding_chain(overview, entry, axis.edges), zone, right))
    faults += _findings("", [each for each in entry.warnings_and_errors if each not in entry.broken], right)
    links_go_left = width >= _WIDE and (any(faults) or bool(cursor)) and not entry.problem
    into, out_of = _link_sections(overview, entry, left if links_go_left else right)
    notes = _findings("Notes", [each for each in entry.findings or () if each.severity is Severity.INFO], right)
    remarks = () if view.chosen else project_remarks(overview)  # Only until the user selects a DAG.
    assumed = join_sections([_assumptions(entry, left), _bullets("The whole project", remarks, left)])
    if not is_wide:
        return tuple(join_sections([cursor, *about, *faults, *into, *out_of, *notes, assumed]))
    first = [*about, *into, *out_of, assumed] if links_go_left else [*about, assumed]
    second = [cursor, *faults, *notes] if links_go_left else [cursor, *faults, *into, *out_of, *notes]
    return tuple(side_by_side(join_sections(first), join_sections(second), left + _GUTTER))


def project_remarks(overview: Overview) -> list[str]:
    has_durations = overview.project.request.history or any("takes" in each.stated for each in overview.project.specs)
    hint = "No duration is known, so each run is a dot. --history or --takes makes it a bar."
    return [*overview.remarks, *([] if has_durations else [hint])]


def _at_cursor(view: BoardView, axis: TimeAxis, width: int) -> Section:
    if view.time_cursor is None or not axis.holds(view.time_cursor) or not view.load or view.load.edges != axis.edges:
        return []
    column = axis.column(view.time_cursor)
    return cursor_section(view.load.in_column(column), axis.edges[column], axis.edges[column + 1], view.zone, width)


def _link_sections(overview: Overview, entry: OverviewEntry, width: int) -> tuple[list[Section], list[Section]]:
    """The sections for upstream links, and those for downstream links."""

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
    if entry.original is None:
        return []
    old, new = entry.original.stated, entry.spec.stated
    keys = (key for key in FIELDS if old.get(key) != new.get(key))
    changes = (f"{FIELDS[key].label}: {old.get(key, 'unset')} → {new.get(key, 'unset')}" for key in keys)
    return [line for text in ("What-if", *changes) for line in wrapped(printable(text), width, StyleName.MANUAL)]


def _schedule(overview: Overview, entry: OverviewEntry, zone: Zone, width: int, *, is_low: bool) -> Section:
    """In a short pane the description comes last, since it could push the other lines out of view."""
    prediction, now = entry.prediction, overview.now
    facts, known, dag = [], overview.runs.of(entry.spec), entry.spec.dag
    if known.status is DagStatus.PAUSED:
        facts.append(("Next", "None, since it is paused"))
    elif prediction and entry.next_run is not None:
        own, *shown = (format_instant(entry.next_run, each, now) for each in dict.fromkeys((prediction.zone, zone)))
        facts += [("Next", f"{own}, {time_until(entry.next_run, now)}"), *(("", words) for words in shown)]
    if prediction and prediction.settings.kind.crons:
        facts.append(("Cron", schedule_text(entry)))
    if known.takes is not None:
        facts.append(("Takes", _duration_text(known.takes, known.bad_day_takes)))
    facts.append(("File", _file_location(overview, entry)))
    facts += [("Owner", ", ".join(dag.owners)), ("Tags", ", ".join(dag.tags))] if dag else []
    lines = [
        line
        for label, text in facts
        for line in wrapped(printable(text), width, bullet=TextSpan(f"{label:6}", StyleName.MUTED))
    ]
    sentence = wrapped(printable(prediction.description if prediction else entry.problem), width)
    for fix in (each.note.fix for each in entry.findings or () if each.code in NO_SCHEDULE_CODES):
        sentence += wrapped(printable(fix), width, StyleName.MUTED)
    return lines + sentence if is_low else sentence + lines


def _duration_text(usual: int, bad_day: int | None) -> str:
    """A measured duration is rounded to minutes."""
    if bad_day is None:
        return format_duration(usual)
    median, slow = (
        format_duration(each if each < MINUTE else round(each / MINUTE) * MINUTE) for each in (usual, bad_day)
    )
    return f"{median} usually" + (f", {slow} on a bad day" if slow != median else "")


def _file_location(overview: Overview, entry: OverviewEntry) -> str:
    """The path is relative to the opened folder, which the board's title names."""
    if (spec := entry.spec).file is None:
        return ""
    opened = overview.project.request.paths[0].path
    file = spec.file.name if spec.file == opened else os.path.relpath(spec.file, opened)
    return f"{file}:{spec.line}" if spec.line else file


def _findings(title: str, findings: Sequence[ProjectFinding], width: int) -> list[Section]:
    # An unresolved DAG's problem is already shown instead of its schedule.
    notes = [each.note for each in findings if each.code not in NO_SCHEDULE_CODES]
    # Missed and failed runs come latest first. Their fix is a script, which is for copying and not for reading.
    faults = [replace(note, fix="") for note in sorted(notes, key=lambda note: -(note.end or 0)) if note.series]
    lines = note_lines(faults[:_MAX_LISTED], width)
    if any(note.severity is Severity.ERROR for note in faults):
        lines += wrapped("Press y to copy the commands that fix this.", width, StyleName.MUTED, _INDENT)
    lines += note_lines([note for note in notes if not note.series][:_MAX_LISTED], width)
    return [[*heading(title, width), *lines, *_more(findings, width)]] if lines else []


def _links(overview: Overview, title: str, links: list[DagLink], width: int, *, upstream: bool) -> Section:
    lines: Section = []
    for link in worst_first(overview, links)[:_MAX_LISTED]:
        outcome = overview.result_of(link)
        glyph, style, _ = link_marker(link, outcome)
        other = (link.upstream if upstream else link.dag) or "Another DAG"
        task = f".{link.upstream_task}" if upstream and link.sensor and link.upstream_task else ""
        lines += wrapped(
            printable(f"{other}{task}, by {link.task}"), width, StyleName.PLAIN, TextSpan(f"{glyph} ", style)
        )
        lines += wrapped(
            printable(describe_link(link, outcome)),
            width,
            style if style is StyleName.ERROR else StyleName.MUTED,
            _INDENT,
        )
    return [*heading(title, width), *lines, *_more(links, width)] if links else []


def _more(items: Sequence[object], width: int) -> Section:
    return wrapped(f"and {len(items) - _MAX_LISTED:,} more", width, StyleName.MUTED) if items[_MAX_LISTED:] else []


def _assumptions(entry: OverviewEntry, width: int) -> Section:
    texts = entry.prediction.assumptions if entry.prediction else [each.text for each in entry.spec.assumptions]
    return _bullets("Assumed", texts, width)


def _bullets(title: str, texts: Sequence[str], width: int) -> Section:
    lines = [
        line
        for text in texts
        for line in wrapped(printable(text), width, StyleName.MUTED, TextSpan("• ", StyleName.MUTED))
    ]
    return [*heading(title, width), *lines] if lines else []
