"""Finds where the same run's templates give other dates after a change."""

import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import NamedTuple
from weakref import WeakKeyDictionary, ref

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.templates.context import RunValues
from dagwhen.engine.templates.output import Line, PieceKind, RenderedValue, dates_in, line_text
from dagwhen.engine.templates.rendering import is_started_by_assets, render, sample_runs, templates_of
from dagwhen.engine.text import printable
from dagwhen.engine.times.formatting import format_datetime

_MAX_LINE = 110


class DatedLine(NamedTuple):
    rendered: RenderedValue
    line: Line

    @property
    def dates(self) -> list[str]:
        """The digits of the dates in the line, since 2026-03-08 and 20260308 are the same date."""
        return [re.sub(r"\D", "", date) or date for date in dates_in(self.line)]

    @property
    def without_dates(self) -> str:
        return "".join("\0" if kind is PieceKind.DATE else "".join(text.split()) for text, kind in self.line)

    def excerpt(self, other: "DatedLine | None" = None) -> str:
        """The line, cut down around its first date that the other line does not have in the same place."""
        text = line_text(self.line)
        places = [at for at, piece in enumerate(self.line) if piece.kind is PieceKind.DATE]
        pairs = zip_longest(self.dates, other.dates if other else ())
        first = next((at for at, (own, theirs) in zip(places, pairs, strict=False) if own != theirs), places[0])
        start = max(min(len(line_text(self.line[:first])) - _MAX_LINE // 2, len(text.rstrip()) - _MAX_LINE), 0)
        cut = " ".join(printable(text[start : start + _MAX_LINE]).split())
        return "…" * bool(text[:start].strip()) + cut + "…" * bool(text[start + _MAX_LINE :].strip())


class DateChange(NamedTuple):
    """The first line of one task in which the dates differ."""

    task: str
    created: str  # When the run is created, as text.
    old: DatedLine
    new: DatedLine

    @property
    def where(self) -> str:
        return f"{self.task}, {self.new.rendered.value.field}"

    @property
    def was(self) -> str:
        return self.old.excerpt(self.new)

    @property
    def becomes(self) -> str:
        return self.new.excerpt(self.old)


_FOUND: WeakKeyDictionary[Prediction, tuple["ref[Prediction]", list[DateChange]]] = WeakKeyDictionary()


def date_changes(old: Prediction, new: Prediction) -> list[DateChange]:
    """One for each task that has dates on both sides, from the first run in which they differ."""
    if new not in _FOUND or _FOUND[new][0]() is not old:  # The rule and the table of changes both need the result.
        _FOUND[new] = ref(old), _date_changes(old, new)
    return _FOUND[new][1]


def _date_changes(old: Prediction, new: Prediction) -> list[DateChange]:
    before, after = templates_of(old), templates_of(new)
    if not (before.values and after.values):
        return []
    found: dict[str, DateChange] = {}
    is_same_text = [(each.task, each.source) for each in before.values] == [
        (each.task, each.source) for each in after.values
    ]
    is_plain = all(each.plain_names is not None for each in after.values)
    # Where the texts are the same, what differs (a param, a macro, an include, the schedule) shows in any run.
    for was, becomes in islice(_same_runs(old, new), 1 if is_same_text else None):
        if is_same_text and is_plain and was == becomes and old.settings.release == new.settings.release:
            break
        olds, news = (
            render(side, run, [each for each in templates.values if each.task not in found])
            for side, run, templates in ((old, was, before), (new, becomes, after))
        )
        found |= {
            each.task: each for each in _changes_between(olds, news, format_datetime(becomes.run_after, new.zone))
        }
    return list(found.values())


def _changes_between(olds: list[RenderedValue], news: list[RenderedValue], created: str) -> Iterator[DateChange]:
    before, after = _lines_by_task(olds), _lines_by_task(news)
    for task in after:
        if task in before and (pair := _first_difference(before[task], after[task])):
            yield DateChange(task, created, *pair)


def _same_runs(old: Prediction, new: Prediction) -> Iterator[tuple[RunValues, RunValues]]:
    """Runs that are created at the same instant. Where the old side has none, it is rendered for the new side's run."""
    if not new.settings.kind.is_time_based:
        now = new.settings.now
        if is_started_by_assets(new):
            first, second = (RunValues.started_by_assets(each.settings.release, now) for each in (old, new))
            yield first, second
        else:
            yield RunValues.triggered_at(now), RunValues.triggered_at(now)
    for run in sample_runs(new):
        was, becomes = old.run_closest_to(run.run_after), RunValues.scheduled(new, run)
        yield RunValues.scheduled(old, was) if was and was.run_after == run.run_after else becomes, becomes


def _lines_by_task(rendered: list[RenderedValue]) -> dict[str, list[DatedLine]]:
    """A task is left out if one of its templates fails, since its dates are then not all known."""
    failing = {each.value.task for each in rendered if each.error}
    lines: dict[str, list[DatedLine]] = {}
    for each in rendered:
        for line in each.lines if each.value.task not in failing else ():
            if dates_in(line):
                lines.setdefault(each.value.task, []).append(DatedLine(each, line))
    return lines


def _first_difference(olds: list[DatedLine], news: list[DatedLine]) -> tuple[DatedLine, DatedLine] | None:
    """Lines may be reworded, moved, added and removed, as long as no line and no task gets another date."""
    unmatched, fresh = list(olds), []
    for line in news:
        same = (each for each in unmatched if (each.without_dates, each.dates) == (line.without_dates, line.dates))
        if match := next(same, None):
            unmatched.remove(match)
        else:
            fresh.append(line)
    for line in fresh:
        if match := next((each for each in unmatched if each.without_dates == line.without_dates), None):
            return match, line
    had, has = ({date for line in side for date in line.dates} for side in (olds, news))
    if had == has:
        return None
    lost = next((line for line in unmatched if not has.issuperset(line.dates)), None)
    gained = next((line for line in fresh if not had.issuperset(line.dates)), None)
    return lost or [*unmatched, *olds][0], gained or [*fresh, *news][0]


class BeforeAndAfter(NamedTuple):
    """One line of a template, or the error that it gives instead."""

    task: str
    was: str
    becomes: str


def example_of_change(old: Prediction, was: RunValues, new: Prediction, becomes: RunValues) -> BeforeAndAfter | None:
    """A line that differs when one file is rendered under two releases.

    A changed date is preferred to an error, since it is easier to miss.
    """
    olds, news = render(old, was), render(new, becomes)
    if change := next(_changes_between(olds, news, ""), None):
        return BeforeAndAfter(change.task, change.was, change.becomes)
    errors = {(each.value.task, each.value.field): each.error for each in news if each.error and each.error.undefined}
    for each in olds:
        if not each.error and (error := errors.get((each.value.task, each.value.field))):
            written = [at for at, text in enumerate(each.value.source.split("\n")) if error.undefined in text]
            lines = sorted(enumerate(each.lines), key=lambda pair: pair[0] not in written)
            if line := next((line for _, line in lines if dates_in(line)), None):
                return BeforeAndAfter(each.value.task, DatedLine(each, line).excerpt(), printable(error.message))
    return None
