"""What each key does to the explorer's view. A move is a function from one view to the next."""

from __future__ import annotations

from dataclasses import replace
from enum import Enum
from typing import TYPE_CHECKING, TypeVar

from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.manual_trigger import ManualRun, ManualTrigger, parse_trigger
from dagwhen.engine.queries.search import YEARS_SEARCHED, nearest_run_with, window_edge
from dagwhen.engine.queries.which import run_with_id, runs_covering
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.rules.forecasts import Late
from dagwhen.engine.rules.stalls import why_no_more_runs
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.instants import DAY, HOUR, SECOND, Instant, clamp_instant
from dagwhen.engine.times.periods import Period
from dagwhen.tui.explorer.calendar.page import layout_for
from dagwhen.tui.explorer.view import CalendarZoom, DisplayZone, ExplorerView
from dagwhen.tui.startup import ExplorerTarget

if TYPE_CHECKING:
    from dagwhen.engine.queries.dag_outcomes import DagOutcomes, RunOutcome

E = TypeVar("E", bound=Enum)


def initial_view(prediction: Prediction, second: Prediction | None, target: ExplorerTarget) -> ExplorerView:
    now, timeline = prediction.settings.now, prediction.timeline
    run = nearest_run_with(prediction, target.nearest, now) if target.nearest else None
    run = run if target.near is None else timeline.nearest(target.near)
    run = run or timeline.run(timeline.upcoming_position()) or timeline.nearest(now)
    at = run.run_after if run else target.near or now
    view = ExplorerView(prediction, at, run, now, second, zoom=CalendarZoom(target.zoom))
    view = with_notice(view, target.notice)
    if target.at:
        view = go_to(view, target.at)
    if target.manual:
        typed, via, date = target.manual
        view = set_trigger(view, parse_trigger(prediction.settings, prediction.settings.instant(typed), via, date))
    return view


def with_predictions(
    view: ExplorerView, prediction: Prediction, second: Prediction | None, links: ProjectLinks | None, notice: str
) -> ExplorerView:
    """Show other schedules at the same time. If the cursor was on a run, it moves to the closest new run."""
    if prediction is not view.prediction:
        is_on_a_run = view.run is not None and view.run.run_after == view.at and not (view.typed_time or view.trigger)
        anchor = view.anchor or (view.at if is_on_a_run else None)
        run = prediction.run_closest_to(anchor) if anchor else prediction.timeline.nearest(view.at)
        at = run.run_after if run and anchor else anchor or view.at
        view = replace(
            view, prediction=prediction, at=at, anchor=anchor, run=run, now=prediction.settings.now, notice=""
        )
        view = replace(view, other_run=None, outcomes=view.outcomes and view.outcomes.until_recomputed(prediction.spec))
    if second is not view.second:
        kept = view.second_outcomes
        view = replace(view, second_outcomes=kept if second and kept and kept.spec == second.spec else None)
    return replace(view, second=second, second_choice=None, links=links, notice=notice or view.notice)


def with_outcomes(view: ExplorerView, first: DagOutcomes | None, second: DagOutcomes | None) -> ExplorerView:
    """The cursor stays where it is, and takes a run that has appeared there."""
    view, before = replace(view, outcomes=first, second_outcomes=second, other_run=None), view.other_run
    run = view.run or view.prediction.timeline.nearest(view.at)
    other = _other_run_from(view, view.at, run)
    if other and before and first:  # Several may be due at one instant.
        alike = first.others.runs[first.others.count_before(before.due) : first.others.count_before(before.due + 1)]
        other = next((each for each in alike if each.as_dag_run.run_id == before.as_dag_run.run_id), other)
    elif before and first and (same := first.others.most_urgent(before.due, before.due + 1)):
        other = same
    if other and (view.run is None or (view.typed_time and other.due - view.at < SECOND)):
        return replace(view, run=None, other_run=other, typed_time=False, notice="" if view.typed_time else view.notice)
    return replace(view, run=run)


def _other_run_from(view: ExplorerView, at: Instant, run: ScheduledRun | None) -> RunOutcome | None:
    """The first unpredicted run from `at` on, or else the last, unless the schedule's `run` comes closer."""
    if view.outcomes is None or not (others := view.outcomes.others).runs:
        return None
    other = others.at(others.count_before(at)) or others.runs[-1]
    if run is None:
        return other
    return other if at <= other.due < run.run_after or (run.run_after < at and run.run_after < other.due) else None


def with_notice(view: ExplorerView, notice: str) -> ExplorerView:
    return replace(view, notice=notice)


def _put_cursor(view: ExplorerView, at: Instant, run: ScheduledRun | None, notice: str = "") -> ExplorerView:
    return replace(
        view,
        at=clamp_instant(at),
        run=run,
        other_run=None,
        second_choice=None,
        typed_time=False,
        anchor=None,
        scrolled=False,
        notice=notice,
    )


def select(view: ExplorerView, run: ScheduledRun) -> ExplorerView:
    return _put_cursor(view, run.run_after, run)


def select_other(view: ExplorerView, run: RunOutcome) -> ExplorerView:
    return replace(_put_cursor(view, run.due, None), other_run=run)


def _select_outcome(view: ExplorerView, run: RunOutcome) -> ExplorerView:
    own = view.prediction.timeline.run_with_logical_date(run.window.start) if run.window else None
    return select(view, own) if own and view.outcomes and view.outcomes.of(own) is run else select_other(view, run)


def select_in(view: ExplorerView, side: Prediction, run: ScheduledRun) -> ExplorerView:
    """Select a run of either side of a comparison. For a run of side B, side A shows its corresponding run."""
    if side is not view.second:
        return select(view, run)
    return replace(_put_cursor(view, run.run_after, view.prediction.run_closest_to(run.run_after)), second_choice=run)


def step_run(view: ExplorerView, step: int) -> ExplorerView:
    if view.trigger:
        return shift_trigger(view, step * HOUR)
    run, other, timeline = view.run, view.other_run, view.prediction.timeline
    if other:
        if (other.due - view.at) * step > 0:
            return select_other(view, other)
        return _step_to_either(view, other.due, timeline.run(timeline.position_at(other.due + 1) - (step < 0)), step)
    if run is None:
        return with_notice(view, why_no_more_runs(view.prediction))
    # If the cursor has moved away from the selected run, the first step towards that run selects it.
    if (view.at < run.start and step > 0) or (view.at > max(run.run_after, run.end) and step < 0):
        return select(view, run)
    return _step_to_either(view, run.run_after, timeline.run(run.position + step), step)


def _step_to_either(view: ExplorerView, due: Instant, neighbour: ScheduledRun | None, step: int) -> ExplorerView:
    """To the schedule's next run, or to an unpredicted one on the way. At one instant, the schedule's comes first."""
    other = None
    if view.outcomes:
        others = view.outcomes.others
        index = others.count_before(due)
        other = others.at(others.runs.index(view.other_run, index) + step if view.other_run else index - (step < 0))
    if other and (neighbour is None or (other.due < neighbour.run_after) == (step > 0)):
        return select_other(view, other)
    if neighbour:
        return select(view, neighbour)
    return with_notice(view, why_no_more_runs(view.prediction) if step > 0 else "There is no earlier run.")


def step_row(view: ExplorerView, step: int) -> ExplorerView:
    if view.trigger:
        return _move_by(view, Period(DAY), step)
    layout = layout_for(view)
    if layout.step:
        return _move_by(view, layout.step, step)
    row = layout.row_of(view.at)
    return _move_to(view, view.at + layout.start_of(row + step) - layout.start_of(row))


def step_page(view: ExplorerView, step: int) -> ExplorerView:
    return _move_by(view, layout_for(view).page, step)


def _move_by(view: ExplorerView, period: Period, step: int) -> ExplorerView:
    """Move in wall-clock time, so that 18:00 stays 18:00 across a clock change."""
    zone = view.zone if view.trigger else view.prediction.zone
    wall = zone.wall(view.focus)
    return _move_to(view, zone.instant(period.after(wall) if step > 0 else period.before(wall)))


def _move_to(view: ExplorerView, at: Instant) -> ExplorerView:
    at = clamp_instant(at)
    if view.trigger:
        return set_trigger(view, replace(view.trigger, at=at))
    run = view.prediction.timeline.nearest(at)
    other = _other_run_from(view, at, run)
    return replace(_put_cursor(view, at, None if other else run), other_run=other)


def to_now(view: ExplorerView) -> ExplorerView:
    return _move_to(view, view.now)


def go_to(view: ExplorerView, typed: str, at: Instant | None = None) -> ExplorerView:
    """Go to a run id or a time. `at` is the time, if the caller has already parsed `typed`."""
    prediction = view.prediction
    if not view.trigger and view.outcomes and (real := view.outcomes.with_id(typed.strip())):
        return _select_outcome(view, real)
    if not view.trigger and (run := run_with_id(prediction, typed)):
        return select(view, run)
    at = prediction.settings.instant(typed) if at is None else at
    if view.trigger:
        return _move_to(view, at)
    answer = runs_covering(prediction, at)
    if (other := _other_run_from(view, at, answer.shown)) and (not answer.spans or other.due - at < SECOND):
        return _move_to(view, at)
    words = ("No run has that id. " if "scheduled__" in typed else "") + answer.explanation
    if answer.shown and not answer.spans:
        words += f" This is the {'next' if answer.shown.run_after >= at else 'last'} run."
    return replace(_put_cursor(view, at, answer.shown, words), typed_time=True)


def to_finding(view: ExplorerView, finding: ProjectFinding) -> ExplorerView:
    view, note = replace(view, trigger=None), finding.note
    side = view.second if view.second and finding.spec is view.second.spec else view.prediction
    if finding.task is None and note.position is not None and (run := side.timeline.run(note.position)):
        return select_in(view, side, run)
    if side is view.prediction and (outcome := _outcome_of(view, finding)):
        return _select_outcome(view, outcome)
    return with_notice(view if note.start is None else _move_to(view, note.start), f"{note.message} {note.fix}")


def _outcome_of(view: ExplorerView, finding: ProjectFinding) -> RunOutcome | None:
    """The run that a finding of the history, or a `late`, is about."""
    if (outcomes := view.outcomes) is None or finding.spec.key != outcomes.spec.key:
        return None
    note, runs = finding.note, (*outcomes.predicted.runs, *outcomes.others.runs)
    if note.series:
        return next((run for run in runs if run.real == note.series.runs[0]), None)
    late = (run for run in runs if run.forecast and (run.deadline, run.forecast.ended) == (note.start, note.end))
    return next(late, None) if note.rule is Late else None


def search_start(view: ExplorerView) -> Instant:
    run = view.second_choice or view.run
    return run.run_after if run else view.other_run.due if view.other_run else view.at


def to_unusual(view: ExplorerView, found: tuple[Prediction, ScheduledRun] | None, step: int) -> ExplorerView:
    """To the run that was found, or to a missed, failed or late run on the way to it."""
    start = search_start(view)
    first, second = (each and each.next_fault(start, step) for each in (view.outcomes, view.second_outcomes))
    if view.second and second and (run := view.second.timeline.nearest(second.due)) and run.run_after == second.due:
        found = found if found and step * found[1].run_after <= step * second.due else (view.second, run)
    if first and (found is None or step * first.due <= step * found[1].run_after):
        return _select_outcome(view, first)
    if found:
        return select_in(view, *found)
    return with_notice(
        view, f"There is no unusual run in the {YEARS_SEARCHED} years {'after' if step > 0 else 'before'} this one."
    )


def click(view: ExplorerView, start: Instant, stop: Instant) -> ExplorerView:
    """Select the run at a clicked cell, which covers the time from `start` up to `stop`."""
    if view.trigger:
        return _move_to(view, start)
    timeline = view.prediction.timeline
    following = timeline.position_at(start)
    runs = [run for position in (following, following - 1) if (run := timeline.run(position))]
    other = view.outcomes.others.most_urgent(start, stop) if view.outcomes else None
    # Where two lines have a run in one column, a second click takes the lower.
    if other and not (runs and start <= runs[0].run_after < stop and runs[0] != view.run):
        return select_other(view, other)
    if runs and (start <= runs[0].run_after < stop or runs[0].start <= start < runs[0].end):
        return select(view, runs[0])
    # With a delay, the run whose window contains a time is not the next run created after it.
    holder = timeline.run(timeline.position_by_start(start + 1) - 1)
    if holder and start < holder.end:
        return select(view, holder)
    nearest = min(runs, key=lambda run: abs(run.run_after - start), default=None)
    if nearest and view.zone.day(nearest.run_after) == view.zone.day(start):
        return select(view, nearest)
    return _move_to(view, start)


def scroll(view: ExplorerView, rows: int) -> ExplorerView:
    layout = layout_for(view)
    top = layout.row_of(view.focus if view.top is None else view.top) + rows
    return replace(view, top=clamp_instant(layout.start_of(top)), scrolled=True)


def set_trigger(view: ExplorerView, trigger: ManualTrigger | None) -> ExplorerView:
    moved = replace(view, trigger=trigger, scrolled=False, typed_time=False, notice="")
    if trigger is None:
        return moved
    # Move the selection too, so that leaving manual mode lands on the corresponding scheduled run.
    twin = moved.manual.same_window_as if isinstance(moved.manual, ManualRun) else None
    return select(moved, twin) if twin else _put_cursor(moved, trigger.at, view.prediction.timeline.nearest(trigger.at))


def trigger_at(view: ExplorerView, at: Instant) -> ExplorerView:
    return set_trigger(view, replace(view.trigger or ManualTrigger(at), at=at))


def shift_trigger(view: ExplorerView, length: int) -> ExplorerView:
    return _move_to(view, view.focus + length) if view.trigger else view


def to_edge(view: ExplorerView, step: int) -> ExplorerView:
    if (edge := window_edge(view.prediction, view.focus, step)) is None:
        return with_notice(view, f"There is no {'later' if step > 0 else 'earlier'} window edge.")
    return _move_to(view, edge)


def next_zoom(view: ExplorerView) -> ExplorerView:
    return replace(view, zoom=_next(view.zoom), top=None, scrolled=False)


def next_display_zone(view: ExplorerView) -> ExplorerView:
    moved = replace(view, display_zone=_next(view.display_zone), scrolled=False)
    return with_notice(moved, f"Times are in {moved.zone.name}, {_ZONE_DESCRIPTIONS[moved.display_zone]}.")


_ZONE_DESCRIPTIONS = {
    DisplayZone.SCHEDULE: "the schedule's zone",
    DisplayZone.UTC: "as Airflow stores them",
    DisplayZone.LOCAL: "this machine's zone",
}


def _next(member: E) -> E:
    members = list(type(member))
    return members[(members.index(member) + 1) % len(members)]
