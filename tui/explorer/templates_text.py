"""The text of the explorer's templates pane: what the selected run's tasks are given, on one side or two."""

import re
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

from dagwhen.engine.errors import InputError
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.render import manual_values, runs_to_render
from dagwhen.engine.templates.context import DagRunType, RunValues
from dagwhen.engine.templates.output import Line, NumberedLine, PieceKind, RenderedValue, fold_lines
from dagwhen.engine.templates.rendering import render, templates_of
from dagwhen.engine.text import counted, printable
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.formatting import format_datetime
from dagwhen.tui.explorer.inspector import InspectorText
from dagwhen.tui.explorer.view import ExplorerView
from dagwhen.tui.widgets.styled_text import StyledLine, StyleName, TextSpan, shortened, side_by_side, text_of, wrapped

_MAX_VALUES = 60  # More would make a held key lag.
_MIN_COLUMN_WIDTH = 34
_MIN_HEIGHT_FOR_CONTEXT = 16  # From this height, the lines next to a date are shown too.
_GAP = 2
_WORD = re.compile(r"\S+\s*|\s+")
_STYLES = {PieceKind.TEXT: StyleName.PLAIN, PieceKind.VALUE: StyleName.PLAIN, PieceKind.RUN_TIME: StyleName.MUTED}
_RUN_NAMES = {
    DagRunType.SCHEDULED: "run of",
    DagRunType.MANUAL: "manual run of",
    DagRunType.ASSET_TRIGGERED: "if assets start a run on",
}


def templates_text(view: ExplorerView) -> InspectorText:
    width, run = max(view.templates_size.width, 10), _first_run(view)
    title = "Templates" + (f" · {_RUN_NAMES[run.run_type]} {format_datetime(run.run_after, view.zone)}" if run else "")
    lines = wrapped(view.notice, width, StyleName.MANUAL)
    if problem := _nothing_to_show(view, run):
        return InspectorText(title, (*lines, *wrapped(problem, width, StyleName.MUTED)))
    assert run
    sides = [_rendered(view.prediction, run)]
    if view.second and not view.trigger:
        sides.append(_rendered(view.second, _scheduled(view.second, view.second_run)))
        lines += _in_columns([[_side_heading(view, side)] for side in (0, 1)], width, labelled=False)
    column = (width - _GAP) // 2 if sides[1:] and _fits_two_columns(width) else width - 2 * bool(sides[1:])
    task, context = None, int(view.templates_size.height >= _MIN_HEIGHT_FOR_CONTEXT)
    for pair in zip_longest(*sides):
        value = next(filter(None, pair)).value
        lines += [()] if task not in (None, value.task) else []
        task = value.task
        where = "" if value.file.suffix == ".py" else f"  {printable(value.file.name)}"
        heading = (TextSpan(task, StyleName.STRONG), TextSpan(f"  {value.field}{where}", StyleName.MUTED))
        lines += _hard_wrapped(heading, width, 0)
        lines += _in_columns([_body(each, column, side, context) for side, each in enumerate(pair)], width)
        lines += wrapped(value.doubt, width, StyleName.MUTED)
    if (more := len(templates_of(view.prediction).values) - _MAX_VALUES) > 0:
        lines += [(), *wrapped(f"`dagwhen render` shows {more:,} more.", width, StyleName.MUTED)]
    return InspectorText(title, tuple(lines))


def _scheduled(prediction: Prediction, run: ScheduledRun | None) -> RunValues | None:
    return RunValues.scheduled(prediction, run) if run else None


def _first_run(view: ExplorerView) -> RunValues | None:
    if view.trigger:
        return (
            None
            if not view.manual or isinstance(view.manual, InputError)
            else manual_values(view.prediction, view.manual)
        )
    if view.prediction.settings.kind.is_time_based:
        return _scheduled(view.prediction, view.run)
    return next(runs_to_render(view.prediction, view.at, 1), None)


def _nothing_to_show(view: ExplorerView, run: RunValues | None) -> str:
    if view.prediction.spec.dag is None:
        return "Only a DAG has templates. Press o to open a DAG file, or press p to close this pane."
    if not templates_of(view.prediction).values:
        return "No task of this DAG was seen to have a template. Press p to close this pane."
    if isinstance(view.manual, InputError):
        return str(view.manual)
    return "" if run else "There is no scheduled run. Press m to see what a manual run is given."


def _rendered(prediction: Prediction, run: RunValues | None) -> list[RenderedValue]:
    return render(prediction, run, templates_of(prediction).values[:_MAX_VALUES]) if run else []


def _side_heading(view: ExplorerView, side: int) -> StyledLine:
    prediction, run = ((view.prediction, view.run), (view.second, view.second_run))[side]
    assert prediction
    text = f"{'AB'[side]} {prediction.summary}" + ("" if run else ": no run")
    return (TextSpan(shortened(printable(text), view.templates_size.width // 2 - _GAP), _date_style(side)),)


def _date_style(side: int) -> StyleName:
    return (StyleName.WINDOW, StyleName.SIDE_B)[side]


def _fits_two_columns(width: int) -> bool:
    return width >= 2 * _MIN_COLUMN_WIDTH + _GAP


def _in_columns(bodies: list[list[StyledLine]], width: int, *, labelled: bool = True) -> list[StyledLine]:
    if len(bodies) == 1:
        return bodies[0]
    if _fits_two_columns(width):
        return side_by_side(bodies[0], bodies[1], (width - _GAP) // 2 + _GAP)
    return [
        (TextSpan(("  " if at else f"{'AB'[side]} ") * labelled, _date_style(side)), *line)
        for side, body in enumerate(bodies)
        for at, line in enumerate(body)
    ]


def _body(rendered: RenderedValue | None, width: int, side: int, context: int) -> list[StyledLine]:
    if rendered is None:
        return []
    if rendered.error:
        return wrapped(printable(rendered.error.message), width, StyleName.ERROR, TextSpan("✖ ", StyleName.ERROR))
    rows = fold_lines(rendered.lines, context)
    digits = len(str(max(row.number for row in rows))) if rows[1:] else 0
    indents = [len(row.line[0].text) - len(row.line[0].text.lstrip(" ")) for row in rows if row.line]
    return [line for row in rows for line in _row(row, digits, min(indents, default=0), width, side)]


def _row(row: NumberedLine, digits: int, indent: int, width: int, side: int) -> list[StyledLine]:
    if row.folded:
        return [(TextSpan(f"{'⋮':>{digits}} {counted(row.folded, 'line')}", StyleName.FAINT),)]
    gutter = f"{row.number:>{digits}} " if digits else "  "
    return _hard_wrapped((TextSpan(gutter, StyleName.FAINT), *_spans(row.line, indent, side)), width, len(gutter) + 2)


def _spans(line: Line, indent: int, side: int) -> list[TextSpan]:
    return [
        TextSpan(printable(text[0 if at else indent :].expandtabs(4)), _STYLES.get(kind) or _date_style(side))
        for at, (text, kind) in enumerate(line)
    ]


def _hard_wrapped(line: StyledLine, width: int, hanging: int) -> list[StyledLine]:
    """Wrap code, keeping its spaces."""
    rows: list[list[TextSpan]] = [[]]
    room, hanging = width, min(hanging, width // 2)
    for word in _words(line):
        parts: list[StyledLine] = [word]
        if cell_len(text_of(word).rstrip()) > width - hanging:
            parts = [(span._replace(text=text),) for span in word for text in chop_cells(span.text, width - hanging)]
        for part in parts:
            if cell_len(text_of(part).rstrip()) > room:
                rows.append([TextSpan(" " * hanging)])
                room = width - hanging
            rows[-1] += part
            room -= cell_len(text_of(part))
    return [_clipped(row, width) for row in rows]


def _words(line: StyledLine) -> list[StyledLine]:
    """A date is never split at its space, nor from its quotes."""
    words: list[StyledLine] = []
    for span in line:
        is_date = span.style in (StyleName.WINDOW, StyleName.SIDE_B)
        for text in [span.text] if is_date else _WORD.findall(span.text):
            before = words.pop() if words and not words[-1][-1].text.endswith(" ") else ()
            words.append((*before, span._replace(text=text)))
    return words


def _clipped(row: list[TextSpan], width: int) -> StyledLine:
    """Only trailing spaces can be beyond the edge."""
    while row and cell_len(text_of(tuple(row))) > width and row[-1].text.endswith(" "):
        last = row.pop()
        row += [last._replace(text=last.text.rstrip(" "))] if last.text.strip(" ") else []
    return tuple(row)
