"""What bad data reached: the runs that read it, the runs that waited for those, and so on."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field
from typing import NamedTuple

from dagwhen.engine.answers.which import as_spans
from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.frozen import frozen
from dagwhen.engine.project.links import Links
from dagwhen.engine.project.links.graph import upstream_first
from dagwhen.engine.project.links.link import Link
from dagwhen.engine.settings.source import Source
from dagwhen.engine.timeline.timeline import Run

MOST_FOLLOWED = 100_000


class Affected(NamedTuple):
    """Some runs of one schedule."""

    forecast: Forecast
    spans: Sequence[range]
    through: tuple[str, ...] = ()  # The DAGs whose affected runs they wait for.

    def runs(self) -> Iterator[Run]:
        return (run for span in self.spans for run in self.forecast.timeline.runs(span.start, span.stop))


@frozen
class Incident:
    steps: list[Affected]  # Each comes after those that it waits for.
    unfollowed: dict[Link, str] = field(default_factory=dict)  # Links out of them that cannot be predicted, and why.
    in_a_circle: bool = False  # Some wait for runs of a later step, so no order is safe by itself.


def in_order(links: Links, readers: Iterable[Affected]) -> Incident:
    """Just these runs, upstream first."""
    steps = [each for each in readers if each.spans]
    _refuse_over_the_limit(sum(len(span) for each in steps for span in each.spans))
    order = _order(links, [each.forecast.source.name for each in steps])
    return Incident(sorted(steps, key=lambda each: order[each.forecast.source.name]))


def with_downstream(links: Links, readers: Iterable[Affected]) -> Incident:
    return _Spread(links, [each for each in readers if each.spans]).incident()


def _refuse_over_the_limit(runs: int) -> None:
    if runs > MOST_FOLLOWED:
        raise InputError(f"That reaches more than the limit of {MOST_FOLLOWED:,} runs. Ask about a shorter span.")


def _order(links: Links, names: list[str]) -> dict[str, int]:
    everyone = [*names, *(link.dag for link in links.links if link.dag)]
    waits = {name: [link.upstream for link in links.into(name) if link.upstream] for name in everyone}
    return {name: at for at, name in enumerate(upstream_first(waits))}


class _Spread:
    def __init__(self, links: Links, readers: list[Affected]) -> None:
        self._links = links
        self._order = _order(links, [each.forecast.source.name for each in readers])
        self._positions: dict[Forecast, set[int]] = {}
        self._through: dict[Forecast, dict[str, None]] = {}
        self._since_ever: dict[int, Forecast] = {}
        self._unfollowed: dict[Link, str] = {}
        self._in_a_circle = False
        self._count = 0
        self._waiting: deque[tuple[Forecast, range]] = deque()
        for each in readers:
            for span in each.spans:
                self._add(each.forecast, span)

    def incident(self) -> Incident:
        while self._waiting:
            self._follow(*self._waiting.popleft())
        steps = [
            Affected(forecast, as_spans(sorted(positions)), tuple(self._through.get(forecast, ())))
            for forecast, positions in self._positions.items()
        ]
        steps.sort(key=lambda each: self._order[each.forecast.source.name])
        return Incident(steps, self._unfollowed, self._in_a_circle)

    def _add(self, forecast: Forecast, span: range) -> None:
        known = self._positions.setdefault(forecast, set())
        fresh = [position for position in span[: MOST_FOLLOWED + 1] if position not in known]
        self._count += len(fresh)
        _refuse_over_the_limit(self._count)
        known.update(fresh)
        self._waiting.extend((forecast, each) for each in as_spans(fresh))

    def _follow(self, forecast: Forecast, span: range) -> None:
        name = forecast.source.name
        first, last = forecast.timeline.run(span[0]), forecast.timeline.run(span[-1])
        assert first
        for link in self._links.out_of(name):
            if link.sensor is None:
                self._unfollowed[link] = self._links.outcome(link).problem
        for link, _, runs, problem in self._links.waiting_for(forecast.source, first, last):
            if problem:
                self._unfollowed[link] = problem
                continue
            if self._order[link.owner.name] <= self._order[name]:
                # A circle would go on for ever, and runs that are still to come need no mending.
                runs = tuple(run for run in runs if run.run_after <= forecast.settings.now)
                self._in_a_circle |= bool(runs) and link.owner.name != name
            for waiting, positions in self._placed(link.owner, runs).items():
                self._through.setdefault(waiting, {})[name] = None
                for each in as_spans(positions):
                    self._add(waiting, each)

    def _placed(self, source: Source, runs: Iterable[Run]) -> dict[Forecast, list[int]]:
        """On the DAG's own timeline. That lacks some runs, such as those from before a start date that moves."""
        own, placed = self._links.project.forecast(source), dict[Forecast, list[int]]()
        for run in runs:
            forecast = own if own.timeline.with_stored_date(run.start) else self._since_its_start(source)
            placed.setdefault(forecast, []).append(forecast.timeline.position_opening(run.start))
        return placed

    def _since_its_start(self, source: Source) -> Forecast:
        if id(source) not in self._since_ever:
            settings = self._links.project.forecast(source).settings
            self._since_ever[id(source)] = Forecast(settings, self._links.history(source).timeline)
        return self._since_ever[id(source)]
