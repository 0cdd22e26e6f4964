"""What each key does to the explorer's view. A move is a function from one view to the next."""

from dataclasses import replace
from enum import Enum
from typing import TypeVar

from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.manual_trigger import ManualRun, ManualTrigger, parse_trigger
from dagwhen.engine.queries.search import YEARS_SEARCHED, nearest_run_with, window_edge
from dagwhen.engine.queries.which import run_with_id, runs_covering
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.rules.stalls import why_no_more_runs
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.instants import DAY, HOUR, Instant, clamp_instant
from dagwhen.engine.times.periods import Period
from dagwhen.tui.explorer.calendar.page import layout_for
from dagwhen.tui.explorer.view import CalendarZoom, DisplayZone, ExplorerView
from dagwhen.tui.startup import ExplorerTarget

E = TypeVar("E", bound=Enum)


def initial_view(prediction: Prediction, second: Prediction | None, target: ExplorerTarget) -> ExplorerView:
    now, timeline = prediction.settings.now, prediction.timeline
    run = nearest_run_with(prediction, target.nearest, now) if target.nearest else None
    run = run if target.near is None else timeline.nearest(target.near)
    run = run or timeline.run(timeline.upcoming_position()) or timeline.nearest(now)
    view = ExplorerView(prediction, run.run_after if run else now, run, now, second, zoom=CalendarZoom(target.zoom))
    view = with_notice(view, target.notice)
    if target.at:
        view = go_to(view, target.at)
    if target.manual:
        at, via, logical_date = target.manual
        view = set_trigger(view, parse_trigger(prediction.settings, prediction.settings.instant(at), via, logical_date))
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
    return replace(view, second=second, second_choice=None, links=links, notice=notice or view.notice)


def with_notice(view: ExplorerView, notice: str) -> ExplorerView:
    return replace(view, notice=notice)


def _put_cursor(view: ExplorerView, at: Instant, run: ScheduledRun | None, notice: str = "") -> ExplorerView:
    return replace(
        view,
        at=clamp_instant(at),
        run=run,
        second_choice=None,
        typed_time=False,
        anchor=None,
        scrolled=False,
        notice=notice,
    )


def select(view: ExplorerView, run: ScheduledRun) -> ExplorerView:
    return _put_cursor(view, run.run_after, run)


def select_in(view: ExplorerView, side: Prediction, run: ScheduledRun) -> ExplorerView:
    """Select a run of either side of a comparison. For a run of side B, side A shows its corresponding run."""
    if side is not view.second:
        return select(view, run)
    return replace(_put_cursor(view, run.run_after, view.prediction.run_closest_to(run.run_after)), second_choice=run)


def step_run(view: ExplorerView, step: int) -> ExplorerView:
    if view.trigger:
        return shift_trigger(view, step * HOUR)
    run, timeline = view.run, view.prediction.timeline
    if run is None:
        return with_notice(view, why_no_more_runs(view.prediction))
    # If the cursor has moved away from the selected run, the first step towards that run selects it.
    if (view.at < run.start and step > 0) or (view.at > max(run.run_after, run.end) and step < 0):
        return select(view, run)
    if neighbour := timeline.run(run.position + step):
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
    return _put_cursor(view, at, view.prediction.timeline.nearest(at))


def to_now(view: ExplorerView) -> ExplorerView:
    return _move_to(view, view.now)


def go_to(view: ExplorerView, typed: str, at: Instant | None = None) -> ExplorerView:
    """Go to a run id or a time. `at` is the time, if the caller has already parsed `typed`."""
    prediction = view.prediction
    if not view.trigger and (run := run_with_id(prediction, typed)):
        return select(view, run)
    at = prediction.settings.instant(typed) if at is None else at
    if view.trigger:
        return _move_to(view, at)
    answer = runs_covering(prediction, at)
    words = ("No run has that id. " if "scheduled__" in typed else "") + answer.explanation
    if answer.shown and not answer.spans:
        words += f" This is the {'next' if answer.shown.run_after >= at else 'last'} run."
    return replace(_put_cursor(view, at, answer.shown, words), typed_time=True)


def to_finding(view: ExplorerView, finding: ProjectFinding) -> ExplorerView:
    view, note = replace(view, trigger=None), finding.note
    side = view.second if view.second and finding.spec is view.second.spec else view.prediction
    if finding.task is None and note.position is not None and (run := side.timeline.run(note.position)):
        return select_in(view, side, run)
    return with_notice(view if note.start is None else _move_to(view, note.start), f"{note.message} {note.fix}")


def to_unusual(view: ExplorerView, found: tuple[Prediction, ScheduledRun] | None, step: int) -> ExplorerView:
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
