"""The links between a project's DAGs. Each is worked out when it is first asked about."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import field
from typing import NamedTuple

from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.frozen import frozen
from dagwhen.engine.project.findings import Finding, news
from dagwhen.engine.project.links.advice import Advice, patience
from dagwhen.engine.project.links.graph import Graph
from dagwhen.engine.project.links.history import History, schedule_key, why_unpredictable
from dagwhen.engine.project.links.link import Link, LinkKind, Outcome, Status
from dagwhen.engine.project.links.matching import Asking, Match, askings
from dagwhen.engine.project.links.pairs import Awaited, Pair, refuse_far_off
from dagwhen.engine.project.project import Project
from dagwhen.engine.settings.source import Source
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.periods import Period

Span = Callable[[Forecast], tuple[Instant | None, Instant | None]]
"""From when, and to when, for a waiting DAG. They default to now, and to a year after the first."""

_YEAR = Period(months=12)
_NOT_PREDICTED = {
    LinkKind.TRIGGER: "A triggered run begins when its task runs, which is not predicted.",
    LinkKind.ASSET: "A run begins when the asset is updated, which is not predicted.",
}


class RunLink(NamedTuple):
    """One sensor, seen from one run of either of its DAGs."""

    link: Link
    awaited: tuple[Awaited, ...] = ()  # From the waiting side: the dates that the run asks for.
    waiting: tuple[Run, ...] = ()  # From the upstream's side: the runs that ask for it.
    problem: str = ""


@frozen
class _Shared:
    """Keyed by value, so that alike DAGs share it, and so do a project's what-ifs."""

    histories: dict[Hashable, History] = field(default_factory=dict)
    asks: dict[Hashable, list[Asking]] = field(default_factory=dict)
    matches: dict[Hashable, Match] = field(default_factory=dict)


class Links(Graph):
    def __init__(self, project: Project, span: Span = lambda _: (None, None), shared: _Shared | None = None) -> None:
        super().__init__(project.sources)
        self.project = project
        self._span = span
        self._shared = shared or _Shared()
        self._outcomes: dict[Link, Outcome] = {}

    def what_if(self, project: Project) -> "Links":
        """The links of a changed project, over the same span. What did not change is not worked out again."""
        return Links(project, self._span, self._shared)

    @property
    def selected(self) -> list[Link]:
        """Those with a selected DAG at either end."""
        names = {source.name for source in self.project.selected}
        return [link for link in self.links if link.dag in names or link.upstream in names]

    def outcome(self, link: Link) -> Outcome:
        if link not in self._outcomes:
            self._outcomes[link] = self._outcome(link)
        return self._outcomes[link]

    def findings(self, links: Iterable[Link]) -> list[Finding]:
        found = []
        for link in links:
            outcome = self.outcome(link)
            if link.sensor and (outcome.misses or outcome.waits_too_long):
                pair, sites = self.pair(link), (link.site, *link.sensor.callers)
                notes = Advice(pair, self._match(link, pair)).notes()
                found += [Finding(link.owner.name, link.owner, note, outcome.zone, link.task, sites) for note in notes]
        return found

    def broken_by(self, what_if: "Links", names: Iterable[str]) -> list[Finding]:
        """The findings that a change to these DAGs brings, or makes worse."""
        names = list(names)
        return news(self.findings(self.touching(names)), what_if.findings(what_if.touching(names)))

    def awaited_by(self, source: Source, run: Run) -> list[RunLink]:
        """What a run of this DAG waits for, sensor by sensor."""
        links = (link for link in self.into(source.name) if link.owner.place == source.place)
        return self._each_sensor(links, lambda link, pair: RunLink(link, awaited=tuple(pair.awaited_by(run))))

    def waiting_for(self, source: Source, run: Run, last: Run | None = None) -> list[RunLink]:
        """The runs that wait for this one, or for any from it to `last`. A sensor with none is left out."""
        dates = run.start, (last or run).start
        links = self.out_of(source.name)
        return self._each_sensor(links, lambda link, pair: RunLink(link, waiting=tuple(pair.waiting_for(*dates))))

    def _each_sensor(self, links: Iterable[Link], answer: Callable[[Link, Pair], RunLink]) -> list[RunLink]:
        found = []
        for link in (link for link in links if link.sensor):
            try:
                found.append(answer(link, self.pair(link)))
            except InputError as error:
                found.append(RunLink(link, problem=str(error)))
        return [each for each in found if each.awaited or each.waiting or each.problem]

    def pair(self, link: Link) -> Pair:
        """Raises Unresolved, with the reason, where the link cannot be predicted."""
        if (sensor := link.sensor) is None:
            raise Unresolved(_NOT_PREDICTED[link.kind])
        if sensor.problem or sensor.upstream is None:
            raise Unresolved(sensor.problem)
        if len(set(sensor.deltas)) < len(sensor.deltas):
            raise Unresolved("Its execution_date_fn returns a date twice, and Airflow then counts too few runs.")
        named = self.project.named(sensor.upstream)
        upstreams = [each for each in named if each.dag] or named
        if not upstreams:
            raise Unresolved(f"{sensor.upstream} is not among the DAGs that were read.")
        histories = {self.history(each) for each in upstreams}
        if len(histories) > 1:
            raise Unresolved(f"{len(upstreams)} DAGs have the id {sensor.upstream}, and their schedules differ.")
        return Pair(sensor, self.history(link.owner), histories.pop(), upstreams[0])

    def history(self, source: Source) -> History:
        try:
            forecast = self.project.forecast(source)
        except InputError as error:
            raise Unresolved(f"{source.name} is unresolved. {error}") from None
        if why := why_unpredictable(forecast):
            raise Unresolved(f"{source.name} {why}.")
        key, histories = schedule_key(source), self._shared.histories
        return histories.get(key) or histories.setdefault(key, History(forecast))

    def _match(self, link: Link, pair: Pair) -> Match:
        sensor, span = pair.sensor, self._span_of(link.owner)
        asks, matches = self._shared.asks, self._shared.matches
        asker = (pair.waiting, span, sensor.deltas, sensor.dates, sensor.own_dates)
        if asker not in asks:
            asks[asker] = askings(sensor, pair.waiting, *span)
        key = (asker, pair.upstream, pair.task_dates)
        return matches.get(key) or matches.setdefault(key, Match(asks[asker], pair.upstream, pair.task_dates))

    def _span_of(self, source: Source) -> tuple[Instant, Instant]:
        forecast = self.project.forecast(source)
        since, until = self._span(forecast)
        since = forecast.settings.now if since is None else since
        return since, _YEAR.after(since) if until is None else until

    def _outcome(self, link: Link) -> Outcome:
        try:
            pair = self.pair(link)
            match = self._match(link, pair)
            miss, wait = match.first_miss, match.longest_wait
            if miss:
                self._refuse_doubtful(link, pair, match, miss.asked)
        except InputError as error:
            if error.key in ("from", "to"):
                raise
            return Outcome(Status.UNKNOWN, str(error))
        return Outcome(
            Status.MISSES if miss else Status.OK,
            runs=match.runs,
            misses=match.misses,
            first_miss=miss,
            longest_wait=wait.length if wait else None,
            waits_too_long=wait is not None and wait.length > patience(pair.sensor),
            zone=pair.waiting.zone,
        )

    def _refuse_doubtful(self, link: Link, pair: Pair, match: Match, asked: Instant) -> None:
        """A date that no scheduled run is known to have may come all the same."""
        name = pair.upstream_source.name
        refuse_far_off(*match.asked_between)
        if pair.upstream.is_unknown_at(asked):
            raise Unresolved(f"It asks for dates after the last that {name} can be predicted for.")
        if any(each.kind is LinkKind.TRIGGER and each.owner is link.owner for each in self.into(name)):
            raise Unresolved(f"{link.dag} triggers {name} itself, and may give that run the date that it asks for.")
