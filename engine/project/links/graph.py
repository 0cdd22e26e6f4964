"""Which DAGs are tied to which. No schedule is opened for this."""

from collections.abc import Iterable, Iterator, Sequence

from dagwhen.engine.project.links.link import Link, LinkKind
from dagwhen.engine.settings.source import Source


class Graph:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.links = list(_links(sources))
        self._into: dict[str | None, list[Link]] = {}
        self._out_of: dict[str | None, list[Link]] = {}
        for link in self.links:
            self._into.setdefault(link.dag, []).append(link)
            self._out_of.setdefault(link.upstream, []).append(link)

    def into(self, name: str) -> list[Link]:
        """What this DAG waits for, or is started by."""
        return self._into.get(name, [])

    def out_of(self, name: str) -> list[Link]:
        """What waits for this DAG, or is started by it."""
        return self._out_of.get(name, [])

    def touching(self, names: Iterable[str]) -> list[Link]:
        return list(dict.fromkeys(link for name in names for link in (*self.into(name), *self.out_of(name))))

    def linked(self, name: str) -> list[str]:
        """The DAG, all that leads to it and all that it leads to, upstream first. Some may be elsewhere."""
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
    """The keys, each after its upstreams. A cycle is cut where the walk comes round to its own beginning."""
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


def _links(sources: Sequence[Source]) -> Iterator[Link]:
    readers: dict[str, dict[str, None]] = {}
    for source in sources:
        for asset in source.dag.assets if source.dag else ():
            readers.setdefault(asset, {})[source.name] = None
    for source in sources:
        if (dag := source.dag) is None:
            continue
        for each in dag.sensors:
            yield Link(
                LinkKind.SENSOR, source.name, each.upstream, each.upstream_task, each.task, each.site, source, each
            )
        for task, site, target in dag.triggers:
            yield Link(LinkKind.TRIGGER, target, source.name, task, task, site, source)
        for task, site, asset in dag.outlets:
            for reader in readers.get(asset, ()):
                yield Link(LinkKind.ASSET, reader, source.name, task, task, site, source, asset=asset)
