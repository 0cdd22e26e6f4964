"""Works out the explorer's outcomes in the background: a preview, then all, then what an edit does downstream.

The history and forecast packages are imported on first use, because the first frame does not need them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from textual.message import Message

from dagwhen.engine.errors import InputError
from dagwhen.engine.history.runs import RunHistory
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.project import LoadedProject, LoadRequest
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.tui.clock import real_time
from dagwhen.tui.explorer.edit_impact import EditImpact, forecast_impact
from dagwhen.tui.explorer.editing import SIDE_B
from dagwhen.tui.explorer.open_file import OpenFile
from dagwhen.tui.explorer.outcome_details import rounded_duration
from dagwhen.tui.widgets.jobs import BackgroundJob, JobRunner

if TYPE_CHECKING:
    from dagwhen.engine.history.project_history import ProjectHistory
    from dagwhen.engine.queries.dag_outcomes import DagOutcomes


class _Overlay(NamedTuple):
    project: LoadedProject  # As it was given, with its clock.
    history: ProjectHistory


class _Result(NamedTuple):
    project: LoadedProject  # With the clock that it was forecast from.
    overlay: _Overlay | None
    sides: list[DagOutcomes | None]


class OutcomeLoader:
    class Loaded(Message, bubble=False):
        def __init__(self, first: DagOutcomes | None = None, second: DagOutcomes | None = None) -> None:
            super().__init__()
            self.first, self.second = first, second

    class EditsChecked(Message, bubble=False):
        """With the findings that each side causes in other DAGs."""

        def __init__(self, first: tuple[ProjectFinding, ...], second: tuple[ProjectFinding, ...]) -> None:
            super().__init__()
            self.first, self.second = first, second

    def __init__(self, file: OpenFile, jobs: JobRunner, post: Callable[[Message], object]) -> None:
        self._file, self._jobs, self._post = file, jobs, post
        self._overlay: _Overlay | None = None  # It is kept while only the edits change.
        self._sides: list[Prediction] = []  # Those of the last load. Most sessions never have one.
        self.problem = ""
        self.measured = ""  # How long a run takes in the history.
        self.impacts: list[EditImpact] = []

    @property
    def is_loading(self) -> bool:
        return "outcomes" in self._jobs.running or "downstream" in self._jobs.running

    def load(self, first: Prediction, second: Prediction | None, edits: Mapping[str, ScheduleSpec]) -> None:
        """`edits` maps a label, such as "Side B", to an edited schedule."""
        spec, history, sides = self._file.spec, self._file.history, [each for each in (first, second) if each]
        project = self._file.project or LoadedProject(LoadRequest(real_time()), (spec,), (spec,))
        self._jobs.cancel("outcomes", "downstream")
        self.problem = ""
        specs = *project.specs, *(side.spec for side in sides)
        if history is None and not any("takes" in each.stated or "ready_by" in each.stated for each in specs):
            if self._sides:
                self._post_nothing()
            return
        is_new, self._sides = sides != self._sides, sides

        def start(*, is_preview: bool) -> None:
            work = partial(_outcomes, project, spec, sides, history, self._overlay, is_preview)
            self._jobs.start("outcomes", "Forecasting" * is_new, work, partial(done, is_preview))

        def done(is_preview: bool, result: _Result | InputError) -> None:
            if isinstance(result, InputError):
                self.problem = f"The runs cannot be forecast. {result}"
                self._post_nothing()
                return
            if self._overlay and self._overlay is not result.overlay:
                self._overlay.history.project.close()
            self._overlay = result.overlay
            dag = result.sides[0] and result.sides[0].forecast
            if dag and dag.takes is not None and dag.bad_day_takes is not None:
                self.measured = rounded_duration(dag.takes)
            self._post(self.Loaded(*result.sides))
            if is_preview:
                start(is_preview=False)
            else:
                self._jobs.start("downstream", "", partial(_findings_caused, result, spec, edits), checked)

        def checked(caused: dict[str, list[ProjectFinding]] | InputError) -> None:
            if isinstance(caused, InputError):
                self.problem = f"The DAGs downstream cannot be forecast. {caused}"
            self._post_findings({} if isinstance(caused, InputError) else caused)

        start(is_preview=is_new)

    def _post_nothing(self) -> None:
        self._post(self.Loaded())
        self._post_findings({})

    def _post_findings(self, caused: Mapping[str, list[ProjectFinding]]) -> None:
        self.impacts = [each for label, found in caused.items() for each in forecast_impact(label, found)]
        first, second = (
            tuple(each for label in labels for each in caused[label] if each.spec.key != self._file.spec.key)
            for labels in (caused.keys() - {SIDE_B}, caused.keys() & {SIDE_B})
        )
        self._post(self.EditsChecked(first, second))


def _outcomes(
    project: LoadedProject,
    spec: ScheduleSpec,
    sides: list[Prediction],
    history: RunHistory | None,
    kept: _Overlay | None,
    is_preview: bool,
    job: BackgroundJob,
) -> _Result:
    from dagwhen.engine.history.sources import earliest_needed, empty_project, join_with_history
    from dagwhen.engine.queries.dag_outcomes import dag_outcomes

    # A fixed period may count from the clock, so without a history it must be the calendar's to the second.
    current = project.at(real_time() if history or "now" in sides[0].spec.stated else sides[0].settings.now)
    if history is None:
        kept = None
    elif kept is None or kept.project is not project or kept.history.history is not history:
        since = min(earliest_needed(empty_project(current.request)), history.begins)
        kept = _Overlay(project, join_with_history(project.at(current.request.clock), history, since))
    laid_over = kept.history if kept else None
    with closing(current):
        found = [
            dag_outcomes(
                current, spec, side, laid_over, job.checkpoint, lists_real_runs=side is sides[0], is_preview=is_preview
            )
            for side in sides
        ]
    return _Result(current, kept, found)


def _findings_caused(
    result: _Result, spec: ScheduleSpec, edits: Mapping[str, ScheduleSpec], job: BackgroundJob
) -> dict[str, list[ProjectFinding]]:
    from dagwhen.engine.queries.dag_outcomes import findings_caused

    history = result.overlay.history if result.overlay else None
    with closing(result.project.at(result.project.request.clock)) as project:
        return {label: findings_caused(project, spec, each, history, job.checkpoint) for label, each in edits.items()}
