"""The runs affected by bad data: those that read it, those whose sensors waited for them, and so on downstream."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.links.graph import DagLink, upstream_first
from dagwhen.engine.links.project_links import ProjectLinks, RunLink
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.which import as_spans, run_with_id, runs_covering
from dagwhen.engine.settings.spec import ScheduleSpec, SpecKey
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.timetables.run_info import Window

MAX_AFFECTED_RUNS = 100_000


class AffectedRuns(NamedTuple):
    """Some runs of one schedule."""

    prediction: Prediction
    spans: Sequence[range]
    through: tuple[str, ...] = ()  # The DAGs whose affected runs they wait for.

    def runs(self) -> Iterator[ScheduledRun]:
        return (run for span in self.spans for run in self.prediction.timeline.runs(span.start, span.stop))


class _BadData(NamedTuple):
    """The time whose data is wrong."""

    window: Window
    is_one_run: bool = False  # The user named a run, so a waiting run is affected only if it reads that whole window.

    def is_read_by(self, run: ScheduledRun) -> bool:
        start, end = self.window
        return run.start <= start and end <= run.end if self.is_one_run else max(run.start, start) < min(run.end, end)


@dataclass(frozen=True)
class Incident:
    steps: list[AffectedRuns]  # Each comes after those that it waits for.
    unfollowed: dict[DagLink, str] = field(default_factory=dict)  # Links out of them that cannot be predicted, and why.
    has_cycle: bool = False  # Some wait for runs of a later step, so no order is safe by itself.


def sorted_upstream_first(links: ProjectLinks, affected: Iterable[AffectedRuns]) -> Incident:
    """These runs without any downstream ones, sorted upstream first."""
    steps = [each for each in affected if each.spans]
    require_within_rerun_limit(sum(len(span) for each in steps for span in each.spans))
    order = _order(links, [each.prediction.spec.name for each in steps])
    return Incident(sorted(steps, key=lambda each: order[each.prediction.spec.name]))


def with_downstream(
    links: ProjectLinks, affected: Iterable[AffectedRuns], at: str | None = None, until: str | None = None
) -> Incident:
    """These runs and all that wait for them. `at` and `until` are the time of the bad data, as typed.

    With them, it also includes each waiting run whose own window overlaps that time, whichever run its sensor names.
    """
    found = [each for each in affected if each.spans]
    return _DownstreamSearch(
        links, found, _bad_data(found[0].prediction, at, until) if found and at else None
    ).incident()


def _bad_data(prediction: Prediction, at: str, until: str | None) -> _BadData:
    if until is None and (run := run_with_id(prediction, at)):
        return _BadData(Window(run.start, max(run.end, run.start + 1)), is_one_run=True)
    since = prediction.settings.instant(at)
    return _BadData(Window(since, since + 1 if until is None else prediction.settings.instant(until)))


def require_within_rerun_limit(runs: int) -> None:
    if runs > MAX_AFFECTED_RUNS:
        raise InputError(f"That reaches more than the limit of {MAX_AFFECTED_RUNS:,} runs. Ask about a shorter span.")


def _order(links: ProjectLinks, names: list[str]) -> dict[str, int]:
    everyone = [*names, *(link.dag for link in links.links if link.dag)]
    waits = {name: [link.upstream for link in links.into(name) if link.upstream] for name in everyone}
    return {name: at for at, name in enumerate(upstream_first(waits))}


class _DownstreamSearch:
    def __init__(self, links: ProjectLinks, affected: list[AffectedRuns], bad_data: _BadData | None) -> None:
        self._links = links
        self._bad_data = bad_data
        self._windows_searched: set[DagLink] = set()
        self._order = _order(links, [each.prediction.spec.name for each in affected])
        self._positions: dict[Prediction, set[int]] = {}
        self._through: dict[Prediction, dict[str, None]] = {}
        self._since_start: dict[SpecKey, Prediction] = {}
        self._unfollowed: dict[DagLink, str] = {}
        self._has_cycle = False
        self._count = 0
        self._waiting: deque[tuple[Prediction, range]] = deque()
        for each in affected:
            for span in each.spans:
                self._add(each.prediction, span)

    def incident(self) -> Incident:
        while self._waiting:
            self._follow(*self._waiting.popleft())
        steps = [
            AffectedRuns(prediction, as_spans(sorted(positions)), tuple(self._through.get(prediction, ())))
            for prediction, positions in self._positions.items()
        ]
        steps.sort(key=lambda each: self._order[each.prediction.spec.name])
        return Incident(steps, self._unfollowed, self._has_cycle)

    def _add(self, prediction: Prediction, span: range) -> None:
        known = self._positions.setdefault(prediction, set())
        fresh = [position for position in span[: MAX_AFFECTED_RUNS + 1] if position not in known]
        self._count += len(fresh)
        require_within_rerun_limit(self._count)
        known.update(fresh)
        self._waiting.extend((prediction, each) for each in as_spans(fresh))

    def _follow(self, prediction: Prediction, span: range) -> None:
        name = prediction.spec.name
        first, last = prediction.timeline.run(span[0]), prediction.timeline.run(span[-1])
        assert first
        for link in self._links.out_of(name):
            if link.sensor is None:
                self._unfollowed[link] = self._links.result_of(link).problem
        for link, _, runs, problem in (
            *self._links.waiting_for(prediction.spec, first, last),
            *self._reading_bad_data(name),
        ):
            if problem:
                self._unfollowed[link] = problem
                continue
            if self._order[link.owner.name] <= self._order[name]:
                # A cycle would go on for ever, and runs that are still to come need no rerun.
                runs = tuple(run for run in runs if run.run_after <= prediction.settings.now)
                self._has_cycle |= bool(runs) and link.owner.name != name
            for waiting, positions in self._positions_of(link.owner, runs).items():
                self._through.setdefault(waiting, {})[name] = None
                for each in as_spans(positions):
                    self._add(waiting, each)

    def _reading_bad_data(self, upstream: str) -> Iterator[RunLink]:
        """The waiting runs whose own windows overlap the bad data.

        A weekly run reads seven days, although its sensor may check only the last.
        """
        for link in self._links.out_of(upstream):
            if not (self._bad_data and link.sensor) or link in self._windows_searched or link.dag == upstream:
                continue
            self._windows_searched.add(link)
            with suppress(Unresolved):  # A link that cannot be predicted is reported as not followed.
                self._links.pair(link)
                prediction = self._since_its_start(link.owner)
                spans = runs_covering(prediction, *self._bad_data.window).spans
                require_within_rerun_limit(sum(map(len, spans)))
                runs = AffectedRuns(prediction, spans).runs()
                own_dates = link.sensor.own_dates
                yield RunLink(
                    link,
                    waiting=tuple(
                        run for run in runs if self._bad_data.is_read_by(run) and own_dates.includes(run.start)
                    ),
                )

    def _positions_of(self, spec: ScheduleSpec, runs: Iterable[ScheduledRun]) -> dict[Prediction, list[int]]:
        """The runs' positions on the DAG's own timeline.

        Runs that it lacks, such as those before a moving start date, are placed on the timeline from its start.
        """
        own, positions = self._links.project.prediction(spec), dict[Prediction, list[int]]()
        for run in runs:
            prediction = own if own.timeline.run_with_logical_date(run.start) else self._since_its_start(spec)
            positions.setdefault(prediction, []).append(prediction.timeline.position_by_start(run.start))
        return positions

    def _since_its_start(self, spec: ScheduleSpec) -> Prediction:
        if spec.key not in self._since_start:
            settings = self._links.project.prediction(spec).settings
            self._since_start[spec.key] = Prediction(settings, self._links.expected_runs(spec).timeline)
        return self._since_start[spec.key]
