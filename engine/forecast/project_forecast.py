"""A project's forecast: from its DAGs, links and durations to the runs that are simulated for them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.forecast.from_history import known_runs, measured_durations
from dagwhen.engine.forecast.runs import ForecastDag, ForecastRun
from dagwhen.engine.forecast.simulation import Simulation
from dagwhen.engine.links.graph import DagLink, LinkKind
from dagwhen.engine.links.matching import SensorPair
from dagwhen.engine.links.project_links import ProjectLinks, SpanOf
from dagwhen.engine.links.upstream_ids import missing_ids
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.settings.spec import ScheduleSpec, SpecKey
from dagwhen.engine.times.instants import WEEK, Instant
from dagwhen.engine.times.parsing import check_span_order

if TYPE_CHECKING:
    from dagwhen.engine.history.project_history import ProjectHistory


@dataclass(frozen=True, eq=False)
class Forecast:
    dags: Mapping[SpecKey, ForecastDag] = field(default_factory=dict)
    runs: Mapping[SpecKey, list[ForecastRun]] = field(default_factory=dict)  # Those in the span, in order of run_after.
    ignored_sensors: Mapping[DagLink, str] = field(default_factory=dict)  # Taken not to wait, with the reason.
    cycles: tuple[str, ...] = ()  # A sentence for each cycle of triggers or assets, which is followed once.

    def runs_of(self, spec: ScheduleSpec) -> list[ForecastRun]:
        return self.runs.get(spec.key, [])

    @property
    def without_duration(self) -> list[ForecastDag]:
        """The DAGs that have runs, and are taken to need no time for them."""
        return [dag for key, dag in self.dags.items() if dag.takes is None and self.runs[key]]


def forecast(
    links: ProjectLinks,
    specs: Iterable[ScheduleSpec],
    span: SpanOf = lambda _: (None, None),
    history: ProjectHistory | None = None,
    checkpoint: Callable[[], object] = lambda: None,
) -> Forecast:
    """For these schedules, and all that they wait for or are started by. The span is a week from now by default.

    `checkpoint` is called now and then, and may raise to give up.
    """
    dags: dict[SpecKey, ForecastDag] = {}
    begins: dict[SpecKey, Instant | None] = {}
    ignored: dict[DagLink, str] = {}
    for spec in with_upstreams(links, specs):
        checkpoint()
        with suppress(Unresolved):
            prediction = links.project.prediction(spec)
            since, until = span(prediction)
            first = prediction.settings.now if since is None else since
            check_span_order(first, until := first + WEEK if until is None else until, prediction.zone)
            dags[spec.key], begins[spec.key] = _dag(links, prediction, until, ignored, history), since
    simulation = Simulation(dags.values(), lambda dag: dag.takes or 0)
    runs = simulation.run(checkpoint)
    if any(dag.bad_day_takes is not None for dag in dags.values()):
        _add_bad_day(runs, Simulation(dags.values(), lambda dag: dag.bad_day_takes or dag.takes or 0).run(checkpoint))
    in_span = {key: _between(runs[dag], begins[key], dag.until) for key, dag in dags.items()}
    return Forecast(dags, in_span, ignored | simulation.ignored_sensors, tuple(simulation.cycles))


def with_upstreams(links: ProjectLinks, specs: Iterable[ScheduleSpec]) -> list[ScheduleSpec]:
    found = {spec.key: spec for spec in specs}
    unvisited = list(found.values())
    while unvisited:
        for link in links.into(unvisited.pop().name):
            fresh = [each for each in links.project.named(link.upstream or "") if each.key not in found]
            found |= {each.key: each for each in fresh}
            unvisited += fresh
    return list(found.values())


def _sensors(links: ProjectLinks, spec: ScheduleSpec, ignored: dict[DagLink, str]) -> list[tuple[DagLink, SensorPair]]:
    sensors = []
    for link in links.into(spec.name):
        if link.kind is LinkKind.SENSOR and link.owner.key == spec.key:
            try:
                sensors.append((link, links.pair(link)))
            except InputError as error:
                ignored[link] = str(error)
    return sensors


def _dag(
    links: ProjectLinks,
    prediction: Prediction,
    until: Instant,
    ignored: dict[DagLink, str],
    history: ProjectHistory | None,
) -> ForecastDag:
    """A duration that is stated wins over one that is measured."""
    takes, bad_day, known = prediction.settings.takes, None, None
    if history:
        known = known_runs(dag := history.of(prediction.spec), prediction.settings.now)
        if takes is None and (measured := measured_durations(history, dag)):
            takes, bad_day = measured
    sensors = _sensors(links, prediction.spec, ignored)
    lost = frozenset(link for link, _ in sensors if link.target and missing_ids(links.project, link.target))
    return ForecastDag(prediction, until, takes, bad_day, sensors, known, lost)


def _between(runs: list[ForecastRun], since: Instant | None, until: Instant) -> list[ForecastRun]:
    within = (run for run in runs if (since is None or since <= run.run_after) and run.run_after <= until)
    return sorted(within, key=lambda run: run.run_after)


def _add_bad_day(usual: Mapping[ForecastDag, list[ForecastRun]], slow: Mapping[ForecastDag, list[ForecastRun]]) -> None:
    def identity(run: ForecastRun) -> Hashable:
        chain = [run, *run.starters]
        return *(each.dag for each in chain), chain[-1].run_after

    ends = {identity(run): run.ended for runs in slow.values() for run in runs}
    for run in (run for runs in usual.values() for run in runs if run.ended is not None):
        run.bad_day_ended = ends.get(identity(run))
