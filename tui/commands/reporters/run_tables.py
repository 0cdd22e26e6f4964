"""Runs as tables, for people."""

from collections.abc import Callable, Iterable, Sequence

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.runs import in_order_of_creation, trade_date_text
from dagwhen.engine.rules.checker import run_notes
from dagwhen.engine.text import printable
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import DAY, Instant, weekday_of
from dagwhen.engine.times.wording import WEEKDAYS, clock_words, iso_day, length_words
from dagwhen.engine.times.zones import Zone
from dagwhen.tui.commands.reporters.tables import table

Tracked = Callable[[Iterable[Sequence[str]]], Iterable[Sequence[str]]]


def stamp(instant: Instant, zone: Zone) -> str:
    wall = zone.wall(instant)
    day = f"{WEEKDAYS[weekday_of(wall // DAY)][:3]} {iso_day(wall // DAY)}"
    return f"{day} {clock_words(wall)} {zone.local(instant).tzname()}"


def _run_header(*, traded: bool) -> tuple[str, ...]:
    return ("Run", "Created", "Reads from", "Length", "ds", *["Trade date"] * traded, "Notes")


def _is_traded(prediction: Prediction) -> bool:
    """Whether its runs have a trade date."""
    return prediction.settings.kind.cuts is not None and not prediction.settings.kind.crons


def _run_rows(
    prediction: Prediction, positions: range, *, numbered: bool = True, traded: bool
) -> Iterable[tuple[str, ...]]:
    for batch in run_notes(prediction).batches(positions.start, positions.stop):
        notes = " ".join(batch.codes)
        for run in prediction.timeline.runs(batch.first, batch.stop):
            trade_date = [trade_date_text(prediction, run.end) or ""] if traded else []
            number = str((numbered and run.number) or "-")
            yield (number, *run_times(run, prediction.zone), prediction.ds(run), *trade_date, notes)


def run_times(run: Run, zone: Zone) -> tuple[str, str, str]:
    length = length_words(run.end - run.start) if run.end != run.start else "empty"
    return stamp(run.run_after, zone), stamp(run.start, zone), length


def runs(prediction: Prediction, spans: Iterable[range], *, numbered: bool = True, tracked: Tracked = iter) -> None:
    traded = _is_traded(prediction)
    rows = (row for span in spans for row in _run_rows(prediction, span, numbered=numbered, traded=traded))
    table(_run_header(traded=traded), tracked(rows))


def runs_by_time(selections: Sequence[tuple[Prediction, range]], tracked: Tracked = iter) -> None:
    """The runs of several schedules, in order of creation."""
    shown = [prediction for prediction, positions in selections if positions]
    traded = any(map(_is_traded, shown))

    def rows(prediction: Prediction, positions: range) -> Iterable[tuple[str, ...]]:
        name = printable(prediction.name)
        return ((created, name, *rest) for _, created, *rest in _run_rows(prediction, positions, traded=traded))

    _, created, *rest = _run_header(traded=traded)
    widest = max((len(each.name) for each in shown), default=0)
    table((created, "Schedule", *rest), tracked(in_order_of_creation(selections, rows)), (0, widest))
