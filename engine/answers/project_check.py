"""What is wrong in a project: each schedule's own findings, and those that lie between its DAGs."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path

from dagwhen.engine.answers.check import Span
from dagwhen.engine.errors import Unresolved
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.notes.codes import Code, Note
from dagwhen.engine.notes.dag_notes import import_fault
from dagwhen.engine.project.findings import Finding
from dagwhen.engine.project.pairing import is_nameless
from dagwhen.engine.project.project import Project
from dagwhen.engine.settings.source import WHOLE_FILE, Source
from dagwhen.engine.text import listed

Progress = Callable[[Sequence[Source]], Iterable[Source]]

_PLACES_NAMED = 3


def check_project(project: Project, span: Span, progress: Progress = iter) -> list[Finding]:
    """Worst first. Nothing is waived yet."""
    own = [finding for source in progress(project.selected) for finding in own_findings(project, source, span)]
    return sorted([*own, *duplicate_ids(project), *_sensor_findings(project, span)], key=lambda finding: finding.order)


def begin_on(forecast: Forecast, span: Span) -> None:
    """As much of `check_project` as can be done before the other schedules are known."""
    span.check(forecast)
    if forecast.source.dag and forecast.source.dag.sensors:
        import_module("dagwhen.engine.project.links")


def _sensor_findings(project: Project, span: Span) -> list[Finding]:
    """Those of the selected DAGs' own sensors."""
    waiting = {id(source) for source in project.selected if source.dag and source.dag.sensors}
    if not waiting:
        return []
    from dagwhen.engine.project.links import Links

    links = Links(project, span.of)
    return links.findings(link for link in links.links if id(link.owner) in waiting)


def own_findings(project: Project, source: Source, span: Span) -> list[Finding]:
    """Those that need no other DAG."""
    try:
        forecast = project.forecast(source)
    except Unresolved as error:
        notes = [_unresolved(source, error), *filter(None, [import_fault(source)])]
        return [Finding(source.name, source, note) for note in notes]
    return [Finding(forecast.name, source, note, forecast.zone) for note in span.check(forecast)]


def _unresolved(source: Source, error: Unresolved) -> Note:
    keys = frozenset(key for key, _ in source.problems) or frozenset([error.key or WHOLE_FILE])
    fix = "State it so that it can be read without running the file, or give its Variables values. Or waive this."
    return Note(Code.UNRESOLVED, str(error), fix if source.dag and source.problems else "", causes=keys)


def duplicate_ids(project: Project) -> Iterator[Finding]:
    """One for each DAG that takes an id already taken, or for the first if it alone was asked about."""
    asked = {id(source) for source in project.selected}
    deployments: dict[tuple[str, Path | None], list[Source]] = {}
    for source in project.sources:
        if source.dag and not (source.problems or is_nameless(source)) and len(project.named(source.name)) > 1:
            deployments.setdefault((source.name, _dags_folder(source.dag.site.file)), []).append(source)
    for alike in (each for each in deployments.values() if len(each) > 1):
        wanted = [each for each in alike if id(each) in asked]
        for source in [each for each in wanted if each is not alike[0]] or wanted:
            places = [other.place for other in alike if other is not source]
            others = listed([*places[:_PLACES_NAMED], *(["elsewhere"] if places[_PLACES_NAMED:] else [])])
            message = f"The DAG at {others} has this id too. Airflow keeps only one, and which one can change."
            yield Finding(source.name, source, Note(Code.DUPLICATE_ID, message, "Rename one, or delete it."))


def _dags_folder(file: Path) -> Path | None:
    """A repository may hold several deployments, each with a folder of this name."""
    return next((each for each in reversed(Path(os.path.abspath(file)).parents) if each.name == "dags"), None)
