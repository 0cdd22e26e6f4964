"""Which DAGs are linked to which, by sensors, triggers and assets. No schedule is evaluated for this."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from dagwhen.engine.links.matching import LONG_WAIT, SensorMiss
from dagwhen.engine.settings.dag_facts import Location, Sensor, TaskReference
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.zones import UTC, Zone


class LinkKind(StrEnum):
    SENSOR = "sensor"
    TRIGGER = "trigger"
    ASSET = "asset"


class LinkStatus(StrEnum):
    OK = "ok"
    MISSES = "misses"
    UNKNOWN = "unknown"


class TimeLimit(NamedTuple):
    length: int
    name: str  # The argument or the setting that gives it.


@dataclass(frozen=True, eq=False)
class DagLink:
    kind: LinkKind
    dag: str | None  # The DAG that waits or is started. None if a trigger's target cannot be worked out.
    upstream: str | None  # None if a sensor's upstream cannot be worked out.
    upstream_task: str | None
    task: str
    location: Location
    owner: ScheduleSpec  # The DAG that has the task: the waiting one for a sensor, and else the upstream.
    sensor: Sensor | None = None
    asset: str = ""

    @property
    def target(self) -> TaskReference | None:
        """What a sensor waits for."""
        if self.sensor is None or self.upstream is None:
            return None
        return TaskReference(self.upstream, self.sensor.upstream_tasks, self.sensor.upstream_group)

    @property
    def time_limit(self) -> TimeLimit:
        """The first limit that ends a sensor's wait."""
        assert self.sensor
        assert self.owner.dag
        own, run_timeout = TimeLimit(self.sensor.timeout, self.sensor.timeout_name), self.owner.dag.run_timeout
        return own if run_timeout is None or own.length <= run_timeout else TimeLimit(run_timeout, "dagrun_timeout")

    @property
    def longest_acceptable_wait(self) -> int:
        return min(self.time_limit.length, LONG_WAIT)


@dataclass(frozen=True)
class LinkResult:
    """The result of checking one link, for the waiting DAG's runs in a span of time."""

    status: LinkStatus
    # Why the status is unknown, in which case the fields below are None. Otherwise a caveat about them.
    problem: str = ""
    runs: int | None = None
    misses: int | None = None
    first_miss: SensorMiss | None = None
    longest_wait: int | None = None
    waits_too_long: bool = False
    checked_until: Instant | None = None  # Set if the span has too many runs to check them all.
    zone: Zone = UTC  # The waiting DAG's.


class LinkGraph:
    def __init__(self, specs: Sequence[ScheduleSpec]) -> None:
        # Another repository's DAGs serve only as upstreams, so links from this project to them are dropped, except for
        # triggers.
        others = {spec.name for spec in specs if spec.is_context}
        self.links = [
            link
            for link in _links(specs)
            if link.dag not in others or link.upstream in others or link.kind is LinkKind.TRIGGER
        ]
        self._into: dict[str | None, list[DagLink]] = {}
        self._out_of: dict[str | None, list[DagLink]] = {}
        for link in self.links:
            self._into.setdefault(link.dag, []).append(link)
            self._out_of.setdefault(link.upstream, []).append(link)

    def into(self, name: str) -> list[DagLink]:
        """What this DAG waits for, or is started by."""
        return self._into.get(name, [])

    def out_of(self, name: str) -> list[DagLink]:
        """What waits for this DAG, or is started by it."""
        return self._out_of.get(name, [])

    def touching(self, names: Iterable[str]) -> list[DagLink]:
        return list(dict.fromkeys(link for name in names for link in (*self.into(name), *self.out_of(name))))

    def with_downstreams(self, names: Iterable[str]) -> list[str]:
        """These DAGs, and all that wait for them or are started by them, however indirectly."""
        found = list(dict.fromkeys(names))
        seen = set(found)
        for name in found:
            found += (fresh := [other for other in self._downstreams(name) if other not in seen])
            seen.update(fresh)
        return found

    def linked(self, name: str) -> list[str]:
        """The DAG with all its upstreams and downstreams, upstream first. Some of them may not be in the project."""
        found = {name: None}
        for neighbours in (self._upstreams, self._downstreams):
            reached, seen = [name], {name}
            for each in reached:
                reached += (fresh := [other for other in neighbours(each) if other not in seen])
                seen.update(fresh)
            found |= dict.fromkeys(reached)
        return upstream_first({each: self._upstreams(each) for each in found})

    def _upstreams(self, name: str) -> list[str]:
        return list(dict.fromkeys(link.upstream for link in self.into(name) if link.upstream))

    def _downstreams(self, name: str) -> list[str]:
        return list(dict.fromkeys(link.dag for link in self.out_of(name) if link.dag))


def upstream_first(upstreams: dict[str, list[str]]) -> list[str]:
    """The keys, each after its upstreams. A cycle is broken at the link that closes it."""
    order: list[str] = []
    seen: set[str] = set()
    path: list[tuple[str | None, Iterator[str]]] = [(None, iter(upstreams))]
    while path:
        name, rest = path[-1]
        if (upstream := next((each for each in rest if each in upstreams and each not in seen), None)) is not None:
            seen.add(upstream)
            path.append((upstream, iter(upstreams[upstream])))
        else:
            path.pop()
            order += [] if name is None else [name]
    return order


def _links(specs: Sequence[ScheduleSpec]) -> Iterator[DagLink]:
    readers: dict[str, dict[str, None]] = {}
    for spec in specs:
        for asset in spec.dag.assets if spec.dag else ():
            readers.setdefault(asset, {})[spec.name] = None
    for spec in specs:
        if (dag := spec.dag) is None:
            continue
        for each in dag.sensors:
            yield DagLink(
                LinkKind.SENSOR, spec.name, each.upstream, each.upstream_task, each.task, each.location, spec, each
            )
        for task, location, target in dag.triggers:
            yield DagLink(LinkKind.TRIGGER, target, spec.name, task, task, location, spec)
        for task, location, asset in dag.outlets:
            for reader in readers.get(asset, ()):
                yield DagLink(LinkKind.ASSET, reader, spec.name, task, task, location, spec, asset=asset)
