"""Renders a DAG's templated values for a run, and chooses runs to render them for."""

import copy
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.releases import Release
from dagwhen.engine.settings.template_facts import DagTemplates, TemplatedValue
from dagwhen.engine.templates.context import RunValues, TemplateContext
from dagwhen.engine.templates.output import Piece, PieceKind, RenderedValue, RenderError
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.instants import DAY, from_datetime, to_utc
from dagwhen.engine.times.periods import Period

_RUNS_IN_A_ROW = 8
_MAX_OVER_LIMIT = 5
_TOO_MANY = f"Not rendered: {_MAX_OVER_LIMIT} other templates of this DAG are over dagwhen's limit."


def templates_of(prediction: Prediction) -> DagTemplates:
    return prediction.spec.dag.templates if prediction.spec.dag else DagTemplates()


def render(
    prediction: Prediction,
    run: RunValues,
    values: Iterable[TemplatedValue] | None = None,
    release: Release | None = None,
) -> list[RenderedValue]:
    """By default, all the DAG's values, as its own release renders them."""
    templates, release = templates_of(prediction), release or prediction.settings.release
    if not (values := list(templates.values if values is None else values)):
        return []
    from dagwhen.engine.templates.sandbox import Sandbox

    context = TemplateContext(prediction, run, release)

    def rendered(value: TemplatedValue) -> RenderedValue:
        if value.is_missing_file and not value.is_fragment:
            return RenderedValue(value, error=_missing_file(value.source))
        if message := templates.over_limit.get(value.source) or (
            len(templates.over_limit) >= _MAX_OVER_LIMIT and value.plain_names is None and _TOO_MANY
        ):
            return RenderedValue(value, error=RenderError(message, is_over_limit=True))
        sandbox = Sandbox(templates, has_pendulum_2=release.has_only_pendulum_2)
        # A template can change its params, so it gets a copy. One with a statement may include another that reads them.
        may_read_params = "params" in value.source or "{%" in value.source or templates.options
        result = sandbox.render(
            value, context.of_task(value.task, copy.deepcopy(value.params) if may_read_params else {})
        )
        if result.error is None:
            return result
        if result.error.is_over_limit:
            templates.over_limit[value.source] = result.error.message
        if value.is_fragment:  # It need not be a whole template.
            return RenderedValue(value, (Piece(value.text, PieceKind.RUN_TIME),))
        return replace(result, error=result.error._replace(message=value.with_code(result.error.message)))

    return [rendered(value) for value in values]


def _missing_file(name: str) -> RenderError:
    """The result for a template file that is not in the project.

    The deployment may still have it, unless its name has a space, and so is really a command.
    """
    why = f"Airflow takes a string that ends in .{name.rpartition('.')[2]} for the name of a template file"
    if re.search(r"\s", name):
        return RenderError(f"TemplateNotFound: {why}.", is_certain=True)
    return RenderError(f"TemplateNotFound: {why}, and this one is not in the project.")


def is_started_by_assets(prediction: Prediction) -> bool:
    dag = prediction.spec.dag
    return bool(dag and dag.assets_code) or prediction.spec.stated.get("cron") == "@assets"


def coming_run(prediction: Prediction) -> ScheduledRun | None:
    timeline = prediction.timeline
    return timeline.run(timeline.upcoming_position())


def sample_runs(prediction: Prediction) -> Iterator[ScheduledRun]:
    """The next few runs, and those around the start of the next twelve months, where date arithmetic differs."""
    timeline, now = prediction.timeline, prediction.settings.now
    first = timeline.upcoming_position()
    yield from timeline.runs(first, first + _RUNS_IN_A_ROW)
    month, last = from_datetime(to_utc(now - now % DAY).replace(day=1)), first + _RUNS_IN_A_ROW - 1
    for count in range(1, 13):
        position = timeline.position_at(Period(months=count).after(month))
        yield from timeline.runs(max(position, last + 1), position + 2)
        last = max(last, position + 1)
