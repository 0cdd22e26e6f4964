"""What each key does to the view. Each move takes a view and gives the next."""

from dataclasses import replace
from enum import Enum
from typing import TYPE_CHECKING, TypeVar

from dagwhen.engine.answers.searches import YEARS_SEARCHED, nearest_with, window_edge
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.rules.stalls import why_no_more_runs
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import DAY, HOUR, Instant, within_limits
from dagwhen.engine.times.periods import Period
from dagwhen.tui.explorer.calendar.page import layout_for
from dagwhen.tui.explorer.openings import Opening
from dagwhen.tui.explorer.state import Clock, View, Zoom

if TYPE_CHECKING:
    from dagwhen.engine.links.project_links import ProjectLinks
    from dagwhen.engine.queries.manual_trigger import ManualTrigger
    from dagwhen.engine.rules.findings import ProjectFinding

E = TypeVar("E", bound=Enum)


def opened(prediction: Prediction, second: Prediction | None, opening: Opening) -> View:
    now, timeline = prediction.settings.now, prediction.timeline
    run = nearest_with(prediction, opening.nearest, now) if opening.nearest else None
    run = run if opening.near is None else timeline.nearest(opening.near)
    run = run or timeline.run(timeline.coming_position()) or timeline.nearest(now)
    view = View(prediction, run.run_after if run else now, run, now, second, zoom=Zoom(opening.zoom))
    if opening.at:
        view = go_to(view, opening.at)
    if opening.manual:
        from dagwhen.engine.queries.manual_trigger import parse_trigger

        at, via, logical_date = opening.manual
        view = set_trigger(view, parse_trigger(prediction.settings, prediction.settings.instant(at), via, logical_date))
    return view


def edited(
    view: View, prediction: Prediction, second: Prediction | None, links: "ProjectLinks | None", notice: str
) -> View:
    """Another schedule, at the same place in time. A cursor that was on a run goes to the next that there is now."""
    if prediction is not view.prediction:
        is_on_a_run = view.run is not None and view.run.run_after == view.at and not (view.asked or view.trigger)
        anchor = view.anchor or (view.at if is_on_a_run else None)
        run = prediction.timeline.nearest(anchor or view.at)
        at = run.run_after if run and anchor else anchor or view.at
        view = replace(
            view, prediction=prediction, at=at, anchor=anchor, run=run, now=prediction.settings.now, notice=""
        )
    return replace(view, second=second, links=links, notice=notice or view.notice)


def say(view: View, notice: str) -> View:
    return replace(view, notice=notice)


def _place(view: View, at: Instant, run: Run | None, notice: str = "") -> View:
    return replace(view, at=within_limits(at), run=run, asked=False, anchor=None, scrolled=False, notice=notice)


def select(view: View, run: Run) -> View:
    return _place(view, run.run_after, run)


def step_run(view: View, step: int) -> View:
    if view.trigger:
        return nudge(view, step * HOUR)
    run, timeline = view.run, view.prediction.timeline
    if run is None:
        return say(view, why_no_more_runs(view.prediction))
    # A cursor that has wandered off its run goes back to it before it goes past.
    if (view.at < run.start and step > 0) or (view.at > max(run.run_after, run.end) and step < 0):
        return select(view, run)
    if neighbour := timeline.run(run.position + step):
        return select(view, neighbour)
    return say(view, why_no_more_runs(view.prediction) if step > 0 else "There is no earlier run.")


def step_row(view: View, step: int) -> View:
    if view.trigger:
        return _move_by(view, Period(DAY), step)
    layout = layout_for(view)
    if layout.step:
        return _move_by(view, layout.step, step)
    row = layout.row_of(view.at)
    return _move_to(view, view.at + layout.start_of(row + step) - layout.start_of(row))


def step_page(view: View, step: int) -> View:
    return _move_by(view, layout_for(view).page, step)


def _move_by(view: View, period: Period, step: int) -> View:
    """On the wall clock, so that 18:00 stays 18:00 across a clock change."""
    zone = view.zone if view.trigger else view.prediction.zone
    wall = zone.wall(view.focus)
    return _move_to(view, zone.instant(period.after(wall) if step > 0 else period.before(wall)))


def _move_to(view: View, at: Instant) -> View:
    at = within_limits(at)
    if view.trigger:
        return set_trigger(view, replace(view.trigger, at=at))
    return _place(view, at, view.prediction.timeline.nearest(at))


def to_now(view: View) -> View:
    return _move_to(view, view.now)


def go_to(view: View, typed: str, at: Instant | None = None) -> View:
    """`at` is how the text has been read, where that was not from now."""
    from dagwhen.engine.queries.which import run_with_id, runs_covering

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
    return replace(_place(view, at, answer.shown, words), asked=True)


def to_finding(view: View, finding: "ProjectFinding") -> View:
    view, note = replace(view, trigger=None), finding.note
    if finding.task is None and note.position is not None and (run := view.prediction.timeline.run(note.position)):
        return select(view, run)
    return say(view if note.start is None else _move_to(view, note.start), f"{note.message} {note.fix}")


def to_unusual(view: View, run: Run | None, step: int) -> View:
    if run:
        return select(view, run)
    return say(
        view, f"There is no unusual run in the {YEARS_SEARCHED} years {'after' if step > 0 else 'before'} this one."
    )


def click(view: View, start: Instant, stop: Instant) -> View:
    """The cell that was clicked covers the time from `start` up to `stop`."""
    if view.trigger:
        return _move_to(view, start)
    timeline = view.prediction.timeline
    following = timeline.position_at(start)
    runs = [run for position in (following, following - 1) if (run := timeline.run(position))]
    if runs and (start <= runs[0].run_after < stop or runs[0].start <= start < runs[0].end):
        return select(view, runs[0])
    # A delayed run is not the next to be created after the time that it reads.
    holder = timeline.run(timeline.position_opening(start + 1) - 1)
    if holder and start < holder.end:
        return select(view, holder)
    nearest = min(runs, key=lambda run: abs(run.run_after - start), default=None)
    if nearest and view.zone.day(nearest.run_after) == view.zone.day(start):
        return select(view, nearest)
    return _move_to(view, start)


def scroll(view: View, rows: int) -> View:
    layout = layout_for(view)
    top = layout.row_of(view.focus if view.top is None else view.top) + rows
    return replace(view, top=within_limits(layout.start_of(top)), scrolled=True)


def set_trigger(view: View, trigger: "ManualTrigger | None") -> View:
    moved = replace(view, trigger=trigger, scrolled=False, asked=False, notice="")
    if trigger is None:
        return moved
    # The selection follows, so that leaving manual mode lands on the run that it was about.
    twin = getattr(moved.manual, "same_window_as", None)
    return select(moved, twin) if twin else _place(moved, trigger.at, view.prediction.timeline.nearest(trigger.at))


def trigger_at(view: View, at: Instant) -> View:
    from dagwhen.engine.queries.manual_trigger import ManualTrigger

    return set_trigger(view, replace(view.trigger or ManualTrigger(at), at=at))


def nudge(view: View, length: int) -> View:
    return _move_to(view, view.focus + length) if view.trigger else view


def to_edge(view: View, step: int) -> View:
    if (edge := window_edge(view.prediction, view.focus, step)) is None:
        return say(view, f"There is no {'later' if step > 0 else 'earlier'} window edge.")
    return _move_to(view, edge)


def next_zoom(view: View) -> View:
    return replace(view, zoom=_next(view.zoom), top=None, scrolled=False)


def next_clock(view: View) -> View:
    moved = replace(view, clock=_next(view.clock), scrolled=False)
    return say(moved, f"Times are in {moved.zone.name}, {_CLOCK_WORDS[moved.clock]}.")


_CLOCK_WORDS = {
    Clock.SCHEDULE: "the schedule's zone",
    Clock.UTC: "as Airflow stores them",
    Clock.LOCAL: "this machine's zone",
}


def _next(member: E) -> E:
    members = list(type(member))
    return members[(members.index(member) + 1) % len(members)]
