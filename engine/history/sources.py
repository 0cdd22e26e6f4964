"""Loads the history that --history names: Airflow's URL, files, or both."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import user_path
from dagwhen.engine.history.files import Checkpoint, read_history_files
from dagwhen.engine.history.project_history import ProjectHistory
from dagwhen.engine.history.runs import RunHistory, combine
from dagwhen.engine.history.schedules import completed_project, project_from_history
from dagwhen.engine.links.project_links import SpanOf
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.project import LoadedProject, LoadRequest
from dagwhen.engine.project.source_argument import is_url, read_project
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.times.instants import DAY, Instant, clamp_instant

DEFAULT_SPAN = 30 * DAY
_LOOK_BACK = 32 * DAY  # A run in the span may wait for one that was missed before it.


def read_history(
    sources: Sequence[str],
    since: Instant,
    clock: Instant,
    *,
    details: bool = False,
    progress: Callable[[int, int], object] = lambda done, total: None,
    checkpoint: Checkpoint = lambda: None,
) -> RunHistory:
    """Files are read whole. Airflow is asked for the runs from `since` on, and `clock` is the real time.

    `details` also asks it for each DAG's zone, dates and catchup, which only a DAG with no file needs. `progress` takes
    the runs fetched so far and their total. `checkpoint` is called often, and may raise to give up.
    """
    paths = [user_path(source) for source in dict.fromkeys(sources) if not is_url(source)]
    urls = [source for source in dict.fromkeys(sources) if is_url(source)]
    if len(urls) > 1:
        raise InputError("Give one URL. Credentials are for one Airflow, and the same DAG id may be in both.")
    histories = read_history_files(paths, checkpoint) if paths else []
    if urls:
        from dagwhen.engine.history.client import fetch_history  # httpx is slow to import.

        since = clamp_instant(since)
        histories.append(
            fetch_history(urls[0], since, clock, details=details, progress=progress, checkpoint=checkpoint)
        )
    return combine(histories)


def open_history(
    project: LoadedProject,
    sources: Sequence[str],
    since: Instant,
    *,
    read: Callable[[LoadRequest], LoadedProject] = read_project,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> ProjectHistory:
    """Load a history and join it to a project. From then on use the result's `project`, which the history completes.

    A project from `empty_project` gets Airflow's own DAGs. Airflow is asked for the runs up to the request's clock.
    """
    request, has_files = project.request, bool(project.request.paths)
    history = read_history(sources, since, request.clock, details=not has_files, progress=progress)
    completed = completed_project(project if has_files else project_from_history(history, request), history, read)
    return join_with_history(completed, history, since)


def join_with_history(completed: LoadedProject, history: RunHistory, since: Instant) -> ProjectHistory:
    """For a project that `completed_project` has returned, and a span that begins at `since`."""
    return ProjectHistory(completed, history, since - _LOOK_BACK)


def empty_project(request: LoadRequest) -> LoadedProject:
    return LoadedProject(replace(request, paths=()), (), ())


def schedule_for_parsing_times(request: LoadRequest) -> Prediction:
    """An empty schedule, to read typed times that belong to no one DAG."""
    stated = {key: text for key, text in request.settings.items() if key in ("now", "tz")}
    return Prediction.of(ScheduleSpec(stated | {"cron": "none"}), request.clock)


def earliest_needed(project: LoadedProject, span: SpanOf = lambda _: (None, None)) -> Instant:
    """The beginning of the span in whichever DAG's zone that is earliest. By default it is 30 days before its end."""

    def begins(prediction: Prediction) -> Instant:
        since, until = span(prediction)
        now = prediction.settings.now
        return min(now if until is None else until, now) - DEFAULT_SPAN if since is None else min(since, now)

    predictions = []
    for spec in project.selected:
        with suppress(InputError):
            predictions.append(project.prediction(spec))
    if predictions and len(predictions) == len(project.selected):
        return min(map(begins, predictions))
    # The zone of some DAG is not known yet.
    return min(map(begins, predictions or [schedule_for_parsing_times(project.request)])) - DAY
