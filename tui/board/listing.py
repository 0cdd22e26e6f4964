"""Which rows the board has, and in what order."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from dagwhen.engine.answers.overview.entry import Entry, Identity, identity_of
from dagwhen.engine.answers.overview.ordering import Order
from dagwhen.engine.answers.overview.overview import Overview
from dagwhen.engine.links.graph import DagLink
from dagwhen.tui.board.words import schedule_words


class Tie(NamedTuple):
    """A row for a link, over that of the DAG which waits or is started."""

    link: DagLink
    entry: Entry
    is_first: bool


@dataclass(frozen=True, eq=False)
class Listing:
    overview: Overview
    order: Order = Order.NEXT_RUN
    filter: str = ""
    around: str | None = None  # The DAG whose links are shown. The order and the filter then rest.

    @cached_property
    def entries(self) -> list[Entry]:
        overview = self.overview
        if self.around is not None:
            return [entry for name in overview.links.linked(self.around) for entry in overview.named(name)]
        return self.order.sorted(_matching(overview.selected, self.filter.casefold().split()))

    @cached_property
    def rows(self) -> list[Entry | Tie]:
        if self.around is None:
            return list(self.entries)
        names = {entry.name for entry in self.entries}
        rows: list[Entry | Tie] = []
        for entry in self.entries:
            rows += [*self._ties(entry, names), entry]
        return rows

    def _ties(self, entry: Entry, names: set[str]) -> Iterator[Tie]:
        """One for each upstream, with the worst of its links. One that has no row anywhere is shown too."""
        worst: dict[str | None, DagLink] = {}
        for link in worst_first(self.overview, self.overview.links_into(entry)):
            if link.upstream in names or not self.overview.named(link.upstream or ""):
                worst.setdefault(link.upstream, link)
        links = sorted(worst.values(), key=lambda link: self._by_name.get(link.upstream or "", -1))
        return (Tie(link, entry, not at) for at, link in enumerate(links))

    def find(self, entry: Entry) -> int | None:
        """Its place among the entries, or that of what has come in its stead."""
        at = self._by_spec.get(id(entry.spec))
        return self._by_identity.get(identity_of(entry.spec)) if at is None else at

    def row_of(self, entry: Entry) -> int:
        return self._by_entry[entry]

    @cached_property
    def _by_spec(self) -> dict[int, int]:
        return {id(entry.spec): at for at, entry in enumerate(self.entries)}

    @cached_property
    def _by_identity(self) -> dict[Identity, int]:
        return {identity_of(entry.spec): at for at, entry in enumerate(self.entries)}

    @cached_property
    def _by_name(self) -> dict[str, int]:
        return {entry.name: at for at, entry in enumerate(self.entries)}

    @cached_property
    def _by_entry(self) -> dict[Entry, int]:
        return {row: at for at, row in enumerate(self.rows) if isinstance(row, Entry)}


def worst_first(overview: Overview, links: list[DagLink]) -> list[DagLink]:
    def calm(link: DagLink) -> tuple[bool, ...]:
        outcome = overview.outcome(link)
        return (not outcome.misses, not outcome.waits_too_long, not outcome.problem) if outcome else (True,) * 4

    return sorted(links, key=calm)


def _matching(entries: list[Entry], words: list[str]) -> list[Entry]:
    """Those whose names have all the words. Only where there are none does the rest of a row count."""

    def has_all(text: str) -> bool:
        return all(word in text.casefold() for word in words)

    def all_about(entry: Entry) -> str:
        faults = (f"{each.code} {each.severity}" for each in entry.faults)
        return " ".join((entry.name, schedule_words(entry), str(entry.spec.file), *faults))

    return [each for each in entries if has_all(each.name)] or [each for each in entries if has_all(all_about(each))]
