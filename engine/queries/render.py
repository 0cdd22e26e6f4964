"""What the tasks of some runs are given: the runs to render, and the records that JSON and CSV show."""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.manual_trigger import ManualRun
from dagwhen.engine.queries.runs import select_runs
from dagwhen.engine.settings.template_facts import TemplatedValue
from dagwhen.engine.templates.context import DagRunType, RunValues
from dagwhen.engine.templates.output import RenderedValue
from dagwhen.engine.templates.rendering import is_started_by_assets, render, templates_of
from dagwhen.engine.times.instants import Instant

RENDER_FIELDS = ("schedule", "run_id", "task", "field", "file", "line", "template", "text", "error", "note")


class RenderedRun(NamedTuple):
    prediction: Prediction
    run: RunValues
    values: list[RenderedValue]

    @property
    def records(self) -> Iterator[dict[str, Any]]:
        for each in self.values:
            value = each.value
            fields = (
                *(self.prediction.name, self.run.run_id, value.task, value.field, str(value.file), value.line),
                *(value.text, each.text, each.error and each.error.message, value.doubt or None),
            )
            yield dict(zip(RENDER_FIELDS, fields, strict=True))


def values_of_tasks(prediction: Prediction, globs: Sequence[str]) -> list[TemplatedValue]:
    """The templated values of the tasks that match a glob, or of all tasks if there is none."""
    values = templates_of(prediction).values
    return [each for each in values if not globs or any(fnmatchcase(each.task, glob) for glob in globs)]


def runs_to_render(prediction: Prediction, since: Instant | None, count: int) -> Iterator[RunValues]:
    """The runs that `runs` lists. A DAG that only assets start gets one such run, at `since` or now."""
    if count and is_started_by_assets(prediction) and not prediction.settings.kind.is_time_based:
        at = prediction.settings.now if since is None else since
        yield RunValues.started_by_assets(prediction.settings.release, at)
        return
    positions = select_runs(prediction, since, None, count)
    yield from (
        RunValues.scheduled(prediction, run) for run in prediction.timeline.runs(positions.start, positions.stop)
    )


def manual_values(prediction: Prediction, run: ManualRun) -> RunValues:
    has_random_id = run.logical_date is None and prediction.settings.release.adds_noise_to_dateless_ids
    return RunValues(
        DagRunType.MANUAL, None if has_random_id else run.run_id, run.run_after, run.logical_date, run.window
    )


def rendered_runs(
    prediction: Prediction, runs: Iterable[RunValues], globs: Sequence[str] = ()
) -> Iterator[RenderedRun]:
    if values := values_of_tasks(prediction, globs):
        yield from (RenderedRun(prediction, run, render(prediction, run, values)) for run in runs)
