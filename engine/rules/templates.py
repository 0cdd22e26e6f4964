"""Rules about what tasks are given: templates and functions that raise in every run, and dates that a change moves."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.releases import Release
from dagwhen.engine.rules.rule import ChangeRule, Note, ProjectRule, Severity
from dagwhen.engine.settings.dag_facts import DagFacts, Sensor, SensorRaises, SensorRun
from dagwhen.engine.settings.date_values import DATE_VALUES, context_names
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.settings.template_facts import CallableSignature, DagTemplates, TemplatedValue
from dagwhen.engine.templates.context import DagRunType, RunValues
from dagwhen.engine.templates.date_changes import date_changes
from dagwhen.engine.templates.output import RenderError
from dagwhen.engine.templates.rendering import coming_run, is_started_by_assets, render, sample_runs
from dagwhen.engine.text import did_you_mean, printable

_EXPRESSION = re.compile(r"""\{\{(?:[^{}'"]|'[^{}'\\]*'|"[^{}"\\]*")*+\}\}""")
_LAST_AIRFLOW_2 = Release.parse("2")
_DATELESS_FIX = "Such a run has no logical date and no window. Use dag_run.run_after."


class _Failure(NamedTuple):
    task: str
    message: str  # It continues "In each run, ...".
    fix: str
    cause: str


class TaskFails(ProjectRule):
    code = "task-fails"
    severity = Severity.ERROR
    summary = "A task raises in every run, before it starts work"

    @classmethod
    def check_project(cls, project: LoadedProject) -> Iterator[tuple[ScheduleSpec, Note]]:
        passed: set[Hashable] = set()
        for spec in project.selected:
            if (dag := spec.dag) and (dag.templates.values or dag.templates.signatures or dag.sensors):
                with suppress(InputError):
                    yield from ((spec, note) for note in cls.check_tasks(project, spec, passed))

    @classmethod
    def check_tasks(cls, project: LoadedProject, spec: ScheduleSpec, passed: set[Hashable] | None = None) -> list[Note]:
        """`passed` collects the templates that render, so that one which many tasks share is tried once."""
        passed = set() if passed is None else passed
        if (dag := spec.dag) is None:
            return []
        prediction = project.prediction(spec)
        is_unstated = "airflow" not in spec.stated and not dag.airflow_3_hint
        may_be_2 = is_unstated or (project.release_is_a_guess and "airflow" not in spec.overridden)
        notes: dict[str, Note] = {}
        locations = {each.task: each.location for each in dag.sensors}
        for run in _one_run_of_each_type(prediction):
            which = "run that assets start" if run.run_type is DagRunType.ASSET_TRIGGERED else "scheduled run"
            for task, message, fix, cause in _failures(prediction, dag, run, passed, may_be_2=may_be_2):
                known = dag.task_graph.by_id.get(task)
                location = locations.get(task) or (known.location if known else None)
                text = printable(f"In each {which}, {message}")
                notes.setdefault(task, Note(cls, text, fix, task=task, location=location, causes=frozenset({cause})))
        return list(notes.values())


def _one_run_of_each_type(prediction: Prediction) -> Iterator[RunValues]:
    if prediction.settings.kind.is_time_based and (run := coming_run(prediction)):
        yield RunValues.scheduled(prediction, run)
    if is_started_by_assets(prediction):
        yield RunValues.started_by_assets(prediction.settings.release, prediction.settings.now)


def _failures(
    prediction: Prediction, dag: DagFacts, run: RunValues, passed: set[Hashable], *, may_be_2: bool
) -> Iterator[_Failure]:
    """The tasks that fail in this run. If the file could be for Airflow 2 or 3, a task must fail on both."""
    release = prediction.settings.release
    found = list(_failures_on(prediction, dag, run, release, passed))
    if found and may_be_2:
        if run.run_type is DagRunType.ASSET_TRIGGERED:
            run = RunValues.started_by_assets(_LAST_AIRFLOW_2, run.run_after)
        also = {each.task: each for each in _failures_on(prediction, dag, run, _LAST_AIRFLOW_2, passed)}
        found = [also[each.task] for each in found if each.task in also]
    yield from found
    for sensor in dag.sensors if run.run_type is DagRunType.SCHEDULED and run.window else ():
        yield from _sensor_failure(prediction, sensor)


def _failures_on(
    prediction: Prediction, dag: DagFacts, run: RunValues, release: Release, passed: set[Hashable]
) -> Iterator[_Failure]:
    names = context_names(release, has_logical_date=run.logical_date is not None)
    templates, alike = dag.templates, defaultdict[Hashable, list[TemplatedValue]](list)
    setting: tuple[object, ...] = (
        release,
        run.run_type,
        names,
        prediction.settings.kind.reading,
        templates.options,
        templates.undefined,
    )
    setting += (*templates.macros, templates.has_unknown_macros, *templates.filters, templates.has_unknown_filters)
    for value in templates.values:
        if not value.doubt and not (value.plain_names is not None and value.plain_names <= names):
            # What a template includes, and its params, are its task's own.
            is_own = "params" in value.source or "{%" in value.source
            own = (prediction.spec.key, value.task) if is_own else None
            if (
                key := (_tags(value.source, templates), value.is_exact, value.is_missing_file, own, setting)
            ) not in passed:
                alike[key].append(value)
    errors = {
        id(value): error
        for value, error in _always_failing(prediction, run, [each[0] for each in alike.values()], release)
    }
    passed.update(key for key, values in alike.items() if id(values[0]) not in errors)
    for value, error in (
        (value, errors[id(same[0])]) for same in alike.values() if id(same[0]) in errors for value in same
    ):
        place = f"{value.field} ({value.file}:{value.line})"
        fix = _fix_for(error.undefined, names, release) if error.undefined else ""
        if value.is_missing_file:
            fix = "Add a space at the end of the string."
        cause = error.undefined or error.message.partition(":")[0]
        yield _Failure(value.task, f"rendering {place} raises {error.message.rstrip('.')}.", fix, cause)
    for signature in dag.templates.signatures:
        yield from _signature_failure(signature, names, release)


def _tags(source: str, templates: DagTemplates) -> Hashable:
    """A key that is equal for templates that fail alike.

    If a template has only expressions, the text between them is left out.
    """
    tags = tuple(_EXPRESSION.findall(source))
    has_only_these = len(tags) == source.count("{{") and not re.search(r"\{[%#]|\{\{\{", source)
    return tags if tags and has_only_these and templates.options == () and not templates.is_native else source


def _always_failing(
    prediction: Prediction, first: RunValues, values: Sequence[TemplatedValue], release: Release
) -> list[tuple[TemplatedValue, RenderError]]:
    """A template may raise only on some dates, so one that raises is also tried on a sample of a year's runs."""

    def failing(run: RunValues, tried: Sequence[TemplatedValue]) -> list[tuple[TemplatedValue, RenderError]]:
        rendered = render(prediction, run, tried, release)
        return [
            (each.value, each.error)
            for each in rendered
            if each.error and _is_certain_failure(prediction, each.value, each.error)
        ]

    found = failing(first, values)
    is_scheduled = first.run_type is DagRunType.SCHEDULED
    for run in sample_runs(prediction) if found and is_scheduled else ():
        still = {id(value) for value, _ in failing(RunValues.scheduled(prediction, run), [each for each, _ in found])}
        if not (found := [each for each in found if id(each[0]) in still]):
            break
    return found


def _is_certain_failure(prediction: Prediction, value: TemplatedValue, error: RenderError) -> bool:
    assert prediction.spec.dag
    # The native environment hands a lone undefined value to the task, without raising.
    is_one_tag = value.source.strip().startswith("{") and value.source.strip().endswith("}")
    if prediction.spec.dag.templates.is_native and error.undefined and is_one_tag:
        return False
    # A piece of text that is not known could close a tag or define a name, but is unlikely to define a date.
    return error.is_certain and (value.is_exact or error.undefined in DATE_VALUES)


def _fix_for(name: str, names: frozenset[str], release: Release) -> str:
    if (date := DATE_VALUES.get(name)) and "ds" not in names:
        return _DATELESS_FIX
    if date and not date.exists_on(release):
        return f"Airflow 3 has removed {name}. Write {date.replacement}."
    return "" if name in names else did_you_mean(name, sorted(names), cutoff=0.8).strip()


def _signature_failure(signature: CallableSignature, names: frozenset[str], release: Release) -> Iterator[_Failure]:
    task, function = signature.task, signature.function
    if name := next((each for each in signature.positional if each in names), None):
        message = (
            f"{function}() is given {name} by position, and Airflow raises ValueError since that name is reserved."
        )
        yield _Failure(task, message, "Rename the parameter.", name)
    elif name := next((each for each in signature.required if each not in names), None):
        message = f"{function}() needs {name}, which is not in the context, so calling it raises TypeError."
        yield _Failure(task, message, _fix_for(name, names, release), name)


def _sensor_failure(prediction: Prediction, sensor: Sensor) -> Iterator[_Failure]:
    if sensor.dates is None or sensor.soft_fail:  # With soft_fail, some releases skip a sensor that raises.
        return
    first = None
    for run in sample_runs(prediction):
        try:
            sensor.dates(SensorRun(run.start, run.start, run.end, run.run_after))
        except SensorRaises as error:
            first = first or error
            continue
        except InputError:
            pass
        return
    if first:
        yield _Failure(sensor.task, f"its {str(first).removeprefix('Its ')}", first.fix, "execution_date_fn")


class DatesChanged(ChangeRule):
    code = "dates-changed"
    severity = Severity.INFO
    summary = "The same run's template gives other dates"

    @classmethod
    def check_change(cls, old: Prediction, new: Prediction) -> Iterator[Note]:
        for change in date_changes(old, new):
            known = new.spec.dag.task_graph.by_id.get(change.task) if new.spec.dag else None
            message = (
                f"In the run created {change.created}, {change.task} had `{change.was}` and has `{change.becomes}`."
            )
            fix = "If that corrects a mistake, earlier runs have the old dates and may need a rerun."
            yield Note(cls, printable(message), fix, task=change.task, location=known.location if known else None)
