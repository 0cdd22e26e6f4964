"""Looking along the timeline for the next thing of interest."""

from collections.abc import Callable

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.rules.checker import run_notes
from dagwhen.engine.rules.registry import UNUSUAL
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import DAY, Instant, within_limits

YEARS_SEARCHED = 10


def find_unusual(
    prediction: Prediction, run: Run, step: int, checkpoint: Callable[[], None] = lambda: None
) -> Run | None:
    """The nearest unusual run after (step 1) or before (-1) `run`, within YEARS_SEARCHED years.

    `checkpoint` is called often, and may raise to give up.
    """
    timeline = prediction.timeline
    edge = run.position + (step > 0)
    for month in range(1, 12 * YEARS_SEARCHED + 1):
        other = timeline.position_at(within_limits(run.run_after + step * month * 31 * DAY))
        found = None
        for batch in run_notes(prediction).batches(*((edge, other) if step > 0 else (other, edge)), only=UNUSUAL):
            checkpoint()
            if batch.codes:
                found = batch.first if step > 0 else batch.stop - 1
                if step > 0:
                    break
        if found is not None:
            return timeline.run(found)
        edge = max(edge, other) if step > 0 else min(edge, other)
    return None


def nearest_with(prediction: Prediction, code: str, instant: Instant) -> Run | None:
    """The run with this note that is created nearest to `instant`, within a year."""
    timeline = prediction.timeline
    for days in (8, 48, 366):
        first, stop = (timeline.position_at(instant + side * days * DAY) for side in (-1, 1))
        batches = run_notes(prediction).batches(first, stop, only=frozenset({code}))
        if runs := [run for batch in batches if batch.codes and (run := timeline.run(batch.first))]:
            return min(runs, key=lambda run: abs(run.run_after - instant))
    return None


def window_edge(prediction: Prediction, instant: Instant, step: int) -> Instant | None:
    """The nearest instant after (step 1) or before (-1) at which a scheduled window starts or ends."""
    timeline = prediction.timeline
    probe = instant + (step > 0)
    closing = timeline.run(timeline.position_at(probe) - (step < 0))
    opening = timeline.run(timeline.position_opening(probe) - (step < 0))
    edges = [edge for run in (closing, opening) if run for edge in run.window if (edge - instant) * step > 0]
    return min(edges, key=lambda edge: abs(edge - instant), default=None)
