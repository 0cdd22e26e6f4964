"""A project: the schedules that were read together, and what they share. One cron is a project of one."""

from collections.abc import Callable, Mapping
from dataclasses import field, replace
from pathlib import Path
from typing import Self

from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.frozen import frozen, frozen_entity
from dagwhen.engine.lazy import lazy
from dagwhen.engine.project.config import Config
from dagwhen.engine.project.locate import Place
from dagwhen.engine.releases import Release
from dagwhen.engine.settings.source import Source
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.timetables.custom_class import CustomClass


@frozen
class Request:
    """What to read. With another `airflow` among its settings, it gives the same project under that release."""

    clock: Instant
    places: tuple[Place, ...] = ()  # With none, the settings alone are the schedule.
    settings: Mapping[str, str] = field(default_factory=dict)  # They go on top of the selected schedules' own.
    custom: CustomClass | None = None
    variables: Path | None = None
    only: tuple[str, ...] = ()  # Globs of the names to select.
    overlay: Mapping[Path, bytes] = field(default_factory=dict)  # Read in place of these files, by absolute path.
    may_fork: bool = False  # To read many files sooner. Only a program that owns its process can allow it.
    meanwhile: Callable[[Forecast], object] | None = None  # Work to begin on each schedule while forks read.
    may_select_none: bool = False  # Otherwise a name or a glob that matches nothing is refused.


@frozen_entity
class Project:
    request: Request
    sources: tuple[Source, ...]  # All that was read, unresolved DAGs included.
    selected: tuple[Source, ...]  # Those asked about. The rest are their context.
    config: Config = field(default_factory=Config)
    release: Release | None = None  # That of its DAG files. None where it has none, or they show both majors.
    origin: str = ""  # Where the release came from, in a few words. Empty where it was given outright.
    files: tuple[Path, ...] = ()  # All that were looked into.
    _opened: dict[int, tuple[Source, Forecast | InputError]] = field(default_factory=dict, repr=False)

    @property
    def is_folder(self) -> bool:
        return any(place.path.is_dir() and place.name is None for place in self.request.places)

    @property
    def remarks(self) -> list[str]:
        """What to say once about the release."""
        took = f"Took Airflow {self.release or '2 and 3'}, {self.origin}."
        return [*([took] if self.origin else []), *self.caveats]

    @property
    def caveats(self) -> list[str]:
        by_text = {source.stated.get("airflow"): source for source in self.selected}
        releases = []
        for source in by_text.values():
            try:
                releases.append(source.release)
            except InputError:
                continue  # It is refused where its schedule is opened.
        return [release.caveat for release in releases if release.caveat]

    def named(self, name: str) -> list[Source]:
        return self._by_name.get(name, [])

    @lazy
    def _by_name(self) -> dict[str, list[Source]]:
        by_name: dict[str, list[Source]] = {}
        for source in self.sources:
            by_name.setdefault(source.name, []).append(source)
        return by_name

    def forecast(self, source: Source) -> Forecast:
        """Made once for each source. Raises Unresolved for a fault in a file, and InputError for one in a setting."""
        if id(source) not in self._opened:
            try:
                self._opened.setdefault(id(source), (source, Forecast.of(source, self.request.clock)))
            except InputError as error:
                self._opened[id(source)] = source, error
        if isinstance(opened := self._opened[id(source)][1], InputError):
            raise opened.with_traceback(None)
        return opened

    def with_sources(self, changes: list[tuple[Source, Source]]) -> Self:
        """A what-if, in which each first source gives way to the second. The other forecasts are shared."""
        swaps = {id(old): new for old, new in changes}
        sources, selected = (
            tuple(swaps.get(id(each), each) for each in side) for side in (self.sources, self.selected)
        )
        return replace(self, sources=sources, selected=selected)

    def with_source(self, old: Source, new: Source) -> Self:
        return self.with_sources([(old, new)])

    def close(self) -> None:
        for _, opened in list(self._opened.values()):
            if isinstance(opened, Forecast):
                opened.close()
