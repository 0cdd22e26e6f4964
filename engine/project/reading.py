"""From what was asked for to the project that it names."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, read_bytes
from dagwhen.engine.project.config import find_config
from dagwhen.engine.project.deployment import DeploymentSettings
from dagwhen.engine.project.discovery import DAG_SUFFIXES, common_folder, files_under, not_excluded
from dagwhen.engine.project.forks import processes_for, shared_out
from dagwhen.engine.project.head_start import HeadStart
from dagwhen.engine.project.locate import Place
from dagwhen.engine.project.project import Project, Request
from dagwhen.engine.project.release import Choice
from dagwhen.engine.project.surroundings import upwards
from dagwhen.engine.project.variables import Variables
from dagwhen.engine.readers.airflowignore import reads_expressions
from dagwhen.engine.readers.dags import DagReader
from dagwhen.engine.readers.dags.crossings import Crossings
from dagwhen.engine.readers.dags.deployment import Deployment
from dagwhen.engine.releases import Release
from dagwhen.engine.settings.fields import Stated
from dagwhen.engine.settings.source import WHOLE_FILE, Remark, Source
from dagwhen.engine.text import did_you_mean, listed, printable, quoted

Progress = Callable[[list[Path]], Iterable[Path]]
Seen = Callable[[list[Source]], None]
_Read = tuple[list[Source], Crossings]

_NAMES_LISTED = 8
_FOR_THE_CONTEXT = ("now", "airflow")


def read_places(request: Request, progress: Progress = iter, seen: Seen | None = None) -> Project:
    """`seen` gets each file's schedules as they are read, before the project has settled them.

    In a folder, a file that cannot be read becomes a source with a problem, and hides no other.
    """
    reading = _Reading(request)
    found = reading.read_all(progress, seen)
    by_place = {place: reading.sources_at(place, found) for place in request.places}
    sources = list({id(each): each for sources in by_place.values() for each in sources}.values())
    wanted = [each for place, there in by_place.items() for each in _named(place, there, request)]
    wanted = _narrowed(wanted, request)

    shared = {key: text for key, text in request.settings.items() if key in _FOR_THE_CONTEXT}
    selected = {id(each): reading.head_start.overridden(each, among_others=len(wanted) > 1) for each in wanted}
    has_dags = any(source.dag for source in sources)
    return replace(
        reading.head_start.project,
        sources=tuple(selected.get(id(each)) or each.changed(shared, lenient=True) for each in sources),
        selected=tuple(selected.values()),
        config=reading.config,
        release=reading.choice.release if has_dags else None,
        origin=reading.choice.origin if has_dags else "",
        files=tuple(found),
    )


def by_project(places: Sequence[Place]) -> list[tuple[Place, ...]]:
    """Places belong together unless they have different pins or configurations."""
    if len(places) == 1:
        return [tuple(places)]
    groups: dict[object, list[Place]] = {}
    for place in places:
        folders = upwards(common_folder([place.path], _files_at(place, regexp=False)))
        config = find_config(folders)
        groups.setdefault((config.file, Choice.before_reading(None, config, folders)), []).append(place)
    return [tuple(group) for group in groups.values()]


class _Reading:
    def __init__(self, request: Request) -> None:
        self._places, self._overlay = request.places, request.overlay
        self._may_fork = request.may_fork
        self.head_start = HeadStart(request)
        self._listed = {False: {place: _files_at(place, regexp=False) for place in self._places}}
        files = [file for files in self._listed[False].values() for file in files]
        folders = upwards(common_folder([place.path for place in self._places], files))
        self.config = find_config(folders)
        given = Stated(request.settings).read("airflow", Release.parse, None)
        self.choice = Choice.before_reading(given, self.config, folders)
        self._settings = DeploymentSettings(folders)
        self._variables = Variables(self.config.variables, request.variables)
        self._readers: dict[Place, DagReader] = {}
        self._crossings = {place: Crossings() for place in self._places}

    def read_all(self, progress: Progress, seen: Seen | None) -> dict[Path, list[Source]]:
        deployment = self._settings.under(self.choice.release, self._variables)
        found = self._read_under(deployment, {}, progress, seen)
        if self.choice.release:
            return found
        self.choice = self.choice.after_reading([each for sources in found.values() for each in sources])
        if (release := self.choice.release) is None:
            return found
        settled = self._settings.under(release, self._variables)
        # A file needs reading again only if it was taken for another major release, or for other defaults.
        kept = {
            file: [_on(release, each) for each in sources]
            for file, sources in found.items()
            if settled.defaults == deployment.defaults
            and all(each.release.major == release.major for each in sources if each.dag)
        }
        return self._read_under(settled, kept, iter, None)

    def _read_under(
        self, deployment: Deployment, kept: Mapping[Path, list[Source]], progress: Progress, seen: Seen | None
    ) -> dict[Path, list[Source]]:
        regexp = reads_expressions(deployment.release, deployment.defaults.get("ignore_syntax"))
        if regexp not in self._listed:
            self._listed[regexp] = {place: _files_at(place, regexp=regexp) for place in self._places}
        self._files = {
            place: not_excluded(files, self.config) if place.path.is_dir() else files
            for place, files in self._listed[regexp].items()
        }
        once = {os.path.abspath(file): (file, place) for place in reversed(self._places) for file in self._files[place]}
        self._spellings = {absolute: file for absolute, (file, _) in once.items()}
        place_of, found = dict(once.values()), dict(kept)
        unread = [file for file in place_of if file not in kept]
        processes = processes_for(len(unread)) if self._may_fork else 1
        results = shared_out(
            lambda file: self._read(file, place_of[file], deployment), unread, processes, _size, _can_travel
        )
        with closing(results):
            for _, (file, (sources, crossings)) in zip(progress(unread), results, strict=False):
                found[file] = sources
                self._crossings[place_of[file]].add(crossings)
                if seen and sources:
                    seen(sources)
                if processes > 1 and deployment.release:
                    self.head_start.offer(sources)
        return {file: found[file] for file in place_of}

    def _reader(self, place: Place) -> DagReader:
        if place not in self._readers:
            self._readers[place] = DagReader(place.path, self._overlay)
        return self._readers[place]

    def _read(self, file: Path, place: Place, deployment: Deployment) -> _Read:
        in_folder, crossings = file != place.path, Crossings()
        try:
            if file.suffix.lower() != ".toml":
                sources = self._reader(place).read(file, deployment)
                crossings = self._reader(place).crossings
            else:
                sources = _in_toml(file, in_folder=in_folder)
        except InputError as error:
            if not in_folder:
                raise
            sources = [Source(name=printable(file.stem), file=file, problems=(Remark(WHOLE_FILE, str(error)),))]
        return [replace(each, in_folder=True) for each in sources] if in_folder else sources, crossings

    def sources_at(self, place: Place, found: Mapping[Path, list[Source]]) -> list[Source]:
        sources = [each for file in self._files[place] for each in found[self._spellings[os.path.abspath(file)]]]
        return self._crossings[place].without_called_factories(sources) if place.path.is_dir() else sources


def _size(file: Path) -> int:
    with suppress(OSError):
        return os.path.getsize(file)
    return 0


def _can_travel(read: _Read) -> bool:
    """A sensor's own function cannot leave the process."""
    return not any(sensor.dates for each in read[0] if each.dag for sensor in each.dag.sensors)


def _in_toml(file: Path, *, in_folder: bool) -> list[Source]:
    text = decode(read_bytes(file))
    if in_folder and "schedule" not in text:  # Most are a pyproject.toml, and this spares the import.
        return []
    from dagwhen.engine.readers.schedule_file import TABLE_HEADER, read_schedule_file

    return [] if in_folder and not TABLE_HEADER.search(text) else read_schedule_file(file)


def _files_at(place: Place, *, regexp: bool) -> list[Path]:
    if place.path.is_dir():
        return files_under(place.path, regexp=regexp)
    if place.path.suffix.lower() not in (*DAG_SUFFIXES, ".yml", ".yaml", ".toml"):
        raise InputError(
            f"{place.path} is neither a DAG file (.py, .zip or dag-factory's .yml) nor a schedule file (.toml)."
        )
    read_bytes(place.path)  # A file that was named outright, and is too large, is bad input.
    return [place.path]


def _on(release: Release, source: Source) -> Source:
    if source.dag is None:
        return source
    assumptions = tuple(each for each in source.assumptions if each.key != "airflow")
    return replace(source, stated={**source.stated, "airflow": release.text}, assumptions=assumptions)


def _named(place: Place, sources: list[Source], request: Request) -> list[Source]:
    if place.name is None:
        return sources
    if named := [source for source in sources if source.name == place.name]:
        return named
    broken = [each for each in sources if any(key == WHOLE_FILE for key, _ in each.problems)]
    if broken and not place.path.is_dir():
        return broken
    if request.may_select_none:
        return []
    raise InputError(f"{place.path} has no schedule named {quoted(place.name)}.{_advice(place.name, sources)}")


def _narrowed(sources: list[Source], request: Request) -> list[Source]:
    globs = request.only
    for glob in () if request.may_select_none else globs:
        if not any(fnmatchcase(source.name, glob) for source in sources):
            raise InputError(f"No schedule's name matches {quoted(glob)}.{_advice(glob, sources)}", "only")
    return [each for each in sources if any(fnmatchcase(each.name, glob) for glob in globs)] if globs else sources


def _advice(typed: str, sources: list[Source]) -> str:
    names = [source.name for source in sources]
    more = ["others"] if len(names) > _NAMES_LISTED else []
    return did_you_mean(typed, names) or (f" It has {listed([*names[:_NAMES_LISTED], *more])}." if names else "")
